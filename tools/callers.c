// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <unistd.h>

#include "tools/command.h"
#include "tools/max_stack.h"
#include "tools/reader.h"
#include "util/view/callers_view.h"

/* Text leaves out the smallest rows unless it is told otherwise, and a terminal gets fewer still.
 */
#define TEXT_PERCENT_LIMIT 0.5
#define TERMINAL_PERCENT_LIMIT 3

struct callers_arguments {
	char *order;
	double percent_limit; /* NAN if it was not given */
	int max_stack;
	gboolean reverse, samples;
};

static bool parse(struct reader *reader, struct callers_arguments *arguments, int argc, char **argv,
		  GError **error)
{
	const GOptionEntry entries[] = {
		{ "order", 0, 0, G_OPTION_ARG_FILENAME, &arguments->order,
		  "Weigh the rows by this metric or event, or order them by 'name'", "COLUMN" },
		{ "reverse", 0, 0, G_OPTION_ARG_NONE, &arguments->reverse, "Turn the order round" },
		{ "show-nr-samples", 'n', 0, G_OPTION_ARG_NONE, &arguments->samples,
		  "Show the number of samples" },
		{ "percent-limit", 0, 0, G_OPTION_ARG_DOUBLE, &arguments->percent_limit,
		  "Leave out rows below this share of NAME", "PERCENT" },
		MAX_STACK_ENTRY(&arguments->max_stack),
		G_OPTION_ENTRY_NULL,
	};
	struct reader_command command = {
		.arguments = "{NAME | --owner=NAME}",
		.summary = "Show who reaches an owner, a type, a member or a function.",
		.description = "Examples:\n"
			       "  datatype-prof record -g -- ./program\n"
			       "  datatype-prof callers sk_buff\n"
			       "  datatype-prof callers atomic_t.counter\n"
			       "  datatype-prof callers --owner=Order.fills\n"
			       "  datatype-prof callers tcp_ack\n",
		.entries = entries,
		.max_arguments = 1,
	};

	if (!reader_parse(reader, &command, argc, argv, error))
		return false;
	const char *name = reader->arguments[0] ?: reader->session.filter.owners;

	if (!name || !*name)
		return error_usage(
			error, "name a type, a member such as node.next, a function or an owner");
	if (isnan(arguments->percent_limit) && reader->format != FORMAT_TEXT)
		arguments->percent_limit = 0;
	else if (isnan(arguments->percent_limit))
		arguments->percent_limit =
			isatty(STDOUT_FILENO) ? TERMINAL_PERCENT_LIMIT : TEXT_PERCENT_LIMIT;
	return max_stack_settle(&arguments->max_stack, reader, error) &&
	       reader_check_percent(arguments->percent_limit, error);
}

static struct callers *find_callers(const struct reader *reader, struct call_graph *graph,
				    GError **error)
{
	if (reader->arguments[0])
		return callers_of_name(graph, reader->arguments[0], error);
	g_autoptr(callers_t) callers =
		callers_of_owners(graph, (const char *const *)graph->session->filter.owners);

	if (callers->members->rows->len)
		return g_steal_pointer(&callers);
	error_set(error, "no sample has the owner '%s'; 'datatype-prof report' lists the owners",
		  callers->name);
	return NULL;
}

/* "Order.fills" is taken as the member's own bytes, which may be a small part of the owner's. */
static void mention_owner(struct table *table, struct callers *callers, const char *name)
{
	if (!name || callers->is_function || callers->graph->session->filter.owners)
		return;
	g_autoptr(callers_t) owner =
		callers_of_owners(callers->graph, (const char *[]){ name, NULL });

	if (owner->total[COUNTER_SAMPLES] > callers->total[COUNTER_SAMPLES])
		table_add_foot(
			table,
			cell_printf(
				table, STYLE_NOTICE,
				"with what lies behind it, it has %s samples: datatype-prof callers --owner='%s'",
				COUNT_TEXT(owner->total[COUNTER_SAMPLES]), name));
}

static bool print_callers(const struct reader *reader, const struct callers_arguments *arguments,
			  GError **error)
{
	struct callers_options options = { format_audience(reader->format), arguments->samples,
					   arguments->max_stack };
	struct histogram_order order = { .is_reversed = arguments->reverse,
					 .percent_limit = arguments->percent_limit };
	g_autoptr(session_t) session = session_open(&reader->session, error);
	g_autoptr(call_graph_t) graph = session ? call_graph_subscribe(session, NULL) : NULL;

	if (!session)
		return false;
	session_keep(session, HIT_OWNER);
	if (!session_read(session, error) ||
	    !histogram_order_by(&order, &(struct sort_keys){ 0 }, &session->metrics,
				arguments->order, error))
		return false;
	g_autoptr(callers_t) callers = find_callers(reader, graph, error);

	if (!callers)
		return false;
	g_autoptr(table_t) table = view_callers(callers, &options, &order);
	g_autoptr(summary_t) summary = summary_create(session);

	reader_add_summary(reader, table, session, summary);
	guint before = table->head->len;

	view_add_call_notes(table, graph);
	reader_log_notices(reader, table, before);
	mention_owner(table, callers, reader->arguments[0]);
	output_table(stdout, reader->format, table);
	return true;
}

int command_callers(int argc, char **argv, GError **error)
{
	g_auto(reader_t) reader = { 0 };
	struct callers_arguments arguments = { .percent_limit = NAN,
					       .max_stack = MAX_STACK_DEFAULT };
	bool ok = parse(&reader, &arguments, argc, argv, error) &&
		  print_callers(&reader, &arguments, error);

	g_free(arguments.order);
	return !ok;
}
