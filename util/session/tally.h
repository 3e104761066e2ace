/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hits summed in memory: one entry for those that agree in their site and the fields kept. */
#pragma once

#include "util/session/hit.h"

struct tallies;

/* @fields is the enum hit_field to tell apart. */
struct tallies *tallies_create(unsigned int fields);
/* The sites must still be there. */
void tallies_destroy(struct tallies *tallies);

void tallies_add(struct tallies *tallies, const struct hit *hit);
/* In the order of their first samples. */
void tallies_visit(const struct tallies *tallies, hit_visitor *visit, void *context);

typedef void tally_rewriter(struct site *site, u32 event, struct amounts *amounts, void *context);

/* Let @rewrite change each entry's amounts, and remove those that are left without samples. */
void tallies_rewrite(struct tallies *tallies, tally_rewriter *rewrite, void *context);
