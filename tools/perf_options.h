/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Options of perf record and perf mem record that people paste, and that record has no use for. */
#pragma once

#include <glib.h>

/*
 * Make @context take them, before any other entries are added, and return their table for
 * options_parse(), which the caller frees. Those that ask for data that is not recorded are listed
 * in *@skipped. Those that would change what is sampled are errors. Every callback of @context gets
 * @skipped as its data.
 */
GOptionEntry *perf_options_add(GOptionContext *context, GString **skipped);
