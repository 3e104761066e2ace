// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/patch/match.h"

#include <stdlib.h>

#include "util/base/error.h"
#include "util/types/type_origin.h"

#define STALE "the source does not match the debug info: %s:%u: %s; rebuild and record again"

const char *type_source_name(const struct type *type)
{
	const char *name = type->name ?: type->typedef_name;
	g_autofree char *bare = name ? g_strndup(name, strcspn(name, "<")) : NULL;

	return g_intern_string(bare);
}

/* An anonymous member is known by the first named one in it. */
static const char *name_and_line(struct type *record, const struct member *member, u32 *line)
{
	while (!member->name) {
		size_t count = 0;

		record = type_element(member->type);
		member = type_is_record(record) ? type_members(record, &count) : NULL;
		if (!count)
			return NULL;
	}
	*line = type_member_line(record, member->name);
	return g_intern_string(member->name);
}

static bool has_macro(struct source_tree *tree, const struct source *source, int from, int end)
{
	for (int at = from; at < end; at++) {
		if (token_is_word(source, at) &&
		    source_tree_macros(tree, token_text(source, at))->len)
			return true;
	}
	return false;
}

/* The size that the keywords before a field's name stand for, or 0. */
static u64 spelled_size(const struct source *source, const struct source_field *field)
{
	static const struct {
		const char *keywords;
		u64 size;
	} sizes[] = { { "_Complex complex __int128 _BitInt", 0 },
		      { "char _Bool bool", 1 },
		      { "short", 2 },
		      { "long double", 8 },
		      { "int float signed unsigned", 4 } };

	if (token_find(source, field->first, field->name_token, "long") &&
	    token_find(source, field->first, field->name_token, "double"))
		return 16;
	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		if (token_find_outer(source, field->first, field->name_token, sizes[i].keywords))
			return sizes[i].size;
	}
	return 0;
}

static bool is_other_number(const struct source *source, int at, u64 number)
{
	return token_at(source, at)->kind == TOKEN_NUMBER && token_is(source, at + 1, "] ; ,") &&
	       !strchr(token_text(source, at), '\'') &&
	       strtoull(token_text(source, at), NULL, 0) != number;
}

/* Whether the field is plainly declared with another type than the member has. */
static bool types_differ(struct source_tree *tree, const struct body *body,
			 const struct source_field *field, const struct member *member)
{
	const struct source *source = body->source;
	struct type *type = member->type;
	bool is_pointer = false, is_array = false;
	int name = field->name_token;

	if (token_find(source, field->first, field->end, "( { ::") ||
	    has_macro(tree, source, field->first, name))
		return false;
	if (field->is_bit_field != !!member->bit_size ||
	    (field->is_bit_field && is_other_number(source, name + 2, member->bit_size)))
		return true;
	for (int i = 0;
	     i < TYPE_MAX_DEPTH && (type->kind == TYPE_QUALIFIED || type->kind == TYPE_ARRAY ||
				    type->kind == TYPE_POINTER);
	     i++, type = type_target(type)) {
		if (type->is_vector)
			return false;
		if (type->kind == TYPE_ARRAY && !is_array && field->is_array &&
		    is_other_number(source, name + 2, type->count))
			return true;
		is_array |= type->kind == TYPE_ARRAY;
		is_pointer |= type->kind == TYPE_POINTER;
	}
	/* Debug info may have a typedef's target in its place, as for a template's parameter. */
	if (spelled_size(source, field) && !token_find(source, field->first, name, "<"))
		return is_pointer != field->is_pointer || is_array != field->is_array ||
		       type_size(type) != spelled_size(source, field);
	return !body->is_cxx && type->name &&
	       (type->kind == TYPE_TYPEDEF || type_is_record(type)) &&
	       (is_pointer != field->is_pointer || is_array != field->is_array ||
		!token_find(source, field->first, name, type->name));
}

static bool spans(const struct source *source, const struct source_field *field, u32 line)
{
	return token_at(source, field->first)->line <= line &&
	       line <= token_at(source, field->end - 1)->line;
}

/* The field from @from on that declares @name at @line, or -1. The plainest reading wins. */
static int find_field(struct source_tree *tree, const struct body *body, u32 from, const char *name,
		      u32 line)
{
	const struct source *source = body->source;

	for (int round = 0; round < 3; round++) {
		for (u32 i = from; i < body->fields->len; i++) {
			const struct source_field *field = body_field(body, i);
			bool is_named = token_find(source, field->first, field->end, name);

			if (!spans(source, field, line))
				continue;
			if (round == 0	 ? field->name == name
			    : round == 1 ? is_named && !field->name
					 : has_macro(tree, source, field->first,
						     field->name_token ? field->name_token + 1
								       : field->end))
				return (int)i;
		}
	}
	return -1;
}

