/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each key does. */
#pragma once

#include "util/tui/frame.h"

/* An error is something to tell the user, and no reason to stop. */
void keys_handle(struct frame *frame, u32 key, GError **error);
