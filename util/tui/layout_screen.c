// SPDX-License-Identifier: GPL-2.0-or-later
/* A type's members with their heat, under the map of its cache lines. */
#include "util/base/hash.h"
#include "util/tui/map_panel.h"
#include "util/tui/screen.h"

/* Nested types can multiply without end, so E and a search stop opening them here. */
#define MAX_UNFOLDED_NODES 5000

struct layout_screen {
	struct screen screen;
	struct layout *layout;
	char *first_member; /* to open on, or NULL */
	const void *first_identity;
	u64 map_offset; /* of the member that the cursor was last on */
};

/* Each metric has a layout of its own, in which this is the same. */
static const void *node_identity(const struct layout_node *node)
{
	u64 hash = 0;

	for (guint i = 0; node && node->alternatives && i < node->alternatives->len; i++)
		hash = hash_mix(hash, (uintptr_t)node_identity(node->alternatives->pdata[i]));
	for (; node; node = node->parent)
		hash = hash_mix(hash_mix(hash, (uintptr_t)node->member), node->offset);
	return GSIZE_TO_POINTER(hash);
}

static const void *identify(const struct row *row)
{
	return node_identity(row->item);
}

static bool has_more(const struct row *row)
{
	const struct layout_node *node = row->item;
	size_t count = 0;

	if (node && node->record && !node->record->is_declaration)
		type_members(node->record, &count);
	return count;
}

static bool is_open(void *context, const struct layout_node *node, bool by_default)
{
	struct layout_screen *screen = context;
	enum fold fold = outline_fold(&screen->screen.list.outline, node_identity(node));

	/* A search expands members without samples too, which must not open them. */
	if (fold == FOLD_NONE)
		return by_default && (node->touched || node->behind_within || !node->member->name);
	return fold == FOLD_OPEN;
}

/* Whether a member of @record, at any depth, has @text in its name. @verdicts is by record. */
static bool has_match(struct type *record, const char *text, GHashTable *verdicts)
{
	void *verdict;
	bool is_found = false;
	size_t count;

	if (!record || !type_is_record(record) || record->is_declaration)
		return false;
	if (g_hash_table_lookup_extended(verdicts, record, NULL, &verdict))
		return verdict;
	const struct member *members = type_members(record, &count);

	g_hash_table_insert(verdicts, record, NULL); /* a damaged type may contain itself */
	for (size_t i = 0; !is_found && i < count; i++)
		is_found = (members[i].name && list_find(members[i].name, text)) ||
			   has_match(type_element(members[i].type), text, verdicts);
	g_hash_table_insert(verdicts, record, GINT_TO_POINTER(is_found));
	return is_found;
}

/* Those that are open, or else that lead to @text. Level by level, so the deepest are left out. */
static void expand_nodes(struct layout_screen *screen, const char *text)
{
	g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
	struct outline *outline = &screen->screen.list.outline;
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	g_ptr_array_add(queue, screen->layout->root);
	for (guint i = 0; i < queue->len; i++) {
		struct layout_node *node = queue->pdata[i];

		if ((text ? has_match(node->record, text, verdicts)
			  : is_open(screen, node, false)) &&
		    (screen->layout->node_count < MAX_UNFOLDED_NODES ||
		     g_hash_table_contains(outline->folds, node_identity(node))))
			layout_expand(screen->layout, node);
		if (node->children)
			g_ptr_array_extend(queue, node->children, NULL, NULL);
	}
}

/* The innermost node below @parent that @path leads through, or NULL. */
static struct layout_node *find_member(struct layout *layout, struct layout_node *parent,
				       const char *path)
{
	layout_expand(layout, parent);
	for (guint i = 0; parent->children && i < parent->children->len; i++) {
		struct layout_node *node = parent->children->pdata[i], *inner;
		g_autofree char *own = node->member ? layout_node_path(node) : NULL;

		if (!own)
			continue;
		if (!node->member->name && (inner = find_member(layout, node, path)))
			return inner;
		if (!node->member->name || !g_str_has_prefix(path, own))
			continue;
		if (!path[strlen(own)])
			return node;
		if (strchr(".[", path[strlen(own)]))
			return find_member(layout, node, path) ?: node;
	}
	return NULL;
}

/* The choice at any depth below @node that is spelled @path, or NULL. */
static struct layout_node *find_choice(struct layout_node *node, const char *path)
{
	g_autofree char *own = node->alternatives ? layout_node_path(node) : NULL;
	struct layout_node *found = g_strcmp0(own, path) ? NULL : node;

	for (guint i = 0; !found && node->children && i < node->children->len; i++)
		found = find_choice(node->children->pdata[i], path);
	return found;
}

/* False if they were open. */
static bool open_parents(struct layout_screen *screen, const struct layout_node *node)
{
	bool was_closed = false;

	while ((node = node->parent)) {
		was_closed |= !is_open(screen, node, false);
		outline_set_fold(&screen->screen.list.outline, node_identity(node), FOLD_OPEN);
	}
	return was_closed;
}

static void list_nodes(const struct layout_node *parent, GPtrArray *nodes)
{
	for (guint i = 0; parent->children && i < parent->children->len; i++) {
		g_ptr_array_add(nodes, parent->children->pdata[i]);
		list_nodes(parent->children->pdata[i], nodes);
	}
}

