// SPDX-License-Identifier: GPL-2.0-or-later
/* Which events are chosen on each kind of machine, and what is said when the kernel refuses. */
#include <stdlib.h>

#include "tests/support/fake_host.h"
#include "tests/support/unit.h"
#include "util/record/plan.h"

#define MEMORY_FIELDS (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT)
#define EVENTS(...) .events = ((const char *[]){ __VA_ARGS__, NULL })
#define OPTIONS(...) (&(struct plan_options){ .arch = arch_for_name("x86_64"), __VA_ARGS__ })

static struct fake_host *fake;
static struct plan *plan;

static int release(void **state)
{
	g_clear_pointer(&plan, plan_destroy);
	g_clear_pointer(&fake, fake_host_destroy);
	return 0;
}

static void use(enum fake_model model)
{
	release(NULL);
	fake = fake_host_create(model);
}

/* Make a plan, and check its events' names, which @expected has with spaces between. */
static struct event **choose(const struct plan_options *options, const char *expected)
{
	g_autoptr(GString) names = g_string_new(NULL);
	g_autoptr(GError) error = NULL;

	plan_destroy(plan);
	plan = plan_create(&fake->host, options, &error);
	assert_string_equal(error ? error->message : "", "");
	for (guint i = 0; i < plan->events->len; i++)
		g_string_append_printf(names, "%s%s", i ? " " : "",
				       ((struct event *)plan->events->pdata[i])->name);
	assert_string_equal(names->str, expected);
	return (struct event **)plan->events->pdata;
}

static void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' is not in '%s'", part, text);
}

static void assert_only_note(const char *part)
{
	assert_int_equal(plan->notes->len, 1);
	assert_contains(plan->notes->pdata[0], part);
}

static void assert_refused(const struct plan_options *options, const char *part)
{
	g_autoptr(GError) error = NULL;

	assert_null(plan_create(&fake->host, options, &error));
	assert_contains(error->message, part);
}

static void assert_cpus(const struct event *event, const char *expected)
{
	g_autofree char *cpus = cpu_mask_format(&event->cpus);

	assert_string_equal(cpus, expected);
}

static void test_fallbacks(void **state)
{
	use(FAKE_NO_PMU);
	const struct perf_event_attr *attr = &choose(OPTIONS(), "cpu-clock")[0]->attr;

	assert_only_note("sampling cpu-clock instead");
	assert_int_equal(attr->sample_type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
						    PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
						    PERF_SAMPLE_REGS_INTR);
	assert_int_equal(attr->sample_regs_intr, arch_for_name("x86_64")->perf_regs_mask);
	assert_true(attr->freq && attr->sample_freq == 4000);
	assert_true(attr->mmap2 && attr->mmap_data && attr->build_id && attr->enable_on_exec);
	assert_refused(OPTIONS(EVENTS("cycles")), "this machine cannot count it");

	use(FAKE_COUNTERS_ONLY);
	assert_int_equal(choose(OPTIONS(), "cycles")[0]->attr.precise_ip, 0);
	assert_only_note("sampling cycles instead");

	/* A hypervisor can hide PEBS and leave its events listed. */
	use(FAKE_SKYLAKE);
	fake->max_precise = 0;
	choose(OPTIONS(), "cycles");
	assert_only_note("cannot open cpu/mem-loads,ldlat=30/P: Operation not supported");
}

