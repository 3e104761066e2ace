// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/patch/edits.h"

#include "util/base/error.h"

#define CONTEXT_LINES 3

struct edit {
	struct source *source;
	u32 start, end;
	char *text;
};

struct edits {
	GArray *all;
};

/* Whole lines that are replaced by others. */
struct change {
	u32 start, end;
	GString *text;
};

static void edit_clear(void *data)
{
	struct edit *edit = data;

	source_destroy(edit->source);
	g_free(edit->text);
}

struct edits *edits_create(void)
{
	struct edits *edits = g_new(struct edits, 1);

	edits->all = g_array_new(FALSE, FALSE, sizeof(struct edit));
	g_array_set_clear_func(edits->all, edit_clear);
	return edits;
}

void edits_destroy(struct edits *edits)
{
	if (edits)
		g_array_unref(edits->all);
	g_free(edits);
}

void edits_add(struct edits *edits, struct source *source, u32 start, u32 end, const char *text)
{
	struct edit edit = { source_ref(source), start, end, g_strdup(text) };

	g_array_append_val(edits->all, edit);
}

const char *path_below(const char *top, const char *path)
{
	size_t length = g_str_equal(top, "/") ? 0 : strlen(top);

	return g_str_has_prefix(path, top) && path[length] == '/' ? path + length + 1 : path;
}

static int compare_edits(const void *left, const void *right)
{
	const struct edit *a = left, *b = right;

	return strcmp(a->source->path, b->source->path)	     ?:
	       (a->start > b->start) - (a->start < b->start) ?:
	       (a->end > b->end) - (a->end < b->end);
}

void edits_write_range(struct edits *edits, const struct source *source, u32 start, u32 end,
		       GString *text)
{
	g_array_sort(edits->all, compare_edits);
	for (guint i = 0; i < edits->all->len; i++) {
		const struct edit *edit = &g_array_index(edits->all, struct edit, i);

		if (!g_str_equal(edit->source->path, source->path) || edit->start < start ||
		    edit->end > end)
			continue;
		g_string_append_len(text, source->text + start, edit->start - start);
		g_string_append(text, edit->text);
		start = edit->end;
	}
	g_string_append_len(text, source->text + start, end - start);
}

static u32 line_start(const struct source *source, u32 at)
{
	while (at && source->text[at - 1] != '\n')
		at--;
	return at;
}

static u32 next_line(const struct source *source, u32 at)
{
	const char *end = memchr(source->text + at, '\n', source->size - at);

	return end ? end + 1 - source->text : source->size;
}

static bool ends_line(const GString *text)
{
	return !text->len || text->str[text->len - 1] == '\n';
}

/* Widen the edits from *@next on to whole lines, taking all that share one. */
static struct change take_change(const struct edit **next, const struct edit *end)
{
	const struct source *source = (*next)->source;
	u32 at = line_start(source, (*next)->start);
	struct change change = { at, (*next)->start + 1, g_string_new(NULL) };

	for (; *next < end && ((*next)->start == at || (*next)->start < change.end); ++*next) {
		g_string_append_len(change.text, source->text + at, (*next)->start - at);
		g_string_append(change.text, (*next)->text);
		at = (*next)->end;
		change.end = at == line_start(source, at) && ends_line(change.text)
				     ? at
				     : next_line(source, at);
	}
	g_string_append_len(change.text, source->text + at, change.end - at);
	return change;
}

static u32 write_lines(GString *diff, char sign, const char *text, size_t size)
{
	u32 count = 0;

	for (const char *end = text + size; text < end; count++) {
		const char *newline = memchr(text, '\n', end - text);
		const char *next = newline ? newline + 1 : end;

		g_string_append_len(g_string_append_c(diff, sign), text, next - text);
		if (!newline)
			g_string_append(diff, "\n\\ No newline at end of file\n");
		text = next;
	}
	return count;
}

static u32 after_lines(const struct source *source, u32 at, int count)
{
	while (count--)
		at = next_line(source, at);
	return at;
}

/* The additions of changes that touch are held back, so that they follow all the removals. */
static void flush(GString *additions, GString *body)
{
	g_string_append(body, additions->str);
	g_string_truncate(additions, 0);
}

/* Write one hunk of the edits from *@next on. *@growth is the lines that earlier ones added. */
static void write_hunk(GString *diff, const struct edit **next, const struct edit *end, int *growth)
{
	const struct source *source = (*next)->source;
	g_autoptr(GString) body = g_string_new(NULL), additions = g_string_new(NULL);
	u32 at = line_start(source, (*next)->start), kept = 0, removed = 0, added = 0, line = 1;

	for (int i = 0; i < CONTEXT_LINES && at; i++)
		at = line_start(source, at - 1);
	for (u32 i = 0; i < at; i++)
		line += source->text[i] == '\n';
	do {
		struct change change = take_change(next, end);

		if (change.start > at)
			flush(additions, body);
		kept += write_lines(body, ' ', source->text + at, change.start - at);
		removed += write_lines(body, '-', source->text + change.start,
				       change.end - change.start);
		added += write_lines(additions, '+', change.text->str, change.text->len);
		g_string_free(change.text, TRUE);
		at = change.end;
	} while (*next < end && (*next)->start <= after_lines(source, at, 2 * CONTEXT_LINES + 1));
	flush(additions, body);
	kept += write_lines(body, ' ', source->text + at,
			    after_lines(source, at, CONTEXT_LINES) - at);
	g_string_append_printf(diff, "@@ -%u,%u +%u,%u @@\n", line, kept + removed, line + *growth,
			       kept + added);
	g_string_append_len(diff, body->str, (gssize)body->len);
	*growth += (int)added - (int)removed;
}

static bool write_file(GString *diff, const char *top, const struct edit *first,
		       const struct edit *end, GError **error)
{
	const struct source *source = first->source;
	const char *path = path_below(top, source->path);
	/* A tab ends a name that has a space. */
	const char *tab = strchr(path, ' ') ? "\t" : "";
	int growth = 0;

	if (path == source->path)
		return error_set(error, "%s would have to change, and is not below %s", path, top);
	for (const char *at = path; *at; at++) {
		if (g_ascii_iscntrl(*at))
			return error_set(error, "the name of %s has a control character", path);
	}
	if (strlen(source->text) != source->size)
		return error_set(error, "%s is not a text file", path);
	for (const struct edit *edit = first + 1; edit < end; edit++) {
		if (edit->start < edit[-1].end || !g_str_equal(edit->source->text, source->text))
			return error_set(error, "the changes to %s get in each other's way", path);
	}
	g_string_append_printf(diff, "diff --git a/%s b/%s\n--- a/%s%s\n+++ b/%s%s\n", path, path,
			       path, tab, path, tab);
	while (first < end)
		write_hunk(diff, &first, end, &growth);
	return true;
}

bool edits_write_diff(struct edits *edits, const char *top, GString *diff, GError **error)
{
	g_array_sort(edits->all, compare_edits);
	const struct edit *all = (const struct edit *)edits->all->data;

	for (guint first = 0, end = 0; first < edits->all->len; first = end) {
		while (end < edits->all->len &&
		       g_str_equal(all[end].source->path, all[first].source->path))
			end++;
		if (!write_file(diff, top, all + first, all + end, error))
			return false;
	}
	return true;
}
