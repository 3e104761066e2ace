// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/frame.h"

#include "util/base/log.h"
#include "util/base/progress.h"
#include "util/base/text.h"
#include "util/view/short_names.h"

#define CRUMB_WIDTH 36
#define SEPARATOR " > "
/* The head may take one line in so many. */
#define HEAD_SHARE 4
/* Below the progress bars, so that they come and go without moving it. */
#define WAITING_MESSAGES_LINE 6

static void put_right(struct terminal *terminal, int y, unsigned int look, const char *text)
{
	terminal_put(terminal, y, MAX(terminal_width(terminal) - text_width(text), 0), look, text,
		     -1);
}

static char *shorten_title(const char *title, int width)
{
	g_autoptr(short_names_t) names = short_names_create();

	short_names_add(names, title, 0);
	g_autofree char *spelled = short_names_spell(names, title);

	return short_names_fit(names, spelled, width);
}

/* As many of the last titles as fit. */
static char *trail_text(const GPtrArray *screens, int width)
{
	GString *path = g_string_new(NULL);

	for (guint i = screens->len; i--;) {
		const struct screen *screen = screens->pdata[i];
		int reserve = i ? (int)strlen("..." SEPARATOR) : 0;
		g_autofree char *crumb =
			shorten_title(screen->title, CLAMP(width - reserve, 4, CRUMB_WIDTH));

		if (path->len) {
			g_string_prepend(path, SEPARATOR);
			if (text_width(path->str) + text_width(crumb) + reserve > width) {
				g_string_prepend(path, "...");
				break;
			}
		}
		g_string_prepend(path, crumb);
	}
	return g_string_free(path, FALSE);
}

static char *state_text(const struct screen *screen)
{
	const struct outline *outline = &screen->list.outline;
	g_autoptr(GString) parts = g_string_new(NULL);

	if (screen->browser->live_state)
		g_string_append_printf(parts, ", %s", screen->browser->live_state);
	if (!screen->ops->ignores_settings)
		g_string_append_printf(parts, ", %s%s", screen->browser->metric->name,
				       screen->browser->hides_cold ? ", cold hidden" : "");
	if (outline_order_name(outline))
		g_string_append_printf(parts, ", by %s", outline_order_name(outline));
	if (outline->is_reversed)
		g_string_append(parts, ", reversed");
	g_autofree char *printable = text_printable(parts->str);

	return parts->len ? g_strdup_printf(" [%s] ", printable + strlen(", ")) : g_strdup("");
}

static void draw_title(const struct frame *frame)
{
	const struct screen *screen = frame_screen(frame);
	g_autofree char *state = state_text(screen);
	g_autofree char *path =
		trail_text(frame->screens, terminal_width(frame->terminal) - text_width(state) - 1);

	terminal_fill(frame->terminal, 0, 0, LOOK_REVERSED);
	put_right(frame->terminal, 0, LOOK_REVERSED, state);
	terminal_put(frame->terminal, 0, 1, STYLE_HEADING | LOOK_REVERSED, path, -1);
}

/* The start of the first, until they have been read. Returns the line after it. */
static int draw_unread_messages(const struct frame *frame, int y)
{
	g_auto(GStrv) messages = log_history();
	guint count = g_strv_length(messages);

	if (count == frame->browser->read_messages ||
	    y >= terminal_height(frame->terminal) / HEAD_SHARE)
		return y;
	g_autofree char *more =
		count > 1 ? g_strdup_printf(" (w: all %u)", count) : g_strdup(" (w: in full)");

	terminal_put(frame->terminal, y, 1, STYLE_NOTICE, messages[0], -1);
	put_right(frame->terminal, y, STYLE_HEADING, more);
	return y + 1;
}

/* Returns the line after it. */
static int draw_head(struct terminal *terminal, struct list *list, int y)
{
	const GArray *head = list->table->head;
	int end = y + terminal_height(terminal) / HEAD_SHARE;

	list_fit_width(list, terminal_width(terminal));
	for (guint i = 0; i < head->len; i++) {
		struct cell paragraph = g_array_index(head, struct cell, i);
		g_auto(GStrv) lines = list_wrap(render_sentence(list->rendering, paragraph),
						terminal_width(terminal) - 1);

		for (char **line = lines; *line; line++) {
			if (y == end) {
				put_right(terminal, y - 1, STYLE_NOTICE, " ... (i: more)");
				return y;
			}
			terminal_put(terminal, y++, 1, paragraph.style, *line, -1);
		}
	}
	return y;
}

