/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The C, C++ and assembly files of a project, with an index of the words in them. */
#pragma once

#include "util/patch/lexer.h"

struct source_tree;

/* The top of the git tree that holds @path, or else the current folder. The caller frees it. */
char *source_tree_top_of(const char *path);

/*
 * Where the file that a compiler knew as @path is now, without symbolic links: there, or below the
 * current folder if the tree has moved. NULL if it is not found. The caller frees it.
 */
char *source_tree_locate(const char *path);

/* Read all sources below @top, or none if it is NULL. It fails if one cannot be read, or they
 * exceed @max_bytes. */
struct source_tree *source_tree_create(const char *top, u64 max_bytes, GError **error);
void source_tree_destroy(struct source_tree *tree);
DEFINE_AUTOPTR(source_tree)

/* Add a file from elsewhere, or with an unusual name. Adding one twice does nothing. */
bool source_tree_add(struct source_tree *tree, const char *path, GError **error);

/* Add to the set @paths the files that may have @word, and also @other unless that is NULL. */
void source_tree_find(const struct source_tree *tree, const char *word, const char *other,
		      GHashTable *paths);

/* The interned paths of the files that may define a struct or union called @tag. */
const GSList *source_tree_definers(const struct source_tree *tree, const char *tag);
/* Those that may include the file at the absolute path @header, going by its base name. */
const GSList *source_tree_includers(const struct source_tree *tree, const char *header);

/* The file at the interned @path, which @tree keeps; NULL if it cannot be read. */
struct source *source_tree_lexed(struct source_tree *tree, const char *path);

/* Read a file again, and lex it. */
struct source *source_read(const char *path, GError **error);

bool source_path_is_assembly(const char *path);

/* One #define. */
struct macro {
	struct source *source;
	int parameters; /* their opening bracket, or 0 */
	int body, end;	/* tokens */
};

/* Every definition of @name, in any configuration, as an array of struct macro that @tree owns. */
const GArray *source_tree_macros(struct source_tree *tree, const char *name);
