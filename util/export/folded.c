// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/export.h"
#include "util/view/cells.h"

struct folder {
	struct session *session;
	const struct sort_keys *roots;
	u32 counter;
	u64 grain;
	FILE *out;
	struct table *names; /* it keeps the printable ones */
	GString *line;
	GTree *amounts; /* by line */
};

static void append_frame(struct folder *folder, struct cell name)
{
	char buffer[CELL_BUFFER_SIZE];
	const char *text = cell_format(name, FOR_PROGRAMS, buffer);
	GString *line = folder->line;

	if (line->len)
		g_string_append_c(line, ';');
	size_t start = line->len;

	/* The format has no escapes, and Rust writes an array's type as "[u8; 4]". */
	g_strdelimit(g_string_append(line, *text ? text : "-")->str + start, ";", ':');
}

static bool has_amount(const struct hit *hit, void *context)
{
	struct folder *folder = context;

	return hit_amount(&folder->session->metrics, hit, folder->counter);
}

static void add_stack(const struct hit *hit, const struct histogram_row *group,
		      const struct call_stack *stack, void *context)
{
	struct folder *folder = context;
	g_autofree char *leaf = member_full_name(target_type_name(hit->target),
						 session_member(folder->session, hit->target));

	g_string_truncate(folder->line, 0);
	for (u32 i = 0; group && i < group->key_count; i++)
		append_frame(folder,
			     cell_of_key(folder->names, folder->roots->at[i], &group->values[i]));
	for (u32 i = stack->count; i--;)
		append_frame(folder,
			     cell_text(folder->names, STYLE_PLAIN, stack->frames[i]->function));
	append_frame(folder, cell_text(folder->names, STYLE_PLAIN, leaf));
	u64 *amount = g_tree_lookup(folder->amounts, folder->line->str);

	if (!amount)
		g_tree_insert(folder->amounts, g_strdup(folder->line->str),
			      amount = g_new0(u64, 1));
	*amount += hit_amount(&folder->session->metrics, hit, folder->counter);
}

static int compare_lines(const void *a, const void *b, void *context)
{
	return strcmp(a, b);
}

static gboolean write_line(void *line, void *amount, void *context)
{
	const struct folder *folder = context;

	fprintf(folder->out, "%s %" PRIu64 "\n", (char *)line,
		counter_figure(&folder->session->metrics, folder->counter, *(u64 *)amount) /
			folder->grain);
	return FALSE;
}

void export_folded(FILE *out, struct call_graph *graph, const struct sort_keys *roots,
		   const struct metric *metric, u64 grain)
{
	g_autoptr(table_t) names = table_create();
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GTree) amounts = g_tree_new_full(compare_lines, NULL, g_free, g_free);
	struct folder folder = { graph->session, roots, metric->counter, grain, out,
				 names,		 line,	amounts };

	call_graph_visit(graph, &(struct stack_visitor){ has_amount, add_stack }, &folder);
	g_tree_foreach(amounts, write_line, &folder);
}
