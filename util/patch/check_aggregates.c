// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * C++ fills and takes apart an aggregate by position without naming its type, so any such code in a
 * file that can see the struct may be about it.
 *
 *	queue.push_back({ 1, 2 });
 *	auto [id, size] = queue.back();
 */
#include "util/patch/inspection.h"

#define MAKERS "emplace make_unique make_shared make_optional construct_at"

/* Whether @count values can fill the struct's first members, or with @is_exact all of them. */
static bool count_fits(const struct body *body, u32 count, bool is_exact)
{
	u32 least = 0;
	bool has_parts = false, has_macro = false;

	for (u32 i = 0; i < body->fields->len; i++) {
		const struct source_field *field = body_field(body, i);
		struct type *type = field->member ? type_strip(field->member->type) : NULL;

		least += field->member && !field->is_conditional;
		has_parts |= !type || type->kind == TYPE_ARRAY || type_is_record(type);
		has_macro |= body_piece(body, field->piece)->barrier != NULL;
	}
	if (is_exact)
		return count >= least && (count <= body->fields->len || has_macro);
	return count > 1 && (count <= body->fields->len || has_parts || has_macro);
}

static bool is_template_parameter(const struct source *source, int name)
{
	const char *text = token_text(source, name);

	for (int at = 1; (at = token_find(source, at, name, text)); at++) {
		if (token_is(source, at - 1, "typename class") && token_is(source, at + 1, ", > ="))
			return true;
	}
	return false;
}

/* Whether @brace starts what a macro expands to, which may be used for any type. */
static bool starts_macro(const struct source *source, int brace)
{
	int name = token_is(source, brace - 1, ")") ? token_at(source, brace - 1)->partner - 1
						    : brace - 1;

	return token_is(source, name - 1, "define") && token_is_directive(source, name - 2);
}

/* Whether the list at @brace initialises a declaration that plainly has another type. */
static bool is_for_another_type(const struct inspection *inspection, const struct source *source,
				int brace, bool is_nested)
{
	int start = statement_start(source, brace), end = brace - token_is(source, brace - 1, "=");
	int words = 0;

	if (starts_macro(source, brace))
		return false;
	if (token_is(source, start, "return co_return co_yield else do"))
		start++;
	for (int at = start; at < end; at = token_after(source, at)) {
		if (!token_is_word(source, at) && !token_is(source, at, ":: < > , * & [ =") &&
		    token_at(source, at)->kind != TOKEN_NUMBER)
			return false;
		if (kinship_at(inspection, source, at) || token_is(source, at, TYPEOF_KEYWORDS) ||
		    (token_is_name(source, at) && is_template_parameter(source, at)))
			return false;
		/* items::value_type */
		if (token_is(source, at - 1, "::") &&
		    token_is(source, at, "type value_type mapped_type key_type element_type"))
			return false;
		/* Inner lists may be arguments of that type's constructor. */
		if (is_nested && token_is_name(source, at) &&
		    !token_is(source, at + 1, "[ = { :: <"))
			return false;
		words += token_is_word(source, at);
	}
	/* One word is a variable that is assigned to, or else a type or a member. */
	if (words == 1 && end == brace && token_is_name(source, end - 1))
		return !is_nested && !kinship_in(inspection->holding_fields, source, end - 1);
	while (token_is(source, end - 1, "]") && token_at(source, end - 1)->partner)
		end = token_at(source, end - 1)->partner;
	return words > 1 && (token_is_word(source, end - 2) || token_is(source, end - 2, "> * &") ||
			     token_is(source, end - 1, ">"));
}

static bool is_list(const struct source *source, int brace)
{
	int tag, close = token_at(source, brace)->partner;

	return token_is(source, brace, "{") && close &&
	       (!token_is(source, brace - 1, ") ; } const") || token_is(source, brace + 1, ".") ||
		starts_macro(source, brace)) &&
	       !token_find_outer(source, brace + 1, close, "; if for while switch namespace") &&
	       !record_keyword_of(source, brace, &tag) &&
	       !token_find_outer(source, statement_start(source, brace), brace, "enum namespace");
}

