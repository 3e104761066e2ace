// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/short_names.h"

#include "util/base/cxx_name.h"
#include "util/base/text.h"
#include "util/image/demangle.h"

#define DEEPEST_KEPT 3
#define MAX_SINGLED_ARGUMENTS 16
#define SHORTEST_CUT_WORD 4

/* In the tables below, a key that stands for several things has this. */
static const char several[] = "";

struct short_names {
	GStringChunk *strings;
	GHashTable *tidied;   /* each name as it was given -> tidied */
	GHashTable *meanings; /* each ending of a word with scopes -> that word */
	GHashTable *plain;    /* "column word" -> whether it was seen with a scope, or without */
	GHashTable *forms;    /* the key of each form of an instance -> that instance; made late */
};

struct short_names *short_names_create(void)
{
	struct short_names *names = g_new(struct short_names, 1);

	*names = (struct short_names){ g_string_chunk_new(1 << 12),
				       g_hash_table_new(g_str_hash, g_str_equal),
				       g_hash_table_new(g_str_hash, g_str_equal),
				       g_hash_table_new(g_str_hash, g_str_equal) };
	return names;
}

void short_names_destroy(struct short_names *names)
{
	if (!names)
		return;
	g_hash_table_unref(names->tidied);
	g_hash_table_unref(names->meanings);
	g_hash_table_unref(names->plain);
	g_clear_pointer(&names->forms, g_hash_table_unref);
	g_string_chunk_free(names->strings);
	g_free(names);
}

/* Takes @text over. */
static char *keep(struct short_names *names, char *text)
{
	char *kept = g_string_chunk_insert_const(names->strings, text);

	g_free(text);
	return kept;
}

/* Both strings are kept ones. */
static void claim(GHashTable *table, const char *key, const char *meaning)
{
	const char *before = g_hash_table_lookup(table, key);

	g_hash_table_insert(table, (char *)key,
			    (char *)(before && before != meaning ? several : meaning));
}

/* The next word from *@at on, as a new string, or NULL. *@at goes to its end. */
static char *next_word(const char **at, GString *skipped)
{
	const char *start = *at;

	/* What follows "Outer<T>::" is a member, and no name of its own. */
	while (*start && (!cxx_is_in_word(*start) || (start > *at && start[-1] == ':')))
		start = cxx_is_in_word(*start) ? cxx_word_end(start) : start + 1;
	if (skipped)
		g_string_append_len(skipped, *at, start - *at);
	*at = cxx_word_end(start);
	return *start ? g_strndup(start, *at - start) : NULL;
}

/* @word without its first scope, or NULL. */
static const char *inner_part(const char *word)
{
	const char *colons = strstr(word, "::");

	return colons ? colons + strlen("::") : NULL;
}

static const char *last_part(const char *word)
{
	const char *colon = strrchr(word, ':');

	return colon ? colon + 1 : word;
}

static void add_words(struct short_names *names, const char *at, u32 column)
{
	static const char scoped[] = "scoped", bare[] = "bare";

	for (char *word; (word = next_word(&at, NULL));) {
		word = keep(names, word);
		const char *last = last_part(word);

		for (const char *end = word; last != word && end; end = inner_part(end))
			claim(names->meanings, end, word);
		if (!column)
			continue;
		const char *key = keep(names, g_strdup_printf("%u %s", column, last));

		claim(names->plain, key, last == word ? bare : scoped);
		if (g_hash_table_lookup(names->plain, key) == several)
			claim(names->meanings, last, several);
	}
}

static const char *tidied(struct short_names *names, const char *start, const char *end)
{
	g_autofree char *given = g_strndup(start, end - start);
	char *name = g_hash_table_lookup(names->tidied, given);

	if (!name) {
		name = keep(names, cxx_name_tidy(given));
		g_hash_table_insert(names->tidied, keep(names, g_steal_pointer(&given)), name);
	}
	return name;
}

void short_names_add(struct short_names *names, const char *text, u32 column)
{
	for (const char *start; (start = cxx_name_find(text, &text));)
		add_words(names, tidied(names, start, text), column);
}

