// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/histogram.h"
#include "util/view/advice_views.h"
#include "util/view/cells.h"
#include "util/view/output.h"

#define MAX_LISTED_USERS 3
#define MAX_LISTED_THREADS 4
#define MAX_LISTED_UNPAIRED 5

static const char *const scope_names[] = {
	[SHARING_OBJECT] = "object",
	[SHARING_ELEMENTS] = "elements",
	[SHARING_NEIGHBOURS] = "neighbours",
	[SHARING_UNTYPED] = "unknown",
};

static const char *side_op(const struct sharing_side *side)
{
	return !side->writes ? "load" : side->reads ? "load+store" : "store";
}

static int compare_ids(const void *a, const void *b)
{
	return (GPOINTER_TO_UINT(a) > GPOINTER_TO_UINT(b)) -
	       (GPOINTER_TO_UINT(a) < GPOINTER_TO_UINT(b));
}

static struct cell cell_of_threads(struct table *table, const struct sharing_side *side,
				   const char *unit, u32 limit)
{
	g_autoptr(GList) ids = g_list_sort(g_hash_table_get_keys(side->threads), compare_ids);
	g_autoptr(GString) text = g_string_new(NULL);
	u32 count = g_hash_table_size(side->threads);

	if (count > limit)
		return cell_printf(table, STYLE_PLAIN, "%u %ss", count, unit);
	if (unit)
		g_string_printf(text, "%s%s", unit, plural(count));
	for (const GList *id = ids; id; id = id->next)
		g_string_append_printf(text, "%s%u", text->len ? " " : "",
				       GPOINTER_TO_UINT(id->data));
	return cell_text(table, STYLE_PLAIN, text->str);
}

static char *side_name(const struct sharing_side *side)
{
	return member_display_name(side->type, side->type_text, side->member, side->variable);
}

static void add_side_for_people(struct table *table, struct session *session,
				const struct sharing_pair *pair, const struct sharing_side *side,
				struct row *row)
{
	g_autoptr(GPtrArray) listed = g_ptr_array_new();
	g_autofree char *name = side_name(side);

	row->cells[4] = cell_text(table, side->type ? STYLE_NAME : STYLE_DIM, name);
	row->cells[5] = cell_text(table, STYLE_PLAIN, side_op(side));
	row->cells[8] = cell_of_threads(table, side, pair->in_kernel ? "CPU" : "thread",
					MAX_LISTED_THREADS);
	for (guint i = 0; i < side->users->len && listed->len < MAX_LISTED_USERS; i++) {
		struct site *site = sharing_user_at(side, i)->site;
		const char *symbol = session_symbol(session, site);

		if (g_ptr_array_find(listed, symbol, NULL))
			continue;
		row = listed->len ? table_add_row(table, pair) : row;
		g_ptr_array_add(listed, (char *)symbol);
		row->cells[6] = cell_printf(table, STYLE_PLAIN, "%.*s",
					    function_display_length(symbol), symbol);
		row->cells[7] = cell_text(table, STYLE_DIM, session_source_line(session, site));
	}
}

static bool knows_time(const struct sharing *sharing)
{
	return metrics_weigh_time(&sharing->session->metrics);
}

static const char *pair_evidence(const struct sharing_pair *pair)
{
	return sharing_pair_is_observed(pair) ? "observed" : "inferred";
}

static void add_pair_for_people(struct table *table, const struct sharing *sharing,
				const struct sharing_pair *pair)
{
	if (table->rows->len)
		table_add_row(table, NULL);
	struct row *row = table_add_row(table, pair);

	row->heat = (float)pair->cost;
	row->cells[0] = cell_percent(row->heat);
	row->cells[1] = cell_integer(CELL_COUNT, pair->counters[COUNTER_SAMPLES]);
	if (sharing->snooped)
		row->cells[2] = cell_integer(CELL_COUNT, pair->hitm);
	row->cells[3] = cell_text(table, pair->is_true ? STYLE_PLAIN : STYLE_NOTICE,
				  pair->is_true ? "true" : "false");
	add_side_for_people(table, sharing->session, pair, &pair->sides[0], row);
	row = table_add_row(table, pair);
	row->cells[0] = cell_text(table, sharing_pair_is_observed(pair) ? STYLE_PLAIN : STYLE_DIM,
				  pair_evidence(pair));
	if (pair->scope == SHARING_ELEMENTS || pair->scope == SHARING_NEIGHBOURS)
		row->cells[3] = cell_printf(table, STYLE_DIM, "(%s)", scope_names[pair->scope]);
	else if (pair->is_together)
		row->cells[3] = cell_text(table, STYLE_DIM, "(together)");
	add_side_for_people(table, sharing->session, pair, &pair->sides[1], row);
}

