// SPDX-License-Identifier: GPL-2.0-or-later
/* The rows of `report`: by any keys, or else types that unfold into their members. */
#include "util/tui/screen.h"
#include "util/view/cells.h"

struct report_screen {
	struct screen screen;
	struct report_options options;
	struct histogram_order order;
	bool nests_members;
	struct histogram *histogram, *members;
};

static struct report_options member_options(const struct report_screen *report)
{
	struct report_options options = report->options;

	sort_keys_parse(&options.keys, "member", NULL);
	return options;
}

static void copy_row(struct table *table, const struct row *from, u8 depth)
{
	struct row *row = table_add_row(table, from->item);

	row->depth = depth;
	row->heat = from->heat;
	for (u32 i = 0; i < table->columns->len; i++) {
		struct cell cell = from->cells[i];

		/* The layout says more of loads and stores, and 80 columns need the room. */
		if (g_str_equal(table_column(table, i)->name, "op"))
			continue;
		row->cells[i] =
			cell.kind == CELL_TEXT ? cell_text(table, cell.style, cell.text) : cell;
	}
}

static struct type *row_record(const struct row *row)
{
	struct type *type = ((const struct histogram_row *)row->item)->values[0].type;

	return type && type_is_record(type) ? type : NULL;
}

/* The two tables have the same columns: the type's name is where "type.member" is. */
static void nest_members(struct table *types, const struct table *members)
{
	g_autoptr(GHashTable) by_type =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) rows = g_steal_pointer(&types->rows);

	for (guint i = 0; i < members->rows->len; i++) {
		struct type *type = row_record(members->rows->pdata[i]);

		if (!type)
			continue;
		if (!g_hash_table_contains(by_type, type))
			g_hash_table_insert(by_type, type, g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(by_type, type), members->rows->pdata[i]);
	}
	types->rows = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < rows->len; i++) {
		GPtrArray *own = g_hash_table_lookup(by_type, row_record(rows->pdata[i]));

		copy_row(types, rows->pdata[i], 0);
		for (guint j = 0; own && j < own->len; j++)
			copy_row(types, own->pdata[j], 1);
	}
	for (u32 i = 0; i < types->columns->len; i++) {
		if (table_column(members, i)->flags & COLUMN_MEMBERS)
			g_array_index(types->columns, struct column, i).flags |=
				COLUMN_MEMBERS | COLUMN_INDENTED;
	}
}

static struct table *build(struct screen *screen, GError **error)
{
	struct report_screen *report = (struct report_screen *)screen;
	struct browser *browser = screen->browser;
	struct report_options options = report->options;

	if (!report->histogram)
		report->histogram = report_histogram(browser->session, &options);
	report->order.metric = browser->metric;
	options.shows_samples |= browser->metric->counter == COUNTER_SAMPLES;
	struct table *table = view_report(report->histogram, &options, &report->order);

	if (report->nests_members) {
		options.keys = member_options(report).keys;
		if (!report->members)
			report->members = report_histogram(browser->session, &options);
		g_autoptr(table_t) members = view_report(report->members, &options, &report->order);

		nest_members(table, members);
	}
	view_add_summary(table, browser->session, browser->summary);
	if (sort_keys_find(&options.keys, "reason") >= 0)
		view_add_cures(table, browser->summary);
	return table;
}

/* Types open on the hottest that has a layout. An order that was asked for is read from its top. */
static const struct row *first_row(struct screen *screen)
{
	const GPtrArray *rows = screen->list.table->rows;

	for (guint i = 0; ((struct report_screen *)screen)->nests_members && i < rows->len; i++) {
		if (row_record(rows->pdata[i]))
			return rows->pdata[i];
	}
	return rows->len ? rows->pdata[0] : NULL;
}

/* The keys that @row has values for. */
static struct sort_keys keys_of(const struct report_screen *report, const struct histogram_row *row)
{
	struct sort_keys keys =
		report->nests_members ? member_options(report).keys : report->options.keys;

	keys.count = row->key_count;
	return keys;
}

static bool has_any_key(const struct sort_keys *keys, const char *const *names)
{
	for (u32 i = 0; i < keys->count; i++) {
		if (g_strv_contains(names, keys->at[i]->name))
			return true;
	}
	return false;
}

static struct type *subject(struct screen *screen, const struct row *row, char **member)
{
	const struct histogram_row *item = row->item;
	struct sort_keys keys = keys_of((struct report_screen *)screen, item);

