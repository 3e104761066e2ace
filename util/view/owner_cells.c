// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/owner_cells.h"

#include "util/session/own_code.h"
#include "util/view/cells.h"
#include "util/view/type_spelling.h"

/* The second heaviest relation or deed is named too, if it has this part of the weight. */
#define SECOND_PART 5

static const char *const relation_words[RELATION_COUNT] = {
	[RELATION_INSIDE] = "itself",	  [RELATION_POINTEE] = "target",
	[RELATION_ELEMENTS] = "elements", [RELATION_CHARACTERS] = "characters",
	[RELATION_BUCKETS] = "buckets",	  [RELATION_NODES] = "nodes",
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

/* The words of the one or two heaviest. Number 0 stands for none. The caller frees it. */
static char *heaviest_words(const u64 *weights, const char *const *words, int count)
{
	int first = 0, second = 0;
	u64 total = 0;

	for (int i = 1; i < count; i++) {
		total += weights[i];
		if (weights[i] > (first ? weights[first] : 0)) {
			second = first;
			first = i;
		} else if (weights[i] > (second ? weights[second] : 0)) {
			second = i;
		}
	}
	if (second && weights[second] >= total / SECOND_PART)
		return g_strconcat(words[MIN(first, second)], " and ", words[MAX(first, second)],
				   NULL);
	return g_strdup(first ? words[first] : "");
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
	g_autofree char *parts = heaviest_words(use->relations, relation_words, RELATION_COUNT);
	g_autofree char *deeds = heaviest_words(use->deeds, deed_words, DEED_COUNT);
	g_autoptr(GString) words = g_string_new(NULL);

	if (*parts && !g_str_equal(parts, relation_words[RELATION_INSIDE]))
		g_string_append_printf(words, "%s%s", parts, *deeds ? " " : "");
	g_string_append(words, deeds);
	if (!type)
		return cell_text(table, STYLE_PLAIN, words->str);
	g_autofree char *spelled = type_spelling(type_display_name(type));

	return cell_printf(table, STYLE_PLAIN, "%s%s%s%s", spelled,
			   use->has_other_types ? ", ..." : "", words->len ? ": " : "", words->str);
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
