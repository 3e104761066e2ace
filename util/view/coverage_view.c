// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/demangle.h"
#include "util/view/cells.h"
#include "util/view/views.h"

struct coverage_view {
	struct table *table;
	const struct coverage *coverage;
	enum audience audience;
	const char *group;
};

static double share_of(const struct coverage *coverage, u64 count)
{
	return percent_of((double)count, (double)(coverage->typed + coverage->unknown));
}

static void start_group(struct coverage_view *view, const char *group, const char *title)
{
	view->group = group;
	table_add_caption(view->table, ROW_RULE, cell_text(view->table, STYLE_HEADING, title));
}

static void add_count(struct coverage_view *view, const char *name, u64 count, const char *reason)
{
	struct table *table = view->table;
	struct cell *cell = table_add_row(table, NULL)->cells;

	if (view->audience == FOR_PROGRAMS) {
		*cell++ = cell_text(table, STYLE_PLAIN, view->group);
		*cell++ = cell_text(table, STYLE_PLAIN, name);
	}
	*cell++ = cell_integer(CELL_COUNT, count);
	*cell++ = cell_percent(share_of(view->coverage, count));
	if (view->audience == FOR_PEOPLE)
		*cell++ = cell_text(table, STYLE_PLAIN, name);
	*cell = cell_text(table, STYLE_DIM, reason);
}

/* Add a row for each count that is not zero, largest first. */
static void add_ranked(struct coverage_view *view, const u64 *counts, const char **names,
		       int length)
{
	g_autofree u64 *left = g_memdup2(counts, length * sizeof(*counts));

	for (;;) {
		int best = 0;

		for (int i = 1; i < length; i++)
			best = left[i] > left[best] ? i : best;
		if (!left[best])
			return;
		add_count(view, names[best], left[best], "");
		left[best] = 0;
	}
}

static void add_causes(struct coverage_view *view)
{
	const struct coverage *coverage = view->coverage;
	const char *evidence[VIA_COUNT], *reasons[REASON_COUNT];

	for (int i = 0; i < VIA_COUNT; i++)
		evidence[i] = evidence_name(i);
	for (int i = 0; i < REASON_COUNT; i++)
		reasons[i] = reason_name(i);
	if (coverage->typed)
		start_group(view, "via", "typed, by evidence");
	add_ranked(view, coverage->by_evidence, evidence, VIA_COUNT);
	if (coverage->unknown)
		start_group(view, "reason", "unknown, by reason");
	add_ranked(view, coverage->by_reason, reasons, REASON_COUNT);
}

static void add_worst(struct coverage_view *view, u32 count)
{
	const struct coverage *coverage = view->coverage;

	for (u32 i = 0; i < MIN(count, coverage->worst->len); i++) {
		const struct function_coverage *function =
			&g_array_index(coverage->worst, struct function_coverage, i);
		const struct symbol *symbol = image_symbol_at(coverage->image, function->entry);
		g_autofree char *name = symbol ? demangle(symbol->name, false)
					       : g_strdup_printf("%#" PRIx64, function->entry);

		if (!i)
			start_group(view, "function", "unknown, in the worst functions");
		add_count(view, name, function->unknown, reason_name(function->reason));
	}
}

static void add_totals(struct coverage_view *view, const char *path)
{
	const struct coverage *coverage = view->coverage;
	struct table *table = view->table;
	const char *problem = image_problem(coverage->image);
	double percent = share_of(coverage, coverage->typed);

	table_add_head(table, cell_printf(table, STYLE_HEADING,
					  "%s: %.1f%% typed (%s of %s accesses; %s in structs)",
					  path, percent, COUNT_TEXT(coverage->typed),
					  COUNT_TEXT(coverage->typed + coverage->unknown),
					  COUNT_TEXT(coverage->in_records)));
	table_add_head(
		table,
		cell_printf(table, STYLE_PLAIN,
			    "%s memory instructions in %s function%s, less %s stack operations",
			    COUNT_TEXT(coverage->memory_instructions),
			    COUNT_TEXT(coverage->function_count), plural(coverage->function_count),
			    COUNT_TEXT(coverage->stack_operations)));
	if (problem)
		table_add_head(table, cell_text(table, STYLE_NOTICE, problem));
	json_object_update_new(table->properties,
			       json_pack("{so sI sI sI sf sI sI sI}", "binary",
					 json_printable(path), "memory_instructions",
					 (json_int_t)coverage->memory_instructions,
					 "stack_operations", (json_int_t)coverage->stack_operations,
					 "typed", (json_int_t)coverage->typed, "percent", percent,
					 "unknown", (json_int_t)coverage->unknown,
					 "typed_in_records", (json_int_t)coverage->in_records,
					 "functions", (json_int_t)coverage->function_count));
	if (view->audience == FOR_PEOPLE)
		return;
	view->group = "total";
	add_count(view, "typed", coverage->typed, "");
	add_count(view, "unknown", coverage->unknown, "");
	add_count(view, "stack_operations", coverage->stack_operations, "");
	/* They are no part of what the percentages are shares of. */
	((struct row *)table->rows->pdata[table->rows->len - 1])->cells[3].kind = CELL_EMPTY;
}

struct table *view_coverage(const struct coverage *coverage, const char *path, u32 function_count,
			    enum audience audience)
{
	struct table *table = table_create();
	struct coverage_view view = { table, coverage, audience };

	if (audience == FOR_PROGRAMS) {
		table_add_column(table, "group", 0);
		table_add_column(table, "name", 0);
	}
	table_add_column(table, audience == FOR_PEOPLE ? "count" : "instructions", COLUMN_RIGHT);
	table_add_column(table, "percent", COLUMN_RIGHT);
	if (audience == FOR_PEOPLE)
		table_add_column(table, "", COLUMN_NAMES | COLUMN_INDENTED);
	table_add_column(table, audience == FOR_PEOPLE ? "" : "reason", COLUMN_OPTIONAL);
	add_totals(&view, path);
	add_causes(&view);
	add_worst(&view, function_count);
	return table;
}
