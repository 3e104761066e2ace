/* SPDX-License-Identifier: GPL-2.0-or-later */
/* C and C++ source as tokens, before preprocessing. Any bytes are accepted. */
#pragma once

#include <stdbool.h>

#include "util/base/cleanup.h"
#include "util/base/ints.h"

enum token_kind {
	TOKEN_NONE, /* before the first token and after the last */
	TOKEN_WORD,
	TOKEN_NUMBER,
	TOKEN_LITERAL, /* a string or a character */
	TOKEN_MARK,
	TOKEN_DIRECTIVE, /* the # that starts one. Its tokens follow, and then: */
	TOKEN_DIRECTIVE_END,
};

/* Comments are what lies between tokens. */
struct token {
	u32 start, end; /* bytes */
	u32 line;	/* from 1 */
	int partner;	/* the other end of a bracket or a directive, or 0 */
	int parent;	/* the innermost open bracket or directive around it, or 0 */
	u8 kind;	/* enum token_kind */
};

/* Tokens are numbered from 1 to @count, so that 0 can stand for none. */
struct source {
	char *path;
	char *text; /* with a NUL after it */
	u32 size;
	struct token *tokens;
	int count;
};

/* The result holds a copy of @text and one reference, which source_destroy() drops. */
struct source *source_lex(const char *path, const char *text, u32 size);
struct source *source_ref(struct source *source);
void source_destroy(struct source *source);
DEFINE_AUTOPTR(source)

/* Any number is allowed, here and below: one out of range gives a token of TOKEN_NONE. */
static inline const struct token *token_at(const struct source *source, int at)
{
	return &source->tokens[at > 0 && at <= source->count ? at : 0];
}

static inline bool token_is_word(const struct source *source, int at)
{
	return token_at(source, at)->kind == TOKEN_WORD;
}

static inline bool token_is_directive(const struct source *source, int at)
{
	return token_at(source, at)->kind == TOKEN_DIRECTIVE;
}

/* Whether it is spelled as one of @choices, which are separated by spaces. */
bool token_is(const struct source *source, int at, const char *choices);
/* The first token from @from up to, and not with, @end that is one of @choices; or 0. */
int token_find(const struct source *source, int from, int end, const char *choices);
/* The same, without looking into brackets and directives. */
int token_find_outer(const struct source *source, int from, int end, const char *choices);
/* The token after this one, or after the bracket or directive that it opens. */
int token_after(const struct source *source, int at);
/* The token after the template arguments that start at @start, or @start if none do. */
int token_after_angles(const struct source *source, int start);
/* Its spelling, as an interned string. */
const char *token_text(const struct source *source, int at);
/* Whether it is a word and no keyword. */
bool token_is_name(const struct source *source, int at);
/* Whether it looks like __packed or __aligned(8), which stand where a name could. */
bool token_is_annotation(const struct source *source, int at);
/* Whether its spelling has one of the @parts, which are in lower case, in either case. */
bool token_has_part(const struct source *source, int at, const char *parts);
/* The # of the directive that it is in, or 0. */
int token_directive(const struct source *source, int at);

#define ARITHMETIC_KEYWORDS "char short int long signed unsigned float double _Bool bool __int128"
#define QUALIFIER_KEYWORDS "const volatile restrict __restrict __restrict__ _Atomic mutable"
#define RECORD_KEYWORDS "struct class union"
#define TYPEOF_KEYWORDS "typeof __typeof __typeof__ decltype"
#define ATTRIBUTE_KEYWORDS "__attribute__ __attribute __declspec alignas _Alignas"
