// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Registers are saved above the frame's objects, so a save is told by what is put in the slot. It
 * may be anywhere in the function: gcc 16 saves each register only in the branches that use it.
 */
#include "util/ssa/saves.h"

/* Whether @value is what a register that passes no argument held at the entry. */
static bool is_callers(const struct ssa *ssa, struct value value)
{
	const struct arch *arch = ssa->code->arch;

	if (ssa->graph.nodes[value.node].kind != NODE_OPAQUE)
		return false;
	for (int reg = 0; reg < REG_VECTOR; reg++) {
		if (value_equal(value, ssa->entry[reg]))
			return !(arch->argument_regs & BIT(reg));
	}
	return false;
}

void saves_find(struct saves *saves, const struct ssa *ssa)
{
	struct value return_address = ssa->entry[ssa->code->arch->stack_pointer];

	saves->count = 0;
	/* The stack pointer starts below the CFA only where a call pushes its return address. */
	if (return_address.node == NODE_FRAME && return_address.offset < 0)
		saves->offsets[saves->count++] = return_address.offset;
	for (u32 i = 0; i < ssa->transfers->len && saves->count < G_N_ELEMENTS(saves->offsets);
	     i++) {
		const struct transfer *save = &g_array_index(ssa->transfers, struct transfer, i);

		if (save->is_store && save->address.node == NODE_FRAME &&
		    is_callers(ssa, save->value) && !saves_hold(saves, save->address.offset))
			saves->offsets[saves->count++] = save->address.offset;
	}
}

bool saves_hold(const struct saves *saves, s64 offset)
{
	for (u32 i = 0; i < saves->count; i++) {
		if (saves->offsets[i] == offset)
			return true;
	}
	return false;
}
