/* SPDX-License-Identifier: GPL-2.0-or-later */
/* As much of C's and C++'s grammar as can be read from tokens, without knowing the types. */
#pragma once

#include "util/patch/lexer.h"

/* Tokens, from @first up to @end. */
struct phrase {
	int first, end;
};

/* Step *@item, which starts as zeroes, to the next of the list from @from up to @end. */
bool list_next(const struct source *source, int from, int end, struct phrase *item);

/* The items that commas separate in the bracket @open. */
#define for_each_item(item, source, open)                                                          \
	for (struct phrase item = { 0 };                                                           \
	     list_next(source, (open) + 1, token_at(source, open)->partner, &(item));)

u32 list_length(const struct source *source, int open);

struct declarator {
	int name; /* 0 if it has none */
	u32 dimensions;
	bool is_pointer; /* or reference */
	int value;	 /* the =, { or ( that follows it, or 0 */
	int end;	 /* the token after it and its value */
};

/* Step *@declarator, which starts as zeroes, to the next of those after the type at @type. */
bool declarator_next(const struct source *source, int type, struct declarator *declarator);

/* @type is the last word of a type's name, or the bracket that ends a definition or a typeof. */
#define for_each_declarator(declarator, source, type)                                              \
	for (struct declarator declarator = { 0 }; declarator_next(source, type, &(declarator));)

/* The first token of the statement, parameter or argument that holds @at. */
int statement_start(const struct source *source, int at);

/* If @name is being declared, the last word of its type; else 0. */
int type_before(const struct source *source, int name, bool *is_pointer);

/* The last word of the type that the variable at @at was last declared with, or 0. */
int variable_type(const struct source *source, int at, bool *is_pointer);

/* If @open starts a cast to a pointer, in C's form or C++'s, the type's last word; else 0. */
int pointer_cast_at(const struct source *source, int open, struct phrase *operand);

/* The token after the operand of the sizeof at @at. */
int sizeof_end(const struct source *source, int at);

/* @phrase without the casts and brackets around it. */
struct phrase phrase_bare(const struct source *source, struct phrase phrase);

/* The start of the expression that ends with the member at @at, as in a->b[1].c. */
int path_start(const struct source *source, int at);

/* Whether evaluating it may change anything: it has a call, an assignment or an increment. */
bool phrase_has_effects(const struct source *source, struct phrase phrase);

/* Whether it has a name that is not written like a constant's. */
bool phrase_has_variables(const struct source *source, struct phrase phrase);
