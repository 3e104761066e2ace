// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/screen.h"

#include "util/base/hash.h"
#include "util/base/text.h"
#include "util/view/cells.h"

void *screen_create(size_t size, const struct screen_ops *ops, struct browser *browser,
		    const char *title)
{
	struct screen *screen = g_malloc0(size);

	*screen = (struct screen){ ops, browser, text_printable(title), .is_stale = true };
	list_init(&screen->list);
	return screen;
}

void screen_destroy(struct screen *screen)
{
	if (!screen)
		return;
	list_deinit(&screen->list);
	if (screen->ops->forget)
		screen->ops->forget(screen);
	if (screen->ops->deinit)
		screen->ops->deinit(screen);
	g_free(screen->title);
	g_free(screen);
}

void screen_add_to_title(struct screen *screen, const char *subject)
{
	g_autofree char *name = text_printable(subject);
	g_autofree char *kind = screen->title;

	screen->title = g_strconcat(kind, *kind ? ": " : "", name, NULL);
}

void screen_set_type(struct screen *screen, struct type *type, type_screen_create *create)
{
	if (!type)
		return;
	screen_add_to_title(screen, type_display_name(type));
	screen->type = type;
	screen->create = create;
}

bool screen_refresh(struct screen *screen, GError **error)
{
	bool is_new = !screen->list.table || !screen->list.table->rows->len;

	if (!screen->is_stale)
		return true;
	struct table *table = screen->ops->build(screen, error);

	if (!table)
		return false;
	screen->is_stale = false;
	list_set_table(&screen->list, table);
	if (!is_new)
		return true;
	const struct row *first = screen->ops->first_row ? screen->ops->first_row(screen) : NULL;

	if (first)
		list_select(&screen->list, first);
	else
		list_select_hottest(&screen->list);
	return true;
}

void screen_forget(struct screen *screen)
{
	if (!screen->ops->forget)
		return;
	if (!screen->is_stale)
		list_hold_place(&screen->list);
	screen->ops->forget(screen);
	screen->is_stale = true;
}

const void *identify_by_keys(const struct row *row)
{
	const struct histogram_row *item = row->item;
	u64 hash = item->key_count;

	for (u32 i = 0; i < item->key_count; i++)
		hash = hash_mix(hash_mix(hash, (uintptr_t)item->values[i].text),
				item->values[i].number);
	return GSIZE_TO_POINTER(hash);
}

struct type *target_subject(struct session *session, struct target *target, char **member)
{
	if (!target->type || !type_is_record(target->type))
		return NULL;
	const char *path = session_member(session, target);

	/* Where a union is not settled, its first arm stands for all. */
	*member = *path ? g_strndup(path, strcspn(path, "|")) : NULL;
	return target->type;
}

void browser_init(struct browser *browser)
{
	browser->summary = summary_create(browser->session);
	browser->owner_uses = owner_uses_create(browser->session);
	browser->listings =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)listing_destroy);
}

void browser_deinit(struct browser *browser)
{
	g_clear_pointer(&browser->ranking, g_ptr_array_unref);
	g_clear_pointer(&browser->listings, g_hash_table_unref);
	g_clear_pointer(&browser->owner_uses, histogram_destroy);
	g_clear_pointer(&browser->summary, summary_destroy);
}

const struct analyses *browser_analyses(struct browser *browser)
{
	if (!browser->analyses->advisor)
		analyses_update(browser->analyses);
	return browser->analyses;
}

struct listing *browser_listing(struct browser *browser, const struct function *function)
{
	if (!g_hash_table_contains(browser->listings, function))
		g_hash_table_insert(browser->listings, (void *)function,
				    listing_create(browser->session, function));
	return g_hash_table_lookup(browser->listings, function);
}
