// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Callgrind's output as a stream of events. The first pass, with no visitor, learns the events and
 * reports damage.
 */
#include "util/base/error.h"
#include "util/base/progress.h"
#include "util/profile/callgrind_parser.h"

#define MAX_LINE_SIZE (1 << 20)

/* The first line says how all end: a carriage return alone may otherwise be part of a path. */
static char find_line_end(struct window *window)
{
	struct cursor bytes = window_at(window, 0, INPUT_HEAD_SIZE);
	bool saw_return = false;

	for (; bytes.at < bytes.end && *bytes.at != '\n'; bytes.at++) {
		if (saw_return && *bytes.at != '\r')
			return '\r';
		saw_return = *bytes.at == '\r';
	}
	return '\n';
}

/* Copy the line at @offset into @line, and return its size in the file. 0 at the end. */
static size_t read_line(struct parser *parser, struct window *window, u64 offset, char line_end,
			GString *line)
{
	struct cursor bytes = window_at(window, offset, 1);
	const u8 *end =
		cursor_left(&bytes) ? memchr(bytes.at, line_end, cursor_left(&bytes)) : NULL;

	if (!end) {
		bytes = window_at(window, offset, MAX_LINE_SIZE);
		end = cursor_left(&bytes) ? memchr(bytes.at, line_end, cursor_left(&bytes)) : NULL;
	}
	size_t length = (end ?: bytes.end) - bytes.at;

	g_string_append_len(g_string_truncate(line, 0), (const char *)bytes.at, length);
	while (line->len && (line->str[line->len - 1] == '\r' || line->str[line->len - 1] == '\n'))
		g_string_truncate(line, line->len - 1);
	if (length >= MAX_LINE_SIZE)
		parser->problem = "a line longer than the limit of 1 MiB";
	else if (strlen(line->str) != line->len)
		parser->problem = "bytes that are not text";
	/* Without the totals after it, a last line with no end may have lost digits. */
	else if (!end && line->len && parser->expects_totals &&
		 !g_str_has_prefix(line->str, "totals:"))
		parser->problem = "a line that is cut short";
	return length + !!end;
}

static void parse_lines(struct parser *parser, struct progress *progress)
{
	g_autoptr(GString) line = g_string_new(NULL);
	struct window window = { parser->input };
	char line_end = find_line_end(&window);

	for (u64 offset = 0, size; !parser->problem && !parser->error; offset += size) {
		size = read_line(parser, &window, offset, line_end, line);
		if (!size)
			break;
		parser->line_number++;
		if (!parser->problem)
			callgrind_parse_line(parser, line->str);
		progress_advance(progress, size);
	}
	window_clear(&window);
}

static void finish_first_pass(struct parser *parser)
{
	struct profile_info *info = &parser->profile->info;

	if (parser->error)
		return;
	if (parser->problem && !info->counts.samples)
		error_set(&parser->error, "%s, line %" PRIu64 ": %s; copy or make the file again",
			  parser->input->name, parser->line_number, parser->problem);
	else if (parser->problem)
		profile_warn_damage(parser->profile,
				    "%s, line %" PRIu64 ": %s; only what comes before it is used",
				    parser->input->name, parser->line_number, parser->problem);
	else if (parser->expects_totals || parser->in_call)
		profile_warn_damage(parser->profile,
				    "%s is truncated after line %" PRIu64 ": costs may be missing",
				    parser->input->name, parser->line_number);
	if (!info->command_line)
		info->command_line = g_strdup(parser->command);
	for (u32 i = 0; i < info->event_count; i++) {
		struct profile_event *event = &info->events[i];

		if (!event->description)
			event->description =
				g_strdup(g_hash_table_lookup(parser->descriptions, event->name)
						 ?: callgrind_describe_event(event->name));
	}
}

static bool callgrind_read(struct profile *profile, const struct profile_visitor *visitor,
			   void *context, GError **error)
{
	struct progress *progress = progress_create("Reading costs", profile_input_size(profile));
	GError *failure = NULL;

	for (guint i = 0; !failure && i < profile->inputs->len; i++) {
		struct parser parser = {
			.profile = profile,
			.strings = profile->state,
			.visitor = visitor,
			.context = context,
			.input = profile->inputs->pdata[i],
			.descriptions =
				g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		};

		for (int kind = 0; kind < NAME_KINDS; kind++)
			parser.names[kind] = g_hash_table_new(NULL, NULL);
		parse_lines(&parser, progress);
		if (!visitor)
			finish_first_pass(&parser);
		for (int kind = 0; kind < NAME_KINDS; kind++)
			g_hash_table_unref(parser.names[kind]);
		g_hash_table_unref(parser.descriptions);
		failure = parser.error;
	}
	progress_destroy(progress);
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

static bool callgrind_recognises(struct cursor head)
{
	g_autofree char *text = g_strndup((const char *)head.at, cursor_left(&head));

	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\r\n");

		if (g_str_has_prefix(line, BOM))
			line += strlen(BOM);
		if (g_str_has_prefix(line, "# callgrind format") ||
		    g_str_has_prefix(line, "events:") ||
		    g_str_has_prefix(line, "creator: callgrind"))
			return true;
	}
	return false;
}

static bool callgrind_open(struct profile *profile, GError **error)
{
	profile->state = g_string_chunk_new(65536);
	if (!callgrind_read(profile, NULL, NULL, error))
		return false;
	if (!profile->info.event_count)
		return error_set(error,
				 "%s is truncated: it has no \"events:\" line; make it again",
				 profile->info.name);
	return true;
}

static void callgrind_close(struct profile *profile)
{
	g_string_chunk_free(profile->state);
}

const struct format_reader callgrind_reader = { GIVES_EXACT_COUNTS | GIVES_CALL_COUNTS,
						callgrind_recognises, callgrind_open,
						callgrind_read, callgrind_close };
