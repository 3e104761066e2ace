// SPDX-License-Identifier: GPL-2.0-or-later
/* Claims from the debug info's variables: replay the writes, and see what is in their locations. */
#include "util/flow/claim.h"

struct binding {
	const struct location *location;
	u32 from, to; /* instructions, inclusive */
	struct value value;
	u32 since;     /* the instruction from which it has had that value */
	bool is_loose; /* the register holds the variable for only a part of the range */
};

struct replay {
	struct inference *inference;
	const struct ssa *ssa;
	struct value *state;
};

static const struct variable *variable_of(const struct code *code, const struct location *location)
{
	return &g_array_index(code->info->variables, struct variable, location->variable);
}

static struct value plus(struct value value, s64 offset)
{
	value.offset += offset;
	return value;
}

static void claim_location(struct inference *inference, const struct location *location,
			   struct value value, u32 from, u32 to, enum strength strength)
{
	const struct variable *variable = variable_of(inference->code, location);
	struct claim_source source = {
		from,
		to,
		location->variable,
		strength,
		variable->is_parameter && !variable->scope ? VIA_PARAMETER : VIA_VARIABLE,
		ORIGIN_LOCATION,
		location->is_lifelong,
		.name = variable->name,
	};

	source.piece_offset = location->piece_offset;
	if (!location->is_address) {
		claim_word(inference, value, variable->type, location->piece_offset, source);
		return;
	}
	/*
	 * For `struct point *p = owner->home`, the debug info may say that p is at 8(%rdi). Outside
	 * the frame, that only means that another object's member has the same value just now. Such
	 * an address is a variable's home only for a struct or an array, or if it holds for life.
	 */
	source.is_copy = value.node != NODE_FRAME && !location->is_lifelong &&
			 (location->piece_size || type_strip(variable->type)->kind < TYPE_ARRAY);
	if (source.is_copy && !type_pointee(variable->type))
		return;
	source.piece_size = location->piece_size;
	if (value.node == NODE_FRAME)
		source.via = VIA_FRAME;
	claim_object(inference, plus(value, -location->piece_offset), variable->type, source);
}

/* The location's base plus its offset, before any load. */
static struct value base_value(const struct replay *replay, const struct location *location)
{
	u8 reg = replay->ssa->code->arch->reg_from_dwarf(location->reg);

	if (location->base == BASE_CFA)
		return plus(value_of(NODE_FRAME), location->offset);
	if (reg == REG_NONE)
		return value_of(NODE_UNTRACKED);
	return plus((location->base == BASE_REGISTER ? replay->state : replay->ssa->entry)[reg],
		    location->offset);
}

static struct value slot_value(const struct replay *replay, struct value address)
{
	u32 place = address.node == NODE_FRAME ? ssa_slot_place(replay->ssa, address.offset) : NONE;

	return place == NONE ? value_of(NODE_UNTRACKED) : replay->state[place];
}

static struct value evaluate(const struct replay *replay, const struct location *location)
{
	struct value value = base_value(replay, location);

	return location->is_indirect ? plus(slot_value(replay, value), location->indirect_offset)
				     : value;
}

static void flush(struct replay *replay, struct binding *binding, u32 to)
{
	if (binding->since != NONE)
		claim_location(replay->inference, binding->location, binding->value, binding->since,
			       to, binding->is_loose ? STRENGTH_USE : STRENGTH_VARIABLE);
}

static void update(struct replay *replay, struct binding *binding, u32 at)
{
	struct value value = evaluate(replay, binding->location);

	if (binding->since != NONE && value_equal(value, binding->value))
		return;
	flush(replay, binding, at - 1);
	binding->value = value;
	binding->since = at;
}

static bool is_scalar_number(struct type *type)
{
	type = type_strip(type);
	return type->kind == TYPE_INTEGER || type->kind == TYPE_FLOAT || type->kind == TYPE_ENUM;
}

/*
 * Where a variable is only ever in one register, gcc says that it is there for all of its scope.
 * Until the variable is set, the register holds other things, as in `mov 8(%rax),%rax` for:
 *
 *	struct text *text = slot->text;
 */
static bool is_set_late(const struct code *code, const struct binding *binding)
{
	const struct location *location = binding->location;
	u8 reg = code->arch->reg_from_dwarf(location->reg);

	if (location->is_address || location->is_indirect || reg >= REG_VECTOR ||
	    variable_of(code, location)->is_parameter)
		return false;
	for (u32 at = binding->from; at <= binding->to; at++) {
		if (code->insns[at].written & BIT(reg))
			return true;
	}
	return false;
}

/* A location for a whole scope is looked at in each of the scope's ranges. */
static void bind_lifelong(struct replay *replay, struct binding binding, GArray *bindings)
{
	const struct code *code = replay->ssa->code;
	const GArray *ranges = code->info->scope_ranges;
	u32 scope = variable_of(code, binding.location)->scope, low = 0, high = ranges->len;
	u32 first = bindings->len;
	bool is_loose = false;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (g_array_index(ranges, struct scope_range, middle).scope < scope)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < ranges->len && g_array_index(ranges, struct scope_range, low).scope == scope;
	     low++) {
		binding.from =
			code_index_from(code, g_array_index(ranges, struct scope_range, low).start);
		binding.to =
			code_index_from(code, g_array_index(ranges, struct scope_range, low).end) -
			1;
		if (binding.from >= code->count || binding.to + 1 <= binding.from)
			continue;
		is_loose = is_loose || is_set_late(code, &binding);
		g_array_append_val(bindings, binding);
	}
	for (u32 i = first; i < bindings->len; i++)
		g_array_index(bindings, struct binding, i).is_loose = is_loose;
}

