/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "util/tui/screen.h"

/* Load, behind a progress bar, what a key would otherwise have to wait for. */
void warm_up(struct browser *browser);
