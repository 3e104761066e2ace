// SPDX-License-Identifier: GPL-2.0-or-later
/* Following the result of a call through its function, as the type of an allocation needs it. */
#include "util/flow/candidates.h"
#include "util/flow/resolve.h"
#include "util/ssa/abi.h"

/* Joins and copies between a call and a return; a wrapper has few. */
#define MAX_STEPS 64

struct search {
	struct inference *inference;
	struct function *function;
	u32 seen[MAX_STEPS], seen_count;
};

static const char *callee_name(const struct code *code, u32 at)
{
	return code->calls[at] && code->calls[at]->callee ? code->calls[at]->callee->name : "";
}

static struct value first_argument(const struct inference *inference, u32 at)
{
	const struct value *registers = inference->ssa->steps[at].registers;

	return registers ? registers[abi_first_argument(inference->code->arch)]
			 : value_of(NODE_UNTRACKED);
}

/* The call whose result is @value, or NONE. */
static u32 call_of(const struct inference *inference, struct value value)
{
	const struct node *node = &inference->graph->nodes[value.node];

	if (value.offset || node->kind != NODE_OPAQUE || !inference->code->calls[node->at] ||
	    !value_equal(value,
			 call_result(inference, node->at, inference->code->arch->result_reg)))
		return NONE;
	return node->at;
}

static bool is_void_pointer(struct type *type)
{
	type = type_strip(type);
	return type->kind == TYPE_POINTER && type_strip(type_target(type))->kind == TYPE_VOID;
}

/*
 * The register of the one void ** of a function that returns no pointer, or REG_NONE:
 *
 *	int pool_get(struct pool *pool, size_t size, void **result);
 */
static u8 result_parameter(const struct arch *arch, const struct signature *signature)
{
	struct abi_cursor cursor;
	struct abi_place place;
	size_t count, found = 0, index = 0;

	if (!signature->prototype || !signature->follows_abi ||
	    type_strip(type_target(signature->prototype))->kind == TYPE_POINTER)
		return REG_NONE;
	const struct member *parameters = type_members(signature->prototype, &count);

	for (size_t i = 0; i < count; i++) {
		struct type *type = type_strip(parameters[i].type);

		if (type->kind == TYPE_POINTER && is_void_pointer(type_target(type))) {
			found++;
			index = i;
		}
	}
	if (found != 1)
		return REG_NONE;
	abi_place_result(arch, signature->prototype, &cursor, &place);
	for (size_t i = 0; i <= index; i++) {
		if (!abi_place_argument(arch, parameters[i].type, &cursor, &place))
			return REG_NONE;
	}
	return place.on_stack ? REG_NONE : place.parts[0].reg;
}

/* Where the call at @at stores its result, as posix_memalign() does; or NODE_UNTRACKED. */
static struct value result_place(const struct inference *inference, u32 at)
{
	const struct code *code = inference->code;
	const struct value *registers = inference->ssa->steps[at].registers;

	if (!code->calls[at] || !registers)
		return value_of(NODE_UNTRACKED);
	/* Allocators have it under their own prefixes too, and it may have no prototype here. */
	if (g_str_has_suffix(callee_name(code, at), "posix_memalign"))
		return first_argument(inference, at);
	u8 reg = result_parameter(code->arch, &code->calls[at]->signature);

	return reg < SSA_ARGUMENT_REGS ? registers[reg] : value_of(NODE_UNTRACKED);
}

/* Storing NULL when the call has failed does not count. */
static bool is_overwritten(const struct inference *inference, struct value place, u32 after)
{
	const GArray *transfers = inference->ssa->transfers;

	for (guint i = 0; i < transfers->len; i++) {
		const struct transfer *store = &g_array_index(transfers, struct transfer, i);

		if (store->is_store && store->at > after && value_equal(store->address, place) &&
		    !value_equal(store->value, value_of(NODE_ZERO)))
			return true;
	}
	return false;
}

/*
 * The call, such as of posix_memalign(), that has stored @value in a local variable, or NONE:
 *
 *	void *allocate(size_t size) { void *p; return posix_memalign(&p, 64, size) ? NULL : p; }
 */
static u32 storing_call_of(const struct inference *inference, struct value value)
{
	const GArray *transfers = inference->ssa->transfers;

	for (guint i = 0; i < transfers->len; i++) {
		const struct transfer *load = &g_array_index(transfers, struct transfer, i);

		if (load->is_store || load->address.node != NODE_FRAME ||
		    !value_equal(load->value, value))
			continue;
		for (u32 at = load->at; at--;) {
			if (value_equal(result_place(inference, at), load->address))
				return is_overwritten(inference, load->address, at) ? NONE : at;
		}
	}
	return NONE;
}

