// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/patch.h"

#include "util/advise/effort.h"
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
	/* A warning says why the recording may not show what is wrong with it. */
	if (advice->verdict != VERDICT_REORDER && advice->warnings->len)
		return error_set(error, "this recording shows no better order; %s",
				 (char *)advice->warnings->pdata[0]);
	return advice->verdict == VERDICT_REORDER || error_set(error, "its order is already good");
}

/* The piece that declares @name, also inside an anonymous member; or -1. */
static int piece_named(const struct body *body, const char *name)
{
	for (int is_inner = 0; is_inner <= 1; is_inner++) {
		for (u32 i = 0; i < body->fields->len; i++) {
			const struct source_field *field = body_field(body, i);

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

/*
 * What stands in the way of the order that would be chosen without restraints, as a clause for the
 * caller to free. NULL if nothing does, or if that order has no fewer than @hot_lines.
 */
static char *find_hindrance(const struct demand *demand, const struct inspection *inspection,
			    struct move_limits limits, u32 hot_lines)
{
	const struct body *body = inspection->body;
	g_autoptr(restraints_t) loose = restraints_create(body->pieces->len);
	g_autoptr(restraints_t) none = restraints_create(body->pieces->len);
	u32 piece = 0;

	restraints_bar(loose, body_field(body, 0)->piece, "it is first");
	limits.restraints = loose;
	g_autoptr(moves_t) wanted = moves_find(demand, body, &limits);

	limits.restraints = none;
	wanted = wanted ?: moves_find(demand, body, &limits);
	if (!wanted || wanted->measure.hot_lines >= hot_lines)
		return g_strdup(inspection->refusal);
	const char *reason = find_breach(inspection->restraints, wanted, &piece);

	reason = inspection->refusal ?: reason;
	return reason ? g_strdup_printf("%s cannot be moved: %s", body_piece_name(body, piece),
					reason)
		      : NULL;
}

static bool explain_refusal(const struct demand *demand, const struct inspection *inspection,
			    struct move_limits limits, GError **error)
{
	u32 max_moves = limits.max_moves;

	limits.max_moves = UINT32_MAX;
	g_autoptr(moves_t) longer = max_moves < UINT32_MAX && !inspection->refusal
					    ? moves_find(demand, inspection->body, &limits)
					    : NULL;

	if (longer)
		return error_set(error, "no order within %u move%s is clearly better; allow %u",
				 max_moves, max_moves == 1 ? "" : "s", longer->count);
	g_autofree char *hindrance = find_hindrance(demand, inspection, limits, UINT32_MAX);

	return error_set(
		error, "%s",
		hindrance
			?: "no moves of whole declarations, each within its #if, make it clearly better without making it larger, or putting a lock or an atomic member beside read-mostly ones");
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
	for (u32 i = 0; i < inspection->body->pieces->len; i++) {
		if (takes_heading_along(inspection->body, moves->order, i))
			log_note(
				"check the comment that moves with %s: it may also be about the members that followed",
				body_piece_name(inspection->body, moves->order[i].piece));
	}
	struct patch patch = { patch_message(&facts), g_strdup(diff->str) };

	return g_memdup2(&patch, sizeof(patch));
}

static struct patch *create(const struct advice *advice, struct source_trees *trees,
			    const struct patch_options *options, GError **error)
{
	if (!check_verdict(advice, error))
		return NULL;
	g_autoptr(inspection_t) inspection = inspection_create(trees, advice->type, error);

	if (!inspection || !add_pins(inspection, options->pins, error))
		return NULL;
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

	g_autofree char *hindrance =
		moves ? find_hindrance(demand, inspection, limits, moves->measure.hot_lines) : NULL;

	if (inspection->abi && !options->breaks_abi) {
		error_set(error, "%s%s", inspection->abi,
			  moves ? "; if all its users will be rebuilt, add --break-abi" : "");
		return NULL;
	}
	if (hindrance)
		log_note("an order with fewer hot lines is ruled out, as %s", hindrance);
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
