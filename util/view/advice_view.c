// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "util/advise/definition.h"
#include "util/base/cxx_name.h"
#include "util/session/watched.h"
#include "util/view/advice_views.h"
#include "util/view/cells.h"
#include "util/view/output.h"
#include "util/view/watch_view.h"

/* People get this many findings, and this many of the types that are best left alone. */
#define MAX_FINDINGS 10
#define MAX_SETTLED_ROWS 5

static const char *const verdict_names[] = {
	[VERDICT_REORDER] = "reorder",
	[VERDICT_ALREADY_GOOD] = "already good",
	[VERDICT_TOO_FEW_SAMPLES] = "too few samples",
	[VERDICT_FIXED] = "fixed",
	[VERDICT_PAD] = "pad",
};

static const char *const basis_names[] = {
	[BASIS_NONE] = "none",	     [BASIS_BRANCH] = "branch", [BASIS_CODE] = "code",
	[BASIS_SAMPLES] = "samples", [BASIS_COUNTS] = "counts",
};

static const char *const class_names[] = {
	[CLASS_COLD] = "cold",
	[CLASS_READ_MOSTLY] = "read-mostly",
	[CLASS_HOT_WRITTEN] = "hot-written",
};

static struct cell cell_of_change(struct table *table, u64 before, u64 after)
{
	if (before == after)
		return cell_integer(CELL_NUMBER, before);
	return cell_printf(table, STYLE_PLAIN, "%" PRIu64 " -> %" PRIu64, before, after);
}

static json_t *json_of_sentences(const GPtrArray *sentences)
{
	json_t *array = json_array();

	for (guint i = 0; i < sentences->len; i++)
		json_array_append_new(array, json_printable(sentences->pdata[i]));
	return array;
}

/* The columns of a ranking for programs, which are also the properties of one type's advice. */
static const char figure_names[] =
	"type,verdict,samples,percent,gain_percent,size_before,size_after,hot_lines_before,"
	"hot_lines_after,hole_bytes_before,hole_bytes_after,alignment_before,alignment_after,"
	"false_pairs_before,false_pairs_after,split_size,problem,at_stake_percent,evidence,cure";

static void fill_figures(struct table *table, const struct advice *advice, struct cell *cell)
{
	const struct layout_figures *old = &advice->before, *new = &advice->after;
	const u64 figures[] = { old->size,	  new->size,	   old->hot_lines, new->hot_lines,
				old->hole_bytes,  new->hole_bytes, old->alignment, new->alignment,
				old->false_pairs, new->false_pairs };

	*cell++ = cell_text(table, STYLE_PLAIN, type_name(advice->type));
	*cell++ = cell_text(table, STYLE_PLAIN, verdict_names[advice->verdict]);
	*cell++ = cell_integer(CELL_COUNT, advice->samples);
	*cell++ = cell_percent(advice->percent);
	*cell++ = cell_percent(advice->gain);
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
		*cell++ = cell_integer(CELL_NUMBER, figures[i]);
	if (advice->split_size)
		*cell = cell_integer(CELL_NUMBER, advice->split_size);
	if (!advice->findings->len)
		return;
	const struct finding *finding = advice->findings->pdata[0];

	cell[1] = cell_text(table, STYLE_PLAIN, problem_name(finding->problem));
	cell[2] = cell_percent(finding->stake);
	cell[3] = cell_text(table, STYLE_PLAIN, finding->evidence);
	cell[4] = cell_text(table, STYLE_PLAIN, finding->cure);
}

static void set_findings(struct table *table, const GPtrArray *findings)
{
	json_t *array = json_array();

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		json_array_append_new(array,
				      json_pack("{so ss so so so}", "subject",
						json_printable(finding->subject), "problem",
						problem_name(finding->problem), "at_stake_percent",
						json_of_cell(cell_percent(finding->stake)),
						"evidence", json_printable(finding->evidence),
						"cure", json_printable(finding->cure)));
	}
	json_object_set_new(table->properties, "findings", array);
}

