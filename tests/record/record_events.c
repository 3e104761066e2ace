// SPDX-License-Identifier: GPL-2.0-or-later
/* Event strings and lists of CPUs. */
#include <linux/hw_breakpoint.h>

#include "tests/support/fake_host.h"
#include "tests/support/unit.h"
#include "util/base/error.h"
#include "util/record/event.h"

static struct fake_host *fake;
static GPtrArray *pmus, *parsed;

static int release(void **state)
{
	g_clear_pointer(&parsed, g_ptr_array_unref);
	g_clear_pointer(&pmus, g_ptr_array_unref);
	g_clear_pointer(&fake, fake_host_destroy);
	return 0;
}

static void use(enum fake_model model)
{
	release(NULL);
	fake = fake_host_create(model);
	pmus = pmus_read(&fake->host);
	parsed = events_create();
}

static struct event **parse(const char *text, guint count)
{
	g_autoptr(GError) error = NULL;

	g_ptr_array_set_size(parsed, 0);
	if (!events_parse(&fake->host, pmus, text, parsed, &error))
		fail_msg("%s: %s", text, error->message);
	assert_int_equal(parsed->len, count);
	return (struct event **)parsed->pdata;
}

static void assert_refused(const char *text, const char *expected)
{
	g_autoptr(GError) error = NULL;
	guint before = parsed->len;

	assert_false(events_parse(&fake->host, pmus, text, parsed, &error));
	assert_true(g_error_matches(error, DTP_ERROR, DTP_ERROR_USAGE));
	assert_int_equal(parsed->len, before);
	if (!strstr(error->message, expected))
		fail_msg("%s: %s", text, error->message);
}

static void test_names(void **state)
{
	static const struct {
		const char *text;
		u32 type;
		u64 config, config1;
	} cases[] = {
		{ "cycles", PERF_TYPE_HARDWARE, 0 },
		{ " cache-misses ", PERF_TYPE_HARDWARE, 3 },
		{ "faults", PERF_TYPE_SOFTWARE, 2 },
		{ "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000 },
		{ "LLC-stores", PERF_TYPE_HW_CACHE, 0x102 },
		{ "r20d1", PERF_TYPE_RAW, 0x20d1 },
		{ "kmem:kfree", PERF_TYPE_TRACEPOINT, 502 },
		{ "cpu/event=0xd1,umask=32,edge/", FAKE_TYPE_CPU, 0x420d1 },
		{ "cpu/config=0x1cd,config1=7/", FAKE_TYPE_CPU, 0x1cd, 7 },
		{ "cpu/cycles/", PERF_TYPE_HARDWARE, 0 },
		{ "mem-stores", FAKE_TYPE_CPU, 0x82d0 },
		{ "cpu/mem-loads/", FAKE_TYPE_CPU, 0x1cd, 3 },
		{ "cpu/mem-loads,ldlat=28/", FAKE_TYPE_CPU, 0x1cd, 28 },
		{ "cpu/ldlat=28,mem-loads/", FAKE_TYPE_CPU, 0x1cd, 28 },
		{ "mem-loads/ldlat=64/", FAKE_TYPE_CPU, 0x1cd, 64 },
	};

	use(FAKE_SKYLAKE);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const struct perf_event_attr *attr = &parse(cases[i].text, 1)[0]->attr;

		assert_int_equal(attr->type, cases[i].type);
		assert_int_equal(attr->config, cases[i].config);
		assert_int_equal(attr->config1, cases[i].config1);
	}
}

static void test_a_term_in_two_ranges(void **state)
{
	use(FAKE_ZEN3);
	assert_int_equal(parse("cpu/event=0x28f,umask=3/", 1)[0]->attr.config, 0x20000038f);
}

static void test_modifiers_and_common_terms(void **state)
{
	use(FAKE_SKYLAKE);
	struct event **events = parse("cycles:upp,cpu/event=1,period=99,name=mine/kP,"
				      "cpu-clock/freq=10/:uk,kmem:kfree:u,cycles:H",
				      5);

	assert_true(events[0]->attr.exclude_kernel && !events[0]->attr.exclude_user);
	assert_int_equal(events[0]->attr.precise_ip, 2);
	assert_true(events[1]->attr.exclude_user && events[1]->most_precise);
	assert_true(!events[1]->attr.freq && events[1]->attr.sample_period == 99);
	assert_string_equal(events[1]->name, "mine");
	assert_true(events[2]->attr.freq && events[2]->attr.sample_freq == 10);
	assert_false(events[2]->attr.exclude_user || events[2]->attr.exclude_kernel);
	assert_true(events[3]->attr.exclude_kernel);
	assert_true(events[4]->attr.exclude_guest && !events[4]->attr.exclude_host);
}

