// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/page/document.h"

#include "util/base/cxx_name.h"
#include "util/base/error.h"
#include "util/base/text.h"
#include "util/view/output.h"

/* Of the data. With the rest, the page stays under 5 MB, which mail and review tools accept. */
#define DATA_LIMIT 4500000
#define NAME_WIDTH 80
#define MARK "@@"

/* The assembler reads the files; scripts/html.mk tells make of them. */
#define EMBED(name, directives)                                                                    \
	__asm__(".pushsection .rodata\n" #name ":\n" directives ".byte 0\n.popsection");           \
	extern const char(name)[] __attribute__((visibility("hidden")))
#define CONTENT(file) ".incbin \"util/page/assets/" file "\"\n"

EMBED(page_markup, CONTENT("page.html"));
EMBED(page_style, CONTENT("page.css"));
EMBED(page_script,
      CONTENT("elements.js") CONTENT("names.js") CONTENT("addresses.js") CONTENT("tables.js")
	      CONTENT("heat_map.js") CONTENT("layout.js") CONTENT("panes.js")
		      CONTENT("diff_pane.js") CONTENT("list.js") CONTENT("page.js"));

struct document *document_create(void)
{
	struct document *document = g_new(struct document, 1);

	*document = (struct document){ json_object(), DATA_LIMIT, short_names_create(),
				       g_ptr_array_new_with_free_func(g_free),
				       g_hash_table_new(g_str_hash, g_str_equal) };
	return document;
}

void document_destroy(struct document *document)
{
	if (!document)
		return;
	json_decref(document->data);
	short_names_destroy(document->short_names);
	g_hash_table_unref(document->name_indexes);
	g_ptr_array_unref(document->names);
	g_free(document);
}

/* @data as text that can stand inside a script element. The caller frees it. */
static char *dump(const json_t *data)
{
	char *plain = json_dumps(data, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(7));
	GString *text = g_string_new(NULL);

	/* In JSON it occurs only in strings, where an escape means the same. */
	for (const char *at = plain; *at; at++) {
		if (*at == '<')
			g_string_append(text, "\\u003c");
		else
			g_string_append_c(text, *at);
	}
	free(plain);
	return g_string_free(text, FALSE);
}

static size_t size_of(const json_t *value)
{
	g_autofree char *text = dump(value);

	return strlen(text);
}

bool document_admits(struct document *document, const json_t *value)
{
	size_t size = size_of(value);

	if (size > document->room)
		return false;
	document->room -= size;
	return true;
}

void document_set_if_room(struct document *document, json_t *object, const char *key, json_t *value)
{
	if (document_admits(document, value))
		json_object_set(object, key, value);
	json_decref(value);
}

static json_t *name_index(struct document *document, const char *start, const char *end)
{
	g_autofree char *name = g_strndup(start, end - start);
	void *index;

	if (!g_hash_table_lookup_extended(document->name_indexes, name, NULL, &index)) {
		json_auto_t *whole = json_string(name);

		document->room -=
			MIN(document->room, size_of(whole) + MIN(size_of(whole), 2UL * NAME_WIDTH));
		index = GUINT_TO_POINTER(document->names->len);
		g_hash_table_insert(document->name_indexes, name, index);
		g_ptr_array_add(document->names, g_steal_pointer(&name));
	}
	return json_integer(GPOINTER_TO_UINT(index));
}

json_t *document_text(struct document *document, const char *text, enum text_role role)
{
	g_autofree char *printable = text_printable(text);
	const char *at = printable, *end;

	if (!cxx_name_find(at, &end))
		return json_string(at);
	json_t *parts = json_array();

	if (role != TEXT_OTHER)
		short_names_add(document->short_names, at, role);
	for (const char *start; (start = cxx_name_find(at, &end)); at = end) {
		if (start > at)
			json_array_append_new(parts, json_stringn(at, start - at));
		json_array_append_new(parts, name_index(document, start, end));
	}
	if (*at)
		json_array_append_new(parts, json_string(at));
	return parts;
}

static json_t *shorten_names(struct document *document)
{
	json_t *names = json_array();

	for (guint i = 0; i < document->names->len; i++)
		short_names_add(document->short_names, document->names->pdata[i], TEXT_OTHER);
	for (guint i = 0; i < document->names->len; i++) {
		const char *whole = document->names->pdata[i];
		g_autofree char *shortened =
			short_names_in_sentence(document->short_names, whole, NAME_WIDTH);

		json_array_append_new(names, json_pack("[ss]", shortened, whole));
	}
	return names;
}

static char *as_markup(const struct table *table, GError **error)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream) {
		error_set(error, "there is no memory for the page");
		return NULL;
	}
	output_table(stream, FORMAT_TEXT, table);
	fclose(stream);
	return g_markup_escape_text(text, -1);
}

bool document_write(struct document *document, FILE *out, const struct table *plain, GError **error)
{
	g_autofree char *markup = as_markup(plain, error);

	if (!markup)
		return false;
	json_object_set_new(document->data, "names", shorten_names(document));
	json_object_set_new(document->data, "version", json_string(VERSION));
	g_autofree char *data = dump(document->data);
	g_auto(GStrv) parts = g_strsplit(page_markup, MARK, -1);
	const char *const fillings[][2] = {
		{ "style", page_style },
		{ "script", page_script },
		{ "data", data },
		{ "plain", markup },
	};

	/* Between two marks stands the name of what goes there. */
	for (guint i = 0; parts[i]; i++) {
		const char *text = parts[i];

		for (size_t j = 0; i % 2 && j < G_N_ELEMENTS(fillings); j++)
			text = g_str_equal(parts[i], fillings[j][0]) ? fillings[j][1] : text;
		fputs(text, out);
	}
	return true;
}
