// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/ssa/convention.h"

#include "util/ssa/abi.h"

/* Arguments are put in place shortly before their call. */
#define MAX_LOOK_BACK 32
/* Under ms_abi, a caller leaves this much at the top of the stack for the callee's own use. */
#define HOME_AREA_BYTES 32

static u64 bit_of(u8 reg)
{
	return reg < REG_VECTOR ? BIT(reg) : 0;
}

/* The general registers in which C passes something to @prototype; all, if that is in doubt. */
static u64 registers_in_c(const struct arch *arch, struct type *prototype)
{
	struct abi_cursor cursor;
	struct abi_place place;
	size_t count;
	const struct member *parameters = type_members(prototype, &count);
	u64 regs = 0;

	if (prototype->is_variadic)
		return arch->argument_regs;
	abi_place_result(arch, prototype, &cursor, &place);
	if (place.by_address)
		regs = bit_of(place.parts[0].reg);
	for (size_t i = 0; i < count; i++) {
		if (!abi_place_argument(arch, parameters[i].type, &cursor, &place))
			return arch->argument_regs;
		for (u8 part = 0; part < place.part_count; part++)
			regs |= bit_of(place.parts[part].reg);
	}
	return regs;
}

/* Where the function's own debug info says that its parameters arrive. */
static u64 registers_described(const struct arch *arch, const struct signature *signature)
{
	u64 regs = 0;

	for (u32 i = 0; i < signature->register_count; i++)
		regs |= bit_of(arch->reg_from_dwarf(signature->registers[i].reg));
	return regs;
}

static u64 registers_read(const struct insn *insn)
{
	u64 regs = bit_of(insn->target_reg);

	for (u8 i = 0; i < insn->mem_count; i++)
		regs |= bit_of(insn->mem[i].base) | bit_of(insn->mem[i].index);
	for (u8 i = 0; i < insn->op_count; i++)
		regs |= bit_of(insn->ops[i].a) | bit_of(insn->ops[i].b);
	return regs;
}

/* A move, a load or a sum, unlike the side effect of a pop or of a division. */
static bool sets_on_purpose(const struct insn *insn)
{
	return insn->op_count == 1 && (insn->ops->kind == OP_ADD || insn->ops->kind == OP_LOAD ||
				       insn->ops->kind == OP_ADDRESS);
}

/* The registers that are set before call @at and not read again, so that they must be for it. */
static u64 registers_prepared(const struct ssa *ssa, u32 at)
{
	const struct insn *insns = ssa->code->insns;
	u32 first = ssa->cfg->blocks[ssa->cfg->block_of[at]].first;
	u64 prepared = 0, seen = registers_read(&insns[at]);

	for (u32 i = at; i-- > first && at - i <= MAX_LOOK_BACK && !ssa->code->calls[i];) {
		if (sets_on_purpose(&insns[i]))
			prepared |= insns[i].written & ~seen;
		seen |= insns[i].written | registers_read(&insns[i]);
	}
	return prepared;
}

static bool is_in_home_area(struct value address, struct value top)
{
	return address.node == NODE_FRAME && address.offset >= top.offset &&
	       address.offset < top.offset + HOME_AREA_BYTES;
}

/* Whether instruction @at accesses the home area at @top, or takes an address in it. */
static bool uses_home_area(const struct ssa *ssa, u32 at, struct value top)
{
	const struct insn *insn = &ssa->code->insns[at];
	const struct step *step = &ssa->steps[at];

	if (insn->control == CONTROL_CALL)
		return false;
	for (u8 i = 0; i < insn->mem_count; i++) {
		const struct node *node = &ssa->graph.nodes[step->addresses[i].node];

		if (is_in_home_area(
			    (struct value){ step->addresses[i].offset + node->first, node->root },
			    top))
			return true;
	}
	for (u32 i = step->first_write; i < step->write_end; i++) {
		const struct write *write = &g_array_index(ssa->writes, struct write, i);
		const struct node *node = &ssa->graph.nodes[write->value.node];

		if (write->place != ssa->code->arch->stack_pointer &&
		    is_in_home_area((struct value){ write->value.offset + node->first, node->root },
				    top))
			return true;
	}
	return false;
}

/*
 * Arguments that are passed straight on show nothing, but the stack does. In `sub $0x20,%rsp; call`
 * the caller makes room that it has no use for.
 */
static bool leaves_home_area(const struct ssa *ssa, u32 call)
{
	const struct code *code = ssa->code;
	struct value top = ssa->steps[call].registers[code->arch->stack_pointer];

	if (top.node != NODE_FRAME || top.offset + HOME_AREA_BYTES > -code->arch->entry_stack_bytes)
		return false;
	for (u32 at = 0; at < code->count; at++) {
		if (uses_home_area(ssa, at, top))
			return false;
	}
	return true;
}

/*
 * The caller of this function sets rcx and leaves rdi alone, where C would do the opposite:
 *
 *	__attribute__((ms_abi)) void take(struct point *point);
 */
static bool shows_ms_abi(const struct ssa *ssa, u32 at, const struct signature *signature)
{
	const struct arch *arch = ssa->code->arch;
	u64 only_in_c = arch->argument_regs & ~arch->ms_argument_regs & low_bits(REG_VECTOR);
	u64 regs = registers_described(arch, signature);
	bool is_described = regs;

	if (!is_described && at != NONE && ssa->code->insns[at].control != CONTROL_BRANCH)
		regs = registers_prepared(ssa, at);
	if (regs & only_in_c)
		return false;
	if (!is_described && at != NONE && leaves_home_area(ssa, at))
		return true;
	if (regs & arch->ms_argument_regs & ~registers_in_c(arch, signature->prototype))
		return true;
	/* With six arguments C uses all four as well, but not those alone. */
	return is_described && (regs & arch->ms_argument_regs) == arch->ms_argument_regs;
}

const struct signature *convention_check(const struct ssa *ssa, u32 at,
					 const struct signature *signature,
					 struct signature *corrected)
{
	if (!signature->follows_abi || !ssa->code->arch->ms_argument_regs ||
	    !shows_ms_abi(ssa, at, signature))
		return signature;
	*corrected = *signature;
	corrected->follows_abi = false;
	corrected->convention = CONVENTION_OWN_ARGUMENTS;
	return corrected;
}
