// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/log.h"
#include "util/view/advice_views.h"
#include "util/view/cells.h"
#include "util/view/html_data.h"

#define OVERVIEW_ROWS 100
#define OWNERS_PART_OF_ROOM 16

struct report {
	struct session *session;
	const struct histogram_order *order;
	struct instances *instances;
	const struct sharing *sharing;
	struct advisor *advisor;
	size_t room;	  /* the bytes that may still be added */
	GPtrArray *types; /* those that are listed, in their order; NULL for an outcome */
};

/* Takes @value over. */
static void set_if_room(struct report *report, json_t *object, const char *key, json_t *value)
{
	g_autofree char *text = html_dump(value);
	size_t size = strlen(text);

	if (size <= report->room) {
		report->room -= size;
		json_object_set(object, key, value);
	}
	json_decref(value);
}

/* Takes @table over. */
static json_t *convert(struct table *table)
{
	json_t *converted = html_table(table);

	table_destroy(table);
	return converted;
}

static json_t *html_advice(const struct advice *advice)
{
	json_t *table = convert(view_advice(advice, FOR_PEOPLE));

	json_object_set_new(table, "code", json_string(advice->code ?: ""));
	return table;
}

static bool is_falsely_shared(const struct sharing *sharing, struct type *type)
{
	for (guint i = 0; i < sharing->pairs->len; i++) {
		const struct sharing_pair *pair = sharing->pairs->pdata[i];

		if (!pair->is_true && sharing_pair_involves(pair, type))
			return true;
	}
	return false;
}

static json_t *html_details(struct report *report, const struct histogram_row *row)
{
	const struct metric *metric = report->order->metric;
	struct type *type = row->values[0].type;

	if (!type || !type_is_record(type))
		return json_pack(
			"{so}", "users",
			html_users(row->parts, metric, (double)row->counters[metric->counter]));
	g_autoptr(layout_t) layout = layout_create(report->session, type, metric);
	g_autoptr(advice_t) advice = advice_create(report->advisor, type);

	return json_pack("{so so sb so sb}", "layout", html_layout(layout, report->instances),
			 "sharing", convert(view_sharing(report->sharing, type, FOR_PEOPLE)),
			 "falsely_shared", is_falsely_shared(report->sharing, type), "advice",
			 html_advice(advice), "reordered", advice->verdict == VERDICT_REORDER);
}

static double stored_share(struct report *report, struct histogram *by_op,
			   const struct histogram_row *row)
{
	u32 counter = report->order->metric->counter;
	u64 stored = 0;

	for (int op = ACCESS_STORE; op <= ACCESS_ATOMIC; op++) {
		struct key_value key[] = { row->values[0], { access_op_name(op) } };

		stored += histogram_row(by_op, key)->counters[counter];
	}
	return percent_of((double)stored, (double)row->counters[counter]);
}

static struct histogram *count_by(struct session *session, const char *names)
{
	struct sort_keys keys = { 0 };

	sort_keys_parse(&keys, names, NULL);
	return histogram_of_session(session, &keys);
}

/* A struct of pointers to arrays may have no sample of its own, and much behind its members. */
static void add_holder(const struct hit *hit, void *types)
{
	struct type *record = hit->target->owner.record;

	if (record)
		histogram_row(types, &(struct key_value){ type_name(record), .type = record });
}

static bool has_weight_behind(struct report *report, struct type *type)
{
	const struct metric *metric = report->order->metric;
	g_autoptr(layout_t) layout = layout_create(report->session, type, metric);
	const u64 *behind = layout->root->behind_within;

	return behind && behind[metric->counter] &&
	       metric_share(&report->session->metrics, metric, behind) >=
		       report->order->percent_limit;
}

static json_t *html_types(struct report *report)
{
	const struct metric *metric = report->order->metric;
	g_autoptr(histogram_t) types =
		histogram_group(count_by(report->session, "type,sym,srcline"), 1);
	g_autoptr(histogram_t) by_op = count_by(report->session, "type,op");
	json_t *list = json_array();
	g_autoptr(GPtrArray) listed = g_ptr_array_new();

	histogram_sort(types, &(struct histogram_order){ metric });
	session_visit(report->session, add_holder, types);
	for (guint i = 0; i < types->rows->len && report->room; i++) {
		const struct histogram_row *row = types->rows->pdata[i];
		struct type *type = row->values[0].type;

		if (row->parts ? !row->counters[metric->counter] ||
					 !histogram_shows(types, row, report->order)
			       : !has_weight_behind(report, type))
			continue;
		g_ptr_array_add(listed, (void *)row);
		g_ptr_array_add(report->types, type);
		json_t *entry = json_pack(
			"{so so sf sf so}", "name", json_printable(row->values[0].text), "shown",
			json_printable(type ? type_display_name(type) : row->values[0].text),
			"share", metric_share(&report->session->metrics, metric, row->counters),
			"stored", stored_share(report, by_op, row), "size",
			type ? json_integer((json_int_t)type->size) : json_null());
		g_autofree char *text = html_dump(entry);

		report->room -= MIN(report->room, strlen(text));
		json_array_append_new(list, entry);
	}
	for (size_t i = 0; i < json_array_size(list) && report->room; i++)
		set_if_room(report, json_array_get(list, i), "details",
			    html_details(report, listed->pdata[i]));
	return list;
}

