// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/warm_up.h"

#include "util/base/progress.h"

/* A function with more instructions takes a noticeable time to disassemble. */
#define LONG_FUNCTION 5000

static void read_lines(struct browser *browser)
{
	struct session *session = browser->session;
	struct progress *progress = progress_create("Reading lines", session->site_list->len);

	for (guint i = 0; i < session->site_list->len; i++) {
		struct site *site = session->site_list->pdata[i];

		if (!site->is_excluded && site->target.type)
			session_source_line(session, site);
		if (site->function && site->function->count > LONG_FUNCTION)
			browser_listing(browser, site->function);
		progress_advance(progress, 1);
	}
	progress_destroy(progress);
}

/* Being visited is what makes a stack find its inlined frames. */
static void ignore_stack(const struct hit *hit, const struct histogram_row *group,
			 const struct call_stack *stack, void *context)
{
}

void warm_up(struct browser *browser)
{
	read_lines(browser);
	call_graph_visit(browser->analyses->graph, &(struct stack_visitor){ .visit = ignore_stack },
			 NULL);
	browser->ranking = advisor_rank(browser->analyses->advisor);
}
