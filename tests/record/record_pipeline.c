// SPDX-License-Identifier: GPL-2.0-or-later
/* From rings to the file, for what this machine's kernel cannot give: SPE, IBS and modules. */
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/fake_host.h"
#include "tests/support/unit.h"
#include "util/profile/profile.h"
#include "util/record/bytes.h"
#include "util/record/hotplug.h"
#include "util/record/scan.h"
#include "util/record/trace.h"

#define PID 77

/* A plan whose events have the ids 1, 2, ... */
static struct plan *make_plan(struct fake_host *fake, struct plan_options options)
{
	struct plan *plan = plan_create(&fake->host, &options, NULL);

	assert_non_null(plan);
	for (u64 id = 1; id <= plan->events->len; id++)
		g_array_append_val(((struct event *)plan->events->pdata[id - 1])->ids, id);
	return plan;
}

static void map_ring(struct ring *ring)
{
	size_t page = getpagesize();
	int fd = memfd_create("ring", 0);

	assert_int_equal(ftruncate(fd, 4 * page), 0);
	assert_int_equal(ring_map(ring, fd, page, 2 * page), 0);
	close(fd);
}

/* Write as the kernel would. */
static void produce(u8 *area, size_t size, __u64 *head, const GByteArray *bytes)
{
	for (guint i = 0; i < bytes->len; i++)
		area[(*head)++ % size] = bytes->data[i];
}

static void test_records_wrap_around(void **state)
{
	g_autoptr(GByteArray) sent = g_byte_array_new();
	g_autoptr(GByteArray) taken = g_byte_array_new();
	struct ring ring;

	map_ring(&ring);
	for (u64 word = 0; word < 8; word++)
		bytes_add_u64(sent, word);
	ring.control->data_head = ring.control->data_tail = 5 * ring.data_size - 24;
	produce(ring.data, ring.data_size, &ring.control->data_head, sent);
	ring_take_records(&ring, taken);
	ring_take_records(&ring, taken);
	assert_int_equal(taken->len, sent->len);
	assert_memory_equal(taken->data, sent->data, sent->len);
	assert_int_equal(ring.control->data_tail, ring.control->data_head);
	ring_unmap(&ring);
}

static void add_packet(GByteArray *trace, u8 header, u64 payload)
{
	bytes_add(trace, &header, 1);
	bytes_add(trace, &payload, 1 << (header >> 4 & 3));
}

static void add_switch_in(GByteArray *records, u64 time)
{
	size_t start = bytes_begin_record(records, PERF_RECORD_SWITCH, 0);

	bytes_add(records, (u64[]){ (u64)PID << 32 | PID, time, 3, 2 }, 4 * sizeof(u64));
	bytes_end_record(records, start);
}

/* Three loads on CPU 3, each drained by itself; the second wraps around the AUX area. */
static void write_spe(struct plan *plan, const char *path)
{
	struct channel channel = { .fd = -1, .event = plan->events->pdata[0] };
	g_autoptr(GArray) on_cpu = g_array_new(FALSE, FALSE, sizeof(channel));
	struct cpu_channels cpu = { .cpu = 3, .channels = g_array_append_val(on_cpu, channel) };
	struct channels channels = { plan, &cpu, 1 };
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct destination destination;
	struct features features;

	map_ring(&cpu.ring);
	cpu.ring.control->cap_user_time_zero = 1;
	cpu.ring.control->time_mult = 10;
	cpu.ring.control->time_zero = 5;
	cpu.ring.control->aux_head = cpu.ring.control->aux_tail = cpu.ring.trace_size - 40;
	assert_true(destination_open(&destination, path, NULL));
	features_init(&features, plan, (char *[]){ "record", NULL });

	struct writer *writer = writer_create(&destination, plan->events, &features, 0, NULL);

	assert_true(trace_describe(&channels, writer));
	add_switch_in(bytes, 100);
	writer_add_records(writer, bytes);
	for (u64 i = 0; i < 3; i++) {
		g_byte_array_set_size(bytes, 0);
		add_packet(bytes, 0xb0, BIT(63) | 0x401000);
		add_packet(bytes, 0x49, 0);
		add_packet(bytes, 0x52, 0x16);
		add_packet(bytes, 0xb2, 0x7000 + i);
		add_packet(bytes, 0x71, 20 + i);
		produce(cpu.ring.trace, cpu.ring.trace_size, &cpu.ring.control->aux_head, bytes);
		assert_int_equal(trace_drain(&channels, 0, writer), bytes->len);
		writer_end_round(writer);
	}
	assert_true(writer_flush(writer, NULL) && writer_finish(writer, NULL) &&
		    destination_publish(&destination, NULL));
	writer_destroy(writer);
	features_deinit(&features);
	destination_close(&destination);
	ring_unmap(&cpu.ring);
}