static bool match_member(struct source_tree *tree, struct body *body, struct type *type, u32 index,
			 int *last, GError **error)
{
	const struct source *source = body->source;
	size_t count;
	const struct member *member = &type_members(type, &count)[index];
	u32 line = 0;
	const char *name = name_and_line(type, member, &line);

	if (!name || !line)
		return error_set(error, "the debug info does not say where %s is declared",
				 name ?: "an empty anonymous member");
	*last = find_field(tree, body, *last, name, line);
	struct source_field *field = *last < 0 ? NULL : body_field(body, *last);

	if (!field || (field->name == name && types_differ(tree, body, field, member))) {
		g_autofree char *what = g_strdup_printf(
			field ? "%s has another type" : "%s is not declared here", name);

		return error_set(error, STALE, source->path, line, what);
	}
	struct source_piece *piece = body_piece(body, field->piece);

	if (field->member || !token_find(source, field->first, field->end, name))
		piece->barrier = "a macro declares members here";
	if (!field->member || field->name == name)
		field->member = member;
	if (!piece->member_count++)
		piece->first_member = index;
	return true;
}

static bool check_unmatched(struct source_tree *tree, struct body *body,
			    const struct source_field *field, GError **error)
{
	const struct source *source = body->source;
	struct source_piece *piece = body_piece(body, field->piece);

	if (field->is_conditional &&
	    (field->name || token_is(source, field->first, RECORD_KEYWORDS)))
		return true;
	if (!field->name && field->is_bit_field) {
		piece->barrier = "an unnamed bit-field sets the layout here";
		return true;
	}
	if (!field->name || has_macro(tree, source, field->first, field->name_token + 1)) {
		piece->barrier = "a macro may declare members here";
		return true;
	}
	g_autofree char *what = g_strdup_printf("the program has no member %s", field->name);

	return error_set(error, STALE, source->path, token_at(source, field->name_token)->line,
			 what);
}

/* A run of bit-fields moves as one. */
static void join_bit_fields(struct body *body, const struct member *members)
{
	for (u32 i = 0, last = UINT32_MAX; i < body->pieces->len; i++) {
		const struct source_piece *piece = body_piece(body, i);

		if (!piece->member_count)
			continue;
		if (last != UINT32_MAX && members[piece->first_member].bit_size &&
		    members[piece->first_member - 1].bit_size) {
			body_join(body, last, i);
			i = last;
		}
		last = i;
	}
}

static struct body *match_at(struct source_tree *tree, struct source *source, int brace,
			     struct type *type, GError **error)
{
	g_autoptr(body_t) body = body_parse(source, brace, type->language == LANGUAGE_CXX);
	size_t count;
	const struct member *members = type_members(type, &count);
	int last = 0;

	if (!body) {
		error_set(error, "%s:%u: an #if reaches across the braces of its definition",
			  source->path, token_at(source, brace)->line);
		return NULL;
	}
	for (u32 i = 0; i < count; i++) {
		if (!members[i].is_base && !members[i].is_vptr &&
		    !match_member(tree, body, type, i, &last, error))
			return NULL;
	}
	for (guint i = 0; i < body->fields->len; i++) {
		if (!body_field(body, i)->member &&
		    !check_unmatched(tree, body, body_field(body, i), error))
			return NULL;
	}
	join_bit_fields(body, members);
	return g_steal_pointer(&body);
}

struct body *body_match(struct source_tree *tree, struct source *source, int line,
			struct type *type, GError **error)
{
	g_autoptr(GError) failure = NULL;

	for (int at = 1; at <= source->count; at++) {
		int tag, keyword = record_keyword_of(source, at, &tag);

		if (!keyword || (u32)line < token_at(source, keyword)->line ||
		    (u32)line > token_at(source, at)->line || token_directive(source, at) ||
		    (type->name && !token_is(source, tag, type_source_name(type))))
			continue;
		struct body *body = match_at(tree, source, at, type, failure ? NULL : &failure);

		if (body)
			return body;
	}
	if (failure)
		g_propagate_error(error, g_steal_pointer(&failure));
	else
		error_set(
			error,
			"%s:%d does not define it: a macro does, or the source does not match the debug info",
			source->path, line);
	return NULL;
}
