/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every place in an image that calls or jumps to a function, where no other way in exists. */
#pragma once

#include "util/image/image.h"

struct call_sites *call_sites_create(void);
void call_sites_destroy(struct call_sites *sites);

/*
 * The addresses (u64) of all that look like direct calls or jumps to @entry. NULL if it may be
 * called from anywhere else: it is exported, or its address is taken.
 */
const GArray *call_sites_of(struct call_sites *sites, struct image *image, u64 entry);
