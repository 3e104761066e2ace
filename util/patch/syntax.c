// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/patch/syntax.h"

#include "util/patch/body.h"

#define CAST_KEYWORDS "reinterpret_cast static_cast const_cast"
#define STORAGE_KEYWORDS "static extern register inline constexpr typedef"

bool list_next(const struct source *source, int from, int end, struct phrase *item)
{
	int at = item->end ? item->end + 1 : from;

	while (at < end && token_is_directive(source, at))
		at = token_after(source, at);
	if (at >= end)
		return false;
	*item = (struct phrase){ at, token_find_outer(source, at, end, ",") ?: end };
	return true;
}

u32 list_length(const struct source *source, int open)
{
	u32 count = 0;

	for_each_item(item, source, open) count++;
	return count;
}

static bool is_in_capitals(const struct source *source, int at)
{
	const struct token *token = token_at(source, at);

	for (u32 i = token->start; i < token->end; i++) {
		if (g_ascii_islower(source->text[i]))
			return false;
	}
	return token->end - token->start > 1;
}

static bool ends_statement(const struct source *source, int at)
{
	return token_is(source, at, "; ) ] }") || token_at(source, at)->kind == TOKEN_NONE ||
	       token_at(source, at)->kind == TOKEN_DIRECTIVE_END;
}

/* The declarators of struct tag { ... } a, b; come after the body. */
static int first_declarator(const struct source *source, int type)
{
	int at = token_after_angles(source, type + 1), tag;

	if (token_is(source, at, "{ : final")) {
		int brace = at;

		while (!ends_statement(source, brace) && !token_is(source, brace, "{"))
			brace = token_after(source, brace);
		if (record_keyword_of(source, brace, &tag) && tag == type)
			return token_after(source, brace);
	}
	return at;
}

/* NAME(point) = { ..., or ALIGNED(8) point, where a function would have its name. */
static bool is_macro_in_declarator(const struct source *source, int at)
{
	int after = token_after(source, at + 1);

	return (token_is(source, after, "=") && token_is(source, after + 1, "{")) ||
	       (is_in_capitals(source, at) &&
		(token_is(source, after, "= [") || token_is_name(source, after)));
}

static int read_name(const struct source *source, int at, struct declarator *declarator)
{
	for (;; at = token_after(source, at)) {
		if (token_is(source, at, "* & &&")) {
			*declarator = (struct declarator){ .is_pointer = true };
		} else if (token_is(source, at, "(") && token_is(source, at + 1, "* &")) {
			declarator->is_pointer = true;
			declarator->name = token_is_name(source, at + 2) ? at + 2 : 0;
		} else if (token_is(source, at, "[")) {
			declarator->dimensions += !token_is(source, at + 1, "[");
		} else if (token_is(source, at, "::") && declarator->name) {
			declarator->name = 0;
		} else if (token_is(source, at, "##") || token_is_directive(source, at)) {
			continue;
		} else if (!token_is_word(source, at)) {
			return at;
		} else if (token_is(source, at + 1, "(") &&
			   (declarator->name || token_is_annotation(source, at))) {
			at++;
		} else if (token_is(source, at + 1, "(") && is_macro_in_declarator(source, at)) {
			declarator->name = at++;
		} else if (token_is_name(source, at) &&
			   (!declarator->name || token_is_annotation(source, declarator->name) ||
			    (is_in_capitals(source, declarator->name) &&
			     !declarator->dimensions))) {
			declarator->name = at;
		}
	}
}

bool declarator_next(const struct source *source, int type, struct declarator *declarator)
{
	int parent = token_at(source, type)->parent, at = declarator->end;

	if (at && (!token_is(source, at, ",") || !declarator->name ||
		   (token_is(source, parent, "(") && !token_is(source, parent - 1, "for"))))
		return false;
	*declarator = (struct declarator){ 0 };
	at = read_name(source, at ? at + 1 : first_declarator(source, type), declarator);
	if (token_is(source, at, "= { ("))
		declarator->value = at;
	if (token_is(source, at, "=")) {
		while (!ends_statement(source, at) && !token_is(source, at, ","))
			at = token_after(source, at);
	} else if (declarator->value) {
		at = token_after(source, at);
	}
	declarator->end = at;
	return true;
}

static int start_of(const struct source *source, int at, const char *stops)
{
	for (; at > 1 && at - 1 != token_at(source, at)->parent; at--) {
		const struct token *before = token_at(source, at - 1);
		int tag;

		if (token_is(source, at - 1, stops) || before->kind == TOKEN_DIRECTIVE_END)
			break;
		if (token_is(source, at - 1, "}") && !token_is(source, at, ",") &&
		    !record_keyword_of(source, before->partner, &tag))
			break;
		if (before->partner && before->partner < at - 1)
			at = before->partner + 1;
	}
	return at;
}

int statement_start(const struct source *source, int at)
{
	return start_of(source, at,
			token_is(source, token_at(source, at)->parent, "(") ? "; ," : ";");
}

