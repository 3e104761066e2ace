// SPDX-License-Identifier: GPL-2.0-or-later
/* Functions for x86-64 whose arguments are not where C's convention has them. */
#include "shapes.h"

#define MS __attribute__((ms_abi))

MS long ms_take(struct point *point);
MS long ms_take_four(struct point *point, long a, long b, struct link *link);

/* C would have the point in rcx, which holds the job. */
/* expect: job.priority */
SHAPE MS long shape_ms_fourth(void *job, long a, long b, struct point *point)
{
	struct job *typed = job;

	return typed->priority + a + b + (long)point;
}

/* expect: (unknown) */
SHAPE MS long shape_ms_untyped(void *job, long a, long b, struct point *point)
{
	return ((struct job *)job)->priority + a + b + (long)point;
}

/* expect: point.y, link.prev */
SHAPE MS long shape_ms_own(struct point *point, long a, struct link *link)
{
	return point->y + a + (long)link->prev;
}

/* The job is still in rdi at the call. */
/* expect: (unknown) */
SHAPE long shape_ms_callee(void *job, struct point *point)
{
	return ((struct job *)job)->priority + ms_take(point);
}

/* expect: (unknown) */
SHAPE long shape_ms_four(void *job, struct point *point, struct link *link)
{
	long priority = ((struct job *)job)->priority;

	return priority + ms_take_four(point, 1, 2, link);
}

/* expect: (unknown) */
SHAPE long shape_ms_pointer(void *job, struct point *point, MS long (*take)(struct point *))
{
	long priority = ((struct job *)job)->priority;

	return priority + take(point);
}

/* The point is in rcx already, so the call sets no register. */
/* expect: (unknown) */
SHAPE long shape_ms_passed_on(void *job, long a, long b, struct point *point)
{
	return ((struct job *)job)->priority + ms_take(point);
}

MS long ms_take_six(struct point *point, long a, long b, struct link *link, long c, long d);

/* expect: (unknown) */
SHAPE long shape_ms_six(void *job, long a, long b, struct point *point)
{
	return ((struct job *)job)->priority + ms_take_six(point, b, 0, NULL, 1, 2);
}
