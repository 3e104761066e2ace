// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/list.h"

#include <string.h>

#include "util/base/text.h"

void list_init(struct list *list)
{
	*list = (struct list){
		.lines = g_ptr_array_new(),
		.foot = g_array_new(FALSE, FALSE, sizeof(struct cell)),
	};
	outline_init(&list->outline);
}

void list_deinit(struct list *list)
{
	rendering_destroy(list->rendering);
	g_clear_pointer(&list->all_lines, g_array_unref);
	g_ptr_array_unref(list->lines);
	g_array_unref(list->foot);
	outline_deinit(&list->outline);
	table_destroy(list->table);
}

static const struct outline_line *line_at(const struct list *list, int index)
{
	return index >= 0 && index < (int)list->lines->len ? list->lines->pdata[index] : NULL;
}

static const struct outline_line *any_line_at(const struct list *list, guint index)
{
	return &g_array_index(list->all_lines, struct outline_line, index);
}

const struct outline_line *list_line(const struct list *list)
{
	return line_at(list, list->cursor);
}

const struct row *list_row(const struct list *list)
{
	return list_line(list) ? list_line(list)->row : NULL;
}

static int line_count(const struct list *list)
{
	return (int)(list->lines->len + list->foot->len);
}

static void set_cursor(struct list *list, int index)
{
	list->cursor = MAX(MIN(index, line_count(list) - 1), 0);
	list->cursor_identity =
		list_row(list) ? outline_identity(&list->outline, list_row(list)) : NULL;
}

static void jump_to(struct list *list, int index)
{
	set_cursor(list, index);
	if (index < list->top || index >= list->top + list->height)
		list->top = -1;
}

void list_arrange(struct list *list)
{
	int cursor = list->cursor;

	g_clear_pointer(&list->all_lines, g_array_unref);
	list->all_lines = outline_lines(&list->outline);
	g_ptr_array_set_size(list->lines, 0);
	for (guint i = 0; i < list->all_lines->len; i++) {
		const struct outline_line *line = any_line_at(list, i);
		bool is_found =
			outline_identity(&list->outline, line->row) == list->cursor_identity;

		if (!line->is_hidden)
			g_ptr_array_add(list->lines, (void *)line);
		/* If its row is now hidden, the last one shown is the one that hides it. */
		if (is_found) {
			cursor = (int)list->lines->len - 1 - list->lines_before;
			list->cursor_identity = NULL;
		}
	}
	list->lines_before = 0;
	if (list->top > 0)
		list->top = MAX(list->top + cursor - list->cursor, 0);
	set_cursor(list, cursor);
}

void list_hold_place(struct list *list)
{
	for (int i = list->cursor; line_at(list, i); i++) {
		const struct row *row = line_at(list, i)->row;
		const void *identity = outline_identity(&list->outline, row);

		if (identity != row) {
			list->cursor_identity = identity;
			list->lines_before = i - list->cursor;
			return;
		}
	}
}

void list_set_table(struct list *list, struct table *table)
{
	g_clear_pointer(&list->rendering, rendering_destroy);
	g_array_set_size(list->foot, 0);
	table_destroy(list->table);
	list->outline.table = list->table = table;
	if (list->outline.order >= (int)table->columns->len)
		list->outline.order = ORDER_OF_TABLE;
	list_arrange(list);
}

void list_select(struct list *list, const struct row *row)
{
	int depth = -1;

	for (guint i = list->all_lines->len; i--;) {
		const struct outline_line *line = any_line_at(list, i);

		if (line->row == row && line->is_hidden)
			depth = row->kind == ROW_CELLS ? row->depth : G_MAXINT;
		if (line->fold == FOLD_NONE || line->row == row || line->row->depth >= depth)
			continue;
		depth = line->row->depth;
		outline_set_fold(&list->outline, outline_identity(&list->outline, line->row),
				 FOLD_OPEN);
	}
	if (depth >= 0)
		list_arrange(list);
	for (int i = 0; line_at(list, i); i++) {
		if (line_at(list, i)->row == row)
			jump_to(list, i);
	}
}

const struct row *list_row_of(const struct list *list, const void *identity)
{
	for (guint i = 0; i < list->all_lines->len; i++) {
		if (outline_identity(&list->outline, any_line_at(list, i)->row) == identity)
			return any_line_at(list, i)->row;
	}
	return NULL;
}

