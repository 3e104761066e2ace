// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/progress.h"

#include <stdio.h>
#include <unistd.h>

#define FIRST_DRAW_US 250000
#define REDRAW_US 100000
#define BAR_WIDTH 30

struct progress {
	GMutex lock;
	const char *title;
	u64 done, total;
	gint64 next_draw;
	bool on_terminal, drawn;
};

struct progress *progress_create(const char *title, u64 total)
{
	struct progress *progress = g_new0(struct progress, 1);

	g_mutex_init(&progress->lock);
	progress->title = title;
	progress->total = MAX(total, 1);
	progress->next_draw = g_get_monotonic_time() + FIRST_DRAW_US;
	progress->on_terminal = isatty(STDERR_FILENO);
	return progress;
}

void progress_destroy(struct progress *progress)
{
	if (!progress)
		return;
	if (progress->drawn)
		fputs("\033[K", stderr);
	g_mutex_clear(&progress->lock);
	g_free(progress);
}

static void draw(struct progress *progress)
{
	double share = MIN(1.0, (double)progress->done / progress->total);
	g_autofree char *bar = g_strnfill(share * BAR_WIDTH, '#');

	fprintf(stderr, "%s [%-*s] %3.0f%%\033[K\r", progress->title, BAR_WIDTH, bar, 100 * share);
	progress->drawn = true;
}

void progress_advance(struct progress *progress, u64 amount)
{
	if (!progress || !progress->on_terminal)
		return;
	g_mutex_lock(&progress->lock);
	gint64 now = g_get_monotonic_time();

	progress->done += amount;
	if (now >= progress->next_draw) {
		progress->next_draw = now + REDRAW_US;
		draw(progress);
	}
	g_mutex_unlock(&progress->lock);
}
