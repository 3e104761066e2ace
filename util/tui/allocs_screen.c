// SPDX-License-Identifier: GPL-2.0-or-later
/* Where objects were allocated. */
#include "util/heap/alloc_site.h"
#include "util/tui/screen.h"
#include "util/view/allocs_view.h"

static struct table *build(struct screen *screen, GError **error)
{
	return view_allocs(screen->browser->session,
			   &(struct allocs_options){ .type = screen->type }, error);
}

static bool leads_to(const struct alloc_stack *stack, const struct alloc_site *site)
{
	for (guint i = 0; i < stack->trails->len; i++) {
		if (g_array_index(stack->trails, struct alloc_trail, i).site == site)
			return true;
	}
	return false;
}

/* A site is known by its line. Any stack that leads to it has a call there. */
static struct screen *enter(struct screen *screen, const struct row *row, GError **error)
{
	struct session *session = screen->browser->session;
	const struct alloc_site *site = row->item;
	struct alloc_stack *stack;
	GHashTableIter stacks;

	g_hash_table_iter_init(&stacks, session->allocs->stacks);
	while (g_hash_table_iter_next(&stacks, (void **)&stack, NULL)) {
		for (u32 i = 0, depth = leads_to(stack, site) ? stack->depth : 0; i < depth; i++) {
			struct code_address frame = stack->frames[i];

			if (session_frame_name(session, frame) == site->name)
				return code_screen_at_address(screen->browser, frame.image,
							      frame.address - 1, error);
		}
	}
	error_set(error, "cannot show the code: the stack of these allocations is not known");
	return NULL;
}

static struct type *subject(struct screen *screen, const struct row *row, char **member)
{
	struct type *type = ((const struct alloc_site *)row->item)->type;

	return type && type_is_record(type) ? type : NULL;
}

struct screen *allocs_screen_create(struct browser *browser, struct type *type, const char *member)
{
	static const struct screen_ops ops = {
		.hints = "Enter code  t layout  o order  A all types",
		.ignores_settings = true,
		.build = build,
		.enter = enter,
		.subject = subject,
	};
	struct screen *screen = screen_create(sizeof(*screen), &ops, browser, "allocations");

	screen_set_type(screen, type, allocs_screen_create);
	return screen;
}
