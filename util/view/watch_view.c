// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/watch_view.h"

#include <math.h>

#include "util/session/type_search.h"
#include "util/session/watched.h"
#include "util/types/type_origin.h"
#include "util/view/cells.h"
#include "util/watch/pieces.h"

const char *watch_heading(const struct metrics *metrics, struct table *table, const char *what)
{
	return cell_printf(table, STYLE_PLAIN, "%s%s", what, metrics->has_lower_bounds ? " >=" : "")
		.text;
}

void watch_columns_init(struct watch_columns *columns, struct table *table,
			const struct layout *layout, enum audience audience)
{
	struct session *session = layout->session;
	const struct metrics *metrics = &session->metrics;
	struct watched_type watched = watched_type(session, layout->type);

	*columns =
		(struct watch_columns){ session, layout->type, .metric = metrics_accesses(metrics),
					.first = table->columns->len };
	if (!watched.is_watched)
		return;
	columns->pieces = pieces_of(layout->type, NULL);
	json_object_update_new(table->properties,
			       json_pack("{sI sb}", "watched_instances",
					 (json_int_t)watched.instances, "counts_are_lower_bounds",
					 metrics->has_lower_bounds));
	table_add_head(
		table,
		cell_printf(
			table, STYLE_PLAIN,
			"%s instance%s watched; 'accesses' is a share of theirs, with a 95%% interval",
			COUNT_TEXT(watched.instances), plural(watched.instances)));
	if (audience == FOR_PROGRAMS) {
		table_add_named_columns(
			table, metrics->has_lower_bounds
				       ? "watched,reads_at_least,writes_at_least,accesses_error"
				       : "watched,reads,writes,accesses_error");
		return;
	}
	table_add_column(table, "accesses", COLUMN_RIGHT);
	table_add_column(table, watch_heading(metrics, table, "reads"),
			 COLUMN_RIGHT | COLUMN_OPTIONAL);
	table_add_column(table, watch_heading(metrics, table, "writes"),
			 COLUMN_RIGHT | COLUMN_OPTIONAL);
}

void watch_columns_deinit(struct watch_columns *columns)
{
	g_clear_pointer(&columns->pieces, g_array_unref);
}

static u64 count_of(const struct watch_columns *columns, const u64 *counters)
{
	return counters && columns->metric ? counters[columns->metric->counter] : 0;
}

static const char *coverage_of(const struct watch_columns *columns, const struct layout_node *node,
			       const struct watched_bytes *bytes)
{
	u32 pieces = 0;

	for (guint i = 0; i < columns->pieces->len; i++) {
		const struct watch_piece *piece =
			&g_array_index(columns->pieces, struct watch_piece, i);

		pieces += piece->offset < node->offset + node->size &&
			  piece->offset + piece->length > node->offset;
	}
	if (!bytes->pieces)
		return "no";
	return bytes->pieces < pieces || bytes->is_sampled || bytes->is_brief ? "partly" : "yes";
}

const char *watch_columns_verdict(const struct watch_columns *columns,
				  const struct layout_node *node)
{
	if (!columns->pieces || !node->member || count_of(columns, node->touched))
		return NULL;
	struct watched_bytes bytes =
		watched_bytes(columns->session, columns->type, node->offset, node->size);
	const char *coverage = coverage_of(columns, node, &bytes);

	if (g_str_equal(coverage, "yes"))
		return "untouched";
	return bytes.pieces ? "partly watched" : "not watched";
}

void watch_columns_fill(const struct watch_columns *columns, struct table *table, struct row *row,
			const struct layout_node *node, enum audience audience)
{
	if (!columns->pieces || layout_node_is_hole(node))
		return;
	const struct layout_node *root = node;
	struct cell *cell = row->cells + columns->first;
	struct watched_bytes bytes =
		watched_bytes(columns->session, columns->type, node->offset, node->size);
	double accesses = (double)count_of(columns, node->touched);
	/* Filters, and the arms of a union, leave a member only a part of its bytes' accesses. */
	double error = bytes.hits ? bytes.error * accesses / bytes.accesses : bytes.error;

	while (root->parent)
		root = root->parent;
	double whole = (double)count_of(columns, root->touched);
	const char *verdict = watch_columns_verdict(columns, node);

	if (audience == FOR_PROGRAMS)
		cell[0] = cell_text(table, STYLE_PLAIN, coverage_of(columns, node, &bytes));
	else if (verdict)
		cell[0] = cell_text(table, STYLE_DIM, verdict);
	else if (accesses > 0)
		cell[0] = cell_printf(table, style_for_heat(percent_of(accesses, whole)),
				      "%s +-%4.1f", PERCENT_TEXT(percent_of(accesses, whole)),
				      CLAMP(percent_of(error, whole), 0.1, 99.9));
	if (audience == FOR_PROGRAMS ? !bytes.pieces : accesses == 0)
		return;
	cell[1] = cell_integer(CELL_COUNT, count_of(columns, node->loads));
	cell[2] = cell_integer(CELL_COUNT, count_of(columns, node->stores));
	if (audience == FOR_PROGRAMS)
		cell[3] = cell_integer(CELL_COUNT, (u64)MIN(ceil(error), 0x1p62));
}

static bool is_the_kernels(struct session *session, struct type *type)
{
	g_autoptr(GPtrArray) types = g_ptr_array_new();

	if (type_image(type))
		return image_kind(type_image(type)) != IMAGE_USER;
	/* BTF's types do not say whose they are, but are quick to search. */
	for (guint i = 0; type->name && i < session->site_list->len; i++) {
		const struct site *site = session->site_list->pdata[i];

		if (!site->function || image_kind(site->image) != IMAGE_KERNEL)
			continue;
		engine_find_types(session->resolver.engine, site->image, type->name, types);
		break;
	}
	for (guint i = 0; i < types->len; i++) {
		if (type_same(types->pdata[i], type))
			return true;
	}
	return false;
}

char *watch_hint(struct session *session, struct type *type)
{
	const struct sampled_event *lead = session->metrics.lead;

	if (!lead || (lead->unit != WEIGHT_NANOSECONDS && lead->unit != WEIGHT_CYCLES) ||
	    !type_is_record(type) || watched_type(session, type).is_watched)
		return NULL;
	const char *name = type->name ?: type_name_without_keyword(type_display_name(type));
	g_autofree char *word = strpbrk(name, " <>*&()") ? g_shell_quote(name) : g_strdup(name);
	bool in_kernel = is_the_kernels(session, type);

	return g_strdup_printf(
		"%s sees only where the CPU waits, not what is used cheaply%s; to count the accesses to %s: datatype-prof record %s--watch=%s -- %s",
		lead->name, in_kernel && lead->kind == EVENT_CLOCK ? " or with interrupts off" : "",
		type_display_name(type), in_kernel ? "-a " : "", word,
		in_kernel ? "sleep 10" : "COMMAND");
}
