// SPDX-License-Identifier: GPL-2.0-or-later
/* Browsing a session whose samples change at each refresh. */
#include "util/live/live.h"
#include "util/tui/keys.h"
#include "util/tui/loop.h"
#include "util/tui/trail.h"
#include "util/tui/warm_up.h"

#define FIRST_DELAY_US 500000

struct live_browser {
	struct frame *frame;
	struct live *live;
	const struct tui_options *options;
	struct browser browser;
	char *metric_name; /* or NULL for the default */
	gint64 next_refresh;
};

static void show_state(struct live_browser *view)
{
	const struct live *live = view->live;

	view->browser.live_state = live->paused	  ? "paused"
				   : live->zeroes ? "live, zeroing"
						  : "live";
}

static bool refresh_all(struct frame *frame, GError **error)
{
	for (guint i = 0; i < frame->screens->len; i++) {
		if (!screen_refresh(frame->screens->pdata[i], error))
			return false;
	}
	return true;
}

/* The lines are read here too, where keys are still answered. */
static bool read_samples(struct live_browser *view, GError **error)
{
	if (!live_read(view->live, error))
		return false;
	view->browser.session = view->live->session;
	while (!warm_up_is_done(&view->browser))
		warm_up_step(&view->browser);
	return true;
}

static void let_go_of_samples(struct live_browser *view)
{
	GPtrArray *screens = view->frame->screens;

	g_ptr_array_set_size(view->frame->closed, 0);
	/* From the top, since a screen's rows may belong to the one below. */
	for (guint i = screens->len; i--;)
		screen_forget(screens->pdata[i]);
	browser_deinit(&view->browser);
	g_free(view->metric_name);
	view->metric_name = g_strdup(view->browser.metric->name);
}

static void take_up_samples(struct live_browser *view)
{
	struct metrics *metrics = &view->browser.session->metrics;

	metrics_finish(metrics);
	view->browser.metric =
		metrics_find(metrics, view->metric_name, NULL) ?: metrics_find(metrics, NULL, NULL);
	browser_init(&view->browser);
}

static bool begin_session(struct live_browser *view, GError **error)
{
	view->browser.warm_sites = 0;
	if (!read_samples(view, error))
		return false;
	take_up_samples(view);
	loop_add_first_screen(view->frame, view->options);
	return refresh_all(view->frame, error);
}

static bool renew_session(struct live_browser *view, GError **error)
{
	struct frame *frame = view->frame;
	u32 last_key = frame->key;

	stand_in_tell(frame->stand_in, BUSY_CHANGING, NULL);
	if (!refresh_all(frame, error))
		return false;
	g_autoptr(trail_t) trail = trail_create(frame);

	let_go_of_samples(view);
	g_ptr_array_set_size(frame->screens, 0);
	live_forget(view->live);
	if (!begin_session(view, error))
		return false;
	if (last_key)
		trail_follow(trail, frame);
	frame->key = last_key;
	return true;
}

/* Until a key is pressed nobody has chosen a row, so none drags the first page out of sight. */
static void keep_first_page(struct frame *frame)
{
	struct list *list = &frame_screen(frame)->list;

	if (!frame->key && list->cursor + LIST_SCROLL_MARGIN >= list->height)
		list_move(list, PRESS_HOME);
}

static bool refresh(struct live_browser *view, GError **error)
{
	struct frame *frame = view->frame;
	GPtrArray *screens = frame->screens;

	if (!frame->is_typing && live_is_worn(view->live))
		return renew_session(view, error);
	stand_in_tell(frame->stand_in, BUSY_BEHIND, "new samples");
	if (!read_samples(view, error))
		return false;
	stand_in_tell(frame->stand_in, BUSY_CHANGING, NULL);
	if (view->live->paused)
		return true;
	let_go_of_samples(view);
	take_up_samples(view);
	/* The one below too, so that going back need not wait for the next samples. */
	for (guint i = MAX(screens->len, 2) - 2; i < screens->len; i++) {
		if (!screen_refresh(screens->pdata[i], error))
			return false;
	}
	keep_first_page(frame);
	return true;
}

static void save(struct live_browser *view)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *path = live_save(view->live, &error);
	g_autofree char *done =
		path ? g_strdup_printf("saved; open it with datatype-prof report -i %s", path)
		     : NULL;

	frame_say(view->frame, done ?: error->message);
}

static bool obey(struct live_browser *view, u32 key, GError **error)
{
	struct frame *frame = view->frame;
	struct live *live = view->live;

	if (!frame->is_typing && (key == 'p' || key == 'z' || key == 'W')) {
		frame_say(frame, NULL);
		if (key == 'p')
			live_pause(live, !live->paused);
		else if (key == 'z')
			live->zeroes = !live->zeroes;
		else
			save(view);
		show_state(view);
		return true;
	}
	if (!frame->is_typing && key == 'Z') {
		frame_say(frame, NULL);
		live_pause(live, false);
		show_state(view);
		return renew_session(view, error);
	}
	/* A key may ask the screens below which type or row is meant. */
	if (keys_need_session(frame, key)) {
		if (!frame->is_typing && live_has_lost_file(live)) {
			bool ok = renew_session(view, error);

			frame_say(frame, "a binary was overwritten, so the samples start afresh");
			return ok;
		}
		stand_in_tell(frame->stand_in, BUSY_CHANGING, NULL);
		if (!refresh_all(frame, error))
			return false;
	}
	loop_obey(frame, key);
	return true;
}

/* PRESS_TIME_OUT once a refresh is due, and PRESS_HANG_UP if there will be no more samples. */
static u32 wait_for_key(struct live_browser *view)
{
	for (;;) {
		gint64 left = view->next_refresh - g_get_monotonic_time();
		u32 key = loop_next_key(view->frame, (int)(MAX(left + 999, 0) / 1000));

		if (key != PRESS_TIME_OUT)
			return key;
		if (!view->live->paused && feed_has_ended(view->live->feed, NULL))
			return PRESS_HANG_UP;
		if (left <= 0)
			return key;
	}
}

static bool run_loop(struct live_browser *view, GError **error)
{
	struct frame *frame = view->frame;

	while (loop_draw(frame, error)) {
		u32 key = wait_for_key(view);

		if (loop_key_quits(frame, key))
			return true;
		if (!(key == PRESS_TIME_OUT ? refresh(view, error) : obey(view, key, error)))
			return false;
		if (key != PRESS_TIME_OUT)
			continue;
		view->next_refresh = g_get_monotonic_time() + view->live->options.delay;
		g_free(view->browser.notice);
		view->browser.notice = live_describe_gaps(view->live);
	}
	return false;
}

bool tui_run_live(struct tui *tui, struct live *live, const struct tui_options *options,
		  GError **error)
{
	struct live_browser view = { &tui->frame, live, options };

	tui->frame.browser = &view.browser;
	show_state(&view);
	g_usleep(MIN(live->options.delay, FIRST_DELAY_US));
	bool ok = begin_session(&view, error);

	view.next_refresh = g_get_monotonic_time() + live->options.delay;
	ok = ok && run_loop(&view, error);
	loop_end(&tui->frame);
	tui->frame.browser = NULL;
	browser_deinit(&view.browser);
	g_free(view.browser.notice);
	g_free(view.metric_name);
	return ok;
}
