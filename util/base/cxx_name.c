// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/cxx_name.h"

#include <string.h>

/* Template arguments that nest deeper are left as they are. */
#define MAX_DEPTH 32

static size_t anonymous_length(const char *at)
{
	static const char *const spellings[] = { "(anonymous namespace)::", "{anonymous}::" };

	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		if (*at == *spellings[i] && !strncmp(at, spellings[i], strlen(spellings[i])))
			return strlen(spellings[i]);
	}
	return 0;
}

const char *cxx_word_end(const char *at)
{
	for (;; at += strlen("::")) {
		while (anonymous_length(at))
			at += anonymous_length(at);
		while (cxx_is_in_word(*at))
			at++;
		if (at[0] != ':' || at[1] != ':' ||
		    !(cxx_is_in_word(at[2]) || anonymous_length(at + 2)))
			return at;
	}
}

/* The brackets in "operator<<", "->" and '<' open and close nothing. */
static size_t token_length(const char *at)
{
	if (at[0] == 'o' && !strncmp(at, "operator", strlen("operator")))
		return strlen("operator") + strspn(at + strlen("operator"), "<=-");
	if (at[0] == '\'' && at[1] && at[2] == '\'')
		return 3;
	return at[0] == '-' && at[1] == '>' ? 2 : 1;
}

const char *cxx_arguments_end(const char *open, GPtrArray *arguments)
{
	const char *start = open + 1;
	int angles = 1, others = 0;

	for (const char *at = start; *at && others >= 0; at += token_length(at)) {
		others += !!strchr("([{", *at) - !!strchr(")]}", *at);
		if (others)
			continue;
		angles += (*at == '<') - (*at == '>');
		if (arguments && (!angles || (angles == 1 && *at == ','))) {
			g_ptr_array_add(arguments, g_strstrip(g_strndup(start, at - start)));
			start = at + 1;
		}
		if (!angles)
			return at + 1;
	}
	return NULL;
}

static bool takes_arguments(const char *word, const char *end)
{
	size_t length = strlen("operator");

	return *end == '<' &&
	       !((size_t)(end - word) >= length && !strncmp(end - length, "operator", length));
}

const char *cxx_name_find(const char *text, const char **end)
{
	if (!strchr(text, '<') && !strstr(text, "::"))
		return NULL;
	for (const char *at = text; *at; at = MAX(*end, at + 1)) {
		const char *word = at;

		if (at[0] == '=' && at[1] == '\'' && strchr(at + 2, '\'')) {
			*end = strchr(at + 2, '\'') + 1;
			continue;
		}
		*end = *at == ':' ? at : cxx_word_end(at);
		if (*end == at)
			continue;
		bool is_name = memchr(at, ':', *end - at);

		while (takes_arguments(word, *end)) {
			const char *closed = cxx_arguments_end(*end, NULL);

			if (!closed)
				return is_name ? at : NULL;
			is_name = true;
			word = closed;
			*end = closed[0] == ':' ? cxx_word_end(closed) : closed;
			if (*end == closed)
				break;
		}
		if (is_name)
			return at;
	}
	return NULL;
}

/* The standard library's reserved namespaces, such as __cxx11, __1 and __detail, go too. */
static void append_word(GString *text, const char *at, const char *end)
{
	bool is_standard = !strncmp(at, "std::", strlen("std::"));

	while (at < end) {
		const char *colon = memchr(at, ':', end - at);
		const char *next = colon ? colon + strlen("::") : end;

		if (!anonymous_length(at) &&
		    !(is_standard && colon && at[0] == '_' && at[1] == '_'))
			g_string_append_len(text, at, next - at);
		at = next;
	}
}

/* An owner's name has no scopes, so "std::" may be missing. */
static const char *without_std(const char *name)
{
	return g_str_has_prefix(name, "std::") ? name + strlen("std::") : name;
}

static bool is_instance(const char *argument, const char *template, const char *of)
{
	g_autofree char *wanted = g_strdup_printf("%s<%s>", template, of);

	return g_str_equal(without_std(argument), wanted);
}

static bool is_rust_default(const char *argument)
{
	return g_str_equal(argument, "alloc::alloc::Global") ||
	       (g_str_has_prefix(argument, "std::") && g_str_has_suffix(argument, "::RandomState"));
}

