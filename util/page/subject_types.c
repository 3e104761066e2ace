// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/page/subjects.h"
#include "util/view/advice_views.h"
#include "util/view/allocs_view.h"
#include "util/view/cells.h"

#define TYPES_WITH_CALLERS 30
/* A member with this share of the recording gets its own callers. */
#define MEMBER_CALLERS_PERCENT 2
#define MAX_SITES 40
#define MAX_LEAKS 5

/* A struct of pointers to arrays may have no sample of its own, and much behind its members. */
static void add_holder(const struct hit *hit, void *context)
{
	struct histogram *types = context;
	const struct owner *owner = &hit->target->owner;

	if (!owner->record)
		return;
	struct histogram_row *row = histogram_row(
		types, &(struct key_value){ type_name(owner->record), .type = owner->record });

	if (owner->relation != RELATION_INSIDE)
		histogram_include(types, row, hit, row->last_included + 1);
}

static double share_behind(const struct subjects *subjects, const struct histogram_row *row)
{
	return row->inclusive ? metric_share(&subjects->session->metrics, subjects->order->metric,
					     row->inclusive)
			      : 0;
}

static double stored_share(const struct subjects *subjects, struct histogram *by_op,
			   const struct histogram_row *row)
{
	u32 counter = subjects->order->metric->counter;
	u64 stored = 0;

	for (int op = ACCESS_STORE; op <= ACCESS_ATOMIC; op++) {
		struct key_value key[] = { row->values[0], { access_op_name(op) } };

		stored += histogram_row(by_op, key)->counters[counter];
	}
	return percent_of((double)stored, (double)row->counters[counter]);
}

static json_t *describe(struct subjects *subjects, struct histogram *by_op,
			const struct histogram_row *row)
{
	struct document *document = subjects->document;
	struct type *type = row->values[0].type;
	const char *name = type ? type_display_name(type) : row->values[0].text;
	g_autofree char *mark = namesakes_mark(subjects->namesakes, type, "");
	g_autofree char *plain = type ? type_plain_name(type) : NULL;
	double behind = share_behind(subjects, row);

	return json_pack("{so so so so* sf ss so*}", "name",
			 document_text(document, name, TEXT_TYPE), "mark", json_printable(mark),
			 "whole", document_text(document, row->values[0].text, TEXT_OTHER), "alias",
			 plain && !g_str_equal(plain, name) ? json_printable(plain) : NULL,
			 "stored", stored_share(subjects, by_op, row), "behind",
			 behind > 0 ? PERCENT_TEXT(behind) : "", "size",
			 type ? json_integer((json_int_t)MIN(type->size, INT64_MAX)) : NULL);
}

static double reach_of(const struct subjects *subjects, const struct histogram_row *row)
{
	return MAX(
		metric_share(&subjects->session->metrics, subjects->order->metric, row->counters),
		share_behind(subjects, row));
}

static int compare_reach(const void *left, const void *right, void *subjects)
{
	double a = reach_of(subjects, *(void *const *)left),
	       b = reach_of(subjects, *(void *const *)right);

	return (a < b) - (a > b);
}

static void list_types(struct subjects *subjects, struct subject_list *list)
{
	g_autoptr(histogram_t) by_op = subjects_count_by(subjects, "type,op");
	GPtrArray *rows = subjects->types->rows;

	histogram_sort(subjects->types, &(struct histogram_order){ subjects->order->metric });
	for (guint i = 0; i < rows->len; i++)
		namesakes_add(subjects->namesakes,
			      ((struct histogram_row *)rows->pdata[i])->values[0].type);
	session_visit(subjects->session, add_holder, subjects->types);
	g_ptr_array_sort_with_data(rows, compare_reach, subjects);
	for (guint i = 0; i < rows->len; i++) {
		const struct histogram_row *row = rows->pdata[i];
		double reach = reach_of(subjects, row);

		if (reach <= 0 || reach < subjects->order->percent_limit ||
		    subject_list_is_full(subjects, list))
			continue;
		g_hash_table_insert(subjects->type_indexes, row->values[0].type,
				    GUINT_TO_POINTER(list->rows->len));
		subject_list_add(subjects, list, row, describe(subjects, by_op, row));
	}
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

/* The page draws all findings alike, so those that @table spells out in its foot leave it. */
static json_t *take_findings(struct subjects *subjects, const struct advice *advice,
			     struct table *table)
{
	g_autoptr(GPtrArray) findings = g_ptr_array_new();
	json_t *list = json_array();

	g_ptr_array_extend(findings, advice->findings, NULL, NULL);
	for (guint i = 0; i < subjects->findings->len; i++) {
		struct finding *finding = subjects->findings->pdata[i];

		if ((finding->type == advice->type || finding->holder == advice->type) &&
		    !g_ptr_array_find(advice->findings, finding, NULL))
			g_ptr_array_add(findings, finding);
	}
	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		if (finding->problem == PROBLEM_NONE)
			continue;
		json_array_append_new(list, subjects_finding(subjects, finding));
		for (guint line = table->foot->len; line--;) {
			if (strstr(g_array_index(table->foot, struct cell, line).text,
				   finding->evidence))
				g_array_remove_index(table->foot, line);
		}
	}
	return list;
}

