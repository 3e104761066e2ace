// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/progress.h"

#include <stdio.h>
#include <unistd.h>

#define FIRST_DRAW_US 250000
#define REDRAW_US 100000
#define BAR_WIDTH 30

struct progress {
	const char *title;
	u64 done, total;
	gint64 next_draw;
	bool on_terminal, drawn;
};

static struct {
	GMutex lock;  /* for the bars too */
	GSList *open; /* the latest first */
	bool are_hidden;
} bars;

struct progress *progress_create(const char *title, u64 total)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&bars.lock);
	struct progress *progress = g_new0(struct progress, 1);

	progress->title = title;
	progress->total = MAX(total, 1);
	progress->next_draw = g_get_monotonic_time() + FIRST_DRAW_US;
	progress->on_terminal = bars.are_hidden || isatty(STDERR_FILENO);
	bars.open = g_slist_prepend(bars.open, progress);
	return progress;
}

void progress_destroy(struct progress *progress)
{
	if (!progress)
		return;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&bars.lock);

	if (progress->drawn)
		fputs("\033[K", stderr);
	bars.open = g_slist_remove(bars.open, progress);
	g_free(progress);
}

static char *text_of(const struct progress *progress)
{
	double share = MIN(1.0, (double)progress->done / progress->total);
	g_autofree char *bar = g_strnfill(share * BAR_WIDTH, '#');

	return g_strdup_printf("%s [%-*s] %3.0f%%", progress->title, BAR_WIDTH, bar, 100 * share);
}

void progress_advance(struct progress *progress, u64 amount)
{
	if (!progress || !progress->on_terminal)
		return;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&bars.lock);
	gint64 now = g_get_monotonic_time();

	progress->done += amount;
	if (bars.are_hidden || now < progress->next_draw)
		return;
	g_autofree char *text = text_of(progress);

	fprintf(stderr, "%s\033[K\r", text);
	progress->next_draw = now + REDRAW_US;
	progress->drawn = true;
}

void progress_hide(bool hides)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&bars.lock);

	bars.are_hidden = hides;
}

char **progress_lines(void)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&bars.lock);
	guint count = g_slist_length(bars.open);
	char **lines = g_new0(char *, count + 1);

	for (const GSList *each = bars.open; each; each = each->next)
		lines[--count] = text_of(each->data);
	return lines;
}
