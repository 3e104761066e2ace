/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opening files whose names come from a recording or a binary. */
#pragma once

#include <glib.h>

/*
 * Open @path to read, and return the descriptor or -1. Anything but a regular file is refused
 * before it is opened: a FIFO would block, and opening a device can have effects of its own.
 */
int file_open_regular(const char *path, GError **error);
