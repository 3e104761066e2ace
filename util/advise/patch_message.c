// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/patch_message.h"

#include "util/advise/definition.h"
#include "util/base/text.h"

#define MESSAGE_WIDTH 72
#define MAX_NAMES 12
#define MAX_PIECE_NAMES 3
#define MAX_FUNCTIONS 5
#define NAME_WIDTH 52

static void add_paragraph(GString *message, const char *untrusted)
{
	g_autofree char *text = text_printable(untrusted);
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	int column = 0;

	g_string_append_c(message, '\n');
	for (char **word = words; *word; word++) {
		bool fits = column + 1 + text_width(*word) <= MESSAGE_WIDTH;

		g_string_append(message, !column ? "" : fits ? " " : "\n");
		column = (fits && column ? column + 1 : 0) + text_width(*word);
		g_string_append(message, *word);
	}
	g_string_append_c(message, '\n');
}

/* "a, b and c" */
static void append_names(GString *text, const GPtrArray *names)
{
	guint shown = names->len > MAX_NAMES + 1 ? MAX_NAMES : names->len;

	for (guint i = 0; i < shown; i++)
		g_string_append_printf(text, "%s%s",
				       !i		     ? ""
				       : i + 1 == names->len ? " and "
							     : ", ",
				       (char *)names->pdata[i]);
	if (shown < names->len)
		g_string_append_printf(text, " and %u more", names->len - shown);
}

static const char *lines(u32 count)
{
	return count == 1 ? "line" : "lines";
}

static void add_evidence(GString *message, const struct patch_facts *facts,
			 const struct arrangement *present, const struct measure *before)
{
	const struct advice *advice = facts->advice;
	const struct demand *demand = facts->demand;
	g_autoptr(GPtrArray) hot = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) text = g_string_new(NULL);

	for (u32 i = 0; i < demand->rules->count; i++) {
		if (demand->members[i].is_hot)
			g_ptr_array_add(hot, member_label(&demand->rules->members[i]));
	}
	g_string_printf(text,
			"In a profile by datatype-prof, %s has %.1f%% of all %s (%" PRIu64
			" samples). Its hot %s ",
			type_name(advice->type), advice->percent, advice->whole, advice->samples,
			hot->len == 1 ? "member is" : "members are");
	append_names(text, hot);
	g_string_append_printf(text, ", on %u cache %s of %u bytes.", before->hot_lines,
			       lines(before->hot_lines), advice->line_size);
	for (guint i = 0, shown = 0;
	     i < demand->fights->len && shown < 3 && facts->moves->measure.fights < before->fights;
	     i++) {
		struct fight fight = g_array_index(demand->fights, struct fight, i);
		g_autofree char *writer =
			member_label(&demand->rules->members[demand->chunks[fight.writer].busiest]);
		g_autofree char *other =
			member_label(&demand->rules->members[demand->chunks[fight.other].busiest]);

		if (fight.samples > 0 && demand_has_fight(demand, present, fight) && ++shown)
			g_string_append_printf(text, " One thread writes %s while another uses %s.",
					       writer, other);
	}
	if (advice->aligns_object)
		g_string_append(text,
				" Threads fight over the lines that neighbouring objects share.");
	add_paragraph(message, text->str);
}

static void add_piece_names(GPtrArray *names, const struct body *body, u32 piece)
{
	guint before = names->len;

	for (u32 i = 0; i < body->fields->len; i++) {
		if (body_field(body, i)->piece == piece && body_field(body, i)->name)
			g_ptr_array_add(names, (void *)body_field(body, i)->name);
	}
	if (names->len == before)
		g_ptr_array_add(names, (void *)body_piece_name(body, piece));
}

/* A long run of bit-fields, or an #if block, goes by its first and last member. */
static void add_moved_names(GPtrArray *names, const struct body *body, u32 piece)
{
	guint before = names->len;

	add_piece_names(names, body, piece);
	if (names->len <= before + MAX_PIECE_NAMES)
		return;
	g_autofree char *range =
		g_strdup_printf("the members from %s to %s", (char *)names->pdata[before],
				(char *)names->pdata[names->len - 1]);

	g_ptr_array_set_size(names, (int)before);
	g_ptr_array_add(names, (void *)g_intern_string(range));
}

