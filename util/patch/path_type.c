// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The type of a->b.c, from the definitions of the structs on the way. In a large tree, a name alone
 * says too little: the kernel has thousands of members called dev.
 */
#include "util/patch/inspection.h"

#define MAX_PATH_LENGTH 8

/* The last word of a type's name, or the brace that ends a definition without a name. */
struct spelled_type {
	const struct source *source;
	int at;
};

int word_before_member(const struct source *source, int at)
{
	for (at -= 2; token_is(source, at, "]") && token_at(source, at)->partner;)
		at = token_at(source, at)->partner - 1;
	return token_is_name(source, at) ? at : 0;
}

/* Whether @at is directly in the body at @brace, or in an anonymous member of it. */
static bool is_own_member(const struct source *source, int brace, int at)
{
	while ((at = token_at(source, at)->parent) > brace) {
		if (!token_is(source, at, "{") || !token_is(source, token_after(source, at), ";"))
			return false;
	}
	return true;
}

/* False if the body at @brace has the word @name in a form that is not understood. */
static bool add_member_types(const struct source *source, int brace, const char *name,
			     GArray *types)
{
	int end = token_at(source, brace)->partner;
	bool is_pointer;

	for (int at = brace; (at = token_find(source, at + 1, end, name));) {
		struct spelled_type type = { source,
					     token_is(source, at - 1, "}")
						     ? at - 1
						     : type_before(source, at, &is_pointer) };

		if (token_is(source, at - 1, RECORD_KEYWORDS) || !is_own_member(source, brace, at))
			continue;
		if (!type.at)
			return false;
		g_array_append_val(types, type);
	}
	return true;
}

/* The types of the member @name in every definition of @record, for any configuration. */
static bool add_types_in(const struct inspection *inspection, struct spelled_type record,
			 const char *name, GArray *types)
{
	if (token_is(record.source, record.at, "}"))
		return add_member_types(record.source, token_at(record.source, record.at)->partner,
					name, types);
	if (!token_is(record.source, record.at - 1, "struct union"))
		return false;
	const char *tag = token_text(record.source, record.at);
	guint before = types->len;

	for (const GSList *path = source_tree_definers(inspection->tree, tag); path;
	     path = path->next) {
		const struct source *source = source_tree_lexed(inspection->tree, path->data);

		if (!source)
			return false;
		for (int at = 0; (at = token_find(source, at + 1, source->count, tag));) {
			if (token_is(source, at + 1, "{") &&
			    token_is(source, at - 1, "struct union") &&
			    !add_member_types(source, at + 1, name, types))
				return false;
		}
	}
	return types->len > before;
}

/* Add each type that the word at @at may have to @types. False if one is not known. */
static bool add_types(const struct inspection *inspection, const struct source *source, int at,
		      int depth, GArray *types)
{
	bool is_pointer;

	if (!at || depth > MAX_PATH_LENGTH)
		return false;
	if (!token_is(source, at - 1, ". ->")) {
		struct spelled_type type = { source, variable_type(source, at, &is_pointer) };

		g_array_append_val(types, type);
		return type.at && !token_is(source, type.at, "auto __auto_type");
	}
	g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct spelled_type));
	bool is_known =
		add_types(inspection, source, word_before_member(source, at), depth + 1, records);

	for (guint i = 0; is_known && i < records->len; i++)
		is_known = add_types_in(inspection, g_array_index(records, struct spelled_type, i),
					token_text(source, at), types);
	return is_known;
}

/* A struct without a name has no kinship of its own to ask for. */
static bool mentions_kin(const struct inspection *inspection, struct spelled_type type)
{
	int first = token_at(type.source, type.at)->partner ?: type.at;

	for (int at = first; at <= type.at; at++) {
		if (kinship_at(inspection, type.source, at))
			return true;
	}
	return is_the_definition(inspection, type.source, first);
}

bool is_declared_unrelated(const struct inspection *inspection, const struct source *source, int at)
{
	g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(struct spelled_type));

	if (is_cxx_source(inspection, source) || !add_types(inspection, source, at, 0, types))
		return false;
	for (guint i = 0; i < types->len; i++) {
		if (mentions_kin(inspection, g_array_index(types, struct spelled_type, i)))
			return false;
	}
	return true;
}
