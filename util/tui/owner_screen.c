// SPDX-License-Identifier: GPL-2.0-or-later
/* The ranking of owners, and one owner's paths, types and code. */
#include "util/tui/screen.h"
#include "util/view/owner_cells.h"
#include "util/view/owner_view.h"

struct ranking_screen {
	struct screen screen;
	struct report_options options;
	struct histogram_order order;
	struct histogram *histogram;
};

struct owner_screen {
	struct screen screen;
	struct key_value values[OWNER_VALUE_COUNT];
	GArray *parts[ASPECT_COUNT];
};

static struct screen *owner_screen_create(struct browser *browser, const struct key_value *values);

static struct type *subject_of_owner(struct browser *browser, const struct key_value *values,
				     char **member)
{
	struct owner_use use = owner_use_of(browser->owner_uses, values, browser->metric);
	struct type *record = owner_record(&use);

	if (record && use.target->owner.record)
		*member = owner_member_names(&use.target->owner);
	else if (record)
		target_subject(browser->session, (struct target *)use.target, member);
	return record;
}

static const char *name_or_null(const struct key_value *values)
{
	return *values[OWNER_VALUE_NAME].text ? values[OWNER_VALUE_NAME].text : NULL;
}

static void free_parts(struct screen *base)
{
	struct owner_screen *screen = (struct owner_screen *)base;

	for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
		g_clear_pointer(&screen->parts[aspect], g_array_unref);
}

static struct table *build_owner(struct screen *base, GError **error)
{
	struct owner_screen *screen = (struct owner_screen *)base;
	struct browser *browser = base->browser;

	free_parts(base);
	for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
		screen->parts[aspect] =
			owner_parts(browser->owner_uses, screen->values, browser->metric, aspect);
	return view_owner(browser->owner_uses, histogram_row(browser->owner_uses, screen->values),
			  browser->metric, screen->parts);
}

/* Parts are made anew for each metric. */
static const void *identify_part(const struct row *row)
{
	return GSIZE_TO_POINTER(owner_part_hash(row->item));
}

/* Each aspect has a rule above it, and at most one row that sums others. */
static const void *identify_heading(const struct table *table, const struct row *row)
{
	gsize rules = 0;

	for (guint i = 0; table->rows->pdata[i] != row; i++)
		rules += ((const struct row *)table->rows->pdata[i])->kind == ROW_RULE;
	return GSIZE_TO_POINTER(2 * rules + (row->kind == ROW_RULE));
}

static const struct row *first_part(struct screen *screen)
{
	const GPtrArray *rows = screen->list.table->rows;

	return rows->len > 1 ? rows->pdata[1] : NULL;
}

static struct type *subject_of_part(struct screen *screen, const struct row *row, char **member)
{
	const struct owner_part *part = row->item;

	if (part->aspect == ASPECT_TYPES)
		return target_subject(screen->browser->session, part->target, member);
	return subject_of_owner(screen->browser, ((struct owner_screen *)screen)->values, member);
}

static const char *function_of_part(struct screen *screen, const struct row *row)
{
	const struct owner_part *part = row->item;

	return part->aspect == ASPECT_CODE ? part->names[0] : NULL;
}

static const char *owner_of_part(struct screen *screen, const struct row *row)
{
	const struct owner_part *part = row->item;

	return part->aspect == ASPECT_TYPES ? NULL
					    : name_or_null(((struct owner_screen *)screen)->values);
}

static struct screen *enter_part(struct screen *screen, const struct row *row, GError **error)
{
	const struct owner_part *part = row->item;
	g_autofree char *member = NULL;
	struct type *type =
		part->aspect == ASPECT_TYPES ? subject_of_part(screen, row, &member) : NULL;

	if (type)
		return layout_screen_create(screen->browser, type, member);
	if (part->aspect == ASPECT_CODE && part->names[0] != part->names[2])
		return code_screen_at_address(screen->browser, part->place.image,
					      part->place.address, error);
	return code_screen_at(screen->browser, part->site, error);
}

