/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An instruction in neutral terms: its memory operands, its effect on registers, where it goes. */
#pragma once

#include "util/base/ints.h"

/* General registers have their DWARF numbers. A zero register is lowered to constants. */
enum {
	REG_VECTOR = 32, /* 32 vector registers, of which only the low 8 bytes are followed */
	REG_TEMP = 64,	 /* 4 temporaries that live within one instruction */
	REG_COUNT = 68,
	REG_NONE = 255,
};

enum segment {
	SEGMENT_NONE,
	SEGMENT_THREAD,	 /* %fs, tpidr_el0 */
	SEGMENT_PERCPU,	 /* %gs, tpidr_el1, tpidr_el2 */
	SEGMENT_CURRENT, /* sp_el0, which points to the running task in the kernel */
};

/* A read-modify-write has both of the first two. */
enum direction {
	MEM_LOAD = 1,
	MEM_STORE = 2,
	MEM_ATOMIC = 4, /* locked, exclusive or LSE; acquire and release alone are not */
};

enum operand_class {
	CLASS_INTEGER, /* to or from a general register, or with an immediate */
	CLASS_FLOAT,   /* arithmetic on floating-point values, or a conversion from them */
	CLASS_BYTES,   /* a move through a vector register or a string operation: anything */
};

enum index_extend {
	EXTEND_NONE,
	EXTEND_U32,
	EXTEND_S32,
};

/* The address is segment + base + index * scale + disp, with registers as they were before. */
struct mem_operand {
	s64 disp;
	/* The bits that the instruction tests or changes, where an immediate says; else 0. */
	u64 bits;
	u16 width; /* bytes, both halves of a pair together; 0 if not fixed */
	u8 base, index, scale;
	u8 count;	      /* if it is repeated, the register that says how often at most */
	u8 extend;	      /* enum index_extend */
	u8 segment;	      /* enum segment */
	u8 direction;	      /* enum direction */
	u8 class;	      /* enum operand_class */
	bool is_address : 1;  /* PC-relative: @disp is the address itself, and there is no base */
	bool is_stack : 1;    /* the implicit slot of an x86 push, pop, call, ret or leave */
	bool is_pair : 1;     /* two registers, each half of @width */
	bool is_repeated : 1; /* rep and the like: @width bytes, many times */
	bool is_prefetch : 1; /* or a cache operation; counts as a load of no fixed width */
	bool is_gather : 1;   /* a vector of indexes, which @index leaves out */
};

/* Operations run in order, and each sees the results of those before it. */
enum op_kind {
	OP_CLOBBER, /* dst = something else, worked out from a and b if they are given */
	OP_ADDRESS, /* dst = imm, a PC-relative address */
	/*
	 * dst = a + b * scale + imm, where a and b may each be REG_NONE: also copies, constants,
	 * subtraction, left shifts and multiplication by a constant. Widening a narrow value is a
	 * copy with that value's width.
	 */
	OP_ADD,
	OP_AND,		/* dst = a & (b, or imm if b is REG_NONE) */
	OP_OR,		/* dst = a | (b, or imm if b is REG_NONE) */
	OP_SHIFT_RIGHT, /* dst = a >> imm */
	OP_SELECT,	/* dst = a or b */
	OP_SEGMENT,	/* dst = the base of segment imm */
	OP_LOAD,	/* dst = the width bytes at imm bytes into mem[operand] */
	OP_STORE,	/* those bytes = a; with REG_NONE, a constant or something not followed */
	OP_COMPARE,	/* flags = a against (b, or imm if b is REG_NONE); test r,r is against 0 */
	OP_MULTIPLY,	/* dst = a * b, both registers */
};

struct op {
	s64 imm; /* sign-extended from @width, except that a constant is the whole new value */
	s32 scale;
	u8 kind; /* enum op_kind */
	u8 dst, a, b;
	u8 width;	/* of the value in bytes; only 8 can be a pointer */
	u8 operand;	/* index into mem[] */
	bool is_signed; /* of a narrow load or copy, or a right shift */
};

enum control {
	CONTROL_NEXT,
	CONTROL_JUMP,
	CONTROL_BRANCH, /* to the target or to the next */
	CONTROL_CALL,	/* its operations leave the stack pointer as it is after the return */
	CONTROL_RETURN,
	CONTROL_TRAP, /* ud2, ud1, brk, int3, udf: it may or may not go on */
};

/* When a branch is taken, after the last OP_COMPARE. */
enum condition {
	COND_OTHER,
	COND_EQUAL,
	COND_NOT_EQUAL,
	COND_ABOVE, /* these four are unsigned */
	COND_ABOVE_OR_EQUAL,
	COND_BELOW,
	COND_BELOW_OR_EQUAL,
};

enum insn_flag {
	INSN_UNDECODED = 1 << 0,
	INSN_NOP = 1 << 1,	       /* padding, or a place that the kernel patches */
	INSN_SETS_FLAGS = 1 << 2,      /* in any way, with or without an OP_COMPARE */
	INSN_INTERRUPTS_ON = 1 << 3,   /* may unmask interrupts: sti, popf, iret, msr daif */
	INSN_INTERRUPTS_LATE = 1 << 4, /* and does so only after the next instruction: sti */
	INSN_FUSES = 1 << 5,	       /* may retire as one with a conditional branch after it */
};

#define INSN_MAX_OPS 12
#define INSN_MAX_MEM 2

struct insn {
	u64 address;
	u64 target;  /* of a direct jump, branch or call */
	u64 written; /* the registers below REG_TEMP that the operations write */
	u8 length;
	u8 flags;      /* enum insn_flag */
	u8 control;    /* enum control */
	u8 condition;  /* enum condition */
	u8 target_reg; /* of an indirect jump or call, after the operations; else REG_NONE */
	u8 mem_count, op_count;
	/* The explicit operand first; of a string copy, the destination. */
	struct mem_operand mem[INSN_MAX_MEM];
	struct op ops[INSN_MAX_OPS];
};
