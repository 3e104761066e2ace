// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/page/subjects.h"

#include "util/view/allocs_view.h"
#include "util/view/callers_view.h"
#include "util/view/cells.h"
#include "util/view/watch_view.h"

/* As `callers` has it on a terminal. */
#define CALLERS_PERCENT_LIMIT 3
#define CALLERS_MAX_STACK 8

struct histogram *subjects_count_by(const struct subjects *subjects, const char *keys)
{
	struct sort_keys parsed = { 0 };

	sort_keys_parse(&parsed, keys, NULL);
	return histogram_of_session(subjects->session, &parsed);
}

/* Two types may have one name. Other values are interned or static. */
static void *identity(const struct key_value *value)
{
	return (void *)(value->data ?: value->text);
}

static struct breakdown breakdown_create(const struct subjects *subjects, const char *keys)
{
	struct report_options options = { .audience = FOR_PEOPLE, .shows_samples = true };
	struct breakdown breakdown;

	sort_keys_parse(&options.keys, keys, NULL);
	breakdown.histogram = report_histogram(subjects->session, &options);
	breakdown.table = view_report(breakdown.histogram, &options,
				      &(struct histogram_order){ subjects->order->metric });
	breakdown.rows = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	for (guint i = 0; i < breakdown.table->rows->len; i++) {
		struct row *row = breakdown.table->rows->pdata[i];
		void *key = identity(((const struct histogram_row *)row->item)->values);

		if (!g_hash_table_contains(breakdown.rows, key))
			g_hash_table_insert(breakdown.rows, key, g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(breakdown.rows, key), row);
	}
	return breakdown;
}

static void breakdown_deinit(struct breakdown *breakdown)
{
	g_hash_table_unref(breakdown->rows);
	table_destroy(breakdown->table);
	histogram_destroy(breakdown->histogram);
}

json_t *subjects_breakdown(struct subjects *subjects, const struct breakdown *breakdown,
			   const struct key_value *value, const char *omitted)
{
	const GPtrArray *rows = g_hash_table_lookup(breakdown->rows, identity(value));

	return rows ? document_rows(subjects->document, breakdown->table, rows, omitted) : NULL;
}

static void note_origin(const struct hit *hit, void *origins)
{
	void *owner = (void *)target_owner(hit->target);

	if (!hit->origin)
		return;
	if (!g_hash_table_contains(origins, owner))
		g_hash_table_insert(origins, owner, g_hash_table_new(NULL, NULL));
	g_hash_table_add(g_hash_table_lookup(origins, owner), (void *)hit->origin);
}

void subjects_init(struct subjects *subjects, struct document *document,
		   const struct analyses *analyses, const struct histogram_order *order)
{
	*subjects = (struct subjects){ document, analyses, analyses->session, order };
	subjects->ranking = advisor_rank(analyses->advisor);
	subjects->findings = advisor_findings(analyses->advisor, subjects->ranking);
	subjects->namesakes = namesakes_create();
	subjects->type_indexes = g_hash_table_new(NULL, NULL);
	subjects->uses = owner_uses_create(subjects->session);
	subjects->types = histogram_group(subjects_count_by(subjects, "type,sym,srcline"), 1);
	subjects->functions = subjects_count_by(subjects, "sym");
	subjects->allocations = view_allocs(subjects->session, &(struct allocs_options){ 0 }, NULL);
	subjects->origins = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						  (GDestroyNotify)g_hash_table_unref);
	session_visit(subjects->session, note_origin, subjects->origins);
	subjects->type_members = breakdown_create(subjects, "type,member");
	subjects->type_owners = breakdown_create(subjects, "type,owner,path");
	subjects->function_members = breakdown_create(subjects, "sym,type,member,owner");
	subjects->function_lines = breakdown_create(subjects, "sym,srcline,op");
}

void subjects_deinit(struct subjects *subjects)
{
	breakdown_deinit(&subjects->type_members);
	breakdown_deinit(&subjects->type_owners);
	breakdown_deinit(&subjects->function_members);
	breakdown_deinit(&subjects->function_lines);
	json_decref(subjects->function_callers);
	g_hash_table_unref(subjects->origins);
	table_destroy(subjects->allocations);
	histogram_destroy(subjects->functions);
	histogram_destroy(subjects->types);
	histogram_destroy(subjects->uses);
	g_hash_table_unref(subjects->type_indexes);
	namesakes_destroy(subjects->namesakes);
	g_ptr_array_unref(subjects->findings);
	g_ptr_array_unref(subjects->ranking);
}

/* Each count that is not zero, as a pair of its name and its figure. */
static json_t *figures_of(const struct metrics *metrics, const u64 *counters)
{
	g_autoptr(table_t) strings = table_create();
	json_t *figures = json_array();
	char buffer[CELL_BUFFER_SIZE];

	for (u32 i = 0; i < metrics->list->len; i++) {
		const struct metric *metric = metrics_at(metrics, i);
		const char *name = metric == metrics_accesses(metrics)
					   ? watch_heading(metrics, strings, "accesses")
					   : metric->name;

		if (metric->kind == METRIC_PERCENT || !counters[metric->counter])
			continue;
		json_array_append_new(
			figures, json_pack("[os]", json_printable(name),
					   cell_format(cell_of_metric(metrics, metric, counters),
						       FOR_PEOPLE, buffer)));
	}
	return figures;
}

bool subject_list_is_full(const struct subjects *subjects, struct subject_list *list)
{
	bool is_full =
		list->left_out || list->rows->len == MAX_ENTRIES || !subjects->document->room;

	list->left_out += is_full;
	return is_full;
}

void subject_list_add(struct subjects *subjects, struct subject_list *list,
		      const struct histogram_row *row, json_t *facts)
{
	const struct metrics *metrics = &subjects->session->metrics;
	double share = metric_share(metrics, subjects->order->metric, row->counters);

	json_object_update_new(facts, json_pack("{sf ss so}", "share", share, "percent",
						share > 0 ? PERCENT_TEXT(share) : "", "figures",
						figures_of(metrics, row->counters)));
	if (!document_admits(subjects->document, facts))
		subjects->document->room = 0;
	json_array_append_new(list->entries, facts);
	g_ptr_array_add(list->rows, (void *)row);
}

json_t *subjects_callers(struct subjects *subjects, struct callers *callers)
{
	struct histogram_order order = { subjects->order->metric,
					 .percent_limit = CALLERS_PERCENT_LIMIT };
	struct callers_options options = { FOR_PEOPLE, .max_stack = CALLERS_MAX_STACK };
	json_t *converted = NULL;

	if (callers->total[order.metric->counter]) {
		struct table *table = view_callers(callers, &options, &order);

		view_add_call_notes(table, callers->graph);
		converted = document_take_table(subjects->document, table);
	}
	callers_destroy(callers);
	return converted;
}

json_t *subjects_finding(struct subjects *subjects, const struct finding *finding)
{
	struct document *document = subjects->document;

	return json_pack("{sf so ss ss so so}", "share", finding->stake, "subject",
			 document_text(document, finding->subject, TEXT_OTHER), "problem",
			 problem_name(finding->problem), "stake", PERCENT_TEXT(finding->stake),
			 "evidence", document_text(document, finding->evidence, TEXT_OTHER), "cure",
			 document_text(document, finding->cure, TEXT_OTHER));
}

json_t *subjects_type_index(const struct subjects *subjects, struct type *type)
{
	void *index;

	return type && g_hash_table_lookup_extended(subjects->type_indexes, type, NULL, &index)
		       ? json_integer(GPOINTER_TO_UINT(index))
		       : NULL;
}
