// SPDX-License-Identifier: GPL-2.0-or-later
/* Local functions whose parameters or results the optimiser changes. */
#include "shapes.h"

struct table { long size; void *first; };

/* It is passed t->first, and only its result says what that points to. */
/* expect: point.y, ?table.first */
static __attribute__((noinline)) struct point *shape_typed_by_result(const struct table *t)
{
	long *words = t->first;

	pause_here();
	words[1] = 0;
	pause_here();
	return (struct point *)words;
}

/* Its result is dropped, and what raw_memory() left in that register is no point. */
/* expect: ?(unknown), ?table.*, ?scalar* */
static __attribute__((noinline)) struct point *shape_result_dropped(const struct table *t)
{
	struct point *unused = t->first;

	((long *)raw_memory())[1] = t->size;
	return unused;
}

KEEP struct point *call_clones(struct table *t)
{
	shape_result_dropped(t);
	return shape_typed_by_result(t);
}
