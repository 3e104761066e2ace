/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The C++ and Rust names of one listing, shortened so that they still differ from each other.
 * cxx_name_matches() takes each result for the name that it came from. The caller frees each.
 */
#pragma once

#include "util/base/cleanup.h"
#include "util/view/table.h"

struct short_names *short_names_create(void);
/* With all that @table shows. */
struct short_names *short_names_of_table(const struct table *table);
void short_names_destroy(struct short_names *names);
DEFINE_AUTOPTR(short_names)

/*
 * Add every cell and sentence before shortening any. Owners are named without scopes, so a plain
 * word rivals one with a scope only in the same @column. 0 is for sentences, and has no such
 * rivals.
 */
void short_names_add(struct short_names *names, const char *text, u32 column);

/* @text with its names tidied, and without the scopes that tell nothing apart. */
char *short_names_spell(struct short_names *names, const char *text);

/*
 * Bring @spelled near @width by leaving out template arguments, but not one that tells it from
 * another instance in the listing: "Cache<..., Sell>".
 */
char *short_names_elide(struct short_names *names, const char *spelled, int width);
/* The same, and then cut it to @width whatever is lost. */
char *short_names_fit(struct short_names *names, const char *spelled, int width);

/* Spell @text, and bring each name in it near @width. */
char *short_names_in_sentence(struct short_names *names, const char *text, int width);
