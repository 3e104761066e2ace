/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A type's cache lines as rows of bytes. */
#pragma once

#include "util/report/layout.h"
#include "util/tui/terminal.h"

/*
 * Draw the cache lines around @offset in at most @room lines of the screen, and mark @size bytes
 * there. Returns the lines that it took.
 */
int map_panel_draw(struct terminal *terminal, int y, int room, const struct layout *layout,
		   u64 offset, u64 size);
