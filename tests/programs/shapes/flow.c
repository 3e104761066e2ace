// SPDX-License-Identifier: GPL-2.0-or-later
/* Following a pointer: through loops, joins, calls and the stack, and backward from its uses. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "shapes.h"

struct owner { long id; struct point *home; };
struct particle { long id, mass, charge, spin, energy; };
struct node { struct node *next; long id, weight; };
struct tree { long key; struct tree *left, *right; };
struct context { long id, calls; };
struct operations { long version; struct point *(*find)(long); };
struct result { long code, low, high, extra; };
struct report { long code, length; char text[64]; };
struct slice { struct point *start; struct context *context; };

/* expect: owner.home, point.z */
SHAPE long shape_pointer_chase(struct owner *o) { return o->home->z; }

/* expect: node.next, node.weight */
SHAPE long shape_list_walk(struct node *n)
{
	long sum = 0;

	for (; n; n = n->next)
		sum += n->weight;
	return sum;
}

/* The compiler walks a pointer to the member, which has no variable. */
/* expect: particle.spin */
SHAPE long shape_strength_reduced(struct particle *p, long n)
{
	long sum = 0;

	for (long i = 0; i < n; i++)
		sum += p[i].spin;
	return sum;
}

/* expect: particle.charge */
SHAPE void shape_pointer_walked(struct particle *p, struct particle *end)
{
	while (p < end)
		p++->charge = 1;
}

/* expect: particle.mass */
SHAPE void shape_walked_backward(struct particle *p, long n)
{
	while (n--)
		p[n].mass++;
}

/* expect: point.y */
SHAPE long shape_select(struct point *a, struct point *b, long n) { return (n ? a : b)->y; }

/* expect: owner.home, point.y */
SHAPE long shape_join_with_null(struct owner *o, long n)
{
	struct point *p = n ? o->home : NULL;

	pause_here();
	return p ? p->y : 0;
}

/* expect: tree.right */
SHAPE struct tree *shape_tag_in_word(uintptr_t word)
{
	struct tree *t = (struct tree *)(word & ~1UL);

	return t->right;
}

/* expect: job.priority */
SHAPE long shape_container_of(struct link *l)
{
	struct job *j = container_of(l, struct job, queue);

	return j->priority;
}

struct tag { long kind; };
struct short_tagged { struct tag tag; long width; };
struct long_tagged { struct tag tag; long height; long spare; long depth; };
KEEP struct short_tagged a_short_tagged;
KEEP struct long_tagged a_long_tagged;

/* Both have a member after the tag, but one is too short for the other access. */
/* expect unless -O0|lto|types-section|dwz: long_tagged.depth, long_tagged.height */
SHAPE long shape_cast_from_header(struct tag *t)
{
	((volatile struct long_tagged *)t)->depth = 0;
	return ((volatile struct long_tagged *)t)->height;
}

/* expect: link.next, job.queue.next, job.id */
SHAPE long shape_list_for_each_entry(struct link *head)
{
	long sum = 0;

	for (struct job *j = container_of(head->next, struct job, queue); &j->queue != head;
	     j = container_of(j->queue.next, struct job, queue))
		sum += j->id;
	return sum;
}

/* expect: context.calls */
SHAPE long shape_void_callback(void *argument)
{
	struct context *c = argument;

	return c->calls;
}

/* expect: context.calls */
SHAPE struct context *shape_malloc(long n)
{
	struct context *c = malloc(sizeof(*c));

	c->calls = n;
	return c;
}

/* In these three, only a later use says what the memory is. */
/* expect: point.y */
SHAPE void shape_passed_later(long n)
{
	void *memory = raw_memory();

	((struct point *)memory)->y = n;
	take_point(memory);
}

/* expect: point.y, owner.home */
SHAPE void shape_stored_later(struct owner *o, long n)
{
	void *memory = raw_memory();

	((struct point *)memory)->y = n;
	o->home = memory;
}

/* expect: point.y */
SHAPE struct point *shape_returned_later(long n)
{
	void *memory = raw_memory();

	((struct point *)memory)->y = n;
	return memory;
}

/* expect: point.z */
SHAPE long shape_call_result(long key) { return find_point(key)->z; }

/* gcc goes on with what these return, which is their first argument. */
/* expect: point.y */
SHAPE long shape_after_memmove(struct point *p, size_t size)
{
	memmove(p, p + 1, size);
	return p->y;
}

/* expect: report.length */
SHAPE long shape_after_strcpy(struct report *r, const char *text)
{
	return container_of(strcpy(r->text, text), struct report, text)->length;
}

/* expect: operations.find, point.z */
SHAPE long shape_call_through_pointer(struct operations *o) { return o->find(1)->z; }

