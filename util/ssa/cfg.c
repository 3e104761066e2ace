// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/ssa/cfg.h"

struct edge {
	u32 from, to;
};

enum mark {
	STARTS_BLOCK = 1,
	TRAP_GOES_ON = 2,
	HAS_TABLE = 4,
	LANDING_PAD = 8,
};

struct builder {
	struct cfg *cfg;
	const struct code *code;
	const GArray *tables;
	u8 *marks;	    /* for each instruction, and one more */
	GArray *insn_edges; /* between instructions, other than to the next */
	GArray *edges;	    /* between blocks */
};

static void add_edge(GArray *edges, u32 from, u32 to)
{
	struct edge edge = { from, to };

	g_array_append_val(edges, edge);
}

static void add_jump(struct builder *builder, u32 from, u64 target)
{
	u32 to = code_index_at(builder->code, target);

	if (to == NONE)
		return;
	builder->marks[from + 1] |= STARTS_BLOCK;
	builder->marks[to] |= STARTS_BLOCK;
	add_edge(builder->insn_edges, from, to);
}

/*
 * Add an edge that no instruction shows: from a call in a `try` to its landing pad, from a no-op of
 * static_branch_unlikely() to the code that it may be patched to jump to, or from get_user() to its
 * fix-up. The trap of a WARN_ON() goes on to the next instruction.
 */
static void add_hidden_edge(struct builder *builder, const struct hidden_edge *edge)
{
	const struct code *code = builder->code;
	u32 first = code_index_from(code, edge->start);

	for (u32 i = first; i < code->count && (i == first || code->addresses[i] < edge->end);
	     i++) {
		if (edge->kind == EDGE_WARNING)
			builder->marks[i] |= TRAP_GOES_ON;
		else if (edge->kind != EDGE_LANDING_PAD || code->insns[i].control == CONTROL_CALL)
			add_jump(builder, i, edge->target);
	}
	if (edge->kind == EDGE_LANDING_PAD && code_index_at(code, edge->target) != NONE)
		builder->marks[code_index_at(code, edge->target)] |= LANDING_PAD | STARTS_BLOCK;
}

static bool falls_through(const struct builder *builder, u32 index)
{
	const struct code *code = builder->code;

	switch (code->insns[index].control) {
	case CONTROL_JUMP:
	case CONTROL_RETURN:
		return false;
	case CONTROL_TRAP:
		if (!(builder->marks[index] & TRAP_GOES_ON))
			return false;
		break;
	case CONTROL_CALL:
		if (code->calls[index]->never_returns)
			return false;
		break;
	default:
		break;
	}
	return code_runs_on(code, index);
}

static void mark_blocks(struct builder *builder)
{
	const struct code *code = builder->code;

	builder->marks[0] = builder->marks[code->entry] = STARTS_BLOCK;
	for (u32 i = 0; i < code->hidden_edges->len; i++)
		add_hidden_edge(builder, &g_array_index(code->hidden_edges, struct hidden_edge, i));
	for (u32 i = 0; i < builder->tables->len; i++) {
		const struct jump_table *table =
			&g_array_index(builder->tables, struct jump_table, i);

		for (u32 j = 0; j < table->targets->len; j++)
			builder->marks[g_array_index(table->targets, u32, j)] |= STARTS_BLOCK;
		for (u32 j = 0; j < table->jumps->len; j++)
			builder->marks[g_array_index(table->jumps, u32, j)] |= HAS_TABLE;
	}

	/* No-ops after a jump only align what follows, and get a block of their own. */
	bool in_padding = false;

	for (u32 i = 0; i < code->count; i++) {
		const struct insn *insn = &code->insns[i];

		if (in_padding && !(insn->flags & INSN_NOP))
			builder->marks[i] |= STARTS_BLOCK;
		in_padding &= !(builder->marks[i] & STARTS_BLOCK) || insn->flags & INSN_NOP;
		if (insn->control == CONTROL_JUMP || insn->control == CONTROL_BRANCH)
			add_jump(builder, i, insn->target);
		if (insn->control == CONTROL_BRANCH || !falls_through(builder, i))
			builder->marks[i + 1] |= STARTS_BLOCK;
		in_padding |= !falls_through(builder, i);
	}
}

