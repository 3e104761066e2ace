// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/explanation_view.h"

struct wording {
	const char *name; /* for programs, and so never to be changed */
	const char *text;
};

/* A claim's name, if it has one, follows the text. */
static const struct wording origins[ORIGIN_COUNT] = {
	[ORIGIN_LOCATION] = { "location", "DWARF location" },
	[ORIGIN_PARAMETER] = { "parameter", "parameter" },
	[ORIGIN_RETURN] = { "return", "returned" },
	[ORIGIN_ARGUMENT] = { "argument", "argument of call" },
	[ORIGIN_RESULT] = { "result", "result of call" },
	[ORIGIN_LOAD] = { "load", "load" },
	[ORIGIN_STORE] = { "store", "typed store" },
	[ORIGIN_JOIN] = { "join", "join" },
	[ORIGIN_LATER_VALUE] = { "later value", "flows into such a pointer" },
	[ORIGIN_GLOBAL] = { "global", "global" },
	[ORIGIN_VIRTUAL_BASE] = { "virtual base", "virtual base" },
	[ORIGIN_COROUTINE] = { "coroutine", "coroutine frame" },
	[ORIGIN_KERNEL] = { "kernel", "kernel idiom" },
};

static const char *const ranks[RANK_COUNT] = {
	[RANK_NONE] = "",
	[RANK_HINT] = "hint",
	[RANK_ELSEWHERE] = "elsewhere",
	[RANK_LATER] = "later",
	[RANK_EARLIER] = "earlier",
	[RANK_DEFINITION] = "definition",
	[RANK_OUTER_VARIABLE] = "outer variable",
	[RANK_OUTER_LOCATED] = "outer variable here",
	[RANK_OWN_VARIABLE] = "own variable",
	[RANK_OWN_LOCATED] = "own variable here",
};

static const char *const fits[] = {
	[FIT_NONE] = "none",
	[FIT_PART] = "part",
	[FIT_SEVERAL] = "several",
	[FIT_EXACT] = "exact",
};

static const struct wording standings[STANDING_COUNT] = {
	[STANDING_CHOSEN] = { "chosen", "" },
	[STANDING_TOP_SCORE] = { "top score", "" },
	[STANDING_LOWER_SCORE] = { "lower score", "" },
	[STANDING_OUTSIDE] = { "outside", "does not hold the address" },
	[STANDING_MISFIT] = { "misfit", "has no such member" },
	[STANDING_OVERRUN] = { "overrun", "ends before the address" },
	[STANDING_CAST_BUFFER] = { "cast buffer", "is a buffer that is cast" },
};

static const struct wording decisions[DECISION_COUNT] = {
	[DECISION_BY_ADDRESS] = { "by address", "the instruction or its address settles it" },
	[DECISION_BEST_SCORE] = { "best score", "the best score wins" },
	[DECISION_LAST_VARIABLE] = { "last variable",
				     "of equal scores, the last variable declared wins" },
	[DECISION_NEAREST] = { "nearest", "of equal scores, the nearest claim wins" },
	[DECISION_WIDENED] = { "widened", "the chosen type holds the one with the best score" },
	[DECISION_NEIGHBOUR] = { "neighbour", "it is in another element of an array of that type" },
	[DECISION_CONTAINER] = { "container",
				 "just one struct around that type has a member there" },
	[DECISION_FOOTPRINT] = { "footprint",
				 "one struct around it fits all the pointer's accesses" },
	[DECISION_COPY] = { "copy", "no type holds the word, but a variable has its value" },
	[DECISION_ALTERNATIVES] = { "alternatives",
				    "the code picks a member; the claims are on the first" },
	[DECISION_COUNTED] = { "counted", "a loop counts through it; the claims are on its start" },
	[DECISION_CONTROL_BLOCK] = { "control block", "one struct fits all accesses to skb->cb" },
	[DECISION_NO_CLAIM] = { "no claim", "no claim" },
	[DECISION_ALL_REJECTED] = { "all rejected",
				    "no claim fits, nor one array or struct around any" },
	[DECISION_TIED] = { "tied", "claims with the top score disagree" },
	[DECISION_CONTRADICTED] = { "contradicted",
				    "the best claim is weak, and another contradicts it" },
	[DECISION_RECAST] = { "recast", "a variable here has cast it to another struct" },
	[DECISION_LOOSE_HINT] = { "loose hint",
				  "a mere hint needs one member of just these bytes" },
	[DECISION_SCALAR_OR_MEMBER] = { "scalar or member",
					"it may be a member of a struct around the scalar" },
	[DECISION_REFUTED] = { "refuted", "the hint has no pointer where the code finds one" },
	[DECISION_FOLDED] = { "folded", "this code also serves a function with other types" },
	[DECISION_REPEATED] = { "repeated", "it repeats, and no one array is sure to hold it all" },
	[DECISION_REUSED_SLOT] = { "reused slot",
				   "it is only part of a scalar, in a slot that may hold another" },
};

