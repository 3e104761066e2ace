/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Messages for people, on standard error. Each is one line, made printable. Thread-safe. */
#pragma once

#include <glib.h>

enum log_level {
	LOG_LEVEL_ERROR,
	LOG_LEVEL_WARNING,
	LOG_LEVEL_NOTE,
	LOG_LEVEL_DEBUG,
};

/* Messages above @level are dropped. Returns the level before, at first LOG_LEVEL_NOTE. */
enum log_level log_set_level(enum log_level level);

void log_message(enum log_level level, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * The first warnings and notes, dropped or not, each once and the warnings first. This is for a
 * screen that covers standard error. The caller frees them.
 */
char **log_history(void);

/* From now on print only errors, if standard error is a terminal; and then those that were held. */
void log_hold(void);
void log_release(void);

#define log_error(...) log_message(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_message(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_note(...) log_message(LOG_LEVEL_NOTE, __VA_ARGS__)
#define log_debug(...) log_message(LOG_LEVEL_DEBUG, __VA_ARGS__)
