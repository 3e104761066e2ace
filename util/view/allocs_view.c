// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/allocs_view.h"

#include "util/base/error.h"
#include "util/image/demangle.h"
#include "util/report/alloc_list.h"
#include "util/view/cells.h"

/* People get no more of a stack than this. */
#define FRAMES_SHOWN 12
/* A site with less of the bytes is not worth installing debug info for. */
#define CURE_PERCENT 5

enum figure_use {
	IN_SITES = 1 << 0,
	IN_LEAKS = 1 << 1,
	IN_BOTH = IN_SITES | IN_LEAKS,
};

/* The columns of numbers, in the order that programs get them. */
static const struct figure {
	const char *name;
	size_t offset; /* in struct alloc_entry */
	enum figure_use use;
} figures[] = {
	{ "allocations", offsetof(struct alloc_entry, counts.allocations), IN_BOTH },
	{ "bytes", offsetof(struct alloc_entry, counts.bytes), IN_BOTH },
	{ "live_bytes", offsetof(struct alloc_entry, counts.live_bytes), IN_BOTH },
	{ "samples", offsetof(struct alloc_entry, samples), IN_SITES },
	{ "peak_bytes", offsetof(struct alloc_entry, peak_bytes), IN_SITES },
	{ "live_objects", offsetof(struct alloc_entry, counts.live_objects), IN_BOTH },
	{ "unsure_bytes", offsetof(struct alloc_entry, counts.unsure_bytes), IN_SITES },
};

struct allocs_view {
	struct session *session;
	struct table *table;
	enum figure_use use;
	const struct figure *order;
	struct alloc_counts total;
};

static u64 figure_value(const struct figure *figure, const struct alloc_entry *entry)
{
	return *(const u64 *)((const char *)entry + figure->offset);
}

static bool choose_order(struct allocs_view *view, const char *name, GError **error)
{
	static const struct figure by_weight = { "percent", offsetof(struct alloc_entry, weight) };
	g_autoptr(GString) names = g_string_new(view->use == IN_SITES ? " percent" : "");

	if (view->use == IN_SITES && g_str_equal(name, by_weight.name))
		view->order = &by_weight;
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
		if (!(figures[i].use & view->use))
			continue;
		if (g_str_equal(name, figures[i].name))
			view->order = &figures[i];
		g_string_append_printf(names, " %s", figures[i].name);
	}
	return view->order ||
	       error_usage(error, "cannot order by '%s'; the columns are:%s", name, names->str);
}

static const char *entry_type_name(const struct alloc_entry *entry)
{
	return entry->site->type ? type_name(entry->site->type) : outcome_name(OUTCOME_UNKNOWN);
}

static int largest_first(u64 a, u64 b)
{
	return (a < b) - (a > b);
}

static int compare_entries(const void *left, const void *right, void *order)
{
	const struct alloc_entry *a = *(void *const *)left, *b = *(void *const *)right;
	int result = largest_first(figure_value(order, a), figure_value(order, b));

	result = result ?: largest_first(a->counts.bytes, b->counts.bytes);
	result = result ?: strcmp(a->site->name, b->site->name);
	result = result ?: strcmp(entry_type_name(a), entry_type_name(b));
	for (u32 i = 0; !result && a->stack && i < MIN(a->stack->depth, b->stack->depth); i++)
		result = largest_first(a->stack->frames[i].address, b->stack->frames[i].address);
	return result;
}

static void add_note(struct table *table, struct cell line)
{
	table_add_head(table, line);
	json_array_append_new(json_object_get(table->properties, "notes"), json_string(line.text));
}

#define NOTE(table, ...) add_note(table, cell_printf(table, STYLE_NOTICE, __VA_ARGS__))

