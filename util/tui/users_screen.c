// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions and lines that touch a member, or that make up a row of the report. */
#include "util/tui/screen.h"
#include "util/view/users_view.h"

struct users_screen {
	struct screen screen;
	struct screen *parent;
	const void *identity; /* of its row there */
	struct histogram *users, *made;
};

static bool find_users_again(struct users_screen *screen, GError **error)
{
	struct screen *parent = screen->parent;

	if (!screen_refresh(parent, error))
		return false;
	const struct row *row = list_row_of(&parent->list, screen->identity);

	g_clear_pointer(&screen->made, histogram_destroy);
	screen->users = row ? parent->ops->users(parent, row, &screen->made) : NULL;
	if (!screen->users)
		screen->users = screen->made =
			histogram_create(parent->browser->session, &(struct sort_keys){ 0 });
	return true;
}

static struct table *build(struct screen *base, GError **error)
{
	struct users_screen *screen = (struct users_screen *)base;

	/* What the parent has only lent may be gone, if it was built for another metric. */
	if ((!screen->made || screen->parent->is_stale) && !find_users_again(screen, error))
		return NULL;
	return view_users(screen->users, base->browser->metric, base->title);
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

static void forget(struct screen *base)
{
	struct users_screen *screen = (struct users_screen *)base;

	g_clear_pointer(&screen->made, histogram_destroy);
	screen->users = NULL;
}

struct screen *users_screen_create(struct screen *parent, const struct row *row, const char *title)
{
	static const struct screen_ops ops = {
		.hints = "Enter code  Esc back  / search  C its callers",
		.build = build,
		.enter = enter,
		.subject = subject,
		.function = function,
		.forget = forget,
	};
	struct users_screen *screen = screen_create(sizeof(*screen), &ops, parent->browser, title);

	screen->screen.type = parent->type;
	screen->screen.list.outline.identify = identify_by_keys;
	screen->parent = parent;
	screen->identity = outline_identity(&parent->list.outline, row);
	screen->users = parent->ops->users(parent, row, &screen->made);
	return &screen->screen;
}
