// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/owner/own_member.h"

#include "util/types/authorship.h"
#include "util/types/locks.h"

#define MAX_LINK_BYTES 32

char *type_short_name(struct type *type)
{
	const char *name = type_is_record(type) ? type->name ?: type->typedef_name : NULL;
	GString *text = g_string_new(NULL);
	g_autoptr(GArray) outer = g_array_new(FALSE, FALSE, sizeof(size_t));
	size_t word = 0; /* where the name that is being read starts; @outer has it for each '<' */

	for (const char *at = name ?: type_name(type); *at; at++) {
		if (at[0] == ':' && at[1] == ':') {
			g_string_truncate(text, word);
			at++;
			continue;
		}
		g_string_append_c(text, *at);
		if (*at == '<')
			g_array_append_val(outer, word);
		if (*at == '>' && outer->len) {
			word = g_array_index(outer, size_t, outer->len - 1);
			g_array_set_size(outer, outer->len - 1);
		} else if (!g_ascii_isalnum(*at) && !strchr("_{}#", *at)) {
			word = text->len;
		}
	}
	return g_string_free(text, FALSE);
}

/* list_head, hlist_node and rb_node: nothing but pointers to their like, and a packed colour. */
static bool is_link(struct type *type, int depth)
{
	size_t count;
	const struct member *members = type_members(type, &count);
	bool has_pointer = false;

	if (type->size > MAX_LINK_BYTES || depth > 2)
		return false;
	for (size_t i = 0; i < count; i++) {
		struct type *part = type_element(members[i].type);
		const char *name = members[i].name ?: "";

		if (part->kind == TYPE_INTEGER && (strstr(name, "parent") || strstr(name, "colo")))
			continue;
		for (int level = 0; level < 2 && part->kind == TYPE_POINTER; level++)
			part = type_pointee(part);
		if (!type_is_record(part) || (!type_same(part, type) && !is_link(part, depth + 1)))
			return false;
		has_pointer = true;
	}
	return has_pointer;
}

bool type_is_plumbing(struct type *type)
{
	return type_is_record(type) && (type_is_lock(type) || is_link(type, 0));
}

/* atomic_t, or a lock that is not named as one: the member that has this type says all. */
static bool is_wrapper(struct type *type)
{
	size_t count;
	const struct member *members = type_members(type, &count);

	return count == 1 && !members->is_base && members->name &&
	       (type_strip(members->type)->kind < TYPE_POINTER ||
		(type_is_record(type_strip(members->type)) &&
		 is_wrapper(type_strip(members->type))));
}

/* What a lambda captures is named after the variable. */
static const char *captured_name(const struct member_step *step)
{
	const char *name = step->member->name, *record = step->record->name;

	if (name && record && g_str_has_prefix(record, "{closure_env"))
		return g_str_has_prefix(name, "_ref__") ? name + strlen("_ref__") : name;
	if (name && !record && !step->record->typedef_name &&
	    step->record->language == LANGUAGE_CXX && g_str_has_prefix(name, "__"))
		return name + strlen("__");
	return NULL;
}

static bool starts_owner(const struct member_step *step)
{
	return !step->member->is_base && type_is_own(step->record);
}

/* The last run of steps through the program's own structs: [*@first, the result). 0 if none. */
static u32 find_own_steps(const struct member_path *path, u32 *first)
{
	u32 end = 0;
	bool is_running = false;

	for (u32 i = 0; i < path->depth; i++) {
		const struct member_step *step = &path->steps[i];

		/* Nothing inside a lock owns it, though its counter is a struct too. */
		if (!is_running && type_is_plumbing(step->record))
			break;
		if (!is_running && starts_owner(step)) {
			/* A base class's member goes by the name of the class derived from it. */
			for (*first = i; *first && path->steps[*first - 1].member->is_base &&
					 type_is_own(path->steps[*first - 1].record);)
				--*first;
			is_running = true;
		} else if (is_running && path->steps[i - 1].member->name &&
			   (type_is_plumbing(step->record) || is_wrapper(step->record) ||
			    member_is_lock(path->steps[i - 1].member))) {
			break;
		} else if (is_running && !type_is_own(step->record)) {
			is_running = false;
		}
		if (is_running && step->member->name)
			end = i + 1;
	}
	return end > *first ? end : 0;
}

