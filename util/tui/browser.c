// SPDX-License-Identifier: GPL-2.0-or-later
/* The first screens, and the event loop. */
#include "util/base/log.h"
#include "util/base/text.h"
#include "util/report/hottest_records.h"
#include "util/tui/keys.h"
#include "util/tui/navigate.h"
#include "util/tui/tui.h"
#include "util/tui/warm_up.h"

static bool run_loop(struct frame *frame, GError **error)
{
	while (navigate_refresh(frame, frame_screen(frame), error)) {
		g_autoptr(GError) remark = NULL;

		frame_draw(frame);
		u32 key = terminal_read_key(frame->terminal);

		if (key == PRESS_HANG_UP || (key == 'q' && !frame->is_typing))
			return true;
		if (key == PRESS_NOTHING)
			continue;
		keys_handle(frame, key, &remark);
		g_free(frame->message);
		frame->message = remark ? text_printable(remark->message) : NULL;
	}
	return false;
}

static bool take_terminal(struct frame *frame, GError **error)
{
	g_autoptr(terminal_t) terminal = frame->terminal = terminal_create(error);

	if (!terminal)
		return false;
	/* A warning, as of a source file that a screen opens, would land on the screen. */
	enum log_level level = log_set_level(LOG_LEVEL_ERROR);
	bool ok = run_loop(frame, error);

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

static bool browse(struct browser *browser, const struct tui_options *options, GError **error)
{
	g_autoptr(GString) search = g_string_new(NULL);
	g_autoptr(GPtrArray) screens =
		g_ptr_array_new_with_free_func((GDestroyNotify)screen_destroy);
	struct frame frame = { .browser = browser, .screens = screens, .search = search };
	GPtrArray *types = browser->named_types ?: options->types;

	g_ptr_array_add(screens,
			(options->report.keys.count ? report_screen_create : owners_screen_create)(
				browser, &options->report, &options->order));
	if (types)
		g_ptr_array_add(screens, layout_screen_create(browser, types->pdata[0], NULL));
	if (options->functions)
		g_ptr_array_add(screens, code_screen_among(browser, options->functions, 0));
	bool ok = screen_refresh(screens->pdata[0], error) &&
		  screen_refresh(frame_screen(&frame), error) && take_terminal(&frame, error);

	g_free(frame.message);
	return ok;
}

bool tui_run(struct analyses *analyses, const struct tui_options *options, GError **error)
{
	struct session *session = analyses->session;
	g_autoptr(summary_t) summary = summary_create(session);
	g_autoptr(GPtrArray) namesakes = sorted_namesakes(session, options);
	g_autoptr(GHashTable) listings =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)listing_destroy);
	g_autoptr(histogram_t) owner_uses = owner_uses_create(session);
	struct browser browser = { session,
				   options->metric,
				   summary,
				   analyses,
				   namesakes,
				   .listings = listings,
				   .owner_uses = owner_uses };

	analyses_update(analyses);
	warm_up(&browser);
	bool ok = browse(&browser, options, error);

	g_ptr_array_unref(browser.ranking);
	return ok;
}
