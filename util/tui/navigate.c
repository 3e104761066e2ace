// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/navigate.h"

#include "util/report/hottest_records.h"
#include "util/tui/stand_in.h"

/* False too if the user does not wait for it. */
static bool build(struct frame *frame, struct screen *screen, GError **error)
{
	enum busy before = stand_in_tell(frame->stand_in, BUSY_OPENING, screen->title);
	bool ok = screen_refresh(screen, error);

	return stand_in_tell(frame->stand_in, before, NULL) == BUSY_OPENING && ok;
}

static void close_top(struct frame *frame)
{
	g_ptr_array_add(frame->closed,
			g_ptr_array_steal_index(frame->screens, frame->screens->len - 1));
}

/* Show @screen, which may be NULL, above the first @depth of the others. */
static void show_at(struct frame *frame, guint depth, struct screen *screen, GError **error)
{
	if (screen)
		screen->opening_key =
			depth < frame->screens->len
				? ((struct screen *)frame->screens->pdata[depth])->opening_key
				: frame->key;
	if (!screen || !build(frame, screen, error)) {
		screen_destroy(screen);
		return;
	}
	while (frame->screens->len > depth)
		close_top(frame);
	g_ptr_array_add(frame->screens, screen);
}

void navigate_to(struct frame *frame, struct screen *screen, GError **error)
{
	show_at(frame, frame->screens->len, screen, error);
}

void navigate_back(struct frame *frame, GError **error)
{
	if (frame->screens->len > 1)
		close_top(frame);
	else
		error_set(error, "this is the first screen; q quits");
}

void navigate_down(struct frame *frame, GError **error)
{
	struct screen *screen = frame_screen(frame);
	const struct row *row = list_row(&screen->list);

	if (row && row->item && screen->ops->enter)
		navigate_to(frame, screen->ops->enter(screen, row, error), error);
}

void navigate_behind(struct frame *frame, GError **error)
{
	struct screen *screen = frame_screen(frame);
	const struct row *row = list_row(&screen->list);

	if (row && row->item && screen->ops->behind)
		navigate_to(frame, screen->ops->behind(screen, row, error), error);
	else
		error_set(error, "move to a member in a layout first");
}

/* The row under the cursor says which type is meant, else the screen, else the one below it. */
static struct type *current_type(const struct frame *frame, char **member)
{
	const struct screen *top = frame_screen(frame);

	for (guint i = frame->screens->len; i--;) {
		struct screen *screen = frame->screens->pdata[i];
		const struct row *row = screen->is_stale ? NULL : list_row(&screen->list);
		struct type *type = row && row->item && screen->ops->subject
					    ? screen->ops->subject(screen, row, member)
					    : NULL;

		if (type && (!top->type || top == screen || top->type == type))
			return type;
		g_clear_pointer(member, g_free);
		if (screen->create || screen->ops->is_overview)
			return top->type ?: screen->type;
	}
	return top->type;
}

void navigate_to_type(struct frame *frame, type_screen_create *create, GError **error)
{
	const struct screen *top = frame_screen(frame);
	g_autofree char *member = NULL;
	struct type *type = current_type(frame, &member);

	if (!type)
		error_set(error, "move to a struct or union first");
	else if (top->create != create || top->type != type)
		navigate_to(frame, create(frame->browser, type, member), error);
}

void navigate_to_data(struct frame *frame, owner_screen_maker *of_owner,
		      type_screen_create *of_type, GError **error)
{
	struct screen *screen = frame_screen(frame);
	const struct row *row = list_row(&screen->list);
	const char *owner =
		row && row->item && screen->ops->owner ? screen->ops->owner(screen, row) : NULL;

	if (owner)
		navigate_to(frame, of_owner(frame->browser, owner), error);
	else
		navigate_to_type(frame, of_type, error);
}

void navigate_to_types(struct frame *frame, GError **error)
{
	navigate_to(frame,
		    report_screen_create(frame->browser, &(struct report_options){ 0 },
					 &(struct histogram_order){ 0 }),
		    error);
}

void navigate_to_function_callers(struct frame *frame, GError **error)
{
	struct screen *screen = frame_screen(frame);
	const struct row *row = list_row(&screen->list);
	const char *name = row && row->item && screen->ops->function
				   ? screen->ops->function(screen, row)
				   : NULL;

	if (name)
		navigate_to(frame, callers_screen_create(frame->browser, NULL, name), error);
	else
		error_set(error, "move to a function first");
}

static struct type *neighbour_type(struct browser *browser, struct type *type, int step)
{
	struct histogram_order order = { .metric = browser->metric };
	g_autoptr(GPtrArray) types = browser->named_types
					     ? g_ptr_array_ref(browser->named_types)
					     : hottest_records(browser->session, &order);
	guint index;

	if (!g_ptr_array_find(types, type, &index))
		return types->len ? types->pdata[0] : NULL;
	return index + step < types->len ? types->pdata[index + step] : NULL;
}

/* The nearest screen that has neighbours gives way to one, and those above it go. */
void navigate_sideways(struct frame *frame, int step, GError **error)
{
	for (guint i = frame->screens->len; i--;) {
		struct screen *screen = frame->screens->pdata[i];

		if (screen->ops->step && screen == frame_screen(frame)) {
			show_at(frame, i, screen->ops->step(screen, step, error), error);
			return;
		}
		if (!screen->create)
			continue;
		struct type *type = neighbour_type(frame->browser, screen->type, step);

		if (type)
			show_at(frame, i, screen->create(frame->browser, type, NULL), error);
		else
			error_set(error, "this is the %s type", step > 0 ? "last" : "first");
		return;
	}
}

void navigate_aside(struct frame *frame, struct screen *aside, GError **error)
{
	if (frame_screen(frame)->ops == aside->ops) {
		screen_destroy(aside);
		navigate_back(frame, error);
	} else {
		navigate_to(frame, aside, error);
	}
}
