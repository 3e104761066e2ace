// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/cells.h"
#include "util/view/explanation_view.h"
#include "util/view/views.h"
#include "util/view/watch_view.h"

/* So many instructions on each side of a hot one stay when the rest is left out. */
#define CONTEXT_INSTRUCTIONS 4

struct listing_view {
	struct table *table;
	struct listing *listing;
	const struct listing_options *options;
	const struct metric *accesses; /* or NULL */
	struct source_line line;       /* the last one shown */
};

static double heat_of(const struct listing_view *view, const u64 *counters)
{
	u32 counter = view->options->metric->counter;

	return counters ? percent_of((double)counters[counter],
				     (double)view->listing->totals[counter])
			: 0;
}

static bool is_counted(const struct listing_view *view, const u64 *counters)
{
	return view->accesses && counters && counters[view->accesses->counter];
}

static void add_columns(struct listing_view *view)
{
	static const char *const names[] = { "sym",    "address", "instruction", "srcline", "type",
					     "offset", "member",  "variable",	 "reason" };
	struct table *table = view->table;

	if (view->options->audience == FOR_PEOPLE) {
		table_add_column(table, "percent", COLUMN_RIGHT);
		table_add_column(table, "offset", COLUMN_RIGHT);
		table_add_column(table, "instruction", COLUMN_NAMES | COLUMN_INDENTED);
		table_add_column(table, "access", COLUMN_NAMES | COLUMN_MEMBERS);
		if (view->accesses)
			table_add_column(
				table,
				watch_heading(&view->listing->session->metrics, table, "accesses"),
				COLUMN_RIGHT);
		return;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		table_add_column(table, names[i], 0);
	if (view->options->explanation)
		table_add_explanation_columns(table);
	else
		table_add_metric_columns(table, &view->listing->session->metrics);
}

/* Fill the columns that name the instruction and its target, and return the cell after. */
static struct cell *fill_for_programs(struct listing_view *view, const struct listing_entry *entry,
				      struct target target, struct cell *cell)
{
	struct session *session = view->listing->session;
	struct table *table = view->table;

	*cell++ = cell_text(table, STYLE_PLAIN, view->listing->name);
	*cell++ = cell_integer(CELL_ADDRESS, entry->instruction->address);
	*cell++ = cell_text(table, STYLE_PLAIN,
			    target.access == entry->target.access ? entry->text : "");
	*cell++ = cell_text(table, STYLE_PLAIN, session_line_name(session, &entry->line));
	*cell++ = cell_text(table, STYLE_PLAIN, target_type_name(&target));
	if (target.type && !span_is_choice(&target.access->span))
		*cell = cell_integer(CELL_NUMBER, target.access->span.offset);
	cell++;
	*cell++ = cell_text(table, STYLE_PLAIN, session_member(session, &target));
	*cell++ = cell_text(table, STYLE_PLAIN, session_variable(session, &target));
	*cell++ = cell_text(table, STYLE_PLAIN, reason_name(target.access->reason));
	return cell;
}

/* "+0x1c" for an address in the function's own symbol, else "name+0x1c", or NULL. */
static char *place_name(struct listing_view *view, u64 address)
{
	const struct function *function = view->listing->function;
	const struct symbol *symbol = image_symbol_at(function->image, address);

	if (!symbol)
		return NULL;
	if (symbol->address == function->entry)
		return g_strdup_printf("+0x%" PRIx64, address - symbol->address);
	const char *name = session_symbol_at(view->listing->session, function->image, address);

	if (g_str_has_prefix(name, view->listing->name) && name[strlen(view->listing->name)] == '.')
		name += strlen(view->listing->name);
	if (address == symbol->address)
		return g_strdup(name);
	return g_strdup_printf("%s+0x%" PRIx64, name, address - symbol->address);
}

/* The disassembly, with a jump's or a call's target named as the offset column names it. */
static struct cell instruction_cell(struct listing_view *view, const struct listing_entry *entry)
{
	u64 target = entry->instruction->target;
	g_autofree char *name = target ? place_name(view, target) : NULL;
	const char *last = strrchr(entry->text, ' ');

	if (name && last && g_ascii_strtoull(last + 1 + (last[1] == '#'), NULL, 16) == target)
		return cell_printf(view->table, STYLE_PLAIN, "%.*s %s", (int)(last - entry->text),
				   entry->text, name);
	return cell_text(view->table, STYLE_PLAIN, entry->text);
}

static void fill_for_people(struct listing_view *view, const struct listing_entry *entry,
			    struct row *row)
{
	const struct access *access = entry->target.access;
	u64 address = entry->instruction->address;
	g_autofree char *place = place_name(view, address);

	row->cells[1] = place ? cell_text(view->table, STYLE_DIM, place)
			      : cell_integer(CELL_ADDRESS, address);
	row->cells[2] = instruction_cell(view, entry);
	/* That a push is a stack operation, or that an add touches nothing, goes without saying. */
	if (access->outcome != OUTCOME_NO_ACCESS && !access->operand.is_stack)
		row->cells[3] = cell_of_target(view->table, view->listing->session, entry->target);
}

static void add_source(struct listing_view *view, const struct listing_entry *entry)
{
	struct session *session = view->listing->session;

	if (!entry->line.number ||
	    (entry->line.path == view->line.path && entry->line.number == view->line.number))
		return;
	view->line = entry->line;
	g_autofree char *text = g_strdup(
		source_text(session->sources, view->listing->function->image, &entry->line) ?: "");

	g_strstrip(g_strdelimit(text, "\t", ' '));
	g_autofree char *place =
		g_strconcat(session_line_name(session, &entry->line), *text ? "  " : "", NULL);

	table_add_caption(view->table, ROW_CAPTION,
			  cell_with_source(view->table, STYLE_DIM, place, text));
}

static void add_row(struct listing_view *view, const struct listing_entry *entry, bool is_stray)
{
	const u64 *counters = is_stray ? entry->stray_counters : entry->counters;
	struct target target = is_stray ? *entry->stray_target : entry->target;
	struct row *row = table_add_row(view->table, entry);
	double heat = heat_of(view, counters);

	row->depth = 1;
	row->heat = (float)heat;
	if (view->options->audience == FOR_PROGRAMS) {
		cells_of_metrics(fill_for_programs(view, entry, target, row->cells),
				 &view->listing->session->metrics, counters);
		return;
	}
	if (heat > 0)
		row->cells[0] = cell_percent(heat);
	if (is_counted(view, counters))
		row->cells[view->table->columns->len - 1] =
			cell_of_metric(&view->listing->session->metrics, view->accesses, counters);
	if (is_stray) {
		row->cells[2] = cell_text(view->table, STYLE_DIM, "(on the way here)");
		row->cells[3] = cell_of_target(view->table, view->listing->session, target);
	} else {
		fill_for_people(view, entry, row);
	}
}

static char *place_or_address(struct listing_view *view, u64 address)
{
	return place_name(view, address) ?: g_strdup_printf("%#" PRIx64, address);
}

static void explain_for_people(struct listing_view *view, const struct explained_access *access)
{
	g_autofree char *base = place_or_address(view, access->base_address);

	for (u32 i = 0; i < access->claim_count; i++) {
		g_autofree char *place = place_or_address(view, access->claims[i].address);

		table_add_claim(view->table, &access->claims[i], place);
	}
	table_add_decision(view->table, access, base);
}

static void explain_for_programs(struct listing_view *view, const struct listing_entry *entry,
				 const struct explained_access *access)
{
	for (u32 i = 0; i < MAX(access->claim_count, 1); i++) {
		struct row *row = table_add_row(view->table, entry);

		cells_of_explanation(view->table,
				     fill_for_programs(view, entry, entry->target, row->cells),
				     access, access->claim_count ? &access->claims[i] : NULL);
	}
}

static void add_instruction(struct listing_view *view, u32 index)
{
	const struct listing_entry *entry = &view->listing->entries[index];
	const struct mem_operand *operand = &entry->target.access->operand;
	const struct explanation *explanation = view->options->explanation;
	bool is_for_people = view->options->audience == FOR_PEOPLE;

	if (is_for_people || !explanation) {
		if (entry->stray_counters)
			add_row(view, entry, true);
		if (is_for_people)
			add_source(view, entry);
		add_row(view, entry, false);
	}
	if (!explanation || entry->target.access->outcome == OUTCOME_NO_ACCESS ||
	    entry->target.access->reason == REASON_UNDECODED || operand->is_stack)
		return;
	if (is_for_people)
		explain_for_people(view, &explanation->accesses[index]);
	else
		explain_for_programs(view, entry, &explanation->accesses[index]);
}

static bool is_shown(const struct listing_view *view, u32 index)
{
	u32 end = MIN(index + CONTEXT_INSTRUCTIONS + 1, view->listing->function->count);

	for (u32 i = index - MIN(index, CONTEXT_INSTRUCTIONS); i < end; i++) {
		const struct listing_entry *entry = &view->listing->entries[i];

		if (heat_of(view, entry->counters) + heat_of(view, entry->stray_counters) >=
			    view->options->percent_limit ||
		    is_counted(view, entry->counters))
			return true;
	}
	return false;
}

/* Put one line in place of the instructions that are left out from @first on. Returns the next. */
static u32 skip_cold(struct listing_view *view, u32 first)
{
	u32 next = first;
	double heat = 0;

	for (; next < view->listing->function->count && !is_shown(view, next); next++)
		heat += heat_of(view, view->listing->entries[next].counters) +
			heat_of(view, view->listing->entries[next].stray_counters);
	if (next > first) {
		table_add_caption(view->table, ROW_RULE,
				  cell_printf(view->table, STYLE_DIM, "%s instruction%s, %s",
					      COUNT_TEXT(next - first), plural(next - first),
					      heat > 0 ? PERCENT_TEXT(heat) : "no samples"));
		view->line = (struct source_line){ 0 };
	}
	return next;
}

struct table *view_listing(struct listing *listing, const struct listing_options *options)
{
	const struct function *function = listing->function;
	struct table *table = table_create();
	struct listing_view view = { table, listing, options,
				     metrics_accesses(&listing->session->metrics) };
	bool is_cut = false;

	table_add_head(table, cell_printf(table, STYLE_HEADING, "%s   %s   %s instruction%s",
					  listing->name, image_name(function->image),
					  COUNT_TEXT(function->count), plural(function->count)));
	json_object_update_new(table->properties,
			       json_pack("{so so}", "sym", json_printable(listing->name), "dso",
					 json_printable(image_name(function->image))));
	table_add_share(table, &listing->session->metrics, options->metric, listing->totals);
	add_columns(&view);
	for (u32 i = 0; i < function->count;) {
		u32 next = skip_cold(&view, i);

		is_cut |= next > i;
		if (next == i)
			add_instruction(&view, i);
		i = MAX(next, i + 1);
	}
	if (options->explanation)
		table_add_foot(
			table,
			cell_text(
				table, STYLE_DIM,
				"* the chosen claim   - another claim   = why; see datatype-prof-annotate(1)"));
	if (is_cut)
		table_add_foot(table, cell_text(table, STYLE_DIM,
						"--percent-limit 0 shows every instruction"));
	return table;
}
