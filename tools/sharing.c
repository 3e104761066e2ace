// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <unistd.h>

#include "tools/command.h"
#include "tools/reader.h"
#include "tools/sharing_options.h"
#include "util/base/log.h"
#include "util/report/hottest_records.h"
#include "util/view/advice_views.h"

#define MIN_LINE_SIZE 32
#define MAX_LINE_SIZE 256
#define MIN_WINDOW_MS 0.001
#define MAX_WINDOW_MS 60000
/* Without a limit, a terminal gets no more pairs than about this, so that the top stays near. */
#define TERMINAL_PAIRS 12

bool sharing_options_of(const struct sharing_arguments *arguments, struct sharing_options *options,
			GError **error)
{
	int size = arguments->line_size;

	if (size < MIN_LINE_SIZE || size > MAX_LINE_SIZE || (size & (size - 1)))
		return error_usage(error, "--cacheline takes 32, 64, 128 or 256");
	if (!(arguments->window_ms >= MIN_WINDOW_MS && arguments->window_ms <= MAX_WINDOW_MS))
		return error_usage(error, "--window takes milliseconds, from %g to %d",
				   MIN_WINDOW_MS, MAX_WINDOW_MS);
	*options =
		(struct sharing_options){ size, (u64)(arguments->window_ms * NANOSECONDS_PER_MS) };
	return true;
}

static double default_limit(const struct reader *reader, const struct sharing *sharing)
{
	if (reader->format != FORMAT_TEXT || !isatty(STDOUT_FILENO) ||
	    sharing->pairs->len <= TERMINAL_PAIRS)
		return 0;
	const struct sharing_pair *last = sharing->pairs->pdata[TERMINAL_PAIRS - 1];

	return last->cost;
}

/* A misspelt name must not pass for an owner that shares nothing. */
static bool check_owners(struct session *session, char **names, GError **error)
{
	struct sort_keys keys = { 0 };

	sort_keys_parse(&keys, "owner", NULL);
	g_autoptr(histogram_t) sampled = histogram_of_session(session, &keys);

	for (; *names; names++) {
		bool is_known = false;

		for (guint i = 0; !is_known && i < sampled->rows->len; i++) {
			const struct histogram_row *row = sampled->rows->pdata[i];

			is_known = owner_name_is(row->values[0].text, *names);
		}
		if (!is_known)
			return error_set(
				error,
				"no sample has the owner '%s'; 'datatype-prof report' lists the owners",
				*names);
	}
	return true;
}

static bool print_sharing(const struct reader *reader, const struct sharing_options *options,
			  const char *name, double percent_limit, GError **error)
{
	g_autoptr(session_t) session = session_open(&reader->session, error);
	g_autoptr(sharing_finder_t) finder =
		session ? sharing_finder_subscribe(session, options) : NULL;

	if (!session)
		return false;
	/* The other side of a fight may have any owner, so this filter is for pairs, not samples.
	 */
	g_auto(GStrv) owners = g_steal_pointer(&session->filter.owners);

	if (!session_read(session, error) || (owners && !check_owners(session, owners, error)))
		return false;
	struct type *type = name ? hottest_record_named(session, name, error) : NULL;

	if (name && !type)
		return false;
	g_autoptr(summary_t) summary = summary_create(session);

	if (summary->samples && !summary->has_data_addresses)
		return error_set(error, "%s", SHARING_NEEDS_ADDRESSES);
	const struct sharing *sharing = sharing_so_far(finder);

	if (isnan(percent_limit))
		percent_limit = type || owners ? 0 : default_limit(reader, sharing);
	g_autoptr(table_t) table =
		view_sharing_above(sharing, type, (const char *const *)owners,
				   format_audience(reader->format), percent_limit);

	reader_print(reader, table, session, summary);
	return true;
}

int command_sharing(int argc, char **argv, GError **error)
{
	struct sharing_arguments arguments = SHARING_ARGUMENTS_DEFAULT;
	g_auto(reader_t) reader = { 0 };
	g_autofree char *name = NULL;
	struct sharing_options options;
	double percent_limit = NAN;
	const GOptionEntry entries[] = {
		{ "data-type", 0, 0, G_OPTION_ARG_FILENAME, &name,
		  "Only pairs with a member of this type", "NAME" },
		{ "percent-limit", 0, 0, G_OPTION_ARG_DOUBLE, &percent_limit,
		  "Leave out pairs below this share", "PERCENT" },
		SHARING_ENTRIES(&arguments),
		G_OPTION_ENTRY_NULL,
	};
	struct reader_command command = {
		.summary = "Show the members that threads fight over, and whether they need to.",
		.description = "Examples:\n"
			       "  datatype-prof sharing\n"
			       "  datatype-prof sharing --owner=Queue.slots\n"
			       "  datatype-prof sharing --data-type=rq --cacheline 128\n",
		.entries = entries,
	};

	return !(reader_parse(&reader, &command, argc, argv, error) &&
		 sharing_options_of(&arguments, &options, error) &&
		 (isnan(percent_limit) || reader_check_percent(percent_limit, error)) &&
		 print_sharing(&reader, &options, name, percent_limit, error));
}
