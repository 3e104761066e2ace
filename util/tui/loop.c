// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/loop.h"

#include "util/base/log.h"
#include "util/base/progress.h"
#include "util/base/text.h"
#include "util/tui/keys.h"

bool tui_is_possible(GError **error)
{
	return terminal_is_usable(error);
}

static void give_terminal_back(struct frame *frame)
{
	g_clear_pointer(&frame->terminal, terminal_destroy);
	progress_hide(false);
	log_release();
}

static void quit_amid_work(void *context)
{
	struct tui *tui = context;

	give_terminal_back(&tui->frame);
	tui->leave();
}

struct tui *tui_create(const char *title, void (*leave)(void), GError **error)
{
	struct terminal *terminal = terminal_create(error);

	if (!terminal)
		return NULL;
	g_autofree char *printable = text_printable(title);
	struct tui *tui = g_new(struct tui, 1);

	tui->leave = leave;
	tui->frame = (struct frame){
		.terminal = terminal,
		.screens = g_ptr_array_new_with_free_func((GDestroyNotify)screen_destroy),
		.closed = g_ptr_array_new_with_free_func((GDestroyNotify)screen_destroy),
		.search = g_string_new(NULL),
	};
	log_hold();
	progress_hide(true);
	tui->frame.stand_in = stand_in_create(&tui->frame, quit_amid_work, tui);
	stand_in_tell(tui->frame.stand_in, BUSY_LOADING, printable);
	return tui;
}

void loop_end(struct frame *frame)
{
	g_clear_pointer(&frame->stand_in, stand_in_destroy);
	give_terminal_back(frame);
	g_ptr_array_set_size(frame->closed, 0);
	g_ptr_array_set_size(frame->screens, 0);
}

void tui_destroy(struct tui *tui)
{
	if (!tui)
		return;
	loop_end(&tui->frame);
	g_ptr_array_unref(tui->frame.closed);
	g_ptr_array_unref(tui->frame.screens);
	g_queue_clear(&tui->frame.typed);
	g_string_free(tui->frame.search, TRUE);
	g_free(tui->frame.message);
	g_free(tui);
}

void loop_add_first_screen(struct frame *frame, const struct tui_options *options)
{
	g_ptr_array_add(frame->screens,
			(options->report.keys.count ? report_screen_create : owners_screen_create)(
				frame->browser, &options->report, &options->order));
}

bool loop_draw(struct frame *frame, GError **error)
{
	stand_in_tell(frame->stand_in, BUSY_CHANGING, NULL);
	g_ptr_array_set_size(frame->closed, 0);
	bool ok = screen_refresh(frame_screen(frame), error);

	stand_in_tell(frame->stand_in, BUSY_NOT, NULL);
	if (ok)
		frame_draw(frame);
	return ok;
}

u32 loop_next_key(struct frame *frame, int milliseconds)
{
	if (!g_queue_is_empty(&frame->typed))
		return GPOINTER_TO_UINT(g_queue_pop_head(&frame->typed));
	return terminal_read_key(frame->terminal, milliseconds);
}

bool loop_key_quits(const struct frame *frame, u32 key)
{
	return key == PRESS_HANG_UP || (key == 'q' && !frame->is_typing);
}

void loop_obey(struct frame *frame, u32 key)
{
	if (key == PRESS_NOTHING)
		return;
	if (keys_need_session(frame, key))
		stand_in_tell(frame->stand_in, BUSY_CHANGING, NULL);
	keys_handle(frame, key);
}