static void test_intel(void **state)
{
	use(FAKE_SKYLAKE);
	struct event **events = choose(OPTIONS(), "cpu/mem-loads,ldlat=30/P cpu/mem-stores/P");

	assert_int_equal(plan->notes->len, 0);
	assert_true(events[0]->attr.config == 0x1cd && events[0]->attr.config1 == 30);
	assert_true(events[1]->attr.config == 0x82d0 && events[1]->attr.config1 == 0);
	for (int i = 0; i < 2; i++) {
		assert_int_equal(events[i]->attr.precise_ip, 3 - i);
		assert_int_equal(events[i]->attr.sample_type & MEMORY_FIELDS, MEMORY_FIELDS);
		assert_true(events[i]->attr.sample_type & PERF_SAMPLE_IDENTIFIER);
	}
	events = choose(OPTIONS(.operations = PERF_MEM_OP_LOAD, .has_latency = true, .latency = 64),
			"cpu/mem-loads,ldlat=64/P");
	assert_int_equal(events[0]->attr.config1, 64);
	choose(OPTIONS(.operations = PERF_MEM_OP_STORE), "cpu/mem-stores/P");
	assert_refused(OPTIONS(.has_latency = true, .latency = 2), "from 3 to 65535");

	use(FAKE_NEHALEM);
	fake->max_precise = 2;
	assert_int_equal(choose(OPTIONS(), "cpu/mem-loads,ldlat=30/P")[0]->attr.precise_ip, 2);
}

static void test_loads_get_their_leader(void **state)
{
	use(FAKE_SAPPHIRE_RAPIDS);
	struct event **events =
		choose(OPTIONS(), "cpu/mem-loads-aux/ cpu/mem-loads,ldlat=30/P cpu/mem-stores/P");

	assert_ptr_equal(events[1]->leader, events[0]);
	assert_null(events[2]->leader);
	assert_true(events[0]->attr.enable_on_exec && !events[1]->attr.disabled);
	assert_int_equal(events[0]->attr.sample_period, 0);
	assert_int_equal(events[1]->attr.precise_ip, 2);
	assert_int_equal(events[2]->attr.precise_ip, 3);

	/* However they are spelled, and only once. */
	choose(OPTIONS(EVENTS("r1cd:D")), "cpu/mem-loads-aux/ r1cd:D");
	choose(OPTIONS(EVENTS("{mem-loads-aux,mem-loads}")), "mem-loads-aux mem-loads");
	events = choose(OPTIONS(EVENTS("faults", "{cycles,mem-loads}")),
			"faults cpu/mem-loads-aux/ cycles mem-loads");
	assert_int_equal(event_group_size(events[1], plan->events), 3);
}

static void test_hybrid(void **state)
{
	use(FAKE_ALDER_LAKE);
	struct event **events =
		choose(OPTIONS(), "cpu_atom/mem-loads,ldlat=30/P cpu_atom/mem-stores/P "
				  "cpu_core/mem-loads-aux/ cpu_core/mem-loads,ldlat=30/P "
				  "cpu_core/mem-stores/P dummy:u");

	assert_true(events[0]->attr.config == 0x5d0 && events[0]->attr.precise_ip == 3);
	/* At precision 3 the stores would take turns with the loads on counter 0. */
	assert_true(events[1]->attr.config == 0x6d0 && events[1]->attr.precise_ip == 2);
	assert_int_equal(events[4]->attr.precise_ip, 3);
	assert_true(events[3]->attr.config == 0x1cd && events[3]->attr.precise_ip == 2);
	assert_cpus(events[0], "4-7");
	assert_cpus(events[3], "0-3");
	assert_ptr_equal(plan->tracker, events[5]);
	assert_cpus(plan->tracker, "0-7");

	events = choose(OPTIONS(.scope = SCOPE_SYSTEM, .cpus = "5", EVENTS("cycles")),
			"cpu_atom/cycles/ dummy:u");
	assert_cpus(events[0], "5");
	assert_cpus(events[1], "0-7");
	assert_refused(OPTIONS(.cpus = "5", EVENTS("cpu_core/cycles/")), "none of the CPUs");
}

