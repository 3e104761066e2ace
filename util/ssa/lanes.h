/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The vectors of a function, in static single assignment form. Followed backwards, they tell which
 * bytes of a wide load are used. Followed forwards, they give ordinary values to the addresses of
 * a gather and to what is extracted from a lane.
 */
#pragma once

#include "util/ssa/ssa.h"

enum vector_kind {
	VECTOR_UNKNOWN,
	VECTOR_RESULT, /* of @op */
	VECTOR_MEMORY, /* the memory operand of instruction @at */
	VECTOR_SCALAR, /* general register @place, as it is before instruction @at */
	VECTOR_JOIN,   /* whatever is in @place on entering block @at */
};

/* In a set of bytes, bit N stands for byte N of a vector or of a memory operand. */
struct vector_node {
	u8 kind; /* enum vector_kind */
	u32 at, place;
	struct lane_op *op;
	/* One for each source of @op, or each way into the block. NULL is a vector of zeroes. */
	struct vector_node **inputs;
	u32 input_count;
	struct vector_node *same; /* of a join whose inputs are all this one vector */

	u64 known; /* the bytes that are constants */
	u8 *constant;

	u64 used;
	bool is_read;	  /* something takes it as an input, even if to drop all of it */
	bool is_computed; /* on its way to being used, more happens to it than being copied */
	bool is_pending;

	/* The last answer of lane_values.c, which holds for one pass of ssa_run(). */
	struct {
		struct value value;
		u64 starts;
		u32 pass;
		u8 width;
	} memo;
};

/* What one instruction does with vectors. */
struct lane_step {
	struct vector_node *loaded, *stored;
	struct vector_node *gather;
	struct vector_node *extracted; /* what goes to general register @extracted_to */
	u8 extracted_to;
	u8 memory_bytes;
	u64 stored_bytes;
};

struct lanes {
	struct ssa *ssa;
	struct lane_step *steps;    /* for each instruction */
	struct vector_node **nodes; /* each after its inputs, apart from joins */
	u32 count;
	u32 pass;
	bool feeds_scalars; /* there is a gather or an extract */
};

/* lanes.c: NULL if the function has no vector code, or too much. It lives in the code's arena. */
struct lanes *lanes_find(struct ssa *ssa);

static inline struct vector_node *vector_input(const struct vector_node *node, u32 index)
{
	struct vector_node *input = node->inputs[index];

	while (input && input->same)
		input = input->same;
	return input;
}

/* lane_constants.c: find the constants, and make a plain move of each shuffle that they steer. */
void lanes_fold_constants(struct lanes *lanes);
/* Whether the @width bytes at @start of @node are constant. */
bool vector_constant(const struct vector_node *node, u32 start, u32 width, u64 *number);

/* lane_uses.c: spread each node's @used to its inputs. */
void lanes_spread_uses(struct lanes *lanes);

/* What an instruction does with the bytes of its memory operand. */
struct lane_use {
	u64 bytes;    /* those that matter, which may be none */
	bool is_copy; /* all of them are only moved, as one piece */
};

/* False if the instruction at @at moves no vector, or nothing is known of it. */
bool lanes_use_of(const struct lanes *lanes, u32 at, struct lane_use *use);

/* lane_values.c: these give NODE_UNTRACKED if nothing is known. */
/* What the gather at @at adds to its base, in any of its lanes. */
struct value lanes_gather_offset(struct lanes *lanes, u32 at);
/* What the instruction at @at moves from a vector to a general register. */
struct value lanes_extracted(struct lanes *lanes, u32 at);
