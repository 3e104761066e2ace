/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The back of a pass: held events become hits, with the mappings and the heap of their moment. */
#pragma once

#include "util/heap/heap.h"
#include "util/session/held_events.h"
#include "util/session/session.h"

struct delivery {
	struct session *session;
	u32 input;
	const struct profile_info *info;
	struct machine *machine; /* NULL if the input has no address to look up in it */
	struct heap *heap;
};

struct delivery *delivery_create(struct session *session, u32 input);
void delivery_destroy(struct delivery *delivery);

/* Resolve the sites of @held, which have been located. */
void delivery_resolve(struct delivery *delivery, const struct held_events *held);
/* Push the hits of @held, whose sites are resolved, to the session. */
void delivery_run(struct delivery *delivery, const struct held_events *held);

/* Make @machine as it is after @event, which is no sample. */
void machine_apply(struct machine *machine, const struct held_event *event);
