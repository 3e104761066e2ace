// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/class_definition.h"

#include "util/advise/layout_rules.h"
#include "util/base/text.h"
#include "util/patch/inspect.h"
#include "util/patch/rewrite.h"

static u32 piece_of_member(const struct body *body, u32 member)
{
	u32 piece = 0;

	while (member - body_piece(body, piece)->first_member >=
	       body_piece(body, piece)->member_count)
		piece++;
	return piece;
}

/* False if the order parts the members of one declaration, or aligns one of several. */
static bool add_members(const struct body *body, const struct arrangement *arrangement,
			GArray *order)
{
	const struct layout_rules *rules = arrangement->rules;
	u32 implied = rules->alignment;

	for (u32 i = 0; i < rules->chunk_count; i++)
		implied = MAX(implied, arrangement->requested[i]);
	for (u32 i = rules->fixed_count; i < arrangement->count;) {
		u32 chunk = arrangement->order[i], member = rules->chunks[chunk].first;
		struct placed_piece placed = { piece_of_member(body, member), true,
					       .alignment = arrangement->requested[chunk] };
		const struct source_piece *piece = body_piece(body, placed.piece);

		if (i == rules->fixed_count && arrangement->alignment > implied)
			placed.alignment = implied = arrangement->alignment;
		if (member != piece->first_member ||
		    (placed.alignment && (piece->member_count > 1 || piece->is_conditional ||
					  rules->members[member].bit_size)))
			return false;
		for (; member < piece->first_member + piece->member_count;
		     member += rules->chunks[chunk++].count, i++) {
			if (i == arrangement->count || arrangement->order[i] != chunk ||
			    (member > piece->first_member && arrangement->requested[chunk]) ||
			    (member == piece->first_member && i > rules->fixed_count &&
			     rules->members[member].bit_size &&
			     rules->members[rules->chunks[arrangement->order[i - 1]].first]
				     .bit_size))
				return false;
		}
		if (placed.alignment &&
		    arrangement->bits[piece->first_member] % (placed.alignment * 8ull))
			return false;
		g_array_append_val(order, placed);
	}
	return implied == arrangement->alignment;
}

static bool is_printable(const char *text)
{
	g_autofree char *line = g_strdelimit(g_strdup(text), "\t\n", ' ');
	g_autofree char *printable = text_printable(line);

	return g_str_equal(line, printable);
}

static char *write_definition(const struct arrangement *arrangement)
{
	g_autoptr(source_trees_t) trees = source_trees_create(UINT64_MAX);
	g_autoptr(inspection_t) inspection =
		inspection_of_definition(trees, arrangement->rules->type);
	g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(struct placed_piece));

	if (!inspection)
		return NULL;
	const struct body *body = inspection->body;
	u32 last = piece_of_member(body, arrangement->rules->count - 1);

	/* All members go where the last one is, which is after the types that they need. */
	for (u32 i = 0; i < body->pieces->len; i++) {
		if (!body_piece(body, i)->member_count)
			g_array_append_val(order, ((struct placed_piece){ i }));
		else if (i == last && !add_members(body, arrangement, order))
			return NULL;
	}
	const struct placed_piece *placed = (const struct placed_piece *)order->data;

	if (!order_keeps(placed, inspection->restraints))
		return NULL;
	g_autoptr(edits_t) edits = edits_create();

	rewrite(inspection, placed, edits);
	g_autofree char *text = rewritten_definition(body, edits);

	return is_printable(text) ? g_steal_pointer(&text) : NULL;
}

char *class_definition_of(const struct advice *advice)
{
	g_autoptr(layout_rules_t) rules = layout_rules_create(advice->type);
	g_autoptr(arrangement_t) arrangement = arrangement_create(rules);

	for (guint i = rules->fixed_count; i < advice->members->len; i++) {
		const struct advised_member *advised =
			&g_array_index(advice->members, struct advised_member, i);
		u32 member = advised->member - rules->members, chunk = rules->slots[member].chunk;
		bool starts_line = !advised->member->bit_size &&
				   advised->offset > arrangement_next_offset(arrangement, chunk);

		if (rules->chunks[chunk].first == member)
			arrangement_add(arrangement, chunk,
					starts_line && !(advised->offset % advice->line_size)
						? advice->line_size
						: 0);
		if (arrangement->bits[member] != advised->offset * 8 + advised->bit_offset)
			return NULL;
	}
	arrangement->alignment = advice->after.alignment;
	return write_definition(arrangement);
}
