// SPDX-License-Identifier: GPL-2.0-or-later
/* Fold the SSA form, which does not outlive the analysis, into the paths that do. */
#include "util/flow/candidates.h"
#include "util/flow/folding.h"
#include "util/flow/resolve.h"
#include "util/ssa/alternatives.h"
#include "util/ssa/terms.h"

/* A join of more inputs, as at the head of an interpreter's loop, will not agree on an owner. */
#define MAX_JOIN_INPUTS 16

struct builder {
	struct inference *inference;
	const struct function *function;
	GArray *links, *paths, *variables, *calls, *arguments, *spans;
	u32 *link_of;  /* for each node, or 0 */
	u32 *store_of; /* for each node, the first transfer that stores it in an object, plus 1 */
	u32 *call_of;  /* for each instruction, its index among the calls */
	GPtrArray *reloads; /* the transfers that load an object's address from a struct */
	GArray *pending;    /* the nodes whose links lack their inputs */
};

static struct path_link *link_at(const struct builder *builder, u32 index)
{
	return &g_array_index(builder->links, struct path_link, index);
}

static u32 add_link(struct builder *builder, enum link_kind kind)
{
	g_array_set_size(builder->links, builder->links->len + 1);
	link_at(builder, builder->links->len - 1)->kind = kind;
	return builder->links->len - 1;
}

static void set_inputs(struct builder *builder, u32 index, const struct path *inputs, u32 count)
{
	link_at(builder, index)->first_input = builder->paths->len;
	link_at(builder, index)->input_count = count;
	g_array_append_vals(builder->paths, inputs, count);
}

static void add_variable(struct builder *builder, u32 index, const struct claim_source *source,
			 struct type *type)
{
	const GArray *declared = builder->inference->code->info->variables;
	struct link_variable variable = { source->name, type, .offset = source->piece_offset };
	struct path_link *link = link_at(builder, index);

	if (source->variable != NONE) {
		variable.type = g_array_index(declared, struct variable, source->variable).type;
		variable.declaration =
			g_array_index(declared, struct variable, source->variable).declaration;
	}
	if (!link->variable_count++)
		link->first_variable = builder->variables->len;
	g_array_append_val(builder->variables, variable);
}

static bool names_holder(const struct claim_source *source)
{
	return source->name && !source->is_copy && !g_str_has_prefix(source->name, "__") &&
	       (source->variable != NONE || source->via == VIA_PARAMETER);
}

static void add_holders(struct builder *builder, u32 index, u32 node)
{
	const struct inference *inference = builder->inference;
	u64 floor = 0;

	for (int i = 0; i < LINK_MAX_VARIABLES; i++) {
		const struct claim_source *best = NULL;
		struct type *type = NULL;
		u64 lowest = UINT64_MAX;

		for (const struct claim *claim = inference->facts[node].claims; claim;
		     claim = claim->next) {
			for (u32 j = 0; j < claim->source_count; j++) {
				const struct claim_source *source = &claim->sources[j];
				u64 rank = names_holder(source)
						   ? source_seniority(inference->code, source)
						   : UINT64_MAX;

				if (rank < floor || rank >= lowest)
					continue;
				best = source;
				lowest = rank;
				type = claim->pointer.type;
			}
		}
		if (!best)
			return;
		add_variable(builder, index, best, type);
		floor = lowest + 1;
	}
}

static void describe_load(struct builder *builder, u32 index, struct value address, u32 at);

/*
 * The SSA form sees through a store and a load in the frame, where people see the member:
 *
 *	struct grid grid = { .cells = buffer };
 *	clear(&grid);		// inlined, and reads grid->cells
 *
 * Find a load from a struct, on every way to @at, that gives the address @start.
 */
static const struct transfer *reload_of(struct builder *builder, struct value start, u32 at)
{
	const struct cfg *cfg = builder->inference->cfg;

	for (u32 i = builder->reloads->len; i--;) {
		const struct transfer *load = builder->reloads->pdata[i];

		if (value_equal(load->value, start) && load->at < at &&
		    block_dominates(&cfg->blocks[cfg->block_of[load->at]],
				    &cfg->blocks[cfg->block_of[at]]))
			return load;
	}
	return NULL;
}