static void add_cell(struct short_names *names, GHashTable *seen, struct cell cell, u32 column)
{
	if (cell.kind != CELL_TEXT || !strpbrk(cell.text, "<:") ||
	    !g_hash_table_add(seen, (char *)cell.text))
		return;
	g_autofree char *text = g_strndup(cell.text, strlen(cell.text) - cell.verbatim);

	short_names_add(names, text, column);
}

struct short_names *short_names_of_table(const struct table *table)
{
	struct short_names *names = short_names_create();
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < table->rows->len; i++) {
		const struct row *row = table->rows->pdata[i];

		if (row->kind != ROW_CELLS)
			add_cell(names, seen, row->cells[0], 0);
		for (u32 j = 0; row->kind == ROW_CELLS && j < table->columns->len; j++)
			add_cell(names, seen, row->cells[j], j + 1);
	}
	for (guint i = 0; i < table->head->len; i++)
		add_cell(names, seen, g_array_index(table->head, struct cell, i), 0);
	for (guint i = 0; i < table->foot->len; i++)
		add_cell(names, seen, g_array_index(table->foot, struct cell, i), 0);
	return names;
}

static bool is_ambiguous(const struct short_names *names, const char *ending)
{
	return g_hash_table_lookup(names->meanings, ending) == several;
}

/*
 * Only its case tells a class from a namespace, so a word is kept from its first capital on, or
 * else with one scope. One that @is_alone keeps a scope anyway, since C's names have none.
 */
static const char *usual_ending(const char *word, bool is_alone)
{
	const char *last = last_part(word), *end = word;

	if (g_str_has_prefix(word, "std::") &&
	    (inner_part(word) == last || !g_ascii_isupper(*last)))
		return word;
	while (end != last && !g_ascii_isupper(*end) &&
	       (inner_part(end) != last || (!is_alone && g_ascii_isupper(*last))))
		end = inner_part(end);
	return end;
}

static void append_spelled(const struct short_names *names, GString *text, const char *name)
{
	bool is_alone = !strchr(name, '<');

	for (char *word; (word = next_word(&name, text)); g_free(word)) {
		const char *end = usual_ending(word, is_alone);

		while (end != word && is_ambiguous(names, end)) {
			for (end -= strlen("::"); end != word && end[-1] != ':';)
				end--;
		}
		g_string_append(text, end);
	}
}

static char *spell(struct short_names *names, const char *text, int width)
{
	GString *result = g_string_new(NULL);

	for (const char *start, *end; (start = cxx_name_find(text, &end)); text = end) {
		g_autoptr(GString) name = g_string_new(NULL);

		append_spelled(names, name, tidied(names, start, end));
		g_autofree char *elided = width ? short_names_elide(names, name->str, width) : NULL;

		g_string_append(g_string_append_len(result, text, start - text),
				elided ?: name->str);
	}
	return g_string_free(g_string_append(result, text), FALSE);
}

char *short_names_spell(struct short_names *names, const char *text)
{
	return spell(names, text, 0);
}

char *short_names_in_sentence(struct short_names *names, const char *text, int width)
{
	return spell(names, text, width);
}

/* A template with its arguments, in some text. */
struct instance {
	const char *start, *open, *end; /* of its last word, of its "<", and after its ">" */
};

static bool next_instance(const char *text, const char *from, struct instance *instance)
{
	for (const char *open = from; (open = strchr(open, '<')); open++) {
		const char *start = open;

		while (start > text && cxx_is_in_word(start[-1]))
			start--;
		if (start == open || !strncmp(start, "operator<", strlen("operator<")))
			continue;
		*instance = (struct instance){ start, open, cxx_arguments_end(open, NULL) };
		return instance->end;
	}
	return false;
}

/* @text with only @depth levels of template arguments. */
static char *collapsed(const char *text, int depth)
{
	GString *result = g_string_new(NULL);
	const char *at = text;

	for (struct instance found; next_instance(text, at, &found); at = found.end) {
		g_autofree char *inside = g_strndup(found.open + 1, found.end - found.open - 2);
		g_autofree char *kept = depth ? collapsed(inside, depth - 1) : NULL;

		g_string_append_len(result, at, found.open - at);
		g_string_append_printf(result, "<%s>",
				       kept
					       ?: strlen(inside) > strlen(CXX_GAP) ? CXX_GAP
										   : inside);
	}
	return g_string_free(g_string_append(result, at), FALSE);
}