static void test_groups_and_globs(void **state)
{
	use(FAKE_SKYLAKE);
	struct event **events = parse("faults,{cycles:p, cpu/event=1,umask=2/}:uD,kmem:*", 5);

	assert_null(events[1]->leader);
	assert_ptr_equal(events[2]->leader, events[1]);
	assert_string_equal(events[1]->name, "cycles:puD");
	assert_true(events[2]->attr.exclude_kernel && !events[0]->attr.exclude_kernel);
	assert_true(events[1]->attr.pinned && !events[2]->attr.pinned);
	assert_null(events[3]->leader);
	assert_string_equal(events[3]->name, "kmem:kfree");
	assert_string_equal(events[4]->tracepoint, "kmem/kmalloc");
}

static void test_watchpoints(void **state)
{
	use(FAKE_NO_PMU);
	struct event **events = parse("mem:0x1000/8:w:u,mem:4098,mem:0x20:x,mem:0x30:k", 4);

	assert_int_equal(events[0]->attr.bp_addr, 0x1000);
	assert_int_equal(events[0]->attr.bp_len, 8);
	assert_int_equal(events[0]->attr.bp_type, HW_BREAKPOINT_W);
	assert_true(events[0]->attr.exclude_kernel);
	assert_int_equal(events[1]->attr.bp_len, 2);
	assert_int_equal(events[1]->attr.bp_type, HW_BREAKPOINT_RW);
	assert_int_equal(events[2]->attr.bp_len, sizeof(long));
	assert_true(events[3]->attr.exclude_user);
}

static void test_hybrid_repeats_for_each_core(void **state)
{
	use(FAKE_ALDER_LAKE);
	struct event **events =
		parse("cycles:u,mem-stores,faults,mem-loads-aux,cpu_atom/event=1/", 7);

	assert_string_equal(events[0]->name, "cpu_atom/cycles/u");
	assert_int_equal(events[0]->attr.config, (u64)FAKE_TYPE_ATOM << 32);
	assert_int_equal(events[1]->attr.config, (u64)FAKE_TYPE_CPU << 32);
	assert_int_equal(events[2]->attr.config, 0x6d0);
	assert_int_equal(events[3]->attr.config, 0x2cd);
	assert_string_equal(events[5]->name, "cpu_core/mem-loads-aux/");

	events = parse("{cycles,r1a}", 4);
	assert_ptr_equal(events[3]->leader, events[2]);
	assert_int_equal(events[1]->attr.type, FAKE_TYPE_ATOM);
}

static void test_mistakes(void **state)
{
	g_autofree char *huge = g_strnfill(20000, 'x');

	use(FAKE_SKYLAKE);
	assert_refused("", "name is missing");
	assert_refused("cycles,", "name is missing");
	assert_refused("cycels", "event 'cycels': this machine has no such event");
	assert_refused("cycels:u", "no such event");
	assert_refused("kmem:nothing", "no such event or tracepoint");
	assert_refused("cycles:z", "'z' is not a modifier");
	assert_refused("cycles:pppp", "highest precision");
	assert_refused("cpu/event=1", "'/' after the terms");
	assert_refused("cpu/evnet=1/", "its terms are: edge, event, ldlat, umask");
	assert_refused("cpu/event=256/", "at most 255");
	assert_refused("cpu/event=d1/", "not a number");
	assert_refused("cycles/period=0/", "must be from 1");
	assert_refused("{cycles,faults", "lacks its '}'");
	assert_refused("cycles}", "expected a comma");
	assert_refused("mem:0x10/9", "1 to 8 bytes");
	assert_refused("mem:0x10:wx", "r, w, rw or x");
	assert_refused(huge, "at most 16384 bytes");
	use(FAKE_NEOVERSE);
	assert_refused("arm_spe_0/inv_event_filter=1/", "cannot be set");
}

static void test_cpu_lists(void **state)
{
	static const char *const wrong[] = { "1-", "3-1", "a", "1,,2", "-1", "8192", "1-2-3" };
	struct cpu_mask mask;

	assert_true(cpu_mask_parse("8191,0,62-65,2,1", &mask));
	assert_int_equal(cpu_mask_count(&mask), 8);

	g_autofree char *text = cpu_mask_format(&mask);

	assert_string_equal(text, "0-2,62-65,8191");
	for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
		assert_false(cpu_mask_parse(wrong[i], &mask));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_names),
		cmocka_unit_test(test_a_term_in_two_ranges),
		cmocka_unit_test(test_modifiers_and_common_terms),
		cmocka_unit_test(test_groups_and_globs),
		cmocka_unit_test(test_watchpoints),
		cmocka_unit_test(test_hybrid_repeats_for_each_core),
		cmocka_unit_test(test_mistakes),
		cmocka_unit_test(test_cpu_lists),
	};

	return cmocka_run_group_tests(tests, NULL, release);
}
