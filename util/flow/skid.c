// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An interrupt is taken once the oldest instruction in flight has retired, so an imprecise sample
 * lands on the instruction after the one that it waited for.
 */
#include "util/flow/resolve.h"

/* The instructions that may have run just before one. */
struct suspects {
	u32 count, accessing_count;
	u32 any, accessing;
	bool has_call, has_interrupts_on;
};

/* Whether a sample after instruction @at is one that was held back while interrupts were off. */
static bool lets_interrupts_in(const struct code *code, u32 at)
{
	if (!code->is_kernel)
		return false;
	return code->insns[at].flags & INSN_INTERRUPTS_ON ||
	       (at && code->insns[at - 1].flags & INSN_INTERRUPTS_LATE);
}

static void add_suspect(struct suspects *suspects, const struct cfg *cfg,
			const struct function *function, u32 at)
{
	const struct insn *insns = cfg->code->insns;

	suspects->has_interrupts_on |= lets_interrupts_in(cfg->code, at);
	/* A compare and its branch retire as one. */
	if (insns[at].control == CONTROL_BRANCH && !function->instructions[at].starts_block &&
	    insns[at - 1].flags & INSN_FUSES && insns[at - 1].mem_count)
		at--;
	suspects->count++;
	suspects->any = at;
	if (insns[at].control == CONTROL_CALL) {
		suspects->has_call = true;
	} else if (function->instructions[at].access->outcome != OUTCOME_NO_ACCESS &&
		   (!suspects->accessing_count || suspects->accessing != at)) {
		suspects->accessing_count++;
		suspects->accessing = at;
	}
}

/* At a loop's head the way round runs more often than the way in; so does a deeper loop's exit. */
static void add_predecessors(struct suspects *suspects, const struct cfg *cfg,
			     const struct function *function, const struct block *block)
{
	bool is_loop_head = block->loop == (u32)(block - cfg->blocks);

	for (u32 i = 0; i < block->predecessor_count; i++) {
		const struct block *from = &cfg->blocks[block->predecessors[i]];

		if (is_loop_head && !block_dominates(block, from))
			continue;
		if (from->first == from->end)
			add_predecessors(suspects, cfg, function, from);
		else
			add_suspect(suspects, cfg, function, from->end - 1);
	}
}

static enum skid judge(const struct suspects *suspects, u32 *stalled)
{
	*stalled = suspects->accessing_count ? suspects->accessing : suspects->any;
	if (suspects->has_interrupts_on)
		return SKID_INTERRUPTS_OFF;
	if (!suspects->count || suspects->accessing_count > 1)
		return SKID_AMBIGUOUS;
	if (suspects->has_call)
		return suspects->accessing_count ? SKID_AMBIGUOUS : SKID_CALL_OR_RETURN;
	return suspects->accessing_count || suspects->count == 1 ? SKID_TO_INSTRUCTION
								 : SKID_NO_ACCESS;
}

void resolve_skid(const struct cfg *cfg, struct function *function)
{
	const struct code *code = cfg->code;

	for (u32 at = 0; at < code->count; at++) {
		const struct block *block = &cfg->blocks[cfg->block_of[at]];
		struct instruction *instruction = &function->instructions[at];
		struct suspects suspects = { 0 };

		if (instruction->access->operand.is_repeated) {
			suspects = (struct suspects){ 1, 1, at, at };
		} else if (block->first != at) {
			add_suspect(&suspects, cfg, function, at - 1);
		} else if (at == code->entry && !block->has_back_edge) {
			suspects = (struct suspects){ 1, .any = at, .has_call = true };
		} else {
			add_predecessors(&suspects, cfg, function, block);
		}
		instruction->skid = judge(&suspects, &instruction->stalled);
	}
}