static void add_missed(struct table *table, const struct missed_programs *missed)
{
	g_auto(GStrv) sentences = missed_programs_describe(missed);
	json_t *list = json_array();

	for (char **sentence = sentences; *sentence; sentence++)
		NOTE(table, "%s", *sentence);
	for (size_t miss = 0; miss < ALLOC_MISS_COUNT; miss++) {
		GTreeNode *node =
			missed->counts[miss] ? g_tree_node_first(missed->counts[miss]) : NULL;

		for (; node; node = g_tree_node_next(node))
			json_array_append_new(
				list,
				json_pack("{ss ss sI}", "program", g_tree_node_key(node), "cause",
					  alloc_miss_name(miss), "processes",
					  (json_int_t)GPOINTER_TO_SIZE(g_tree_node_value(node))));
	}
	json_object_set_new(table->properties, "missed", list);
}

static void add_notes(struct allocs_view *view)
{
	const struct alloc_totals *totals = &view->session->allocs->totals;
	u64 lost = totals->lost_in_user + (totals->has_kernel ? totals->lost_in_kernel : 0);
	struct table *table = view->table;

	json_object_set_new(table->properties, "lost", json_integer((json_int_t)lost));
	json_object_set_new(table->properties, "notes", json_array());
	add_missed(table, &view->session->allocs->missed);
	if (lost)
		NOTE(table, "%s event%s lost or unreadable, so counts are too low%s",
		     COUNT_TEXT(lost), lost == 1 ? " was" : "s were",
		     totals->lost_in_user ? "" : "; record again with a larger -m");
	if (totals->lacks_kernel_frees)
		NOTE(table,
		     "the recording lacks some of the kernel's frees; record with -a --allocs for all");
	else if (totals->has_kernel && view->use == IN_LEAKS)
		NOTE(table,
		     "the kernel's objects may be cached or in use, and it traces no bulk frees: these are only suspects");
	if (view->total.unsure_objects)
		NOTE(table,
		     "%s bytes in %s object%s may have been freed unseen, and do not count as live",
		     COUNT_TEXT(view->total.unsure_bytes), COUNT_TEXT(view->total.unsure_objects),
		     plural(view->total.unsure_objects));
	if (totals->unfinished)
		NOTE(table, "%s process%s outlasted the recording, and may have freed more later",
		     COUNT_TEXT(totals->unfinished), totals->unfinished == 1 ? "" : "es");
	if (!view->total.allocations && !totals->peak_bytes && !view->session->allocs->missed.total)
		NOTE(table,
		     "no allocation was recorded, or none passes the filters; a static program cannot be followed");
}

/* Say what to install or rebuild, if that would give the largest untyped site a type. */
static void add_cure(struct allocs_view *view, const GPtrArray *sites)
{
	const struct alloc_entry *worst = NULL;

	for (guint i = 0; i < sites->len; i++) {
		const struct alloc_entry *entry = sites->pdata[i];

		if (!entry->site->type && entry->site->image && image_problem(entry->site->image) &&
		    (!worst || entry->counts.bytes > worst->counts.bytes))
			worst = entry;
	}
	if (worst &&
	    percent_of((double)worst->counts.bytes, (double)view->total.bytes) >= CURE_PERCENT)
		NOTE(view->table, "%s", image_problem(worst->site->image));
}

static void add_head(struct allocs_view *view, const struct alloc_list *list, bool is_all)
{
	const struct alloc_counts *total = &list->total;
	u64 peak = view->session->allocs->totals.peak_bytes;
	struct table *table = view->table;
	/* Sites peak at different moments, so there is none for a choice of them. */
	g_autofree char *peak_text =
		is_all ? g_strdup_printf("; %s at the peak", COUNT_TEXT(peak)) : g_strdup("");

	table_add_head(table,
		       cell_printf(table, STYLE_HEADING,
				   "%s allocation%s at %s site%s, of %s bytes%s",
				   COUNT_TEXT(total->allocations), plural(total->allocations),
				   COUNT_TEXT(list->sites->len), plural(list->sites->len),
				   COUNT_TEXT(total->bytes), peak_text));
	table_add_head(table,
		       cell_printf(table, STYLE_PLAIN, "never freed: %s bytes in %s object%s%s",
				   COUNT_TEXT(total->live_bytes), COUNT_TEXT(total->live_objects),
				   plural(total->live_objects),
				   view->use == IN_SITES && total->live_objects
					   ? " (by stack: allocs --leaks)"
					   : ""));
	json_object_update_new(table->properties,
			       json_pack("{sI sI sI sI sI}", "allocations",
					 (json_int_t)total->allocations, "bytes",
					 (json_int_t)total->bytes, "live_bytes",
					 (json_int_t)total->live_bytes, "live_objects",
					 (json_int_t)total->live_objects, "unsure_bytes",
					 (json_int_t)total->unsure_bytes));
	if (is_all)
		json_object_set_new(table->properties, "peak_bytes",
				    json_integer((json_int_t)peak));
	add_notes(view);
	add_cure(view, list->sites);
}

