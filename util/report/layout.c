// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/layout.h"

#include "util/report/owners.h"
#include "util/session/type_search.h"

/* Anonymous members that nest can multiply; past this many nodes, only hot ones are opened. */
#define MAX_EAGER_NODES 65536

struct builder {
	struct layout *layout;
	struct sort_keys user_keys;
	GHashTable *embeds; /* for each type that was asked about, whether it holds the layout's */
	GPtrArray *reaches; /* the innermost nodes that the hit at hand touches */
	GHashTable *credited; /* the nodes that have had that hit */
	GHashTable *holders;  /* for each target that lies behind its owner, that node or NULL */
};

static void node_destroy(void *data)
{
	struct layout_node *node = data;

	g_clear_pointer(&node->children, g_ptr_array_unref);
	g_clear_pointer(&node->alternatives, g_ptr_array_unref);
	histogram_destroy(node->users);
	g_free(node->touched);
	g_free(node->loads);
	g_free(node->stores);
	g_free(node->behind);
	g_free(node->behind_within);
	g_free(node);
}

static struct layout_node *add_child(struct layout *layout, struct layout_node *parent,
				     const struct member *member, u64 offset, u64 size)
{
	struct layout_node *node = g_new(struct layout_node, 1);

	*node = (struct layout_node){
		.member = member,
		.parent = parent,
		.record = member ? type_record_within(member->type) : NULL,
		.offset = parent->offset + offset,
		.size = size,
	};
	g_ptr_array_add(parent->children, node);
	layout->node_count++;
	return node;
}

/* Padding at the end of a base class may hold the members of the class derived from it. */
static u64 used_size(const struct member *member)
{
	struct type *record = member->is_base ? type_record_within(member->type) : NULL;
	size_t count;
	u64 end = 0;

	if (!record || record->is_declaration)
		return member->size;
	const struct member *members = type_members(record, &count);

	for (size_t i = 0; i < count; i++)
		end = MAX(end, members[i].offset + members[i].size);
	return MIN(end, member->size);
}

void layout_expand(struct layout *layout, struct layout_node *node)
{
	size_t count;
	u64 end = 0;

	if (node->children || !node->record || node->record->is_declaration)
		return;
	const struct member *members = type_members(node->record, &count);

	node->children = g_ptr_array_new_with_free_func(node_destroy);
	for (size_t i = 0; i < count; i++) {
		const struct member *member = &members[i];

		if (member->offset > end)
			add_child(layout, node, NULL, end, member->offset - end);
		struct layout_node *child =
			add_child(layout, node, member, member->offset, used_size(member));

		end = MAX(end, member->offset + child->size);
		if (!member->name && layout->node_count < MAX_EAGER_NODES)
			layout_expand(layout, child);
	}
	/* A base's tail is its heir's to show, and what follows the members may be virtual bases.
	 */
	if (node->record->size > end && !(node->member && node->member->is_base) &&
	    !node->record->virtual_base_count)
		add_child(layout, node, NULL, end, node->record->size - end);
}

/* Each unit has its own copy of a type, so a member is known by its place among the others. */
static struct layout_node *child_for_step(struct layout *layout, struct layout_node *node,
					  const struct member_step *step)
{
	size_t count, index = step->member - type_members(step->record, &count);

	if (!node->children)
		node->record = step->record;
	layout_expand(layout, node);
	for (guint i = index; node->children && i < node->children->len; i++) {
		struct layout_node *child = node->children->pdata[i];

		if (child->member && child->member == type_members(node->record, &count) + index)
			return child;
	}
	return NULL;
}

/* The node that @path ends at, or NULL if it does not lead through the layout's type. */
static struct layout_node *follow_path(struct layout *layout, const struct member_path *path)
{
	struct layout_node *node = layout->root, *child;
	u32 depth = 0;

	while (depth < path->depth && !type_same(path->steps[depth].record, layout->type))
		depth++;
	if (depth == path->depth)
		return NULL;
	while (depth < path->depth && (child = child_for_step(layout, node, &path->steps[depth++])))
		node = child;
	return node;
}

/* For bytes that no member owns. */
static struct layout_node *hole_at(struct layout_node *node, u64 offset)
{
	for (guint i = 0; node->children && i < node->children->len; i++) {
		struct layout_node *child = node->children->pdata[i];

		if (!child->alternatives && offset - child->offset < child->size)
			return hole_at(child, offset);
	}
	return node;
}

/* The child of @ancestor that @node is or lies in, or NULL. */
static struct layout_node *branch_to(const struct layout_node *ancestor, struct layout_node *node)
{
	while (node && node->parent != ancestor)
		node = node->parent;
	return node;
}

static struct layout_node *common_ancestor(const GPtrArray *nodes)
{
	struct layout_node *ancestor = nodes->pdata[0];

	for (guint i = 1; i < nodes->len; i++) {
		while (ancestor->parent && ancestor != nodes->pdata[i] &&
		       !branch_to(ancestor, nodes->pdata[i]))
			ancestor = ancestor->parent;
	}
	return ancestor;
}

