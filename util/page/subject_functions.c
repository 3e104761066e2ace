// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/page/subjects.h"
#include "util/view/cells.h"

/* Callers are found for the hottest functions, and for those through which most is called. */
#define HOTTEST_WITH_CALLERS 30
#define CALLING_PERCENT 5
#define CALLING_WITH_CALLERS 60

struct inclusion {
	struct histogram *functions;
	u64 serial;
};

static void include_stack(const struct hit *hit, const struct histogram_row *group,
			  const struct call_stack *stack, void *context)
{
	struct inclusion *inclusion = context;

	inclusion->serial++;
	for (u32 i = 0; i < stack->count; i++) {
		struct histogram_row *row = histogram_row(
			inclusion->functions, &(struct key_value){ stack->frames[i]->function });

		histogram_include(inclusion->functions, row, hit, inclusion->serial);
	}
}

static double inclusive_share(const struct subjects *subjects, const struct histogram_row *row)
{
	return metric_share(&subjects->session->metrics, subjects->order->metric,
			    row->inclusive ?: row->counters);
}

static int compare_functions(const void *left, const void *right, void *context)
{
	const struct histogram_row *a = *(void *const *)left, *b = *(void *const *)right;
	const struct subjects *subjects = context;
	u32 counter = subjects->order->metric->counter;
	double first = inclusive_share(subjects, a), second = inclusive_share(subjects, b);
	int order = (a->counters[counter] < b->counters[counter]) -
		    (a->counters[counter] > b->counters[counter]);

	order = order ?: (first < second) - (first > second);
	return order ?: strcmp(a->values[0].text, b->values[0].text);
}

/* Those that only call others, or were inlined, come after those with samples of their own. */
static void list_functions(struct subjects *subjects, struct subject_list *list)
{
	struct inclusion inclusion = { subjects->functions };
	GPtrArray *rows = subjects->functions->rows;

	call_graph_visit(subjects->analyses->graph,
			 &(struct stack_visitor){ .visit = include_stack }, &inclusion);
	g_ptr_array_sort_with_data(rows, compare_functions, subjects);
	for (guint i = 0; i < rows->len; i++) {
		const struct histogram_row *row = rows->pdata[i];
		const char *function = row->values[0].text;
		double share = inclusive_share(subjects, row);

		if (share <= 0 || share < subjects->order->percent_limit ||
		    subject_list_is_full(subjects, list))
			continue;
		subject_list_add(
			subjects, list, row,
			json_pack("{so ss so*}", "name",
				  document_text(subjects->document, function, TEXT_FUNCTION),
				  "total", PERCENT_TEXT(share), "dso",
				  row->hottest ? json_printable(site_dso(row->hottest)) : NULL));
	}
}

static bool gets_callers(const struct subjects *subjects, u32 rank)
{
	const GPtrArray *rows = subjects->functions->rows;
	double share = inclusive_share(subjects, rows->pdata[rank]);
	u32 above = 0;

	if (rank < HOTTEST_WITH_CALLERS)
		return true;
	for (guint i = 0; share >= CALLING_PERCENT && i < rows->len; i++)
		above += inclusive_share(subjects, rows->pdata[i]) >= share;
	return share >= CALLING_PERCENT && above <= CALLING_WITH_CALLERS;
}

/* The tables of callers, by the name of the function. */
static json_t *find_callers(struct subjects *subjects)
{
	const GPtrArray *rows = subjects->functions->rows;
	struct callers *found[CALLERS_AT_ONCE];
	const char *names[CALLERS_AT_ONCE];
	json_t *tables = json_object();

	for (guint next = 0; next < rows->len;) {
		u32 count = 0;

		for (; next < rows->len && count < CALLERS_AT_ONCE; next++) {
			if (gets_callers(subjects, next))
				names[count++] = ((const struct histogram_row *)rows->pdata[next])
							 ->values[0]
							 .text;
		}
		if (count)
			callers_of_functions(subjects->analyses->graph, names, count, found);
		for (u32 i = 0; i < count; i++)
			json_object_set_new_nocheck(tables, names[i],
						    subjects_callers(subjects, found[i]));
	}
	return tables;
}

static json_t *function_details(struct subjects *subjects, const struct histogram_row *row,
				u32 rank)
{
	const struct key_value *name = row->values;

	subjects->function_callers = subjects->function_callers ?: find_callers(subjects);
	json_t *callers = json_object_get(subjects->function_callers, name->text);

	if (rank >= MAX_DETAILED && !callers)
		return NULL;
	return json_pack("{so* so* sO*}", "members",
			 subjects_breakdown(subjects, &subjects->function_members, name, "sym"),
			 "lines",
			 subjects_breakdown(subjects, &subjects->function_lines, name, "sym"),
			 "callers", callers);
}

const struct subject_kind subject_functions = { "function", list_functions, function_details };
