/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the name that was given to types, and from debug info and samples to their instances. */
#pragma once

#include "util/image/address_space.h"
#include "util/session/site.h"
#include "util/watch/roster.h"

struct finder {
	char *name;   /* of a type or a variable */
	char *member; /* what followed the first dot, or NULL */
	struct roster *roster;
	const struct plan *plan;
	struct image_set *images;
	struct machine *machine;
	struct resolver resolver;

	GHashTable *variables; /* struct image -> GArray of those in it; see finder.c */
	GHashTable *visits;    /* the processes and images whose variables have been added */
	GHashTable *layouts;   /* where the subjects lie inside other types */
	bool names_variable;   /* so no other object of its type is wanted */
	bool lacks_member;     /* something has the name, but not the member */
	char *refused;	       /* a variable that it is not safe to watch, or NULL */
	char *per_cpu_problem; /* why per-CPU variables cannot be found, or NULL */
};

bool finder_init(struct finder *finder, const char *name, struct roster *roster,
		 const struct plan *plan, GError **error);
void finder_deinit(struct finder *finder);

/* Look for the name in the image whose code is at @address, and add its variables. */
void finder_visit(struct finder *finder, u32 pid, u64 address);
/* The process has ended or has become another program. */
void finder_forget(struct finder *finder, u32 pid);
/* Add the objects that the code was about to use, or had just used, at a timer's sample. */
void finder_take_sample(struct finder *finder, const struct raw_sample *sample);
/* Add the subjects in an array of @count objects of @type. */
void finder_add_objects(struct finder *finder, u32 pid, struct type *type, u64 address, u64 count,
			enum tenure tenure);

enum testimony {
	TESTIMONY_NONE,
	TESTIMONY_FOR,	   /* the code takes the bytes for the subject */
	TESTIMONY_AGAINST, /* it takes them for something else, so the object has gone */
};

enum testimony finder_judge_hit(struct finder *finder, const struct subject *subject,
				const struct raw_sample *hit);
