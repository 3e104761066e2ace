/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The patches of `advise --patch`, which are the only source text that a page has. */
#pragma once

#include "util/page/subjects.h"

/* Give those of @types that have most to gain a "patch", or a "refusal" that says why not. */
void patches_add(struct subjects *subjects, json_t *types);