bool list_select_identity(struct list *list, const void *identity)
{
	const struct row *row = list_row_of(list, identity);

	if (row)
		list_select(list, row);
	return row;
}

bool list_select_parent(struct list *list)
{
	for (int i = list->cursor - 1; list_row(list) && i >= 0; i--) {
		const struct outline_line *line = line_at(list, i);

		if (line->fold == FOLD_OPEN && line->row->depth < list_row(list)->depth) {
			jump_to(list, i);
			return true;
		}
	}
	return false;
}

/* Whether Tab comes to line @a before line @b, or with @step -1, Shift-Tab. */
static bool comes_before(const struct list *list, int a, int b, int step)
{
	float first = line_at(list, a)->row->heat, second = line_at(list, b)->row->heat;

	return a != b && (first != second ? first > second : a < b) == (step > 0);
}

/* The first line with heat that comes after line @after (-1: any), or -1. */
static int next_by_heat(const struct list *list, int after, int step)
{
	int best = -1;

	for (int i = 0; line_at(list, i); i++) {
		if (line_at(list, i)->row->heat > 0 &&
		    (after < 0 || comes_before(list, after, i, step)) &&
		    (best < 0 || comes_before(list, i, best, step)))
			best = i;
	}
	return best;
}

void list_select_hottest(struct list *list)
{
	jump_to(list, MAX(next_by_heat(list, -1, 1), 0));
}

bool list_step_by_heat(struct list *list, int step)
{
	int next = list_row(list) ? next_by_heat(list, list->cursor, step) : -1;

	if (next < 0)
		next = next_by_heat(list, -1, step);
	if (next >= 0)
		jump_to(list, next);
	return next >= 0;
}

const char *list_find(const char *within, const char *text)
{
	for (const char *at = text; *at; at++) {
		if (g_ascii_isupper(*at))
			return strstr(within, text);
	}
	return strcasestr(within, text);
}

static bool row_has(const struct list *list, const struct row *row, const char *text)
{
	char buffer[CELL_BUFFER_SIZE];

	for (guint i = 0; i < (row->kind == ROW_CELLS ? list->table->columns->len : 1); i++) {
		if (list_find(cell_format(row->cells[i], FOR_PEOPLE, buffer), text))
			return true;
		if (list->rendering && row->cells[i].kind == CELL_TEXT &&
		    list_find(render_whole(list->rendering, row->cells[i]), text))
			return true;
	}
	return false;
}

bool list_search(struct list *list, const char *text, int step)
{
	int count = (int)list->all_lines->len;
	int at = list_line(list) ? (int)(list_line(list) - any_line_at(list, 0)) + step : 0;

	for (int tried = 0; tried < count; tried++, at += step ?: 1) {
		const struct row *row = any_line_at(list, (at + count) % count)->row;

		if (row_has(list, row, text)) {
			list_select(list, row);
			return true;
		}
	}
	return false;
}

static void scroll_by(struct list *list, int count)
{
	list->top = MAX(list->top + count, 0);
	set_cursor(list, list->cursor + count);
}

/* How far a key moves the cursor: by lines, or by half pages, which scroll too. */
static const struct move {
	u32 keys[3];
	int lines, half_pages;
} moves[] = {
	{ { PRESS_UP, 'k', PRESS_CONTROL('p') }, -1 },
	{ { PRESS_DOWN, 'j', PRESS_CONTROL('n') }, 1 },
	{ { PRESS_HOME, 'g' }, -G_MAXINT / 2 },
	{ { PRESS_END, 'G' }, G_MAXINT / 2 },
	{ { PRESS_PAGE_UP, PRESS_CONTROL('b') }, .half_pages = -2 },
	{ { PRESS_PAGE_DOWN, ' ', PRESS_CONTROL('f') }, .half_pages = 2 },
	{ { PRESS_CONTROL('u') }, .half_pages = -1 },
	{ { PRESS_CONTROL('d') }, .half_pages = 1 },
};

static const struct move *move_of(u32 key)
{
	for (size_t i = 0; key && i < G_N_ELEMENTS(moves); i++) {
		for (size_t j = 0; j < G_N_ELEMENTS(moves[i].keys); j++) {
			if (moves[i].keys[j] == key)
				return &moves[i];
		}
	}
	return NULL;
}

bool list_is_move(u32 key)
{
	return move_of(key);
}