/* Designators must come in the order of the members. */
static void check_designators(struct inspection *inspection, const struct source *source, int brace)
{
	const struct source_field *previous = NULL;
	int previous_name = 0;

	for_each_item(item, source, brace)
	{
		const struct source_field *field =
			body_field_holding(inspection->body, source, item.first + 1);

		if (field && previous)
			restraints_keep_order(
				inspection->restraints, previous->piece, field->piece,
				reason_at(inspection, source, item.first,
					  "C++ needs .%s and .%s in the order of the members",
					  token_text(source, previous_name),
					  token_text(source, item.first + 1)));
		if (field) {
			previous = field;
			previous_name = item.first + 1;
		}
	}
}

static void keep_first(struct inspection *inspection, const struct source *source, int open,
		       u32 count)
{
	const struct body *body = inspection->body;

	if (count_fits(body, count, false))
		keep_first_fields(
			inspection, count,
			reason_at(inspection, source, open,
				  "this list may give values by position, up to %s",
				  body_piece_name(
					  body, body_field(body, MIN(count, body->fields->len) - 1)
							->piece)));
}

static void check_list(struct inspection *inspection, const struct source *source, int brace)
{
	struct phrase first = { 0 };
	int outer = brace;

	list_next(source, brace + 1, token_at(source, brace)->partner, &first);
	if (token_is(source, first.first, ".")) {
		check_designators(inspection, source, brace);
		return;
	}
	while (token_is(source, outer - 1, "{ ,") &&
	       is_list(source, token_at(source, outer)->parent))
		outer = token_at(source, outer)->parent;
	if (!is_for_another_type(inspection, source, outer, outer != brace))
		keep_first(
			inspection, source, brace,
			token_find(source, brace, token_after(source, brace), "__VA_ARGS__") ||
					token_is(source, token_at(source, brace)->partner - 1, ".")
				? inspection->body->fields->len
				: list_length(source, brace));
}

/* From C++20 on, round brackets fill an aggregate too. */
static void check_call(struct inspection *inspection, const struct source *source, int at)
{
	int open = token_after_angles(source, at + 1);

	if (kinship_at(inspection, source, at) == KIN_SELF) {
		open += token_is_name(source, open);
		/* A function that returns one has parameters, whose types are followed by names. */
		if (token_is(source, token_after(source, open), "{ const") ||
		    (token_is_word(source, open + 1) &&
		     (token_is_word(source, open + 2) || token_is(source, open + 2, "&"))))
			return;
	} else if (kinship_in(inspection->holding_fields, source, at) == KIN_SELF) {
		/* A member in a constructor's list. */
		if (!token_is(source, at - 1, ": ,"))
			return;
	} else if (!token_has_part(source, at, MAKERS) ||
		   (open == at + 3 + 1 && !kinship_at(inspection, source, at + 2) &&
		    !is_template_parameter(source, at + 2))) {
		return;
	}
	if (token_is(source, open, "("))
		keep_first(inspection, source, open, list_length(source, open));
}

static bool has_only_public_fields(const struct body *body)
{
	for (u32 i = 0; i < body->fields->len; i++) {
		const char *access = body_piece(body, body_field(body, i)->piece)->access;

		if (access && !g_str_equal(access, "public") &&
		    !body_field(body, i)->is_conditional)
			return false;
	}
	return true;
}

void check_aggregates(struct inspection *inspection, const struct source *source)
{
	const struct body *body = inspection->body;
	bool is_aggregate =
		!body->has_constructor && !body->has_virtual && has_only_public_fields(body);

	for (int at = 1; at <= source->count; at++) {
		int bracket = at + 1;

		while (token_is(source, at, "auto") && token_is(source, bracket, "& && const"))
			bracket++;
		if (token_is(source, at, "auto") && token_is(source, bracket, "[") &&
		    (count_fits(body, list_length(source, bracket), true) ||
		     token_find(source, bracket, token_after(source, bracket), ".")))
			refuse(inspection,
			       reason_at(inspection, source, at,
					 "a structured binding may take its members by position"));
		if (token_is(source, at, "pfr") && is_aggregate)
			refuse(inspection, reason_at(inspection, source, at,
						     "Boost.PFR may take its members by position"));
		if (is_aggregate && is_list(source, at))
			check_list(inspection, source, at);
		else if (is_aggregate && token_is_word(source, at))
			check_call(inspection, source, at);
	}
}
