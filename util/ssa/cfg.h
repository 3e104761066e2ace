/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The second stage: basic blocks, their order, dominators and loops. */
#pragma once

#include "util/ssa/code.h"

/*
 * Indirect jumps reach their targets through a block with no instructions, one for each table, so
 * that an interpreter's N jumps to M handlers take N + M edges.
 */
struct basic_block {
	u32 first, end; /* instructions */
	u32 *successors, *predecessors;
	u32 successor_count, predecessor_count;
	u32 order;		  /* its place in cfg->order, or NONE for padding */
	u32 dominator;		  /* the nearest, or NONE */
	u32 tree_enter, tree_end; /* the blocks that it dominates have numbers in this range */
	u32 loop;		  /* the head of the innermost loop that it is in, or NONE */
	u8 loop_depth;
	bool is_root; /* the entry, or code that nothing is known to reach */
	bool is_landing_pad;
	bool has_back_edge; /* from itself or a later block in the order */
};

struct jump_table {
	u64 address;
	GArray *jumps, *targets; /* instructions */
};

struct cfg {
	const struct code *code;
	struct basic_block *blocks;
	u32 block_count;
	u32 *block_of; /* for each instruction */
	u32 *order;    /* reverse postorder */
	u32 order_count;
};

/* @tables holds the struct jump_table found so far. */
void cfg_build(struct cfg *cfg, const struct code *code, const GArray *tables);

/* Fill in the dominators and loops. */
void cfg_find_structure(struct cfg *cfg);

static inline bool block_dominates(const struct basic_block *a, const struct basic_block *b)
{
	return a->tree_enter <= b->tree_enter && b->tree_enter < a->tree_end;
}

static inline bool is_indirect_jump(const struct insn *insn)
{
	return insn->control == CONTROL_JUMP && !insn->target;
}
