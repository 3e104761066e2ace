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
	GPtrArray *held; /* of @lines, those yet to be printed; NULL if they are printed at once */
} history;

enum log_level log_set_level(enum log_level level)
{
	enum log_level before = log_level;

	log_level = level;
	return before;
}

static void print(const char *line)
{
	/* A progress bar may be on the line, with the cursor at its start. */
	fprintf(stderr, "%sdatatype-prof: %s\n", isatty(STDERR_FILENO) ? "\033[K" : "", line);
}

/* True if it is not to be printed now. */
static bool remember(const char *line, enum log_level level)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&history.lock);

	if (history.count == MAX_HISTORY ||
	    g_strv_contains((const char *const *)history.lines, line))
		return history.held;
	size_t at = level == LOG_LEVEL_WARNING ? history.warning_count++ : history.count;

	memmove(&history.lines[at + 1], &history.lines[at],
		(history.count++ - at) * sizeof(*history.lines));
	history.lines[at] = g_strdup(line);
	if (history.held && level <= log_level)
		g_ptr_array_add(history.held, history.lines[at]);
	return history.held;
}

void log_hold(void)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&history.lock);

	if (!history.held && isatty(STDERR_FILENO))
		history.held = g_ptr_array_new();
}

void log_release(void)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&history.lock);

	for (guint i = 0; history.held && i < history.held->len; i++)
		print(history.held->pdata[i]);
	g_clear_pointer(&history.held, g_ptr_array_unref);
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

	if (!(is_remembered && remember(line, level)) && level <= log_level)
		print(line);
}