static char *spell_members(const struct member_path *path, u32 first, u32 end)
{
	struct member_path own = { end - first };

	memcpy(own.steps, &path->steps[first], own.depth * sizeof(*own.steps));
	return member_path_name(&own);
}

static void describe(const struct member_path *path, u32 first, u32 end, const char *variable,
		     const char *members, struct own_member *found)
{
	const struct member_step *top = &path->steps[first], *last = &path->steps[end - 1];
	bool is_named = top->record->name || top->record->typedef_name;
	g_autofree char *record = type_short_name(top->record);

	*found = (struct own_member){ .record = top->record, .type = last->member->type };
	for (u32 i = first; i < end; i++)
		found->offset += path->steps[i].member->offset;
	if (captured_name(top) && end == first + 1)
		found->name = g_strdup(captured_name(top));
	else if (is_named || (variable && !first))
		found->name = g_strconcat(is_named ? record : variable, ".", members, NULL);
	else
		found->name = g_strdup(members);
}

bool own_member_at(const struct type_span *span, const char *variable, struct own_member *found)
{
	g_autoptr(GArray) paths = span_members(span);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	const struct member_path *all = (struct member_path *)paths->data;
	u32 first = 0, end = paths->len ? find_own_steps(all, &first) : 0;

	if (!end)
		return false;
	g_autofree char *plain = paths->len > 1 ? span_member_name(span) : NULL;
	bool is_several = plain && strchr(plain, '|');

	for (u32 i = 0; i < paths->len && (all[i].group == all->group || is_several); i++) {
		u32 other_first = 0, other_end = find_own_steps(&all[i], &other_first);

		/* The arms of a library's union may hold different structs. */
		if (!other_end || all[i].steps[other_first].record != all->steps[first].record)
			return false;
		char *name = spell_members(&all[i], other_first, other_end);

		if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
			g_free(name);
		else
			g_ptr_array_add(names, name);
	}
	g_ptr_array_add(names, NULL);
	g_autofree char *members = g_strjoinv("|", (char **)names->pdata);

	describe(all, first, end, variable, members, found);
	return true;
}

bool own_member_from(const struct type_span *span, struct own_member *found)
{
	g_autoptr(GArray) paths = span_members(span);
	const struct member_path *path = (struct member_path *)paths->data;
	u32 first = 0, end = paths->len == 1 ? find_own_steps(path, &first) : 0;

	/* A pointer to a struct's first byte may be to the whole of it. */
	if (!end || !path->steps[first].offset)
		return false;
	while (end > first + 1 && !path->steps[end - 1].offset)
		end--;
	g_autofree char *members = spell_members(path, first, end);

	if (*members)
		describe(path, first, end, NULL, members, found);
	return *members;
}

bool span_enter_own(struct type_span *span)
{
	if (span->type->language != LANGUAGE_CXX || !type_is_record(span->type) ||
	    span_is_choice(span) || span->used || !type_is_standard(span->type))
		return false;
	g_autoptr(GArray) paths = span_members(span);
	const struct member_path *path = (struct member_path *)paths->data;

	if (!paths->len || (paths->len > 1 && path[1].group == path->group))
		return false;
	for (u32 i = 1; i < path->depth; i++) {
		if (!type_is_standard(path->steps[i].record) && path->steps[i].record->name &&
		    type_is_own(path->steps[i].record)) {
			span->type = path->steps[i].record;
			span->offset = path->steps[i].offset;
			return true;
		}
	}
	return false;
}
