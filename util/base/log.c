// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/log.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "util/base/text.h"

#define MAX_HISTORY 100

static enum log_level log_level = LOG_LEVEL_NOTE;

static struct {
	GMutex lock;
	char *lines[MAX_HISTORY + 1];
	size_t count, warning_count;
} history;

enum log_level log_set_level(enum log_level level)
{
	enum log_level before = log_level;

	log_level = level;
	return before;
}

static void remember(const char *line, bool is_warning)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&history.lock);

	if (history.count == MAX_HISTORY ||
	    g_strv_contains((const char *const *)history.lines, line))
		return;
	size_t at = is_warning ? history.warning_count++ : history.count;

	memmove(&history.lines[at + 1], &history.lines[at],
		(history.count++ - at) * sizeof(*history.lines));
	history.lines[at] = g_strdup(line);
}

char **log_history(void)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&history.lock);

	return g_strdupv(history.lines);
}

void log_message(enum log_level level, const char *format, ...)
{
	bool is_remembered = level == LOG_LEVEL_WARNING || level == LOG_LEVEL_NOTE;
	va_list arguments;

	if (level > log_level && !is_remembered)
		return;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *printable = text_printable(message);
	g_autofree char *line =
		g_strconcat(level == LOG_LEVEL_WARNING ? "warning: " : "", printable, NULL);

	if (is_remembered)
		remember(line, level == LOG_LEVEL_WARNING);
	/* A progress bar may be on the line, with the cursor at its start. */
	if (level <= log_level)
		fprintf(stderr, "%sdatatype-prof: %s\n", isatty(STDERR_FILENO) ? "\033[K" : "",
			line);
}