/* The global, or the variable in the frame, that @value points into. @term is its region. */
static struct path object_path(struct builder *builder, struct value value, struct value term,
			       u32 at)
{
	struct candidates candidates;
	const struct candidate *best = choose_object(&candidates, builder->inference, value, at);

	if (!best)
		return (struct path){ LINK_UNKNOWN };
	struct path path = { add_link(builder, LINK_OBJECT), MIN(best->pointer.stride, UINT32_MAX),
			     best->pointer.offset };
	const struct transfer *load =
		type_strip(best->pointer.type)->kind == TYPE_ARRAY
			? reload_of(builder, (struct value){ term.offset - path.offset, term.node },
				    at)
			: NULL;

	link_at(builder, path.link)->pointee = best->pointer.type;
	add_variable(builder, path.link, &best->source, best->pointer.type);
	if (load) {
		u32 object = path.link;

		path.link = add_link(builder, LINK_LOAD);
		link_at(builder, path.link)->home = object;
		link_at(builder, path.link)->pointee = best->pointer.type;
		describe_load(builder, path.link, load->address, load->at);
	}
	return path;
}

static bool is_region(const struct graph *graph, u32 node)
{
	enum node_kind kind = graph->nodes[node].kind;

	return node_is_region(node) || kind == NODE_IMPORT || kind == NODE_THREAD_LOCAL;
}

/* Its inputs are filled in later, since they may lead back to it. */
static u32 link_of_node(struct builder *builder, u32 node)
{
	if (!builder->link_of[node]) {
		builder->link_of[node] = add_link(builder, LINK_UNKNOWN);
		g_array_append_val(builder->pending, node);
	}
	return builder->link_of[node];
}

static struct path path_of(struct builder *builder, struct value value, u32 at)
{
	const struct graph *graph = builder->inference->graph;
	struct path inputs[MAX_TERMS];
	struct terms terms;
	u32 count = 0;
	bool is_percpu = false;

	if (value.node == NODE_UNTRACKED || !terms_of(graph, value, &terms))
		return (struct path){ LINK_UNKNOWN };
	for (u32 i = 0; i < terms.count; i++) {
		if (is_region(graph, terms.at[i].node))
			return object_path(builder, value,
					   (struct value){ terms.constant, terms.at[i].node }, at);
		is_percpu |= terms.at[i].node == NODE_PERCPU;
	}
	for (u32 i = 0; i < terms.count; i++) {
		if (terms.at[i].node != NODE_PERCPU)
			inputs[count++] = (struct path){ link_of_node(builder, terms.at[i].node) };
	}
	struct path path = { count ? inputs->link : LINK_NUMBER, MIN(terms.stride, UINT32_MAX),
			     terms.constant };

	if (is_percpu && !count)
		return object_path(builder, value, value, at);
	if (count > 1) {
		path.link = add_link(builder, LINK_SUM);
		path.stride = 1;
		set_inputs(builder, path.link, inputs, count);
	}
	return path;
}

/* Make link @index a load of the word at @address by instruction @at. */
static void describe_load(struct builder *builder, u32 index, struct value address, u32 at)
{
	struct inference *inference = builder->inference;
	const struct access *access = builder->function->instructions[at].access;
	struct path input = path_of(builder, address, at);
	const struct type_span *span = access->outcome == OUTCOME_TYPED ? &access->span : NULL;
	struct candidates candidates;

	/* One word of a pair or of a vector is not what the whole instruction touches. */
	if (access->operand.width != sizeof(u64) ||
	    !value_equal(address, inference->ssa->steps[at].addresses[0])) {
		const struct candidate *chosen =
			choose_access(&candidates, inference, address, at, sizeof(u64));

		span = chosen && !folding_leaves_in_doubt(inference, address) ? &chosen->span
									      : NULL;
	}
	link_at(builder, index)->kind = LINK_LOAD;
	set_inputs(builder, index, &input, 1);
	if (!span)
		return;
	g_array_append_vals(builder->spans, span, 1);
	/* The array still moves, so this is an index plus 1 until finish(). */
	link_at(builder, index)->span = GSIZE_TO_POINTER(builder->spans->len);
}

static void describe_join(struct builder *builder, u32 index, u32 node)
{
	const struct ssa *ssa = builder->inference->ssa;
	const struct node *join = &ssa->graph.nodes[node];
	struct path inputs[MAX_JOIN_INPUTS];
	u32 count = 0, at;

	for (u32 i = 0; i < ssa_input_count(ssa, join); i++) {
		struct value value = ssa_input(ssa, join, i, &at);
		struct path input = path_of(builder, value, at);
		bool is_new = true;

		for (u32 j = 0; j < count; j++)
			is_new &= memcmp(&inputs[j], &input, sizeof(input)) != 0;
		if (is_new && count == MAX_JOIN_INPUTS)
			return;
		if (is_new)
			inputs[count++] = input;
	}
	link_at(builder, index)->kind = LINK_JOIN;
	set_inputs(builder, index, inputs, count);
}

