/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One turn of the browser's event loop, for those who run one. */
#pragma once

#include "util/tui/stand_in.h"
#include "util/tui/tui.h"

struct tui {
	struct frame frame;
	void (*leave)(void);
};

/* Put the screen that @options ask for at the bottom of the frame's stack. */
void loop_add_first_screen(struct frame *frame, const struct tui_options *options);
/* Bring the screen up to date, and draw it. */
bool loop_draw(struct frame *frame, GError **error);
/* The next key, or PRESS_TIME_OUT; @milliseconds are as for terminal_read_key(). */
u32 loop_next_key(struct frame *frame, int milliseconds);
bool loop_key_quits(const struct frame *frame, u32 key);
void loop_obey(struct frame *frame, u32 key);
/* Give the terminal back, and destroy the screens. */
void loop_end(struct frame *frame);
