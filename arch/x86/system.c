// SPDX-License-Identifier: GPL-2.0-or-later
/* x87, hints, traps and system instructions, from their encodings. */
#include "arch/x86/lower.h"

/* What an instruction does with its operand in memory. */
struct memory_use {
	u16 width;
	u8 direction, class;
};

#define LOADS(width)                                                                               \
	{                                                                                          \
		width, MEM_LOAD, CLASS_INTEGER                                                     \
	}
#define STORES(width)                                                                              \
	{                                                                                          \
		width, MEM_STORE, CLASS_INTEGER                                                    \
	}
#define LOADS_FLOAT(width)                                                                         \
	{                                                                                          \
		width, MEM_LOAD, CLASS_FLOAT                                                       \
	}
#define STORES_FLOAT(width)                                                                        \
	{                                                                                          \
		width, MEM_STORE, CLASS_FLOAT                                                      \
	}
#define LOADS_BYTES(width)                                                                         \
	{                                                                                          \
		width, MEM_LOAD, CLASS_BYTES                                                       \
	}
#define STORES_BYTES(width)                                                                        \
	{                                                                                          \
		width, MEM_STORE, CLASS_BYTES                                                      \
	}

static void lower_memory(const struct encoding *encoding, struct memory_use use, struct insn *insn)
{
	if (!use.direction) {
		insn->flags |= INSN_UNDECODED;
		return;
	}
	encoding_emit_mem(encoding, insn, use.width, 1, use.direction)->class = use.class;
	if (use.direction & MEM_STORE)
		emit_store(insn, REG_NONE, 0, use.width);
}

static void lower_prefetch(const struct encoding *encoding, struct insn *insn)
{
	encoding_emit_mem(encoding, insn, 0, 1, MEM_LOAD)->is_prefetch = true;
}

static void clobber_rm(const struct encoding *encoding, struct insn *insn)
{
	emit_clobber(insn, encoding_general_reg(encoding->rm), encoding_width(encoding));
}

static void lower_x87(const struct encoding *encoding, struct insn *insn)
{
	/* By the opcode's low bits, then by group. The even opcodes are all arithmetic. */
	static const struct memory_use uses[8][8] = {
		{ [0 ... 7] = LOADS_FLOAT(4) },
		{ LOADS_FLOAT(4),
		  {},
		  STORES_FLOAT(4),
		  STORES_FLOAT(4),
		  LOADS_BYTES(28),
		  LOADS(2),
		  STORES_BYTES(28),
		  STORES(2) },
		{ [0 ... 7] = LOADS(4) },
		{ LOADS(4),
		  STORES(4),
		  STORES(4),
		  STORES(4),
		  {},
		  LOADS_FLOAT(10),
		  {},
		  STORES_FLOAT(10) },
		{ [0 ... 7] = LOADS_FLOAT(8) },
		{ LOADS_FLOAT(8),
		  STORES(8),
		  STORES_FLOAT(8),
		  STORES_FLOAT(8),
		  LOADS_BYTES(108),
		  {},
		  STORES_BYTES(108),
		  STORES(2) },
		{ [0 ... 7] = LOADS(2) },
		{ LOADS(2), STORES(2), STORES(2), STORES(2), LOADS_BYTES(10), LOADS(8),
		  STORES_BYTES(10), STORES(8) },
	};
	u8 group = encoding_group(encoding);

	if (encoding->has_memory)
		lower_memory(encoding, uses[encoding->opcode & 7][group], insn);
	else if (encoding->opcode == 0xdf && group == 4) /* fnstsw */
		emit_clobber(insn, RAX, 2);
	else if ((encoding->opcode & 3) == 3 && (group == 5 || group == 6)) /* fucomi, fcomi */
		insn->flags |= INSN_SETS_FLAGS;
}

/* 0f 00: sldt, str, lldt, ltr, verr, verw. */
static void lower_selectors(const struct encoding *encoding, struct insn *insn)
{
	static const struct memory_use uses[8] = { STORES(2), STORES(2), [2 ... 6] = LOADS(2) };
	u8 group = encoding_group(encoding);

	insn->flags |= INSN_SETS_FLAGS;
	if (encoding->has_memory)
		lower_memory(encoding, uses[group], insn);
	else if (group < 2)
		clobber_rm(encoding, insn);
}

