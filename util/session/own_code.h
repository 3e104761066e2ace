/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the program's own code was when a sample fell in a library's, inlined or called. */
#pragma once

#include "util/session/session.h"

/* For session->code_places. */
GHashTable *code_places_create(void);

/* Set @hit->own_call from the sample's call chain. */
void hit_find_own_call(struct session *session, struct hit *hit);

/* "book.cc:68": the innermost line at @place that is the program's own; else any line, or "". */
const char *session_own_line(struct session *session, struct code_address place);
