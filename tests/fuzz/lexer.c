// SPDX-License-Identifier: GPL-2.0-or-later
/* Any bytes as C or C++: tokens, the pieces of each struct in them, and the grammar around them. */
#include "util/patch/body.h"
#include "util/patch/syntax.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* A patch moves pieces as ranges of bytes, so they must be in order and hold their tokens. */
static void check_body(struct source *source, int brace, bool is_cxx)
{
	g_autoptr(body_t) body = body_parse(source, brace, is_cxx);
	u32 at = body ? body->inside : 0;

	for (u32 i = 0; body && i < body->pieces->len; i++) {
		const struct source_piece *piece = body_piece(body, i);

		g_assert_true(at <= piece->start);
		g_assert_true(piece->start <= token_at(source, piece->first)->start);
		g_assert_true(piece->stop >= token_at(source, piece->end - 1)->end);
		g_assert_true(piece->stop <= token_at(source, piece->end)->start);
		g_assert_nonnull(body_piece_name(body, i));
		at = piece->stop;
	}
}

static void check_token(struct source *source, int at)
{
	const struct token *token = token_at(source, at);
	struct phrase operand;
	bool is_pointer;
	int tag;

	g_assert_true(token_at(source, at - 1)->end <= token->start);
	g_assert_true(token->start <= token->end && token->end <= source->size);
	g_assert_true(token->parent < at && token->partner <= source->count);
	g_assert_true(statement_start(source, at) <= at);
	g_assert_true(path_start(source, at) <= at);
	if (pointer_cast_at(source, at, &operand))
		phrase_bare(source, operand);
	if (token_is_name(source, at) && at % 16 == 0)
		g_assert_true(variable_type(source, at, &is_pointer) < at);
	for_each_declarator(declarator, source, at) g_assert_true(declarator.end > at);
	if (record_keyword_of(source, at, &tag) && !token_directive(source, at)) {
		check_body(source, at, false);
		check_body(source, at, true);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autoptr(source_t) source = source_lex("fuzz.c", (const char *)data, size);

	for (int at = 1; at <= source->count; at++)
		check_token(source, at);
	return 0;
}
