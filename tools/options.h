/* SPDX-License-Identifier: GPL-2.0-or-later */
/* GOption, with the short forms that perf users write: -j4, -ifile, -agF99. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Add @tables, a list that ends with NULL, to the context and parse @argv. With @command, the
 * options end at the first word that is none, and *@command points to it in @argv, or is NULL.
 */
bool options_parse(GOptionContext *context, const GOptionEntry *const *tables, char **argv,
		   char ***command, GError **error);