/* It goes after the last of its alternatives. */
static struct layout_node *add_choice(struct layout *layout, struct layout_node *parent,
				      GPtrArray *alternatives)
{
	struct layout_node *choice = g_new(struct layout_node, 1);
	u64 start = UINT64_MAX, end = 0;
	guint last = 0, index = 0;

	for (guint i = 0; i < alternatives->len; i++) {
		struct layout_node *node = alternatives->pdata[i];

		start = MIN(start, node->offset);
		end = MAX(end, node->offset + node->size);
		g_ptr_array_find(parent->children, branch_to(parent, node), &index);
		last = MAX(last, index);
		for (; node != parent; node = node->parent)
			node->may_be_touched = true;
	}
	*choice = (struct layout_node){
		.parent = parent,
		.offset = start,
		.size = end - start,
		.alternatives = g_ptr_array_copy(alternatives, NULL, NULL),
	};
	g_ptr_array_insert(parent->children, (int)last + 1, choice);
	layout->node_count++;
	return choice;
}

/* The node for an access to one of @alternatives, which are distinct. */
static struct layout_node *node_for_one_of(struct layout *layout, GPtrArray *alternatives)
{
	struct layout_node *parent = common_ancestor(alternatives);

	if (g_ptr_array_find(alternatives, parent, NULL))
		return parent;
	for (guint i = 0; i < parent->children->len; i++) {
		struct layout_node *child = parent->children->pdata[i];

		if (child->alternatives && child->alternatives->len == alternatives->len &&
		    !memcmp(child->alternatives->pdata, alternatives->pdata,
			    alternatives->len * sizeof(void *)))
			return child;
	}
	return add_choice(layout, parent, alternatives);
}

static void find_reaches(struct builder *builder, const struct target *target)
{
	g_autoptr(GArray) paths = span_members(&target->access->span);
	g_autoptr(GPtrArray) alternatives = g_ptr_array_new();
	struct layout *layout = builder->layout;
	GPtrArray *reaches = builder->reaches;

	g_ptr_array_set_size(reaches, 0);
	for (guint first = 0, next; first < paths->len; first = next) {
		const struct member_path *group = &g_array_index(paths, struct member_path, first);
		bool is_in_every_arm = true;

		g_ptr_array_set_size(alternatives, 0);
		for (next = first; next < paths->len && group[next - first].group == group->group;
		     next++) {
			struct layout_node *node = follow_path(layout, &group[next - first]);

			if (!node)
				is_in_every_arm = false;
			else if (!g_ptr_array_find(alternatives, node, NULL))
				g_ptr_array_add(alternatives, node);
		}
		/* If our type is in only some arms of a union, it would be a guess. */
		if (is_in_every_arm)
			g_ptr_array_add(reaches, node_for_one_of(layout, alternatives));
	}
	if (!reaches->len && target->type == layout->type)
		g_ptr_array_add(reaches, hole_at(layout->root, target->access->span.offset));
}

static bool embeds(struct builder *builder, struct type *type)
{
	void *known;
	size_t count = 0;

	if (g_hash_table_lookup_extended(builder->embeds, type, NULL, &known))
		return known;
	bool result = type_same(type, builder->layout->type);
	const struct member *members = type_is_record(type) ? type_members(type, &count) : NULL;

	/* Completing a declaration can lead back here. */
	g_hash_table_insert(builder->embeds, type, NULL);
	for (size_t i = 0; !result && i < count; i++) {
		struct type *record = type_record_within(members[i].type);

		result = record && embeds(builder, record);
	}
	g_hash_table_insert(builder->embeds, type, GINT_TO_POINTER(result));
	return result;
}

static void credit_node(struct builder *builder, struct layout_node *node, const struct hit *hit,
			bool is_store)
{
	struct session *session = builder->layout->session;

	if (!node->touched) {
		node->touched = counters_create(&session->metrics);
		node->loads = counters_create(&session->metrics);
		node->stores = counters_create(&session->metrics);
		node->users = histogram_create(session, &builder->user_keys);
	}
	counters_add_hit(&session->metrics, node->touched, hit);
	counters_add_hit(&session->metrics, is_store ? node->stores : node->loads, hit);
	histogram_add(node->users, hit);
}

static struct layout_node *find_holder(struct layout *layout, const struct owner *owner)
{
	g_autoptr(GArray) paths = owner_member_paths(owner);
	g_autoptr(GPtrArray) alternatives = g_ptr_array_new();

	for (guint i = 0; i < paths->len; i++) {
		struct layout_node *node =
			follow_path(layout, &g_array_index(paths, struct member_path, i));

		if (!node)
			return NULL;
		if (!g_ptr_array_find(alternatives, node, NULL))
			g_ptr_array_add(alternatives, node);
	}
	return alternatives->len ? node_for_one_of(layout, alternatives) : NULL;
}

static void add_to(const struct metrics *metrics, u64 **counters, const struct hit *hit)
{
	if (!*counters)
		*counters = counters_create(metrics);
	counters_add_hit(metrics, *counters, hit);
}

