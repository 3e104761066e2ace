/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the reader of a format gives to profile.c, and what it can use from there. */
#pragma once

#include "util/profile/input.h"
#include "util/profile/profile.h"

struct profile {
	struct profile_info info;
	GPtrArray *inputs; /* of struct input; the first is the one that was named */
	const struct format_reader *reader;
	void *state; /* the reader's */
	unsigned int damage_count;
	bool was_read;
};

struct format_reader {
	unsigned int gives; /* enum source_ability: what does not depend on the events */
	/* Whether a file that starts with these bytes is of this format. */
	bool (*recognises)(struct cursor head);
	/* Go through the inputs once, fill in the info and warn of damage. */
	bool (*open)(struct profile *profile, GError **error);
	bool (*read)(struct profile *profile, const struct profile_visitor *visitor, void *context,
		     GError **error);
	/* Free the state, even after a failure to open. */
	void (*close)(struct profile *profile);
};

extern const struct format_reader perf_reader, callgrind_reader;

/* Open each of @paths as a further input. */
bool profile_add_inputs(struct profile *profile, const GPtrArray *paths, GError **error);
u64 profile_input_size(const struct profile *profile);

/* The new event, as zeroes. It moves when another is added. */
struct profile_event *profile_add_event(struct profile *profile);

/* Warn that a part cannot be read. Only the first few warnings are shown. */
void profile_warn_damage(struct profile *profile, const char *format, ...) G_GNUC_PRINTF(2, 3);