static void check_spe_sample(void *context, const struct profile_sample *sample)
{
	u64 index = (*(u64 *)context)++;

	assert_int_equal(sample->ip, 0x401000);
	assert_int_equal(sample->data_address, 0x7000 + index);
	assert_int_equal(sample->time, 205 + 10 * index);
	assert_int_equal(sample->cpu, 3);
	assert_int_equal(sample->tid, PID);
}

static void test_a_trace_is_read_back(void **state)
{
	struct fake_host *fake = fake_host_create(FAKE_NEOVERSE);
	g_autoptr(plan_t) plan = make_plan(fake, (struct plan_options){});
	g_autofree char *path = g_build_filename(fake->host.root, "perf.data", NULL);
	u64 count = 0;

	write_spe(plan, path);

	struct profile *profile = profile_open(path, NULL);

	assert_non_null(profile);
	assert_true(
		profile_read(profile, &(struct profile_visitor){ check_spe_sample }, &count, NULL));
	assert_int_equal(count, 3);
	profile_destroy(profile);
	fake_host_destroy(fake);
}

/* Whether the timer at @fd was running. It is then stopped, as a tracer is by a full AUX area. */
static bool was_running(int fd)
{
	u64 before = 0, after = 0;

	assert_int_equal(read(fd, &before, sizeof(before)), sizeof(before));
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	assert_int_equal(read(fd, &after, sizeof(after)), sizeof(after));
	return after > before;
}

static void test_a_stopped_trace_goes_on_once_it_is_drained(void **state)
{
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(timer),
					 .disabled = 1,
					 .exclude_kernel = 1 };
	int fd = local_host.open_event(&local_host, &timer, 0, -1, -1);

	if (fd < 0)
		skip();
	struct fake_host *fake = fake_host_create(FAKE_NEOVERSE);
	g_autoptr(plan_t) plan = make_plan(fake, (struct plan_options){});
	struct channel channel = { .fd = fd, .event = plan->events->pdata[0] };
	g_autoptr(GArray) on_cpu = g_array_new(FALSE, FALSE, sizeof(channel));
	struct cpu_channels cpu = { .channels = g_array_append_val(on_cpu, channel) };
	struct channels channels = { plan, &cpu, 1 };
	g_autofree char *path = g_build_filename(fake->host.root, "perf.data", NULL);
	struct destination destination;
	struct features features;

	map_ring(&cpu.ring);
	assert_true(destination_open(&destination, path, NULL));
	features_init(&features, plan, (char *[]){ "record", NULL });

	struct writer *writer = writer_create(&destination, plan->events, &features, 0, NULL);
	const struct {
		bool is_full, is_stopped, runs;
	} rounds[] = {
		{ .runs = false }, /* the command has not started */
		{ .is_full = true, .runs = true },
		{ .runs = true }, /* the kernel stopped it only after the last round */
		{ .is_full = true, .is_stopped = true, .runs = false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++) {
		cpu.ring.control->aux_head += rounds[i].is_full ? cpu.ring.trace_size : 0;
		if (rounds[i].is_stopped)
			channels_disable(&channels);
		trace_drain(&channels, 0, writer);
		assert_int_equal(was_running(fd), rounds[i].runs);
	}
	writer_destroy(writer);
	features_deinit(&features);
	destination_close(&destination);
	ring_unmap(&cpu.ring);
	close(fd);
	fake_host_destroy(fake);
}

static void add_ibs_sample(GByteArray *records, u16 mode, u64 ip, u64 operation)
{
	size_t start = bytes_begin_record(records, PERF_RECORD_SAMPLE, mode);
	const u64 fields[] = { ip, PID, 100, 0x7000, 0, 16, 0, operation };

	bytes_add(records, fields, sizeof(fields));
	bytes_end_record(records, start);
}

static void test_what_ibs_cannot_leave_out_is_dropped(void **state)
{
	struct fake_host *fake = fake_host_create(FAKE_ZEN3);
	g_autoptr(plan_t) plan = make_plan(
		fake, (struct plan_options){ .user_only = true, .operations = PERF_MEM_OP_LOAD });
	g_autoptr(GByteArray) records = g_byte_array_new();
	g_autoptr(GByteArray) wanted = g_byte_array_new();
	struct hits *hits = hits_create(NULL, false);
	struct kernel_maps kernel = {};
	struct scan scan;

	add_ibs_sample(records, PERF_RECORD_MISC_KERNEL, 1, PERF_MEM_OP_LOAD);
	add_ibs_sample(records, PERF_RECORD_MISC_USER, 2, PERF_MEM_OP_STORE);
	add_ibs_sample(records, PERF_RECORD_MISC_USER, 3, PERF_MEM_OP_LOAD);
	add_ibs_sample(records, PERF_RECORD_MISC_USER, 4, PERF_MEM_OP_NA);
	add_ibs_sample(wanted, PERF_RECORD_MISC_USER, 3, PERF_MEM_OP_LOAD);
	scan_init(&scan, plan->events, hits, &kernel);
	scan_records(&scan, records);
	assert_int_equal(scan.totals.samples, 1);
	assert_int_equal(records->len, wanted->len);
	assert_memory_equal(records->data, wanted->data, wanted->len);
	scan_deinit(&scan);
	hits_destroy(hits);
	fake_host_destroy(fake);
}

