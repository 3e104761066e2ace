// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/kernel/kallsyms.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/base/error.h"
#include "util/base/file.h"
#include "util/base/sorted.h"

#define MAX_LINE_SIZE 1024 /* the kernel's longest name has 512 bytes */

static GArray *symbols_for(struct kallsyms *kallsyms, const char *module)
{
	GArray *symbols = g_hash_table_lookup(kallsyms->by_module, module);

	if (!symbols) {
		symbols = array_of(struct symbol);
		g_hash_table_insert(kallsyms->by_module,
				    g_string_chunk_insert(kallsyms->names, module), symbols);
	}
	return symbols;
}

/* "ffffffffc0201000 t name\t[module]". Returns the address. */
static u64 add_line(struct kallsyms *kallsyms, char *line)
{
	char *rest;
	struct symbol symbol = { .address = strtoull(line, &rest, 16) };

	if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return 0;
	char type = rest[1], *name = rest + 3, *module = name + strcspn(name, "\t\n");

	if (name[0] == '$' || g_str_has_prefix(name, ".L"))
		return 0;
	symbol.name = g_string_chunk_insert_len(kallsyms->names, name, module - name);
	symbol.kind = strchr("tTwW", type) ? SYMBOL_FUNCTION : SYMBOL_OBJECT;
	symbol.is_local = g_ascii_islower(type);
	module += strspn(module, "\t[");
	module[strcspn(module, "]\n")] = '\0';
	g_array_append_val(symbols_for(kallsyms, module), symbol);
	return symbol.address;
}

struct kallsyms *kallsyms_read(const char *path, GError **error)
{
	int fd = file_open_regular(path, error);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");
	char line[MAX_LINE_SIZE];
	bool has_addresses = false;
	GHashTableIter modules;
	void *symbols;

	if (!stream)
		return NULL;
	struct kallsyms *kallsyms = g_new(struct kallsyms, 1);

	kallsyms->names = g_string_chunk_new(1 << 16);
	kallsyms->path = g_string_chunk_insert(kallsyms->names, path);
	kallsyms->by_module =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
	while (fgets(line, sizeof(line), stream))
		has_addresses |= add_line(kallsyms, line) != 0;
	fclose(stream);
	if (!has_addresses) {
		error_set(
			error,
			"%s hides its addresses (run as root, with sysctl kernel.kptr_restrict at most 1)",
			path);
		kallsyms_destroy(kallsyms);
		return NULL;
	}
	for (g_hash_table_iter_init(&modules, kallsyms->by_module);
	     g_hash_table_iter_next(&modules, NULL, &symbols);)
		sort_by(symbols, struct symbol, address);
	return kallsyms;
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	g_hash_table_unref(kallsyms->by_module);
	g_string_chunk_free(kallsyms->names);
	g_free(kallsyms);
}

static void format_module(GString *text, const char *module, const GArray *symbols)
{
	for (guint i = 0; i < symbols->len; i++) {
		const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
		const char *types = symbol->kind == SYMBOL_FUNCTION ? "Tt" : "Dd";

		g_string_append_printf(text, "%016" PRIx64 " %c %s", symbol->address,
				       types[symbol->is_local], symbol->name);
		if (*module)
			g_string_append_printf(text, "\t[%s]", module);
		g_string_append_c(text, '\n');
	}
}

GBytes *kallsyms_format(const struct kallsyms *kallsyms)
{
	GString *text = g_string_new(NULL);
	GHashTableIter modules;
	void *module, *symbols;

	for (g_hash_table_iter_init(&modules, kallsyms->by_module);
	     g_hash_table_iter_next(&modules, &module, &symbols);)
		format_module(text, module, symbols);
	return g_string_free_to_bytes(text);
}

const GArray *kallsyms_of(const struct kallsyms *kallsyms, const char *module)
{
	return g_hash_table_lookup(kallsyms->by_module, module);
}
