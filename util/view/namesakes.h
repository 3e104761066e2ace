/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Distinct types of one listing that have the same name, such as two files' `struct node`. */
#pragma once

#include "util/session/session.h"

struct namesakes *namesakes_create(void);
void namesakes_destroy(struct namesakes *namesakes);
DEFINE_AUTOPTR(namesakes)

/* @type is interned, or NULL. Add them all before marking any. */
void namesakes_add(struct namesakes *namesakes, struct type *type);

/* @text, and after it what tells @type from its namesakes: " [list.c:3]". The caller frees it. */
char *namesakes_mark(const struct namesakes *namesakes, struct type *type, const char *text);