/* Check the first of @records, and take it off. */
static void take_mapping(GByteArray *records, const char *path, u64 start, u64 size, u64 offset)
{
	const struct mmap2_record *record = (const void *)records->data;

	assert_true(records->len > sizeof(*record));
	assert_string_equal(record->path, path);
	assert_int_equal(record->start, start);
	assert_int_equal(record->size, size);
	assert_int_equal(record->file_offset, offset);
	g_byte_array_remove_range(records, 0, record->header.size);
}

static void test_kernel_and_modules(void **state)
{
	struct fake_host *fake = fake_host_create(FAKE_NO_PMU);
	g_autoptr(plan_t) plan = make_plan(fake, (struct plan_options){});
	g_autoptr(GByteArray) records = g_byte_array_new();
	const u64 text = 0xffffffff9a000000, modules = 0xffffffffc0000000;
	struct kernel_maps maps;

	fake_host_write(fake, "/proc/kallsyms",
			"0000000000000000 A fixed_percpu_data\nffffffff9a000000 T _stext\n"
			"ffffffff9a000000 T _text\nffffffff9b000000 T _etext");
	fake_host_write(fake, "/proc/sys/kernel/osrelease", "6.12.0");
	fake_host_write(fake, "/lib/modules/6.12.0/modules.dep", "kernel/a-b.ko.xz: kernel/c.ko");
	fake_host_write(fake, "/proc/modules",
			"own 4096 0 - Live 0xffffffffc0002000 (OE)\n"
			"a_b 65536 1 own, Live 0xffffffffc0000000");
	kernel_maps_init(&maps, &fake->host);
	assert_true(kernel_maps_describe_kernel(&maps, plan->tracker, records));
	kernel_maps_describe_modules(&maps, plan->tracker, records);
	kernel_maps_describe_modules(&maps, plan->tracker, records);
	take_mapping(records, "[kernel.kallsyms]_text", text, 0x1000000, text);
	take_mapping(records, "/lib/modules/6.12.0/kernel/a-b.ko.xz", modules, 0x2000, 0);
	take_mapping(records, "[own]", modules + 0x2000, 0x1000, 0);
	assert_int_equal(records->len, 0);
	kernel_maps_deinit(&maps);

	fake_host_write(fake, "/proc/kallsyms",
			"0000000000000000 T _stext\n0000000000000000 T _etext");
	kernel_maps_init(&maps, &fake->host);
	assert_false(kernel_maps_describe_kernel(&maps, plan->tracker, records));
	kernel_maps_deinit(&maps);
	fake_host_destroy(fake);
}

/* CPUs 0-3 are online at the start, and 1-4 a second later. */
static void check_missed_cpus(struct plan_options options, const char *expected)
{
	struct fake_host *fake = fake_host_create(FAKE_NO_PMU);
	struct hotplug hotplug = {};

	fake_host_write(fake, "/sys/devices/system/cpu/online", "0-3");
	g_autoptr(plan_t) plan = make_plan(fake, options);

	fake_host_write(fake, "/sys/devices/system/cpu/online", "1-4");
	hotplug_check(&hotplug, plan, G_USEC_PER_SEC);
	g_autofree char *missed = cpu_mask_format(&hotplug.missed);

	assert_string_equal(missed, expected);
	fake_host_destroy(fake);
}

static void test_cpus_that_come_and_go(void **state)
{
	check_missed_cpus((struct plan_options){ SCOPE_SYSTEM }, "0,4");
	check_missed_cpus((struct plan_options){ SCOPE_SYSTEM, "0-1" }, "0");
	check_missed_cpus((struct plan_options){ SCOPE_SYSTEM, "2" }, "");
	check_missed_cpus((struct plan_options){ SCOPE_COMMAND }, "4");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_records_wrap_around),
		cmocka_unit_test(test_a_trace_is_read_back),
		cmocka_unit_test(test_a_stopped_trace_goes_on_once_it_is_drained),
		cmocka_unit_test(test_what_ibs_cannot_leave_out_is_dropped),
		cmocka_unit_test(test_kernel_and_modules),
		cmocka_unit_test(test_cpus_that_come_and_go),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
