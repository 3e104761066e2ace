/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is drawn around a screen's list: the path to it, its head, and the status line. */
#pragma once

#include "util/tui/screen.h"

struct frame {
	struct browser *browser;
	struct terminal *terminal;
	GPtrArray *screens; /* the way from the first screen to the one that is shown */
	GPtrArray *closed;  /* screens that were left, which work in progress may still read */
	struct stand_in *stand_in;
	GQueue typed; /* keys that wait for the session */
	u32 key;      /* the last that was obeyed, or 0 */
	GString *search;
	const void *search_start; /* the identity of the row that it began on, or NULL */
	gboolean is_typing;	  /* the search */
	bool shows_found;	  /* its matches */
	char *message;		  /* printable; takes the status line until the next key; or NULL */
};

static inline struct screen *frame_screen(const struct frame *frame)
{
	return frame->screens->pdata[frame->screens->len - 1];
}

/* Set the message to @text, or with NULL take it away. */
void frame_say(struct frame *frame, const char *text);
void frame_draw(const struct frame *frame);
/* The same with the status line saying that work goes on. */
void frame_draw_behind_work(const struct frame *frame);
/* Only that status line. */
void frame_draw_working(struct terminal *terminal);
/* In place of a screen that is not ready: its @title, the progress, and @hints. */
void frame_draw_waiting(struct terminal *terminal, const char *title, const char *hints);
