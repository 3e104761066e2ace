// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/owner_view.h"

#include "util/session/own_code.h"
#include "util/view/cells.h"
#include "util/view/owner_cells.h"

/* With so many paths and types, the code still starts on a terminal's first page. */
#define LEADING_PARTS 4

const char *owner_aspect_name(enum owner_aspect aspect)
{
	static const char *const names[ASPECT_COUNT] = { "paths", "types", "code" };

	return names[aspect];
}

static char *name_access(const struct owner_part *part)
{
	const char *member = part->names[1], *reason = part->names[2];

	if (!part->target->type)
		return *reason ? g_strdup_printf("(unknown: %s)", reason)
			       : g_strdup(part->names[0]);
	g_autofree char *type = type_plain_name(part->target->type);

	return member_full_name(type, member);
}

static char *name_code(const struct owner_part *part)
{
	const char *own = part->names[0], *line = part->names[1], *ran = part->names[2];
	g_autofree char *caller = g_strndup(own, function_display_length(own));
	g_autofree char *callee = g_strndup(ran, function_display_length(ran));

	return g_strconcat(caller, *line ? " " : "", line, own == ran ? NULL : ", in ", callee,
			   NULL);
}

char *owner_part_name(const struct owner_part *part)
{
	if (part->aspect == ASPECT_PATHS)
		return g_strdup(*part->names[0] ? part->names[0] : "(no path)");
	return part->aspect == ASPECT_TYPES ? name_access(part) : name_code(part);
}

static char *source_of(struct session *session, const struct owner_part *part)
{
	struct source_line line;

	if (part->aspect != ASPECT_CODE || !session_find_own_line(session, part->place, &line))
		return g_strdup("");
	char *text = g_strdup(source_text(session->sources, part->place.image, &line) ?: "");

	return g_strstrip(g_strdelimit(text, "\t", ' '));
}

struct type *owner_record(const struct owner_use *use)
{
	struct type *type = use->target ? use->target->owner.record ?: use->target->type : NULL;

	return type && type_is_record(type) ? type : NULL;
}

static void add_part(struct table *table, struct session *session, const struct owner_part *part,
		     double whole, u8 depth)
{
	struct row *row = table_add_row(table, part);
	g_autofree char *name = owner_part_name(part);
	g_autofree char *source = source_of(session, part);
	g_autofree char *after = g_strconcat(*source ? "   " : "", source, NULL);

	row->depth = depth;
	row->heat = (float)percent_of((double)part->weight, whole);
	row->cells[0] = cell_percent(percent_of((double)part->weight, whole));
	row->cells[1] = cell_of_ops(table, part->ops);
	row->cells[2] = cell_with_source(
		table, part->aspect == ASPECT_TYPES ? STYLE_NAME : STYLE_PLAIN, name, after);
}

static void add_rest(struct table *table, const GArray *parts, double whole)
{
	struct row *row = table_add_row(table, NULL);
	u64 weight = 0;

	for (guint i = LEADING_PARTS; i < parts->len; i++)
		weight += g_array_index(parts, struct owner_part, i).weight;
	row->cells[0] = cell_percent(percent_of((double)weight, whole));
	row->cells[2] = cell_printf(table, STYLE_DIM, "(%u more)", parts->len - LEADING_PARTS);
}

static void add_aspect(struct table *table, struct session *session, enum owner_aspect aspect,
		       const GArray *parts, double whole)
{
	bool folds = aspect != ASPECT_CODE && parts->len > LEADING_PARTS + 1;

	table_add_caption(table, ROW_RULE,
			  cell_text(table, STYLE_HEADING, owner_aspect_name(aspect)));
	for (guint i = 0; i < parts->len; i++) {
		if (folds && i == LEADING_PARTS)
			add_rest(table, parts, whole);
		add_part(table, session, &g_array_index(parts, struct owner_part, i), whole,
			 folds && i >= LEADING_PARTS);
	}
}

struct table *view_owner(struct histogram *uses, const struct histogram_row *row,
			 const struct metric *metric, GArray *const parts[ASPECT_COUNT])
{
	struct session *session = uses->session;
	struct owner_use use = owner_use_of(uses, row->values, metric);
	struct table *table = table_create();

	table_add_head(table, cell_printf(table, STYLE_HEADING, "%s   %s", owner_title(row->values),
					  cell_of_use(table, row->values, &use).text ?: ""));
	table_add_share(table, &session->metrics, metric, row->counters);
	table_add_column(table, "percent", COLUMN_RIGHT);
	table_add_column(table, "op", 0);
	table_add_column(table, "", COLUMN_NAMES | COLUMN_PROSE | COLUMN_CHAINS | COLUMN_INDENTED);
	for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
		add_aspect(table, session, aspect, parts[aspect], (double)use.weight);
	return table;
}
