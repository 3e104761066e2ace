/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a new order of a definition's pieces must keep, so that the program means the same. Each
 * restraint has its reason, a string that outlives it. The first reason given is kept.
 */
#pragma once

#include <stdbool.h>

#include "util/base/cleanup.h"
#include "util/base/ints.h"

struct restraints {
	u32 count;	    /* of pieces */
	const char **pairs; /* see restraints_between() */
	/* For each piece, and for the end: why no padding may come before it, or NULL. */
	const char **joints;
	const char *size; /* why the size must stay, or NULL */
};

struct restraints *restraints_create(u32 count);
void restraints_destroy(struct restraints *restraints);
DEFINE_AUTOPTR(restraints)

/* Why these two pieces must keep their order, or NULL. */
const char *restraints_between(const struct restraints *restraints, u32 a, u32 b);

void restraints_keep_order(struct restraints *restraints, u32 a, u32 b, const char *reason);
/* Nothing may pass @piece, which therefore does not move. */
void restraints_bar(struct restraints *restraints, u32 piece, const char *reason);
/* The pieces from @first to @last stay just as they are. */
void restraints_freeze(struct restraints *restraints, u32 first, u32 last, const char *reason);