static void credit_holder(struct builder *builder, const struct hit *hit)
{
	const struct metrics *metrics = &builder->layout->session->metrics;
	const struct owner *owner = &hit->target->owner;

	if (!owner->record || owner->relation == RELATION_INSIDE || !embeds(builder, owner->record))
		return;
	if (!g_hash_table_contains(builder->holders, hit->target))
		g_hash_table_insert(builder->holders, hit->target,
				    find_holder(builder->layout, owner));
	struct layout_node *node = g_hash_table_lookup(builder->holders, hit->target);

	if (!node)
		return;
	u64 weight = hit_amount(metrics, hit, builder->layout->metric->counter);

	if (!node->owner || weight > node->owner_weight) {
		node->owner = owner->name;
		node->owner_weight = weight;
	}
	add_to(metrics, &node->behind, hit);
	for (; node; node = node->parent)
		add_to(metrics, &node->behind_within, hit);
}

static void add_hit(const struct hit *hit, void *context)
{
	struct builder *builder = context;
	struct layout *layout = builder->layout;
	const struct metrics *metrics = &layout->session->metrics;

	credit_holder(builder, hit);
	if (!hit->target->type || !embeds(builder, hit->target->type))
		return;
	find_reaches(builder, hit->target);
	if (!builder->reaches->len)
		return;
	bool is_store = site_op(hit->site) != ACCESS_LOAD &&
			(hit->target->access->operand.direction != (MEM_LOAD | MEM_ATOMIC));
	double heat =
		(double)hit_amount(metrics, hit, layout->metric->counter) / builder->reaches->len;

	histogram_add(layout->containers, hit);
	g_hash_table_remove_all(builder->credited);
	for (guint i = 0; i < builder->reaches->len; i++) {
		for (struct layout_node *node = builder->reaches->pdata[i]; node;
		     node = node->parent) {
			*(is_store ? &node->store_heat : &node->load_heat) += heat;
			node->own_samples += i ? 0 : hit_amount(metrics, hit, COUNTER_SAMPLES);
			if (g_hash_table_add(builder->credited, node))
				credit_node(builder, node, hit, is_store);
		}
	}
}

static void sort_users(struct layout_node *node, const struct histogram_order *order)
{
	if (!node->users)
		return;
	histogram_sort(node->users, order);
	for (guint i = 0; node->children && i < node->children->len; i++)
		sort_users(node->children->pdata[i], order);
}

/* Holes in base classes and anonymous structs are the type's own. Those in a union's arm are not.
 */
static u64 count_hole_bytes(const struct layout_node *node)
{
	u64 bytes = 0;

	for (guint i = 0; node->children && i < node->children->len; i++) {
		const struct layout_node *child = node->children->pdata[i];

		if (layout_node_is_hole(child))
			bytes += child->size;
		else if (child->member && !child->member->name && node->record->kind != TYPE_UNION)
			bytes += count_hole_bytes(child);
	}
	return bytes;
}

struct layout *layout_create(struct session *session, struct type *type,
			     const struct metric *metric)
{
	g_autoptr(GHashTable) embeds = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) credited = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) reaches = g_ptr_array_new();
	struct layout *layout = g_new(struct layout, 1);
	struct builder builder = { layout, .embeds = embeds, reaches, credited, holders };
	struct histogram_order order = { .metric = metric };
	struct sort_keys by_type = { 0 };

	sort_keys_parse(&by_type, "type", NULL);
	sort_keys_parse(&builder.user_keys, "sym,srcline", NULL);
	*layout = (struct layout){
		.session = session,
		.metric = metric,
		.type = type,
		.root = g_new(struct layout_node, 1),
		.containers = histogram_create(session, &by_type),
	};
	*layout->root = (struct layout_node){ .record = type, .size = type->size };
	layout_expand(layout, layout->root);
	layout->hole_bytes = count_hole_bytes(layout->root);
	session_visit(session, add_hit, &builder);
	histogram_sort(layout->containers, &order);
	sort_users(layout->root, &order);
	return layout;
}

void layout_destroy(struct layout *layout)
{
	if (!layout)
		return;
	node_destroy(layout->root);
	histogram_destroy(layout->containers);
	g_free(layout);
}

bool layout_node_has_offset(const struct layout_node *node)
{
	for (guint i = 0; node->alternatives && i < node->alternatives->len; i++) {
		const struct layout_node *alternative = node->alternatives->pdata[i];

		if (alternative->offset != node->offset)
			return false;
	}
	return true;
}

static char *choice_path(const struct layout_node *choice)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < choice->alternatives->len; i++) {
		g_autofree char *path = layout_node_path(choice->alternatives->pdata[i]);

		g_string_append_printf(text, "%s%s", text->len && *path ? "|" : "", path);
	}
	return g_string_free(text, FALSE);
}

char *layout_node_path(const struct layout_node *node)
{
	struct member_path path = { 0 };

	if (node->alternatives)
		return choice_path(node);
	for (const struct layout_node *at = node; at->member; at = at->parent)
		path.depth++;
	path.depth = MIN(path.depth, TYPE_MAX_DEPTH);
	for (u32 depth = path.depth; depth--; node = node->parent)
		path.steps[depth] = (struct member_step){ node->parent->record, node->member,
							  node->member->offset };
	return member_path_name(&path);
}