static void test_ibs(void **state)
{
	use(FAKE_ZEN3);
	struct event *event = choose(OPTIONS(), "ibs_op//")[0];

	assert_true(event->attr.type == FAKE_TYPE_IBS && !event->attr.config && event->attr.freq);
	assert_int_equal(event->attr.sample_type & (MEMORY_FIELDS | PERF_SAMPLE_REGS_INTR),
			 MEMORY_FIELDS);

	event = choose(OPTIONS(.period = 10007), "ibs_op//")[0];
	assert_int_equal(event->attr.sample_period, 10000);
	assert_only_note("period 10000");
	assert_int_equal(choose(OPTIONS(.period = 100), "ibs_op//")[0]->attr.sample_period, 144);

	event = choose(OPTIONS(.user_only = true, .operations = PERF_MEM_OP_STORE), "ibs_op//u")[0];
	assert_true(event->drops_kernel && !event->attr.exclude_kernel);
	assert_int_equal(event->kept_operations, PERF_MEM_OP_STORE);

	choose(OPTIONS(.has_latency = true, .latency = 200), "ibs_op//");
	assert_only_note("--ldlat has no effect");

	fake->linux_version = 601;
	choose(OPTIONS(), "cycles");
	assert_only_note("try -a");
	choose(OPTIONS(.scope = SCOPE_SYSTEM), "ibs_op// dummy:u");
}

static void test_ibs_for_an_ordinary_user(void **state)
{
	use(FAKE_ZEN3);
	fake_host_set_paranoid(fake, 2);
	choose(OPTIONS(), "cycles:u");
	assert_contains(plan->notes->pdata[1], "cannot leave out the kernel");
	assert_contains(plan->notes->pdata[1], "kernel.perf_event_paranoid=1");

	use(FAKE_ZEN5);
	fake_host_set_paranoid(fake, 2);

	struct event *event = choose(OPTIONS(), "ibs_op//u")[0];

	assert_true(event->attr.exclude_kernel && event->attr.config2 == 1 && !event->attr.config1);
	event = choose(OPTIONS(.has_latency = true, .latency = 256), "ibs_op/ldlat=256/u")[0];
	assert_int_equal(event->attr.config1, 256);
	assert_contains(plan->notes->pdata[0], "every load that hits L3");
	assert_refused(OPTIONS(.has_latency = true, .latency = 30), "from 128 to 2048");
}

static void test_spe(void **state)
{
	use(FAKE_NEOVERSE);
	fake_host_set_paranoid(fake, 2);

	struct event **events = choose(
		OPTIONS(), "arm_spe_0/ts_enable=1,jitter=1,load_filter=1,store_filter=1/u dummy:u");

	assert_int_equal(events[0]->attr.config, BIT(0) | BIT(16) | BIT(33) | BIT(34));
	assert_true(!events[0]->attr.config2 && !events[0]->attr.freq);
	assert_true(event_has_trace(events[0]) && events[1]->attr.context_switch);

	fake_host_set_paranoid(fake, -1);
	choose(OPTIONS(.operations = PERF_MEM_OP_LOAD),
	       "arm_spe_0/ts_enable=1,jitter=1,load_filter=1,min_latency=30/ dummy:u");
	assert_int_equal(plan->notes->len, 0);
	choose(OPTIONS(.has_latency = true, .latency = 50),
	       "arm_spe_0/ts_enable=1,jitter=1,load_filter=1,store_filter=1,min_latency=50/ dummy:u");
	assert_only_note("fast stores");
	events = choose(OPTIONS(.operations = PERF_MEM_OP_STORE, .period = 300),
			"arm_spe_0/ts_enable=1,jitter=1,store_filter=1/ dummy:u");
	assert_int_equal(events[0]->attr.sample_period, 1024);
	events = choose(OPTIONS(.frequency = 99, EVENTS("arm_spe_0/ts_enable/")),
			"arm_spe_0/ts_enable/ dummy:u");
	assert_false(events[0]->attr.freq);
	assert_only_note("no frequency mode");
	assert_refused(OPTIONS(.has_clock = true), "its own clock");
}

static void test_permissions(void **state)
{
	use(FAKE_SKYLAKE);
	fake_host_set_paranoid(fake, 2);
	choose(OPTIONS(), "cpu/mem-loads,ldlat=30/Pu cpu/mem-stores/Pu");
	assert_only_note("user space only");
	choose(OPTIONS(.user_only = true, EVENTS("cycles")), "cycles:u");
	assert_int_equal(plan->notes->len, 0);
	assert_refused(OPTIONS(.kernel_only = true), "kernel.perf_event_paranoid=1");
	assert_refused(OPTIONS(.scope = SCOPE_SYSTEM), "kernel.perf_event_paranoid=0");
	fake_host_set_paranoid(fake, 3);
	assert_refused(OPTIONS(), "CAP_PERFMON (as root), or sysctl kernel.perf_event_paranoid=2");
	fake_host_write(fake, "/proc/sys/kernel/perf_event_paranoid", "1");
	assert_refused(OPTIONS(), "seccomp");
}

