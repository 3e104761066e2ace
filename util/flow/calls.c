// SPDX-License-Identifier: GPL-2.0-or-later
/* Claims from prototypes: the function's own, and those of what it calls. */
#include "util/flow/claim.h"
#include "util/ssa/abi.h"
#include "util/ssa/convention.h"

/* One side of a call. */
struct passing {
	struct inference *inference;
	const struct value *registers;
	struct claim_source source;
	bool is_own; /* the function's own parameters, as opposed to a callee's */
};

static struct value register_value(const struct passing *passing, u8 reg)
{
	return reg < SSA_ARGUMENT_REGS ? passing->registers[reg] : value_of(NODE_UNTRACKED);
}

/*
 * Claim the argument or result that the ABI puts at @place. Only the function's own arguments are
 * claimed on the stack: a callee's are at an offset from the stack pointer, and not from this CFA.
 */
static void claim_place(struct passing *passing, const struct abi_place *place, struct type *type)
{
	struct inference *inference = passing->inference;

	if (place->on_stack) {
		struct value address = { place->stack_offset, NODE_FRAME };

		if (passing->is_own && !place->by_address)
			claim_object(inference, address, type, passing->source);
		return;
	}
	for (u8 i = 0; i < place->part_count; i++) {
		struct value value = register_value(passing, place->parts[i].reg);

		if (place->by_address)
			claim_object(inference, value, type, passing->source);
		else
			claim_word(inference, value, type, place->parts[i].offset, passing->source);
	}
}

/*
 * Rust has no fixed convention, but like C it returns a value of more than two words through a
 * pointer in the first argument:
 *
 *	fn make() -> [u64; 4]
 *
 * That is not believed if the debug info has a parameter in the same register.
 */
static void claim_rust_result(struct passing *passing, const struct signature *signature)
{
	const struct arch *arch = passing->inference->code->arch;
	struct type *type = type_target(signature->prototype);
	struct abi_cursor cursor;
	struct abi_place place;

	abi_place_result(arch, signature->prototype, &cursor, &place);
	if (!place.by_address || type_size(type) <= 2 * sizeof(u64))
		return;
	for (u32 i = 0; i < signature->register_count; i++) {
		if (arch->reg_from_dwarf(signature->registers[i].reg) == place.parts[0].reg)
			return;
	}
	claim_place(passing, &place, type);
}

static void claim_arguments(struct passing *passing, const struct signature *signature)
{
	const struct arch *arch = passing->inference->code->arch;
	struct abi_cursor cursor;
	struct abi_place place;
	size_t count;

	/*
	 * Under another convention, or in a copy such as walk.isra.0 whose parameters were dropped
	 * or split, only the registers that the callee's debug info names are known.
	 */
	if (!signature->follows_abi) {
		if (signature->prototype->language == LANGUAGE_RUST)
			claim_rust_result(passing, signature);
		for (u32 i = 0; i < signature->register_count; i++) {
			const struct register_parameter *parameter = &signature->registers[i];

			claim_word(passing->inference,
				   register_value(passing, arch->reg_from_dwarf(parameter->reg)),
				   parameter->type, parameter->piece_offset, passing->source);
		}
		return;
	}
	const struct member *parameters = type_members(signature->prototype, &count);

	abi_place_result(arch, signature->prototype, &cursor, &place);
	if (place.by_address)
		claim_place(passing, &place, type_target(signature->prototype));
	for (size_t i = 0;
	     i < count && abi_place_argument(arch, parameters[i].type, &cursor, &place); i++) {
		passing->source.name = passing->is_own ? parameters[i].name : NULL;
		claim_place(passing, &place, parameters[i].type);
	}
}

/* Claim that @registers hold the result of @signature. */
static void claim_result(struct passing *passing, const struct signature *signature)
{
	const struct arch *arch = passing->inference->code->arch;
	struct type *type = type_target(signature->prototype);
	struct abi_cursor cursor;
	struct abi_place place;

	/*
	 * Of the other conventions, a few return a pointer where C does; none is trusted further.
	 */
	if (signature->convention == CONVENTION_GO || signature->convention == CONVENTION_UNKNOWN ||
	    (!signature->follows_abi && type_strip(type)->kind != TYPE_POINTER))
		return;
	abi_place_result(arch, signature->prototype, &cursor, &place);
	if (!place.by_address)
		claim_place(passing, &place, type);
	else if (arch->returns_result_address)
		claim_object(passing->inference, passing->registers[arch->result_reg], type,
			     passing->source);
}

/* Whether @insn only restores registers or the stack pointer, and has no use for @reg. */
static bool is_epilogue(const struct insn *insn, u8 reg)
{
	for (u8 i = 0; i < insn->op_count; i++) {
		const struct op *op = &insn->ops[i];

		if ((op->kind != OP_LOAD && op->kind != OP_ADD) || op->dst == reg || op->a == reg ||
		    op->b == reg)
			return false;
	}
	return insn->op_count && insn->control == CONTROL_NEXT &&
	       (!insn->mem_count || (insn->mem[0].base != reg && insn->mem[0].index != reg));
}