static void add_properties(struct table *table, const struct advice *advice)
{
	g_autoptr(table_t) figures = table_create();
	json_t *uses = json_array();

	table_add_named_columns(figures, figure_names);
	struct row *row = table_add_row(figures, NULL);

	fill_figures(figures, advice, row->cells);
	set_findings(table, advice->findings);
	for (u32 i = 0; i < figures->columns->len; i++)
		json_object_set_new(table->properties, table_column(figures, i)->name,
				    json_of_cell(row->cells[i]));
	for (guint i = 0; i < advice->uses->len; i++) {
		const struct advised_use *use = &g_array_index(advice->uses, struct advised_use, i);

		json_array_append_new(uses,
				      json_pack("{so si si}", "sym", json_printable(use->function),
						"lines_before", use->lines_before, "lines_after",
						use->lines_after));
	}
	json_object_update_new(table->properties,
			       json_pack("{si ss? so so so ss?}", "cacheline", advice->line_size,
					 "obstacle", advice->obstacle, "functions", uses,
					 "warnings", json_of_sentences(advice->warnings), "remarks",
					 json_of_sentences(advice->notes), "code", advice->code));
}

static void append_change(GString *line, const char *name, u64 before, u64 after)
{
	g_string_append_printf(line, "%s%s %" PRIu64, line->len ? ", " : "", name, before);
	if (before != after)
		g_string_append_printf(line, " -> %" PRIu64, after);
}

static struct cell cell_of_verdict(struct table *table, const struct advice *advice)
{
	const char *name = type_display_name(advice->type);
	const struct finding *first = advice->findings->len ? advice->findings->pdata[0] : NULL;

	switch (advice->verdict) {
	case VERDICT_REORDER:
		return cell_printf(table, STYLE_HEADING, "%s: reorder", name);
	case VERDICT_PAD:
		return cell_printf(table, STYLE_HEADING,
				   "%s: pad; no order of its members ends the fight", name);
	case VERDICT_ALREADY_GOOD:
		if (first && first->problem != PROBLEM_NONE)
			return cell_printf(table, STYLE_HEADING,
					   "%s: %s; its order is already good", name,
					   problem_name(first->problem));
		return cell_printf(table, STYLE_HEADING,
				   "%s: already good; no order that was tried is clearly better",
				   name);
	case VERDICT_TOO_FEW_SAMPLES:
		return cell_printf(
			table, STYLE_NOTICE,
			"%s: too few samples; advice needs %d, so record for longer or with a higher -F",
			name, ADVICE_MIN_SAMPLES);
	default:
		return cell_printf(table, STYLE_NOTICE, "%s: no order to advise, as %s", name,
				   advice->obstacle);
	}
}

static void add_head(struct table *table, const struct advice *advice)
{
	const struct layout_figures *old = &advice->before, *new = &advice->after;
	g_autoptr(GString) line = g_string_new(NULL);
	g_autofree char *hint = advice->samples ? NULL : watch_hint(advice->session, advice->type);

	table_add_head(table, cell_of_verdict(table, advice));
	if (hint)
		table_add_head(table, cell_text(table, STYLE_NOTICE, hint));
	if (advice->verdict != VERDICT_TOO_FEW_SAMPLES)
		append_change(line, "hot lines", old->hot_lines, new->hot_lines);
	if (old->false_pairs || new->false_pairs)
		append_change(line, "falsely shared pairs", old->false_pairs, new->false_pairs);
	append_change(line, "size", old->size, new->size);
	append_change(line, "bytes of holes", old->hole_bytes, new->hole_bytes);
	if (old->alignment != new->alignment)
		append_change(line, "alignment", old->alignment, new->alignment);
	table_add_head(table, cell_text(table, STYLE_PLAIN, line->str));
	g_autofree char *share = share_text(advice->percent, advice->whole, advice->samples);

	g_string_assign(line, share);
	if (advice->gain > 0)
		g_string_append_printf(
			line, "; at stake: %s (an estimate; diff --runs measures the gain)",
			PERCENT_TEXT(advice->gain));
	table_add_head(table, cell_text(table, STYLE_PLAIN, line->str));
}