/* Whether the last of the tidied @arguments, which is not the first, goes without saying. */
static bool ends_in_default(const char *template, const GPtrArray *arguments)
{
	static const char *const of_first[] = { "char_traits", "less", "equal_to", "hash",
						"default_delete" };
	static const char *const without_defaults[] = { "pair", "tuple", "variant", "_Tuple_impl",
							NULL };
	const char *first = arguments->pdata[0], *last = arguments->pdata[arguments->len - 1];

	template = without_std(template);
	if (g_strv_contains(without_defaults, template))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(of_first); i++) {
		if (is_instance(last, of_first[i], first))
			return true;
	}
	if (g_str_equal(template, "queue") || g_str_equal(template, "stack"))
		return is_instance(last, "deque", first);
	if (g_str_equal(template, "priority_queue"))
		return is_instance(last, "vector", first);
	return g_str_has_prefix(without_std(last), "allocator<") || is_rust_default(last);
}

static void replace_words(GString *text, const char *old, const char *new)
{
	size_t length = strlen(old);

	for (const char *found = text->str; (found = strstr(found, old));) {
		gssize at = found - text->str;

		if ((at && cxx_is_in_word(found[-1])) || cxx_is_in_word(found[length])) {
			found++;
			continue;
		}
		g_string_insert(g_string_erase(text, at, (gssize)length), at, new);
		found = text->str + at + strlen(new);
	}
}

static void append_tidied(GString *text, const char *at, int depth);

/* GCC's debug info and the demangler spell one type in two ways. */
static char *tidy_type(const char *name, int depth)
{
	static const char *const synonyms[][2] = {
		{ "long long unsigned int", "unsigned long long" },
		{ "long unsigned int", "unsigned long" },
		{ "short unsigned int", "unsigned short" },
		{ "long int", "long" },
		{ "short int", "short" },
	};
	GString *text = g_string_new(NULL);

	append_tidied(text, name, depth);
	for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
		replace_words(text, synonyms[i][0], synonyms[i][1]);
	const char *qualifier = g_strrstr(text->str, " const");
	gssize length = strlen(" const");

	if (qualifier && qualifier > text->str && strchr("*&", qualifier[length]) &&
	    !strchr("*&)", qualifier[-1]) && !strpbrk(qualifier, ">)"))
		g_string_prepend(g_string_erase(text, qualifier - text->str, length), "const ");
	return g_string_free(text, FALSE);
}

/* The template's name stands in @text from @start on. */
static void append_arguments(GString *text, size_t start, GPtrArray *arguments, int depth)
{
	static const char basic[] = "basic_";
	const char *template = text->str + start, *plain = without_std(template);

	for (guint i = 0; i < arguments->len; i++) {
		g_autofree char *given = arguments->pdata[i];

		arguments->pdata[i] = tidy_type(given, depth + 1);
	}
	while (arguments->len > 1 && ends_in_default(template, arguments))
		g_ptr_array_set_size(arguments, (int)arguments->len - 1);
	bool is_wide = g_str_equal(arguments->pdata[0], "wchar_t");

	if (arguments->len == 1 && (is_wide || g_str_equal(arguments->pdata[0], "char")) &&
	    (g_str_equal(plain, "basic_string") || g_str_equal(plain, "basic_string_view") ||
	     g_pattern_match_simple("std::basic_*stream", template))) {
		gssize at = plain - text->str;

		g_string_insert(g_string_erase(text, at, strlen(basic)), at, is_wide ? "w" : "");
		return;
	}
	for (guint i = 0; i < arguments->len; i++)
		g_string_append(g_string_append(text, i ? ", " : "<"), arguments->pdata[i]);
	g_string_append_c(text, '>');
}

static void append_tidied(GString *text, const char *at, int depth)
{
	while (*at) {
		const char *word = at;
		size_t start = text->len;

		at = *at == ':' ? at : cxx_word_end(at);
		if (at == word) {
			g_string_append_c(text, *at++);
			continue;
		}
		append_word(text, word, at);
		if (!takes_arguments(word, at))
			continue;
		g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
		const char *end = depth < MAX_DEPTH ? cxx_arguments_end(at, arguments) : NULL;

		if (!end)
			break;
		append_arguments(text, start, arguments, depth);
		at = end;
	}
	g_string_append(text, at);
}

