// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/options.h"

/* The option with the long @name, or if that is NULL with @letter; or NULL. */
static const GOptionEntry *find_option(const GOptionEntry *const *tables, const char *name,
				       char letter)
{
	for (; *tables; tables++) {
		for (const GOptionEntry *entry = *tables; entry->long_name; entry++) {
			if (name ? g_str_equal(name, entry->long_name)
				 : letter == entry->short_name)
				return entry;
		}
	}
	return NULL;
}

static bool needs_value(const GOptionEntry *entry)
{
	return entry && entry->arg != G_OPTION_ARG_NONE &&
	       !(entry->flags & (G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_NO_ARG));
}

/* Add "-agF99" to @words as "-a -g -F 99". True if the next word is the last letter's value. */
static bool spell_out_letters(const GOptionEntry *const *tables, const char *word, GPtrArray *words)
{
	for (const char *at = word + 1; *at; at++) {
		const GOptionEntry *entry = find_option(tables, NULL, *at);

		/* perf's -z is a flag, unless a level is attached. */
		if (entry && *at == 'z' && g_ascii_isdigit(at[1])) {
			g_ptr_array_add(words, g_strconcat("--compression-level=", at + 1, NULL));
			break;
		}
		if (entry && entry->flags & G_OPTION_FLAG_OPTIONAL_ARG && at[1]) {
			g_ptr_array_add(words,
					g_strconcat("--", entry->long_name, "=", at + 1, NULL));
			break;
		}
		g_ptr_array_add(words, g_strdup_printf("-%c", *at));
		if (!needs_value(entry))
			continue;
		if (at[1])
			g_ptr_array_add(words, g_strdup(at + 1));
		return !at[1];
	}
	return false;
}

bool options_parse(GOptionContext *context, const GOptionEntry *const *tables, char **argv,
		   char ***command, GError **error)
{
	GPtrArray *words = g_ptr_array_new();

	for (const GOptionEntry *const *table = tables; *table; table++)
		g_option_context_add_main_entries(context, *table, NULL);
	g_ptr_array_add(words, g_strdup(*argv++));
	for (; *argv && !g_str_equal(*argv, "--"); argv++) {
		bool is_option = (*argv)[0] == '-' && (*argv)[1];
		bool value_follows;

		if (!is_option && command)
			break;
		if (is_option && (*argv)[1] != '-') {
			value_follows = spell_out_letters(tables, *argv, words);
		} else {
			g_ptr_array_add(words, g_strdup(*argv));
			value_follows = is_option && needs_value(find_option(tables, *argv + 2, 0));
		}
		if (value_follows && argv[1])
			g_ptr_array_add(words, g_strdup(*++argv));
	}
	if (command) {
		argv += *argv && g_str_equal(*argv, "--");
		*command = *argv ? argv : NULL;
	}
	for (; !command && *argv; argv++)
		g_ptr_array_add(words, g_strdup(*argv));
	g_ptr_array_add(words, NULL);
	g_auto(GStrv) spelled = (char **)g_ptr_array_free(words, FALSE);

	return g_option_context_parse_strv(context, &spelled, error);
}