static void add_foot(struct table *table, const struct advice *advice)
{
	for (guint i = 0; i < advice->findings->len; i++) {
		const struct finding *finding = advice->findings->pdata[i];

		if (finding->problem == PROBLEM_NONE && advice->verdict == VERDICT_REORDER)
			table_add_foot(table, cell_printf(table, STYLE_NOTICE,
							  "hardly worth the change: %s",
							  finding->evidence));
		else if (finding->problem != PROBLEM_NONE && !finding->is_cured_by_order)
			table_add_foot(table, cell_printf(table, STYLE_NOTICE,
							  "%s, %s at stake: %s. Cure: %s",
							  problem_name(finding->problem),
							  PERCENT_TEXT(finding->stake),
							  finding->evidence, finding->cure));
	}
	for (guint i = 0; advice->verdict != VERDICT_TOO_FEW_SAMPLES && i < advice->uses->len;
	     i++) {
		const struct advised_use *use = &g_array_index(advice->uses, struct advised_use, i);
		g_autoptr(GString) lines = g_string_new(NULL);

		append_change(lines, "lines", use->lines_before, use->lines_after);
		table_add_foot(table,
			       cell_printf(table, STYLE_PLAIN, "used together in %.*s: %s (%s)",
					   function_display_length(use->function), use->function,
					   use->members, lines->str));
	}
	for (guint i = 0; i < advice->warnings->len; i++)
		table_add_foot(table, cell_printf(table, STYLE_NOTICE, "warning: %s",
						  (char *)advice->warnings->pdata[i]));
	for (guint i = 0; i < advice->notes->len; i++)
		table_add_foot(table, cell_printf(table, STYLE_PLAIN, "note: %s",
						  (char *)advice->notes->pdata[i]));
}

static bool has_counts(const struct advice *advice)
{
	return watched_type(advice->session, advice->type).is_watched;
}

static double counted_percent(const struct advice *advice, const struct member *member)
{
	struct type *type = advice->type;

	return percent_of(
		watched_bytes(advice->session, type, member->offset, member->size).accesses,
		watched_bytes(advice->session, type, 0, type->size).accesses);
}

static void add_member_for_people(struct table *table, const struct advice *advice,
				  const struct advised_member *member)
{
	g_autofree char *name = member_label(member->member);
	struct row *row = table_add_row(table, member);
	struct cell *cell = row->cells;

	row->heat = (float)percent_of(member->loads + member->stores, advice->weight);
	*cell++ = cell_percent(percent_of(member->loads, advice->weight));
	*cell++ = cell_percent(percent_of(member->stores, advice->weight));
	*cell++ = cell_of_change(table, member->member->offset, member->offset);
	*cell++ = cell_integer(CELL_NUMBER, member->member->size);
	*cell++ = cell_text(table, STYLE_NAME, name);
	*cell++ =
		cell_printf(table, member->is_contended ? STYLE_NOTICE : STYLE_PLAIN, "%s%s",
			    class_names[member->class], member->is_contended ? ", contended" : "");
	*cell++ = cell_printf(table, STYLE_PLAIN, "%.*s", function_display_length(member->function),
			      member->function);
	if (has_counts(advice))
		*cell = cell_percent(counted_percent(advice, member->member));
}

static void add_members_for_people(struct table *table, const struct advice *advice)
{
	static const struct column columns[] = {
		{ "load", COLUMN_RIGHT },
		{ "store", COLUMN_RIGHT },
		{ "offset", COLUMN_RIGHT },
		{ "size", COLUMN_RIGHT },
		{ "member", COLUMN_NAMES | COLUMN_INDENTED },
		{ "class" },
		{ "most in", COLUMN_NAMES | COLUMN_OPTIONAL },
	};
	u32 cold = 0, unseen = 0;

	table_add_columns(table, columns, G_N_ELEMENTS(columns));
	if (has_counts(advice))
		table_add_column(table, "accesses", COLUMN_RIGHT);
	if (advice->verdict == VERDICT_TOO_FEW_SAMPLES)
		return;
	for (guint i = 0; i < advice->members->len; i++) {
		const struct advised_member *member =
			&g_array_index(advice->members, struct advised_member, i);

		if (member->class == CLASS_COLD && member->basis <= BASIS_BRANCH)
			unseen++;
		else if (member->class == CLASS_COLD)
			cold++;
		else
			add_member_for_people(table, advice, member);
	}
	if (cold)
		table_add_caption(
			table, ROW_CAPTION,
			cell_printf(table, STYLE_DIM, "(%u cold member%s)", cold, plural(cold)));
	if (unseen)
		table_add_caption(table, ROW_CAPTION,
				  cell_printf(table, STYLE_DIM, "(%u member%s not seen in use)",
					      unseen, plural(unseen)));
}