char *cxx_name_tidy(const char *name)
{
	GString *text = g_string_new(NULL);

	append_tidied(text, name, 0);
	return g_string_free(text, FALSE);
}

char *cxx_type_tidy(const char *name)
{
	return tidy_type(name, 0);
}

/* The places in a name up to which some beginning of a pattern matches it. */
struct match {
	const char *name;
	size_t length;
	int *depths; /* of template arguments, before each character */
	bool *reached;
};

static int depth_change(const char *text, const char *at)
{
	return (*at == '<') - (*at == '>' && (at == text || at[-1] != '-'));
}

/* A gap stays within the brackets that it stands in. */
static void match_gap(struct match *match, int depth)
{
	for (size_t i = 0; i < match->length; i++)
		match->reached[i + 1] |= match->reached[i] && match->depths[i + 1] >= depth;
}

static void match_scopes(struct match *match)
{
	for (size_t i = 0; i < match->length; i++) {
		size_t end = i;

		if (!match->reached[i] || (i && cxx_is_in_word(match->name[i - 1])))
			continue;
		while (cxx_is_in_word(match->name[end]))
			end++;
		if (end > i && match->name[end] == ':' && match->name[end + 1] == ':')
			match->reached[end + strlen("::")] = true;
	}
}

/* With @depth negative, at any depth. */
static bool match_character(struct match *match, char character, int depth)
{
	bool is_alive = false;

	for (size_t i = match->length; i--;) {
		match->reached[i + 1] = match->reached[i] && match->name[i] == character &&
					(depth < 0 || match->depths[i] == depth);
		is_alive |= match->reached[i + 1];
	}
	match->reached[0] = false;
	return is_alive;
}

static bool match_pattern(struct match *match, const char *pattern, const char *tails)
{
	int depth = 0;

	for (const char *at = pattern; *at; at++) {
		if (!strncmp(at, CXX_GAP, strlen(CXX_GAP))) {
			match_gap(match, depth);
			at += strlen(CXX_GAP) - 1;
			continue;
		}
		if (at == pattern || !(cxx_is_in_word(at[-1]) || at[-1] == ':'))
			match_scopes(match);
		/* "<..., Sell>" is about an argument, and "<...int, long...>" about any depth. */
		bool is_anchored = strchr("<>", *at) ||
				   (*at == ',' && at > pattern &&
				    (at[-1] == '.' || g_str_has_prefix(at, ", " CXX_GAP)));

		if (!match_character(match, *at, is_anchored ? depth : -1))
			return false;
		depth += depth_change(pattern, at);
	}
	/* strchr() finds the end of the string too. */
	for (size_t i = 0; i <= match->length; i++) {
		if (match->reached[i] && match->depths[i] == depth && strchr(tails, match->name[i]))
			return true;
	}
	return false;
}

/* Most names fail here, which spares tidying them. "string" is also in "basic_string". */
static bool has_first_word(const char *name, const char *given)
{
	const char *word = without_std(given);
	size_t length = 0;

	word += *word == 'w';
	while (cxx_is_in_word(word[length]))
		length++;
	return memmem(name, strlen(name), word, length);
}

bool cxx_name_matches(const char *name, const char *given, const char *tails)
{
	if (!strchr(given, '<') && !strstr(given, "::") && !strstr(given, CXX_GAP))
		return anonymous_length(name) && g_str_equal(name + anonymous_length(name), given);
	if (!has_first_word(name, given))
		return false;
	g_autofree char *tidied = cxx_name_tidy(name);
	g_autofree char *pattern = cxx_name_tidy(given);
	size_t length = strlen(tidied);
	g_autofree int *depths = g_new0(int, length + 1);
	g_autofree bool *reached = g_new0(bool, length + 1);

	for (size_t i = 0; i < length; i++)
		depths[i + 1] = depths[i] + depth_change(tidied, tidied + i);
	reached[0] = true;
	return match_pattern(&(struct match){ tidied, length, depths, reached }, pattern, tails);
}
