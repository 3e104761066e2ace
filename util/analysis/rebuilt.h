/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Callgrind records no build ids, so a binary that was rebuilt since must be told in other ways. */
#pragma once

#include "util/analysis/session.h"

/*
 * Refuse the resolved sites of each image whose instructions are not where callgrind saw them, and
 * warn of any other that is newer than the input at @path.
 */
void refuse_rebuilt_images(struct session *session, const char *path);
