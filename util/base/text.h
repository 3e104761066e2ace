/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names from a recording or a binary are untrusted: these keep them plain text. */
#pragma once

#include <glib.h>

/* A copy of @text as valid UTF-8, with control and direction characters spelled as escapes. */
char *text_printable(const char *text);

/* The terminal columns that printable @text takes. */
int text_width(const char *text);
