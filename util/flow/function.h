/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function after analysis: its instructions, each with its access. */
#pragma once

#include "arch/arch.h"
#include "util/flow/access.h"
#include "util/flow/path.h"

/* What an imprecise sample that lands on an instruction was waiting for. */
enum skid {
	SKID_TO_INSTRUCTION, /* @stalled, which may be the instruction itself */
	SKID_NO_ACCESS,	     /* one of several instructions, none of which touches memory */
	SKID_CALL_OR_RETURN, /* in another function: a stack operation */
	SKID_INTERRUPTS_OFF,
	SKID_PATCHED, /* an access that only the running kernel has, or lacks */
	SKID_AMBIGUOUS,
};

#define WAY_MAX_BLOCKS 3

/* One of several edges into an instruction. Samples in its blocks show how often it was taken. */
struct way_in {
	u32 last; /* what ran last: the branch, the compare that is fused with it, or what falls in
		   */
	bool is_back_edge;
	u8 block_count;
	/* The instructions that run only on this way, or else those that branch to the join. */
	struct {
		u32 first, end;
	} blocks[WAY_MAX_BLOCKS];
};

struct instruction {
	u64 address;
	u64 target;		     /* of a direct jump, branch or call, else 0 */
	u64 written;		     /* the registers that it changes */
	const struct access *access; /* never NULL */
	struct type *result;	     /* what a call's result is used as a pointer to, or NULL */
	u32 stalled;		     /* index in the function */
	u32 first_way;		     /* index in the function's ways */
	u8 way_count;		     /* 0 unless samples may overturn @skid */
	u8 skid;		     /* enum skid */
	u8 length;
	u8 control;    /* enum control */
	u8 flags;      /* enum insn_flag */
	u8 loop_depth; /* 0 outside any loop */
	bool starts_block;
	bool returns_result; /* the function returns what this call gave it, as xmalloc() does */
};

struct function {
	struct image *image;
	const struct arch *arch;
	u64 entry;
	const struct symbol *
		symbol; /* by which it was asked for, which may be its cold part; NULL in a sweep */
	struct instruction *instructions; /* by address, cold parts included */
	u32 count;
	struct access *accesses; /* what the instructions point into */
	struct way_in *ways;
	struct function_paths *paths; /* NULL in a sweep */
	bool may_be_merged; /* with a function of other types, so that its callers know better */
};

void function_destroy(struct function *function);

/* The instruction that starts at @address, or NULL. */
const struct instruction *function_instruction_at(const struct function *function, u64 address);
/* The instruction that ends at @address, such as the call before a return address, or NULL. */
const struct instruction *function_instruction_before(const struct function *function, u64 address);

/* The path of the address that @instruction accesses. */
struct path function_access_path(const struct function *function,
				 const struct instruction *instruction);
