// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions and lines that touch a member, or that make up a row of the report. */
#include "util/tui/screen.h"
#include "util/view/users_view.h"

struct users_screen {
	struct screen screen;
	struct histogram *users;
	bool frees_users;
};

static struct table *build(struct screen *screen, GError **error)
{
	return view_users(((struct users_screen *)screen)->users, screen->browser->metric,
			  screen->title);
}

static struct screen *enter(struct screen *screen, const struct row *row, GError **error)
{
	const struct histogram_row *user = row->item;

	return code_screen_at(screen->browser, user->hottest, error);
}

static struct type *subject(struct screen *screen, const struct row *row, char **member)
{
	const struct histogram_row *user = row->item;

	if (screen->type)
		return NULL;
	return target_subject(screen->browser->session, &user->hottest->target, member);
}

static const char *function(struct screen *screen, const struct row *row)
{
	return session_symbol(screen->browser->session,
			      ((const struct histogram_row *)row->item)->hottest);
}

static void deinit(struct screen *base)
{
	struct users_screen *screen = (struct users_screen *)base;

	if (screen->frees_users)
		histogram_destroy(screen->users);
}

struct screen *users_screen_create(struct browser *browser, const char *title, struct type *type,
				   struct histogram *users, bool frees_users)
{
	static const struct screen_ops ops = {
		.hints = "Enter code  Esc back  / search  C its callers",
		.build = build,
		.enter = enter,
		.subject = subject,
		.function = function,
		.deinit = deinit,
	};
	struct users_screen *screen = screen_create(sizeof(*screen), &ops, browser, title);

	screen->screen.type = type;
	screen->users = users;
	screen->frees_users = frees_users;
	return &screen->screen;
}
