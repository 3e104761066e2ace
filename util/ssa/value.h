/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Values, in static single assignment form. Each is a node plus a constant, so that copies of a
 * pointer, and pointers into one object, share a node wherever they are in the function. Whatever
 * is learnt of one, before or after, is then known of all.
 */
#pragma once

#include "util/base/arithmetic.h"
#include "util/ssa/code.h"

#define VALUE_OFFSET_BITS 40
#define VALUE_MAX_NODES (BIT(24) - 1)

struct value {
	s64 offset : VALUE_OFFSET_BITS;
	u64 node : 24;
};

/* The first few kinds have one node each, whose index is the kind. */
enum node_kind {
	NODE_UNTRACKED, /* no value: what is read from here gets a new node */
	NODE_ZERO,	/* so the offset is a constant */
	NODE_IMAGE,	/* the function's entry, so the offset gives an address in the image */
	NODE_FRAME,	/* the CFA */
	NODE_THREAD,	/* these three are in the order of enum segment */
	NODE_PERCPU,
	NODE_CURRENT,
	NODE_PAGE_ARRAY,
	NODE_FIXED_COUNT,

	NODE_OPAQUE = NODE_FIXED_COUNT, /* an argument, a result, or something not modelled */
	NODE_LARGE,			/* @number, which does not fit in an offset */
	NODE_IMPORT,			/* the address of @symbol, in another image */
	NODE_THREAD_LOCAL,		/* @symbol, or else offset @number in the image's block */
	NODE_LOAD,			/* the bytes at @a */
	NODE_SUM,			/* @a + @b * @number */
	NODE_NARROW,			/* the low @width bytes of @a, extended */
	NODE_MASK,			/* @a & @number */
	NODE_SELECT,			/* @a or @b */
	NODE_PHI,			/* whatever is in place @number on entering block @at */
};

struct node {
	struct value a, b;
	s64 number;
	const char *symbol;
	u32 at; /* the instruction that makes it; for a phi, the block */
	u8 kind, width;
	bool is_signed;

	/* Set by ssa_find_strides(): it is @root + @first + some multiple of @stride. */
	bool is_own_root;
	u32 root;
	s64 first;
	u64 stride;
};

/* The nodes of one function. */
struct graph {
	const struct code *code;
	struct node *nodes;
	u32 count, capacity;
	u32 at; /* what new nodes get as theirs */
};

static inline bool value_equal(struct value a, struct value b)
{
	return a.node == b.node && a.offset == b.offset;
}

static inline struct value value_of(u32 node)
{
	return (struct value){ .node = node };
}

/* Leave only the fixed nodes. */
void graph_reset(struct graph *graph, const struct code *code);
struct value graph_add(struct graph *graph, struct node node);
struct value graph_opaque(struct graph *graph, u8 width);

/* These fold what they can, and make a node otherwise. */
struct value graph_constant(struct graph *graph, u64 constant);
struct value graph_address(struct graph *graph, u64 address);
struct value graph_sum(struct graph *graph, struct value a, struct value b, s64 scale);
struct value graph_product(struct graph *graph, struct value a, struct value b);
struct value graph_plus(struct graph *graph, struct value a, s64 constant);
struct value graph_narrow(struct graph *graph, struct value a, u8 width, bool is_signed);
struct value graph_mask(struct graph *graph, struct value a, u64 mask);

/* The number that @value is, if it is a constant or an address in the image. */
bool graph_number(const struct graph *graph, struct value value, u64 *number);
/* Whether @mask only strips tag bits, so that a pointer keeps its type through it. */
bool mask_keeps_pointer(u64 mask);
