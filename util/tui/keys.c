// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/keys.h"

#include "util/tui/navigate.h"

static void make_stale(struct frame *frame)
{
	for (guint i = 0; i < frame->screens->len; i++) {
		struct screen *screen = frame->screens->pdata[i];

		screen->is_stale |= !screen->ops->ignores_settings;
	}
}

/* A mean cannot be shared out, and an event's count says what its share does. */
static bool gives_heat(const struct metric *metric)
{
	return metric->kind != METRIC_MEAN && !(metric->kind == METRIC_COUNT && metric->event &&
						metric->event->kind != EVENT_SIMULATED);
}

static void next_metric(struct frame *frame, GError **error)
{
	const struct metrics *metrics = &frame->browser->session->metrics;
	struct screen *screen = frame_screen(frame);
	bool was_at_top = !screen->list.cursor;
	u32 index = frame->browser->metric - metrics_at(metrics, 0);

	if (screen->ops->ignores_settings) {
		error_set(error, "this screen does not follow the metric");
		return;
	}
	do
		index = (index + 1) % metrics->list->len;
	while (!gives_heat(metrics_at(metrics, index)));
	frame->browser->metric = metrics_at(metrics, index);
	make_stale(frame);
	if (screen_refresh(screen, error) && was_at_top)
		list_select_hottest(&screen->list);
}

static void reorder(struct screen *screen, bool reverses, GError **error)
{
	struct list *list = &screen->list;

	if (screen->ops->keeps_order) {
		error_set(error, "these rows have only one order");
		return;
	}
	if (reverses)
		list->outline.is_reversed = !list->outline.is_reversed;
	else
		outline_next_order(&list->outline);
	list_arrange(list);
	if (list->outline.order == ORDER_OF_TABLE && !list->outline.is_reversed)
		list_select_hottest(list);
	else
		list_move(list, PRESS_HOME);
}

static void fold(struct screen *screen, bool is_for_all, GError **error)
{
	struct list *list = &screen->list;
	struct outline *outline = &list->outline;

	if (is_for_all) {
		enum fold wanted = outline->fold_all == FOLD_OPEN ? FOLD_CLOSED : FOLD_OPEN;

		while (wanted == FOLD_CLOSED && list_select_parent(list))
			;
		outline_set_all_folds(outline, wanted);
	} else if (list_line(list) && (list_line(list)->fold || list_select_parent(list))) {
		outline_set_fold(outline, outline_identity(outline, list_row(list)),
				 list_line(list)->fold == FOLD_OPEN ? FOLD_CLOSED : FOLD_OPEN);
	} else {
		error_set(error, "this row has nothing to unfold");
		return;
	}
	if (outline->has_more)
		screen->is_stale = true;
	else
		list_arrange(list);
}

static bool uncover_match(struct frame *frame, int step)
{
	struct screen *screen = frame_screen(frame);
	bool hid_cold = frame->browser->hides_cold;

	if (!screen->ops->uncover || !screen->ops->uncover(screen, frame->search->str, step))
		return false;
	if (frame->browser->hides_cold != hid_cold)
		make_stale(frame);
	return screen_refresh(screen, NULL);
}

/* What is being typed is looked for in sight first, so that its first letters unfold nothing. */
static bool find_match(struct frame *frame, int step)
{
	struct list *list = &frame_screen(frame)->list;
	const char *text = frame->search->str;

	if (step)
		uncover_match(frame, step);
	return list_search(list, text, step) ||
	       (!step && uncover_match(frame, step) && list_search(list, text, step));
}

static void search(struct frame *frame, int step, GError **error)
{
	const char *text = frame->search->str;

	frame->shows_found = true;
	if (!*text && step)
		error_set(error, "there is no search yet; / starts one");
	else if (*text && !find_match(frame, step))
		error_set(error, "no match%s%s", step ? " for " : "", step ? text : "");
}

static void start_search(struct frame *frame)
{
	frame->is_typing = true;
	frame->search_start = frame_screen(frame)->list.cursor_identity;
	g_string_truncate(frame->search, 0);
}

