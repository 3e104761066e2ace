// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorting records by time without holding them all. */
#include "util/profile/time_order.h"

#include "tests/support/unit.h"

#define COUNT 40000

struct record {
	struct perf_event_header header;
	u64 time, serial;
};

struct seen {
	struct record last;
	u64 count, serial_sum, misplaced;
};

static bool get_time(void *context, const struct perf_event_header *header, u64 *time)
{
	*time = ((const struct record *)header)->time;
	return true;
}

static void deliver(void *context, const struct perf_event_header *header)
{
	const struct record *record = (const struct record *)header;
	struct seen *seen = context;

	seen->misplaced += record->time < seen->last.time ||
			   (record->time == seen->last.time && record->serial < seen->last.serial);
	seen->last = *record;
	seen->count++;
	seen->serial_sum += record->serial;
}

/* Each record must come once. Returns how many came late. */
static u64 sort(u64 (*time_of)(u64 serial), size_t memory)
{
	static const struct time_order_client client = { get_time, deliver };
	g_autofree struct record *records = g_new(struct record, COUNT);
	struct input *input = input_create_temporary("records", NULL);
	struct time_order *order = time_order_create(memory);
	struct seen seen = {};
	u64 late;

	for (u64 i = 0; i < COUNT; i++) {
		records[i] = (struct record){ { .size = sizeof(*records) }, time_of(i), i };
		assert_true(time_order_add(order, input, i * sizeof(*records), sizeof(*records),
					   records[i].time));
	}
	assert_true(input_append(input, records, COUNT * sizeof(*records), NULL));
	assert_true(time_order_run(order, &client, &seen, &late, NULL));
	assert_int_equal(seen.count, COUNT);
	assert_int_equal(seen.serial_sum, (u64)COUNT * (COUNT - 1) / 2);
	assert_int_equal(seen.misplaced > 0, late > 0);
	time_order_destroy(order);
	input_destroy(input);
	return late;
}

/* Four rings, each drained once for the whole run. */
static u64 rings(u64 serial)
{
	return serial % (COUNT / 4);
}

static u64 backwards(u64 serial)
{
	return COUNT - serial;
}

/* With many ties. */
static u64 scattered(u64 serial)
{
	return serial * 7919 % 1009;
}

static void test_memory_follows_the_rings(void **state)
{
	assert_int_equal(sort(rings, 512 << 10), 0);
	assert_int_equal(sort(backwards, 512 << 10), 0);
}

static void test_ties_keep_the_files_order(void **state)
{
	assert_int_equal(sort(scattered, TIME_ORDER_MEMORY), 0);
}

static void test_past_the_limit_records_are_late_but_not_lost(void **state)
{
	assert_true(sort(scattered, 512 << 10) > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_memory_follows_the_rings),
		cmocka_unit_test(test_ties_keep_the_files_order),
		cmocka_unit_test(test_past_the_limit_records_are_late_but_not_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