static char *singled_out(const GPtrArray *arguments, guint index, const char *argument)
{
	return g_strconcat("<", index ? CXX_GAP ", " : "", argument,
			   index + 1 < arguments->len ? ", " CXX_GAP : "", ">", NULL);
}

static const char *telling_part(const struct short_names *names, const char *word)
{
	return is_ambiguous(names, last_part(word)) ? word : last_part(word);
}

/* Any word at any depth may be the one that tells, or two in a row. The last ones come first. */
static void add_word_forms(const struct short_names *names, GPtrArray *forms, const char *at)
{
	g_autoptr(GString) between = g_string_new(NULL);
	g_autofree char *previous = NULL;
	int first = (int)forms->len, first_pair = first;

	for (char *word; (word = next_word(&at, g_string_truncate(between, 0)));) {
		const char *part = telling_part(names, word);

		g_ptr_array_insert(forms, first, g_strconcat("<" CXX_GAP, part, CXX_GAP ">", NULL));
		first_pair++;
		if (previous && g_str_equal(between->str, ", "))
			g_ptr_array_insert(forms, first_pair,
					   g_strconcat("<" CXX_GAP, telling_part(names, previous),
						       ", ", part, CXX_GAP ">", NULL));
		g_free(previous);
		previous = word;
	}
}

/* The same within the last argument, whose template stays: "<..., std::vector<...double...>>". */
static void add_inner_forms(const struct short_names *names, GPtrArray *forms,
			    const GPtrArray *arguments)
{
	g_autoptr(GPtrArray) inner = g_ptr_array_new_with_free_func(g_free);
	guint index = arguments->len - 1;
	const char *argument = arguments->pdata[index];
	struct instance found;

	if (!next_instance(argument, argument, &found) || *found.end)
		return;
	add_word_forms(names, inner, found.open);
	for (guint i = 0; i < inner->len; i++) {
		g_autofree char *form = g_strdup_printf("%.*s%s", (int)(found.open - argument),
							argument, (char *)inner->pdata[i]);

		g_ptr_array_add(forms, singled_out(arguments, index, form));
	}
}

/* The ways to write its arguments, the whole first and the best of the others next. */
static GPtrArray *forms_of(const struct short_names *names, const struct instance *instance,
			   bool has_rivals)
{
	GPtrArray *forms = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *inside = g_strndup(instance->open + 1, instance->end - instance->open - 2);

	cxx_arguments_end(instance->open, arguments);
	g_ptr_array_add(forms, g_strconcat("<", inside, ">", NULL));
	for (int depth = DEEPEST_KEPT; depth--;) {
		g_autofree char *kept = collapsed(inside, depth);

		g_ptr_array_add(forms, g_strconcat("<", kept, ">", NULL));
	}
	for (guint i = 0; i < MIN(arguments->len, has_rivals ? MAX_SINGLED_ARGUMENTS : 1); i++) {
		g_autofree char *kept = collapsed(arguments->pdata[i], 0);

		g_ptr_array_add(forms, singled_out(arguments, i, arguments->pdata[i]));
		g_ptr_array_add(forms, singled_out(arguments, i, kept));
	}
	if (has_rivals && arguments->len > 1)
		add_inner_forms(names, forms, arguments);
	if (has_rivals)
		add_word_forms(names, forms, inside);
	g_ptr_array_add(forms, g_strdup("<" CXX_GAP ">"));
	return forms;
}

/* It is the same in an owner's name, which has no scopes, as in a type's. */
static char *key_of(const struct short_names *names, const struct instance *instance,
		    const char *form)
{
	GString *key = g_string_new_len(instance->start, instance->open - instance->start);

	for (char *word; (word = next_word(&form, key)); g_free(word))
		g_string_append(key, telling_part(names, word));
	return g_string_free(key, FALSE);
}

static void add_forms(void *given, void *name, void *context)
{
	struct short_names *names = context;
	g_autoptr(GString) text = g_string_new(NULL);

	append_spelled(names, text, name);
	for (struct instance found = { .end = text->str };
	     next_instance(text->str, found.end, &found);) {
		g_autoptr(GPtrArray) forms = forms_of(names, &found, true);
		const char *whole = keep(names, key_of(names, &found, forms->pdata[0]));

		for (guint i = 0; i < forms->len; i++)
			claim(names->forms, keep(names, key_of(names, &found, forms->pdata[i])),
			      whole);
	}
}

