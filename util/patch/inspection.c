// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/patch/inspection.h"

#define MAX_NAME_BYTES 256

enum kinship kinship_in(GHashTable *table, const struct source *source, int at)
{
	const struct token *token = token_at(source, at);
	char name[MAX_NAME_BYTES];
	u32 length = token->end - token->start;

	if (token->kind != TOKEN_WORD)
		return UNRELATED;
	if (length >= sizeof(name))
		return GPOINTER_TO_INT(g_hash_table_lookup(table, token_text(source, at)));
	memcpy(name, source->text + token->start, length);
	name[length] = '\0';
	return GPOINTER_TO_INT(g_hash_table_lookup(table, name));
}

enum kinship kinship_at(const struct inspection *inspection, const struct source *source, int at)
{
	enum kinship tag = kinship_in(inspection->tags, source, at);

	if (token_is(source, at - 1, ". ->"))
		return UNRELATED;
	/* An attribute may stand between the keyword and the tag of a definition. */
	if (tag && (token_is(source, at - 1, RECORD_KEYWORDS) || token_is(source, at + 1, "{") ||
		    is_cxx_source(inspection, source)))
		return tag;
	return token_is(source, at - 1, RECORD_KEYWORDS)
		       ? UNRELATED
		       : kinship_in(inspection->names, source, at);
}

const char *reason_at(const struct inspection *inspection, const struct source *source, int at,
		      const char *format, ...)
{
	g_autoptr(GString) text = g_string_new(path_below(inspection->top, source->path));
	va_list arguments;

	g_string_append_printf(text, ":%u: ", token_at(source, at)->line);
	va_start(arguments, format);
	g_string_append_vprintf(text, format, arguments);
	va_end(arguments);
	return g_intern_string(text->str);
}

void refuse(struct inspection *inspection, const char *reason)
{
	inspection->refusal = inspection->refusal ?: reason;
}

void keep_size(struct inspection *inspection, const char *reason)
{
	inspection->restraints->size = inspection->restraints->size ?: reason;
}

void add_mend(struct inspection *inspection, struct source *source, bool is_constructor,
	      GArray *listed)
{
	struct mend mend = { source_ref(source), is_constructor, g_array_ref(listed) };

	g_array_append_val(inspection->mends, mend);
}

const GArray *macros_at(const struct inspection *inspection, const struct source *source, int at)
{
	static const GArray none;

	return token_is_name(source, at)
		       ? source_tree_macros(inspection->tree, token_text(source, at))
		       : &none;
}

bool is_the_definition(const struct inspection *inspection, const struct source *source, int brace)
{
	return brace == inspection->body->open &&
	       g_str_equal(source->path, inspection->body->source->path);
}

bool is_cxx_path(const struct inspection *inspection, const char *path)
{
	static const char *const c_suffixes[] = { ".c", ".h", ".inc", ".def", ".y",
						  ".l", ".m", ".in",  NULL };
	const char *suffix = strrchr(path, '.') ?: ".h";

	if (g_str_equal(suffix, ".c"))
		return false;
	return inspection->body->is_cxx || !g_strv_contains(c_suffixes, suffix);
}

bool is_cxx_source(const struct inspection *inspection, const struct source *source)
{
	return is_cxx_path(inspection, source->path);
}

bool is_system_path(const char *path)
{
	return g_str_has_prefix(path, "/usr/include/") || g_str_has_prefix(path, "/usr/lib/");
}