static void test_an_old_kernel(void **state)
{
	use(FAKE_SKYLAKE);
	fake->linux_version = 510;

	const struct event *event = choose(OPTIONS(EVENTS("mem-loads")), "mem-loads")[0];

	assert_true(event->attr.sample_type & PERF_SAMPLE_WEIGHT);
	assert_false(event->attr.build_id);
	assert_int_equal(event->attr.read_format, PERF_FORMAT_ID);
}

static void test_rates(void **state)
{
	use(FAKE_NO_PMU);
	fake_host_write(fake, "/proc/sys/kernel/perf_event_max_sample_rate", "1000");

	struct event **events = choose(OPTIONS(EVENTS("cpu-clock,faults")), "cpu-clock faults");

	assert_int_equal(events[0]->attr.sample_freq, 1000);
	assert_int_equal(plan->notes->len, 0);
	assert_true(!events[1]->attr.freq && events[1]->attr.sample_period == 1);
	assert_true(events[1]->attr.sample_type & PERF_SAMPLE_ADDR);
	choose(OPTIONS(.frequency = 5000, EVENTS("cpu-clock")), "cpu-clock");
	assert_only_note("1000 Hz");
}

static void test_offline_cpus(void **state)
{
	use(FAKE_NO_PMU);
	fake_host_write(fake, "/sys/devices/system/cpu/online", "0,2-3");
	assert_cpus(choose(OPTIONS(), "cpu-clock")[0], "0,2-3");
	assert_cpus(choose(OPTIONS(.cpus = "0-2", EVENTS("faults")), "faults dummy:u")[0], "0,2");
	assert_only_note("offline");
	assert_refused(OPTIONS(.cpus = "1"), "CPU 1 is offline");
}

static void test_dry_run(void **state)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	use(FAKE_SAPPHIRE_RAPIDS);
	choose(OPTIONS(.operations = PERF_MEM_OP_LOAD),
	       "cpu/mem-loads-aux/ cpu/mem-loads,ldlat=30/P");
	plan_print(plan, out);
	fclose(out);
	assert_contains(text, "  why     Intel PEBS: samples memory operations");
	assert_contains(text, "type=4 config=0x1cd config1=0x1e config2=0 precise_ip=2\n");
	assert_contains(text, "  leader  cpu/mem-loads-aux/\n  rate    4000 Hz\n");
}

#define IN_CGROUPS(list, ...) OPTIONS(.scope = SCOPE_SYSTEM, .cgroups = list, __VA_ARGS__)

static void use_with_cgroups(enum fake_model model)
{
	use(model);
	fake_host_write(fake, "/sys/fs/cgroup/web/api/cgroup.procs", "");
	fake_host_write(fake, "/sys/fs/cgroup/webcam/cgroup.procs", "");
}

/* @expected has the cgroups of each event, and then a semicolon. */
static void assert_cgroups(const struct plan_options *options, const char *expected)
{
	g_autoptr(GString) found = g_string_new(NULL);

	plan_destroy(plan);
	plan = plan_create(&fake->host, options, NULL);
	assert_non_null(plan);
	for (guint i = 0; i < plan->events->len; i++) {
		const GPtrArray *folders = ((struct event *)plan->events->pdata[i])->cgroups;

		for (guint j = 0; j < folders->len; j++)
			g_string_append(found,
					(char *)folders->pdata[j] + strlen(plan->cgroups.mount));
		g_string_append_c(found, ';');
	}
	assert_string_equal(found->str, expected);
}