static void make_blocks(struct builder *builder)
{
	const struct code *code = builder->code;
	struct cfg *cfg = builder->cfg;
	u32 count = 0;

	for (u32 i = 0; i < code->count; i++)
		count += builder->marks[i] & STARTS_BLOCK;
	cfg->blocks = code_new_array(code, struct basic_block, count + builder->tables->len + 1);
	cfg->block_of = code_new_array(code, u32, code->count);
	for (u32 i = 0; i < code->count; i++) {
		if (builder->marks[i] & STARTS_BLOCK)
			cfg->blocks[cfg->block_count++] = (struct basic_block){
				.first = i,
				.is_landing_pad = builder->marks[i] & LANDING_PAD,
			};
		cfg->blocks[cfg->block_count - 1].end = i + 1;
		cfg->block_of[i] = cfg->block_count - 1;
	}
}

static bool is_padding(const struct code *code, const struct basic_block *block)
{
	for (u32 i = block->first; i < block->end; i++) {
		if (!(code->insns[i].flags & INSN_NOP) && code->insns[i].control != CONTROL_TRAP)
			return false;
	}
	return true;
}

/* The plain edges, less those out of padding. Sets @is_reached for each block with one. */
static void connect_blocks(struct builder *builder, bool *is_reached)
{
	struct cfg *cfg = builder->cfg;

	for (u32 i = 0; i < builder->insn_edges->len; i++) {
		struct edge edge = g_array_index(builder->insn_edges, struct edge, i);

		add_edge(builder->edges, cfg->block_of[edge.from], cfg->block_of[edge.to]);
	}
	for (u32 i = 0; i < builder->tables->len; i++) {
		const struct jump_table *table =
			&g_array_index(builder->tables, struct jump_table, i);
		u32 hub = cfg->block_count + i;

		for (u32 j = 0; j < table->jumps->len; j++)
			add_edge(builder->edges, cfg->block_of[g_array_index(table->jumps, u32, j)],
				 hub);
		for (u32 j = 0; j < table->targets->len; j++)
			add_edge(builder->edges, hub,
				 cfg->block_of[g_array_index(table->targets, u32, j)]);
	}
	is_reached[cfg->block_of[builder->code->entry]] = true;
	for (u32 i = 0; i < builder->edges->len; i++)
		is_reached[g_array_index(builder->edges, struct edge, i).to] = true;
	for (u32 i = 0; i < cfg->block_count; i++) {
		if (falls_through(builder, cfg->blocks[i].end - 1) &&
		    (is_reached[i] || !is_padding(builder->code, &cfg->blocks[i]))) {
			add_edge(builder->edges, i, i + 1);
			is_reached[i + 1] = true;
		}
	}
}

/*
 * A jump whose table was not found, such as `goto *frame->resume`, may go to any block that nothing
 * else reaches.
 */
static void connect_unknown_jumps(struct builder *builder, const bool *is_reached)
{
	struct cfg *cfg = builder->cfg;
	u32 hub = cfg->block_count + builder->tables->len, edge_count = builder->edges->len;

	for (u32 i = 0; i < cfg->block_count; i++) {
		u32 last = cfg->blocks[i].end - 1;

		if (is_indirect_jump(&builder->code->insns[last]) &&
		    !(builder->marks[last] & HAS_TABLE))
			add_edge(builder->edges, i, hub);
	}
	for (u32 i = 0; i < cfg->block_count && builder->edges->len > edge_count; i++) {
		if (!is_reached[i] && !is_padding(builder->code, &cfg->blocks[i]))
			add_edge(builder->edges, hub, i);
	}
}

