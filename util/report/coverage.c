// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/coverage.h"

#include "util/base/error.h"

static void count_function(const struct function *function, void *context)
{
	struct coverage *coverage = context;
	struct function_coverage own = { .entry = function->entry };
	u32 reasons[REASON_COUNT] = { 0 };

	for (u32 i = 0; i < function->count; i++) {
		const struct access *access = function->instructions[i].access;

		if (access->outcome == OUTCOME_TYPED) {
			own.typed++;
			coverage->by_evidence[access->via]++;
			coverage->in_records += type_is_record(access->span.type);
		} else if (access->outcome == OUTCOME_UNKNOWN) {
			own.unknown++;
			coverage->by_reason[access->reason]++;
			if (++reasons[access->reason] > reasons[own.reason])
				own.reason = access->reason;
		} else if (access->outcome != OUTCOME_NO_ACCESS) {
			coverage->stack_operations++;
		}
	}
	coverage->function_count++;
	coverage->typed += own.typed;
	coverage->unknown += own.unknown;
	if (own.unknown)
		g_array_append_val(coverage->worst, own);
}

/* The address breaks ties, as the functions come in no fixed order. */
static int compare_functions(const void *left, const void *right)
{
	const struct function_coverage *a = left, *b = right;

	if (a->unknown != b->unknown)
		return a->unknown < b->unknown ? 1 : -1;
	return (a->entry > b->entry) - (a->entry < b->entry);
}

struct coverage *coverage_measure(struct image *image, unsigned int jobs, GError **error)
{
	if (!arch_for_machine(image_machine(image))) {
		error_set(error, "%s has no x86-64 or arm64 code, and no other can be decoded",
			  image_name(image));
		return NULL;
	}
	struct coverage *coverage = g_new0(struct coverage, 1);
	struct engine *engine = engine_create(jobs);

	coverage->image = image;
	coverage->worst = g_array_new(FALSE, FALSE, sizeof(struct function_coverage));
	engine_sweep(engine, image, count_function, coverage);
	engine_destroy(engine);
	coverage->memory_instructions =
		coverage->stack_operations + coverage->typed + coverage->unknown;
	g_array_sort(coverage->worst, compare_functions);
	return coverage;
}

void coverage_destroy(struct coverage *coverage)
{
	if (!coverage)
		return;
	g_array_unref(coverage->worst);
	g_free(coverage);
}
