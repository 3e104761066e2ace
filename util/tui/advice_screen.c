// SPDX-License-Identifier: GPL-2.0-or-later
/* A better order for one type's members, or the types that have most to gain from one. */
#include "util/advise/patch.h"
#include "util/tui/screen.h"
#include "util/view/advice_views.h"

/* The browser waits while the sources are checked. */
#define MAX_SOURCE_BYTES (32 << 20)

struct advice_screen {
	struct screen screen;
	struct advice *advice;
	char *patch; /* or why there is none; NULL until it is needed */
};

static void add_code(struct table *table, const char *code)
{
	g_auto(GStrv) lines = g_strsplit(code, "\n", -1);

	table_add_foot(table, cell_text(table, STYLE_PLAIN, ""));
	for (char **line = lines; *line && (**line || line[1]); line++) {
		g_autoptr(GString) text = g_string_new(*line);

		g_string_replace(text, "\t", "    ", 0);
		table_add_foot(table, cell_with_source(table, STYLE_PLAIN, "", text->str));
	}
}

static char *offer_patch(const struct advice *advice)
{
	g_autoptr(source_trees_t) trees = source_trees_create(MAX_SOURCE_BYTES);
	g_autoptr(GError) error = NULL;
	g_autoptr(patch_t) patch =
		patch_create(advice, trees, &(struct patch_options){ 0 }, &error);

	return patch ? patch_text(patch) : g_strdup(error->message);
}

static struct table *build(struct screen *base, GError **error)
{
	struct advice_screen *screen = (struct advice_screen *)base;
	struct browser *browser = base->browser;
	struct advisor *advisor = browser_analyses(browser)->advisor;

	if (!base->type) {
		browser->ranking = browser->ranking ?: advisor_rank(advisor);
		return view_advice_ranking(advisor, browser->ranking, FOR_PEOPLE);
	}
	screen->advice = screen->advice ?: advice_create(advisor, base->type);
	struct table *table = view_advice(screen->advice, FOR_PEOPLE);

	if (screen->advice->verdict == VERDICT_REORDER) {
		screen->patch = screen->patch ?: offer_patch(screen->advice);
		add_code(table, screen->patch);
	}
	if (screen->advice->code)
		add_code(table, screen->advice->code);
	return table;
}

static struct type *subject(struct screen *screen, const struct row *row, char **member)
{
	if (!screen->type)
		return (struct type *)row->item;
	*member = g_strdup(((const struct advised_member *)row->item)->member->name);
	return screen->type;
}

static struct screen *enter(struct screen *screen, const struct row *row, GError **error)
{
	g_autofree char *member = NULL;
	struct type *type = subject(screen, row, &member);

	return (screen->type ? layout_screen_create : advice_screen_create)(screen->browser, type,
									    member);
}

static void deinit(struct screen *screen)
{
	advice_destroy(((struct advice_screen *)screen)->advice);
	g_free(((struct advice_screen *)screen)->patch);
}

struct screen *advice_screen_create(struct browser *browser, struct type *type, const char *member)
{
	static const struct screen_ops ops = {
		.hints = "Enter open  End definition  R all types  < > type",
		.ignores_settings = true,
		.build = build,
		.enter = enter,
		.subject = subject,
		.deinit = deinit,
	};
	struct screen *screen =
		screen_create(sizeof(struct advice_screen), &ops, browser, "advice");

	screen_set_type(screen, type, advice_screen_create);
	return screen;
}
