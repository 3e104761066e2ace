// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/class_homes.h"

#include <stdlib.h>
#include <string.h>

#include "util/base/sorted.h"
#include "util/image/dwarf_file.h"

enum likelihood {
	DELETING_DESTRUCTOR, /* which only the vtable refers to */
	OTHER_CONSTRUCTOR_OR_DESTRUCTOR,
	OTHER_FUNCTION,
	LIKELIHOOD_COUNT,
};

struct member_function {
	u64 key; /* by the class, and then by enum likelihood */
	u64 address;
};

static u64 class_key(const char *name)
{
	return (u64)g_str_hash(name) * LIKELIHOOD_COUNT;
}

/* Step over an identifier such as "3Log", and give its *@length. NULL if there is none. */
static const char *take_identifier(const char **at, size_t *length)
{
	char *start;

	if (!g_ascii_isdigit(**at))
		return NULL;
	*length = strtoul(*at, &start, 10);
	if (strnlen(start, *length) < *length)
		return NULL;
	*at = start + *length;
	return start;
}

/* Put "a::Log" in @name for "_ZN1a3Log5flushEv" or "_ZN1a3LogIiED0Ev". Gives the rest of it. */
static const char *read_class(const char *symbol, GString *name)
{
	const char *at = symbol + strlen("_ZN"), *identifier;
	size_t length, scope_length = 0;

	at += strspn(at, "rVKRO");
	g_string_assign(name, g_str_has_prefix(at, "St") ? "std" : "");
	at += name->len ? strlen("St") : 0;
	while ((identifier = take_identifier(&at, &length))) {
		scope_length = name->len;
		g_string_append_len(g_string_append(name, name->len ? "::" : ""), identifier,
				    (gssize)length);
		/* A tag such as [abi:cxx11] is no part of the name. */
		while (*at == 'B' && at++ && take_identifier(&at, &length))
			;
	}
	if (*at == 'E')
		g_string_truncate(name, scope_length);
	return at;
}

static enum likelihood likelihood_of(const char *rest)
{
	if (g_str_has_suffix(rest, "D0Ev"))
		return DELETING_DESTRUCTOR;
	return *rest == 'C' || *rest == 'D' ? OTHER_CONSTRUCTOR_OR_DESTRUCTOR : OTHER_FUNCTION;
}

GArray *member_functions_index(struct image *image)
{
	GArray *functions = array_of(struct member_function);
	g_autoptr(GString) name = g_string_new(NULL);
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);

	for (size_t i = 0; i < count; i++) {
		if (symbols[i].kind != SYMBOL_FUNCTION || !g_str_has_prefix(symbols[i].name, "_ZN"))
			continue;
		const char *rest = read_class(symbols[i].name, name);
		struct member_function function = { class_key(name->str) + likelihood_of(rest),
						    symbols[i].address };

		g_array_append_val(functions, function);
	}
	sort_by(functions, struct member_function, key);
	return functions;
}

GArray *class_homes(struct image *image, const GArray *member_functions, const char *name)
{
	g_autofree char *plain = g_strndup(name, strcspn(name, "<"));
	g_autoptr(GHashTable) units = g_hash_table_new(NULL, NULL);
	GArray *homes = array_of(u64);
	u64 key = class_key(plain);
	size_t offset = offsetof(struct member_function, key);
	size_t end = sorted_rank(member_functions, offset, key + LIKELIHOOD_COUNT - 1);

	for (size_t i = key ? sorted_rank(member_functions, offset, key - 1) : 0; i < end; i++) {
		u64 address = g_array_index(member_functions, struct member_function, i).address;
		u64 unit = dwarf_unit_key(image, address);

		if (unit && g_hash_table_add(units, GSIZE_TO_POINTER(unit)))
			g_array_append_val(homes, (u64){ unit - 1 });
	}
	return homes;
}
