/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loading, while no key is pressed, what one would otherwise have to wait for. */
#pragma once

#include "util/tui/screen.h"

bool warm_up_is_done(const struct browser *browser);
/* Do some milliseconds of it. This touches no screen. */
void warm_up_step(struct browser *browser);