int type_before(const struct source *source, int name, bool *is_pointer)
{
	int start = statement_start(source, name), type = 0;

	if (token_is(source, name - 1, ". -> :: ( =") ||
	    !token_is(source, name + 1, ", ; = ) [ ( { :"))
		return 0;
	for (int at = start; at < name; at = token_after_angles(source, at + 1)) {
		if (token_is(source, at, ARITHMETIC_KEYWORDS " void auto") ||
		    (token_is_name(source, at) && (!type || token_is(source, at - 1, "::"))))
			type = at;
		else if (!token_is(source, at,
				   STORAGE_KEYWORDS " " QUALIFIER_KEYWORDS " " RECORD_KEYWORDS
						    " enum ::"))
			break;
	}
	if (!type)
		return 0;
	for_each_declarator(declarator, source, type)
	{
		*is_pointer = declarator.is_pointer || declarator.dimensions;
		if (declarator.name == name)
			return type;
	}
	return 0;
}

int variable_type(const struct source *source, int at, bool *is_pointer)
{
	const char *name = token_text(source, at);

	while (--at > 0) {
		int partner = token_at(source, at)->partner, type;

		/* What a closed block or an earlier function declares is out of scope. */
		if (partner && partner < at && token_is(source, at, "}"))
			at = token_is(source, partner - 1, ")") &&
					     token_at(source, partner - 1)->partner
				     ? token_at(source, partner - 1)->partner
				     : partner;
		else if (token_is(source, at, name) && (type = type_before(source, at, is_pointer)))
			return type;
	}
	return 0;
}

/* The last word of a pointer type that is spelled from @from up to @end, or 0. */
static int pointer_type(const struct source *source, int from, int end)
{
	int type = 0, at = from;

	for (; at < end && (token_is_word(source, at) || token_is(source, at, "::"));
	     at = token_after_angles(source, at + 1)) {
		if (token_is_word(source, at) && !token_is(source, at, QUALIFIER_KEYWORDS) &&
		    !(type && token_is_annotation(source, at) &&
		      !token_is_annotation(source, type) &&
		      !token_is(source, type, RECORD_KEYWORDS)))
			type = at;
	}
	return at + 1 == end && token_is(source, at, "* &") ? type : 0;
}

static int end_of_operand(const struct source *source, int at)
{
	struct phrase inner;

	if (token_is(source, at, "(") && pointer_cast_at(source, at, &inner))
		return inner.end;
	while (token_is(source, at, "& *"))
		at++;
	for (at = token_after(source, at); token_is(source, at, ". -> [ (");)
		at = token_is(source, at, ". ->") ? at + 2 : token_after(source, at);
	return at;
}

int sizeof_end(const struct source *source, int at)
{
	return token_is(source, at + 1, "(") ? token_after(source, at + 1)
					     : end_of_operand(source, at + 1);
}

int pointer_cast_at(const struct source *source, int open, struct phrase *operand)
{
	int end, type;

	if (token_is(source, open, CAST_KEYWORDS)) {
		end = token_after_angles(source, open + 1);
		*operand = (struct phrase){ end, token_after(source, end) };
		return pointer_type(source, open + 2, end - 1);
	}
	if (!token_is(source, open, "(") || token_is_name(source, open - 1) ||
	    token_is(source, open - 1, "sizeof"))
		return 0;
	end = token_at(source, open)->partner;
	type = pointer_type(source, open + 1, end);
	if (type)
		*operand = (struct phrase){ end + 1, end_of_operand(source, end + 1) };
	return type;
}

struct phrase phrase_bare(const struct source *source, struct phrase phrase)
{
	for (struct phrase operand; phrase.first < phrase.end;) {
		if (pointer_cast_at(source, phrase.first, &operand))
			phrase.first = operand.first;
		else if (token_is(source, phrase.first, "(") &&
			 token_after(source, phrase.first) == phrase.end)
			phrase = (struct phrase){ phrase.first + 1, phrase.end - 1 };
		else
			break;
	}
	return phrase;
}

int path_start(const struct source *source, int at)
{
	while (token_is(source, at - 1, ". ->")) {
		for (at -= 2; token_is(source, at, "] )") && token_at(source, at)->partner; at--) {
			at = token_at(source, at)->partner;
			if (token_is(source, at, "(") && !token_is_name(source, at - 1))
				break;
		}
	}
	return at;
}

bool phrase_has_effects(const struct source *source, struct phrase phrase)
{
	for (int at = phrase.first; at < phrase.end; at++) {
		if (token_is(source, at, CAST_KEYWORDS))
			at = token_after_angles(source, at + 1);
		else if (token_is(source, at, "++ -- += -= *= /= %= &= |= ^= new throw") ||
			 (token_is(source, at, "=") && token_is_word(source, at - 1) &&
			  !token_is(source, at - 2, ".")) ||
			 (token_is(source, at, "( {") &&
			  (token_is_name(source, at - 1) || token_is(source, at - 1, "> ]")) &&
			  at > phrase.first))
			return true;
	}
	return false;
}

bool phrase_has_variables(const struct source *source, struct phrase phrase)
{
	for (int at = phrase.first; at < phrase.end; at++) {
		if (token_is_name(source, at) && !is_in_capitals(source, at))
			return true;
	}
	return false;
}