/* expect: operations.find */
SHAPE struct point *shape_tail_call_through_pointer(struct operations *o) { return o->find(1); }

KEEP struct tm *last_time;

/* Without optimisation, clang does not describe the functions that it calls. */
/* expect unless clang.*-O0: tm.tm_year */
SHAPE int shape_call_through_plt(time_t *when) { return localtime(when)->tm_year; }

/* This unit only declares the type. */
/* expect: secret.salt */
SHAPE long shape_declared_type(struct secret *s) { return ((long *)s)[1]; }

__attribute__((noinline)) static long triple(long n) { return 3 * n; }

/* gcc knows which registers the callee leaves alone, and keeps the pointer in one. */
/* expect: owner.home, point.y */
SHAPE long shape_kept_across_local_call(struct owner *o, long n)
{
	return o->home[triple(n)].y;
}

/* After the call, the debug info has only the entry value of the parameter. */
/* expect: point.z */
SHAPE long shape_entry_value(struct particle *unused, struct point *p)
{
	escape(unused);
	return find_point((long)p)->z;
}

/* Each half of the argument is a piece in a register. */
/* expect: point.y, context.calls, ?slice.start, ?slice.context, ?slice.start|context */
SHAPE long shape_pieces(struct slice s) { return s.start->y + s.context->calls; }

SHAPE struct slice make_slice(void)
{
	struct slice s;

	__asm__ volatile("" : "=r"(s.start), "=r"(s.context));
	return s;
}

/* expect: context.calls, ?slice.start, ?slice.context */
SHAPE long shape_result_in_two_registers(void) { return make_slice().context->calls; }

/* expect: result.high, ?result.code */
SHAPE long shape_passed_by_value(struct result r) { return r.high; }

/* expect: report.length, ?report.code, ?report.text, ?report.code|length* */
SHAPE struct report shape_returned_by_value(long n)
{
	struct report r;

	r.length = n;
	return r;
}

/* expect: point.z, ?scalar p */
SHAPE long shape_argument_on_stack(long a, long b, long c, long d, long e, long f, long g, long h,
				   struct point *p)
{
	return p->z;
}

/* expect: point.x, point.z, particle.mass, particle.spin, context.calls, node.weight */
SHAPE long shape_jump_table(unsigned which, struct point *p, struct particle *q, struct context *c,
			    struct node *n)
{
	switch (which) {
	case 0: return p->x + 1;
	case 1: return p->z * 3;
	case 2: return q->mass ^ 5;
	case 3: return q->spin >> 2;
	case 4: return c->calls - 7;
	case 5: return n->weight | 9;
	}
	return 0;
}

/* expect: scalar labels, point.y, context.calls */
SHAPE long shape_computed_goto(long which, struct point *p, struct context *c)
{
	static void *const labels[] = { &&first, &&second };

	goto *labels[which];
first:
	return p->y + 1;
second:
	return c->calls * 3;
}

/* gcc moves the unlikely branch to a .cold part. */
/* expect: owner.home, point.x, point.z */
SHAPE long shape_cold_part(struct owner *o)
{
	if (o->home->x < 0) {
		complain(1);
		complain(o->home->z);
		abort();
	}
	return 1;
}

#ifdef __x86_64__
#define CALLEE_SAVED "rbx", "r12", "r13", "r14", "r15"
#define SPILL() __asm__ volatile("" : : : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", \
				 "r11", CALLEE_SAVED)
#else
#define SPILL() ({ pause_here(); __asm__ volatile("" : : : "x19", "x20", "x21", "x22", "x23", \
				 "x24", "x25", "x26", "x27", "x28"); })
#endif

/* expect: point.y, context.calls, node.weight */
SHAPE long shape_spilled(struct point *p, struct context *c, struct node *n)
{
	SPILL();
	return p->y + c->calls + n->weight;
}

/* The two objects share their place in the frame. */
/* expect: point.y, context.calls */
SHAPE void shape_reused_frame(long n)
{
	{
		struct point p;

		p.y = n;
		escape(&p);
	}
	{
		struct context c;

		c.calls = n;
		escape(&c);
	}
}

/* With a frame of variable size, locals are found from the frame pointer. Without optimisation, */
/* the compiler also keeps sizes there that belong to no variable. */
/* Unlike clang 14, clang 21 gives the array no location when it optimises. */
/* expect unless -O0|clang=(?!14): point.y, context.calls */
SHAPE long shape_variable_length_array(long n)
{
	struct point points[n];
	struct context c;

	escape(points);
	escape(&c);
	return points[n - 1].y + c.calls;
}

