// SPDX-License-Identifier: GPL-2.0-or-later
/* The event loop: what each key does to the stack of screens. */
#include "util/analysis/hottest_records.h"
#include "util/base/log.h"
#include "util/base/text.h"
#include "util/tui/frame.h"
#include "util/tui/tui.h"
#include "util/tui/warm_up.h"

/* Work that takes this long may have drawn a progress bar over the screen. */
#define SLOW_WORK_US 200000

struct loop {
	struct browser browser;
	struct frame frame;
	const struct row *search_start; /* where the cursor was before the search, or NULL */
};

static bool refresh(struct loop *loop, struct screen *screen, GError **error)
{
	gint64 start = g_get_monotonic_time();

	if (!screen->is_stale)
		return true;
	if (screen->ops->reads_samples)
		frame_draw_busy(&loop->frame);
	bool ok = screen_refresh(screen, error);

	if (g_get_monotonic_time() - start > SLOW_WORK_US)
		terminal_forget(loop->frame.terminal);
	return ok;
}

/* Show @screen, which may be NULL, above the first @depth of the others. */
static void show_at(struct loop *loop, guint depth, struct screen *screen, GError **error)
{
	GPtrArray *screens = loop->frame.screens;

	if (!screen || !refresh(loop, screen, error)) {
		screen_destroy(screen);
		return;
	}
	while (screens->len > depth)
		g_ptr_array_remove_index(screens, screens->len - 1);
	g_ptr_array_add(screens, screen);
}

static void show(struct loop *loop, struct screen *screen, GError **error)
{
	show_at(loop, loop->frame.screens->len, screen, error);
}

static void go_back(struct loop *loop, GError **error)
{
	GPtrArray *screens = loop->frame.screens;

	if (screens->len > 1)
		g_ptr_array_remove_index(screens, screens->len - 1);
	else
		error_set(error, "this is the first screen; q quits");
}

static void enter(struct loop *loop, GError **error)
{
	struct screen *screen = frame_screen(&loop->frame);
	const struct row *row = list_row(&screen->list);

	if (row && row->item && screen->ops->enter)
		show(loop, screen->ops->enter(screen, row, error), error);
}

/* The row under the cursor says which type is meant, else the screen, else the one below it. */
static struct type *current_type(const struct loop *loop, char **member)
{
	const struct screen *top = frame_screen(&loop->frame);

	for (guint i = loop->frame.screens->len; i--;) {
		struct screen *screen = loop->frame.screens->pdata[i];
		const struct row *row = screen->is_stale ? NULL : list_row(&screen->list);
		struct type *type = row && row->item && screen->ops->subject
					    ? screen->ops->subject(screen, row, member)
					    : NULL;

		if (type && (!top->type || top == screen || top->type == type))
			return type;
		g_clear_pointer(member, g_free);
		if (screen->create)
			return top->type ?: screen->type;
	}
	return top->type;
}

static void show_for_type(struct loop *loop, type_screen_create *create, GError **error)
{
	const struct screen *top = frame_screen(&loop->frame);
	g_autofree char *member = NULL;
	struct type *type = current_type(loop, &member);

	if (!type)
		error_set(error, "move to a struct or union first");
	else if (top->create != create || top->type != type)
		show(loop, create(&loop->browser, type, member), error);
}

static void show_function_callers(struct loop *loop, GError **error)
{
	struct screen *screen = frame_screen(&loop->frame);
	const struct row *row = list_row(&screen->list);
	const char *name = row && row->item && screen->ops->function
				   ? screen->ops->function(screen, row)
				   : NULL;

	if (name)
		show(loop, callers_screen_create(&loop->browser, NULL, name), error);
	else
		error_set(error, "move to a function first");
}

static struct type *neighbour_type(struct browser *browser, struct type *type, int step)
{
	struct histogram_order order = { .metric = browser->metric };
	g_autoptr(GPtrArray) types = browser->named_types
					     ? g_ptr_array_ref(browser->named_types)
					     : hottest_records(browser->session, &order);
	guint index;

	if (!g_ptr_array_find(types, type, &index))
		return types->len ? types->pdata[0] : NULL;
	return index + step < types->len ? types->pdata[index + step] : NULL;
}

