/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Binaries are mapped, and any of a host's may be overwritten in place while top runs, as cp does
 * it. Nothing that a session has read from such a file holds any more.
 */
#pragma once

#include "util/image/image_set.h"

/*
 * From now on, a page that a file has lost reads as zeroes and does not end the process. Call it
 * for each new session, and after anything else that catches SIGBUS.
 */
void overwritten_watch(void);
/* Whether that has happened since, or a file of @set has changed. */
bool overwritten_any(const struct image_set *set);
