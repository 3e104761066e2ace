/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one pass over an input. Events are pushed in, and come out to the session's consumers as
 * hits, in the same order and a little later.
 */
#pragma once

#include "util/session/session.h"

struct pass;

/* Give it the events of an input, with the pass as their context. */
extern const struct profile_visitor pass_visitor;

struct pass *pass_create(struct session *session, u32 input);
/* Call pass_flush() first, or what is held is dropped. */
void pass_destroy(struct pass *pass);

/*
 * Deliver all that is held. More may be pushed afterwards. If this @is_last of the session, or is
 * to be judged as if it were, a binary that nothing has proven so far is refused.
 */
void pass_flush(struct pass *pass, bool is_last);