/* 0f 01: the descriptor tables, and a different instruction for each register form. */
static void lower_privileged(const struct encoding *encoding, struct insn *insn)
{
	static const struct memory_use uses[8] = {
		STORES_BYTES(10), STORES_BYTES(10), LOADS_BYTES(10), LOADS_BYTES(10),
		STORES(2),	  LOADS(8),	    LOADS(2),
	};

	if (encoding->has_memory) {
		if (encoding_group(encoding) == 7) /* invlpg */
			lower_prefetch(encoding, insn);
		else
			lower_memory(encoding, uses[encoding_group(encoding)], insn);
		return;
	}
	insn->flags |= INSN_SETS_FLAGS;
	switch (encoding->modrm) {
	case 0xc0: /* enclv */
	case 0xc1: /* vmcall */
	case 0xc5: /* pconfig */
	case 0xc7: /* pbndkb */
	case 0xd9: /* vmmcall */
	case 0xfe: /* rmpupdate */
	case 0xff: /* pvalidate */
		emit_clobber(insn, RAX, 8);
		break;
	case 0xc6: /* rdmsrlist, wrmsrlist */
		if (encoding->selector)
			emit_clobber(insn, RCX, 8);
		break;
	case 0xca: /* erets and eretu, or else clac */
	case 0xec: /* uiret */
		if (encoding->selector) {
			insn->flags |= INSN_INTERRUPTS_ON;
			insn->control = CONTROL_RETURN;
		}
		break;
	case 0xcc: /* tdcall */
	case 0xcf: /* seamcall, encls */
	case 0xd7: /* enclu */
		emit_clobbers(insn, BIT(RAX) | BIT(RBX) | BIT(RCX) | BIT(RDX) | BIT(R8) | BIT(R9) |
					    BIT(R10) | BIT(R11));
		break;
	case 0xd0: /* xgetbv */
	case 0xee: /* rdpkru */
	case 0xfd: /* rdpru */
		emit_clobbers(insn, BIT(RAX) | BIT(RDX));
		break;
	case 0xe0 ... 0xe7: /* smsw */
		clobber_rm(encoding, insn);
		break;
	case 0xf9: /* rdtscp */
		emit_clobbers(insn, BIT(RAX) | BIT(RDX) | BIT(RCX));
		break;
	}
}

/* 0f ae: saved state, cache flushes, fences and the bases of segments. */
static void lower_state(const struct encoding *encoding, struct insn *insn)
{
	static const struct memory_use uses[8] = {
		STORES_BYTES(512), LOADS_BYTES(512), LOADS(4),	      STORES(4),
		STORES_BYTES(0),   LOADS_BYTES(0),   STORES_BYTES(0),
	};
	u8 group = encoding_group(encoding);

	if (!encoding->has_memory) {
		if (encoding->selector == SELECT_F3 && group < 2)
			emit_with_imm(insn, OP_SEGMENT, encoding_general_reg(encoding->rm),
				      REG_NONE, group ? SEGMENT_PERCPU : SEGMENT_THREAD,
				      encoding_width(encoding));
		else if (encoding->selector && group == 6) /* tpause, umwait */
			insn->flags |= INSN_SETS_FLAGS;
	} else if (group == 7 || (group == 6 && encoding->selector == SELECT_66)) {
		lower_prefetch(encoding, insn);
	} else if (group == 4 && encoding->selector == SELECT_F3) { /* ptwrite */
		lower_memory(encoding, (struct memory_use)LOADS(encoding_width(encoding)), insn);
	} else {
		lower_memory(encoding, uses[group], insn);
	}
}

/* cmpxchg8b and cmpxchg16b. */
static void lower_double_exchange(const struct encoding *encoding, struct insn *insn)
{
	u8 direction = MEM_LOAD | MEM_STORE | (encoding->has_lock ? MEM_ATOMIC : 0);
	u8 half = encoding->is_wide ? 8 : 4;

	encoding_emit_mem(encoding, insn, 2 * half, 1, direction)->is_pair = true;
	emit_load(insn, TEMP0, 0, half, false);
	emit_load(insn, TEMP1, half, half, false);
	emit_store(insn, RBX, 0, half);
	emit_store(insn, RCX, half, half);
	emit_binary(insn, OP_SELECT, RAX, RAX, TEMP0, half);
	emit_binary(insn, OP_SELECT, RDX, RDX, TEMP1, half);
}

/* 0f c7: the above, compacted state, the VMCS pointer, rdrand, rdseed and rdpid. */
static void lower_group_c7(const struct encoding *encoding, struct insn *insn)
{
	static const struct memory_use uses[8] = {
		[3] = LOADS_BYTES(0), STORES_BYTES(0), STORES_BYTES(0), LOADS(8), STORES(8),
	};

	insn->flags |= INSN_SETS_FLAGS;
	if (!encoding->has_memory)
		clobber_rm(encoding, insn);
	else if (encoding_group(encoding) == 1)
		lower_double_exchange(encoding, insn);
	else
		lower_memory(encoding, uses[encoding_group(encoding)], insn);
}