/*
 * gcc gives a variable an empty range where it holds only between two instructions. At the start of
 * a block, that moment may be the end of the block above, which other ways here do not pass:
 *
 *	if (key) {
 *		struct point *p = find(key);
 *	}
 *	return context->calls;
 */
static bool is_ambiguous(const struct cfg *cfg, const struct location *location, u32 at)
{
	const struct basic_block *block = &cfg->blocks[cfg->block_of[at]];

	if (location->start != location->end || block->first != at || at == cfg->code->entry)
		return false;
	if (block->predecessor_count == 1 && cfg->blocks[block->predecessors[0]].end == at)
		return false;
	/*
	 * It is this block's only if the one above cannot go on, and the variable's last range does
	 * not end here.
	 */
	u8 control = at ? cfg->code->insns[at - 1].control : CONTROL_JUMP;
	const struct location *before = location - 1;

	return (control != CONTROL_JUMP && control != CONTROL_RETURN) ||
	       (location != (struct location *)cfg->code->info->locations->data &&
		before->variable == location->variable && before->end == location->start);
}

static void bind(struct replay *replay, const struct location *location, GArray *bindings)
{
	const struct code *code = replay->ssa->code;
	struct binding binding = { location, 0, code->count - 1, .since = NONE };

	if (!location->is_address && is_scalar_number(variable_of(code, location)->type))
		return;
	if (!location->is_lifelong) {
		binding.from = code_index_at(code, location->start);
		if (binding.from == NONE || location->end < location->start ||
		    is_ambiguous(replay->ssa->cfg, location, binding.from))
			return;
		binding.to = MAX(code_index_from(code, location->end), binding.from + 1) - 1;
	}
	if (location->base == BASE_REGISTER || location->is_indirect) {
		if (location->is_lifelong)
			bind_lifelong(replay, binding, bindings);
		else
			g_array_append_val(bindings, binding);
	} else {
		claim_location(replay->inference, location, base_value(replay, location),
			       binding.from, binding.to, STRENGTH_VARIABLE);
	}
}

static int compare_bindings(const void *left, const void *right)
{
	const struct binding *a = left, *b = right;

	return (a->from > b->from) - (a->from < b->from);
}

static bool may_have_changed(const struct replay *replay, const struct binding *binding,
			     u64 written)
{
	const struct location *location = binding->location;

	if (location->is_indirect)
		return written;
	u8 reg = replay->ssa->code->arch->reg_from_dwarf(location->reg);

	return reg < REG_VECTOR && written & BIT(reg);
}

static void replay_code(struct replay *replay, GArray *bindings)
{
	const struct ssa *ssa = replay->ssa;
	const struct cfg *cfg = ssa->cfg;
	struct binding *all = (struct binding *)bindings->data;
	struct binding **active = code_new_array(ssa->code, struct binding *, bindings->len);
	u32 next = 0, active_count = 0;
	u64 written = 0; /* the general registers, and one bit for all other places */

	for (u32 at = 0; at < ssa->code->count; at++) {
		const struct basic_block *block = &cfg->blocks[cfg->block_of[at]];
		const struct step *step = &ssa->steps[at];

		if (block->order == NONE)
			continue;
		if (block->first == at) {
			memcpy(replay->state, ssa_in(ssa, cfg->block_of[at]),
			       ssa->place_count * sizeof(struct value));
			written = UINT64_MAX;
		}
		for (; next < bindings->len && all[next].from <= at; next++)
			active[active_count++] = &all[next];
		for (u32 i = 0; i < active_count; i++) {
			struct binding *binding = active[i];

			if (binding->to < at) {
				flush(replay, binding, binding->to);
				active[i--] = active[--active_count];
			} else if (binding->since == NONE ||
				   may_have_changed(replay, binding, written)) {
				update(replay, binding, at);
			}
		}
		written = 0;
		for (u32 i = step->first_write; i < step->write_end; i++) {
			const struct write *write = &g_array_index(ssa->writes, struct write, i);

			replay->state[write->place] = write->value;
			written |= BIT(MIN(write->place, REG_VECTOR));
		}
	}
	for (u32 i = 0; i < active_count; i++)
		flush(replay, active[i], active[i]->to);
}

void claim_variables(struct inference *inference)
{
	const struct code *code = inference->code;
	const GArray *locations = code->info->locations;
	g_autoptr(GArray) bindings =
		g_array_sized_new(FALSE, FALSE, sizeof(struct binding), locations->len);
	struct replay replay = { inference, inference->ssa,
				 code_new_array(code, struct value, inference->ssa->place_count) };

	for (u32 i = 0; i < locations->len; i++)
		bind(&replay, &g_array_index(locations, struct location, i), bindings);
	g_array_sort(bindings, compare_bindings);
	replay_code(&replay, bindings);
}
