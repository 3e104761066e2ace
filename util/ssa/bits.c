// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/ssa/bits.h"

/* How many instructions are followed from the load. */
#define MAX_DISTANCE 16

/* A register that holds part of the loaded word. */
struct copy {
	u64 live;    /* the word's bits that are still in it; 0 if it holds none */
	u64 changed; /* those that have been cleared or set */
	int shift;   /* how far right they have moved */
};

struct scan {
	const struct ssa *ssa;
	u32 load;
	u64 all;
	struct copy copies[REG_COUNT];
	u64 used;    /* by the first instruction that does something with a part */
	u64 changed; /* by the time that it is stored back */
	u32 store;
};

static u64 unshifted(const struct copy *copy, u64 mask)
{
	return copy->shift >= 0 ? mask << copy->shift : mask >> -copy->shift;
}

static void consume(struct scan *scan, u8 reg)
{
	if (reg != REG_NONE && !scan->used && scan->copies[reg].live != scan->all)
		scan->used = scan->copies[reg].live;
}

/*
 * What @op leaves of the word in its result. Masks and shifts keep track of its bits; any other
 * operation uses those that are left.
 */
static struct copy transform(struct scan *scan, const struct op *op)
{
	u8 source = op->a != REG_NONE && scan->copies[op->a].live ? op->a : op->b;
	struct copy copy = source != REG_NONE ? scan->copies[source] : (struct copy){ 0 };
	bool is_unary = op->a == REG_NONE || op->b == REG_NONE;
	u64 width = low_bits(8 * op->width);

	if (!copy.live)
		return copy;
	if (op->kind == OP_AND && is_unary) {
		copy.changed |= unshifted(&copy, ~op->imm & width);
		copy.live &= unshifted(&copy, op->imm & width);
	} else if (op->kind == OP_OR) {
		copy.changed |= is_unary ? unshifted(&copy, op->imm & width) : 0;
	} else if (op->kind == OP_ADD && copy.changed && !copy.shift && copy.live > scan->all / 2 &&
		   (is_unary ? op->imm : source == op->a || op->scale == 1)) {
		/* clang fills the bits that it has cleared by adding to them. */
	} else if (op->kind == OP_SHIFT_RIGHT && is_unary && (u64)op->imm < 64 &&
		   copy.shift + op->imm < 64) {
		copy.live &= unshifted(&copy, width & ~low_bits(op->imm));
		copy.shift += op->imm;
	} else if (op->kind == OP_ADD && is_unary && !op->imm && source == op->a) {
		copy.live &= unshifted(&copy, width);
	} else if (op->kind == OP_ADD && is_unary && !op->imm && op->scale > 0 &&
		   !(op->scale & (op->scale - 1)) && copy.shift > -32) {
		copy.shift -= __builtin_ctz(op->scale);
		copy.live &= unshifted(&copy, width);
	} else {
		consume(scan, source);
		copy.live = 0;
	}
	return copy;
}

static void scan_op(struct scan *scan, u32 at, const struct op *op)
{
	const struct step *steps = scan->ssa->steps;

	if (op->kind == OP_LOAD) {
		scan->copies[op->dst] = (struct copy){ at == scan->load ? scan->all : 0 };
	} else if (op->kind == OP_STORE && op->a != REG_NONE && scan->copies[op->a].live &&
		   value_equal(steps[at].addresses[0], steps[scan->load].addresses[0])) {
		scan->changed = scan->copies[op->a].changed & scan->all;
		scan->store = at;
	} else if (op->kind == OP_STORE || op->kind == OP_COMPARE) {
		consume(scan, op->a);
	} else {
		scan->copies[op->dst] = transform(scan, op);
	}
}

static void scan_from(struct scan *scan, const struct ssa *ssa, u32 load)
{
	const struct code *code = ssa->code;
	u8 last = REG_NONE;

	*scan = (struct scan){ ssa, load, low_bits(8 * code->insns[load].mem[0].width),
			       .store = NONE };
	for (u32 at = load; at < load + MAX_DISTANCE && scan->store == NONE; at++) {
		const struct insn *insn = &code->insns[at];

		for (const struct op *op = insn->ops; op < insn->ops + insn->op_count; op++) {
			scan_op(scan, at, op);
			if (op->kind == OP_STORE || op->kind == OP_COMPARE ||
			    !scan->copies[op->dst].live)
				continue;
			last = op->dst;
			/* A test leaves its result only in a temporary. */
			if (last >= REG_TEMP && op + 1 == insn->ops + insn->op_count)
				consume(scan, last);
		}
		if (insn->control != CONTROL_NEXT || !code_runs_on(code, at))
			break;
	}
	consume(scan, last);
}

/*
 * Bit-fields share a word, so the address does not tell them apart. A load is for the bits that
 * survive its shifts and masks, and a load that is stored back is for those that change on the way:
 *
 *	return conn->closing;	is (word >> 1) & 7
 *	conn->ready = 1;	is word = word | 1
 *
 * A store gets the answer of the load that it writes back.
 */
u64 bits_used(const struct ssa *ssa, u32 at)
{
	const struct insn *insns = ssa->code->insns;
	const struct mem_operand *operand = &insns[at].mem[0];
	struct scan scan;

	if (operand->bits || operand->width > sizeof(u64) || operand->is_pair)
		return operand->bits;
	if (operand->direction & MEM_LOAD) {
		scan_from(&scan, ssa, at);
		return scan.changed ?: scan.used;
	}
	for (u32 load = at; load-- && at - load < MAX_DISTANCE;) {
		if (!insns[load].mem_count || insns[load].mem[0].direction != MEM_LOAD ||
		    !value_equal(ssa->steps[load].addresses[0], ssa->steps[at].addresses[0]))
			continue;
		scan_from(&scan, ssa, load);
		return scan.store == at ? scan.changed : 0;
	}
	return 0;
}
