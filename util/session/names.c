// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of a session's symbols, lines and members, each made once. */
#include "util/base/cxx_name.h"
#include "util/image/demangle.h"
#include "util/session/session.h"

#define UNKNOWN_NAME "[unknown]"

const char *session_intern(struct session *session, const char *text)
{
	return g_string_chunk_insert_const(session->strings, text);
}

/* Intern @text and free it. */
static const char *adopt(struct session *session, char *text)
{
	const char *interned = session_intern(session, text);

	g_free(text);
	return interned;
}

const char *session_printf(struct session *session, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	return adopt(session, text);
}

const char *session_symbol_at(struct session *session, struct image *image, u64 address)
{
	const struct symbol *symbol = image ? image_symbol_at(image, address) : NULL;

	if (!symbol)
		return session_intern(session, UNKNOWN_NAME);
	g_autofree char *name = demangle(symbol->name, false);

	return symbol->kind == SYMBOL_PLT ? session_printf(session, "%s@plt", name)
					  : session_intern(session, name);
}

const char *session_symbol(struct session *session, struct site *site)
{
	if (!site->symbol)
		site->symbol = session_symbol_at(session, site->image, site->address);
	return site->symbol;
}

const char *session_callgrind_name(struct session *session, const char *name)
{
	const char *mark = strrchr(name, '\'');

	if (!mark || !g_ascii_string_to_unsigned(mark + 1, 10, 2, G_MAXUINT, NULL, NULL))
		return session_intern(session, name);
	return adopt(session, g_strndup(name, mark - name));
}

bool function_name_is(const char *function, const char *name)
{
	/* strchr() finds the end of the string too. */
	return g_str_has_prefix(function, name) && strchr(".<", function[strlen(name)]);
}

bool function_shortens_to(const char *function, const char *name)
{
	return cxx_name_matches(function, name, ".<");
}

bool session_symbol_is(struct session *session, struct site *site, const char *name)
{
	if (function_name_is(session_symbol(session, site), name) ||
	    function_shortens_to(session_symbol(session, site), name))
		return true;
	const struct symbol *symbol =
		site->image ? image_symbol_at(site->image, site->address) : NULL;
	g_autofree char *with_parameters =
		symbol && strchr(name, '(') ? demangle(symbol->name, true) : NULL;

	return symbol && g_str_equal(with_parameters ?: symbol->name, name);
}

const char *session_line_name(struct session *session, const struct source_line *line)
{
	if (!line->path)
		return session_intern(session, "");
	const char *slash = strrchr(line->path, '/');

	return session_printf(session, "%s:%u", slash ? slash + 1 : line->path, line->number);
}

const char *session_source_line(struct session *session, struct site *site)
{
	struct source_line line;

	if (site->line)
		return site->line;
	if (!site->image || !source_line_at(session->sources, site->image, site->address, &line))
		line = (struct source_line){ 0 };
	site->line = session_line_name(session, &line);
	return site->line;
}

const char *session_member(struct session *session, struct target *target)
{
	if (!target->member)
		target->member = target->type
					 ? adopt(session, span_member_name(&target->access->span))
					 : session_intern(session, "");
	return target->member;
}

const char *session_variable(struct session *session, struct target *target)
{
	if (!target->variable)
		target->variable = adopt(session, access_variable_name(target->access));
	return target->variable;
}

const char *target_type_name(const struct target *target)
{
	return target->type ? type_name(target->type) : outcome_name(target->access->outcome);
}

const char *site_dso(const struct site *site)
{
	return site->image ? image_name(site->image) : UNKNOWN_NAME;
}

/*
 * The outermost line is the function's own, and not that of an inline allocator. But a lambda is
 * inlined into a library's template, as std::thread's is, whose line says nothing.
 */
static const struct source_line *own_line(const struct source_frame *frames, size_t count)
{
	for (size_t i = count; i-- && frames[i].line.path;) {
		if (!g_str_has_prefix(frames[i].line.path, "/usr/") ||
		    !strstr(frames[i].line.path, "/include/c++/"))
			return &frames[i].line;
	}
	return count && frames[count - 1].line.path ? &frames[count - 1].line : NULL;
}

/*
 * The calls in one inlined function share the line of its own call, so each adds its own:
 * "main main.c:15 > handle main.c:6". An inline allocator, such as xmalloc, adds nothing.
 */
static const char *with_inlined_calls(struct session *session, const char *name,
				      const struct source_frame *frames,
				      const struct source_line *outer)
{
	const struct source_frame *inner = frames;

	while (&inner->line != outer &&
	       (!inner->function || !inner->line.path || inner->returns_void_pointer ||
		source_is_installed(inner->line.path)))
		inner++;
	if (&inner->line == outer)
		return name;
	g_autofree char *function = demangle(inner->function, false);

	return session_printf(session, "%s > %s %s", name, function,
			      session_line_name(session, &inner->line));
}

const char *session_frame_name(struct session *session, struct code_address frame)
{
	u64 inside_call = frame.address - 1;
	const struct symbol *symbol =
		frame.image ? image_symbol_at(frame.image, inside_call) : NULL;
	const char *function = session_symbol_at(session, frame.image, inside_call);
	size_t count;

	if (!symbol)
		return session_printf(session, "%s %s%s%#" PRIx64, function,
				      frame.image ? image_name(frame.image) : "",
				      frame.image ? "+" : "", frame.address);
	const struct source_frame *inlined =
		source_frames_at(session->sources, frame.image, inside_call, &count);
	const struct source_line *line = own_line(inlined, count);

	if (line)
		return with_inlined_calls(session,
					  session_printf(session, "%s %s", function,
							 session_line_name(session, line)),
					  inlined, line);
	return session_printf(session, "%s +%#" PRIx64, function, frame.address - symbol->address);
}

const char *target_owner(const struct target *target)
{
	return target->owner.name && *target->owner.name ? target->owner.name : "";
}
