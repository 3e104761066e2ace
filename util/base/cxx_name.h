/* SPDX-License-Identifier: GPL-2.0-or-later */
/* C++ and Rust names as a programmer writes them, where a compiler has spelled them out. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What stands for the part of a name that was left out. */
#define CXX_GAP "..."

static inline bool cxx_is_in_word(char character)
{
	return g_ascii_isalnum(character) || character == '_' || (character & 0x80);
}

/* The end of the word at @at, with its scopes: "std::map". It is @at if there is none. */
const char *cxx_word_end(const char *at);

/*
 * What follows the ">" that closes the "<" at @open, or NULL if nothing does. Unless @arguments is
 * NULL, it gets a new string for each.
 */
const char *cxx_arguments_end(const char *open, GPtrArray *arguments);

/*
 * The first name with a scope or template arguments in the cell or sentence @text, or NULL. What is
 * quoted after an option's "=" is a command's to read, and is passed over.
 */
const char *cxx_name_find(const char *text, const char **end);

/*
 * "std::map<int, ex::Level>" for "std::map<int, ex::Level, std::less<int>, std::allocator<...> >":
 * without default arguments, and without the namespaces that nobody writes. The caller frees it.
 */
char *cxx_name_tidy(const char *name);
/* The same for a whole type, where "long unsigned int" is "unsigned long" at the top too. */
char *cxx_type_tidy(const char *name);

/*
 * Whether @given is a shortened form of @name: tidied, with fewer scopes, or with CXX_GAP for any
 * part. @name may go on beyond it with one of the characters in @tails. A plain word
 * stands for no name with a scope, other than an anonymous namespace.
 */
bool cxx_name_matches(const char *name, const char *given, const char *tails);
