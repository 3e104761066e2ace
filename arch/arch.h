/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that the rest of the program knows of an architecture. The table describes and never looks
 * anything up. Every architecture is always built, and is chosen by the ELF machine.
 */
#pragma once

#include <glib.h>

#include "arch/lanes.h"
#include "arch/linking.h"
#include "arch/patching.h"
#include "arch/unwinding.h"

/* What a calling convention needs to know of an argument or a result. */
struct abi_value {
	u64 size; /* 0: void or empty */
	u32 alignment;
	bool is_aggregate;
	bool is_nontrivial; /* a C++ class that is passed by its address */
	/* The scalars inside, by offset. None are listed if there are more than would fit. */
	u8 scalar_count;
	struct abi_scalar {
		u8 offset, size;
		bool is_float; /* or a vector */
	} scalars[16];
};

/* Where a value is at a function's first instruction, or a result after the return. */
struct abi_place {
	/* The register or the stack holds the value's address. For a result, at the entry. */
	bool by_address;
	bool on_stack;
	s64 stack_offset; /* from the callee's CFA, which is the caller's stack pointer */
	u8 part_count;
	struct abi_part {
		u8 reg, offset, size; /* this register holds these bytes of the value */
	} parts[4];
};

/* What the arguments so far have used up. Starts as zeroes; the result is placed first. */
struct abi_cursor {
	u32 integer_regs, float_regs;
	u64 stack_bytes;
};

enum symbol_role {
	ROLE_NONE,
	ROLE_RETURN_THUNK,    /* a jump to it is a return */
	ROLE_INDIRECT_THUNK,  /* a call or jump to it goes where @reg points */
	ROLE_KEEPS_REGISTERS, /* a call to it changes no register */
	ROLE_PERCPU_OFFSET,   /* a variable, or an array of them, that holds a per-CPU base */
	ROLE_PAGE_ARRAY,      /* a variable that holds the address of the array of struct page */
	ROLE_CANARY,	      /* the stack protector's value */
	ROLE_INTERRUPTS_ON,   /* a function that may unmask interrupts as it returns */
};

struct special_symbol {
	enum symbol_role role;
	u8 reg;
};

typedef void reference_visitor(u64 from, u64 to, bool is_branch, void *context);

/* Decoding state. One thread uses it at a time. */
struct decoder;

struct arch {
	const char *name; /* as uname prints it */
	u16 elf_machine;
	u8 instruction_size; /* 0 if instructions differ in length */
	const struct linking *linking;
	const struct patching *patching;
	const struct unwinding *unwinding;

	u8 stack_pointer;
	u8 entry_stack_bytes; /* what a call has pushed: CFA minus the stack pointer at entry */
	u64 argument_regs;    /* masks of registers */
	u64 result_regs;
	u64 all_regs; /* what a function of any convention may change: not the frame's two */
	u64 go_argument_regs; /* the general ones, with the one for a closure */
	u64 go_barrier_regs;  /* what Go's write barrier changes */
	u64 ms_argument_regs; /* those of the ms_abi attribute, if they are not C's */
	u8 result_reg;	      /* where a pointer or an integer is returned */
	u8 exception_reg;     /* holds the exception at a landing pad */
	/* A function that returns a value by address also leaves that address in @result_reg. */
	bool returns_result_address;

	/* The register for a DWARF register number, or REG_NONE. */
	u8 (*reg_from_dwarf)(u64 number);
	/* A general register's bit in perf's sample_regs masks, or -1. */
	int (*perf_reg)(u8 reg);
	/* The registers to sample: the general ones, the instruction pointer and any flags. */
	u64 perf_regs_mask;
	/* An imprecise watchpoint sample names the instruction after the access. */
	bool watchpoint_is_late;

	struct decoder *(*decoder_create)(void);
	void (*decoder_destroy)(struct decoder *decoder);
	/*
	 * Lower the instruction at @code. With @size > 0 this always gives a length of 1 to @size.
	 * One that is not understood has INSN_UNDECODED and clobbers what it may write.
	 */
	void (*lower)(struct decoder *decoder, const u8 *code, size_t size, u64 address,
		      struct insn *insn);
	/* Describe the same instruction byte by byte, given what lower() made of it. */
	void (*lower_lanes)(const u8 *code, const struct insn *insn, struct lane_insn *lanes);
	/*
	 * Give @found each place in @code that may call, jump to or take the address of other code.
	 * It misses none, but does not decode, so some are false. Constants count if @is_fixed.
	 */
	void (*scan_references)(const u8 *code, size_t size, u64 address, bool is_fixed,
				reference_visitor *found, void *context);
	/* The instruction as text for people. The caller frees it. */
	char *(*format)(struct decoder *decoder, const u8 *code, size_t size, u64 address);

	void (*place_result)(struct abi_cursor *cursor, const struct abi_value *value,
			     struct abi_place *place);
	void (*place_argument)(struct abi_cursor *cursor, const struct abi_value *value,
			       struct abi_place *place);

	/* The offset from the thread pointer of an executable's own thread-local block. */
	s64 (*tls_block_offset)(u64 size, u64 alignment);
	/* Whether a fixed offset from a segment's base is the stack protector's value. */
	bool (*is_canary)(enum segment segment, s64 offset);

	struct special_symbol (*special_symbol)(const char *name);
	/* Whether a constant in kernel code is the address of the array of struct page. */
	bool (*is_page_array)(u64 constant);
};

/* NULL for an architecture that we cannot decode. */
const struct arch *arch_for_machine(u16 elf_machine);
const struct arch *arch_for_name(const char *uname_machine);

/* Where a function starts, given its symbol's value. This knows machines that we cannot decode. */
u64 arch_function_address(u16 elf_machine, u64 symbol_value);