static void describe_opaque(struct builder *builder, u32 index, u32 node)
{
	const struct inference *inference = builder->inference;
	const struct code *code = inference->code;
	u32 at = inference->graph->nodes[node].at;
	struct path_link *link = link_at(builder, index);

	for (u8 reg = 0; reg < SSA_ARGUMENT_REGS; reg++) {
		if (code->arch->argument_regs & BIT(reg) && inference->ssa->entry[reg].node == node)
			link->kind = LINK_ARGUMENT;
		else if (code->arch->result_regs & BIT(reg) && code->calls[at] &&
			 call_result(inference, at, reg).node == node)
			link->kind = LINK_RESULT;
		else
			continue;
		link->reg = reg;
		link->call = builder->call_of[at];
		return;
	}
}

/*
 * Whether link @index loads a member whose type says what it points to. That outweighs a callee's
 * parameter, which may be a part of the object, or belong to a function that was merged.
 */
static bool is_declared_pointer(const struct builder *builder, u32 index)
{
	size_t number = GPOINTER_TO_SIZE(link_at(builder, index)->span);
	struct type *pointee =
		number ? span_pointee(&g_array_index(builder->spans, struct type_span, number - 1))
		       : NULL;

	return pointee && !type_is_bytes(pointee);
}

/* An allocator may give bytes, and what the program then calls them says more. */
static const struct candidate *only_wider_type(const struct candidates *candidates)
{
	const struct candidate *found = NULL;

	for_each_candidate(other, candidates) {
		if (other->rank < RANK_LATER || other->pointer.offset ||
		    type_is_bytes(other->pointer.type))
			continue;
		if (found && !type_same(found->pointer.type, other->pointer.type))
			return NULL;
		found = other;
	}
	return found;
}

static void describe_node(struct builder *builder, u32 node)
{
	struct inference *inference = builder->inference;
	const struct node *own = &inference->graph->nodes[node];
	u32 index = builder->link_of[node];
	struct candidates candidates;

	if (own->kind == NODE_LOAD)
		describe_load(builder, index, own->a, own->at);
	else if (own->kind == NODE_PHI || own->kind == NODE_SELECT)
		describe_join(builder, index, node);
	else if (own->kind == NODE_OPAQUE)
		describe_opaque(builder, index, node);
	if (!inference->facts[node].claims && !inference->facts[node].derived_count)
		return;
	add_holders(builder, index, node);

	u32 at = own->kind == NODE_PHI ? inference->cfg->blocks[own->at].first : own->at;
	const struct candidate *chosen = choose_pointer(&candidates, inference, value_of(node),
							MIN(at, inference->code->count - 1));

	if (chosen && chosen->source.strength == STRENGTH_USE &&
	    is_declared_pointer(builder, index))
		return;
	if (chosen && type_is_bytes(chosen->pointer.type))
		chosen = only_wider_type(&candidates) ?: chosen;
	if (chosen && chosen->rank > RANK_HINT && !chosen->pointer.is_vtable) {
		link_at(builder, index)->pointee = chosen->pointer.type;
		link_at(builder, index)->pointee_offset = chosen->pointer.offset;
	}
}

static void add_home(struct builder *builder, u32 node)
{
	u32 index = builder->link_of[node];
	enum link_kind kind = link_at(builder, index)->kind;

	if (!builder->store_of[node] || kind == LINK_LOAD || kind == LINK_ARGUMENT)
		return;
	const struct transfer *store = &g_array_index(builder->inference->ssa->transfers,
						      struct transfer, builder->store_of[node] - 1);
	u32 home = add_link(builder, LINK_LOAD);

	link_at(builder, index)->home = home;
	describe_load(builder, home, store->address, store->at);
}