	for (u32 i = 0; i < keys.count; i++) {
		struct type *type = keys.at[i]->kind == KEY_TYPE ? item->values[i].type : NULL;

		if (!type || !type_is_record(type))
			continue;
		if (item->hottest->target.type == type &&
		    has_any_key(&keys,
				(const char *[]){ "member", "offset", "typeoff", "typecln", NULL }))
			target_subject(screen->browser->session, &item->hottest->target, member);
		return type;
	}
	return NULL;
}

struct breakdown {
	struct sort_keys keys;
	const struct histogram_row *row;
	struct histogram *users;
};

static void add_if_in_row(const struct hit *hit, void *context)
{
	struct breakdown *breakdown = context;

	for (u32 i = 0; i < breakdown->keys.count; i++) {
		struct key_value value =
			breakdown->keys.at[i]->value(breakdown->users->session, hit);

		if (memcmp(&value, &breakdown->row->values[i], sizeof(value)) != 0)
			return;
	}
	histogram_add(breakdown->users, hit);
}

static struct histogram *users(struct screen *screen, const struct row *row,
			       struct histogram **made)
{
	struct session *session = screen->browser->session;
	struct breakdown breakdown = { keys_of((struct report_screen *)screen, row->item),
				       row->item };
	struct sort_keys keys = { 0 };

	sort_keys_parse(&keys, "sym,type,member,reason", NULL);
	breakdown.users = histogram_create(session, &keys);
	session_visit(session, add_if_in_row, &breakdown);
	return *made = breakdown.users;
}

static struct screen *open_users(struct screen *screen, const struct row *row)
{
	const struct histogram_row *item = row->item;
	struct sort_keys keys = keys_of((struct report_screen *)screen, item);
	struct cell title = cell_of_key(screen->list.table, keys.at[0], &item->values[0]);
	char buffer[CELL_BUFFER_SIZE];

	return users_screen_create(screen, row, cell_format(title, FOR_PEOPLE, buffer));
}

static const char *function(struct screen *screen, const struct row *row)
{
	const struct histogram_row *item = row->item;
	struct sort_keys keys = keys_of((struct report_screen *)screen, item);

	if (!has_any_key(&keys, (const char *[]){ "sym", "symoff", "srcline", "ip", NULL }))
		return NULL;
	return session_symbol(screen->browser->session, item->hottest);
}

static struct screen *enter(struct screen *screen, const struct row *row, GError **error)
{
	const struct histogram_row *item = row->item;
	g_autofree char *member = NULL;
	struct type *type = subject(screen, row, &member);

	if (function(screen, row))
		return code_screen_at(screen->browser, item->hottest, error);
	if (type)
		return layout_screen_create(screen->browser, type, member);
	return open_users(screen, row);
}

/* The types are the rows at the top level here. */
static struct screen *step(struct screen *screen, int direction, GError **error)
{
	struct list *list = &screen->list;

	for (int i = MIN(list->cursor, (int)list->lines->len) + direction;
	     i >= 0 && i < (int)list->lines->len; i += direction) {
		const struct outline_line *line = list->lines->pdata[i];

		if (!line->row->depth) {
			list_select(list, line->row);
			break;
		}
	}
	return NULL;
}

static void forget(struct screen *screen)
{
	struct report_screen *report = (struct report_screen *)screen;

	g_clear_pointer(&report->histogram, histogram_destroy);
	g_clear_pointer(&report->members, histogram_destroy);
}

struct screen *report_screen_create(struct browser *browser, const struct report_options *options,
				    const struct histogram_order *order)
{
	static const struct screen_ops ops = {
		.hints = "Enter open  e unfold  / search  m metric  o order",
		.is_overview = true,
		.build = build,
		.first_row = first_row,
		.enter = enter,
		.subject = subject,
		.function = function,
		.step = step,
		.users = users,
		.forget = forget,
	};
	struct report_screen *report = screen_create(sizeof(*report), &ops, browser,
						     options->keys.count ? "report" : "types");

	report->screen.list.outline.identify = identify_by_keys;
	report->options = *options;
	report->options.max_rows = 0;
	report->order = *order;
	report->nests_members = !options->keys.count;
	if (report->nests_members) {
		report->options.is_hierarchy = false;
		sort_keys_parse(&report->options.keys, "type", NULL);
	}
	if (!options->is_hierarchy)
		outline_set_all_folds(&report->screen.list.outline, FOLD_CLOSED);
	return &report->screen;
}
