// SPDX-License-Identifier: GPL-2.0-or-later
/* Types spelled as the source would spell them. */
#include "util/types/type_source.h"

/* A declarator can branch at each function type, so its parts are counted, not its depth. */
#define MAX_DECLARATOR_PARTS 256

static const char *keyword(const struct type *type)
{
	if (type->kind == TYPE_ENUM)
		return "enum";
	return type->kind == TYPE_UNION ? "union" : type->is_class ? "class" : "struct";
}

static void append_base_name(GString *text, struct type *type)
{
	bool is_tagged = type_is_record(type) || type->kind == TYPE_ENUM;
	size_t count;

	if (!type->name && type_is_record(type))
		type_members(type, &count);
	const char *name = type->name ?: type->typedef_name;

	if (!name) {
		g_string_append_printf(text, "%s {...}", is_tagged ? keyword(type) : "type");
		return;
	}
	if (type->language == LANGUAGE_C && is_tagged && type->name)
		g_string_append_printf(text, "%s ", keyword(type));
	else if (type->language != LANGUAGE_C && type->source && type->source->ops->append_scope)
		type->source->ops->append_scope(type, text);
	g_string_append(text, name);
}

static char *declare(struct type *type, const char *name, int *parts_left);

static void append_parameters(GString *text, struct type *function, int *parts_left)
{
	size_t count;
	const struct member *parameters = type_members(function, &count);

	g_string_append_c(text, '(');
	for (size_t i = 0; i<count && * parts_left> 0; i++) {
		g_autofree char *parameter = declare(parameters[i].type, NULL, parts_left);

		g_string_append_printf(text, "%s%s", i ? ", " : "", parameter);
	}
	if (function->is_variadic)
		g_string_append(text, count ? ", ...)" : ")");
	else
		g_string_append(text, count ? ")" : "void)");
}

/* Wrap @declarator in one level of @type. False if @type is what the declaration starts with. */
static bool wrap(struct type *type, GString *qualifiers, GString *declarator, int *parts_left)
{
	bool follows_pointer = declarator->str[0] == '*' || declarator->str[0] == '&';

	switch (type->kind) {
	case TYPE_QUALIFIED:
		if (!strstr(qualifiers->str, type->name))
			g_string_append_printf(qualifiers, "%s ", type->name);
		return true;
	case TYPE_POINTER:
		if (type->name && type->language == LANGUAGE_RUST)
			return false;
		g_string_prepend(declarator, qualifiers->str);
		g_string_truncate(qualifiers, 0);
		g_string_prepend(declarator, type->is_rvalue_reference ? "&&"
					     : type->is_reference      ? "&"
								       : "*");
		return true;
	case TYPE_ARRAY:
	case TYPE_FUNCTION:
		if (follows_pointer)
			g_string_append_c(g_string_prepend_c(declarator, '('), ')');
		if (type->kind == TYPE_FUNCTION)
			append_parameters(declarator, type, parts_left);
		else if (type->is_vector)
			g_string_append_printf(qualifiers,
					       "__attribute__((vector_size(%" PRIu64 "))) ",
					       type->size);
		else if (type->count)
			g_string_append_printf(declarator, "[%" PRIu64 "]", type->count);
		else
			g_string_append(declarator, "[]");
		return true;
	default:
		return false;
	}
}

static char *declare(struct type *type, const char *name, int *parts_left)
{
	g_autoptr(GString) declarator = g_string_new(name);
	GString *text = g_string_new(NULL);

	while (--*parts_left > 0 && wrap(type, text, declarator, parts_left))
		type = type_target(type);
	if (*parts_left > 0)
		append_base_name(text, type);
	else
		g_string_append(text, "...");
	if (declarator->len)
		g_string_append_printf(text, declarator->str[0] == '[' ? "%s" : " %s",
				       declarator->str);
	return g_strchomp(g_string_free(text, FALSE));
}

char *type_declare(struct type *type, const char *name)
{
	int parts_left = MAX_DECLARATOR_PARTS;

	return declare(type, name, &parts_left);
}

const char *type_name(struct type *type)
{
	if (!type->full_name) {
		g_autofree char *name = type_declare(type, NULL);

		type->full_name = type->source ? arena_string(&type->source->arena, name)
					       : g_intern_string(name);
	}
	return type->full_name;
}
