/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's instructions with their samples. It is built from memory. */
#pragma once

#include "util/session/session.h"

struct listing_entry {
	const struct instruction *instruction;
	char *text; /* the disassembly */
	struct source_line line;
	/* What it touches, whether or not it has samples. The type is interned. */
	struct target target;
	u64 *counters; /* of the samples charged to that; NULL if there are none */
	/* Samples that landed here and are not this instruction's, and what most of them are. */
	u64 *stray_counters;
	const struct target *stray_target;
	u64 stray_weight;
};

struct listing {
	struct session *session;
	const struct function *function;
	const char *name;
	struct listing_entry *entries; /* one for each of the function's instructions */
	u64 *totals;
};

/* A site's function leads here. */
struct listing *listing_create(struct session *session, const struct function *function);
void listing_destroy(struct listing *listing);
DEFINE_AUTOPTR(listing)

/*
 * A new array of the struct function with this name, mangled or not, hottest first. If there is
 * none, the error suggests near names.
 */
GPtrArray *listing_find_functions(struct session *session, const char *name, GError **error);