/* C takes the members of an anonymous member for the struct's own. They have its figures. */
static void add_member_for_programs(struct table *table, const struct advised_member *advised,
				    const struct member *member, u64 within)
{
	struct type *record = type_element(member->type);
	bool is_own = member == advised->member;
	size_t count;

	if (!member->name && !member->is_base && type_is_record(record)) {
		const struct member *members = type_members(record, &count);

		for (size_t i = 0; i < count; i++)
			add_member_for_programs(table, advised, &members[i],
						within + members[i].offset);
		return;
	}
	g_autofree char *name = member_label(member);
	struct cell *cell = table_add_row(table, advised)->cells;

	*cell++ = cell_text(table, STYLE_PLAIN, name);
	*cell++ = cell_integer(CELL_NUMBER, advised->offset + within);
	*cell++ = cell_integer(CELL_NUMBER, member->size);
	*cell++ = cell_integer(CELL_NUMBER, advised->member->offset + within);
	if (member->bit_size) {
		u32 bit = is_own ? advised->bit_offset : member->bit_offset;

		cell[-2] = cell_integer(CELL_NUMBER, (bit + member->bit_size + 7) / 8);
		cell[0] = cell_integer(CELL_NUMBER, bit);
		cell[1] = cell_integer(CELL_NUMBER, member->bit_size);
	}
	cell += 2;
	*cell++ = cell_text(table, STYLE_PLAIN, class_names[advised->class]);
	*cell++ = cell_integer(CELL_COUNT, llround(advised->loads));
	*cell++ = cell_integer(CELL_COUNT, llround(advised->stores));
	*cell++ = cell_integer(CELL_NUMBER, advised->is_contended);
	*cell++ = cell_integer(CELL_NUMBER, advised->is_moved);
	*cell++ = cell_text(table, STYLE_PLAIN, advised->function ?: "");
	*cell++ = cell_text(table, STYLE_PLAIN, advised->reason ?: "");
	*cell = cell_text(table, STYLE_PLAIN, basis_names[advised->basis]);
}

struct table *view_advice(const struct advice *advice, enum audience audience)
{
	struct table *table = table_create();

	table->rows_name = "members";
	add_properties(table, advice);
	add_head(table, advice);
	add_foot(table, advice);
	if (audience == FOR_PEOPLE) {
		add_members_for_people(table, advice);
		return table;
	}
	table_add_named_columns(table, "name,offset,size,offset_before,bit_offset,bit_size,class,"
				       "loads,stores,contended,moved,sym,reason,basis");
	for (guint i = 0; i < advice->members->len; i++) {
		const struct advised_member *member =
			&g_array_index(advice->members, struct advised_member, i);

		add_member_for_programs(table, member, member->member, 0);
	}
	return table;
}

static const char *action_of(const struct finding *finding)
{
	static const char *const actions[] = {
		[PROBLEM_FALSE_SHARING] = "separate",
		[PROBLEM_NEIGHBOURS] = "pad",
		[PROBLEM_TRUE_SHARING] = "share less",
		[PROBLEM_CHAIN] = "restructure",
		[PROBLEM_SCAN] = "split",
		[PROBLEM_SIZE] = "shrink",
	};

	return finding->is_cured_by_order && finding->problem != PROBLEM_NEIGHBOURS
		       ? "reorder"
		       : actions[finding->problem];
}

/* The first of a ranking that has a new order to give, or NULL. */
static const struct advice *first_reordered(const GPtrArray *ranking)
{
	for (guint i = 0; i < ranking->len; i++) {
		const struct advice *advice = ranking->pdata[i];

		if (advice->verdict == VERDICT_REORDER && advice->gain >= FINDING_MIN_STAKE)
			return advice;
	}
	return NULL;
}

