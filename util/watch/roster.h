/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The types and objects that are being watched, and whose turn it is. */
#pragma once

#include "util/image/image.h"
#include "util/watch/journal.h"
#include "util/watch/pieces.h"

/* Two different structs may have the name that was given. */
struct subject {
	u32 id;
	struct type *type; /* stripped, and never an array */
	GArray *pieces;	   /* struct watch_piece; never empty */
	struct piece_record {
		u32 turns;
		u64 hits;
	} * records; /* for each piece, over all instances */
};

/* How it is known that an object is there. */
enum tenure {
	TENURE_STATIC,	  /* a variable, which lasts as long as its process */
	TENURE_ALLOCATED, /* its free will be seen */
	TENURE_SEEN,	  /* code used it as this type; it may be freed at any time */
};

/* Where some objects lie: one, or the elements of an array. */
struct placement {
	u64 address, count, stride;
};

struct instance {
	u32 id;
	struct subject *subject;
	u32 pid; /* KERNEL_PID for the kernel's */
	struct placement place;
	enum tenure tenure;
	u64 confirmed; /* the clock when it was last seen to be of its type */
	gint64 confirmed_at;
	u64 *armed; /* for each piece, the number of its last turn */
	u64 last_turn;
	u32 turns, turns_with_hits;
};

struct roster {
	struct journal *journal;
	GPtrArray *subjects, *instances;
	GRand *random;
	u64 clock; /* see watch_log.h; the watcher keeps it up to date */
	u64 turn;  /* counts from 1 */
	u32 instance_total;
	u64 object_total;
	u64 left_out; /* variables for which there was no room */
};

/* What one register is to watch. */
struct choice {
	struct instance *instance;
	u32 piece;
	struct watch_aim aim;
};

void roster_init(struct roster *roster, struct journal *journal);
void roster_deinit(struct roster *roster);

/*
 * The subject for @type, which is added if it is new. NULL if it lacks @member or has no bytes.
 * @variable is the symbol that was named, or NULL.
 */
struct subject *roster_subject(struct roster *roster, struct type *type, const char *member,
			       struct image *image, const struct symbol *variable);
/* Add an instance if there is room, or confirm the one that is there. */
void roster_add(struct roster *roster, struct subject *subject, u32 pid, struct placement place,
		enum tenure tenure);
void roster_confirm(struct roster *roster, struct instance *instance);
/* End the instances of process @pid that start in [@start, @end). */
void roster_end_range(struct roster *roster, u32 pid, u64 start, u64 end);
void roster_end(struct roster *roster, struct instance *instance);
/* End those that have not been confirmed for too long. */
void roster_expire(struct roster *roster);
void roster_end_all(struct roster *roster);

/* Begin a turn. Fills up to @count of @choices, and gives their number. */
u32 roster_choose(struct roster *roster, struct choice *choices, u32 count);
/* Say how many hits each of them had. */
void roster_learn(struct choice *choices, u32 count, const u32 *hits);
