// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/type_spelling.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Template arguments that nest deeper are left as they are. */
#define MAX_DEPTH 32

/* Each is replaced where it is made of whole words, the longer ones first. */
static const char *const synonyms[][2] = {
	{ "long long unsigned int", "unsigned long long" },
	{ "long unsigned int", "unsigned long" },
	{ "short unsigned int", "unsigned short" },
	{ "long int", "long" },
	{ "short int", "short" },
	{ "std::basic_string<char>", "std::string" },
	{ "std::basic_string<wchar_t>", "std::wstring" },
	{ "std::basic_string_view<char>", "std::string_view" },
};

static bool is_in_word(char character)
{
	return g_ascii_isalnum(character) || character == '_' || (character & 0x80);
}

/* @argument is a template's, as it is spelled here. The last two are Rust's. */
static bool is_default(const char *argument)
{
	static const char *const patterns[] = {
		"std::allocator<*>",	  "std::char_traits<*>", "std::less<*>", "std::equal_to<*>",
		"std::default_delete<*>", "std::hash<*>",	 "Global",	 "RandomState",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
		if (g_pattern_match_simple(patterns[i], argument))
			return true;
	}
	return false;
}

/*
 * Append the last word of the qualified name at @name, and return where the name ends. It keeps
 * "std::" if nothing but an inline namespace, such as __cxx11 or __1, comes between.
 */
static const char *append_word(GString *text, const char *name)
{
	const char *end = name;
	bool is_standard = g_str_has_prefix(name, "std::");

	for (const char *first = name;; name = end += strlen("::")) {
		while (is_in_word(*end))
			end++;
		if (!g_str_has_prefix(end, "::") || !is_in_word(end[2]))
			break;
		is_standard &= name == first || g_str_has_prefix(name, "__");
	}
	g_string_append(text, is_standard ? "std::" : "");
	g_string_append_len(text, name, end - name);
	return end;
}

static const char *append_type(GString *text, const char *at, int depth);

/* The program may have a type called Global too, but not in these scopes. */
static bool is_programs_own(const char *argument)
{
	return !g_str_has_prefix(argument, "std::") && !g_str_has_prefix(argument, "alloc::");
}

/* @at is the "<". Defaults are left out where only others follow them. */
static const char *append_arguments(GString *text, const char *at, int depth)
{
	size_t needed = 0;

	for (const char *separator = "<"; *at == '<' || *at == ','; separator = ", ") {
		const char *argument = at + 1 + strspn(at + 1, " ");
		size_t start = g_string_append(text, separator)->len;

		at = append_type(text, argument, depth + 1);
		while (text->len > start && text->str[text->len - 1] == ' ')
			g_string_truncate(text, text->len - 1);
		if (!needed || !is_default(text->str + start) || is_programs_own(argument))
			needed = text->len;
	}
	g_string_truncate(text, needed);
	if (*at == '>')
		g_string_append_c(text, *at++);
	return at;
}

/* Inside a template's brackets, this stops at the end of one argument. */
static const char *append_type(GString *text, const char *at, int depth)
{
	static const char anonymous[] = "(anonymous namespace)::";

	for (int brackets = 0; *at && !(depth && !brackets && strchr(",>", *at));) {
		if (g_str_has_prefix(at, anonymous)) {
			at += strlen(anonymous);
		} else if (g_str_has_prefix(at, "->")) {
			g_string_append(text, "->");
			at += strlen("->");
		} else if (is_in_word(*at)) {
			at = append_word(text, at);
		} else if (*at == '<' && depth < MAX_DEPTH) {
			at = append_arguments(text, at, depth);
		} else {
			if (strchr("([<", *at))
				brackets++;
			else if (brackets && strchr(")]>", *at))
				brackets--;
			g_string_append_c(text, *at++);
		}
	}
	return at;
}

static void replace_words(GString *text, const char *old, const char *new)
{
	size_t length = strlen(old);

	for (const char *found = text->str; (found = strstr(found, old));) {
		gssize at = found - text->str;

		if ((at && is_in_word(found[-1])) || is_in_word(found[length])) {
			found++;
			continue;
		}
		g_string_insert(g_string_erase(text, at, (gssize)length), at, new);
		found = text->str + at + strlen(new);
	}
}

char *type_spelling(const char *name)
{
	GString *text = g_string_new(NULL);

	append_type(text, name, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
		replace_words(text, synonyms[i][0], synonyms[i][1]);
	return g_string_free(text, FALSE);
}
