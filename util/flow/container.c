// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An access outside its pointer's type is to a neighbour in an array, or to a struct around it
 * (container_of, or a cast from a header), or to a payload that no type describes.
 */
#include "util/flow/choice.h"

#define MAX_STEPS 2048
/* Larger structs are seldom reached as p[1]. */
#define MAX_NEIGHBOUR_SIZE 128

/* A struct that the function names in a variable, located or not, or in an inlined call's result.
 */
struct mention {
	struct type *type;
	u32 scope;
};

struct search {
	const struct candidate *inner;
	struct type *inner_type;
	u32 width;
	int steps_left;
	struct candidate found;
	bool has_found, is_ambiguous;
};

static void mention(GArray *mentions, struct type *type, u32 scope)
{
	struct mention entry = { type ? type_pointee(type) : NULL, scope };

	if (entry.type && type_is_record(entry.type) && !entry.type->is_declaration)
		g_array_append_val(mentions, entry);
}

static const GArray *mentioned_types(struct inference *inference)
{
	const struct function_info *info = inference->code->info;

	if (inference->mentioned_types)
		return inference->mentioned_types;
	inference->mentioned_types = g_array_new(FALSE, FALSE, sizeof(struct mention));
	for (u32 i = 0; i < info->variables->len; i++) {
		const struct variable *variable =
			&g_array_index(info->variables, struct variable, i);

		mention(inference->mentioned_types, variable->type, variable->scope);
	}
	for (u32 i = 0; i < info->scopes->len; i++) {
		const struct scope *scope = &g_array_index(info->scopes, struct scope, i);

		mention(inference->mentioned_types, scope->result, scope->parent);
	}
	return inference->mentioned_types;
}

/* Try @outer, which has the inner type at @position. Returns whether the access is inside it. */
static bool try_container(struct search *search, struct type *outer, u64 position)
{
	struct candidate trial = { .pointer = search->inner->pointer, .site = search->inner->site };
	const struct type_span *found = &search->found.span;

	trial.pointer.type = outer;
	trial.pointer.offset += position;
	if (trial.pointer.offset < 0 || (u64)trial.pointer.offset >= outer->size)
		return false;
	candidate_place(&trial, search->width);
	if (trial.placement != PLACED_INSIDE || trial.match.fit < FIT_SEVERAL)
		return true;
	if (!search->has_found ||
	    type_embeds(found->type, found->offset, trial.span.type, trial.span.offset))
		search->found = trial;
	else if (!type_embeds(trial.span.type, trial.span.offset, found->type, found->offset))
		search->is_ambiguous = true;
	search->has_found = true;
	return true;
}

/* Try each place where @outer holds the inner type, looking in its part @part at @position. */
static void search_inside(struct search *search, struct type *outer, struct type *part,
			  u64 position)
{
	size_t count;
	const struct member *members = type_members(part, &count);

	for (size_t i = 0; i < count; i++) {
		if (members[i].size < search->inner_type->size)
			continue;
		struct type *type = type_complete(type_strip(members[i].type));

		if (!type_is_record(type))
			continue;
		if (--search->steps_left < 0)
			search->is_ambiguous = true;
		else if (type_same(type, search->inner_type))
			try_container(search, outer, position + members[i].offset);
		else
			search_inside(search, outer, type, position + members[i].offset);
	}
}

static void search_mentions(struct search *search, struct inference *inference, u32 at,
			    bool in_scope)
{
	const GArray *mentions = mentioned_types(inference);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (u32 i = 0; i < mentions->len && !search->is_ambiguous; i++) {
		const struct mention *entry = &g_array_index(mentions, struct mention, i);

		if (entry->type->size > search->inner_type->size &&
		    (!in_scope || scope_holds(inference->code, entry->scope, at)) &&
		    g_hash_table_add(seen, entry->type))
			search_inside(search, entry->type, entry->type, 0);
	}
}

static void search_unit(struct search *search, struct debug_info *debug, struct type *type,
			u64 position)
{
	const GArray *containers = debug->ops->containers(debug, type);

	for (u32 i = 0; containers && i < containers->len && !search->is_ambiguous; i++) {
		const struct container *container = &g_array_index(containers, struct container, i);

		if (--search->steps_left < 0)
			search->is_ambiguous = true;
		else if (!try_container(search, container->type, position + container->offset))
			search_unit(search, debug, container->type, position + container->offset);
	}
}

bool candidate_find_container(struct candidate *candidate, struct inference *inference, u32 at,
			      u32 width)
{
	struct search search = { candidate, type_element(candidate->pointer.type), width,
				 MAX_STEPS };

	if (candidate->pointer.offset >= 0 &&
	    (u64)candidate->pointer.offset < search.inner_type->size)
		return false;
	search_mentions(&search, inference, at, true);
	if (!search.has_found)
		search_mentions(&search, inference, at, false);
	if (!search.has_found && getenv("UNITC"))
		search_unit(&search, inference->code->debug, search.inner_type, 0);
	if (!search.has_found || search.is_ambiguous)
		return false;
	*candidate = search.found;
	candidate->site.via = VIA_CONTAINER;
	candidate->site.name = NULL;
	return true;
}

static bool links_to_itself(struct type *type)
{
	size_t count;
	const struct member *members = type_members(type, &count);

	for (size_t i = 0; i < count; i++) {
		struct type *pointee = type_pointee(members[i].type);

		if (pointee && type_same(pointee, type))
			return true;
	}
	return false;
}

bool candidate_has_neighbours(const struct candidate *candidate, struct inference *inference)
{
	struct debug_info *debug = inference->code->debug;
	struct type *type = candidate->span.type;

	if (candidate->pointer.stride)
		return true;
	if (type->size > MAX_NEIGHBOUR_SIZE || links_to_itself(type))
		return false;
	const GArray *containers = debug->ops->containers(debug, type);

	for (u32 i = 0; containers && i < containers->len; i++) {
		if (inference->code->is_kernel ||
		    !g_array_index(containers, struct container, i).offset)
			return false;
	}
	return true;
}
