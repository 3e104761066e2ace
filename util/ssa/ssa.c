// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The fixed point. A pass visits each block once, in reverse postorder, and assumes that a loop
 * changes only the places that an earlier pass saw it change. That set and the set of stack slots
 * only grow, so passes are repeated until neither does.
 */
#include "util/ssa/ssa.h"

#include "util/ssa/lanes.h"

/* After this many passes, every loop is taken to change everything. */
#define MAX_HOPEFUL_PASSES 12
#define MAX_SLOTS 512
#define MAX_STATE_VALUES BIT(23)
/*
 * After `fill(&local)` the callee may write the whole of `local`, whose size the code does not
 * show. It is taken to reach this far up the frame.
 */
#define ESCAPE_REACH 512

struct pass {
	struct execution execution;
	/* For each block with a back edge, whether each place changes round the loop. */
	bool **changes;
	bool everything_changes;
};

void ssa_init(struct ssa *ssa)
{
	*ssa = (struct ssa){
		.writes = g_array_new(FALSE, FALSE, sizeof(struct write)),
		.transfers = g_array_new(FALSE, FALSE, sizeof(struct transfer)),
		.slots = g_array_new(FALSE, FALSE, sizeof(s64)),
		.escapes = g_array_new(FALSE, FALSE, sizeof(s64)),
	};
}

void ssa_deinit(struct ssa *ssa)
{
	g_array_unref(ssa->writes);
	g_array_unref(ssa->transfers);
	g_array_unref(ssa->slots);
	g_array_unref(ssa->escapes);
	g_free(ssa->graph.nodes);
	g_free(ssa->ins);
}