static bool is_shared(struct short_names *names, const struct instance *instance, const char *form)
{
	g_autofree char *key = key_of(names, instance, form);

	if (!names->forms) {
		names->forms = g_hash_table_new(g_str_hash, g_str_equal);
		g_hash_table_foreach(names->tidied, add_forms, names);
	}
	return g_hash_table_lookup(names->forms, key) == several;
}

/* An instance on its way to being short. */
struct ladder {
	struct instance instance;
	GPtrArray *forms;
	guint form;
	bool has_rivals, is_at_end;
};

static const char *form_of(const struct ladder *ladder)
{
	return ladder->forms->pdata[ladder->form];
}

static void ladder_clear(void *ladder)
{
	g_ptr_array_unref(((struct ladder *)ladder)->forms);
}

/* Shorten the longest that can be. Returns the columns that this saves. */
static int step_down(struct short_names *names, GArray *ladders)
{
	for (;;) {
		struct ladder *longest = NULL;

		for (guint i = 0; i < ladders->len; i++) {
			struct ladder *ladder = &g_array_index(ladders, struct ladder, i);

			if (!ladder->is_at_end &&
			    (!longest || strlen(form_of(ladder)) > strlen(form_of(longest))))
				longest = ladder;
		}
		if (!longest)
			return 0;
		int width = text_width(form_of(longest));

		for (guint i = longest->form + 1; i < longest->forms->len; i++) {
			const char *form = longest->forms->pdata[i];

			if (text_width(form) < width &&
			    !is_shared(names, &longest->instance, form)) {
				longest->form = i;
				return width - text_width(form);
			}
		}
		longest->is_at_end = true;
	}
}

/* With @may_cut, a template's own name gives way to the argument that tells it apart. */
static char *elide(struct short_names *names, const char *text, int width, bool may_cut)
{
	g_autoptr(GArray) ladders = g_array_new(FALSE, FALSE, sizeof(struct ladder));
	GString *result = g_string_new(NULL);
	int excess = text_width(text) - width;

	g_array_set_clear_func(ladders, ladder_clear);
	for (struct instance found = { .end = text };
	     excess > 0 && next_instance(text, found.end, &found);) {
		bool has_rivals = is_shared(names, &found, "<" CXX_GAP ">");
		struct ladder ladder = { found, forms_of(names, &found, has_rivals), 0,
					 has_rivals };

		g_array_append_val(ladders, ladder);
	}
	for (int saved; excess > 0 && (saved = step_down(names, ladders));)
		excess -= saved;
	for (guint i = 0; i < ladders->len; i++) {
		const struct ladder *ladder = &g_array_index(ladders, struct ladder, i);
		const struct instance *instance = &ladder->instance;
		long length = g_utf8_strlen(instance->start, instance->open - instance->start);
		long kept = MAX(length - excess - (long)strlen(CXX_GAP), SHORTEST_CUT_WORD);
		bool cuts = may_cut && excess > 0 && ladder->has_rivals &&
			    kept + (long)strlen(CXX_GAP) < length;
		const char *end =
			cuts ? g_utf8_offset_to_pointer(instance->start, kept) : instance->open;

		g_string_append_len(result, text, end - text);
		g_string_append(g_string_append(result, cuts ? CXX_GAP : ""), form_of(ladder));
		excess -= cuts ? (int)(length - kept - (long)strlen(CXX_GAP)) : 0;
		text = instance->end;
	}
	return g_string_free(g_string_append(result, text), FALSE);
}

char *short_names_elide(struct short_names *names, const char *spelled, int width)
{
	return elide(names, spelled, width, false);
}

char *short_names_fit(struct short_names *names, const char *spelled, int width)
{
	g_autofree char *cut = elide(names, spelled, width, true);

	if (text_width(cut) <= width)
		return g_steal_pointer(&cut);
	g_autofree char *uncut = elide(names, spelled, width, false);

	return name_shorten(uncut, width);
}
