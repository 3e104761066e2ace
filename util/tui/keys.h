/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each key does. */
#pragma once

#include "util/tui/frame.h"

/* Obey @key, and leave any remark on it in @frame->message. */
void keys_handle(struct frame *frame, u32 key);
/* False if obeying it takes only the tables that the screens have. */
bool keys_need_session(const struct frame *frame, u32 key);
bool keys_go_back(u32 key);
