// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/owner_cells.h"

#include "util/session/own_code.h"
#include "util/view/cells.h"

/* The second heaviest deed is named too, if it has this part of the weight. */
#define SECOND_PART 5

static const char *const relation_words[RELATION_COUNT] = {
	[RELATION_NONE] = "",
	[RELATION_INSIDE] = "itself",
	[RELATION_POINTEE] = "target",
	[RELATION_ELEMENTS] = "elements",
	[RELATION_CHARACTERS] = "characters",
	[RELATION_BUCKETS] = "buckets",
	[RELATION_NODES] = "nodes",
};

static const char *const deed_words[DEED_COUNT] = {
	[DEED_READ] = "read",
	[DEED_WRITTEN] = "written",
	[DEED_ATOMIC] = "used atomically",
	[DEED_LOCKED] = "locked or unlocked",
	[DEED_COPIED] = "copied",
	[DEED_FILLED] = "filled",
	[DEED_COMPARED] = "compared",
	[DEED_SCANNED] = "scanned",
	[DEED_HASHED] = "hashed",
};

static const char *const outcome_words[OUTCOME_COUNT] = {
	[OUTCOME_NO_ACCESS] = "computing and branching",
	[OUTCOME_STACK] = "calls and saved registers",
	[OUTCOME_IDLE] = "waiting for work",
	[OUTCOME_CANARY] = "the stack protector",
	[OUTCOME_INTERRUPTS_OFF] = "time that cannot be sampled",
};

const char *owner_title(const struct key_value *values)
{
	if (*values[OWNER_VALUE_NAME].text)
		return values[OWNER_VALUE_NAME].text;
	return values[OWNER_VALUE_TYPE].type ? "(no owner)" : values[OWNER_VALUE_TYPE].text;
}

struct cell cell_of_owner(struct table *table, const struct key_value *values)
{
	return cell_text(table, *values[OWNER_VALUE_NAME].text ? STYLE_NAME : STYLE_DIM,
			 owner_title(values));
}

/* A deed, and the part of an owner that it is done to. */
struct phrase {
	u8 relation, deed;
	u64 weight;
};

static void find_heaviest(const struct owner_use *use, struct phrase top[2])
{
	for (int relation = 0; relation < RELATION_COUNT; relation++) {
		for (int deed = DEED_READ; deed < DEED_COUNT; deed++) {
			struct phrase phrase = { relation, deed, use->deeds[relation][deed] };

			if (phrase.weight > top[1].weight)
				top[1] = phrase;
			if (phrase.weight > top[0].weight) {
				top[1] = top[0];
				top[0] = phrase;
			}
		}
	}
}

/* "written", "nodes and buckets read" or "characters hashed, elements read". The caller frees it.
 */
static char *describe_deeds(const struct owner_use *use)
{
	struct phrase top[2] = { 0 };

	find_heaviest(use, top);
	const struct phrase *a = &top[0], *b = &top[1];
	const char *part = a->relation > RELATION_INSIDE ? relation_words[a->relation] : "";
	const char *gap = *part ? " " : "";

	if (!b->weight || b->weight < use->weight / SECOND_PART)
		return g_strconcat(part, gap, deed_words[a->deed], NULL);
	if (a->relation == b->relation)
		return g_strdup_printf("%s%s%s and %s", part, gap,
				       deed_words[MIN(a->deed, b->deed)],
				       deed_words[MAX(a->deed, b->deed)]);
	if (a->deed == b->deed)
		return g_strdup_printf("%s and %s %s", relation_words[a->relation],
				       relation_words[b->relation], deed_words[a->deed]);
	return g_strdup_printf("%s %s, %s %s", relation_words[a->relation], deed_words[a->deed],
			       relation_words[b->relation], deed_words[b->deed]);
}

struct cell cell_of_use(struct table *table, const struct key_value *values,
			const struct owner_use *use)
{
	bool has_owner = *values[OWNER_VALUE_NAME].text;

	if (!use->target)
		return (struct cell){ CELL_EMPTY };
	struct type *type = has_owner ? use->target->owner.type : values[OWNER_VALUE_TYPE].type;

	if (!has_owner && !type)
		return cell_text(table, STYLE_DIM,
				 outcome_words[use->target->access->outcome]
					 ?: reason_name(use->reason));
	g_autofree char *words = describe_deeds(use);

	if (!type)
		return cell_text(table, STYLE_PLAIN, words);
	g_autofree char *spelled = type_plain_name(type);

	return cell_printf(table, STYLE_PLAIN, "%s%s%s%s", spelled,
			   use->has_other_types ? ", ..." : "", *words ? ": " : "", words);
}

struct cell cell_of_place(struct table *table, struct session *session, const struct owner_use *use,
			  bool with_line)
{
	if (!use->function)
		return (struct cell){ CELL_EMPTY };
	const char *line = with_line ? session_own_line(session, use->place) : "";

	return cell_printf(table, STYLE_PLAIN, "%.*s%s%s", function_display_length(use->function),
			   use->function, *line ? " " : "", line);
}
