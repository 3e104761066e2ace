// SPDX-License-Identifier: GPL-2.0-or-later
/* x86's string instructions, and slots that are reused. Assembly keeps compilers from choosing. */
#include "shapes.h"

struct badge { char name[32]; long id; char note[64]; struct point path[4]; char tail[]; };

static inline __attribute__((always_inline)) void fill(void *to, size_t size)
{
	__asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0) : "memory");
}

static inline __attribute__((always_inline)) void copy(void *to, const void *from, size_t words)
{
	__asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
}

/* expect: (unknown) */
SHAPE void shape_fill_struct(struct job *job) { fill(job, sizeof(*job)); }

/* expect: (unknown) */
SHAPE void shape_copy_struct(struct job *to, struct job *from) { copy(to, from, 4); }

/* expect: (unknown) */
SHAPE void shape_fill_from_leading_array(struct badge *b) { fill(b, sizeof(*b)); }

/* expect: (unknown) */
SHAPE void shape_fill_structs(struct badge *b, size_t n) { fill(b, n * sizeof(*b)); }

/* expect: (unknown) */
SHAPE void shape_fill_past_array(struct badge *b) { fill(b->note, 65); }

/* expect: (unknown) */
SHAPE void shape_fill_array_of_structs(struct badge *b, size_t n) { fill(b->path, n); }

/* expect: badge.name */
SHAPE void shape_fill_leading_array(struct badge *b) { fill(b->name, sizeof(b->name)); }

/* expect: badge.note */
SHAPE void shape_fill_some_of_array(struct badge *b, size_t n) { fill(b->note, n); }

/* expect: badge.tail */
SHAPE void shape_fill_flexible_array(struct badge *b) { fill(b->tail, 100); }

/* expect: badge.note */
SHAPE void shape_copy_out_of_array(struct job *to, struct badge *b) { copy(to, b->note, 4); }

/* expect: (unknown) */
SHAPE void shape_part_of_slot(void)
{
	char *end;

	__asm__ volatile("fnstcw %0" : "=m"(end));
	escape(&end);
}
