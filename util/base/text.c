// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/text.h"

char *text_printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *printable = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);

		if (g_unichar_isprint(character))
			g_string_append_unichar(printable, character);
		else
			g_string_append_printf(printable, character < 0x100 ? "\\x%02x" : "\\u%04x",
					       character);
	}
	return g_string_free(printable, FALSE);
}

int text_width(const char *text)
{
	int width = 0;

	for (const char *at = text; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);

		if (character < 0x80)
			width++;
		else if (!g_unichar_iszerowidth(character))
			width += g_unichar_iswide(character) ? 2 : 1;
	}
	return width;
}
