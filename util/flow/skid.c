// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An interrupt is taken once the oldest instruction in flight has retired, so an imprecise sample
 * lands on the instruction after the one that it waited for.
 */
#include "util/flow/boot_patches.h"
#include "util/flow/resolve.h"

/* The instructions that may have run just before one. */
struct suspects {
	const struct cfg *cfg;
	const struct function *function;
	const u8 *traits; /* of each instruction: enum boot_patch_trait */
	u32 count, accessing_count;
	u32 any, accessing;
	bool has_call, has_interrupts_on, has_patched;
};

/*
 * A CPU may fuse a compare with its branch. They retire as one, so a sample after the branch was
 * waiting for the compare's load:
 *
 *	if (node->key == key)
 */
static u32 unfused(const struct cfg *cfg, const struct function *function, u32 at)
{
	const struct insn *insns = cfg->code->insns;

	return at - (insns[at].control == CONTROL_BRANCH &&
		     !function->instructions[at].starts_block && insns[at - 1].flags & INSN_FUSES &&
		     insns[at - 1].mem_count);
}

static void add_suspect(struct suspects *suspects, u32 at)
{
	const struct function *function = suspects->function;
	const struct insn *insns = suspects->cfg->code->insns;

	suspects->has_patched |= suspects->traits[at] & BOOT_PATCH_OTHER_ACCESS;
	at = unfused(suspects->cfg, function, at);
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

/*
 * Any block that leads to a join may have run last. But a loop goes round more often than it is
 * entered, so at its head only the ways round are suspects. Here that blames p->next, and not
 * list->first:
 *
 *	for (p = list->first; p; p = p->next)
 *		count++;
 *
 * skid_samples.c overturns this where the samples show that the loop seldom goes round.
 */
static void add_predecessors(struct suspects *suspects, const struct basic_block *block)
{
	const struct cfg *cfg = suspects->cfg;
	bool is_loop_head = block->loop == (u32)(block - cfg->blocks);

	for (u32 i = 0; i < block->predecessor_count; i++) {
		const struct basic_block *from = &cfg->blocks[block->predecessors[i]];

		/*
		 * Samples that were held back while interrupts were off outnumber those of any way
		 * round, so this counts even on the way into a loop.
		 */
		if (from->first != from->end)
			suspects->has_interrupts_on |=
				suspects->traits[from->end - 1] & BOOT_PATCH_UNMASKS;
		if (is_loop_head && !block_dominates(block, from))
			continue;
		if (from->first == from->end)
			add_predecessors(suspects, from);
		else
			add_suspect(suspects, from->end - 1);
	}
}

static void find_suspects(struct suspects *suspects, u32 at)
{
	const struct cfg *cfg = suspects->cfg;
	const struct basic_block *block = &cfg->blocks[cfg->block_of[at]];

	if (block->first != at) {
		suspects->has_interrupts_on = suspects->traits[at - 1] & BOOT_PATCH_UNMASKS;
		add_suspect(suspects, at - 1);
	} else if (at == cfg->code->entry && !block->has_back_edge) {
		suspects->count = 1;
		suspects->any = at;
		suspects->has_call = true;
	} else {
		add_predecessors(suspects, block);
	}
	suspects->has_patched |= suspects->traits[at] & BOOT_PATCH_REPEATS;
	/*
	 * The `rep movsb` of a memcpy() is interrupted part of the way through, and resumed. So its
	 * samples land on it, and not after it.
	 */
	if (suspects->function->instructions[at].access->operand.is_repeated) {
		suspects->count = suspects->accessing_count = 1;
		suspects->accessing = at;
		suspects->has_call = false;
	}
}

/*
 * An access stalls for far longer than anything else. So if just one suspect is an access, it takes
 * the blame, as p->bias does for a sample on the multiplication:
 *
 *	if (p)
 *		x = p->bias;
 *	return x * 3;
 *
 * If two are, or one is and another is a call, nothing tells which it was. After a call alone, it
 * was the callee's return.
 */
static enum skid judge(const struct suspects *suspects, u32 *stalled)
{
	*stalled = suspects->accessing_count ? suspects->accessing : suspects->any;
	if (suspects->has_interrupts_on)
		return SKID_INTERRUPTS_OFF;
	if (suspects->has_patched)
		return SKID_PATCHED;
	if (!suspects->count || suspects->accessing_count > 1)
		return SKID_AMBIGUOUS;
	if (suspects->has_call)
		return suspects->accessing_count ? SKID_AMBIGUOUS : SKID_CALL_OR_RETURN;
	return suspects->accessing_count || suspects->count == 1 ? SKID_TO_INSTRUCTION
								 : SKID_NO_ACCESS;
}

/* The blocks that must have run if @join was reached from @from, back to where the ways forked. */
static struct way_in describe_way(const struct cfg *cfg, const struct function *function,
				  const struct basic_block *from, const struct basic_block *join)
{
	struct way_in way = { unfused(cfg, function, from->end - 1), block_dominates(join, from) };
	const struct basic_block *fork = way.is_back_edge ? join : &cfg->blocks[join->dominator];

	do {
		way.blocks[way.block_count].first = from->first + (from == join);
		way.blocks[way.block_count++].end = from->end;
		if (from == fork || from->dominator == NONE)
			break;
		from = &cfg->blocks[from->dominator];
	} while (from != fork && way.block_count < WAY_MAX_BLOCKS);
	return way;
}

/*
 * For skid_samples.c, keep the ways into a join if one of them ends in an access. A join that a
 * jump table leads to is left out, since it is not known which jump was taken.
 */
static void keep_ways(const struct cfg *cfg, struct function *function,
		      const struct basic_block *join, GArray *ways)
{
	struct instruction *first = &function->instructions[join->first];
	bool has_access = false;

	if (join->predecessor_count < 2 || join->predecessor_count > UINT8_MAX ||
	    join->dominator == NONE || first->access->operand.is_repeated ||
	    (first->skid != SKID_TO_INSTRUCTION && first->skid != SKID_NO_ACCESS))
		return;
	for (u32 i = 0; i < join->predecessor_count; i++) {
		const struct basic_block *from = &cfg->blocks[join->predecessors[i]];

		if (from->first == from->end)
			return;
		has_access |= cfg->code->insns[unfused(cfg, function, from->end - 1)].mem_count;
	}
	first->first_way = ways->len;
	for (; has_access && first->way_count < join->predecessor_count; first->way_count++) {
		struct way_in way = describe_way(
			cfg, function, &cfg->blocks[join->predecessors[first->way_count]], join);

		g_array_append_val(ways, way);
	}
}

void resolve_skid(const struct cfg *cfg, struct function *function)
{
	const u8 *traits = boot_patch_traits(cfg->code);
	GArray *ways = g_array_new(FALSE, FALSE, sizeof(struct way_in));

	for (u32 at = 0; at < function->count; at++) {
		struct instruction *instruction = &function->instructions[at];
		struct suspects suspects = { cfg, function, traits };

		find_suspects(&suspects, at);
		instruction->skid = judge(&suspects, &instruction->stalled);
		if (instruction->starts_block)
			keep_ways(cfg, function, &cfg->blocks[cfg->block_of[at]], ways);
	}
	function->ways = (struct way_in *)g_array_free(ways, FALSE);
}