static const struct wording bases[BASE_IS_COUNT] = {
	[BASE_IS_COMPUTED] = { "computed", "is computed" },
	[BASE_IS_ARGUMENT] = { "argument", "is an argument" },
	[BASE_IS_LOADED] = { "load", "is loaded" },
	[BASE_IS_RESULT] = { "result", "comes from the call" },
	[BASE_IS_JOINED] = { "join", "comes from the join" },
	[BASE_IS_FRAME] = { "frame", "points into the stack frame" },
	[BASE_IS_FIXED] = { "fixed", "is global or per thread" },
};

void table_add_explanation_columns(struct table *table)
{
	table_add_named_columns(table, "decision,base,base_address,claim_type,claim_offset,"
				       "claim_stride,origin,origin_name,origin_address,rank,fit,"
				       "score,standing");
}

static struct cell cell_of_claimed_type(struct table *table, const struct explained_claim *claim)
{
	return cell_printf(table, STYLE_PLAIN, "%s%s", claim->is_vtable ? "vtable for " : "",
			   type_name(claim->type));
}

void cells_of_explanation(struct table *table, struct cell *cell,
			  const struct explained_access *access,
			  const struct explained_claim *claim)
{
	const struct cell empty = { 0 };

	*cell++ = cell_text(table, STYLE_PLAIN, decisions[access->decision].name);
	if (access->decision == DECISION_BY_ADDRESS)
		return;
	*cell++ = cell_text(table, STYLE_PLAIN, bases[access->base].name);
	*cell++ = access->base_address ? cell_integer(CELL_ADDRESS, access->base_address) : empty;
	if (!claim)
		return;
	*cell++ = cell_of_claimed_type(table, claim);
	*cell++ = cell_integer(CELL_SIGNED, claim->offset);
	*cell++ = cell_integer(CELL_NUMBER, claim->stride);
	*cell++ = cell_text(table, STYLE_PLAIN, origins[claim->origin].name);
	*cell++ = cell_text(table, STYLE_PLAIN, claim->name);
	*cell++ = cell_integer(CELL_ADDRESS, claim->address);
	*cell++ = cell_text(table, STYLE_PLAIN, ranks[claim->rank]);
	*cell++ = cell_text(table, STYLE_PLAIN, fits[claim->fit]);
	*cell++ = claim->has_score ? cell_integer(CELL_SIGNED, claim->score) : empty;
	*cell = cell_text(table, STYLE_PLAIN, standings[claim->standing].name);
}

static void add_line(struct table *table, struct cell line)
{
	table_add_caption(table, ROW_CAPTION, line);
}

void table_add_claim(struct table *table, const struct explained_claim *claim, const char *place)
{
	bool is_chosen = claim->standing == STANDING_CHOSEN;
	g_autoptr(GString) line = g_string_new(is_chosen ? "    * " : "    - ");

	g_string_append_printf(line, "%s %+" PRId64, cell_of_claimed_type(table, claim).text,
			       claim->offset);
	if (claim->stride)
		g_string_append_printf(line, "+%" PRIu64 "n", claim->stride);
	if (claim->has_score)
		g_string_append_printf(line, ": score %d, fit %s", claim->score, fits[claim->fit]);
	else if (!is_chosen)
		g_string_append_printf(line, ": %s", standings[claim->standing].text);
	add_line(table, cell_text(table, is_chosen ? STYLE_NAME : STYLE_PLAIN, line->str));
	add_line(table, cell_printf(table, STYLE_DIM, "        %s%s%s at %s (%s)",
				    origins[claim->origin].text, *claim->name ? " " : "",
				    claim->name, place, ranks[claim->rank]));
}

void table_add_decision(struct table *table, const struct explained_access *access,
			const char *place)
{
	enum style style = access->decision < DECISION_NO_CLAIM ? STYLE_DIM : STYLE_NOTICE;
	const char *text = decisions[access->decision].text;

	if (access->decision == DECISION_BEST_SCORE && access->claim_count == 1)
		text = "it is the only claim";
	if (access->decision == DECISION_NO_CLAIM)
		add_line(table,
			 cell_printf(table, style, "    = %s; the pointer %s%s%s", text,
				     bases[access->base].text, access->base_address ? " at " : "",
				     access->base_address ? place : ""));
	else
		add_line(table, cell_printf(table, style, "    = %s", text));
}
