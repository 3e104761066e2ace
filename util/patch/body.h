/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The definition of a struct in its source, cut into the pieces that can be moved. */
#pragma once

#include "util/patch/lexer.h"
#include "util/types/type.h"

/* A data member as the source declares it, whether or not this build has it. */
struct source_field {
	const char *name; /* interned; NULL for an anonymous member or an unnamed bit-field */
	int name_token;
	int first, end;	      /* the tokens of its whole declaration */
	int value, value_end; /* those of its default initialiser; equal if it has none */
	u32 piece;
	bool is_pointer, is_array, is_bit_field;
	bool is_conditional;	     /* it is inside an #if */
	const struct member *member; /* set by body_match(), if this build has it */
};

/*
 * A declaration with its comments, a whole #if block, a label, or any other statement. A block with
 * most of a C struct's members is opened: its directives and its declarations are pieces.
 */
struct source_piece {
	int first, end;	 /* tokens */
	u32 start, stop; /* bytes: whole lines, unless it shares one with something else */
	/* "public", "protected" or "private", interned; NULL in C. */
	const char *access;
	bool is_conditional, has_fields;
	/* The directive that starts the opened branch which it, and what follows, is in; or 0. */
	int branch;
	/* Why nothing may move past it, as an interned clause; or NULL. */
	const char *barrier;
	/* Set by body_match(): the members of this build that it declares. */
	u32 first_member, member_count;
};

struct body {
	struct source *source;
	bool is_cxx;
	int keyword, open; /* "struct", and its brace */
	/* The byte after the brace, or after its line if no piece is on that. */
	u32 inside;
	GArray *pieces, *fields;
	bool has_constructor, has_virtual; /* either makes it no aggregate */
	bool has_distant_constructor;	   /* one is only declared here */
};

/* For the brace that opens a struct, class or union, its keyword; else 0. *@tag may be set to 0. */
int record_keyword_of(const struct source *source, int brace, int *tag);

/* @brace is one for which record_keyword_of() holds. NULL if an #if reaches across its ends. */
struct body *body_parse(struct source *source, int brace, bool is_cxx);
void body_destroy(struct body *body);
DEFINE_AUTOPTR(body)

/* Join the pieces from @first to @last into one. */
void body_join(struct body *body, u32 first, u32 last);

/* The field that is named like this token of @source, or NULL. */
const struct source_field *body_field_named(const struct body *body, const struct source *source,
					    int at);

/* The same, or else the anonymous struct or union that has a member of that name. */
const struct source_field *body_field_holding(const struct body *body, const struct source *source,
					      int at);

bool body_has_comment_above(const struct body *body, u32 piece);

/* A name for messages: that of its first field, or else its first word. */
const char *body_piece_name(const struct body *body, u32 piece);

static inline struct source_piece *body_piece(const struct body *body, u32 index)
{
	return &g_array_index(body->pieces, struct source_piece, index);
}

static inline struct source_field *body_field(const struct body *body, u32 index)
{
	return &g_array_index(body->fields, struct source_field, index);
}