static void add_pair_for_programs(struct table *table, const struct sharing *sharing,
				  const struct sharing_pair *pair)
{
	struct session *session = sharing->session;
	struct cell *cell = table_add_row(table, pair)->cells;

	*cell++ = cell_text(table, STYLE_PLAIN, pair->sides[0].type_text);
	*cell++ = cell_text(table, STYLE_PLAIN, pair->sides[0].member);
	*cell++ = cell_text(table, STYLE_PLAIN, pair->sides[1].member);
	*cell++ = cell_text(table, STYLE_PLAIN, pair->is_true ? "true" : "false");
	cell = cells_of_metrics(cell, &session->metrics, pair->counters);
	*cell++ = cell_integer(CELL_COUNT, pair->hitm);
	*cell++ = cell_text(table, STYLE_PLAIN, pair->hitm ? "hitm" : pair_evidence(pair));
	*cell++ = cell_text(table, STYLE_PLAIN, scope_names[pair->scope]);
	*cell++ = cell_integer(CELL_ADDRESS, pair->line);
	*cell++ = cell_text(table, STYLE_PLAIN, pair->sides[1].type_text);
	for (const struct sharing_side *side = pair->sides; side < pair->sides + 2; side++) {
		struct site *site = sharing_user_at(side, 0)->site;

		*cell++ = cell_text(table, STYLE_PLAIN, side->variable);
		*cell++ = cell_text(table, STYLE_PLAIN, side_op(side));
		*cell++ = cell_text(table, STYLE_PLAIN, session_symbol(session, site));
		*cell++ = cell_text(table, STYLE_PLAIN, session_source_line(session, site));
		*cell++ = cell_of_threads(table, side, NULL, UINT32_MAX);
	}
	*cell++ = cell_integer(CELL_NUMBER, pair->is_together);
	*cell++ = cell_integer(CELL_COUNT, pair->observed);
	if (knows_time(sharing))
		*cell = cell_percent(pair->cost);
}

static void add_columns(struct table *table, const struct sharing *sharing, enum audience audience)
{
	const struct column for_people[] = {
		{ knows_time(sharing) ? "may cost" : "share", COLUMN_RIGHT },
		{ "samples", COLUMN_RIGHT },
		{ "HITM", COLUMN_RIGHT },
		{ "sharing" },
		{ "member", COLUMN_NAMES | COLUMN_MEMBERS },
		{ "op" },
		{ "in", COLUMN_NAMES | COLUMN_OPTIONAL },
		{ "", COLUMN_OPTIONAL },
		{ "by", COLUMN_OPTIONAL },
	};

	if (audience == FOR_PEOPLE) {
		table_add_columns(table, for_people, G_N_ELEMENTS(for_people));
		return;
	}
	table_add_named_columns(table, "type,member,other_member,kind");
	table_add_metric_columns(table, &sharing->session->metrics);
	table_add_named_columns(table, "hitm,evidence,scope,line,other_type,"
				       "variable,op,sym,srcline,threads,other_variable,other_op,"
				       "other_sym,other_srcline,other_threads,together,observed,"
				       "cost_percent");
}

static void add_method(struct table *table, const struct sharing *sharing)
{
	double window = (double)sharing->options.window / NANOSECONDS_PER_MS;

	json_object_update_new(table->properties,
			       json_pack("{si sf sb sI}", "cacheline", sharing->options.line_size,
					 "window_ms", window, "inferred",
					 !sharing->snooped && !sharing->watched,
					 "addressed_samples", (json_int_t)sharing->addressed));
	if (!sharing->addressed) {
		table_add_head(table, cell_text(table, STYLE_NOTICE, SHARING_NEEDS_ADDRESSES));
		return;
	}
	table_add_head(
		table,
		cell_printf(table, STYLE_PLAIN,
			    "%s of %s accesses have an address; %u-byte lines, a window of %g ms",
			    COUNT_TEXT(sharing->addressed), COUNT_TEXT(sharing->accesses),
			    sharing->options.line_size, window));
	if (sharing->watched && !knows_time(sharing))
		table_add_head(
			table,
			cell_text(
				table, STYLE_NOTICE,
				"shares are of the watched accesses: record with -e cpu-clock too, for what they cost"));
	if (!sharing->snooped && !sharing->watched)
		table_add_head(
			table,
			cell_printf(
				table, STYLE_NOTICE,
				"the samples have no HITM: sharing is inferred from times and %s",
				sharing->inferred ? "addresses worked out from registers"
						  : "addresses"));
}