static void add_finding_for_people(struct table *table, const struct finding *finding)
{
	struct row *row = table_add_row(table, finding->type);
	u32 number = table->rows->len;

	row->heat = (float)finding->stake;
	row->cells[2] = cell_text(table, STYLE_NAME, finding->subject);
	if (finding->problem == PROBLEM_NONE) {
		row->cells[3] = cell_printf(table, STYLE_DIM, "%s: %s",
					    problem_name(finding->problem), finding->evidence);
		return;
	}
	row->cells[0] = cell_integer(CELL_NUMBER, number);
	row->cells[1] = cell_percent(finding->stake);
	row->cells[3] = cell_printf(table, STYLE_PLAIN, "%s: %s", action_of(finding),
				    problem_name(finding->problem));
	table_add_foot(table, cell_printf(table, STYLE_PLAIN, "%u. %s: %s. Cure: %s.", number,
					  finding->subject, finding->evidence, finding->cure));
}

static void add_findings_for_people(struct table *table, const GPtrArray *findings,
				    const GPtrArray *ranking)
{
	static const struct column columns[] = {
		{ "", COLUMN_RIGHT },
		{ "at stake", COLUMN_RIGHT },
		{ "what", COLUMN_NAMES },
		{ "advice", COLUMN_NAMES | COLUMN_PROSE },
	};
	u32 worthy = 0, settled = 0, sparse = 0;

	table_add_columns(table, columns, G_N_ELEMENTS(columns));
	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		if (finding->problem == PROBLEM_NONE ? ++settled <= MAX_SETTLED_ROWS
						     : ++worthy <= MAX_FINDINGS)
			add_finding_for_people(table, finding);
	}
	for (guint i = 0; i < ranking->len; i++)
		sparse += !((const struct advice *)ranking->pdata[i])->findings->len;
	if (worthy)
		table_add_head(
			table,
			cell_text(
				table, STYLE_HEADING,
				"what is worth doing, by the share of the cost that is at stake"));
	else if (ranking->len > sparse)
		table_add_head(
			table,
			cell_printf(
				table, STYLE_HEADING,
				"leave it alone: no change of layout that is known here would save %d%%",
				FINDING_MIN_STAKE));
	else
		table_add_head(
			table,
			cell_text(
				table, STYLE_NOTICE,
				sparse ? "too few samples for advice: record for longer, or with a higher -F"
				       : "no struct has samples; 'datatype-prof report -s reason,sym' says why"));
	if (worthy > MAX_FINDINGS)
		table_add_foot(table,
			       cell_printf(table, STYLE_DIM,
					   "--format json has %u smaller finding%s",
					   worthy - MAX_FINDINGS, plural(worthy - MAX_FINDINGS)));
	if (settled > MAX_SETTLED_ROWS)
		table_add_foot(table,
			       cell_printf(table, STYLE_DIM, "nothing to gain in %u more struct%s",
					   settled - MAX_SETTLED_ROWS,
					   plural(settled - MAX_SETTLED_ROWS)));
	if (sparse)
		table_add_foot(table,
			       cell_printf(table, STYLE_DIM, "too few samples in %u struct%s",
					   sparse, plural(sparse)));
}

struct table *view_advice_ranking(const struct advisor *advisor, const GPtrArray *ranking,
				  enum audience audience)
{
	g_autoptr(GPtrArray) findings = advisor_findings(advisor, ranking);
	const struct advice *best = first_reordered(ranking);
	struct table *table = table_create();

	set_findings(table, findings);
	if (audience == FOR_PROGRAMS) {
		table_add_named_columns(table, figure_names);
		for (guint i = 0; i < ranking->len; i++) {
			const struct advice *advice = ranking->pdata[i];

			fill_figures(table, advice, table_add_row(table, advice->type)->cells);
		}
		return table;
	}
	add_findings_for_people(table, findings, ranking);
	g_autofree char *doubt = sharing_turns_note(advisor_sharing(advisor), NULL);

	if (table->rows->len && !metrics_weigh_time(&advisor_sharing(advisor)->session->metrics))
		table_add_head(
			table,
			cell_text(
				table, STYLE_NOTICE,
				"these are shares of counted events, not of time: a cheap access weighs as much as a miss"));
	if (doubt)
		table_add_foot(table, cell_text(table, STYLE_NOTICE, doubt));
	g_autofree char *name = best ? cxx_name_tidy(type_display_name(best->type)) : NULL;

	if (best)
		table_add_foot(table,
			       cell_printf(table, STYLE_DIM,
					   "for the order: datatype-prof advise --data-type='%s'",
					   name));
	return table;
}
