// SPDX-License-Identifier: GPL-2.0-or-later
/* Dominators, by the iteration of Cooper, Harvey and Kennedy, and the loops that they define. */
#include "util/ssa/cfg.h"

static u32 common_dominator(const struct cfg *cfg, u32 a, u32 b)
{
	while (a != b) {
		if (cfg->blocks[a].order > cfg->blocks[b].order)
			a = cfg->blocks[a].dominator;
		else
			b = cfg->blocks[b].dominator;
	}
	return a;
}

static bool update_dominator(struct cfg *cfg, struct basic_block *block)
{
	u32 before = block->dominator, found = NONE;

	/* The last predecessor first: with many, that keeps each walk up the tree short. */
	for (u32 i = block->predecessor_count; i--;) {
		u32 from = block->predecessors[i];

		if (cfg->blocks[from].is_root || cfg->blocks[from].dominator != NONE)
			found = found == NONE ? from : common_dominator(cfg, found, from);
	}
	block->dominator = found;
	return found != before;
}

static void number_tree(struct cfg *cfg)
{
	u32 *next_child = code_new_array(cfg->code, u32, cfg->block_count);
	u32 next_root = 0;

	/* First @tree_end counts a subtree's blocks. A dominator comes before all that it
	 * dominates. */
	for (u32 i = cfg->order_count; i--;) {
		struct basic_block *block = &cfg->blocks[cfg->order[i]];

		block->tree_end++;
		if (!block->is_root)
			cfg->blocks[block->dominator].tree_end += block->tree_end;
	}
	for (u32 i = 0; i < cfg->order_count; i++) {
		struct basic_block *block = &cfg->blocks[cfg->order[i]];
		u32 *next = block->is_root ? &next_root : &next_child[block->dominator];

		block->tree_enter = *next;
		*next = block->tree_end += block->tree_enter;
		next_child[cfg->order[i]] = block->tree_enter + 1;
	}
}

static void push_predecessors(GArray *pending, const struct basic_block *block)
{
	g_array_append_vals(pending, block->predecessors, block->predecessor_count);
}

/* Claim for the loop at @head the blocks that no inner loop has. @outer links loop to loop. */
static void find_loop(struct cfg *cfg, u32 head, u32 *outer, GArray *pending)
{
	struct basic_block *head_block = &cfg->blocks[head];

	push_predecessors(pending, head_block);
	while (pending->len) {
		u32 at = g_array_index(pending, u32, pending->len - 1);

		g_array_set_size(pending, pending->len - 1);
		if (!block_dominates(head_block, &cfg->blocks[at]))
			continue;
		head_block->loop = head;
		if (cfg->blocks[at].loop == NONE) {
			cfg->blocks[at].loop = head;
		} else {
			for (at = cfg->blocks[at].loop; outer[at] != NONE;)
				at = outer[at];
			if (at == head)
				continue;
			outer[at] = head;
		}
		push_predecessors(pending, &cfg->blocks[at]);
	}
}

static void find_loops(struct cfg *cfg)
{
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(u32));
	u32 *outer = code_new_array(cfg->code, u32, cfg->block_count);

	memset(outer, 0xff, cfg->block_count * sizeof(*outer));
	for (u32 i = cfg->order_count; i--;) {
		if (cfg->blocks[cfg->order[i]].has_back_edge)
			find_loop(cfg, cfg->order[i], outer, pending);
	}
	for (u32 i = 0; i < cfg->order_count; i++) {
		u32 index = cfg->order[i];
		struct basic_block *block = &cfg->blocks[index];

		if (block->loop == index)
			block->loop_depth =
				outer[index] == NONE
					? 1
					: MIN(cfg->blocks[outer[index]].loop_depth + 1, UINT8_MAX);
		else if (block->loop != NONE)
			block->loop_depth = cfg->blocks[block->loop].loop_depth;
	}
}

void cfg_find_structure(struct cfg *cfg)
{
	for (u32 i = 0; i < cfg->block_count; i++)
		cfg->blocks[i].dominator = cfg->blocks[i].loop = NONE;
	for (bool changed = true; changed;) {
		changed = false;
		for (u32 i = 0; i < cfg->order_count; i++) {
			struct basic_block *block = &cfg->blocks[cfg->order[i]];

			if (!block->is_root)
				changed |= update_dominator(cfg, block);
		}
	}
	number_tree(cfg);
	find_loops(cfg);
}