/* A spill, or a pointer variable in the frame, is no home. */
static void find_stores(struct builder *builder)
{
	const GArray *transfers = builder->inference->ssa->transfers;

	for (u32 i = transfers->len; i--;) {
		const struct transfer *transfer = &g_array_index(transfers, struct transfer, i);
		const struct access *access = builder->function->instructions[transfer->at].access;
		const struct node *nodes = builder->inference->graph->nodes;
		u32 node = nodes[transfer->value.node].root;

		if (transfer->is_store && access->outcome == OUTCOME_TYPED &&
		    nodes[transfer->address.node].root != node &&
		    (transfer->address.node != NODE_FRAME || type_is_record(access->span.type)))
			builder->store_of[node] = i + 1;
		if (!transfer->is_store && access->outcome == OUTCOME_TYPED &&
		    node_is_region(transfer->value.node) && type_is_record(access->span.type))
			g_ptr_array_add(builder->reloads, (void *)transfer);
	}
}

/*
 * The path of a pointer that leaves the function. A choice of members leaves a stride in the SSA
 * form, which would pass for an index into the first of them, so it is spelt out as a join:
 *
 *	strlen(is_short ? user->nick : user->name);
 */
static struct path passed_path(struct builder *builder, struct value value, u32 at)
{
	struct alternatives places;
	struct path inputs[G_N_ELEMENTS(places.offsets)];
	const struct ssa *ssa = builder->inference->ssa;
	bool is_exact = alternatives_of(ssa, value, &places);

	if (!is_exact && !alternative_starts_of(ssa, value, &places))
		return path_of(builder, value, at);
	for (u32 i = 0; i < places.count; i++) {
		inputs[i] = path_of(builder, (struct value){ places.offsets[i], places.node }, at);
		inputs[i].stride = is_exact ? inputs[i].stride : 1;
	}
	u32 join = add_link(builder, LINK_JOIN);

	set_inputs(builder, join, inputs, places.count);
	return (struct path){ join };
}

static struct path_call describe_call(struct builder *builder, u32 at)
{
	const struct code *code = builder->inference->code;
	const struct step *step = &builder->inference->ssa->steps[at];
	const struct call *call = code->calls[at];
	struct type *prototype = call->signature.prototype;
	struct type *pointee = prototype ? type_pointee(type_target(prototype)) : NULL;
	struct path_call made = { at, call->callee,
				  .is_tail = code->insns[at].control != CONTROL_CALL,
				  pointee && pointee->kind == TYPE_VOID,
				  .first_argument = builder->arguments->len };
	u64 address;

	/* Without a PLT, the callee's address is loaded from the GOT. */
	if (!code->insns[at].target &&
	    graph_number(builder->inference->graph, step->target, &address))
		made.callee = image_symbol_at(code->image, address);
	else if (!code->insns[at].target)
		made.import = builder->inference->graph->nodes[step->target.node].symbol;
	if (made.callee && made.callee->kind != SYMBOL_FUNCTION)
		made.import = made.callee->name;
	for (u8 reg = 0; step->registers && reg < SSA_ARGUMENT_REGS; reg++) {
		struct path_argument argument = { .reg = reg };

		if (code->arch->argument_regs & BIT(reg))
			argument.path = passed_path(builder, step->registers[reg], at);
		if (argument.path.link == LINK_UNKNOWN)
			continue;
		g_array_append_val(builder->arguments, argument);
		made.argument_count++;
	}
	return made;
}

/* A switch stays in the function, where any other indirect jump is a tail call. */
static bool goes_through_table(const struct cfg *cfg, u32 at)
{
	const struct basic_block *block = &cfg->blocks[cfg->block_of[at]];

	/* The last block stands for wherever a jump without a table goes. */
	return is_indirect_jump(&cfg->code->insns[at]) && block->successor_count &&
	       block->successors[0] != cfg->block_count - 1;
}

static void add_calls(struct builder *builder)
{
	const struct code *code = builder->inference->code;

	for (u32 at = 0; at < code->count; at++) {
		if (!code->calls[at] || goes_through_table(builder->inference->cfg, at))
			continue;
		struct path_call call = describe_call(builder, at);

		builder->call_of[at] = builder->calls->len;
		g_array_append_val(builder->calls, call);
	}
}

static struct path returned_path(struct builder *builder, u8 reg)
{
	const struct code *code = builder->inference->code;
	struct path inputs[MAX_JOIN_INPUTS];
	u32 count = 0;

