/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Binaries are mapped, and any of a host's may be cut short while top runs, as cp does it. A page
 * that is lost like that reads as zeroes in place of ending the process, until the session goes.
 */
#pragma once

#include <stdbool.h>

/* From now on. Call it after anything else that catches SIGBUS. */
void holes_fill(void);
/* Whether a page was lost since the last holes_fill(). */
bool holes_were_filled(void);
