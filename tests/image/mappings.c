// SPDX-License-Identifier: GPL-2.0-or-later
/* Sets of mappings that share their parts, against an array for each. */
#include "util/image/mappings.h"

#include "tests/support/unit.h"

#define ADDRESSES 96
#define PROCESSES 5

struct process {
	struct mappings *mappings;
	u64 origins[ADDRESSES]; /* 0 where nothing is mapped */
};

static void check(struct process *process)
{
	for (u64 address = 0; address < ADDRESSES; address++) {
		struct mapping *found = mappings_at(process->mappings, address), *around[2];

		assert_int_equal(found ? found->origin : 0, process->origins[address]);
		mappings_around(process->mappings, address, around);
		assert_true(!found || around[0] == found);
		assert_true(!around[0] || !around[1] || around[0]->end <= around[1]->start);
	}
}

static void test_a_change_reaches_only_its_own_process(void **state)
{
	g_autoptr(GRand) chance = g_rand_new_with_seed(1);
	struct process processes[PROCESSES] = {};

	for (u64 step = 1; step < 3000; step++) {
		struct process *process = &processes[g_rand_int_range(chance, 0, PROCESSES)];
		struct process parent = processes[g_rand_int_range(chance, 0, PROCESSES)];
		u64 start = g_rand_int_range(chance, 0, ADDRESSES);
		u64 end = start + g_rand_int_range(chance, 1, 12);
		int action = g_rand_int_range(chance, 0, 8);

		if (!action) {
			mappings_share(parent.mappings);
			mappings_release(process->mappings);
			*process = parent;
			continue;
		}
		if (action == 1)
			mappings_remove(&process->mappings, start, end);
		else
			mappings_insert(&process->mappings, &(struct mapping){ start, end, step });
		for (u64 address = start; address < MIN(end, ADDRESSES); address++)
			process->origins[address] = action == 1 ? 0 : step;
		for (int i = 0; i < PROCESSES; i++)
			check(&processes[i]);
	}
	for (int i = 0; i < PROCESSES; i++)
		mappings_release(processes[i].mappings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_change_reaches_only_its_own_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