	for (u32 at = 0; at < code->count; at++) {
		const struct value *registers = builder->inference->ssa->steps[at].registers;

		if (!registers || code->insns[at].control == CONTROL_CALL ||
		    goes_through_table(builder->inference->cfg, at) ||
		    (code->calls[at] && code->calls[at]->never_returns))
			continue;
		if (count == MAX_JOIN_INPUTS)
			return (struct path){ LINK_UNKNOWN };
		if (!code->calls[at]) {
			inputs[count++] = passed_path(builder, registers[reg], at);
			continue;
		}
		u32 result = add_link(builder, LINK_RESULT);

		link_at(builder, result)->reg = reg;
		link_at(builder, result)->call = builder->call_of[at];
		inputs[count++] = (struct path){ result };
	}
	if (count < 2)
		return count ? inputs[0] : (struct path){ LINK_UNKNOWN };
	u32 join = add_link(builder, LINK_JOIN);

	set_inputs(builder, join, inputs, count);
	return (struct path){ join };
}

static struct path access_path(struct builder *builder, u32 at)
{
	const struct insn *insn = &builder->inference->code->insns[at];
	const struct value *addresses = builder->inference->ssa->steps[at].addresses;
	const struct access *access = builder->function->instructions[at].access;

	if (access->outcome == OUTCOME_STACK || access->outcome == OUTCOME_CANARY)
		return (struct path){ LINK_UNKNOWN };
	struct path inputs[] = { path_of(builder, addresses[0], at), { 0 } };

	inputs->offset += access->skipped;
	inputs->stride = insn->mem->is_repeated ? 1 : inputs->stride;
	if (insn->mem_count < 2 || insn->mem[1].is_stack)
		return inputs[0];

	/* A string copy waits for either of its two buffers. */
	u32 join = add_link(builder, LINK_JOIN);

	inputs[1] = path_of(builder, addresses[1], at);
	set_inputs(builder, join, inputs, 2);
	return (struct path){ join, 1 };
}

static void *take(GArray *array)
{
	size_t size = (size_t)array->len * g_array_get_element_size(array);

	return g_realloc(g_array_free(array, FALSE), size);
}

static void finish(struct builder *builder, struct function_paths *paths)
{
	paths->link_count = builder->links->len;
	paths->call_count = builder->calls->len;
	paths->links = take(builder->links);
	paths->paths = take(builder->paths);
	paths->variables = take(builder->variables);
	paths->calls = take(builder->calls);
	paths->arguments = take(builder->arguments);
	paths->spans = take(builder->spans);
	for (struct path_link *link = paths->links; link < paths->links + paths->link_count; link++)
		link->span = link->span ? &paths->spans[GPOINTER_TO_SIZE(link->span) - 1] : NULL;
}

void resolve_paths(struct inference *inference, struct function *function)
{
	const struct code *code = inference->code;
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(u32));
	g_autoptr(GPtrArray) reloads = g_ptr_array_new();
	struct builder builder = {
		inference,
		function,
		g_array_new(FALSE, TRUE, sizeof(struct path_link)),
		g_array_new(FALSE, FALSE, sizeof(struct path)),
		g_array_new(FALSE, FALSE, sizeof(struct link_variable)),
		g_array_new(FALSE, FALSE, sizeof(struct path_call)),
		g_array_new(FALSE, FALSE, sizeof(struct path_argument)),
		g_array_new(FALSE, FALSE, sizeof(struct type_span)),
		code_new_array(code, u32, inference->graph->count),
		code_new_array(code, u32, inference->graph->count),
		code_new_array(code, u32, code->count),
		reloads,
		pending,
	};
	struct function_paths *paths = function->paths = g_new(struct function_paths, 1);
	u64 result_regs = code->arch->result_regs;
	u32 access_count = 0;

	add_link(&builder, LINK_UNKNOWN);
	add_link(&builder, LINK_NUMBER);
	find_stores(&builder);
	for (u32 at = 0; at < code->count; at++)
		access_count += code->insns[at].mem_count > 0;
	g_array_set_size(builder.paths, access_count);
	for (u32 at = 0, i = 0; at < code->count; at++) {
		if (!code->insns[at].mem_count)
			continue;
		struct path path = access_path(&builder, at);

		g_array_index(builder.paths, struct path, i++) = path;
	}
	add_calls(&builder);
	for (int i = 0; i < PATH_RESULT_REGS; i++, result_regs &= result_regs - 1) {
		u8 reg = __builtin_ctzll(result_regs);

		paths->results[i] = (struct path_argument){ returned_path(&builder, reg), reg };
	}
	for (u32 i = 0; i < pending->len; i++) {
		describe_node(&builder, g_array_index(pending, u32, i));
		add_home(&builder, g_array_index(pending, u32, i));
	}
	finish(&builder, paths);
}