u32 offsets_below(const GArray *offsets, s64 offset)
{
	u32 low = 0, high = offsets->len;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (g_array_index(offsets, s64, middle) < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

u32 ssa_slot_place(const struct ssa *ssa, s64 offset)
{
	u32 slot = offsets_below(ssa->slots, offset);

	if (slot == ssa->slots->len || g_array_index(ssa->slots, s64, slot) != offset)
		return NONE;
	return REG_COUNT + slot;
}

bool ssa_is_escaped(const struct ssa *ssa, s64 offset)
{
	u32 count = offsets_below(ssa->escapes, offset + 1);

	return count && offset - g_array_index(ssa->escapes, s64, count - 1) < ESCAPE_REACH;
}

struct value ssa_register_before(const struct ssa *ssa, u32 at, u8 reg)
{
	u32 block = ssa->cfg->block_of[at];
	u32 first = ssa->steps[ssa->cfg->blocks[block].first].first_write;

	for (u32 i = ssa->steps[at].first_write; i-- > first;) {
		const struct write *write = &g_array_index(ssa->writes, struct write, i);

		if (write->place == reg)
			return write->value;
	}
	return ssa_in(ssa, block)[reg];
}

u32 ssa_input_count(const struct ssa *ssa, const struct node *node)
{
	if (node->kind != NODE_PHI)
		return node->kind == NODE_SELECT ? 2 : 0;
	const struct basic_block *block = &ssa->cfg->blocks[node->at];

	return block->predecessor_count + block->is_root;
}

/*
 * Whether @value has just been found to be zero, on the edge from block @from to @to. A compiler
 * then uses that register as a NULL of any type, which must not bring its old type to the join:
 *
 *	struct point *p = owner ? owner->home : NULL;
 */
static bool is_zero_on_edge(const struct ssa *ssa, const struct basic_block *from,
			    const struct basic_block *to, struct value value)
{
	if (from->first == from->end)
		return false;
	const struct insn *branch = &ssa->code->insns[from->end - 1];
	u8 condition = from->end == to->first ? COND_NOT_EQUAL : COND_EQUAL;

	return branch->control == CONTROL_BRANCH && branch->condition == condition &&
	       value_equal(ssa->steps[from->end - 1].zero_tested, value);
}

struct value ssa_input(const struct ssa *ssa, const struct node *node, u32 index, u32 *at)
{
	*at = node->at;
	if (node->kind == NODE_SELECT)
		return index ? node->b : node->a;

	const struct basic_block *block = &ssa->cfg->blocks[node->at];

	*at = block->first;
	if (index == block->predecessor_count)
		return node->a;

	const struct basic_block *from = &ssa->cfg->blocks[block->predecessors[index]];
	struct value value = ssa_out(ssa, block->predecessors[index])[node->number];

	if (from->end)
		*at = from->end - 1;
	return is_zero_on_edge(ssa, from, block, value) ? value_of(NODE_ZERO) : value;
}

static bool is_vector_or_temporary(u32 place)
{
	return place >= REG_VECTOR && place < REG_COUNT;
}

/* The entry, or code that nothing is known to reach, starts with a new value in every register. */
static void enter_root(struct ssa *ssa, const struct basic_block *block, struct value *state)
{
	const struct arch *arch = ssa->code->arch;
	bool is_entry = block->first == ssa->code->entry;

	ssa->graph.at = block->first;
	for (u32 place = 0; place < ssa->place_count; place++)
		state[place] = is_vector_or_temporary(place) || (!is_entry && place >= REG_COUNT)
				       ? value_of(NODE_UNTRACKED)
				       : graph_opaque(&ssa->graph, 0);
	if (!is_entry)
		return;
	state[arch->stack_pointer] = (struct value){ -arch->entry_stack_bytes, NODE_FRAME };
	memcpy(ssa->entry, state, ssa->place_count * sizeof(*state));
}

/*
 * The stack pointer's distance from the CFA is lost after alloca(), or where a call that was not
 * known never to return seems to fall into other code. The call frame information still says which
 * register leads to the CFA.
 */
static void recover_frame(struct ssa *ssa, const struct basic_block *block, struct value *state)
{
	const struct code *code = ssa->code;
	u64 number;
	s64 offset;

	if (state[code->arch->stack_pointer].node == NODE_FRAME || block->first == block->end ||
	    !code->debug || !code->debug->ops->cfa ||
	    !code->debug->ops->cfa(code->debug, code->addresses[block->first], &number, &offset))
		return;
	u8 reg = code->arch->reg_from_dwarf(number);

	if (reg != REG_NONE && offset >= 0 && offset < INT32_MAX)
		state[reg] = (struct value){ -offset, NODE_FRAME };
}

static void enter_block(struct pass *pass, u32 index, struct value *state)
{
	struct ssa *ssa = pass->execution.ssa;
	const struct basic_block *block = &ssa->cfg->blocks[index];
	bool differs[REG_COUNT + MAX_SLOTS], has_state = block->is_root,
					     is_join = block->has_back_edge;

	if (block->is_root)
		enter_root(ssa, block, state);
	if (block->has_back_edge)
		memcpy(differs, pass->changes[index], ssa->place_count);
	else if (block->predecessor_count > 1)
		memset(differs, false, ssa->place_count);
	for (u32 i = 0; i < block->predecessor_count; i++) {
		const struct value *out = ssa_out(ssa, block->predecessors[i]);

		if (ssa->cfg->blocks[block->predecessors[i]].order >= block->order)
			continue;
		if (!has_state) {
			memcpy(state, out, ssa->place_count * sizeof(*state));
			has_state = true;
			continue;
		}
		is_join = true;
		for (u32 place = 0; place < ssa->place_count; place++) {
			if (value_equal(state[place], out[place]))
				continue;
			differs[place] = true;
			if (out[place].node == NODE_UNTRACKED)
				state[place] = out[place];
		}
	}
	ssa->graph.at = index;
	for (u32 place = 0; is_join && place < ssa->place_count; place++) {
		if (!differs[place] && !(block->has_back_edge && pass->everything_changes))
			continue;
		if (state[place].node == NODE_UNTRACKED || is_vector_or_temporary(place))
			state[place] = value_of(NODE_UNTRACKED);
		else
			state[place] = graph_add(&ssa->graph, (struct node){ .a = state[place],
									     .number = place,
									     .kind = NODE_PHI });
	}
	ssa->graph.at = block->first;
	if (block->is_landing_pad)
		state[ssa->code->arch->exception_reg] = graph_opaque(&ssa->graph, 0);
	recover_frame(ssa, block, state);
}

static void run_pass(struct pass *pass)
{
	struct ssa *ssa = pass->execution.ssa;
	const struct cfg *cfg = ssa->cfg;

	graph_reset(&ssa->graph, ssa->code);
	if (ssa->lanes)
		ssa->lanes->pass++;
	g_array_set_size(ssa->writes, 0);
	g_array_set_size(ssa->transfers, 0);
	for (u32 i = 0; i < cfg->order_count; i++) {
		u32 index = cfg->order[i];

		enter_block(pass, index, ssa_in(ssa, index));
		pass->execution.state = memcpy(ssa_out(ssa, index), ssa_in(ssa, index),
					       ssa->place_count * sizeof(struct value));
		pass->execution.zero_tested = value_of(NODE_UNTRACKED);
		for (u32 at = cfg->blocks[index].first; at < cfg->blocks[index].end; at++)
			ssa_execute(&pass->execution, at);
	}
}

static bool find_loop_changes(struct pass *pass)
{
	const struct ssa *ssa = pass->execution.ssa;
	const struct cfg *cfg = ssa->cfg;
	bool found = false;

	for (u32 index = 0; index < cfg->block_count; index++) {
		const struct basic_block *block = &cfg->blocks[index];
		const struct value *in = ssa_in(ssa, index);

		for (u32 i = 0; block->has_back_edge && i < block->predecessor_count; i++) {
			const struct value *out = ssa_out(ssa, block->predecessors[i]);

			if (cfg->blocks[block->predecessors[i]].order < block->order)
				continue;
			for (u32 place = 0; place < ssa->place_count; place++) {
				if (value_equal(in[place], out[place]) ||
				    pass->changes[index][place] || in[place].node == NODE_UNTRACKED)
					continue;
				pass->changes[index][place] = found = true;
			}
		}
	}
	return found;
}

/* Move @found into @offsets, up to @limit of them. Returns whether any was new. */
static bool merge_offsets(GArray *offsets, GArray *found, u32 limit)
{
	u32 before = offsets->len;

	for (u32 i = 0; i < found->len && offsets->len < limit; i++) {
		s64 offset = g_array_index(found, s64, i);
		u32 at = offsets_below(offsets, offset);

		if (at == offsets->len || g_array_index(offsets, s64, at) != offset)
			g_array_insert_val(offsets, at, offset);
	}
	g_array_set_size(found, 0);
	return offsets->len != before;
}

/* Make room for the present slots. What loops do to slots is forgotten, since they have moved. */
static void size_states(struct pass *pass)
{
	struct ssa *ssa = pass->execution.ssa;
	const struct code *code = ssa->code;

	ssa->place_count = REG_COUNT + ssa->slots->len;
	size_t values = (size_t)ssa->cfg->block_count * ssa->place_count;

	if (values > ssa->state_capacity) {
		g_free(ssa->ins);
		ssa->ins = g_new(struct value, 2 * values);
		ssa->state_capacity = values;
	}
	ssa->outs = ssa->ins + values;
	ssa->entry = code_new_array(code, struct value, ssa->place_count);
	for (u32 i = 0; i < ssa->cfg->block_count; i++) {
		if (!ssa->cfg->blocks[i].has_back_edge)
			continue;
		bool *changes = code_new_array(code, bool, ssa->place_count);

		pass->changes[i] =
			pass->changes[i] ? memcpy(changes, pass->changes[i], REG_COUNT) : changes;
	}
}

static void run_passes(struct pass *pass, u32 max_places)
{
	struct ssa *ssa = pass->execution.ssa;

	for (int count = 1;; count++) {
		pass->everything_changes |= count > MAX_HOPEFUL_PASSES;
		run_pass(pass);
		if (pass->everything_changes)
			break;
		bool loops_grew = find_loop_changes(pass);
		bool escapes_grew =
			merge_offsets(ssa->escapes, pass->execution.new_escapes, 8 * MAX_SLOTS);

		if (merge_offsets(ssa->slots, pass->execution.new_slots, max_places - REG_COUNT))
			size_states(pass);
		else if (!loops_grew && !(escapes_grew && ssa->slots->len))
			break;
	}
}

bool ssa_run(struct ssa *ssa, const struct cfg *cfg)
{
	const struct code *code = cfg->code;
	g_autoptr(GArray) new_slots = g_array_new(FALSE, FALSE, sizeof(s64));
	g_autoptr(GArray) new_escapes = g_array_new(FALSE, FALSE, sizeof(s64));
	struct pass pass = {
		.execution = { ssa, .new_slots = new_slots, .new_escapes = new_escapes },
		.changes = code_new_array(code, bool *, cfg->block_count),
	};
	u64 max_places = MIN(MAX_STATE_VALUES / cfg->block_count, REG_COUNT + MAX_SLOTS);

	if (max_places < REG_COUNT)
		return false;
	ssa->code = code;
	ssa->cfg = cfg;
	ssa->steps = code_new_array(code, struct step, code->count);
	g_array_set_size(ssa->slots, 0);
	g_array_set_size(ssa->escapes, 0);
	size_states(&pass);
	ssa->lanes = NULL;
	run_passes(&pass, max_places);
	/* The vectors' constants and spills are found by their addresses, so they come second. */
	if (ssa->graph.count < VALUE_MAX_NODES)
		ssa->lanes = lanes_find(ssa);
	if (ssa->lanes && ssa->lanes->feeds_scalars)
		run_passes(&pass, max_places);
	return ssa->graph.count < VALUE_MAX_NODES;
}
