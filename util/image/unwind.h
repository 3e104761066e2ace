/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a task's registers and a copy of the top of its stack to its callers. A chain ends where the
 * next frame is not certain, so it may be short, but no frame in it is skipped or guessed.
 */
#pragma once

#include "util/image/unwind_table.h"

struct stack_sample {
	u64 regs_mask;	 /* by perf's register numbers */
	const u64 *regs; /* one for each bit of @regs_mask, lowest first */
	const u8 *bytes; /* from the stack pointer up */
	size_t size;
	/*
	 * With PEBS and IBS the stack is copied in an interrupt that comes after the sampled
	 * instruction, which is the one that the registers name.
	 */
	enum stack_timing {
		STACK_ON_TIME,
		STACK_LATE,	     /* PEBS */
		STACK_AND_REGS_LATE, /* IBS: all but the instruction pointer are the interrupt's */
	} timing;
	u64 interrupt_pc; /* of a late one; 0 if it is not known */
};

/* What a process has at an address. */
struct unwind_code {
	struct unwind_table *table; /* NULL for generated code, or a file that cannot be read */
	u64 address;		    /* in the file's own terms */
};

struct unwind_options {
	const struct arch *arch;
	/* False if no code is mapped at @address. */
	bool (*find_code)(void *context, u64 address, struct unwind_code *code);
	void *context;
	u32 max_callers;
};

enum unwind_end {
	UNWIND_WHOLE,
	UNWIND_OUT_OF_ROOM, /* at @max_callers, or at the end of the copy */
	UNWIND_UNSURE,
};

/*
 * Append the kernel's part of a @recorded chain to @chain, an array of u64. Returns the first
 * address of the user's part, or 0.
 */
u64 unwind_copy_kernel_part(struct cursor recorded, GArray *chain);
/*
 * Append to @chain where the task was and then each return address.
 * PERF_CONTEXT_USER comes before each address that is not a return address: the first, and one that
 * a signal interrupted.
 */
enum unwind_end unwind_stack(const struct unwind_options *options, const struct stack_sample *stack,
			     GArray *chain);
