/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbols by address and by name. Add them all, finish, and then look up from any thread. */
#pragma once

#include "util/image/image.h"

struct symbol_table;

enum symbol_extent {
	SYMBOL_SIZED,
	SYMBOL_OPEN_ENDED, /* ends by the next symbol; a mere label if a sized one covers it */
	SYMBOL_NAME_ONLY,  /* a place that holds nothing of its own */
};

struct symbol_table *symbol_table_create(void);
/* Accepts NULL. */
void symbol_table_destroy(struct symbol_table *table);

/* The name must outlive the table. */
void symbol_table_add(struct symbol_table *table, const struct symbol *symbol,
		      enum symbol_extent extent);
/* A sized one whose name is copied, and is free text that no linker has added to. */
void symbol_table_add_verbatim(struct symbol_table *table, const struct symbol *symbol);
/* Its address is an offset in the image's thread-local block. */
void symbol_table_add_thread_local(struct symbol_table *table, const struct symbol *symbol);
/* A stub that is to have the name of the symbol at @resolver. */
void symbol_table_add_indirect_stub(struct symbol_table *table, u64 address, u64 resolver);
/* Choose among aliases, and end open-ended symbols within the sections of @image. */
void symbol_table_finish(struct symbol_table *table, struct image *image);

/* Of two symbols at one address, whether @a is more likely the one that people know. */
bool symbol_has_better_name(const struct symbol *a, const struct symbol *b);

const struct symbol *symbol_table_at(const struct symbol_table *table, u64 address);
const struct symbol *symbol_table_thread_local_at(const struct symbol_table *table, u64 offset,
						  size_t alias);
const struct symbol *symbol_table_named(const struct symbol_table *table, const char *name);
const char **symbol_table_names_at(const struct symbol_table *table, u64 address, size_t *count);
bool symbol_table_exports(const struct symbol_table *table, u64 address);
bool symbol_table_is_shared(const struct symbol_table *table, const struct symbol *symbol);
const struct symbol *symbol_table_all(const struct symbol_table *table, size_t *count);
