/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What goes into a bundle is not guessed: the recording is read, with every question asked that a
 * command can ask of a sample, and the bundle gets the files that this opened.
 */
#pragma once

#include "util/bundle/bundle.h"
#include "util/session/session.h"

struct collect_options {
	gboolean with_source; /* the files that the sampled functions have lines in */
	gboolean with_stacks; /* perf's copies of them, whole */
};

/* Read @session, which has one input and has just been opened. @bundle must outlive it. */
bool archive_collect(struct session *session, const struct collect_options *options,
		     struct bundle *bundle, GError **error);
