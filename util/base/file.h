/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opening files whose names come from a recording or a binary, and mapping files. */
#pragma once

#include <glib.h>

#include "util/base/ints.h"

/*
 * Open @path to read, and return the descriptor or -1. Anything but a regular file is refused
 * before it is opened: a FIFO would block, and opening a device can have effects of its own.
 */
int file_open_regular(const char *path, GError **error);

/* A path by which this process can open @fd again. The caller frees it. */
char *file_path_of_descriptor(int fd);

/* Each of these sets errno if it fails. */

/* A private mapping, which may be written to; or NULL. @offset is a multiple of the page size. */
GBytes *file_map(int fd, u64 offset, u64 size);
/* The same of a whole regular file. */
GBytes *file_map_path(const char *path);
bool file_write_at(int fd, u64 offset, const void *bytes, size_t size);