static void add_moves(GString *message, const struct patch_facts *facts)
{
	const struct body *body = facts->inspection->body;
	const struct placed_piece *order = facts->moves->order;
	g_autoptr(GPtrArray) moved = g_ptr_array_new(), padded = g_ptr_array_new(),
			     last = g_ptr_array_new();
	g_autoptr(GString) text = g_string_new(NULL);

	for (u32 i = 0; i < body->pieces->len; i++) {
		if (order[i].is_moved)
			add_moved_names(moved, body, order[i].piece);
		else if (body_piece(body, order[i].piece)->member_count)
			add_piece_names(last, body, order[i].piece);
		if (order[i].padding)
			g_ptr_array_add(padded, (void *)body_piece_name(body, order[i].piece));
		if (!moved->len || (i + 1 < body->pieces->len && order[i + 1].is_moved))
			continue;
		append_names(g_string_append(text, "Move "), moved);
		g_string_append_printf(text, " after %s. ",
				       last->len ? (char *)last->pdata[last->len - 1]
						 : "the start");
		g_ptr_array_set_size(moved, 0);
	}
	if (padded->len) {
		append_names(g_string_append(text, "Put a line of padding after "), padded);
		g_string_append(text, ", which works however objects are aligned. ");
	}
	if (facts->mends)
		g_string_append(
			text,
			body->is_cxx
				? "List the members in their new order in constructors."
				: "Name the members in initialisers that relied on the order.");
	add_paragraph(message, g_strchomp(text->str));
}

static void add_row(GString *message, const char *untrusted, int decimals, double before,
		    double after)
{
	g_autofree char *name = text_printable(untrusted);
	g_autofree char *cut = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), NAME_WIDTH));

	g_string_append_printf(message, "  %s%*s %7.*f %7.*f\n", cut,
			       MAX(NAME_WIDTH - text_width(cut), 0), "", decimals, before, decimals,
			       after);
}

/* A long name loses its outer scopes first. */
static char *row_of_function(const char *name)
{
	static const char lead[] = "lines touched by ";
	const char *end = name + strcspn(name, "(<"), *scope;

	while (strlen(lead) + (end - name) > NAME_WIDTH &&
	       (scope = g_strstr_len(name, end - name, "::")))
		name = scope + 2;
	return g_strconcat(lead, name, NULL);
}

static void add_table(GString *message, const struct patch_facts *facts,
		      const struct arrangement *present, const struct measure *before)
{
	const struct demand *demand = facts->demand;
	const struct moves *moves = facts->moves;
	int decimals = before->is_off_line;

	g_string_append_printf(message, "\n  %*s %7s %7s\n", NAME_WIDTH, "", "before", "after");
	add_row(message, "size in bytes", 0, (double)before->size, (double)moves->measure.size);
	add_row(message, "lines with hot members", decimals,
		demand_mean_lines(demand, present, NULL),
		demand_mean_lines(demand, moves->arrangement, NULL));
	for (guint i = 0, shown = 0; i < demand->uses->len && shown < MAX_FUNCTIONS; i++) {
		const struct use *use = &g_array_index(demand->uses, struct use, i);
		double old = demand_mean_lines(demand, present, use);
		double new = demand_mean_lines(demand, moves->arrangement, use);
		g_autofree char *name = row_of_function(use->function);

		if ((old > 1 || new > 1) && ++shown)
			add_row(message, name, decimals, old, new);
	}
	if (moves->measure.real_fetches < before->real_fetches)
		add_row(message, "line fetches by weight of use, in percent", 0, 100,
			100 * moves->measure.real_fetches / before->real_fetches);
	if (before->false_pairs)
		add_row(message, "pairs that fight over a line", 0, before->false_pairs,
			moves->measure.false_pairs);
}

char *patch_message(const struct patch_facts *facts)
{
	g_autoptr(arrangement_t) present = arrangement_as_declared(facts->demand->rules);
	struct measure before = demand_measure(facts->demand, present);
	g_autofree char *name = text_printable(type_name(facts->advice->type));
	bool separates =
		facts->moves->measure.fights < before.fights || facts->advice->aligns_object;
	GString *message = g_string_new(NULL);

	g_string_printf(message,
			separates ? "Avoid false sharing in %s\n" : "Group the hot members of %s\n",
			name);
	add_evidence(message, facts, present, &before);
	add_moves(message, facts);
	add_table(message, facts, present, &before);
	if (facts->inspection->abi)
		add_paragraph(
			message,
			"This may break the ABI: whatever is built with this header must be rebuilt.");
	g_autofree char *method = g_strdup_printf(
		"Lines are counted in the profiled configuration, %s. The effect on run time has not been measured.",
		before.is_off_line
			? "as a mean over the sampled objects, which do not all start on one"
			: "for an object that starts on one");

	add_paragraph(message, method);
	return g_string_free(message, FALSE);
}
