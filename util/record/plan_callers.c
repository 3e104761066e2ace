// SPDX-License-Identifier: GPL-2.0-or-later
/* What each event asks of the kernel so that its samples have callers. */
#include "util/record/plan.h"

/* "Callers" in Documentation/events.md has the measurements behind these. */
#define NEAR_STACK_SIZE 2048
#define NEAR_CALLERS 12
#define DEEP_STACK_SIZE 16384
#define DEEP_CALLERS 512
#define KEPT_STACK_SIZE 8192 /* as in perf */
/* Page faults can come so fast that larger copies would fill any ring. */
#define OCCURRENCE_STACK_SIZE 2048
/* Samples a second that an event with a fixed period is taken to make. */
#define UNPACED_RATE 100000

static void ask_for_stack(const struct plan *plan, struct perf_event_attr *attr, u32 usual_size)
{
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = plan->options.arch->perf_regs_mask;
	attr->sample_stack_user = plan->options.stack_size ?: usual_size;
	attr->exclude_callchain_user = 1;
}

/*
 * PEBS and IBS put the sampled instruction's address among the registers, but the stack is copied
 * later. The kernel's own chain starts where the task was by then, so that is asked for too.
 */
static void allow_for_lateness(const struct plan *plan, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	bool is_precise = attr->precise_ip || event->most_precise || event->sampler;

	if (!is_precise || attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ||
	    attr->type == PERF_TYPE_BREAKPOINT)
		return;
	attr->exclude_callchain_user = 0;
	/* AMD's kernel driver hands precise core events to IBS. */
	event->stack_timing = pmus_find(plan->pmus, "ibs_op") ? STACK_AND_REGS_LATE : STACK_LATE;
	event->keeps_interrupt_regs = attr->sample_type & PERF_SAMPLE_REGS_INTR;
	if (event->stack_timing != STACK_LATE)
		return;
	/* Older kernels take the stack pointer from the PEBS record only for REGS_INTR. */
	attr->sample_type |= PERF_SAMPLE_REGS_INTR;
	attr->sample_regs_intr = plan->options.arch->perf_regs_mask;
}

static void ask_for_unwinding(const struct plan *plan, struct event *event, u32 stack_size,
			      u32 callers)
{
	ask_for_stack(plan, &event->attr, stack_size);
	event->max_callers = callers;
	allow_for_lateness(plan, event);
}

void plan_ask_for_callers(const struct plan *plan, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	bool is_unpaced = event_is_occurrence(event) && !attr->freq;

	/* No page fault or tracepoint may be lost for the sake of callers that nobody asked for. */
	if (plan->options.callers == CALLERS_NONE ||
	    (plan->options.callers == CALLERS_NEAR && is_unpaced))
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	/* Recent kernels want privilege for their part of a chain, even if it would be empty. */
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	switch (plan->options.callers) {
	case CALLERS_NEAR:
		if (attr->exclude_user || event->drops_user)
			attr->exclude_callchain_user = 1;
		else
			ask_for_unwinding(plan, event, NEAR_STACK_SIZE, NEAR_CALLERS);
		break;
	case CALLERS_DEEP:
		ask_for_unwinding(plan, event, is_unpaced ? OCCURRENCE_STACK_SIZE : DEEP_STACK_SIZE,
				  DEEP_CALLERS);
		break;
	case CALLERS_STACK:
		ask_for_stack(plan, attr, KEPT_STACK_SIZE);
		break;
	case CALLERS_LBR:
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_FLAGS |
					   PERF_SAMPLE_BRANCH_NO_CYCLES;
		break;
	default:
		break;
	}
}

bool plan_unwinds(const struct plan *plan)
{
	for (guint i = 0; i < plan->events->len; i++) {
		if (((const struct event *)plan->events->pdata[i])->max_callers)
			return true;
	}
	return false;
}

u64 plan_stack_traffic(const struct plan *plan)
{
	u64 bytes = 0;

	for (guint i = 0; i < plan->events->len; i++) {
		const struct event *event = plan->events->pdata[i];
		const struct perf_event_attr *attr = &event->attr;

		bytes += attr->sample_stack_user * (attr->freq ? attr->sample_freq : UNPACED_RATE);
	}
	return bytes;
}
