// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/log.h"

#include <stdio.h>
#include <unistd.h>

#include "util/base/text.h"

static enum log_level log_level = LOG_LEVEL_NOTE;

enum log_level log_set_level(enum log_level level)
{
	enum log_level before = log_level;

	log_level = level;
	return before;
}

void log_message(enum log_level level, const char *format, ...)
{
	va_list arguments;

	if (level > log_level)
		return;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *printable = text_printable(message);

	/* A progress bar may be on the line, with the cursor at its start. */
	fprintf(stderr, "%sdatatype-prof: %s%s\n", isatty(STDERR_FILENO) ? "\033[K" : "",
		level == LOG_LEVEL_WARNING ? "warning: " : "", printable);
}