void list_move(struct list *list, u32 key)
{
	const struct move *move = move_of(key);

	if (move && move->lines)
		set_cursor(list, list->cursor + move->lines);
	else if (move)
		scroll_by(list, list->height * move->half_pages / 2);
}

char **list_wrap(const char *text, int width)
{
	g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
	g_auto(GStrv) by_words = render_paragraph(text, MAX(width, 1));
	g_autoptr(GString) line = g_string_new(NULL);

	for (char **rest = by_words; *rest; rest++) {
		for (const char *at = *rest; *at; at = g_utf8_next_char(at)) {
			g_autofree char *character = g_utf8_substring(at, 0, 1);

			if (line->len && text_width(line->str) + text_width(character) > width) {
				g_strv_builder_add(lines, line->str);
				g_string_truncate(line, 0);
			}
			g_string_append(line, character);
		}
		g_strv_builder_add(lines, line->str);
		g_string_truncate(line, 0);
	}
	return g_strv_builder_end(lines);
}

/* The first column is the cursor's. The second, which rows leave blank, says how they fold. */
void list_fit_width(struct list *list, int width)
{
	if (list->rendering && list->width == width)
		return;
	list->width = width;
	rendering_destroy(list->rendering);
	list->rendering = rendering_create(list->table, MAX(width - 1, 1));
	g_array_set_size(list->foot, 0);
	for (guint i = 0; i < list->table->foot->len; i++) {
		struct cell paragraph = g_array_index(list->table->foot, struct cell, i);
		g_auto(GStrv) lines =
			list_wrap(render_sentence(list->rendering, paragraph), width - 2);

		if (!i && list->lines->len)
			g_array_append_val(list->foot, ((struct cell){ CELL_TEXT, .text = "" }));
		for (char **line = lines; *line; line++) {
			struct cell cell = cell_text(list->table, paragraph.style, *line);

			g_array_append_val(list->foot, cell);
		}
	}
	set_cursor(list, list->cursor);
}

static void scroll_to_cursor(struct list *list)
{
	int margin = MIN(LIST_SCROLL_MARGIN, (list->height - 1) / 2);

	if (list->top < 0)
		list->top =
			list->cursor < list->height - margin ? 0 : list->cursor - list->height / 2;
	list->top =
		CLAMP(list->top, list->cursor + margin + 1 - list->height, list->cursor - margin);
	list->top = MAX(MIN(list->top, line_count(list) - list->height), 0);
}

static int draw_line(struct terminal *terminal, int y, const struct styled_line *line,
		     unsigned int flags, const char *found)
{
	const char *text = line->text->str, *styles = line->styles->str;
	const char *match = *found ? list_find(text, found) : NULL;
	int x = 1;

	for (const char *at = text, *next; *at; at = next) {
		unsigned int look = (unsigned int)styles[at - text] | flags;

		if (match && at >= match + strlen(found))
			match = list_find(at, found);
		next = g_utf8_next_char(at);
		x = terminal_put(terminal, y, x, match && at >= match ? look | LOOK_FOUND : look,
				 at, (int)(next - at));
	}
	return x;
}

int list_draw(struct list *list, struct terminal *terminal, int y, int height, const char *found)
{
	static const char *const fold_marks[] = { " ", [FOLD_OPEN] = "-", [FOLD_CLOSED] = "+" };

	list_fit_width(list, terminal_width(terminal));
	if (height > 1 && list->table->columns->len && list->lines->len) {
		draw_line(terminal, y++, render_titles(list->rendering), 0, "");
		height--;
	}
	list->height = MAX(height, 1);
	scroll_to_cursor(list);
	for (int i = list->top; i < MIN(list->top + height, line_count(list)); i++) {
		const struct outline_line *line = line_at(list, i);
		unsigned int flags = i == list->cursor ? LOOK_REVERSED : 0;
		int at = y + i - list->top;

		terminal_fill(terminal, at, 0, flags);
		terminal_put(terminal, at, 0, flags, flags ? ">" : " ", -1);
		if (line) {
			draw_line(terminal, at, render_row(list->rendering, line->row), flags,
				  found);
			terminal_put(terminal, at, 1, flags, fold_marks[line->fold], -1);
		} else {
			struct cell cell =
				g_array_index(list->foot, struct cell, i - list->lines->len);

			terminal_put(terminal, at, 2, cell.style | flags, cell.text, -1);
		}
	}
	return y + list->cursor - list->top;
}
