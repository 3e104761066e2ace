/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One thing that is worth doing: what is wrong, how that is known, and the cure. */
#pragma once

#include "util/session/display_name.h"

/* Less than this percentage of a recording is not worth a change. */
#define FINDING_MIN_STAKE 1
/* With fewer samples than this, a type gets no advice. */
#define ADVICE_MIN_SAMPLES 30

enum problem {
	PROBLEM_FALSE_SHARING,
	PROBLEM_NEIGHBOURS, /* false sharing between objects, or between elements */
	PROBLEM_TRUE_SHARING,
	PROBLEM_SPREAD,
	PROBLEM_CHAIN,
	PROBLEM_SCAN,
	PROBLEM_SIZE,
	PROBLEM_NONE,
};

struct finding {
	enum problem problem;
	struct type *type;   /* the struct or union to change, or NULL */
	struct type *holder; /* or NULL: one that has @type in an array */
	char *subject;	     /* the name of @type, or of a variable or a function */
	double stake;	     /* in percent of all weight; no two findings on a type overlap */
	double percent;	     /* that of the whole type, which orders findings with equal stakes */
	char *evidence, *cure;
	bool is_cured_by_order; /* the one that the advice on @type gives */
};

/* A new array that owns its findings. */
GPtrArray *findings_create(void);
/* Add a copy of @finding, which takes over its strings. Without a subject, its type is that. */
struct finding *findings_add(GPtrArray *findings, struct finding finding);
/* The most at stake first. */
void findings_sort(GPtrArray *findings);

const char *problem_name(enum problem problem);
