// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/patch.h"

#include "util/advise/patch_message.h"
#include "util/base/error.h"
#include "util/base/log.h"

static bool check_verdict(const struct advice *advice, GError **error)
{
	if (advice->verdict == VERDICT_FIXED)
		return error_set(error, "%s", advice->obstacle);
	if (advice->verdict == VERDICT_TOO_FEW_SAMPLES)
		return error_set(error, "it has too few samples; record for longer");
	if (advice->verdict == VERDICT_PAD)
		return error_set(
			error,
			"no order of its members ends its false sharing; advise names the cure");
	return advice->verdict == VERDICT_REORDER || error_set(error, "its order is already good");
}

/* The piece that declares @name, also inside an anonymous member; or -1. */
static int piece_named(const struct body *body, const char *name)
{
	for (int is_inner = 0; is_inner <= 1; is_inner++) {
		for (u32 i = 0; i < body->fields->len; i++) {
			const struct field *field = body_field(body, i);

			if (is_inner ? !field->name && token_find(body->source, field->first,
								  field->end, name)
				     : !g_strcmp0(field->name, name))
				return (int)field->piece;
		}
	}
	return -1;
}

static bool add_pins(const struct inspection *inspection, char *const *pins, GError **error)
{
	for (; pins && *pins; pins++) {
		int piece = piece_named(inspection->body, *pins);
		g_autofree char *reason = g_strdup_printf("%s is pinned", *pins);

		if (piece < 0)
			return error_set(error, "it has no member '%s' to pin", *pins);
		restraints_bar(inspection->restraints, piece, g_intern_string(reason));
	}
	return true;
}

/* The first restraint that @moves breaks, and in *@piece the piece whose move breaks it. */
static const char *find_breach(const struct restraints *restraints, const struct moves *moves,
			       u32 *piece)
{
	const struct placed_piece *order = moves->order;

	for (u32 i = 0; i < restraints->count; i++) {
		*piece = order[i].piece;
		for (u32 j = 0; order[i].is_moved && j < restraints->count; j++) {
			if ((j < i) != (order[j].piece < *piece) &&
			    restraints_between(restraints, *piece, order[j].piece))
				return restraints_between(restraints, *piece, order[j].piece);
		}
		if (order[i].padding && restraints->joints[*piece + 1])
			return restraints->joints[*piece + 1];
	}
	for (u32 i = 0; i < restraints->count; i++)
		*piece = order[i].is_moved || order[i].padding ? order[i].piece : *piece;
	return restraints->size;
}

/* Say what stands in the way of the order that would have been chosen. */
static bool explain_refusal(const struct demand *demand, const struct inspection *inspection,
			    struct move_limits limits, GError **error)
{
	const struct body *body = inspection->body;
	g_autoptr(restraints_t) loose = restraints_create(body->pieces->len);
	u32 max_moves = limits.max_moves, piece = 0;

	limits.max_moves = UINT32_MAX;
	g_autoptr(moves_t) longer = max_moves < UINT32_MAX && !inspection->refusal
					    ? moves_find(demand, body, &limits)
					    : NULL;

	if (longer)
		return error_set(error, "no order within %u move%s is clearly better; allow %u",
				 max_moves, max_moves == 1 ? "" : "s", longer->count);
	limits.restraints = loose;
	restraints_bar(loose, body_field(body, 0)->piece, "it is first");
	g_autoptr(moves_t) wanted = moves_find(demand, body, &limits);

	if (!wanted) {
		memset(loose->pairs, 0, sizeof(*loose->pairs) * loose->count * loose->count);
		wanted = moves_find(demand, body, &limits);
	}
	const char *reason = wanted ? find_breach(inspection->restraints, wanted, &piece) : NULL;

	if (wanted && inspection->refusal) {
		for (u32 i = body->pieces->len; i--;)
			piece = wanted->order[i].is_moved || wanted->order[i].padding
					? wanted->order[i].piece
					: piece;
	}
	reason = inspection->refusal ?: reason;
	if (reason && wanted)
		return error_set(error, "%s cannot be moved: %s", body_piece_name(body, piece),
				 reason);
	return error_set(
		error, "%s",
		reason ?: "no moves of whole declarations make it clearly better without making it larger, or putting a lock or an atomic member beside read-mostly ones");
}

static struct patch *write_patch(const struct advice *advice, const struct demand *demand,
				 const struct inspection *inspection, const struct moves *moves,
				 GError **error)
{
	g_autoptr(edits_t) edits = edits_create();
	g_autoptr(GString) diff = g_string_new(NULL);
	struct patch_facts facts = { advice, demand, inspection, moves,
				     rewrite(inspection, moves->order, edits) };

	if (!edits_write_diff(edits, inspection->top, diff, error))
		return NULL;
	struct patch patch = { patch_message(&facts), g_strdup(diff->str) };

	return g_memdup2(&patch, sizeof(patch));
}

/* Name each restraint once, for someone who wonders why a patch does not do more. */
static void log_restraints(const struct restraints *restraints)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (u32 a = 0; a < restraints->count; a++) {
		for (u32 b = 0; b < a; b++) {
			const char *reason = restraints_between(restraints, a, b);

			if (reason && g_hash_table_add(seen, (void *)reason))
				log_debug("%s", reason);
		}
	}
}

static struct patch *create(const struct advice *advice, struct source_trees *trees,
			    const struct patch_options *options, GError **error)
{
	if (!check_verdict(advice, error))
		return NULL;
	g_autoptr(inspection_t) inspection = inspection_create(trees, advice->type, error);

	if (!inspection || !add_pins(inspection, options->pins, error))
		return NULL;
	log_restraints(inspection->restraints);
	g_autoptr(layout_rules_t) rules = layout_rules_create(advice->type);
	g_autoptr(demand_t) demand = demand_create(rules, advice->usage, advice->line_size);
	struct move_limits limits = {
		.restraints = inspection->restraints,
		.max_moves = options->max_moves ?: UINT32_MAX,
		/* The advice's own growth may come from an alignment, which a patch never adds. */
		.max_size = CLAMP(advice->after.size, advice->type->size,
				  advice->type->size + sizeof(u64)),
		.pads_end = advice->aligns_object,
	};

	if (rules->pack && !inspection->refusal)
		inspection->refusal = "it is packed, as a file format, a protocol or hardware asks";
	g_autoptr(moves_t) moves =
		inspection->refusal ? NULL : moves_find(demand, inspection->body, &limits);

	if (moves)
		return write_patch(advice, demand, inspection, moves, error);
	explain_refusal(demand, inspection, limits, error);
	return NULL;
}

struct patch *patch_create(const struct advice *advice, struct source_trees *trees,
			   const struct patch_options *options, GError **error)
{
	struct patch *patch = create(advice, trees, options, error);

	if (!patch)
		g_prefix_error(error, "no patch for %s: ", type_name(advice->type));
	return patch;
}

void patch_destroy(struct patch *patch)
{
	if (!patch)
		return;
	g_free(patch->message);
	g_free(patch->diff);
	g_free(patch);
}

char *patch_text(const struct patch *patch)
{
	return g_strconcat("Subject: [PATCH] ", patch->message, "---\n", patch->diff, NULL);
}