/*
 * Mark the calls whose result reaches a return unchanged. The function is then a wrapper, and it is
 * its caller that knows the type:
 *
 *	void *xmalloc(size_t size) { void *p = malloc(size); if (!p) abort(); return p; }
 */
static void mark_returned(struct search *search, struct value value)
{
	const struct inference *inference = search->inference;
	const struct node *node = &inference->graph->nodes[value.node];
	u32 at = call_of(inference, value), chosen_at;

	for (u32 i = 0; i < search->seen_count; i++) {
		if (search->seen[i] == value.node)
			return;
	}
	if (value.offset || search->seen_count == MAX_STEPS)
		return;
	search->seen[search->seen_count++] = value.node;
	if (at == NONE && value.node >= NODE_FIXED_COUNT)
		at = storing_call_of(inference, value);
	if (at != NONE) {
		search->function->instructions[at].returns_result = true;
		if (call_returns_argument(inference, at))
			mark_returned(search, first_argument(inference, at));
	} else if (node->kind == NODE_PHI || node->kind == NODE_SELECT) {
		for (u32 i = 0; i < ssa_input_count(inference->ssa, node); i++)
			mark_returned(search, ssa_input(inference->ssa, node, i, &chosen_at));
	}
}

/*
 * posix_memalign() stores its result. The type is that of the pointer that it is stored in or, if
 * that is a void *, that of the next load from there:
 *
 *	void *memory;
 *	posix_memalign(&memory, 64, sizeof(struct ring));
 *	struct ring *ring = memory;
 */
static struct type *stored_type(struct inference *inference, u32 at, struct value place)
{
	const GArray *transfers = inference->ssa->transfers;
	struct candidates candidates;
	const struct candidate *chosen =
		choose_access(&candidates, inference, place, at, sizeof(u64));
	struct type *type = chosen && chosen->match.leaf_count == 1
				    ? type_pointee(chosen->match.leaves[0].type)
				    : NULL;

	if (type && type->kind != TYPE_VOID)
		return type;
	for (guint i = 0; i < transfers->len; i++) {
		const struct transfer *load = &g_array_index(transfers, struct transfer, i);

		if (load->at <= at || load->is_store || !value_equal(load->address, place))
			continue;
		if (!inference->facts[load->value.node].claims)
			break;
		chosen = choose_pointer(&candidates, inference, load->value, load->at);
		return chosen && !chosen->pointer.offset ? chosen->pointer.type : NULL;
	}
	return NULL;
}

/* What a wrapper stores through its own void **, or has a callee store there, is its result. */
static void mark_handed_back(struct search *search, const struct signature *signature)
{
	const struct inference *inference = search->inference;
	const GArray *transfers = inference->ssa->transfers;
	u8 reg = result_parameter(inference->code->arch, signature);

	if (reg == REG_NONE)
		return;
	struct value place = inference->ssa->entry[reg];

	for (guint i = 0; i < transfers->len; i++) {
		const struct transfer *store = &g_array_index(transfers, struct transfer, i);

		if (store->is_store && value_equal(store->address, place))
			mark_returned(search, store->value);
	}
	for (u32 at = 0; at < inference->code->count; at++) {
		if (value_equal(result_place(inference, at), place))
			search->function->instructions[at].returns_result = true;
	}
}

void resolve_results(struct inference *inference, const struct signature *signature,
		     struct function *function)
{
	const struct code *code = inference->code;
	struct search search = { inference, function };
	/* In a function that returns nothing, the register merely still holds the last result. */
	bool may_return = !signature->prototype || type_pointee(type_target(signature->prototype));

	for (u32 at = 0; at < code->count; at++) {
		const struct value *registers = inference->ssa->steps[at].registers;
		struct instruction *instruction = &function->instructions[at];

		if (!registers)
			continue;
		struct value place = result_place(inference, at);

		if (instruction->control == CONTROL_RETURN) {
			if (may_return)
				mark_returned(&search, registers[code->arch->result_reg]);
		} else if (place.node != NODE_UNTRACKED) {
			instruction->result = stored_type(inference, at, place);
		} else if (call_returns_argument(inference, at)) {
			/* In p = memset(malloc(size), 1, size), only the second result has a type.
			 */
			struct value argument = first_argument(inference, at);
			u32 source = call_of(inference, argument);

			if (source != NONE && !function->instructions[source].result)
				function->instructions[source].result = instruction->result;
			if (may_return && instruction->control != CONTROL_CALL)
				mark_returned(&search, argument);
		}
	}
	mark_handed_back(&search, signature);
}
