/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ranking of owners, and what is done to each. It is built from memory. */
#pragma once

#include "util/report/histogram.h"

/* What the session must keep for this. */
#define OWNER_FIELDS (HIT_OWNER | HIT_OWN_CALL)

/* The values of a row of the ranking. */
enum {
	OWNER_VALUE_NAME, /* "" if there is no owner */
	OWNER_VALUE_TYPE, /* then the type or the outcome; else "" */
	OWNER_VALUE_COUNT,
};

/* The keys of the ranking. Every hit has a row, so its figures add up. */
struct sort_keys owner_keys(void);

enum deed {
	DEED_NONE,
	DEED_READ,
	DEED_WRITTEN,
	DEED_ATOMIC,
	DEED_LOCKED,
	DEED_COPIED,
	DEED_FILLED,
	DEED_COMPARED,
	DEED_SCANNED,
	DEED_HASHED,
	DEED_COUNT,
};

/* What the samples of one row have in common. The weights are those of a metric. */
struct owner_use {
	const struct target *target; /* the heaviest; of those with the heaviest declared type */
	bool has_other_types;	     /* variables of several types have the name */
	u64 weight, deeds[RELATION_COUNT][DEED_COUNT];
	u8 reason; /* enum reason: the heaviest, among unknown samples */
	/* The program's own function that has most, and its heaviest instruction or call. */
	const char *function;
	struct code_address place;
};

/* A histogram by owner_keys(), whose rows have their samples as parts, for the functions below. */
struct histogram *owner_uses_create(struct session *session);
/* @values are those of a row of the ranking. */
struct owner_use owner_use_of(struct histogram *uses, const struct key_value *values,
			      const struct metric *metric);

enum owner_aspect {
	ASPECT_PATHS, /* by path, which needs HIT_PATH */
	ASPECT_TYPES, /* by type, member and reason */
	ASPECT_CODE,  /* by the program's own function and line, then by the function that ran */
	ASPECT_COUNT,
};

/* Some of an owner's samples. */
struct owner_part {
	u8 aspect; /* enum owner_aspect */
	u8 ops;	   /* a bit for each enum access_op */
	const char *names[3];
	u64 weight;
	/* Of the heaviest among them. */
	struct site *site;
	struct target *target;
	struct code_address place;
};

/* It is the same for the like part under another metric. */
guint owner_part_hash(const void *part);

/* A new array of struct owner_part, heaviest first. They add up to the row. */
GArray *owner_parts(struct histogram *uses, const struct key_value *values,
		    const struct metric *metric, enum owner_aspect aspect);

/* The member's path in @owner->record, which is not NULL: "dx", "left|right". The caller frees it.
 */
char *owner_member_names(const struct owner *owner);
/* The same as a new array of struct member_path, one for each alternative; empty if not found. */
GArray *owner_member_paths(const struct owner *owner);

/* The row of @uses for the owner with just this @name, or NULL. */
const struct histogram_row *owner_row_named(const struct histogram *uses, const char *name);