static void test_events_get_their_cgroups(void **state)
{
	use_with_cgroups(FAKE_SAPPHIRE_RAPIDS);
	/* The last event is the tracker: a process may map its code before it joins the cgroup. */
	assert_cgroups(IN_CGROUPS("web"), "/web/;/web/;/web/;;");
	assert_cgroups(IN_CGROUPS("web/api,webcam,/web/,web", EVENTS("cycles")), "/webcam//web/;;");
	assert_cgroups(IN_CGROUPS("web", EVENTS("cycles,faults")), "/web/;/web/;;");
	assert_cgroups(IN_CGROUPS("web,,webcam", EVENTS("cycles,faults", "cs", "cycles")),
		       "/web/;;/webcam/;;;");
	assert_cgroups(IN_CGROUPS("web", EVENTS("cycles,cs", "faults"), .events_before_cgroups = 1),
		       "/web/;/web/;;;");
	assert_refused(IN_CGROUPS("web,webcam", EVENTS("{cycles,faults}")), "of a group");
	assert_refused(IN_CGROUPS("web,web,web", EVENTS("cycles,faults")),
		       "3 cgroups for 2 events");
	assert_refused(IN_CGROUPS("db"), "there is no cgroup 'db'");
	assert_refused(IN_CGROUPS("../cgroup/.."), "there is no cgroup");
	assert_refused(IN_CGROUPS(""), "no cgroup");
	assert_refused(IN_CGROUPS("web,"), "an empty name");
	use_with_cgroups(FAKE_NEOVERSE);
	assert_refused(IN_CGROUPS("web,webcam"), "one cgroup at a time");
}

static void test_the_tree_is_the_one_that_events_go_by(void **state)
{
	use_with_cgroups(FAKE_NO_PMU);
	fake_host_write(fake, "/v1 tree/old/tasks", "");
	fake_host_write(fake, "/proc/self/mountinfo",
			"35 24 0:30 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
			"36 24 0:31 /pod /v1\\040tree rw - cgroup cgroup rw,perf_event\n"
			"37 24 0:32 / /cpu rw - cgroup cgroup rw,cpu");
	assert_cgroups(IN_CGROUPS("old"), "/old/;;");
	assert_cgroups(IN_CGROUPS("/pod/old"), "/old/;;");
	assert_refused(IN_CGROUPS("web"), "there is no cgroup 'web'");
	fake_host_write(fake, "/proc/self/mountinfo", "");
	assert_refused(IN_CGROUPS("old"), "mount cgroup2");
}

static void test_samples_of_whole_cpus_tell_their_cgroup(void **state)
{
	use(FAKE_NO_PMU);
	struct event **events = choose(OPTIONS(.scope = SCOPE_SYSTEM), "cpu-clock dummy:u");

	assert_true(events[0]->attr.sample_type & PERF_SAMPLE_CGROUP && events[1]->attr.cgroup);
	assert_true(choose(OPTIONS(.names_cgroups = true), "cpu-clock")[0]->attr.cgroup);
	fake->linux_version = 504;
	assert_false(choose(OPTIONS(.scope = SCOPE_SYSTEM), "cpu-clock dummy:u")[1]->attr.cgroup);
	assert_refused(OPTIONS(.names_cgroups = true), "Linux 5.7");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_fallbacks),
		cmocka_unit_test(test_intel),
		cmocka_unit_test(test_loads_get_their_leader),
		cmocka_unit_test(test_hybrid),
		cmocka_unit_test(test_ibs),
		cmocka_unit_test(test_ibs_for_an_ordinary_user),
		cmocka_unit_test(test_spe),
		cmocka_unit_test(test_permissions),
		cmocka_unit_test(test_an_old_kernel),
		cmocka_unit_test(test_rates),
		cmocka_unit_test(test_offline_cpus),
		cmocka_unit_test(test_dry_run),
		cmocka_unit_test(test_events_get_their_cgroups),
		cmocka_unit_test(test_the_tree_is_the_one_that_events_go_by),
		cmocka_unit_test(test_samples_of_whole_cpus_tell_their_cgroup),
	};

	return cmocka_run_group_tests(tests, NULL, release);
}
