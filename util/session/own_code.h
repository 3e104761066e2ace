/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the program's own code was when a sample fell in a library's, inlined or called. */
#pragma once

#include "util/session/session.h"

/* For session->code_places. */
GHashTable *code_places_create(void);

/* Set @hit->own_call from the sample's call chain. */
void hit_find_own_call(struct session *session, struct hit *hit);

/* The innermost line at @place that is the program's own, or else any. False if there is none. */
bool session_find_own_line(struct session *session, struct code_address place,
			   struct source_line *line);
/* The same as "book.cc:68", or "". */
const char *session_own_line(struct session *session, struct code_address place);
