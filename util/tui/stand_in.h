/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A session is for one thread, and some of its work takes seconds. While that thread is busy,
 * another stands in for it at the terminal: it shows the progress, obeys the keys that need no
 * session, and leaves the others in frame.typed, in their order.
 */
#pragma once

#include "util/tui/frame.h"

/* What the session's thread is doing, and so what it leaves to the stand-in. */
enum busy {
	BUSY_NOT,
	BUSY_LOADING,  /* there are no screens yet */
	BUSY_CHANGING, /* the screens, so they cannot be drawn */
	BUSY_OPENING,  /* a screen that is not among them yet; going back gives it up */
	BUSY_BEHIND,   /* it touches no screen */
};

/* @quit is called in the stand-in's thread, with @context, and does not return. */
struct stand_in *stand_in_create(struct frame *frame, void (*quit)(void *context), void *context);
/* Accepts NULL. */
void stand_in_destroy(struct stand_in *stand_in);

/*
 * Say what is done from now on, with the @title of what is loaded or opened. Returns the state
 * before, which is BUSY_BEHIND if the user has given up an opening. In the stand-in's own thread it
 * changes nothing.
 */
enum busy stand_in_tell(struct stand_in *stand_in, enum busy busy, const char *title);