/* 0f 0d and 0f 18 to 0f 1f: nops, but for the few that have been given a meaning. */
static void lower_hint(const struct encoding *encoding, struct insn *insn)
{
	u8 opcode = encoding->opcode, group = encoding_group(encoding);

	if (encoding->has_memory &&
	    (opcode == 0x0d || (opcode == 0x18 && group < 4) || (opcode == 0x1c && !group)))
		lower_prefetch(encoding, insn);
	else if (opcode == 0x1e && encoding->selector == SELECT_F3 && encoding->modrm >> 3 == 0x19)
		clobber_rm(encoding, insn); /* rdssp */
	else
		insn->flags |= INSN_NOP;
}

static bool lower_without_operands(u8 opcode, struct insn *insn)
{
	switch (opcode) {
	case 0x05: /* syscall */
	case 0x34: /* sysenter */
		insn->flags |= INSN_SETS_FLAGS;
		emit_clobbers(insn, BIT(RAX) | BIT(RCX) | BIT(R11));
		return true;
	case 0x07: /* sysret */
	case 0x35: /* sysexit */
		insn->flags |= INSN_INTERRUPTS_ON | INSN_SETS_FLAGS;
		insn->control = CONTROL_RETURN;
		return true;
	case 0x0b: /* ud2, ud1, ud0 */
	case 0xb9:
	case 0xff:
		insn->control = CONTROL_TRAP;
		return true;
	case 0x31 ... 0x33: /* rdtsc, rdmsr, rdpmc */
		emit_clobbers(insn, BIT(RAX) | BIT(RDX));
		return true;
	case 0x37: /* getsec, cpuid */
	case 0xa2:
		emit_clobbers(insn, BIT(RAX) | BIT(RBX) | BIT(RCX) | BIT(RDX));
		return true;
	case 0x06: /* clts, invd, wbinvd, femms, writes to control and debug registers, wrmsr */
	case 0x08:
	case 0x09:
	case 0x0e:
	case 0x22:
	case 0x23:
	case 0x30:
		return true;
	default:
		return false;
	}
}

/* The integer instructions that were put among the vector opcodes of 0f 38. */
static bool lower_among_vectors(const struct encoding *encoding, struct insn *insn)
{
	u8 opcode = encoding->opcode, reg = encoding_general_reg(encoding->reg);

	if ((opcode & ~1) == 0x8a && encoding->has_memory) { /* movrs */
		u8 width = opcode & 1 ? encoding_width(encoding) : 1;

		encoding_emit_mem(encoding, insn, width, 1, MEM_LOAD);
		/* Without a REX prefix, bytes 4 to 7 are ah to bh. */
		if (width == 1 && encoding->reg >> 2 == 1 && !encoding->has_rex)
			emit_clobber(insn, encoding_general_reg(encoding->reg - 4), 2);
		else
			emit_load(insn, reg, 0, width, false);
		return true;
	}
	if (encoding->has_memory)
		return false;
	if (opcode == 0xf8 && encoding->selector == SELECT_F2) /* urdmsr */
		emit_clobber(insn, encoding_general_reg(encoding->rm), 8);
	return opcode == 0xf8; /* or uwrmsr */
}

bool x86_lower_system(const struct encoding *encoding, struct insn *insn)
{
	if (encoding_is_x87(encoding)) {
		lower_x87(encoding, insn);
		return true;
	}
	if (encoding->map == MAP_0F38 && encoding->scheme == SCHEME_LEGACY)
		return lower_among_vectors(encoding, insn);
	/* vldmxcsr and vstmxcsr are the only ones with a VEX form. */
	if (encoding->map != MAP_0F ||
	    (encoding->scheme != SCHEME_LEGACY && encoding->opcode != 0xae))
		return false;
	switch (encoding->opcode) {
	case 0x00:
		lower_selectors(encoding, insn);
		return true;
	case 0x01:
		lower_privileged(encoding, insn);
		return true;
	case 0x0d:
	case 0x18 ... 0x1f:
		lower_hint(encoding, insn);
		return true;
	case 0x20: /* reads of control and debug registers */
	case 0x21:
		emit_clobber(insn, encoding_general_reg(encoding->rm), 8);
		return true;
	case 0xa6: /* VIA's PadLock, which works like a string operation */
	case 0xa7:
		insn->flags |= INSN_UNDECODED | INSN_SETS_FLAGS;
		emit_clobbers(insn, BIT(RAX) | BIT(RCX) | BIT(RSI) | BIT(RDI));
		return true;
	case 0xae:
		lower_state(encoding, insn);
		return true;
	case 0xc7:
		lower_group_c7(encoding, insn);
		return true;
	default:
		return lower_without_operands(encoding->opcode, insn);
	}
}
