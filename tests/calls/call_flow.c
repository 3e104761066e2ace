// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs of made-up programs, whose true costs are known, against the stacks dealt from their calls.
 */
#include "util/calls/call_flow.h"

#include "tests/support/unit.h"

#define FUNCTIONS 9
#define MAX_NESTING 6
#define PROGRAMS 200

struct program {
	GRand *random;
	bool has_cycles;
	struct call_flow *flow;
	u64 own[FUNCTIONS];
	/* By caller and callee. A call's site is its entry in @dealt. */
	u64 spent[FUNCTIONS][FUNCTIONS], dealt[FUNCTIONS][FUNCTIONS];
	GPtrArray *stack;
	u32 leaf;
	u64 visited;
};

/* Function 0 is the root, which nothing calls. */
static u64 run(struct program *program, int function, int nesting)
{
	u64 total = g_rand_int_range(program->random, 1, 1000);
	int lowest = program->has_cycles ? 1 : function + 1;

	program->own[function] += total;
	for (int calls = g_rand_int_range(program->random, !function, 4);
	     calls && nesting < MAX_NESTING && lowest < FUNCTIONS; calls--) {
		int callee = g_rand_int_range(program->random, lowest, FUNCTIONS);
		u64 cost = run(program, callee, nesting + 1);

		call_flow_add(program->flow, function, callee, &program->dealt[function][callee],
			      &cost);
		program->spent[function][callee] += cost;
		total += cost;
	}
	return total;
}

static void check_stack(u64 amount, void *context)
{
	struct program *program = context;
	u32 function = program->leaf;

	for (guint i = 0; i < program->stack->len; i++) {
		size_t call = ((uintptr_t)program->stack->pdata[i] - (uintptr_t)program->dealt) /
			      sizeof(u64);

		assert_int_equal(call % FUNCTIONS, function);
		program->dealt[call / FUNCTIONS][function] += amount;
		function = call / FUNCTIONS;
	}
	assert_int_equal(function, 0);
	program->visited += amount;
}

static void check_program(u32 seed, bool has_cycles)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(call_flow_t) flow = call_flow_create(1);
	g_autoptr(GPtrArray) stack = g_ptr_array_new();
	struct program program = { random, has_cycles, flow, .stack = stack };
	u64 total = run(&program, 0, 0);
	struct deal deal = { 0, seed % 2 ? total / 10 : 1, stack, check_stack, &program };

	call_flow_restart(flow);
	for (; program.leaf < FUNCTIONS; program.leaf++)
		call_flow_deal(flow, program.leaf, program.own[program.leaf], &deal);
	assert_int_equal(program.visited, total);
	for (int caller = 0; caller < FUNCTIONS; caller++) {
		for (int callee = 0; callee < FUNCTIONS; callee++)
			assert_in_range(program.dealt[caller][callee], 0,
					program.spent[caller][callee]);
	}
	assert_memory_equal(program.dealt, program.spent,
			    has_cycles ? sizeof(program.spent[0]) : sizeof(program.spent));
}

static void each_call_gets_exactly_its_cost(void **state)
{
	for (u32 seed = 0; seed < PROGRAMS; seed++)
		check_program(seed, false);
}

static void cycles_are_left_by_real_calls_and_count_once(void **state)
{
	for (u32 seed = 0; seed < PROGRAMS; seed++)
		check_program(seed, true);
}

static void add_amount(u64 amount, void *sum)
{
	*(u64 *)sum += amount;
}

static void a_very_deep_graph_loses_nothing(void **state)
{
	g_autoptr(call_flow_t) flow = call_flow_create(1);
	g_autoptr(GPtrArray) stack = g_ptr_array_new();
	const u32 depth = 100000;
	u64 cost = 7, sum = 0;

	for (u32 i = 0; i < depth; i++)
		call_flow_add(flow, i, i + 1, NULL, &cost);
	call_flow_restart(flow);
	call_flow_deal(flow, depth, cost, &(struct deal){ 0, 1, stack, add_amount, &sum });
	assert_int_equal(sum, cost);
}

static void check_root(u64 amount, void *context)
{
	GPtrArray *stack = context;

	assert_in_range(stack->len, 1, 2);
	*(u64 *)stack->pdata[stack->len - 1] += amount;
}

static void endless_recursion_still_reaches_its_callers(void **state)
{
	g_autoptr(call_flow_t) flow = call_flow_create(1);
	g_autoptr(GPtrArray) stack = g_ptr_array_new();
	u64 costs[] = { 300, 100, BIT(40) }, dealt[3] = { 0 };

	call_flow_add(flow, 0, 2, &dealt[0], &costs[0]);
	call_flow_add(flow, 1, 2, &dealt[1], &costs[1]);
	call_flow_add(flow, 2, 3, &dealt[2], &costs[2]);
	call_flow_add(flow, 3, 2, &dealt[2], &costs[2]);
	call_flow_restart(flow);
	call_flow_deal(flow, 3, 400, &(struct deal){ 0, 1, stack, check_root, stack });
	assert_memory_equal(dealt, costs, 2 * sizeof(u64));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_call_gets_exactly_its_cost),
		cmocka_unit_test(cycles_are_left_by_real_calls_and_count_once),
		cmocka_unit_test(endless_recursion_still_reaches_its_callers),
		cmocka_unit_test(a_very_deep_graph_loses_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
