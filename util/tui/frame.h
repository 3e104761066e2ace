/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is drawn around a screen's list: the path to it, its head, and the status line. */
#pragma once

#include "util/tui/screen.h"

struct frame {
	struct browser *browser;
	struct terminal *terminal;
	GPtrArray *screens; /* the way from the first screen to the one that is shown */
	GString *search;
	const void *search_start; /* the identity of the row that it began on, or NULL */
	bool is_typing;		  /* the search */
	bool shows_found;	  /* its matches */
	char *message;		  /* printable; takes the status line until the next key; or NULL */
};

static inline struct screen *frame_screen(const struct frame *frame)
{
	return frame->screens->pdata[frame->screens->len - 1];
}

void frame_draw(const struct frame *frame);
/* Say that work has begun, and leave the cursor where a progress bar may draw. */
void frame_draw_busy(const struct frame *frame);
