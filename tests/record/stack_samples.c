// SPDX-License-Identifier: GPL-2.0-or-later
/* What becomes of the stack copies in PEBS and IBS samples, which this machine cannot give. */
#include "util/record/stack_samples.h"

#include "tests/support/fake_host.h"
#include "tests/support/unit.h"
#include "util/base/sorted.h"
#include "util/record/bytes.h"
#include "util/record/plan.h"

#define SAMPLED_PC 0x1000
#define INTERRUPT_PC 0x2000
#define WEIGHT 77
#define DATA_SOURCE 88
#define CGROUP 99

static bool find_no_code(void *context, u64 address, struct unwind_code *code)
{
	return false;
}

static void add_registers(GByteArray *bytes, u64 mask, const struct arch *arch)
{
	bytes_add_u64(bytes, PERF_SAMPLE_REGS_ABI_64);
	for (int number = 0; number < 64; number++) {
		if (mask & BIT(number))
			bytes_add_u64(bytes, number == arch->unwinding->perf_pc ? SAMPLED_PC : 0);
	}
}

/* A sample as the kernel lays it out, with zeroes in the @head_size bytes before its chain. */
static GByteArray *make_sample(const struct perf_event_attr *attr, const struct arch *arch,
			       size_t head_size)
{
	GByteArray *bytes = g_byte_array_new();

	bytes_begin_record(bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	bytes_add_zeroes(bytes, head_size);
	bytes_add(bytes, (u64[]){ 3, PERF_CONTEXT_USER, INTERRUPT_PC, 0xbad }, 4 * sizeof(u64));
	add_registers(bytes, attr->sample_regs_user, arch);
	bytes_add_u64(bytes, attr->sample_stack_user);
	bytes_add_zeroes(bytes, attr->sample_stack_user);
	bytes_add(bytes, (u64[]){ attr->sample_stack_user, WEIGHT, DATA_SOURCE }, 3 * sizeof(u64));
	if (attr->sample_type & PERF_SAMPLE_REGS_INTR)
		add_registers(bytes, attr->sample_regs_intr, arch);
	if (attr->sample_type & PERF_SAMPLE_CGROUP)
		bytes_add_u64(bytes, CGROUP);
	bytes_end_record(bytes, 0);
	return bytes;
}

static void check_rewriting(enum fake_model model, u64 chain_start, bool names_cgroups)
{
	const u64 unrecorded =
		PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_INTR;
	const u64 expected[] = {
		4,	PERF_CONTEXT_USER, chain_start, PERF_CONTEXT_USER, PERF_CONTEXT_USER,
		WEIGHT, DATA_SOURCE,	   CGROUP
	};
	size_t size = sizeof(expected) - !names_cgroups * sizeof(u64);
	const struct arch *arch = arch_for_name("x86_64");
	struct fake_host *fake = fake_host_create(model);
	struct plan *plan = plan_create(&fake->host,
					&(struct plan_options){ .arch = arch,
								.callers = CALLERS_NEAR,
								.names_cgroups = names_cgroups },
					NULL);
	const struct event *event = plan->events->pdata[0];
	size_t head_size = (6 + !!(event->attr.sample_type & PERF_SAMPLE_IDENTIFIER)) * sizeof(u64);
	g_autoptr(GByteArray) sample = make_sample(&event->attr, arch, head_size);
	g_autoptr(GByteArray) written = g_byte_array_new();
	g_autoptr(GArray) chain = array_of(u64);

	assert_false(event->attr.exclude_callchain_user);
	assert_false(event_recorded_attr(event).sample_type & unrecorded);
	stack_sample_unwind((const void *)sample->data, event,
			    &(struct unwind_options){ arch, find_no_code, NULL, 1 }, chain,
			    written);
	assert_int_equal(written->len, sizeof(struct perf_event_header) + head_size + size);
	assert_memory_equal(written->data + written->len - size, expected, size);
	plan_destroy(plan);
	fake_host_destroy(fake);
}

static void test_pebs_is_unwound_from_the_sampled_instruction(void **state)
{
	check_rewriting(FAKE_SKYLAKE, SAMPLED_PC, false);
	check_rewriting(FAKE_SKYLAKE, SAMPLED_PC, true);
}

static void test_ibs_is_unwound_from_the_interrupt(void **state)
{
	check_rewriting(FAKE_ZEN3, INTERRUPT_PC, false);
	check_rewriting(FAKE_ZEN3, INTERRUPT_PC, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_pebs_is_unwound_from_the_sampled_instruction),
		cmocka_unit_test(test_ibs_is_unwound_from_the_interrupt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
