// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/display_name.h"

#include "util/base/cxx_name.h"
#include "util/session/type_search.h"

const char *type_display_name(struct type *type)
{
	if (type->language == LANGUAGE_C && type_is_record(type) && type->name &&
	    type->name[0] == '_' && type->typedef_name && type->typedef_name[0] != '_')
		return type->typedef_name;
	return type_name(type);
}

char *type_plain_name(struct type *type)
{
	const char *name = type_display_name(type), *end;

	/* A listing shortens these, and keeps the whole at hand. */
	return cxx_name_find(name, &end) ? g_strdup(name) : cxx_type_tidy(name);
}

char *member_display_name(struct type *type, const char *type_text, const char *member,
			  const char *variable)
{
	if (!type)
		return g_strdup(type_text);
	const char *name = type_display_name(type);

	if (*member)
		return g_strdup_printf("%s.%s", type_name_without_keyword(name), member);
	if (*variable && !type_is_record(type))
		return g_strdup_printf("%s (%s)", name, variable);
	return g_strdup(name);
}