/*
 * Whether a value is copied to the result's register only for the return at @at. The result has
 *then not been optimised away, and may be all that types a loop whose parameters were:
 *
 *	static struct entry *find(struct table *t, int key) // is passed t->first instead of t
 *	{
 *		struct entry *e = t->first;
 *
 *		while (e && !matches(e->key, key))
 *			e = e->next;
 *		return e;
 *	}
 */
static bool sets_result(const struct inference *inference, u32 at)
{
	const struct insn *insns = inference->code->insns;
	u32 first = inference->cfg->blocks[inference->cfg->block_of[at]].first;
	u8 reg = inference->code->arch->result_reg;

	while (at > first && is_epilogue(&insns[at - 1], reg))
		at--;
	if (at == first || insns[at - 1].op_count != 1)
		return false;
	const struct op *op = insns[at - 1].ops;

	return op->kind == OP_ADD && op->dst == reg && op->a != REG_NONE && op->b == REG_NONE &&
	       !op->imm && op->width == sizeof(u64);
}

void claim_own_signature(struct inference *inference, const struct signature *declared)
{
	const struct code *code = inference->code;
	struct signature corrected;
	const struct signature *signature =
		convention_check(inference->ssa, NONE, declared, &corrected);
	struct passing passing = {
		inference, inference->ssa->entry,
		source_at(code->entry, ORIGIN_PARAMETER, STRENGTH_DEFINITION, VIA_PARAMETER), true
	};

	claim_arguments(&passing, signature);
	/*
	 * What a function returns has its result's type, which is often all that types a fresh
	 * allocation:
	 *
	 *	struct point *make(void) { void *p = malloc(24); ((long *)p)[1] = 0; return p; }
	 *
	 * But a local copy that the optimiser has altered may no longer return anything.
	 */
	for (u32 at = 0; at < code->count; at++) {
		passing.registers = inference->ssa->steps[at].registers;
		passing.source = source_at(at, ORIGIN_RETURN, STRENGTH_USE, VIA_LATER_USE);
		if (code->insns[at].control == CONTROL_RETURN && passing.registers &&
		    (signature->follows_abi || signature->is_exported ||
		     sets_result(inference, at)))
			claim_result(&passing, signature);
	}
}

struct value call_result(const struct inference *inference, u32 at, u8 reg)
{
	const struct step *step = &inference->ssa->steps[at];

	for (u32 i = step->write_end; i-- > step->first_write;) {
		const struct write *write = &g_array_index(inference->ssa->writes, struct write, i);

		if (write->place == reg)
			return write->value;
	}
	return value_of(NODE_UNTRACKED);
}

bool call_returns_argument(const struct inference *inference, u32 at)
{
	static const char *const names[] = {
		"memcpy",	"memmove",	"memset",	 "strcat",	  "strcpy",
		"strncat",	"strncpy",	"__memcpy_chk",	 "__memmove_chk", "__memset_chk",
		"__strcat_chk", "__strcpy_chk", "__strncat_chk", "__strncpy_chk", NULL,
	};
	const struct call *call = inference->code->calls[at];

	if (!call)
		return false;
	/* With -fno-plt, the call is through a word that names the import. */
	const char *name =
		call->callee
			? call->callee->name
			: inference->graph->nodes[inference->ssa->steps[at].target.node].symbol;

	return name && g_strv_contains(names, name);
}

struct value call_returned_argument(const struct inference *inference, u32 node)
{
	const struct code *code = inference->code;
	u32 at = inference->graph->nodes[node].at;

	if (inference->graph->nodes[node].kind != NODE_OPAQUE ||
	    !call_returns_argument(inference, at) ||
	    call_result(inference, at, code->arch->result_reg).node != node)
		return value_of(NODE_UNTRACKED);
	return inference->ssa->steps[at].registers[abi_first_argument(code->arch)];
}

void claim_call(struct inference *inference, u32 at, const struct signature *signature)
{
	struct value results[SSA_ARGUMENT_REGS] = { 0 };
	struct signature corrected;
	struct passing passing = { inference, inference->ssa->steps[at].registers,
				   source_at(at, ORIGIN_ARGUMENT, STRENGTH_USE, VIA_LATER_USE) };

	if (!passing.registers)
		return;
	signature = convention_check(inference->ssa, at, signature, &corrected);
	claim_arguments(&passing, signature);
	if (inference->code->insns[at].control != CONTROL_CALL)
		return;
	for (u64 regs = inference->code->arch->result_regs & low_bits(SSA_ARGUMENT_REGS); regs;
	     regs &= regs - 1)
		results[__builtin_ctzll(regs)] = call_result(inference, at, __builtin_ctzll(regs));
	passing.registers = results;
	passing.source = source_at(at, ORIGIN_RESULT, STRENGTH_DEFINITION, VIA_RETURN);
	claim_result(&passing, signature);
}