/* The names of the frames, inlined ones too, innermost first. They are interned. */
static GPtrArray *name_frames(struct session *session, const struct alloc_stack *stack)
{
	GPtrArray *names = g_ptr_array_new();

	for (u32 i = 0; i < stack->depth; i++) {
		struct code_address frame = stack->frames[i];
		size_t count = 0;
		const struct source_frame *inlined =
			frame.image ? source_frames_at(session->sources, frame.image,
						       frame.address - 1, &count)
				    : NULL;

		for (size_t j = 0; j + 1 < count; j++) {
			g_autofree char *function =
				demangle(inlined[j].function ?: "[unknown]", false);

			g_ptr_array_add(names,
					(char *)session_printf(
						session, "%s %s", function,
						session_line_name(session, &inlined[j].line)));
		}
		g_ptr_array_add(names, (char *)session_frame_name(session, frame));
	}
	return names;
}

static double sample_share(const struct allocs_view *view, const struct alloc_entry *entry)
{
	return percent_of((double)entry->weight,
			  (double)view->session->metrics.totals[COUNTER_WEIGHT]);
}

static void add_program_columns(struct allocs_view *view)
{
	table_add_column(view->table, "site", 0);
	table_add_column(view->table, "type", 0);
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
		if (figures[i].use & view->use)
			table_add_column(view->table, figures[i].name, COLUMN_RIGHT);
	}
	table_add_column(view->table, view->use == IN_SITES ? "percent" : "stack", 0);
}

static void add_program_row(struct allocs_view *view, const struct alloc_entry *entry)
{
	struct table *table = view->table;
	struct cell *cell = table_add_row(table, entry->stack ? NULL : entry->site)->cells;

	*cell++ = cell_text(table, STYLE_PLAIN, entry->site->name);
	*cell++ = cell_text(table, STYLE_PLAIN, entry_type_name(entry));
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
		if (figures[i].use & view->use)
			*cell++ = cell_integer(CELL_COUNT, figure_value(&figures[i], entry));
	}
	if (!entry->stack) {
		*cell = cell_percent(sample_share(view, entry));
		return;
	}
	g_autoptr(GPtrArray) names = name_frames(view->session, entry->stack);

	g_ptr_array_add(names, NULL);
	g_autofree char *stack = g_strjoinv(";", (char **)names->pdata);

	*cell = cell_text(table, STYLE_PLAIN, stack);
}

static struct cell cell_of_type(struct table *table, const struct alloc_entry *entry)
{
	struct type *type = entry->site->type;

	return type ? cell_text(table, STYLE_NAME, type_display_name(type))
		    : cell_text(table, STYLE_DIM, entry_type_name(entry));
}

static void add_site_columns(struct allocs_view *view)
{
	table_add_column(view->table, "samples", COLUMN_RIGHT);
	table_add_column(view->table, "count", COLUMN_RIGHT);
	table_add_column(view->table, "bytes", COLUMN_RIGHT);
	table_add_column(view->table, "peak", COLUMN_RIGHT | COLUMN_OPTIONAL);
	table_add_column(view->table, "live", COLUMN_RIGHT);
	table_add_column(view->table, "type", COLUMN_NAMES);
	table_add_column(view->table, "site", COLUMN_NAMES);
}

