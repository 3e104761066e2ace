// SPDX-License-Identifier: GPL-2.0-or-later
/* A function's source and instructions, with the member beside each access. */
#include <float.h>

#include "util/tui/screen.h"
#include "util/view/cells.h"

#define PLACE_COLUMN 1

struct code_screen {
	struct screen screen;
	const struct function *function;
	struct listing *listing;
	const struct site *site; /* to open on, or NULL */
	GPtrArray *siblings;	 /* the functions that < and > step through, or NULL */
	guint index;		 /* among them */
};

static struct table *build(struct screen *base, GError **error)
{
	struct code_screen *screen = (struct code_screen *)base;
	struct browser *browser = base->browser;
	struct listing_options options = { .metric = browser->metric };

	screen->listing = browser_listing(browser, screen->function);
	if (browser->hides_cold && screen->listing->totals[browser->metric->counter])
		options.percent_limit = DBL_MIN;
	struct table *table = view_listing(screen->listing, &options);

	/* It speaks of an option of the command line. */
	g_array_set_size(table->foot, 0);
	return table;
}

/* The hottest row of the instruction at or before @address. */
static const struct row *row_at(const struct table *table, u64 address)
{
	const struct row *best = NULL;

	for (guint i = 0; i < table->rows->len; i++) {
		const struct row *row = table->rows->pdata[i];
		const struct listing_entry *entry = row->item;

		if (entry && entry->instruction->address <= address &&
		    (!best || best->item != entry || row->heat >= best->heat))
			best = row;
	}
	return best;
}

static bool is_same_access(const struct listing_entry *a, const struct listing_entry *b)
{
	return a->target.type && a->target.type == b->target.type &&
	       a->target.access->span.offset == b->target.access->span.offset &&
	       a->line.path == b->line.path && a->line.number == b->line.number;
}

/* The site is the hottest by weight. By another metric, a copy of its access may be hotter. */
static const struct row *first_row(struct screen *base)
{
	const struct site *site = ((struct code_screen *)base)->site;
	const struct table *table = base->list.table;
	const struct row *best = site ? row_at(table, site->address) : NULL;

	for (guint i = 0; best && i < table->rows->len; i++) {
		const struct row *row = table->rows->pdata[i];

		if (row->heat > best->heat && is_same_access(row->item, best->item))
			best = row;
	}
	return best;
}

/* A row without a place in the code has samples that are not its instruction's. */
static bool is_stray(const struct row *row)
{
	return row->cells[PLACE_COLUMN].kind == CELL_EMPTY;
}

static const void *identify(const struct row *row)
{
	return (const u8 *)((const struct listing_entry *)row->item)->instruction + is_stray(row);
}

static void forget(struct screen *screen)
{
	((struct code_screen *)screen)->listing = NULL;
}

static struct type *subject(struct screen *screen, const struct row *row, char **member)
{
	struct target target = ((const struct listing_entry *)row->item)->target;

	if (is_stray(row))
		return NULL;
	return target_subject(screen->browser->session, &target, member);
}

static const char *function_name(struct screen *screen, const struct row *row)
{
	return ((struct code_screen *)screen)->listing->name;
}

static struct screen *follow(struct code_screen *screen, u64 address, GError **error)
{
	struct browser *browser = screen->screen.browser;
	const struct row *row = row_at(screen->screen.list.table, address);

	if (!function_instruction_at(screen->function, address))
		return code_screen_at_address(browser, screen->function->image, address, error);
	if (row && ((const struct listing_entry *)row->item)->instruction->address == address)
		list_select(&screen->screen.list, row);
	else
		error_set(error, "it jumps to cold code, which f shows again");
	return NULL;
}

static struct screen *enter(struct screen *screen, const struct row *row, GError **error)
{
	const struct listing_entry *entry = row->item;
	g_autofree char *member = NULL;
	struct type *type = subject(screen, row, &member);

	if (type)
		return layout_screen_create(screen->browser, type, member);
	if (entry->instruction->target)
		return follow((struct code_screen *)screen, entry->instruction->target, error);
	error_set(error, "this touches no known struct or union");
	return NULL;
}

static struct screen *step(struct screen *base, int direction, GError **error)
{
	struct code_screen *screen = (struct code_screen *)base;

	if (screen->index + direction < screen->siblings->len)
		return code_screen_among(base->browser, screen->siblings,
					 screen->index + direction);
	error_set(error, "this is the %s function of that name", direction > 0 ? "last" : "first");
	return NULL;
}

#define CODE_OPS                                                                                   \
	.keeps_order = true, .build = build, .first_row = first_row, .enter = enter,               \
	.subject = subject, .function = function_name, .forget = forget

static struct code_screen *create(struct browser *browser, const struct function *function)
{
	static const struct screen_ops ops = {
		CODE_OPS,
		.hints = "Enter type  Tab hot  f hide cold  Esc back",
	};
	const char *name = session_symbol_at(browser->session, function->image, function->entry);
	g_autofree char *title = g_strndup(name, function_display_length(name));
	struct code_screen *screen = screen_create(sizeof(*screen), &ops, browser, title);

	screen->function = function;
	screen->screen.list.outline.identify = identify;
	return screen;
}

struct screen *code_screen_at(struct browser *browser, struct site *site, GError **error)
{
	if (!site->function) {
		const char *reason = reason_name(site->target.access->reason);

		error_set(error, "cannot show the code: %s",
			  *reason ? reason : "the samples were not caused by an instruction");
		return NULL;
	}
	struct code_screen *screen = create(browser, site->function);

	screen->site = site;
	return &screen->screen;
}

struct screen *code_screen_at_address(struct browser *browser, struct image *image, u64 address,
				      GError **error)
{
	return code_screen_at(browser, session_site_at(browser->session, image, address), error);
}

struct screen *code_screen_among(struct browser *browser, GPtrArray *functions, guint index)
{
	static const struct screen_ops ops = {
		CODE_OPS,
		.hints = "Enter type  Tab hot  < > namesakes  f hide cold",
		.step = step,
	};
	struct code_screen *screen = create(browser, functions->pdata[index]);

	if (functions->len > 1)
		screen->screen.ops = &ops;
	screen->siblings = functions;
	screen->index = index;
	return &screen->screen;
}