static struct screen *step_owner(struct screen *screen, int step, GError **error)
{
	struct browser *browser = screen->browser;
	const struct key_value *own = ((struct owner_screen *)screen)->values;
	struct sort_keys keys = owner_keys();
	g_autoptr(histogram_t) ranking = histogram_of_session(browser->session, &keys);
	guint index = 0;

	histogram_sort(ranking, &(struct histogram_order){ browser->metric });
	g_ptr_array_find(ranking->rows, histogram_row(ranking, own), &index);
	if (index + step >= ranking->rows->len) {
		error_set(error, "this is the %s owner", step > 0 ? "last" : "first");
		return NULL;
	}
	const struct histogram_row *next = ranking->rows->pdata[index + step];

	return owner_screen_create(browser, next->values);
}

static struct screen *owner_screen_create(struct browser *browser, const struct key_value *values)
{
	static const struct screen_ops ops = {
		.hints = "Enter open  t layout  c callers  s sharing  < > owner",
		.keeps_order = true,
		.build = build_owner,
		.first_row = first_part,
		.enter = enter_part,
		.subject = subject_of_part,
		.function = function_of_part,
		.owner = owner_of_part,
		.step = step_owner,
		.forget = free_parts,
	};
	struct owner_screen *screen =
		screen_create(sizeof(*screen), &ops, browser, owner_title(values));

	memcpy(screen->values, values, sizeof(screen->values));
	screen->screen.list.outline.identify_bare = identify_heading;
	screen->screen.list.outline.identify = identify_part;
	outline_set_all_folds(&screen->screen.list.outline, FOLD_CLOSED);
	return &screen->screen;
}

struct screen *owner_screen_named(struct browser *browser, const char *owner)
{
	return owner_screen_create(browser, owner_row_named(browser->owner_uses, owner)->values);
}

static const struct key_value *values_of(const struct row *row)
{
	return ((const struct histogram_row *)row->item)->values;
}

static struct table *build_ranking(struct screen *base, GError **error)
{
	struct ranking_screen *screen = (struct ranking_screen *)base;
	struct browser *browser = base->browser;
	struct report_options options = screen->options;

	screen->histogram = screen->histogram ?: report_histogram(browser->session, &options);
	screen->order.metric = browser->metric;
	options.shows_samples |= browser->metric->counter == COUNTER_SAMPLES;
	struct table *table = view_report(screen->histogram, &options, &screen->order);

	view_add_summary(table, browser->session, browser->summary);
	return table;
}

/* It opens on the first row that is an owner's, and not on "(no access)". */
static const struct row *first_owner(struct screen *screen)
{
	const GPtrArray *rows = screen->list.table->rows;

	for (guint i = 0; i < rows->len; i++) {
		if (name_or_null(values_of(rows->pdata[i])))
			return rows->pdata[i];
	}
	return NULL;
}

static struct screen *enter_owner(struct screen *screen, const struct row *row, GError **error)
{
	return owner_screen_create(screen->browser, values_of(row));
}

static struct type *subject_of_row(struct screen *screen, const struct row *row, char **member)
{
	return subject_of_owner(screen->browser, values_of(row), member);
}

static const char *owner_of_row(struct screen *screen, const struct row *row)
{
	return name_or_null(values_of(row));
}

static void free_ranking(struct screen *screen)
{
	g_clear_pointer(&((struct ranking_screen *)screen)->histogram, histogram_destroy);
}

struct screen *owners_screen_create(struct browser *browser, const struct report_options *options,
				    const struct histogram_order *order)
{
	static const struct screen_ops ops = {
		.hints = "Enter open  t layout  T all types  / search",
		.build = build_ranking,
		.first_row = first_owner,
		.enter = enter_owner,
		.subject = subject_of_row,
		.owner = owner_of_row,
		.forget = free_ranking,
	};
	struct ranking_screen *screen = screen_create(sizeof(*screen), &ops, browser, "owners");

	screen->options = (struct report_options){ owner_keys(), FOR_PEOPLE, .ranks_owners = true,
						   .shows_samples = options->shows_samples };
	screen->order = *order;
	screen->screen.list.outline.identify = identify_by_keys;
	return &screen->screen;
}
