/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors are GErrors whose message names the cause and the cure. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define DTP_ERROR (dtp_error_quark())

/* The values are the program's exit statuses. */
enum dtp_error {
	DTP_ERROR_FAILED = 1,
	DTP_ERROR_USAGE = 2,
};

GQuark dtp_error_quark(void);

/* Always false. It is a call so that a statement may drop the result without a warning. */
static inline bool error_result(void)
{
	return false;
}

/* Set *@error and give false, for "return error_set(error, ...)". */
#define error_set(error, ...)                                                                      \
	(g_set_error(error, DTP_ERROR, DTP_ERROR_FAILED, __VA_ARGS__), error_result())
#define error_usage(error, ...)                                                                    \
	(g_set_error(error, DTP_ERROR, DTP_ERROR_USAGE, __VA_ARGS__), error_result())
