/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The engine's answer for one instruction: what it touches, or why that is not known. */
#pragma once

#include "arch/insn.h"
#include "util/types/member_path.h"

enum outcome {
	OUTCOME_UNKNOWN,
	OUTCOME_TYPED,
	OUTCOME_NO_ACCESS,
	OUTCOME_STACK,
	OUTCOME_CANARY,
	OUTCOME_INTERRUPTS_OFF,
	OUTCOME_IDLE,
	OUTCOME_COUNT,
};

/* How the type was proven. */
enum evidence {
	VIA_NONE,
	VIA_VARIABLE,
	VIA_PARAMETER,
	VIA_MEMBER,
	VIA_RETURN,
	VIA_GLOBAL,
	VIA_THREAD_LOCAL,
	VIA_PERCPU,
	VIA_CURRENT,
	VIA_PAGE_ARRAY,
	VIA_FRAME,
	VIA_LATER_USE,
	VIA_CONTAINER,
	VIA_CALLER,	  /* what the caller passed */
	VIA_HEAP_ADDRESS, /* these three come from a sample's data address, not from the engine */
	VIA_GLOBAL_ADDRESS,
	VIA_WATCHED_ADDRESS,
	VIA_COUNT,
};

enum reason {
	REASON_NONE,
	REASON_NO_MAPPING,
	REASON_NOT_A_FILE,
	REASON_NO_BINARY,
	REASON_WRONG_BUILD,
	REASON_ARCHITECTURE,
	REASON_NO_DEBUG_INFO,
	REASON_UNREADABLE_DEBUG_INFO,
	REASON_NO_FUNCTION,
	REASON_FUNCTION_UNDESCRIBED,
	REASON_TOO_LARGE,
	REASON_UNDECODED,
	REASON_PATCHED,
	REASON_AMBIGUOUS_SKID,
	REASON_ADDRESS_MISMATCH,
	REASON_WATCHED_PART,
	REASON_UNTYPED_POINTER,
	REASON_VOID_POINTER,
	REASON_INCOMPLETE_TYPE,
	REASON_OUTSIDE_TYPE,
	REASON_CONFLICT,
	REASON_FOLDED,
	REASON_UNTYPED_GLOBAL,
	REASON_COMPILER_DATA,
	REASON_UNTYPED_FRAME,
	REASON_UNUSED_BYTES,
	REASON_MANY_MEMBERS,
	REASON_COUNT,
};

struct access {
	struct mem_operand operand; /* zeroes if there is none */
	struct type_span span;	    /* if typed; the type is not interned */
	/* The variable that is or points to the object, or NULL. */
	const char *variable;
	/* For a pointer without a variable, the member that it was loaded from, or NULL. */
	struct type *source_record;
	const char *source_member;
	/*
	 * Of a vector that is more than copied: the bytes that are used, as in struct type_span,
	 * and how far the first, where @span starts, is from the operand's address. Else both are
	 * 0.
	 */
	u64 used;
	s16 skipped;
	u8 outcome; /* enum outcome */
	u8 via;	    /* enum evidence */
	u8 reason;  /* enum reason */
};

/* From the first byte that is used to the last; 0 if that is not fixed. */
static inline u32 access_width(const struct access *access)
{
	return access->used ? 64 - __builtin_clzll(access->used) : access->operand.width;
}

/* "(unknown)", "(no access)" and so on; "typed" for OUTCOME_TYPED. */
const char *outcome_name(enum outcome outcome);
/* These give "" for none. */
const char *evidence_name(enum evidence via);
const char *reason_name(enum reason reason);
/* What the user can do about it, or NULL. image_problem() has more to say of an image. */
const char *reason_cure(enum reason reason);

/* "total", or "conn.buffer" for a pointer loaded from that member, or "". The caller frees it. */
char *access_variable_name(const struct access *access);