static gboolean is_advice_on(const void *advice, const void *type)
{
	return ((const struct advice *)advice)->type == type;
}

static json_t *advice_details(struct subjects *subjects, struct type *type)
{
	guint index;
	bool is_ranked =
		g_ptr_array_find_with_equal_func(subjects->ranking, type, is_advice_on, &index);
	g_autoptr(advice_t) own =
		is_ranked ? NULL : advice_create(subjects->analyses->advisor, type);
	const struct advice *advice = own ?: subjects->ranking->pdata[index];
	g_autoptr(table_t) table = view_advice(advice, FOR_PEOPLE);
	json_t *findings = take_findings(subjects, advice, table);

	return json_pack("{so so ss* sb}", "advice", document_table(subjects->document, table),
			 "findings", findings, "code", advice->code, "reordered",
			 advice->verdict == VERDICT_REORDER);
}

static void add_member_callers(struct subjects *subjects, const struct layout *layout,
			       const struct layout_node *parent, json_t *tables)
{
	for (guint i = 0; parent->children && i < parent->children->len; i++) {
		const struct layout_node *node = parent->children->pdata[i];

		if (!node->member || !node->touched ||
		    metric_share(&subjects->session->metrics, layout->metric, node->touched) <
			    MEMBER_CALLERS_PERCENT)
			continue;
		if (!node->member->name) {
			add_member_callers(subjects, layout, node, tables);
			continue;
		}
		g_autofree char *path = layout_node_path(node);
		json_t *callers = subjects_callers(
			subjects, callers_of_type(subjects->analyses->graph, layout->type, path));

		if (callers)
			json_array_append_new(tables,
					      json_pack("[oo]", json_printable(path), callers));
	}
}

static json_t *record_details(struct subjects *subjects, struct type *type, u32 rank)
{
	const struct analyses *analyses = subjects->analyses;
	g_autoptr(layout_t) layout =
		layout_create(subjects->session, type, subjects->order->metric);
	json_t *details = advice_details(subjects, type), *member_callers = json_array();

	if (rank < TYPES_WITH_CALLERS)
		add_member_callers(subjects, layout, layout->root, member_callers);
	json_object_update_new(
		details,
		json_pack("{so so so sb}", "layout",
			  document_layout(subjects->document, layout, analyses->instances),
			  "member_callers", member_callers, "sharing",
			  document_take_table(subjects->document,
					      view_sharing(analyses->sharing, type, FOR_PEOPLE)),
			  "falsely_shared", is_falsely_shared(analyses->sharing, type)));
	return details;
}

static json_t *allocation_details(struct subjects *subjects, struct type *type)
{
	g_autoptr(table_t) sites =
		view_allocs(subjects->session,
			    &(struct allocs_options){ .type = type, .max_rows = MAX_SITES }, NULL);
	g_autoptr(table_t) leaks = NULL;

	if (!sites || !sites->rows->len)
		return json_object();
	if (json_integer_value(json_object_get(sites->properties, "live_objects")))
		leaks = view_leaks(subjects->session,
				   &(struct allocs_options){ .type = type, .max_rows = MAX_LEAKS },
				   NULL);
	if (leaks)
		g_array_set_size(leaks->head, 0);
	return json_pack("{so so*}", "allocations", document_table(subjects->document, sites),
			 "leaks", leaks ? document_table(subjects->document, leaks) : NULL);
}

static json_t *type_details(struct subjects *subjects, const struct histogram_row *row, u32 rank)
{
	const struct metric *metric = subjects->order->metric;
	const struct key_value *value = row->values;
	struct type *type = value->type;

	if (rank >= MAX_DETAILED)
		return NULL;
	json_t *details = json_pack(
		"{so* so*}", "counts",
		subjects_breakdown(subjects, &subjects->type_members, value, NULL), "owners",
		subjects_breakdown(subjects, &subjects->type_owners, value, "type"));

	if (type && type_is_record(type))
		json_object_update_new(details, record_details(subjects, type, rank));
	else if (row->parts)
		json_object_set_new(details, "users",
				    document_users(subjects->document, row->parts, metric,
						   (double)row->counters[metric->counter]));
	if (type)
		json_object_update_new(details, allocation_details(subjects, type));
	if (type && rank < TYPES_WITH_CALLERS)
		json_object_update_new(
			details,
			json_pack("{so*}", "callers",
				  subjects_callers(
					  subjects,
					  callers_of_type(subjects->analyses->graph, type, NULL))));
	return details;
}

const struct subject_kind subject_types = { "type", list_types, type_details };
