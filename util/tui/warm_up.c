// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/warm_up.h"

#include "util/base/progress.h"

/* Past this, reading the inputs for screens that may never be opened delays the first too much. */
#define MAX_EAGER_SAMPLES 500000

static void read_lines(struct session *session)
{
	struct progress *progress = progress_create("Reading lines", session->site_list->len);

	for (guint i = 0; i < session->site_list->len; i++) {
		struct site *site = session->site_list->pdata[i];

		if (!site->is_excluded && site->target.type)
			session_source_line(session, site);
		progress_advance(progress, 1);
	}
	progress_destroy(progress);
}

static bool is_typed(const struct hit *hit, void *context)
{
	return hit->target->type;
}

/* Being visited is what makes a stack find its inlined frames. */
static void ignore_stack(const struct hit *hit, const struct histogram_row *group,
			 const struct call_stack *stack, void *context)
{
}

/* What fails here is tried again by its screen, which can say why. */
void warm_up(struct browser *browser)
{
	struct session *session = browser->session;

	read_lines(session);
	if (session->metrics.totals[COUNTER_SAMPLES] > MAX_EAGER_SAMPLES)
		return;
	browser->graph = call_graph_create(session, NULL, NULL);
	if (browser->graph)
		call_graph_visit(browser->graph, &(struct stack_visitor){ is_typed, ignore_stack },
				 NULL);
	browser->sharing = sharing_create(session, NULL, NULL);
	browser->advisor = advisor_create(session, NULL, NULL, NULL);
}