struct table *html_overview(struct session *session, const struct metric *metric, const char *keys)
{
	struct report_options options = { .audience = FOR_PEOPLE,
					  .shows_samples = true,
					  .max_rows = OVERVIEW_ROWS,
					  .ranks_owners = !keys };

	if (keys)
		sort_keys_parse(&options.keys, keys, NULL);
	else
		options.keys = owner_keys();
	g_autoptr(histogram_t) histogram = report_histogram(session, &options);

	return view_report(histogram, &options, &(struct histogram_order){ metric });
}

/* They have their own part of the room, so that the types' details cannot take it all. */
static json_t *html_owners(struct report *report, size_t room)
{
	const struct metric *metric = report->order->metric;
	struct report_options options = { owner_keys(), FOR_PEOPLE, .ranks_owners = true,
					  .max_rows = OVERVIEW_ROWS };
	g_autoptr(histogram_t) histogram = report_histogram(report->session, &options);
	g_autoptr(histogram_t) uses = owner_uses_create(report->session);
	g_autoptr(table_t) table = view_report(
		histogram, &options,
		&(struct histogram_order){ metric, .percent_limit = report->order->percent_limit });
	json_t *ranking = html_table(table), *owners = json_array();

	report->room += room;
	for (guint i = 0; i < table->rows->len; i++) {
		const struct row *line = table->rows->pdata[i];
		const struct key_value *values = ((const struct histogram_row *)line->item)->values;
		json_t *owner = json_pack("{sf sb}", "share", line->heat, "is_named",
					  *values[OWNER_VALUE_NAME].text);

		set_if_room(report, owner, "details",
			    html_owner(uses, values, metric, report->types));
		json_array_append_new(owners, owner);
	}
	json_object_set_new(ranking, "owners", owners);
	return ranking;
}

static void add_overview(struct report *report, json_t *tables, const char *title, const char *keys)
{
	set_if_room(report, tables, title,
		    convert(html_overview(report->session, report->order->metric, keys)));
}

/* Whoever is sent the page has not seen standard error. The summary's notices went there too. */
static void add_messages(struct table *table)
{
	g_auto(GStrv) messages = log_history();

	for (char **message = messages; *message; message++) {
		bool is_new = true;

		for (guint i = 0; i < table->head->len; i++)
			is_new &= !g_str_equal(g_array_index(table->head, struct cell, i).text,
					       *message);
		if (is_new)
			table_add_head(table, cell_text(table, STYLE_NOTICE, *message));
	}
}

static json_t *html_summary(struct session *session, const struct metric *metric)
{
	g_autoptr(summary_t) summary = summary_create(session);
	g_autoptr(table_t) table = table_create();
	json_t *inputs = json_array();

	view_add_summary(table, session, summary);
	add_messages(table);
	view_add_cures(table, summary);
	for (u32 i = 0; i < session->input_count; i++) {
		const struct profile_info *info = profile_info(session->inputs[i].profile);

		json_array_append_new(inputs, json_pack("{so so so so so}", "file",
							json_printable(info->name), "command",
							json_printable(info->command_line), "host",
							json_printable(info->host), "kernel",
							json_printable(info->kernel_release), "cpu",
							json_printable(info->cpu_description)));
	}
	return json_pack("{ss so so so sO so}", "version", VERSION, "metric",
			 json_printable(metric->name), "head", html_lines(table->head), "cures",
			 html_lines(table->foot), "outcomes",
			 json_object_get(table->properties, "outcomes"), "inputs", inputs);
}

json_t *html_report(const struct analyses *analyses, const struct histogram_order *order,
		    size_t size_limit)
{
	struct session *session = analyses->session;
	const struct sharing *sharing = analyses->sharing;
	size_t owners_room = size_limit / OWNERS_PART_OF_ROOM;
	g_autoptr(GPtrArray) listed = g_ptr_array_new();
	struct report report = { session,
				 order,
				 analyses->instances,
				 sharing,
				 analyses->advisor,
				 size_limit - owners_room,
				 listed };
	json_auto_t *tables = json_object();

	add_overview(&report, tables, "Members", "type,member");
	add_overview(&report, tables, "Functions", "sym,dso");
	add_overview(&report, tables, "Threads", "comm");

	g_autoptr(GPtrArray) ranking = advisor_rank(report.advisor);

	set_if_room(&report, tables, "Sharing", convert(view_sharing(sharing, NULL, FOR_PEOPLE)));
	set_if_room(&report, tables, "Advice",
		    convert(view_advice_ranking(report.advisor, ranking, FOR_PEOPLE)));
	json_t *types = html_types(&report);

	return json_pack("{so sO so so}", "summary", html_summary(session, order->metric), "tables",
			 tables, "types", types, "owners", html_owners(&report, owners_room));
}