/* One register holds one variable and then another, so each entry of their lists counts. */
/* expect: point.y, context.calls, node.weight */
SHAPE long shape_location_list(void)
{
	struct point *p = raw_memory();
	long sum = p->y;
	struct context *c = raw_memory();

	sum += c->calls;

	struct node *n = raw_memory();

	pause_here();
	return sum + n->weight;
}

/* The debug info computes `next` from `c`, which does not make the register point to a point. */
/* expect: context.calls */
SHAPE long shape_computed_value(struct context *c)
{
	struct point *next __attribute__((unused)) = (struct point *)(c + 1);

	return c->calls;
}

/* Nothing in the binary says what this memory is. */
/* expect: (unknown) */
SHAPE long shape_no_evidence(void) { return ((struct point *)raw_memory())->y; }

/* The slot held a typed pointer, until something else was stored over it. */
/* expect: (unknown) */
SHAPE long shape_overwritten_slot(struct point *p)
{
	volatile uintptr_t slot = (uintptr_t)p;

	slot = (uintptr_t)raw_memory();
	return ((long *)slot)[1];
}

#ifdef __x86_64__
#define UNKNOWN_INSTRUCTION ".byte 0xc4, 0xe2, 0x78, 0x7f, 0xf8"
#else
#define UNKNOWN_INSTRUCTION ".inst 0x0200001f"
#endif

/* expect: point.y, context.calls */
SHAPE long shape_undecodable(struct point *p, struct context *c)
{
	long y = p->y;

	__asm__ volatile(UNKNOWN_INSTRUCTION : : : "memory");
	return y + c->calls;
}

/* A compiler may read both through one register, and then only `long` is true of it. */
/* expect: ?point.y, ?context.calls, ?scalar* */
SHAPE long shape_two_types_in_one_register(struct point *p, struct context *c, long n)
{
	return n ? p->y : c->calls;
}

/* expect: tree.key, scalar link, ?tree.left, ?tree.right, ?tree.left|right */
SHAPE struct tree **shape_pointer_to_link(struct tree **link, long key)
{
	while (*link)
		link = key < (*link)->key ? &(*link)->left : &(*link)->right;
	return link;
}

/* 88 bytes, which takes several shifts and sums to multiply by. */
struct eleven_words {
	long first;
	long rest[10];
};

/* expect: eleven_words.first */
SHAPE long shape_odd_multiple(struct eleven_words *all, long i) { return all[i].first; }

struct pool {
	void *free;
	unsigned long next_offset;
};

/* expect: pool.next_offset, ?(unknown), ?scalar* */
SHAPE void shape_byte_offset(struct pool *pool) { *(void **)((char *)pool + pool->next_offset) = 0; }

union number { double real; unsigned halves[2]; };

/* expect: number.halves, number.real, ?number.* */
SHAPE double shape_slot_shared_with_a_union(unsigned low, unsigned high)
{
	{
		struct point p;

		escape(&p);
	}
	volatile union number n;

	n.halves[0] = low;
	n.halves[1] = high;
	return n.real;
}

/* expect: ?(unknown), ?point.y, ?scalar* */
SHAPE long shape_tag_masked_off(struct tree *t) { return ((struct point *)((uintptr_t)t & ~7UL))->y; }

/* expect: ?(unknown), ?point.y, ?scalar* */
SHAPE long shape_tag_subtracted(struct tree *t) { return ((struct point *)((char *)t - 1))->y; }

struct scanner {
	struct point window[4];
	long position, limit;
};

/* The end of the window has the address of the position, but is no point. */
/* expect: scanner.position, scanner.limit, ?scanner.window[].x, ?point.x */
SHAPE void shape_end_of_array(struct scanner *scanner, long first)
{
	struct point *end = scanner->window + 4;

	for (struct point *p = scanner->window + first; p != end; p++) {
		p->x = scanner->position;
		pause_here();
		p->x += scanner->limit;
	}
}

#ifdef __x86_64__
/* gcc says that the point is in rbx all along, as it does of any variable with just one place. */
/* expect unless arm64: job.priority, point.z */
SHAPE long shape_register_for_a_whole_scope(struct job *job)
{
	register struct point *point __asm__("rbx");

	__asm__("mov %1, %0\nmov 8(%0), %0" : "=r"(point) : "r"(job));
	return point->z;
}
#endif

struct cache_line { long a, b, c, d, e, f, g, price; };

/* clang scales the index by shifting it less far, and masks the low bits off. */
/* expect: cache_line.price */
SHAPE long shape_index_from_high_bits(struct cache_line *all, unsigned long hash) { return all[hash >> 44].price; }

/* expect: cache_line.price */
SHAPE long shape_wide_index_from_high_bits(struct cache_line *all, unsigned long hash) { return all[hash >> 20].price; }
