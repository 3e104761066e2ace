/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that the browser and the page show beyond the sums, fed by the session's one pass. */
#pragma once

#include "util/advise/advice.h"
#include "util/calls/call_graph.h"
#include "util/sharing/instances.h"

struct analyses {
	struct session *session;
	struct instances *instances;
	struct call_graph *graph; /* NULL unless callers were asked for */
	/* These two are set by analyses_update(). */
	const struct sharing *sharing;
	struct advisor *advisor;

	struct sharing_finder *finder;
	struct meetings *meetings;
};

struct analyses *analyses_subscribe(struct session *session, bool wants_callers);
void analyses_destroy(struct analyses *analyses);
DEFINE_AUTOPTR(analyses)

/* Bring the results up to date, once the session has settled. */
void analyses_update(struct analyses *analyses);
