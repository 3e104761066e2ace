// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/outline.h"

/* A row with all that is below it. */
struct branch {
	guint first, end; /* indexes of rows */
	struct cell key;
};

void outline_init(struct outline *outline)
{
	*outline =
		(struct outline){ .folds = g_hash_table_new(NULL, NULL), .order = ORDER_OF_TABLE };
}

void outline_deinit(struct outline *outline)
{
	g_hash_table_unref(outline->folds);
}

const void *outline_identity(const struct outline *outline, const struct row *row)
{
	if (!row->item)
		return outline->identify_bare ? outline->identify_bare(outline->table, row) : row;
	return outline->identify ? outline->identify(row) : row->item;
}

enum fold outline_fold(const struct outline *outline, const void *identity)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(outline->folds, identity)) ?: outline->fold_all;
}

void outline_set_fold(struct outline *outline, const void *identity, enum fold fold)
{
	g_hash_table_insert(outline->folds, (void *)identity, GUINT_TO_POINTER(fold));
}

void outline_set_all_folds(struct outline *outline, enum fold fold)
{
	g_hash_table_remove_all(outline->folds);
	outline->fold_all = fold;
}

static const struct row *row_at(const struct outline *outline, guint index)
{
	return outline->table->rows->pdata[index];
}

/* Past the last row of cells that is below the one at @first. */
static guint branch_end(const struct outline *outline, guint first)
{
	const struct row *top = row_at(outline, first);
	guint end = first + 1;

	for (guint i = end; top->kind == ROW_CELLS && i < outline->table->rows->len; i++) {
		if (row_at(outline, i)->kind != ROW_CELLS)
			continue;
		if (row_at(outline, i)->depth <= top->depth)
			break;
		end = i + 1;
	}
	return end;
}

/* A row that leaves its figures to those below it is worth their sum. */
static struct cell branch_key(const struct outline *outline, guint first, guint end)
{
	const struct row *row = row_at(outline, first);
	struct cell key = { CELL_EMPTY };

	if (outline->order == ORDER_OF_TABLE)
		return cell_integer(CELL_NUMBER, first);
	if (outline->order != ORDER_BY_HEAT)
		key = row->cells[outline->order];
	else if (row->heat > 0)
		key = cell_percent(row->heat);
	if (key.kind != CELL_EMPTY)
		return key;
	for (guint i = first + 1, next; i < end; i = next) {
		next = branch_end(outline, i);
		if (row_at(outline, i)->kind != ROW_CELLS)
			continue;
		struct cell part = branch_key(outline, i, next);

		if (part.kind == CELL_PERCENT)
			key = cell_percent((key.kind == CELL_PERCENT ? key.real : 0) + part.real);
	}
	return key;
}

/* Amounts go from the largest, names and places from the smallest. */
static int compare_cells(struct cell a, struct cell b)
{
	char left[CELL_BUFFER_SIZE], right[CELL_BUFFER_SIZE];

	if (a.kind == b.kind && (a.kind == CELL_PERCENT || a.kind == CELL_REAL))
		return (a.real < b.real) - (a.real > b.real);
	if (a.kind == b.kind && a.kind == CELL_COUNT)
		return (a.number < b.number) - (a.number > b.number);
	if (a.kind == b.kind && a.kind == CELL_ADDRESS)
		return (a.number > b.number) - (a.number < b.number);
	return strverscmp(cell_format(a, FOR_PEOPLE, left), cell_format(b, FOR_PEOPLE, right));
}

static int compare_branches(const void *left, const void *right, void *context)
{
	const struct branch *a = left, *b = right;
	const struct outline *outline = context;

	if (a->key.kind == CELL_EMPTY || b->key.kind == CELL_EMPTY)
		return (a->key.kind == CELL_EMPTY) - (b->key.kind == CELL_EMPTY);
	return outline->is_reversed ? compare_cells(b->key, a->key) : compare_cells(a->key, b->key);
}

static void add_lines(const struct outline *outline, GArray *lines, guint first, guint end,
		      bool is_hidden)
{
	bool is_sorted = outline->order != ORDER_OF_TABLE || outline->is_reversed;
	g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(struct branch));

	for (guint next; first < end; first = next) {
		next = branch_end(outline, first);
		if (is_sorted && row_at(outline, first)->kind != ROW_CELLS)
			continue;
		struct branch branch = { first, next, branch_key(outline, first, next) };

		g_array_append_val(branches, branch);
	}
	if (is_sorted)
		g_array_sort_with_data(branches, compare_branches, (void *)outline);
	for (guint i = 0; i < branches->len; i++) {
		struct branch branch = g_array_index(branches, struct branch, i);
		struct outline_line line = { row_at(outline, branch.first), FOLD_NONE, is_hidden };
		bool has_rows_below = branch.end > branch.first + 1;

		if (has_rows_below)
			line.fold = outline_fold(outline, outline_identity(outline, line.row))
					    ?: FOLD_OPEN;
		else if (outline->has_more && outline->has_more(line.row))
			line.fold = FOLD_CLOSED;
		g_array_append_val(lines, line);
		if (has_rows_below)
			add_lines(outline, lines, branch.first + 1, branch.end,
				  is_hidden || line.fold == FOLD_CLOSED);
	}
}

GArray *outline_lines(const struct outline *outline)
{
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct outline_line));

	add_lines(outline, lines, 0, outline->table->rows->len, false);
	return lines;
}

static bool reorders(const struct outline *outline)
{
	g_autoptr(GArray) lines = outline_lines(outline);
	guint next = 0;

	for (guint i = 0; i < outline->table->rows->len; i++) {
		if (row_at(outline, i)->kind == ROW_CELLS &&
		    row_at(outline, i) != g_array_index(lines, struct outline_line, next++).row)
			return true;
	}
	return false;
}

void outline_next_order(struct outline *outline)
{
	outline->is_reversed = false;
	while (++outline->order < (int)outline->table->columns->len) {
		if (*outline_order_name(outline) && reorders(outline))
			return;
	}
	outline->order = ORDER_OF_TABLE;
}

const char *outline_order_name(const struct outline *outline)
{
	if (outline->order < 0)
		return outline->order == ORDER_BY_HEAT ? "heat" : NULL;
	return table_column(outline->table, outline->order)->name;
}
