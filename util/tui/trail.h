/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way to a screen, as text that outlasts the session, so that it can be gone again in another.
 */
#pragma once

#include "util/tui/frame.h"

struct trail;

/* No screen may be stale. */
struct trail *trail_create(const struct frame *frame);
void trail_destroy(struct trail *trail);
DEFINE_AUTOPTR(trail)

/* From a frame that has only its first screen, go as far as the same rows and screens are found. */
void trail_follow(const struct trail *trail, struct frame *frame);
