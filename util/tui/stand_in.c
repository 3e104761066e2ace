// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/stand_in.h"

#include <poll.h>

#include "util/tui/keys.h"

/* Shorter work only delays a key, and work up to the second limit is not worth a flicker. */
#define PATIENCE_US 30000
#define QUIET_US 150000
#define REDRAW_MS 50

struct stand_in {
	struct frame *frame;
	void (*quit)(void *context);
	void *context;
	GThread *thread;

	GMutex lock; /* for what follows; and unless @busy is BUSY_NOT, for the terminal */
	GCond has_changed;
	enum busy busy;
	char *title;
	gint64 since;
	bool is_waiting_shown, is_over;
};

/* It may be a letter of a search, and it must not overtake the key that saves. */
static bool must_q_wait(struct stand_in *stand_in)
{
	struct frame *frame = stand_in->frame;

	return g_atomic_int_get(&frame->is_typing) ||
	       g_queue_find(&frame->typed, GUINT_TO_POINTER('/')) ||
	       g_queue_find(&frame->typed, GUINT_TO_POINTER('W'));
}

static void take_key(struct stand_in *stand_in, u32 key)
{
	struct frame *frame = stand_in->frame;
	bool is_next = g_queue_is_empty(&frame->typed);

	if (key == PRESS_HANG_UP || (key == 'q' && !must_q_wait(stand_in)))
		stand_in->quit(stand_in->context);
	else if (is_next && stand_in->busy == BUSY_OPENING && stand_in->is_waiting_shown &&
		 keys_go_back(key))
		stand_in->busy = BUSY_BEHIND;
	else if (is_next && stand_in->busy == BUSY_BEHIND && !keys_need_session(frame, key))
		keys_handle(frame, key);
	else
		g_queue_push_tail(&frame->typed, GUINT_TO_POINTER(key));
}

static void draw(struct stand_in *stand_in)
{
	struct frame *frame = stand_in->frame;
	bool is_slow = g_get_monotonic_time() - stand_in->since >= QUIET_US;
	bool is_awaited = stand_in->title || !g_queue_is_empty(&frame->typed);

	if (stand_in->busy == BUSY_BEHIND) {
		if (is_slow && is_awaited && !frame->is_typing && !frame->message)
			frame_draw_behind_work(frame);
		else
			frame_draw(frame);
	} else if (is_slow && stand_in->busy == BUSY_CHANGING) {
		frame_draw_working(frame->terminal);
	} else if (is_slow) {
		frame_draw_waiting(frame->terminal, stand_in->title,
				   stand_in->busy == BUSY_OPENING ? "Esc to go back, q to quit"
								  : "q to quit");
		stand_in->is_waiting_shown = true;
	}
}

static void serve(struct stand_in *stand_in)
{
	struct terminal *terminal = stand_in->frame->terminal;
	struct pollfd keyboard = { .fd = terminal_keyboard(terminal), .events = POLLIN };

	for (u32 key; (key = terminal_read_key(terminal, 0)) != PRESS_TIME_OUT;) {
		if (key != PRESS_NOTHING)
			take_key(stand_in, key);
	}
	draw(stand_in);
	g_mutex_unlock(&stand_in->lock);
	poll(&keyboard, 1, REDRAW_MS);
	g_mutex_lock(&stand_in->lock);
}

static void *run(void *context)
{
	struct stand_in *stand_in = context;

	g_mutex_lock(&stand_in->lock);
	while (!stand_in->is_over) {
		gint64 due = stand_in->since + PATIENCE_US;

		if (stand_in->busy == BUSY_NOT)
			g_cond_wait(&stand_in->has_changed, &stand_in->lock);
		else if (g_get_monotonic_time() < due)
			g_cond_wait_until(&stand_in->has_changed, &stand_in->lock, due);
		else
			serve(stand_in);
	}
	g_mutex_unlock(&stand_in->lock);
	return NULL;
}

struct stand_in *stand_in_create(struct frame *frame, void (*quit)(void *context), void *context)
{
	struct stand_in *stand_in = g_new(struct stand_in, 1);

	*stand_in = (struct stand_in){ frame, quit, context };
	g_mutex_init(&stand_in->lock);
	g_cond_init(&stand_in->has_changed);
	stand_in->thread = g_thread_new("stand-in", run, stand_in);
	return stand_in;
}

void stand_in_destroy(struct stand_in *stand_in)
{
	if (!stand_in)
		return;
	g_mutex_lock(&stand_in->lock);
	stand_in->is_over = true;
	g_cond_signal(&stand_in->has_changed);
	g_mutex_unlock(&stand_in->lock);
	g_thread_join(stand_in->thread);
	g_cond_clear(&stand_in->has_changed);
	g_mutex_clear(&stand_in->lock);
	g_free(stand_in->title);
	g_free(stand_in);
}

enum busy stand_in_tell(struct stand_in *stand_in, enum busy busy, const char *title)
{
	if (g_thread_self() == stand_in->thread)
		return busy;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&stand_in->lock);
	enum busy before = stand_in->busy;

	if (before == BUSY_NOT)
		stand_in->since = g_get_monotonic_time();
	stand_in->busy = busy;
	stand_in->is_waiting_shown = false;
	g_free(stand_in->title);
	stand_in->title = g_strdup(title);
	g_cond_signal(&stand_in->has_changed);
	return before;
}
