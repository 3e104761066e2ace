/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Callgrind's files name no build ids, so one is of no use once its binary is rebuilt. Before an
 * edit, the binary can be put in the build-id cache, with a note of which file it belongs to.
 */
#pragma once

#include "util/session/session.h"

/* Keep the binaries that have typed samples, but not the system's, for the inputs that are
 * callgrind's. */
void keep_builds(struct session *session);
/* Have the session use what was kept for its inputs. Call it before they are read. */
void recall_builds(struct session *session);
