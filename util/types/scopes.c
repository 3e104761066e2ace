// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/scopes.h"

#include "util/base/sorted.h"

struct scope_range {
	u64 start, end;
	struct code_scope *scope;
	const struct scope_range *outer; /* the last one that was open where this starts */
};

/* A unit's has its functions. Each of those has another, of what was inlined, if it is asked. */
struct scope_index {
	struct die root;
	bool is_deep; /* of a unit: with the functions that lie in functions and classes */
	GPtrArray *scopes;
	GArray *ranges; /* by start, and then from the outside in */
};

static struct code_scope *add_scope(struct scope_index *index, const struct die *die,
				    struct code_scope *caller)
{
	struct scope_range range = {};

	for_each_range(code, die) {
		range.start = code.start;
		range.end = code.end;
		if (!range.scope) {
			range.scope = g_new(struct code_scope, 1);
			*range.scope = (struct code_scope){ *die, caller };
			g_ptr_array_add(index->scopes, range.scope);
		}
		/* At 0 is what the linker has dropped. */
		if (!range.start && !caller)
			return NULL;
		if (range.start < range.end)
			g_array_append_val(index->ranges, range);
	}
	return range.scope;
}

static bool is_block(int tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void add_inlined(struct scope_index *index, const struct die *parent,
			struct code_scope *scope, int depth)
{
	if (depth > DWARF_MAX_NESTING)
		return;
	for_each_child(child, parent) {
		if (die_tag(&child) == DW_TAG_inlined_subroutine)
			add_inlined(index, &child, add_scope(index, &child, scope) ?: scope,
				    depth + 1);
		else if (is_block(die_tag(&child)))
			add_inlined(index, &child, scope, depth + 1);
	}
}

static void add_functions(struct scope_index *index, const struct die *parent, int depth)
{
	if (depth > DWARF_MAX_NESTING)
		return;
	for_each_child(child, parent) {
		int tag = die_tag(&child);
		bool may_hold_functions = tag == DW_TAG_subprogram || is_block(tag) ||
					  tag == DW_TAG_inlined_subroutine || is_record_tag(tag);

		if (tag == DW_TAG_subprogram)
			add_scope(index, &child, NULL);
		if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
		    (index->is_deep && may_hold_functions))
			add_functions(index, &child, depth + 1);
	}
}

static const struct scope_range *open_range(const struct scope_range *range, u64 address)
{
	while (range && range->end <= address)
		range = range->outer;
	return range;
}

static void sort_ranges(struct scope_index *index)
{
	sort_by(index->ranges, struct scope_range, start);
	for (size_t i = 1; i < index->ranges->len; i++) {
		struct scope_range *range = &g_array_index(index->ranges, struct scope_range, i);

		range->outer = open_range(range - 1, range->start);
	}
}

static void scope_destroy(void *pointer)
{
	struct code_scope *scope = pointer;

	g_clear_pointer(&scope->inlined, scope_index_destroy);
	g_free(scope);
}

static struct scope_index *empty_index(const struct die *root)
{
	struct scope_index *index = g_new(struct scope_index, 1);

	*index = (struct scope_index){ *root, false, g_ptr_array_new_with_free_func(scope_destroy),
				       array_of(struct scope_range) };
	return index;
}

static void index_functions(struct scope_index *index)
{
	g_array_set_size(index->ranges, 0);
	add_functions(index, &index->root, 0);
	sort_ranges(index);
}

struct scope_index *scope_index_create(const struct die *unit)
{
	struct scope_index *index = empty_index(unit);

	index_functions(index);
	return index;
}

void scope_index_destroy(struct scope_index *index)
{
	g_ptr_array_unref(index->scopes);
	g_array_unref(index->ranges);
	g_free(index);
}

static struct code_scope *scope_at(const struct scope_index *index, u64 address)
{
	const struct scope_range *range =
		open_range(last_up_to(index->ranges, struct scope_range, start, address), address);

	return range ? range->scope : NULL;
}

struct code_scope *scope_index_at(struct scope_index *index, u64 address)
{
	if (!scope_at(index, address) && !index->is_deep) {
		index->is_deep = true;
		index_functions(index);
	}
	struct code_scope *function = scope_at(index, address);

	if (function && !function->inlined) {
		function->inlined = empty_index(&function->die);
		add_inlined(function->inlined, &function->die, function, 0);
		sort_ranges(function->inlined);
	}
	return function ? scope_at(function->inlined, address) ?: function : NULL;
}
