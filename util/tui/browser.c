// SPDX-License-Identifier: GPL-2.0-or-later
/* Browsing a recording that has been read. */
#include "util/report/hottest_records.h"
#include "util/tui/loop.h"
#include "util/tui/warm_up.h"

static u32 warm_up_until_key(struct frame *frame)
{
	while (!warm_up_is_done(frame->browser)) {
		u32 key = loop_next_key(frame, 0);

		if (key != PRESS_TIME_OUT)
			return key;
		stand_in_tell(frame->stand_in, BUSY_BEHIND, NULL);
		warm_up_step(frame->browser);
		stand_in_tell(frame->stand_in, BUSY_NOT, NULL);
	}
	return loop_next_key(frame, -1);
}

static bool run_loop(struct frame *frame, GError **error)
{
	while (loop_draw(frame, error)) {
		u32 key = warm_up_until_key(frame);

		if (loop_key_quits(frame, key))
			return true;
		loop_obey(frame, key);
	}
	return false;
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

static bool browse(struct frame *frame, const struct tui_options *options, GError **error)
{
	struct browser *browser = frame->browser;
	GPtrArray *types = browser->named_types ?: options->types;

	loop_add_first_screen(frame, options);
	if (types)
		g_ptr_array_add(frame->screens,
				layout_screen_create(browser, types->pdata[0], NULL));
	if (options->functions)
		g_ptr_array_add(frame->screens, code_screen_among(browser, options->functions, 0));
	return screen_refresh(frame_screen(frame), error) && run_loop(frame, error);
}

bool tui_run(struct tui *tui, struct analyses *analyses, const struct tui_options *options,
	     GError **error)
{
	g_autoptr(GPtrArray) namesakes = sorted_namesakes(analyses->session, options);
	struct browser browser = { analyses->session, options->metric, .analyses = analyses,
				   .named_types = namesakes };

	browser_init(&browser);
	tui->frame.browser = &browser;
	bool ok = browse(&tui->frame, options, error);

	loop_end(&tui->frame);
	tui->frame.browser = NULL;
	browser_deinit(&browser);
	return ok;
}