static void add_unpaired(struct table *table, const struct sharing *sharing, struct type *type)
{
	json_t *list = json_array();

	for (guint i = 0; i < sharing->unpaired->rows->len; i++) {
		const struct histogram_row *row = sharing->unpaired->rows->pdata[i];
		const struct key_value *values = row->values;
		u64 samples = row->counters[COUNTER_SAMPLES];

		if (type && values[0].type != type)
			continue;
		g_autofree char *name =
			member_display_name(values[0].type, values[0].text, values[1].text, "");

		json_array_append_new(list, json_pack("{so so sI}", "type",
						      json_printable(values[0].text), "member",
						      json_printable(values[1].text), "hitm",
						      (json_int_t)samples));
		if (json_array_size(list) <= MAX_LISTED_UNPAIRED)
			table_add_foot(table,
				       cell_printf(table, STYLE_NOTICE,
						   "%s has %s HITM whose writer was not sampled",
						   name, COUNT_TEXT(samples)));
	}
	json_object_set_new(table->properties, "unpaired", list);
}

static void add_turn_takers(struct table *table, const struct sharing *sharing, struct type *type)
{
	g_autofree char *note = sharing_turns_note(sharing, type);

	json_object_set_new(table->properties, "in_turns_percent",
			    json_of_cell(cell_percent(sharing_percent_in_turns(sharing, type))));
	if (note)
		table_add_foot(table, cell_text(table, STYLE_NOTICE, note));
}

static void add_conclusion(struct table *table, const struct sharing *sharing,
			   const GPtrArray *pairs)
{
	const struct sharing_pair *curable = NULL;
	double percents[2] = { 0 };
	bool has_kind[2] = { false }, has_together = false;

	for (guint i = 0; i < pairs->len; i++) {
		const struct sharing_pair *pair = pairs->pdata[i];
		struct type *type = pair->sides[0].type;

		percents[pair->is_true] += pair->cost;
		has_kind[pair->is_true] = true;
		has_together |= pair->is_together;
		if (!curable && !pair->is_true && !pair->is_together && type &&
		    type->kind == TYPE_STRUCT)
			curable = pair;
	}
	if (pairs->len)
		table_add_head(table,
			       cell_printf(table, STYLE_HEADING,
					   "false sharing %s, true sharing %s",
					   has_kind[false] ? PERCENT_TEXT(percents[false]) : "none",
					   has_kind[true] ? PERCENT_TEXT(percents[true]) : "none"));
	else if (sharing->addressed)
		table_add_head(table, cell_printf(table, STYLE_HEADING, "no sharing seen%s",
						  sharing->has_several_threads
							  ? ""
							  : ": the samples are all of one thread"));
	if (has_together)
		table_add_foot(
			table,
			cell_text(
				table, STYLE_DIM,
				"together: several threads write both, as with a lock and its data; parting them may cost more"));
	if (curable && !sharing_pair_is_observed(curable) && !sharing->watched)
		table_add_foot(
			table,
			cell_printf(
				table, STYLE_DIM,
				"to confirm it: datatype-prof record -e cpu-clock --watch='%s' ...",
				type_display_name(curable->sides[0].type)));
	if (curable)
		table_add_foot(
			table,
			cell_printf(table, STYLE_DIM,
				    "for a cure: datatype-prof advise --data-type='%s'",
				    type_display_name(curable->element ?: curable->sides[0].type)));
}

static bool has_owner(const struct sharing_pair *pair, const char *const *owners)
{
	for (const struct sharing_side *side = pair->sides; side < pair->sides + 2; side++) {
		for (guint i = 0; i < side->users->len; i++) {
			if (owner_is_among(target_owner(sharing_user_at(side, i)->target), owners))
				return true;
		}
	}
	return false;
}

struct table *view_sharing_above(const struct sharing *sharing, struct type *type,
				 const char *const *owners, enum audience audience,
				 double percent_limit)
{
	g_autoptr(GPtrArray) pairs = g_ptr_array_new();
	struct table *table = table_create();
	u32 hidden = 0;

	add_columns(table, sharing, audience);
	for (guint i = 0; i < sharing->pairs->len; i++) {
		struct sharing_pair *pair = sharing->pairs->pdata[i];

		if ((type && !sharing_pair_involves(pair, type)) ||
		    (owners && !has_owner(pair, owners)))
			continue;
		g_ptr_array_add(pairs, pair);
		if (pair->cost < percent_limit)
			hidden++;
		else if (audience == FOR_PEOPLE)
			add_pair_for_people(table, sharing, pair);
		else
			add_pair_for_programs(table, sharing, pair);
	}
	if (hidden)
		table_add_foot(table, cell_printf(table, STYLE_DIM, "%u more pair%s below %.2g%%",
						  hidden, plural(hidden), percent_limit));
	add_method(table, sharing);
	add_unpaired(table, sharing, type);
	add_turn_takers(table, sharing, type);
	add_conclusion(table, sharing, pairs);
	g_autofree char *blind_spot = sharing_blind_spot(sharing, type, sharing->accesses);

	if (blind_spot)
		table_add_head(table, cell_text(table, STYLE_NOTICE, blind_spot));
	return table;
}

struct table *view_sharing(const struct sharing *sharing, struct type *type, enum audience audience)
{
	return view_sharing_above(sharing, type, NULL, audience, 0);
}
