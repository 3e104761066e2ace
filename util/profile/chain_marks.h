/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How a recording tells of call chains that the recorder has unwound, in ways that perf ignores.
 * See "Call chains" in Documentation/formats.md.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

/* A chain that is not whole ends in this many PERF_CONTEXT_USER, which no address follows. */
#define MARKS_OUT_OF_ROOM 1
#define MARKS_UNSURE 2

/* The attr keeps the size of the stack copies, though its samples no longer have them. */
static inline bool attr_has_unwound_chains(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_CALLCHAIN && attr->sample_stack_user &&
	       !(attr->sample_type & PERF_SAMPLE_STACK_USER) && !attr->sample_regs_user;
}
