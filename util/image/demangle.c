// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#include "util/base/text.h"

/* Back-references let a short name stand for an exponentially long one. */
#define MAX_DEMANGLED_SIZE 65536
#define ELLIPSIS "..."

struct output {
	GString *text;
	jmp_buf too_long;
};

static void append_piece(const char *piece, size_t size, void *context)
{
	struct output *output = context;

	if (output->text->len + size > MAX_DEMANGLED_SIZE)
		longjmp(output->too_long, 1);
	g_string_append_len(output->text, piece, size);
}

/* The demanglers that take a callback keep their state on the stack, so it is safe to leave them.
 */
static bool demangle_into(GString *text, const char *name, int options)
{
	struct output output = { text };

	if (setjmp(output.too_long))
		return false;
	/* Rust's older names are valid C++ names too. */
	if (rust_demangle_callback(name, options, append_piece, &output))
		return true;
	g_string_truncate(text, 0);
	return cplus_demangle_v3_callback(name, options, append_piece, &output);
}

char *demangle(const char *name, bool with_parameters)
{
	if (!g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R"))
		return g_strdup(name);
	GString *text = g_string_new(NULL);

	if (!demangle_into(text, name, with_parameters ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS))
		g_string_assign(text, name);
	return g_string_free(text, false);
}

/* The length of the operator's name, or of the arrow, at @at: their brackets open nothing. */
static size_t operator_length(const char *at)
{
	static const char *const signs[] = { "()", "<=>", "<<=", ">>=", "->*", "<<",
					     ">>", "<=",  ">=",	 "->",	"<",   ">" };

	if (at[0] == '-' && at[1] == '>')
		return 2;
	for (size_t i = 0; !strncmp(at, "operator", 8) && i < G_N_ELEMENTS(signs); i++) {
		if (!strncmp(at + 8, signs[i], strlen(signs[i])))
			return 8 + strlen(signs[i]);
	}
	return 0;
}

/* Replace what is inside more than @kept_depth pairs of brackets. */
static char *collapse(const char *name, int kept_depth)
{
	GString *text = g_string_new(NULL);
	bool is_eliding = false;
	int depth = 0;

	for (const char *at = name; *at;) {
		size_t length = operator_length(at);

		if (!length && depth && (*at == '>' || *at == ')'))
			depth--;
		if (depth <= kept_depth)
			g_string_append_len(text, at, length ?: 1);
		else if (!is_eliding)
			g_string_append(text, ELLIPSIS);
		is_eliding = depth > kept_depth;
		if (!length && (*at == '<' || *at == '('))
			depth++;
		at += length ?: 1;
	}
	return g_string_free(text, false);
}

static char *cut_end(const char *name, int width)
{
	const char *mark = width > (int)strlen(ELLIPSIS) ? ELLIPSIS : "";
	const char *end = name;

	for (int used = strlen(mark); *end; end = g_utf8_next_char(end)) {
		g_autofree char *letter = g_strndup(end, g_utf8_next_char(end) - end);

		used += text_width(letter);
		if (used > width)
			break;
	}
	return g_strdup_printf("%.*s%s", (int)(end - name), name, mark);
}

char *name_shorten(const char *name, int width)
{
	const int deepest_kept = 3;
	g_autofree char *text = g_strdup(name);

	for (int depth = deepest_kept; depth >= 0 && text_width(text) > width; depth--) {
		g_free(text);
		text = collapse(name, depth);
	}
	if (text_width(text) <= width)
		return g_steal_pointer(&text);
	const char *rest = text;
	int rest_width = text_width(text);

	for (const char *scope_end; (scope_end = strstr(rest, "::"));) {
		g_autofree char *scope = g_strndup(rest, scope_end + 2 - rest);

		rest_width -= text_width(scope);
		rest = scope_end + 2;
		if (rest_width + (int)strlen(ELLIPSIS) <= width)
			return g_strconcat(ELLIPSIS, rest, NULL);
	}
	return rest_width <= width ? g_strdup(rest) : cut_end(rest, width);
}
