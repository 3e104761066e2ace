/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The screen and the keyboard. This is all that knows ncurses. */
#pragma once

#include "util/view/table.h"

/* A key is a Unicode character or one of these. */
enum {
	PRESS_ESCAPE = 27,
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_ENTER,
	PRESS_BACKSPACE,
	PRESS_BACK_TAB,
	PRESS_HELP,
	PRESS_NOTHING, /* a resize, or a key without a meaning */
	PRESS_HANG_UP,
	PRESS_TIME_OUT,
};

#define PRESS_CONTROL(letter) ((letter)&0x1f)

#define HEAT_LEVELS 8

/* A look is an enum style or LOOK_HEAT plus a level, with any of the flags. */
enum {
	LOOK_HEAT = STYLE_COUNT,
	LOOK_COUNT = LOOK_HEAT + HEAT_LEVELS,
	LOOK_MASK = 0xff,
	LOOK_REVERSED = 1 << 8, /* bars, and the row under the cursor */
	LOOK_MARKED = 1 << 9,	/* the bytes of that row */
	LOOK_FOUND = 1 << 10,
};

struct terminal;

/* Whether there is a keyboard, and a terminal that can move its cursor. */
bool terminal_is_usable(GError **error);

/* One at a time. Until it is destroyed, a signal that ends the program restores the terminal. */
struct terminal *terminal_create(GError **error);
void terminal_destroy(struct terminal *terminal);
DEFINE_AUTOPTR(terminal)

int terminal_width(const struct terminal *terminal);
int terminal_height(const struct terminal *terminal);
bool terminal_has_unicode(const struct terminal *terminal);

void terminal_clear(struct terminal *terminal);
/* Draw what fits of @length bytes (-1: all) of printable UTF-8. Returns the column after them. */
int terminal_put(struct terminal *terminal, int y, int x, unsigned int look, const char *text,
		 int length);
/* Blank the line from @x on. */
void terminal_fill(struct terminal *terminal, int y, int x, unsigned int look);
/* Show what was drawn, and leave the cursor there. */
void terminal_show(struct terminal *terminal, int y, int x, bool shows_cursor);
/* Something else has written to the terminal: the next terminal_show() sends everything. */
void terminal_forget(struct terminal *terminal);

/* Wait for @milliseconds at most, or with -1 until there is a key. */
u32 terminal_read_key(struct terminal *terminal, int milliseconds);
/* The descriptor that keys come from. */
int terminal_keyboard(const struct terminal *terminal);
