/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Advice as a patch for the program's own source. */
#pragma once

#include "util/advise/advice.h"
#include "util/patch/inspect.h"

struct patch_options {
	u32 max_moves;	   /* or 0 for any number */
	char *const *pins; /* names of members that stay; ends with NULL. May be NULL. */
	bool breaks_abi;   /* a struct in a public header may change too */
};

struct patch {
	char *message; /* for the commit: printable lines, the first of them its subject */
	char *diff;    /* with the source's own bytes, which need not be printable */
};

/* The error says why there is no patch that is both safe and worth making. */
struct patch *patch_create(const struct advice *advice, struct source_trees *trees,
			   const struct patch_options *options, GError **error);
void patch_destroy(struct patch *patch);
DEFINE_AUTOPTR(patch)

/* The message and the diff, as `git apply` takes them. The caller frees it. */
char *patch_text(const struct patch *patch);
