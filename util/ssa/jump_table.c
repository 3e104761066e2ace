// SPDX-License-Identifier: GPL-2.0-or-later
/* The targets of switch statements and computed gotos, from the value that a jump goes to. */
#include "util/base/cursor.h"
#include "util/ssa/ssa.h"

#define MAX_ENTRIES 65536
#define MAX_DEPTH 6

/* The one load in the arithmetic that gives @value, or NULL. */
static const struct node *find_load(const struct graph *graph, struct value value, int depth)
{
	const struct node *node = &graph->nodes[value.node];

	if (node->kind == NODE_LOAD)
		return node;
	if (depth == MAX_DEPTH || (node->kind != NODE_SUM && node->kind != NODE_NARROW))
		return NULL;
	return find_load(graph, node->a, depth + 1) ?: find_load(graph, node->b, depth + 1);
}

static u64 extend(u64 number, const struct node *node)
{
	struct cursor bytes = cursor_over(&number, sizeof(number));

	return node->is_signed ? (u64)cursor_sint(&bytes, node->width)
			       : cursor_uint(&bytes, node->width);
}

/* What @value is if @load gives @entry. */
static bool evaluate(const struct graph *graph, struct value value, const struct node *load,
		     u64 entry, int depth, u64 *result)
{
	const struct node *node = &graph->nodes[value.node];
	u64 a, b;

	if (graph_number(graph, value, result))
		return true;
	if (node == load)
		a = entry;
	else if (depth > MAX_DEPTH || !evaluate(graph, node->a, load, entry, depth + 1, &a))
		return false;
	if (node == load || node->kind == NODE_NARROW)
		*result = extend(a, node);
	else if (node->kind == NODE_SUM && evaluate(graph, node->b, load, entry, depth + 1, &b))
		*result = a + b * node->number;
	else
		return false;
	*result += (s64)value.offset;
	return true;
}

static bool table_address(const struct ssa *ssa, const struct node *load, u64 *address)
{
	const struct step *step = &ssa->steps[load->at];
	const struct mem_operand *operand = &ssa->code->insns[load->at].mem[0];

	if (operand->index == REG_NONE)
		return false;
	if (!graph_number(&ssa->graph, step->base, address) &&
	    (operand->scale > 1 || !graph_number(&ssa->graph, step->index, address)))
		return false;
	*address += operand->disp;
	return true;
}

/*
 * The number of entries, from the range check in the block before the table is read, or 0. For a
 * switch with cases 0 to 5, that is:
 *
 *	if (which > 5)
 *		goto otherwise;
 *	goto *table[which];
 */
static u64 checked_bound(const struct ssa *ssa, u32 at)
{
	const struct basic_block *block = &ssa->cfg->blocks[ssa->cfg->block_of[at]];

	if (block->predecessor_count != 1)
		return 0;
	block = &ssa->cfg->blocks[block->predecessors[0]];
	u8 condition = block->end ? ssa->code->insns[block->end - 1].condition : COND_OTHER;

	for (u32 i = block->end; condition >= COND_ABOVE && i-- > block->first;) {
		const struct insn *insn = &ssa->code->insns[i];

		for (const struct op *op = insn->ops; op < insn->ops + insn->op_count; op++) {
			if (op->kind == OP_COMPARE && op->b == REG_NONE)
				return (op->imm & low_bits(8 * op->width)) +
				       (condition == COND_ABOVE ||
					condition == COND_BELOW_OR_EQUAL);
		}
		if (insn->flags & INSN_SETS_FLAGS)
			break;
	}
	return 0;
}

static bool read_entry(struct image *image, u64 address, u8 width, u64 *entry)
{
	struct image_word word;
	size_t size;

	if (width == sizeof(u64) && image_read_word(image, address, &word)) {
		*entry = word.value;
		return true;
	}
	const u8 *bytes = image_bytes(image, address, &size);
	struct cursor cursor = cursor_over(bytes, bytes ? size : 0);

	*entry = cursor_uint(&cursor, width);
	return !cursor.overrun;
}

