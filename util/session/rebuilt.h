/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Callgrind records no build ids, and often nor does perf in a pipe. A binary that is not the one
 * that ran must then be told in other ways.
 */
#pragma once

#include "util/session/session.h"

/*
 * Of the binaries in session.unidentified, refuse the resolved sites of each whose instructions are
 * not where the samples are, and warn of any other that is in doubt. A kernel without a build id
 * is also refused if nothing shows it to be the right one.
 */
void refuse_rebuilt_images(struct session *session, bool has_symfs);