/* Returns the column after its text. */
static int draw_status(const struct frame *frame, int y)
{
	struct terminal *terminal = frame->terminal;
	const struct list *list = &frame_screen(frame)->list;

	if (frame->is_typing) {
		int x = terminal_put(terminal, y, 0, STYLE_PLAIN, "/", -1);

		x = terminal_put(terminal, y, x, STYLE_PLAIN, frame->search->str, -1);
		terminal_put(terminal, y, x + 2, STYLE_NOTICE, frame->message ?: "", -1);
		return x;
	}
	g_autofree char *place = g_strdup_printf(
		" %d/%u ", MIN(list->cursor + 1, (int)list->lines->len), list->lines->len);
	g_autofree char *hints = g_strconcat(
		" ? help  q quit  ",
		frame->browser->live_state && frame->screens->len == 1 ? "p pause  W save  " : "",
		frame_screen(frame)->ops->hints, NULL);

	terminal_fill(terminal, y, 0, LOOK_REVERSED);
	int x = terminal_put(terminal, y, 0, LOOK_REVERSED, hints, -1);

	if (list->lines->len)
		put_right(terminal, y, LOOK_REVERSED, place);
	return x;
}

/* A long one covers the end of the list, since the cure comes last. */
static void draw_message(struct terminal *terminal, const char *message)
{
	g_auto(GStrv) lines = list_wrap(message, terminal_width(terminal) - 1);
	int y = terminal_height(terminal) - (int)g_strv_length(lines);

	for (char **line = lines; *line; line++, y++) {
		terminal_fill(terminal, y, 0, LOOK_REVERSED);
		terminal_put(terminal, y, 1, STYLE_HEADING | LOOK_REVERSED, *line, -1);
	}
}

void frame_say(struct frame *frame, const char *text)
{
	g_free(frame->message);
	frame->message = text ? text_printable(text) : NULL;
}

/* Returns the line of the list's cursor. */
static int draw_screen(const struct frame *frame)
{
	struct terminal *terminal = frame->terminal;
	struct screen *screen = frame_screen(frame);
	int last = terminal_height(terminal) - 1;

	terminal_clear(terminal);
	int y = draw_unread_messages(frame, 1);

	if (frame->browser->notice)
		terminal_put(terminal, y++, 1, STYLE_NOTICE, frame->browser->notice, -1);
	y = draw_head(terminal, &screen->list, y);
	draw_title(frame);
	if (screen->ops->draw_panel)
		y += screen->ops->draw_panel(screen, terminal, y, last - y);
	return list_draw(&screen->list, terminal, y, last - y,
			 frame->shows_found ? frame->search->str : "");
}

void frame_draw(const struct frame *frame)
{
	struct terminal *terminal = frame->terminal;
	int last = terminal_height(terminal) - 1;
	int y = draw_screen(frame), x = draw_status(frame, last);

	if (frame->message && !frame->is_typing)
		draw_message(terminal, frame->message);
	terminal_show(terminal, frame->is_typing ? last : y, frame->is_typing ? x : 0,
		      frame->is_typing);
}

void frame_draw_behind_work(const struct frame *frame)
{
	draw_screen(frame);
	frame_draw_working(frame->terminal);
}

static void show_status(struct terminal *terminal, const char *text)
{
	int last = terminal_height(terminal) - 1;

	terminal_fill(terminal, last, 0, LOOK_REVERSED);
	terminal_put(terminal, last, 1, LOOK_REVERSED, text, -1);
	terminal_show(terminal, last, 0, false);
}

void frame_draw_working(struct terminal *terminal)
{
	g_auto(GStrv) bars = progress_lines();
	g_autofree char *text = g_strconcat("Working... (q to quit)  ",
					    *bars ? bars[g_strv_length(bars) - 1] : "", NULL);

	show_status(terminal, text);
}

void frame_draw_waiting(struct terminal *terminal, const char *title, const char *hints)
{
	g_auto(GStrv) bars = progress_lines();
	g_auto(GStrv) messages = log_history();
	int y = 2;

	terminal_clear(terminal);
	terminal_fill(terminal, 0, 0, LOOK_REVERSED);
	terminal_put(terminal, 0, 1, STYLE_HEADING | LOOK_REVERSED, title, -1);
	terminal_put(terminal, y++, 1, STYLE_PLAIN, "Working...", -1);
	for (char **bar = bars; *bar; bar++)
		terminal_put(terminal, y++, 1, STYLE_PLAIN, *bar, -1);
	y = MAX(y, WAITING_MESSAGES_LINE);
	for (char **message = messages; *message; message++) {
		g_auto(GStrv) lines = list_wrap(*message, terminal_width(terminal) - 1);

		for (char **line = lines; *line; line++)
			terminal_put(terminal, y++, 1, STYLE_NOTICE, *line, -1);
	}
	show_status(terminal, hints);
}
