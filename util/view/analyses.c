// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/analyses.h"

#include "util/report/owners.h"

struct analyses *analyses_subscribe(struct session *session, bool wants_callers)
{
	struct analyses *analyses = g_new(struct analyses, 1);

	*analyses = (struct analyses){ session, instances_subscribe(session, NULL) };
	analyses->finder = sharing_finder_subscribe(session, NULL);
	analyses->meetings = meetings_subscribe(session, NULL, NULL);
	if (wants_callers)
		analyses->graph = call_graph_subscribe(session, NULL);
	session_keep(session, OWNER_FIELDS | HIT_PATH);
	if (session->gives & GIVES_ALLOCATIONS)
		session_keep(session, HIT_ORIGIN);
	return analyses;
}

void analyses_destroy(struct analyses *analyses)
{
	if (!analyses)
		return;
	advisor_destroy(analyses->advisor);
	call_graph_destroy(analyses->graph);
	meetings_destroy(analyses->meetings);
	sharing_finder_destroy(analyses->finder);
	instances_destroy(analyses->instances);
	g_free(analyses);
}

void analyses_update(struct analyses *analyses)
{
	advisor_destroy(analyses->advisor);
	analyses->sharing = sharing_so_far(analyses->finder);
	analyses->advisor = advisor_create(analyses->sharing, analyses->meetings);
}
