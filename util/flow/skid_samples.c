// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The flow graph says which instructions may have run before a join, but not which did. A sample
 * that lands in a block proves that the block ran, so the samples on each way in are the evidence.
 */
#include "util/flow/skid_samples.h"

/* A way with less than this share of the join's samples is taken not to have run. */
#define RARE 64
/* A jump or a branch draws at most about this many times the samples of the code before it. */
#define MAX_CHEAP_RATIO 4
/* No access stalls for longer than some hundreds of cheap instructions take. */
#define MAX_STALL_RATIO 256

struct traffic {
	u64 all;
	u64 cheap;	 /* not just after an access, so they follow how often the code ran */
	bool has_access; /* after which samples would gather if it ran */
};

static bool accesses(const struct function *function, u32 at)
{
	const struct instruction *instruction = &function->instructions[at];

	return instruction->control != CONTROL_CALL &&
	       instruction->access->outcome != OUTCOME_NO_ACCESS;
}

static void add_traffic(struct traffic *sum, const struct function *function,
			const struct way_in *way, const u32 *landings)
{
	for (u8 i = 0; i < way->block_count; i++) {
		for (u32 at = way->blocks[i].first; at < way->blocks[i].end; at++) {
			const struct instruction *landed = &function->instructions[at];
			bool is_after_access = landed->skid == SKID_TO_INSTRUCTION &&
					       accesses(function, landed->stalled);

			sum->all += landings[at];
			sum->cheap += is_after_access ? 0 : landings[at];
			sum->has_access |= is_after_access;
		}
	}
}

/*
 * A loop's head is mostly reached from inside the loop. Not so where the loop seldom goes round, as
 * on the empty chains of a hash table, where it is the load before the loop that stalls:
 *
 *	for (e = table->bucket[hash]; e && e->key != key; e = e->next)
 *
 * Returns false if nothing speaks for the way in.
 */
static bool blame_loop_entry(const struct function *function, const struct instruction *head,
			     const u32 *landings, enum skid *skid, u32 *stalled)
{
	u32 at = head - function->instructions, load = 0, load_count = 0;
	struct traffic entry = { 0 }, round = { 0 };
	bool is_loop = false, is_one_block = false, round_stalls = false;
	u64 here = landings[at];

	for (u8 i = 0; i < head->way_count; i++) {
		const struct way_in *way = &function->ways[head->first_way + i];

		if (way->is_back_edge) {
			add_traffic(&round, function, way, landings);
			is_loop = true;
			is_one_block |= way->blocks[0].first == at + 1;
			round_stalls |= accesses(function, way->last);
		} else if (accesses(function, way->last)) {
			add_traffic(&entry, function, way, landings);
			load = way->last;
			load_count++;
		}
	}
	if (!is_loop || load_count != 1)
		return false;
	/*
	 * The way round has an access, which would draw samples if it ran, and it has next to none.
	 * But all the samples of a loop of one block may land on its head, however often it runs,
	 * so there the way in must also have more than the way round.
	 */
	bool seldom_goes_round = round.has_access && round.all * RARE < here &&
				 (!is_one_block || entry.all > round.all);
	/*
	 * Or the cheap instructions show that the loop is entered at least half as often as it goes
	 * round, and the head has more samples than the way round explains.
	 */
	bool is_entered_as_often = entry.cheap > 2 && 2 * entry.cheap >= round.cheap &&
				   entry.all * MAX_STALL_RATIO >= here &&
				   here > MAX_CHEAP_RATIO * round.cheap;

	if (!seldom_goes_round && !is_entered_as_often)
		return false;
	*stalled = load;
	/* In the second case the way round still runs, so it is a rival if it can stall too. */
	*skid = seldom_goes_round || !(is_one_block || round_stalls) ? SKID_TO_INSTRUCTION
								     : SKID_AMBIGUOUS;
	return true;
}

/*
 * The one access that leads to a join is not to blame if its way shows no sign of having run, and
 * the other ways ran enough to account for the samples:
 *
 *	if (unlikely(key & FLAG))
 *		bias = config->bias;
 */
static bool is_access_in_doubt(const struct function *function, const struct instruction *join,
			       const u32 *landings)
{
	struct traffic own = { 0 }, others = { 0 };
	u64 here = landings[join - function->instructions];

	for (u8 i = 0; i < join->way_count; i++) {
		const struct way_in *way = &function->ways[join->first_way + i];

		add_traffic(way->last == join->stalled ? &own : &others, function, way, landings);
	}
	return own.all * RARE < here && here <= MAX_CHEAP_RATIO * others.all;
}

enum skid skid_by_samples(const struct function *function, const struct instruction *landed,
			  const u32 *landings, u32 *stalled)
{
	enum skid skid = landed->skid;

	*stalled = landed->stalled;
	if (blame_loop_entry(function, landed, landings, &skid, stalled))
		return skid;
	if (skid == SKID_TO_INSTRUCTION && accesses(function, *stalled) &&
	    is_access_in_doubt(function, landed, landings))
		return SKID_AMBIGUOUS;
	return skid;
}
