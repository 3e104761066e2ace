/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that the commands share. */
#pragma once

#include "util/view/output.h"
#include "util/view/views.h"

/* What a command adds to them. */
struct reader_command {
	const char *arguments; /* for the usage line, or NULL */
	const char *summary, *description;
	const GOptionEntry *entries; /* or NULL; callbacks get @context as their data */
	void *context;
	int max_arguments;
	/* Formats beyond text, CSV and JSON, ending with NULL; or NULL. See reader.own_format. */
	const char *const *own_formats;
	bool has_browser;	 /* without one, --tui gives text and a note */
	bool names_inputs;	 /* in its own way, so that the help leaves out -i */
	bool reads_no_recording; /* which leaves only --symfs, --format, --stdio and -j */
};

struct reader {
	struct session_options session; /* --data-type is not shared: each command has its own */
	enum format format;
	const char *own_format; /* one of the command's, or NULL */
	/* Text to a terminal without --stdio, or --tui. */
	bool is_interactive;
	char **arguments; /* never NULL after reader_parse() */
};

/* Start from zeroes. */
bool reader_parse(struct reader *reader, const struct reader_command *command, int argc,
		  char **argv, GError **error);
void reader_deinit(struct reader *reader);

typedef struct reader reader_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reader_t, reader_deinit)

/* For a command that parses its own options: set @reader->is_interactive by --stdio and --tui. */
bool reader_choose_interface(struct reader *reader, bool stdio, bool tui, GError **error);

struct tui;

/* Take the terminal for the browser, which shows @title until it has a screen. */
struct tui *reader_take_terminal(const char *title, GError **error);
/* session_open(). With @tui, the browser that it is set to shows the progress from here on. */
struct session *reader_open(const struct reader *reader, struct tui **tui, GError **error);

/* Check the value of --percent-limit. */
bool reader_check_percent(double percent, GError **error);

/* view_add_summary(), and on standard error whatever the reader's format would not show. */
void reader_add_summary(const struct reader *reader, struct table *table, struct session *session,
			const struct summary *summary);
/* The second half of that, for the lines of the head from @first on. */
void reader_log_notices(const struct reader *reader, const struct table *table, guint first);
/*
 * Write @table with the summary above its own head. Its own notices go to standard error too where
 * the format would not show them, and its own properties win over the summary's.
 */
void reader_print(const struct reader *reader, struct table *table, struct session *session,
		  const struct summary *summary);