static void type_search_key(struct frame *frame, u32 key, GError **error)
{
	GString *text = frame->search;

	if (key == PRESS_ENTER) {
		frame->is_typing = false;
		search(frame, 0, error);
		return;
	}
	if (key == PRESS_DOWN || key == PRESS_UP) {
		search(frame, key == PRESS_DOWN ? 1 : -1, error);
		frame->search_start = frame_screen(frame)->list.cursor_identity;
		return;
	}
	frame->is_typing = key != PRESS_ESCAPE && (key != PRESS_BACKSPACE || text->len);
	if (key == PRESS_ESCAPE || key == PRESS_CONTROL('u'))
		g_string_truncate(text, 0);
	else if (key == PRESS_BACKSPACE && text->len)
		g_string_truncate(text, g_utf8_prev_char(text->str + text->len) - text->str);
	else if (key < PRESS_UP && g_unichar_isprint(key))
		g_string_append_unichar(text, key);
	if (frame->search_start)
		list_select_identity(&frame_screen(frame)->list, frame->search_start);
	search(frame, 0, error);
}

static bool is_among(u32 key, const char *letters)
{
	return key && key < 0x80 && strchr(letters, (int)key);
}

static void obey_key(struct frame *frame, u32 key, GError **error)
{
	struct screen *screen = frame_screen(frame);
	struct browser *browser = frame->browser;

	if (keys_go_back(key))
		return navigate_back(frame, error);
	if (!browser->analyses && is_among(key, "cCaAsSrR")) {
		error_set(error, "that needs a recording; W saves one, for datatype-prof report");
		return;
	}
	switch (key) {
	case PRESS_ENTER:
	case PRESS_RIGHT:
	case 'l':
		return navigate_down(frame, error);
	case '\t':
	case PRESS_BACK_TAB:
		if (!list_step_by_heat(&screen->list, key == '\t' ? 1 : -1))
			error_set(error, "no row here has samples");
		return;
	case '/':
		return start_search(frame);
	case 'n':
	case 'N':
		return search(frame, key == 'n' ? 1 : -1, error);
	case '<':
	case '>':
		return navigate_sideways(frame, key == '>' ? 1 : -1, error);
	case 'e':
	case 'E':
		return fold(screen, key == 'E', error);
	case 'o':
	case 'O':
		return reorder(screen, key == 'O', error);
	case 'm':
		return next_metric(frame, error);
	case 'f':
		browser->hides_cold = !browser->hides_cold;
		return make_stale(frame);
	case 'M':
		browser->map_size = (browser->map_size + 1) % MAP_SIZE_COUNT;
		return;
	case 't':
		return navigate_to_type(frame, layout_screen_create, error);
	case 'b':
		return navigate_behind(frame, error);
	case 'T':
		return navigate_to_types(frame, error);
	case 'c':
		return navigate_to_data(frame, callers_screen_of_owner, callers_screen_create,
					error);
	case 'C':
		return navigate_to_function_callers(frame, error);
	case 'a':
		return navigate_to_type(frame, allocs_screen_create, error);
	case 'A':
		return navigate_to(frame, allocs_screen_create(browser, NULL, NULL), error);
	case 's':
		return navigate_to_data(frame, sharing_screen_of_owner, sharing_screen_create,
					error);
	case 'S':
		return navigate_to(frame, sharing_screen_create(browser, NULL, NULL), error);
	case 'r':
		return navigate_to_type(frame, advice_screen_create, error);
	case 'R':
		return navigate_to(frame, advice_screen_create(browser, NULL, NULL), error);
	case 'i':
		return navigate_aside(frame, details_screen_create(screen), error);
	case 'w':
		return navigate_aside(frame, messages_screen_create(browser), error);
	case '?':
	case PRESS_HELP:
		return navigate_aside(frame, help_screen_create(browser), error);
	case PRESS_CONTROL('l'):
		return terminal_forget(frame->terminal);
	default:
		list_move(&screen->list, key);
	}
}

void keys_handle(struct frame *frame, u32 key)
{
	g_autoptr(GError) remark = NULL;

	frame->key = key;
	(frame->is_typing ? type_search_key : obey_key)(frame, key, &remark);
	frame_say(frame, remark ? remark->message : NULL);
}

bool keys_go_back(u32 key)
{
	return key == PRESS_ESCAPE || key == PRESS_LEFT || key == PRESS_BACKSPACE || key == 'h';
}

bool keys_need_session(const struct frame *frame, u32 key)
{
	const GPtrArray *screens = frame->screens;
	const struct screen *screen = frame_screen(frame);
	const struct screen *below = screens->pdata[MAX(screens->len, 2) - 2];

	if (frame->is_typing || is_among(key, "nN"))
		return screen->ops->uncover;
	if (is_among(key, "eE"))
		return screen->list.outline.has_more;
	/* A second ?, i or w goes back too. */
	if (keys_go_back(key) || key == PRESS_HELP || is_among(key, "?iw"))
		return below->is_stale;
	return !list_is_move(key) && key != PRESS_BACK_TAB && !is_among(key, "\t/oOM\f");
}