static const struct layout_node *next_match(struct layout_screen *screen, const char *text,
					    int step)
{
	const struct row *row = list_row(&screen->screen.list);
	g_autoptr(GPtrArray) nodes = g_ptr_array_new();
	guint at = 0;

	expand_nodes(screen, text);
	list_nodes(screen->layout->root, nodes);
	if (row)
		g_ptr_array_find(nodes, row->item, &at);
	at += nodes->len + step;
	for (guint tried = 0; tried < nodes->len; tried++, at += step ?: 1) {
		const struct layout_node *node = nodes->pdata[at % nodes->len];

		if (node->member && node->member->name && list_find(node->member->name, text))
			return node;
	}
	return NULL;
}

static bool uncover(struct screen *base, const char *text, int step)
{
	struct layout_screen *screen = (struct layout_screen *)base;
	const struct layout_node *node = next_match(screen, text, step);

	if (!node)
		return false;
	base->is_stale |= open_parents(screen, node);
	if (!node->touched && base->browser->hides_cold) {
		base->browser->hides_cold = false;
		base->is_stale = true;
	}
	return base->is_stale;
}

static void reveal_first_member(struct layout_screen *screen)
{
	g_autofree char *path = g_steal_pointer(&screen->first_member);
	struct layout_node *node =
		find_choice(screen->layout->root, path)
			?: find_member(screen->layout, screen->layout->root, path);

	if (!node)
		return;
	screen->first_identity = node_identity(node);
	open_parents(screen, node);
}

static struct table *build(struct screen *base, GError **error)
{
	struct layout_screen *screen = (struct layout_screen *)base;
	struct browser *browser = base->browser;
	struct layout_options options = {
		.folds_cold = browser->hides_cold,
		.instances = browser->analyses ? browser->analyses->instances : NULL,
		.is_open = is_open,
		.context = screen,
	};

	if (!screen->layout || screen->layout->metric != browser->metric) {
		layout_destroy(screen->layout);
		screen->layout = layout_create(browser->session, base->type, browser->metric);
	}
	if (screen->first_member)
		reveal_first_member(screen);
	expand_nodes(screen, NULL);
	return view_layout(screen->layout, &options);
}

static const struct row *first_row(struct screen *base)
{
	struct layout_screen *screen = (struct layout_screen *)base;

	return screen->first_identity && list_select_identity(&base->list, screen->first_identity)
		       ? list_row(&base->list)
		       : NULL;
}

static struct type *subject(struct screen *screen, const struct row *row, char **member)
{
	const struct layout_node *node = row->item;

	*member = node->alternatives || (node->member && node->member->name)
			  ? layout_node_path(node)
			  : NULL;
	return screen->type;
}

static struct screen *behind(struct screen *screen, const struct row *row, GError **error)
{
	const struct layout_node *node = row->item;

	if (node->owner)
		return owner_screen_named(screen->browser, node->owner);
	error_set(error, node->behind_within ? "unfold it, and move to one of its members"
					     : "no sample is behind this member");
	return NULL;
}

static struct screen *enter(struct screen *screen, const struct row *row, GError **error)
{
	const struct layout_node *node = row->item;
	g_autofree char *member = NULL;

	if (!node->users && node->owner)
		return behind(screen, row, error);
	subject(screen, row, &member);
	if (!node->users) {
		error_set(error, "no sample %s %s",
			  node->may_be_touched ? "is known to touch" : "touches",
			  member ?: "these bytes");
		return NULL;
	}
	return users_screen_create(screen, row, member ?: "users");
}

static struct histogram *users(struct screen *screen, const struct row *row,
			       struct histogram **made)
{
	return ((const struct layout_node *)row->item)->users;
}

static int draw_panel(struct screen *base, struct terminal *terminal, int y, int room)
{
	struct layout_screen *screen = (struct layout_screen *)base;
	const struct row *row = list_row(&base->list);
	const struct layout_node *node = row ? row->item : NULL;
	enum map_size size = base->browser->map_size;

	if (size == MAP_HIDDEN)
		return 0;
	if (node)
		screen->map_offset = node->offset;
	return map_panel_draw(terminal, y, size == MAP_SMALL ? room / 3 : room * 3 / 4,
			      screen->layout, screen->map_offset, node ? MAX(node->size, 1) : 0);
}

static void forget(struct screen *screen)
{
	g_clear_pointer(&((struct layout_screen *)screen)->layout, layout_destroy);
}

static void deinit(struct screen *screen)
{
	g_free(((struct layout_screen *)screen)->first_member);
}

struct screen *layout_screen_create(struct browser *browser, struct type *type, const char *member)
{
	static const struct screen_ops ops = {
		.hints = "Enter who  b behind  Tab hot  e unfold  < > type",
		.build = build,
		.first_row = first_row,
		.enter = enter,
		.behind = behind,
		.subject = subject,
		.uncover = uncover,
		.draw_panel = draw_panel,
		.users = users,
		.forget = forget,
		.deinit = deinit,
	};
	struct layout_screen *screen = screen_create(sizeof(*screen), &ops, browser, "");

	screen_set_type(&screen->screen, type, layout_screen_create);
	screen->screen.list.outline.identify = identify;
	screen->screen.list.outline.has_more = has_more;
	screen->first_member = g_strdup(member);
	return &screen->screen;
}
