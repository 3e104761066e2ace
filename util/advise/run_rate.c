// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/run_rate.h"

/* A long block is as hot as a short one with its samples: most of them fall on a few stalls. */
#define MAX_SHARERS 8
/* How many blocks away a sample still proves something. */
#define ROUNDS 4
#define MAX_WAYS 2
#define NO_BLOCK UINT32_MAX

enum direction_of_flow {
	FORWARD,
	BACKWARD
};

struct basic_block {
	u32 first, count;
	u8 loop_depth;
	double rate;
	struct ways {
		u32 count; /* above MAX_WAYS if there are more, or some are not known */
		u32 to[MAX_WAYS];
	} ways[2]; /* by enum direction_of_flow */
};

static void add_way(struct ways *ways, u32 to)
{
	if (ways->count < MAX_WAYS)
		ways->to[ways->count] = to;
	ways->count += to == NO_BLOCK ? MAX_WAYS + 1 : 1;
}

static void connect(const struct function *function, struct basic_block *blocks,
		    const u32 *block_of, u32 from, u64 address)
{
	const struct instruction *next = function_instruction_at(function, address);
	u32 to = next ? block_of[next - function->instructions] : NO_BLOCK;

	add_way(&blocks[from].ways[FORWARD], to);
	if (next)
		add_way(&blocks[to].ways[BACKWARD], from);
}

static u32 only_way(const struct basic_block *blocks, u32 from, enum direction_of_flow direction)
{
	const struct ways *ways = &blocks[from].ways[direction];

	return ways->count == 1 ? ways->to[0] : NO_BLOCK;
}

/* The block that every way from @from soon leads to, across an if or an if-else. */
static u32 unavoidable(const struct basic_block *blocks, u32 from, enum direction_of_flow direction)
{
	const struct ways *ways = &blocks[from].ways[direction];

	if (ways->count != 2)
		return only_way(blocks, from, direction);
	u32 after_first = only_way(blocks, ways->to[0], direction);
	u32 after_second = only_way(blocks, ways->to[1], direction);

	if (after_first == ways->to[1] || after_first == after_second)
		return after_first;
	return after_second == ways->to[0] ? after_second : NO_BLOCK;
}

/* The two arms of a branch run as often as it does, and their own samples say in what ratio. */
static void share_between_arms(struct basic_block *blocks, u32 from)
{
	const struct ways *ways = &blocks[from].ways[FORWARD];

	if (ways->count != 2 || ways->to[0] == ways->to[1])
		return;
	struct basic_block *first = &blocks[ways->to[0]], *second = &blocks[ways->to[1]];
	double sum = first->rate + second->rate;

	if (first->rate > 0 && second->rate > 0 && sum < blocks[from].rate &&
	    MIN(first->loop_depth, second->loop_depth) >= blocks[from].loop_depth) {
		first->rate *= blocks[from].rate / sum;
		second->rate *= blocks[from].rate / sum;
	}
}

static void spread(struct basic_block *blocks, u32 count)
{
	for (u32 step = 0; step < ROUNDS * count; step++) {
		const struct basic_block *from = &blocks[step % count];

		for (int direction = FORWARD; from->rate > 0 && direction <= BACKWARD;
		     direction++) {
			u32 to = unavoidable(blocks, step % count, direction);

			/* What is outside a loop runs less often than the loop. */
			if (to != NO_BLOCK && blocks[to].loop_depth >= from->loop_depth)
				blocks[to].rate = MAX(blocks[to].rate, from->rate);
		}
		share_between_arms(blocks, step % count);
	}
}

double *run_rates(const struct function *function, const double *samples, double calls)
{
	g_autofree struct basic_block *blocks = g_new0(struct basic_block, function->count);
	g_autofree u32 *block_of = g_new(u32, function->count);
	double *rates = g_new(double, function->count);
	u32 count = 0;

	for (u32 i = 0; i < function->count; i++) {
		if (!count || function->instructions[i].starts_block)
			blocks[count++].first = i;
		block_of[i] = count - 1;
		blocks[count - 1].count++;
		blocks[count - 1].rate += samples[i];
	}
	for (u32 i = 0; i < count; i++) {
		const struct instruction *last =
			&function->instructions[blocks[i].first + blocks[i].count - 1];

		blocks[i].loop_depth = last->loop_depth;
		blocks[i].rate /= MIN(blocks[i].count, MAX_SHARERS);
		if (function->instructions[blocks[i].first].address == function->entry) {
			add_way(&blocks[i].ways[BACKWARD], NO_BLOCK);
			blocks[i].rate = MAX(blocks[i].rate, calls);
		}
		if (last->control == CONTROL_JUMP || last->control == CONTROL_BRANCH)
			connect(function, blocks, block_of, i, last->target);
		if (last->control == CONTROL_NEXT || last->control == CONTROL_BRANCH ||
		    last->control == CONTROL_CALL)
			connect(function, blocks, block_of, i, last->address + last->length);
	}
	spread(blocks, count);
	for (u32 i = 0; i < function->count; i++)
		rates[i] = blocks[block_of[i]].rate;
	return rates;
}
