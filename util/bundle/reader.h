/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading a bundle. Its members go one after another into a single file that has no name, so no
 * name in it ever meets the file system, and nothing stays behind.
 */
#pragma once

#include "util/base/cursor.h"
#include "util/bundle/bundle.h"

/* How much of a file it takes to tell. */
#define BUNDLE_HEAD_SIZE 65536

/* Whether a file that starts with these bytes is a bundle, packed or not. */
bool bundle_recognises(struct cursor head);

/* Unpack the file @fd into the empty file @spool, which is taken over even on failure. */
struct bundle *bundle_read(const char *name, int fd, int spool, GError **error);
