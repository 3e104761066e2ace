// SPDX-License-Identifier: GPL-2.0-or-later
/* Members that fight over a cache line. */
#include "util/tui/screen.h"
#include "util/view/advice_views.h"

#define MEMBER_COLUMN 4

struct sharing_screen {
	struct screen screen;
	const char *owners[2]; /* at most one, and NULL */
};

static struct table *build(struct screen *screen, GError **error)
{
	const char *const *owners = ((struct sharing_screen *)screen)->owners;

	return view_sharing_above(browser_analyses(screen->browser)->sharing, screen->type,
				  *owners ? owners : NULL, FOR_PEOPLE, 0);
}

/* A pair has several rows. */
static const void *identify(const struct row *row)
{
	return row;
}

/* A pair's rows go through the functions of its first side, then those of its second. */
static const struct sharing_user *user_of(struct screen *screen, const struct row *row)
{
	const struct sharing_pair *pair = row->item;
	const GPtrArray *rows = screen->list.table->rows;
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	guint index, side = 0, place = 0;

	g_ptr_array_find((GPtrArray *)rows, row, &index);
	for (const struct row *above = row; index; above = rows->pdata[--index]) {
		if (((const struct row *)rows->pdata[index - 1])->item != pair)
			break;
		side |= above->cells[MEMBER_COLUMN].kind != CELL_EMPTY;
		place += !side;
	}
	const GPtrArray *users = pair->sides[side].users;

	for (guint i = 0; i < users->len; i++) {
		const struct sharing_user *user = users->pdata[i];
		const char *name = session_symbol(screen->browser->session, user->site);

		if (g_ptr_array_find(functions, name, NULL))
			continue;
		if (functions->len == place)
			return user;
		g_ptr_array_add(functions, (char *)name);
	}
	return users->pdata[0];
}

static struct screen *enter(struct screen *screen, const struct row *row, GError **error)
{
	return code_screen_at(screen->browser, user_of(screen, row)->site, error);
}

static struct type *subject(struct screen *screen, const struct row *row, char **member)
{
	return target_subject(screen->browser->session, user_of(screen, row)->target, member);
}

static const char *function(struct screen *screen, const struct row *row)
{
	return session_symbol(screen->browser->session, user_of(screen, row)->site);
}

struct screen *sharing_screen_create(struct browser *browser, struct type *type, const char *member)
{
	static const struct screen_ops ops = {
		.hints = "Enter code  t layout  r advice  S all types",
		.keeps_order = true,
		.ignores_settings = true,
		.build = build,
		.enter = enter,
		.subject = subject,
		.function = function,
	};
	struct screen *screen =
		screen_create(sizeof(struct sharing_screen), &ops, browser, "sharing");

	screen_set_type(screen, type, sharing_screen_create);
	screen->list.outline.identify = identify;
	return screen;
}

struct screen *sharing_screen_of_owner(struct browser *browser, const char *owner)
{
	struct screen *screen = sharing_screen_create(browser, NULL, NULL);

	((struct sharing_screen *)screen)->owners[0] = owner;
	screen_add_to_title(screen, owner);
	return screen;
}
