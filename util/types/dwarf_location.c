// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * DWARF location expressions, reduced to "base plus offset" with at most one load. Whatever does
 * not reduce to that is dropped: a misread location would give a wrong type.
 */
#include "util/types/dwarf_info.h"
#include "util/types/location_list.h"

/* The state of an expression after some of its operations. */
struct evaluation {
	struct location location;
	bool has_base, has_constant, is_broken;
	u64 constant; /* on the stack above the base */
};

static void set_base(struct evaluation *state, enum location_base base, u64 reg, u64 offset)
{
	state->is_broken |= state->has_base || state->has_constant || reg > UINT16_MAX;
	state->has_base = true;
	state->location.base = base;
	state->location.reg = reg;
	state->location.offset = offset;
}

static void add_offset(struct evaluation *state, u64 amount)
{
	s64 *offset = state->location.is_indirect ? &state->location.indirect_offset
						  : &state->location.offset;

	*offset = *offset + amount;
	state->is_broken |= !state->has_base;
}

static void push_constant(struct evaluation *state, u64 constant)
{
	state->is_broken |= state->has_constant;
	state->has_constant = true;
	state->constant = constant;
}

static void evaluate(struct evaluation *state, const Dwarf_Op *op,
		     const struct location *frame_base)
{
	switch (op->atom) {
	case DW_OP_reg0 ... DW_OP_reg31:
	case DW_OP_regx:
		set_base(state, BASE_REGISTER,
			 op->atom == DW_OP_regx ? op->number : (u64)op->atom - DW_OP_reg0, 0);
		state->location.is_address = false;
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		set_base(state, BASE_REGISTER, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		set_base(state, BASE_REGISTER, op->number, op->number2);
		break;
	case DW_OP_call_frame_cfa:
		set_base(state, BASE_CFA, 0, 0);
		break;
	case DW_OP_fbreg:
		if (frame_base)
			set_base(state, frame_base->base, frame_base->reg,
				 frame_base->offset + op->number);
		state->is_broken |= !frame_base;
		break;
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		state->is_broken |= op->number < DW_OP_reg0 || op->number > DW_OP_reg31;
		set_base(state, BASE_ENTRY_REGISTER, op->number - DW_OP_reg0, 0);
		break;
	case DW_OP_lit0 ... DW_OP_lit31:
		push_constant(state, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push_constant(state, op->number);
		break;
	case DW_OP_plus:
	case DW_OP_minus:
		state->is_broken |= !state->has_constant;
		state->has_constant = false;
		add_offset(state, op->atom == DW_OP_plus ? state->constant : -state->constant);
		break;
	case DW_OP_plus_uconst:
		state->is_broken |= state->has_constant;
		add_offset(state, op->number);
		break;
	case DW_OP_deref:
		state->is_broken |= state->location.is_indirect || state->has_constant;
		state->location.is_indirect = true;
		break;
	case DW_OP_stack_value:
		state->location.is_address = false;
		break;
	case DW_OP_GNU_uninit:
		break;
	default:
		state->is_broken = true;
	}
}

static bool is_understood(const struct evaluation *state)
{
	const struct location *location = &state->location;

	return state->has_base && !state->has_constant && !state->is_broken &&
	       (u64)location->offset + TYPE_MAX_SIZE < 2 * TYPE_MAX_SIZE &&
	       (u64)location->indirect_offset + TYPE_MAX_SIZE < 2 * TYPE_MAX_SIZE;
}

static void append_expression(const Dwarf_Op *ops, size_t count, struct location blank,
			      const struct location *frame_base, GArray *locations)
{
	blank.is_address = true;
	struct evaluation state = { blank };

	for (size_t i = 0; i < count; i++) {
		if (ops[i].atom == DW_OP_bit_piece)
			return;
		if (ops[i].atom != DW_OP_piece) {
			evaluate(&state, &ops[i], frame_base);
			continue;
		}
		if (ops[i].number > TYPE_MAX_SIZE)
			return;
		state.location.piece_size = ops[i].number;
		if (is_understood(&state) && ops[i].number)
			g_array_append_val(locations, state.location);
		blank.piece_offset += ops[i].number;
		state = (struct evaluation){ blank };
	}
	if (is_understood(&state))
		g_array_append_val(locations, state.location);
}

void dwarf_append_locations(struct die *variable, u32 index, const struct location *frame_base,
			    GArray *locations)
{
	struct location_list list;

	if (!location_list_open(&list, variable, DW_AT_location))
		return;
	while (location_list_next(&list)) {
		struct location blank = { list.start, list.end, .variable = index,
					  .is_lifelong = !list.start && list.end == UINT64_MAX };

		append_expression(list.ops, list.count, blank, frame_base, locations);
	}
}

bool dwarf_frame_base(struct die *function, struct location *base)
{
	struct evaluation state = { 0 };
	struct location_list list;

	if (!location_list_open(&list, function, DW_AT_frame_base) || !location_list_next(&list) ||
	    list.start || list.count != 1)
		return false;
	evaluate(&state, list.ops, NULL);
	*base = state.location;
	return is_understood(&state);
}

bool dwarf_static_address(struct die *variable, u64 *address, bool *is_thread_local)
{
	struct die_attribute attribute;
	Dwarf_Attribute indexed;
	Dwarf_Op *ops;
	Dwarf_Block block;
	size_t count;

	if (!die_own(variable, DW_AT_location, &attribute) ||
	    dwarf_formblock(&attribute.value, &block) || !block.length)
		return false;
	/* libdw keeps each expression that it parses, so spare it the usual ones. */
	if (*block.data == DW_OP_fbreg ||
	    (*block.data >= DW_OP_reg0 && *block.data <= DW_OP_breg31))
		return false;
	if (*block.data == DW_OP_addr && block.length == 1 + sizeof(*address)) {
		memcpy(address, block.data + 1, sizeof(*address));
		*is_thread_local = false;
		return true;
	}
	if (dwarf_getlocation(&attribute.value, &ops, &count) || !count || count > 2)
		return false;
	*is_thread_local = ops[count - 1].atom == DW_OP_form_tls_address ||
			   ops[count - 1].atom == DW_OP_GNU_push_tls_address;
	/* clang merges globals on arm64, and gives each an offset from the first. */
	u64 offset = count == 2 && !*is_thread_local ? ops[1].number : 0;

	if (count == 2 && !*is_thread_local && ops[1].atom != DW_OP_plus_uconst)
		return false;
	switch (ops->atom) {
	case DW_OP_addr:
		*address = ops->number + offset;
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		*address = ops->number;
		return *is_thread_local;
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		if (dwarf_getlocation_attr(&attribute.value, ops, &indexed) ||
		    (dwarf_formaddr(&indexed, address) && dwarf_formudata(&indexed, address)))
			return false;
		*address += offset;
		return true;
	default:
		return false;
	}
}
