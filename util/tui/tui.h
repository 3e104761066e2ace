/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Browsing a session on a terminal. */
#pragma once

#include "util/view/analyses.h"
#include "util/view/views.h"

struct tui_options {
	const struct metric *metric;
	/* The first screen. Without keys, it ranks the owners. */
	struct report_options report;
	struct histogram_order order; /* its metric is not read */
	/* At most one of these: go on to the first of the types, or of the struct function. */
	GPtrArray *types, *functions;
	bool types_are_namesakes; /* so < and > step through them, and not through all */
};

/* Whether standard output is a terminal that we can draw on, with a keyboard. */
bool tui_is_possible(GError **error);

struct tui;

/*
 * Take the terminal, and show @title and the progress of the work until there is a screen. If the
 * user quits amid work, another thread gives the terminal back and calls @leave to end the process.
 */
struct tui *tui_create(const char *title, void (*leave)(void), GError **error);
/* Gives the terminal back, and prints the messages that it has covered. Accepts NULL. */
void tui_destroy(struct tui *tui);
DEFINE_AUTOPTR(tui)

/* The session has been read, and @analyses has callers. Returns when the user quits. */
bool tui_run(struct tui *tui, struct analyses *analyses, const struct tui_options *options,
	     GError **error);

struct live;

/* The same for @live, which has not been read; of @options, only the report and the order count. */
bool tui_run_live(struct tui *tui, struct live *live, const struct tui_options *options,
		  GError **error);
