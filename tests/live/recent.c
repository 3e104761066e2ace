// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/live/recent.h"

#include "tests/support/unit.h"
#include "util/record/bytes.h"

#define LIMIT 4096
#define SERVER 10

struct bench {
	struct event tracker;
	struct recent *recent;
	GByteArray *records;
	u64 time;
};

static int set_up(void **state)
{
	struct bench *bench = *state = g_new0(struct bench, 1);

	bench->recent = recent_create(&bench->tracker, (struct recent_limits){ LIMIT, UINT64_MAX });
	bench->records = g_byte_array_new();
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	recent_destroy(bench->recent);
	g_byte_array_unref(bench->records);
	g_free(bench);
	return 0;
}

static void add(struct bench *bench, u32 type, u16 misc, const void *body, size_t size)
{
	size_t start = bytes_begin_record(bench->records, type, misc);

	bytes_add(bench->records, body, size);
	bytes_add(bench->records, (u64[]){ 0, ++bench->time, 0 }, 3 * sizeof(u64));
	bytes_end_record(bench->records, start);
}

static void add_sample(struct bench *bench, u64 time)
{
	add(bench, PERF_RECORD_SAMPLE, 0, &(struct sample_head){ .time = time },
	    sizeof(struct sample_head));
}

static void add_task(struct bench *bench, u32 type, u32 pid, u32 tid, u32 parent)
{
	add(bench, type, 0, (u32[]){ pid, parent, tid, parent, 0, 0 }, 6 * sizeof(u32));
}

static void add_exec(struct bench *bench, u32 pid)
{
	add(bench, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, (u32[]){ pid, pid, 'x', 0 },
	    4 * sizeof(u32));
}

/* A path without a slash stands for private data. */
static void add_mapping(struct bench *bench, u32 pid, u64 start, u64 size, const char *path)
{
	struct mmap2_record fields = { .pid = pid, .tid = pid, .start = start, .size = size };

	fields.header.misc = *path == '/' ? 0 : PERF_RECORD_MISC_MMAP_DATA;
	records_add_mmap2_at(bench->records, &bench->tracker, &fields, path, ++bench->time);
}

static void end_round(struct bench *bench)
{
	recent_add(bench->recent, bench->records);
	g_byte_array_set_size(bench->records, 0);
	recent_end_round(bench->recent);
}

static void push_all_out(struct bench *bench)
{
	for (int i = 0; i < LIMIT / 16; i++) {
		add_sample(bench, bench->time);
		end_round(bench);
	}
}

/* The paths that @pid is said to map, or with 0 the times of the samples. This frees @records. */
static void expect(GByteArray *records, u32 pid, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const struct perf_event_header *record;

	for (size_t at = 0; (record = records_next(records, &at));) {
		const struct mmap2_record *mapping = (const void *)record;

		if (record->type == PERF_RECORD_MMAP2 && mapping->pid == pid)
			g_string_append_printf(text, "%s ", mapping->path);
		else if (record->type == PERF_RECORD_SAMPLE && !pid)
			g_string_append_printf(text, "%" PRIu64 " ",
					       ((const struct sample_head *)(record + 1))->time);
	}
	g_byte_array_unref(records);
	assert_string_equal(g_strchomp(text->str), expected);
}

static void records_are_taken_once_and_in_order(void **state)
{
	struct bench *bench = *state;
	struct recent_gaps gaps = { 0 };

	add_sample(bench, 5);
	add_sample(bench, 3);
	end_round(bench);
	expect(recent_take(bench->recent, RECENT_SAMPLES, &gaps), 0, "");
	add_sample(bench, 9);
	add_sample(bench, 4);
	end_round(bench);
	expect(recent_take(bench->recent, RECENT_SAMPLES, &gaps), 0, "3 4 5");
	end_round(bench);
	expect(recent_take(bench->recent, RECENT_SAMPLES | RECENT_BACKDROP, &gaps), 0, "9");
	expect(recent_copy(bench->recent), 0, "3 4 5 9");
	assert_int_equal(gaps.skipped, 0);
}

static void mappings_outlast_their_records(void **state)
{
	struct bench *bench = *state;
	struct recent_gaps gaps = { 0 };

	add_mapping(bench, SERVER, 0x1000, 0x3000, "/server");
	add_mapping(bench, SERVER, 0x5000, 0x1000, "/unloaded");
	add_task(bench, PERF_RECORD_FORK, 11, 11, SERVER);
	add_task(bench, PERF_RECORD_FORK, 12, 12, SERVER);
	add_mapping(bench, SERVER, 0x5000, 0x1000, "/plugin");
	add_mapping(bench, SERVER, 0x3000, 0x1000, "over-code");
	add_mapping(bench, SERVER, 0x8000, 0x1000, "heap");
	add_exec(bench, 12);
	add_mapping(bench, 12, 0x9000, 0x1000, "/other");
	/* A process lasts until its last thread ends. */
	add_task(bench, PERF_RECORD_FORK, 12, 13, 12);
	add_task(bench, PERF_RECORD_EXIT, 12, 12, SERVER);
	push_all_out(bench);
	expect(recent_copy(bench->recent), 11, "/server /unloaded");
	expect(recent_copy(bench->recent), 12, "/other");
	expect(recent_take(bench->recent, 0, &gaps), SERVER, "/server /plugin over-code");
	assert_true(gaps.skipped > 0);
	expect(recent_take(bench->recent, 0, &gaps), SERVER, "");
}

static void short_processes_leave_nothing_behind(void **state)
{
	struct bench *bench = *state;

	add_mapping(bench, SERVER, 0x1000, 0x3000, "/server");
	for (u32 pid = 100; pid < 400; pid++) {
		add_task(bench, PERF_RECORD_FORK, pid, pid, SERVER);
		add_exec(bench, pid);
		add_mapping(bench, pid, 0x1000, 0x1000, "/short");
		add_task(bench, PERF_RECORD_EXIT, pid, pid, SERVER);
		add_mapping(bench, SERVER, (u64)pid << 16, 0x1000, "buffer");
		end_round(bench);
	}
	g_autoptr(GByteArray) kept = recent_copy(bench->recent);

	assert_in_range(kept->len, LIMIT / 2, LIMIT + 512);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(records_are_taken_once_and_in_order, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(mappings_outlast_their_records, set_up, tear_down),
		cmocka_unit_test_setup_teardown(short_processes_leave_nothing_behind, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