/* The nearest screen that has neighbours gives way to one, and those above it go. */
static void step_sideways(struct loop *loop, int step, GError **error)
{
	for (guint i = loop->frame.screens->len; i--;) {
		struct screen *screen = loop->frame.screens->pdata[i];

		if (screen->ops->step && screen == frame_screen(&loop->frame)) {
			show_at(loop, i, screen->ops->step(screen, step, error), error);
			return;
		}
		if (!screen->create)
			continue;
		struct type *type = neighbour_type(&loop->browser, screen->type, step);

		if (type)
			show_at(loop, i, screen->create(&loop->browser, type, NULL), error);
		else
			error_set(error, "this is the %s type", step > 0 ? "last" : "first");
		return;
	}
}

static void make_stale(struct loop *loop)
{
	for (guint i = 0; i < loop->frame.screens->len; i++) {
		struct screen *screen = loop->frame.screens->pdata[i];

		screen->is_stale |= !screen->ops->is_aside;
	}
}

/* A mean cannot be shared out, and an event's count says what its share does. */
static bool gives_heat(const struct metric *metric)
{
	return metric->kind != METRIC_MEAN && !(metric->kind == METRIC_COUNT && metric->event &&
						metric->event->kind != EVENT_SIMULATED);
}

static void next_metric(struct loop *loop, GError **error)
{
	const struct metrics *metrics = &loop->browser.session->metrics;
	struct screen *screen = frame_screen(&loop->frame);
	bool was_at_top = !screen->list.cursor;
	u32 index = loop->browser.metric - metrics_at(metrics, 0);

	do
		index = (index + 1) % metrics->list->len;
	while (!gives_heat(metrics_at(metrics, index)));
	loop->browser.metric = metrics_at(metrics, index);
	make_stale(loop);
	if (refresh(loop, screen, error) && was_at_top)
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

static void search(struct loop *loop, int step, GError **error)
{
	const char *text = loop->frame.search->str;

	loop->frame.shows_found = true;
	if (!*text && step)
		error_set(error, "there is no search yet; / starts one");
	else if (*text && !list_search(&frame_screen(&loop->frame)->list, text, step))
		error_set(error, "no match%s%s", step ? " for " : "", step ? text : "");
}

static void start_search(struct loop *loop)
{
	loop->frame.is_typing = true;
	loop->search_start = list_row(&frame_screen(&loop->frame)->list);
	g_string_truncate(loop->frame.search, 0);
}

static void type_search_key(struct loop *loop, u32 key, GError **error)
{
	GString *text = loop->frame.search;

	if (key == PRESS_ENTER) {
		loop->frame.is_typing = false;
		search(loop, 0, error);
		return;
	}
	if (key == PRESS_DOWN || key == PRESS_UP) {
		search(loop, key == PRESS_DOWN ? 1 : -1, error);
		loop->search_start = list_row(&frame_screen(&loop->frame)->list);
		return;
	}
	loop->frame.is_typing = key != PRESS_ESCAPE && (key != PRESS_BACKSPACE || text->len);
	if (key == PRESS_ESCAPE || key == PRESS_CONTROL('u'))
		g_string_truncate(text, 0);
	else if (key == PRESS_BACKSPACE && text->len)
		g_string_truncate(text, g_utf8_prev_char(text->str + text->len) - text->str);
	else if (key < PRESS_UP && g_unichar_isprint(key))
		g_string_append_unichar(text, key);
	if (loop->search_start)
		list_select(&frame_screen(&loop->frame)->list, loop->search_start);
	search(loop, 0, error);
}

static void toggle_aside(struct loop *loop, struct screen *aside, GError **error)
{
	if (frame_screen(&loop->frame)->ops == aside->ops) {
		screen_destroy(aside);
		go_back(loop, error);
	} else {
		show(loop, aside, error);
	}
}

/* An error is something to tell the user, and no reason to stop. */
static void handle_key(struct loop *loop, u32 key, GError **error)
{
	struct screen *screen = frame_screen(&loop->frame);
	struct browser *browser = &loop->browser;

	switch (key) {
	case PRESS_ENTER:
	case PRESS_RIGHT:
	case 'l':
		return enter(loop, error);
	case PRESS_ESCAPE:
	case PRESS_LEFT:
	case PRESS_BACKSPACE:
	case 'h':
		return go_back(loop, error);
	case '\t':
	case PRESS_BACK_TAB:
		if (!list_step_by_heat(&screen->list, key == '\t' ? 1 : -1))
			error_set(error, "no row here has samples");
		return;
	case '/':
		return start_search(loop);
	case 'n':
	case 'N':
		return search(loop, key == 'n' ? 1 : -1, error);
	case '<':
	case '>':
		return step_sideways(loop, key == '>' ? 1 : -1, error);
	case 'e':
	case 'E':
		return fold(screen, key == 'E', error);
	case 'o':
	case 'O':
		return reorder(screen, key == 'O', error);
	case 'm':
		return next_metric(loop, error);
	case 'f':
		browser->hides_cold = !browser->hides_cold;
		return make_stale(loop);
	case 'M':
		browser->map_size = (browser->map_size + 1) % MAP_SIZE_COUNT;
		return;
	case 't':
		return show_for_type(loop, layout_screen_create, error);
	case 'c':
		return show_for_type(loop, callers_screen_create, error);
	case 'C':
		return show_function_callers(loop, error);
	case 's':
		return show_for_type(loop, sharing_screen_create, error);
	case 'S':
		return show(loop, sharing_screen_create(browser, NULL, NULL), error);
	case 'i':
		return toggle_aside(loop, details_screen_create(screen), error);
	case '?':
	case PRESS_HELP:
		return toggle_aside(loop, help_screen_create(browser), error);
	case PRESS_CONTROL('l'):
		return terminal_forget(loop->frame.terminal);
	default:
		list_move(&screen->list, key);
	}
}

static bool run_loop(struct loop *loop, GError **error)
{
	struct frame *frame = &loop->frame;

	while (refresh(loop, frame_screen(frame), error)) {
		g_autoptr(GError) remark = NULL;

		frame_draw(frame);
		u32 key = terminal_read_key(frame->terminal);

		if (key == PRESS_HANG_UP || (key == 'q' && !frame->is_typing))
			return true;
		if (key == PRESS_NOTHING)
			continue;
		(frame->is_typing ? type_search_key : handle_key)(loop, key, &remark);
		g_free(frame->message);
		frame->message = remark ? text_printable(remark->message) : NULL;
	}
	return false;
}

static bool take_terminal(struct loop *loop, GError **error)
{
	g_autoptr(terminal_t) terminal = loop->frame.terminal = terminal_create(error);

	if (!terminal)
		return false;
	/* Reading the inputs again repeats their warnings, which would land on the screen. */
	enum log_level level = log_set_level(LOG_LEVEL_ERROR);
	bool ok = run_loop(loop, error);

	log_set_level(level);
	return ok;
}

/* Those with samples of their own come first, hottest first. */
static GPtrArray *sorted_namesakes(struct session *session, const struct tui_options *options)
{
	if (!options->types_are_namesakes)
		return NULL;
	GPtrArray *types = hottest_records(session, &(struct histogram_order){ options->metric });

	for (guint i = types->len; i--;) {
		if (!g_ptr_array_find(options->types, types->pdata[i], NULL))
			g_ptr_array_remove_index(types, i);
	}
	for (guint i = 0; i < options->types->len; i++) {
		if (!g_ptr_array_find(types, options->types->pdata[i], NULL))
			g_ptr_array_add(types, options->types->pdata[i]);
	}
	return types;
}

bool tui_is_possible(GError **error)
{
	return terminal_is_usable(error);
}

bool tui_run(struct session *session, const struct tui_options *options, GError **error)
{
	g_autoptr(summary_t) summary = summary_create(session);
	g_autoptr(instances_t) instances = instances_create(session, NULL, error);
	g_autoptr(GString) search_text = g_string_new(NULL);
	g_autoptr(GPtrArray) screens =
		g_ptr_array_new_with_free_func((GDestroyNotify)screen_destroy);
	g_autoptr(GPtrArray) namesakes = sorted_namesakes(session, options);
	struct loop loop = {
		.browser = { session, options->metric, summary, instances, namesakes },
		.frame = { .screens = screens, .search = search_text },
	};

	if (!instances)
		return false;
	warm_up(session);
	g_ptr_array_add(screens,
			report_screen_create(&loop.browser, &options->report, &options->order));
	if (options->types)
		g_ptr_array_add(screens, layout_screen_create(
						 &loop.browser,
						 (namesakes ?: options->types)->pdata[0], NULL));
	if (options->functions)
		g_ptr_array_add(screens, code_screen_among(&loop.browser, options->functions, 0));
	bool ok = screen_refresh(frame_screen(&loop.frame), error) && take_terminal(&loop, error);

	g_ptr_array_set_size(screens, 0);
	call_graph_destroy(loop.browser.graph);
	sharing_destroy(loop.browser.sharing);
	g_free(loop.frame.message);
	return ok;
}