static void add_site_row(struct allocs_view *view, const struct alloc_entry *entry)
{
	struct row *row = table_add_row(view->table, entry->site);
	struct cell *cell = row->cells;

	row->heat = (float)sample_share(view, entry);
	*cell = cell_integer(CELL_COUNT, entry->samples);
	cell++->style = style_for_heat(row->heat);
	*cell++ = cell_integer(CELL_COUNT, entry->counts.allocations);
	*cell++ = cell_integer(CELL_COUNT, entry->counts.bytes);
	*cell++ = cell_integer(CELL_COUNT, entry->peak_bytes);
	*cell++ = cell_integer(CELL_COUNT, entry->counts.live_bytes);
	*cell++ = cell_of_type(view->table, entry);
	*cell = cell_text(view->table, STYLE_PLAIN, entry->site->name);
}

static void add_leak_columns(struct allocs_view *view)
{
	table_add_column(view->table, "bytes", COLUMN_RIGHT);
	table_add_column(view->table, "objects", COLUMN_RIGHT);
	table_add_column(view->table, "type, and the stack that allocated it",
			 COLUMN_NAMES | COLUMN_INDENTED);
}

static void add_frame_row(struct table *table, struct cell name)
{
	struct row *row = table_add_row(table, NULL);

	row->depth = 1;
	row->cells[2] = name;
}

static void add_leak_rows(struct allocs_view *view, const struct alloc_entry *entry)
{
	g_autoptr(GPtrArray) names = name_frames(view->session, entry->stack);
	struct table *table = view->table;
	struct row *row = table_add_row(table, NULL);

	row->heat =
		(float)percent_of((double)entry->counts.live_bytes, (double)view->total.live_bytes);
	row->cells[0] = cell_integer(CELL_COUNT, entry->counts.live_bytes);
	row->cells[1] = cell_integer(CELL_COUNT, entry->counts.live_objects);
	row->cells[2] = cell_of_type(table, entry);
	for (guint i = 0; i < MIN(names->len, FRAMES_SHOWN); i++) {
		bool is_site = names->pdata[i] == entry->site->name;

		add_frame_row(table,
			      cell_text(table, is_site ? STYLE_PLAIN : STYLE_DIM, names->pdata[i]));
	}
	if (names->len > FRAMES_SHOWN)
		add_frame_row(table, cell_printf(table, STYLE_DIM, "and %u more",
						 names->len - FRAMES_SHOWN));
}

static struct table *make_view(struct session *session, const struct allocs_options *options,
			       enum figure_use use, GError **error)
{
	struct allocs_view view = { session, .use = use };
	bool is_of_sites = use == IN_SITES;

	if (!choose_order(&view, options->order ?: is_of_sites ? "percent" : "live_bytes", error))
		return NULL;
	g_autoptr(alloc_list_t) list =
		alloc_list_create(session, options->type, options->type_name, error);

	if (!list)
		return NULL;
	GPtrArray *entries = is_of_sites ? list->sites : list->leaks;
	guint shown = MIN(entries->len, options->max_rows ?: entries->len);
	void (*add_rows)(struct allocs_view *, const struct alloc_entry *) = add_program_row;

	view.table = table_create();
	view.total = list->total;
	add_head(&view, list, !options->type && !options->type_name);
	if (options->audience == FOR_PROGRAMS) {
		add_program_columns(&view);
	} else {
		(is_of_sites ? add_site_columns : add_leak_columns)(&view);
		add_rows = is_of_sites ? add_site_row : add_leak_rows;
	}
	g_ptr_array_sort_with_data(entries, compare_entries, (void *)view.order);
	for (guint i = 0; i < shown; i++)
		add_rows(&view, entries->pdata[i]);
	if (shown < entries->len)
		table_add_foot(view.table,
			       cell_printf(view.table, STYLE_DIM, "and %s more; --top 0 shows all",
					   COUNT_TEXT(entries->len - shown)));
	return view.table;
}

struct table *view_allocs(struct session *session, const struct allocs_options *options,
			  GError **error)
{
	return make_view(session, options, IN_SITES, error);
}

struct table *view_leaks(struct session *session, const struct allocs_options *options,
			 GError **error)
{
	return make_view(session, options, IN_LEAKS, error);
}
