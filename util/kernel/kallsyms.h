/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols of a kernel and its modules, in the format of /proc/kallsyms. */
#pragma once

#include "util/image/image.h"

struct kallsyms {
	const char *path; /* what it was read from */
	GStringChunk *names;
	GHashTable
		*by_module; /* arrays of struct symbol, without sizes; the kernel's is under "" */
};

/* Fails if the file cannot be read, or if it hides the addresses. */
struct kallsyms *kallsyms_read(const char *path, GError **error);
/* Accepts NULL. */
void kallsyms_destroy(struct kallsyms *kallsyms);

/* Text from which kallsyms_read() gets the same. */
GBytes *kallsyms_format(const struct kallsyms *kallsyms);

/* In the order of their addresses; or NULL. */
const GArray *kallsyms_of(const struct kallsyms *kallsyms, const char *module);