static void store_edges(struct builder *builder)
{
	struct cfg *cfg = builder->cfg;
	const struct edge *edges = (struct edge *)builder->edges->data;
	u32 *space = code_new_array(builder->code, u32, 2 * builder->edges->len);

	for (u32 i = 0; i < builder->edges->len; i++) {
		cfg->blocks[edges[i].from].successor_count++;
		cfg->blocks[edges[i].to].predecessor_count++;
	}
	for (struct basic_block *block = cfg->blocks; block < cfg->blocks + cfg->block_count;
	     block++) {
		block->successors = space;
		block->predecessors = space + block->successor_count;
		space += block->successor_count + block->predecessor_count;
		block->successor_count = block->predecessor_count = 0;
		block->order = NONE;
	}
	for (u32 i = 0; i < builder->edges->len; i++) {
		struct basic_block *from = &cfg->blocks[edges[i].from],
				   *to = &cfg->blocks[edges[i].to];

		from->successors[from->successor_count++] = edges[i].to;
		to->predecessors[to->predecessor_count++] = edges[i].from;
	}
}

/* Append to the order what @root newly reaches. @stack has room for a pair for each block. */
static void order_from(struct cfg *cfg, u32 root, struct edge *stack)
{
	u32 depth = 0, first = cfg->order_count;

	cfg->blocks[root].is_root = true;
	cfg->blocks[root].order = 0;
	stack[depth++] = (struct edge){ root, 0 };
	while (depth) {
		struct edge *top = &stack[depth - 1];
		struct basic_block *block = &cfg->blocks[top->from];

		if (top->to == block->successor_count) {
			cfg->order[cfg->order_count++] = top->from;
			depth--;
			continue;
		}
		u32 next = block->successors[top->to++];

		if (cfg->blocks[next].order == NONE) {
			cfg->blocks[next].order = 0;
			stack[depth++] = (struct edge){ next, 0 };
		}
	}
	for (u32 low = first, high = cfg->order_count - 1; low < high; low++, high--) {
		u32 swapped = cfg->order[low];

		cfg->order[low] = cfg->order[high];
		cfg->order[high] = swapped;
	}
	for (u32 i = first; i < cfg->order_count; i++)
		cfg->blocks[cfg->order[i]].order = i;
}

/*
 * Code that nothing is known to reach gets its own roots. Its edges into the rest are dropped,
 * since it would bring only unknown values there.
 */
static void order_blocks(struct cfg *cfg)
{
	const struct code *code = cfg->code;
	struct edge *stack = code_new_array(code, struct edge, cfg->block_count);
	u32 *root_of = code_new_array(code, u32, cfg->block_count);

	cfg->order = code_new_array(code, u32, cfg->block_count);
	order_from(cfg, cfg->block_of[code->entry], stack);
	for (u32 i = 0; i < cfg->block_count; i++) {
		u32 first = cfg->order_count;

		if (cfg->blocks[i].order == NONE && !is_padding(code, &cfg->blocks[i]))
			order_from(cfg, i, stack);
		for (u32 j = first; j < cfg->order_count; j++)
			root_of[cfg->order[j]] = first;
	}
	for (u32 i = 0; i < cfg->order_count; i++) {
		struct basic_block *block = &cfg->blocks[cfg->order[i]];
		u32 kept = 0;

		for (u32 j = 0; j < block->predecessor_count; j++) {
			u32 from = block->predecessors[j];

			if (cfg->blocks[from].order == NONE ||
			    root_of[from] != root_of[cfg->order[i]])
				continue;
			block->has_back_edge |= cfg->blocks[from].order >= i;
			block->predecessors[kept++] = from;
		}
		block->predecessor_count = kept;
	}
}

void cfg_build(struct cfg *cfg, const struct code *code, const GArray *tables)
{
	g_autoptr(GArray) insn_edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
	g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
	struct builder builder = {
		cfg, code, tables, code_new_array(code, u8, code->count + 1), insn_edges, edges,
	};

	*cfg = (struct cfg){ .code = code };
	mark_blocks(&builder);
	make_blocks(&builder);

	bool *is_reached = code_new_array(code, bool, cfg->block_count + tables->len + 1);

	connect_blocks(&builder, is_reached);
	connect_unknown_jumps(&builder, is_reached);
	cfg->block_count += tables->len + 1;
	store_edges(&builder);
	order_blocks(cfg);
}