static int compare_indexes(const void *left, const void *right)
{
	const u32 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/*
 * A computed goto has no range check. Its table is taken to end at @limit, where the next one
 * starts, or at the first entry that is no instruction of this function:
 *
 *	goto *handlers[*pc++];
 */
static void read_targets(const struct ssa *ssa, struct value target, const struct node *load,
			 u64 limit, struct jump_table *table)
{
	u64 bound = checked_bound(ssa, load->at), entry, address;
	GArray *targets = table->targets;
	u32 kept = 0;

	for (u64 i = 0; i < MIN(bound ?: (limit - table->address) / load->width, MAX_ENTRIES);
	     i++) {
		if (!read_entry(ssa->code->image, table->address + i * load->width, load->width,
				&entry) ||
		    !evaluate(&ssa->graph, target, load, entry, 0, &address))
			break;
		u32 index = code_index_at(ssa->code, address);

		if (index != NONE)
			g_array_append_val(targets, index);
		else if (!bound)
			break;
	}
	g_array_sort(targets, compare_indexes);
	for (u32 i = 0; i < targets->len; i++) {
		if (!i || g_array_index(targets, u32, i) != g_array_index(targets, u32, kept - 1))
			g_array_index(targets, u32, kept++) = g_array_index(targets, u32, i);
	}
	g_array_set_size(targets, kept);
}

static void clear_table(void *pointer)
{
	struct jump_table *table = pointer;

	g_array_unref(table->jumps);
	g_array_unref(table->targets);
}

GArray *jump_tables_new(void)
{
	GArray *tables = g_array_new(FALSE, FALSE, sizeof(struct jump_table));

	g_array_set_clear_func(tables, clear_table);
	return tables;
}

struct found_jump {
	u64 table;
	u32 at;
	struct value target;
	const struct node *load;
};

static int compare_jumps(const void *left, const void *right)
{
	const struct found_jump *a = left, *b = right;

	return (a->table > b->table) - (a->table < b->table);
}

/* Where the compiler has merged several jumps into one, any of its inputs shows the table. */
static void find_jump(const struct ssa *ssa, u32 at, GArray *found)
{
	struct found_jump jump = { .at = at, .target = ssa->steps[at].target };
	const struct node *node = &ssa->graph.nodes[jump.target.node];
	u32 input_at;

	for (u32 i = 0; i <= ssa_input_count(ssa, node); i++) {
		if (i)
			jump.target = ssa_input(ssa, node, i - 1, &input_at);
		jump.load = find_load(&ssa->graph, jump.target, 0);
		if (jump.load && table_address(ssa, jump.load, &jump.table)) {
			g_array_append_val(found, jump);
			return;
		}
	}
}

bool ssa_find_jump_tables(const struct ssa *ssa, GArray *tables)
{
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct found_jump));
	const struct code *code = ssa->code;
	bool *is_known = code_new_array(code, bool, code->count);
	u32 known_count = tables->len;

	for (u32 i = 0; i < tables->len; i++) {
		const GArray *jumps = g_array_index(tables, struct jump_table, i).jumps;

		for (u32 j = 0; j < jumps->len; j++)
			is_known[g_array_index(jumps, u32, j)] = true;
	}
	for (u32 at = 0; at < code->count; at++) {
		if (is_indirect_jump(&code->insns[at]) && !is_known[at])
			find_jump(ssa, at, found);
	}
	g_array_sort(found, compare_jumps);

	const struct found_jump *jumps = (struct found_jump *)found->data;

	for (u32 first = 0, end = 0; first < found->len; first = end) {
		struct jump_table table = { jumps[first].table,
					    g_array_new(FALSE, FALSE, sizeof(u32)),
					    g_array_new(FALSE, FALSE, sizeof(u32)) };

		for (; end < found->len && jumps[end].table == table.address; end++)
			g_array_append_val(table.jumps, jumps[end].at);
		read_targets(ssa, jumps[first].target, jumps[first].load,
			     end < found->len ? jumps[end].table : UINT64_MAX, &table);
		if (table.targets->len)
			g_array_append_val(tables, table);
		else
			clear_table(&table);
	}
	return tables->len > known_count;
}
