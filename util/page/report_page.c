// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/log.h"
#include "util/page/patches.h"
#include "util/view/advice_views.h"
#include "util/view/allocs_view.h"

#define OVERVIEW_ROWS 100
#define LEAK_STACKS 15
/* The parts of the room that each list may take, and that is kept for the patches. */
#define LIST_PART 8
#define PATCH_PART 16

static const struct subject_kind *const kinds[] = { &subject_types, &subject_owners,
						    &subject_functions };

/* The first rows of the report by @keys, or with NULL by owner. Their items must not be used. */
static struct table *overview(struct session *session, const struct metric *metric,
			      const char *keys)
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

static void add_table(struct document *document, json_t *tables, const char *title,
		      struct table *table)
{
	if (table)
		document_set_if_room(document, tables, title, document_take_table(document, table));
}

static json_t *whole_recording(const struct subjects *subjects)
{
	struct document *document = subjects->document;
	const struct analyses *analyses = subjects->analyses;
	const struct metric *metric = subjects->order->metric;
	struct session *session = subjects->session;
	json_t *tables = json_object();

	add_table(document, tables, "Members", overview(session, metric, "type,member"));
	add_table(document, tables, "Threads", overview(session, metric, "comm"));
	add_table(
		document, tables, "Allocations",
		view_allocs(session, &(struct allocs_options){ .max_rows = OVERVIEW_ROWS }, NULL));
	add_table(document, tables, "Leaks",
		  view_leaks(session, &(struct allocs_options){ .max_rows = LEAK_STACKS }, NULL));
	add_table(document, tables, "Sharing", view_sharing(analyses->sharing, NULL, FOR_PEOPLE));
	add_table(document, tables, "Advice",
		  view_advice_ranking(analyses->advisor, subjects->ranking, FOR_PEOPLE));
	return tables;
}

static struct subject_list make_list(struct subjects *subjects, const struct subject_kind *kind)
{
	struct subject_list list = { json_array(), g_ptr_array_new() };
	struct document *document = subjects->document;
	size_t withheld = document->room - document->room / LIST_PART;

	document->room -= withheld;
	kind->list(subjects, &list);
	document->room += withheld;
	return list;
}

/* The kinds take turns, so it is the coldest of each that find no room. */
static void add_details(struct subjects *subjects, const struct subject_list *lists)
{
	struct document *document = subjects->document;
	size_t withheld = document->room / PATCH_PART;

	document->room -= withheld;
	for (u32 rank = 0; rank < MAX_ENTRIES; rank++) {
		for (size_t i = 0; i < G_N_ELEMENTS(kinds) && document->room; i++) {
			json_t *entry = json_array_get(lists[i].entries, rank);
			json_t *details =
				entry ? kinds[i]->details(subjects, lists[i].rows->pdata[rank],
							  rank)
				      : NULL;

			if (details)
				document_set_if_room(document, entry, "details", details);
		}
	}
	document->room += withheld;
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

static json_t *summary_of(const struct subjects *subjects, const struct summary *summary)
{
	struct session *session = subjects->session;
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
	return json_pack("{so sb so so sO so}", "metric",
			 json_printable(subjects->order->metric->name), "has_counts",
			 session->metrics.list->len > METRIC_INDEX_PERCENT + 1, "head",
			 document_lines(subjects->document, table->head), "cures",
			 document_lines(subjects->document, table->foot), "outcomes",
			 json_object_get(table->properties, "outcomes"), "inputs", inputs);
}

static void fill(struct subjects *subjects, const struct summary *summary, bool has_patches)
{
	struct subject_list lists[G_N_ELEMENTS(kinds)];
	json_t *data = subjects->document->data, *by_kind = json_object();

	json_object_set_new(data, "tables", whole_recording(subjects));
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		lists[i] = make_list(subjects, kinds[i]);
	add_details(subjects, lists);
	json_object_set_new(data, "summary", summary_of(subjects, summary));
	if (has_patches)
		patches_add(subjects, lists[0].entries);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		json_object_set_new(by_kind, kinds[i]->name,
				    json_pack("{so si}", "entries", lists[i].entries, "left_out",
					      lists[i].left_out));
		g_ptr_array_unref(lists[i].rows);
	}
	json_object_set_new(data, "lists", by_kind);
}

bool page_write_report(FILE *out, const struct analyses *analyses,
		       const struct page_options *options, GError **error)
{
	struct session *session = analyses->session;
	g_autoptr(document_t) document = document_create();
	g_autoptr(summary_t) summary = summary_create(session);
	g_autoptr(table_t) plain = overview(session, options->order.metric, NULL);
	struct subjects subjects;

	subjects_init(&subjects, document, analyses, &options->order);
	fill(&subjects, summary, !options->omits_source);
	subjects_deinit(&subjects);
	view_add_summary(plain, session, summary);
	return document_write(document, out, plain, error);
}
