/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a sample's callers add to its site's answer: a wider type, an owner, and a path. */
#pragma once

#include "util/session/session.h"

struct attributions *attributions_create(struct session *session);
void attributions_destroy(struct attributions *attributions);
/* Walk anew for each sample, since a site has been charged to another access. Targets stay. */
void attributions_forget_chains(struct attributions *attributions);

/*
 * The target of @hit by its site and its callers, which is the site's own if no caller matters.
 * @event says how far its chain can be trusted; it is NULL if there is no sample.
 */
struct target *attribute_hit(struct attributions *attributions, const struct hit *hit,
			     const struct profile_event *event);
/* A target with the bytes of @by_address, and with the owner of @by_code if those have none. */
struct target *attribute_address(struct attributions *attributions, struct target *by_address,
				 const struct target *by_code);
