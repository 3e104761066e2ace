// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An access outside its pointer's type may be to a struct around it, by container_of or by a cast
 * from a header. That is believed only if just one struct holds the type and has a member there.
 */
#include "util/flow/candidates.h"

#define MAX_STEPS 2048

struct search {
	const struct candidate *inner;
	struct type *inner_type;
	u32 width;
	s64 reach; /* the object goes on for more than this many bytes after the address */
	int steps_left;
	struct candidate found;
	bool has_found, is_ambiguous;
};

/* Note the struct that @type points to, if it is one. */
static void mention(GArray *mentions, struct type *type, u32 scope, bool is_located)
{
	struct mention entry = { type ? type_pointee(type) : NULL, scope, is_located };

	if (entry.type && type_is_record(entry.type) && !entry.type->is_declaration)
		g_array_append_val(mentions, entry);
}

/*
 * The structs that the function's local variables and inlined calls point to. The result of a cast
 * seldom has a location, since it is only another pointer plus a constant, but its type is still
 * listed:
 *
 *	struct job *job = container_of(link, struct job, queue);
 *
 * A parameter makes its own claim, so it is left out, except in the kernel if it has no location.
 */
const GArray *mentioned_types(struct inference *inference)
{
	const struct function_info *info = inference->code->info;

	if (inference->mentioned_types)
		return inference->mentioned_types;
	inference->mentioned_types = g_array_new(FALSE, FALSE, sizeof(struct mention));
	bool *is_located = code_new_array(inference->code, bool, info->variables->len);

	for (u32 i = 0; i < info->locations->len; i++)
		is_located[g_array_index(info->locations, struct location, i).variable] = true;
	for (u32 i = 0; i < info->variables->len; i++) {
		const struct variable *variable =
			&g_array_index(info->variables, struct variable, i);

		if (!variable->is_parameter || (inference->code->is_kernel && !is_located[i]))
			mention(inference->mentioned_types, variable->type, variable->scope,
				is_located[i]);
	}
	for (u32 i = 0; i < info->scopes->len; i++) {
		const struct scope *scope = &g_array_index(info->scopes, struct scope, i);

		mention(inference->mentioned_types, scope->result, scope->parent, false);
	}
	return inference->mentioned_types;
}

/* Try @outer, which has the inner type at @position. Returns whether the access is inside it. */
static bool try_container(struct search *search, struct type *outer, u64 position)
{
	struct candidate trial = { .pointer = search->inner->pointer,
				   .source = search->inner->source };
	const struct type_span *found = &search->found.span;

	trial.pointer.type = outer;
	trial.pointer.offset += position;
	if (trial.pointer.offset < 0 || (u64)trial.pointer.offset >= outer->size)
		return false;
	if ((u64)(trial.pointer.offset + search->reach) >= outer->size &&
	    !type_is_open_ended(outer))
		return false;
	candidate_place(&trial, search->width);
	/*
	 * The access must start at a member, except that `flags & BIT(9)` reads one byte inside it.
	 */
	if (trial.placement != PLACED_INSIDE ||
	    trial.match.fit < (search->width == 1 ? FIT_PART : FIT_SEVERAL))
		return true;
	/*
	 * Two structs that fit are no rivals if one holds the other there. The inner one is the
	 * answer.
	 */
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
			    bool is_located)
{
	const GArray *mentions = mentioned_types(inference);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (u32 i = 0; i < mentions->len && !search->is_ambiguous; i++) {
		const struct mention *entry = &g_array_index(mentions, struct mention, i);

		if (entry->is_located == is_located &&
		    entry->type->size > search->inner_type->size &&
		    scope_holds(inference->code, entry->scope, at) &&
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

		if (!container->type)
			continue;
		if (--search->steps_left < 0)
			search->is_ambiguous = true;
		else if (!try_container(search, container->type, position + container->offset))
			search_unit(search, debug, container->type, position + container->offset);
	}
}

static bool find_container(struct candidate *candidate, struct inference *inference, u32 at,
			   u32 width, s64 reach)
{
	struct search search = { candidate, type_element(candidate->pointer.type), width, reach,
				 MAX_STEPS };
	struct debug_info *debug = inference->code->debug;

	/*
	 * An access inside the type needs no container, and steps of its size mean an array of it.
	 */
	if (!search.inner_type->size ||
	    (candidate->pointer.offset >= 0 &&
	     (u64)candidate->pointer.offset < search.inner_type->size) ||
	    (candidate->pointer.stride && candidate->pointer.stride % search.inner_type->size == 0))
		return false;
	search_mentions(&search, inference, at, false);
	bool is_mentioned = search.has_found;

	/*
	 * In the kernel, a struct that the function mentions is enough. Elsewhere the inner type is
	 * mostly a header, which a macro may cast to any struct of the unit, so those are rivals
	 * too:
	 *
	 *	#define STRING_LENGTH(header) (((struct string *)(header))->length)
	 */
	if ((!is_mentioned || !inference->code->is_kernel) &&
	    debug->ops->is_of_this_unit(debug, search.inner_type))
		search_unit(&search, debug, search.inner_type, 0);
	/*
	 * A variable with a location would have made a claim if it were this pointer. So its struct
	 * cannot be the first to be found, but it can make another ambiguous.
	 */
	if (search.has_found)
		search_mentions(&search, inference, at, true);
	if (!search.has_found || search.is_ambiguous ||
	    (!is_mentioned && search.found.match.fit == FIT_PART))
		return false;
	*candidate = search.found;
	candidate->source.via = VIA_CONTAINER;
	candidate->source.name = NULL;
	return true;
}

/* How far past @address the same pointer is used, by code that runs whenever @at does. */
static s64 sure_reach(const struct inference *inference, struct value address, u32 at)
{
	const struct cfg *cfg = inference->cfg;
	const struct basic_block *home = &cfg->blocks[cfg->block_of[at]];
	s64 reach = 0;

	for (u32 index = cfg->block_of[at];
	     index != NONE && block_dominates(&cfg->blocks[index], home);
	     index = cfg->blocks[index].dominator) {
		for (u32 i = cfg->blocks[index].first; i < cfg->blocks[index].end; i++) {
			const struct insn *insn = &inference->code->insns[i];
			struct value other = inference->ssa->steps[i].addresses[0];

			if (insn->mem_count && insn->mem->width && other.node == address.node)
				reach = MAX(reach, other.offset - address.offset);
		}
	}
	return reach;
}

/* Of several structs that fit, those are ruled out that are too short for the other accesses. */
bool candidate_find_container(struct candidate *candidate, struct inference *inference,
			      struct value address, u32 at, u32 width)
{
	if (find_container(candidate, inference, at, width, 0))
		return true;
	s64 reach = node_is_region(address.node) || candidate->pointer.stride
			    ? 0
			    : sure_reach(inference, address, at);

	return reach && find_container(candidate, inference, at, width, reach);
}
