// SPDX-License-Identifier: GPL-2.0-or-later
/* A path as people read it, with the turns round a loop left out. */
#include "util/owner/approach.h"
#include "util/owner/owner.h"
#include "util/owner/typing.h"

#define ARROW " -> "
#define MAX_LINKS 32

struct open_link {
	const struct activation *activation;
	u32 link;
	const struct open_link *outer;
	int depth;
};

/* What leads to a pointer. */
struct lead {
	GString *text;	/* NULL if it only leads round a loop */
	bool has_hop;	/* its end already names the bytes that are touched through the pointer */
	bool is_object; /* it is a variable, and those bytes are in it */
};

static struct lead lead_to(struct walk *walk, struct activation *activation, struct path path,
			   struct approach approach, const struct open_link *open);

static struct lead lead_of(const char *text)
{
	return (struct lead){ g_string_new(text) };
}

/* An unrolled loop or an inlined recursion takes one hop many times, and two of them show that. */
static void append_hop(GString *text, const char *hop)
{
	g_autofree char *twice = g_strconcat(hop, ARROW, hop, NULL);

	if (!g_str_has_suffix(text->str, twice))
		g_string_append(g_string_append(text, text->len ? ARROW : ""), hop);
}

static void append_brackets(GString *text)
{
	if (text->len && !g_str_has_suffix(text->str, "[]"))
		g_string_append(text, "[]");
}

/* Of a library's struct, the last member says enough: "vector._M_start". */
static char *spell_span(const struct type_span *span, bool *is_own)
{
	struct own_member member;

	*is_own = own_member_at(span, NULL, &member);
	if (*is_own)
		return member.name;
	g_autofree char *type = type_short_name(span->type);
	g_autofree char *members = span_member_name(span);
	const char *last = strchr(members, '|') ? NULL : strrchr(members, '.');

	if (!*members)
		return g_steal_pointer(&type);
	type[strcspn(type, "<")] = '\0';
	return g_strconcat(type, ".", last ? last + 1 : members, NULL);
}

/* Add the bytes at @span, which is NULL if they have no type, to what leads to them. */
static void add_bytes(struct lead *lead, const struct type_span *span, bool is_indexed,
		      bool is_last)
{
	bool is_own = false;
	g_autofree char *name = span ? spell_span(span, &is_own) : NULL;

	if (lead->has_hop)
		return;
	if (is_indexed &&
	    (!span || !type_is_record(span->type) ||
	     !type_has_array_at(span->type, span->offset, 0)) &&
	    !(is_last && span && !type_is_record(span->type) && !lead->is_object))
		append_brackets(lead->text);
	if (lead->is_object && !is_own)
		return;
	if (lead->is_object) {
		g_string_append_printf(lead->text, ": %s", name);
	} else if (span && (is_last || type_is_record(span->type))) {
		append_hop(lead->text, name);
		if (is_indexed && type_is_record(span->type) && !g_str_has_suffix(name, "]") &&
		    !is_last && type_has_array_at(span->type, span->offset, 0))
			append_brackets(lead->text);
	} else if (!span && lead->text->len && (is_last || !is_indexed)) {
		append_hop(lead->text, "?");
	}
}

static struct lead lead_through_load(struct walk *walk, struct activation *activation,
				     const struct path_link *link, const struct open_link *open)
{
	struct path address = input_of(activation, link, 0);
	struct lead lead = lead_to(walk, activation, address,
				   (struct approach){ link->span, .is_load = true }, open);

	if (lead.text)
		add_bytes(&lead, link->span, address.stride, false);
	return (struct lead){ lead.text };
}

/* Take @other into @lead. False, with both freed, if they differ. */
static bool agree(struct lead *lead, struct lead other)
{
	if (!lead->text || !other.text) {
		*lead = lead->text ? *lead : other;
		return true;
	}
	bool is_same = g_string_equal(lead->text, other.text) && lead->has_hop == other.has_hop;

	g_string_free(other.text, TRUE);
	if (!is_same)
		g_string_free(g_steal_pointer(&lead->text), TRUE);
	return is_same;
}

static struct lead lead_by_origin(struct walk *walk, struct activation *activation,
				  const struct path_link *link, struct approach approach,
				  const struct open_link *open)
{
	const struct function_paths *paths = activation->function->paths;
	struct lead lead = { 0 };
	const struct caller *callers;
	struct activation *callee;
	u32 count;

	switch (link->kind) {
	case LINK_OBJECT:
		return (struct lead){ g_string_new(paths->variables[link->first_variable].name),
				      .is_object = true };
	case LINK_LOAD:
		return lead_through_load(walk, activation, link, open);
	case LINK_SUM:
		return lead_to(walk, activation, sum_base(walk, activation, link), approach, open);
	case LINK_RESULT:
		callee = paths->calls[link->call].returns_void_pointer
				 ? NULL
				 : walk_into(walk, activation, &paths->calls[link->call]);
		return callee ? lead_to(walk, callee, returned_for(callee, link),
					approach_across(approach), open)
			      : lead_of("");
	case LINK_ARGUMENT:
		count = walk_callers(walk, activation, &callers);
		for (u32 i = 0; i < count; i++) {
			struct path passed = caller_is_credible(walk, activation, &callers[i], link)
						     ? passed_for(&callers[i], link)
						     : (struct path){ LINK_UNKNOWN };

			if (!agree(&lead, lead_to(walk, callers[i].activation, passed,
						  approach_across(approach), open)))
				return lead_of("");
		}
		return count ? lead : lead_of("");
	case LINK_JOIN:
		for (u32 i = 0; i < link->input_count; i++) {
			if (!agree(&lead, lead_to(walk, activation, input_of(activation, link, i),
						  approach, open)))
				return lead_of("");
		}
		return lead;
	default:
		return lead_of("");
	}
}

/* Where nothing is known to come before a link, it goes by its home or by its variable. */
static void name_root(struct walk *walk, struct activation *activation,
		      const struct path_link *link, const struct open_link *open, GString *text)
{
	const struct function_paths *paths = activation->function->paths;
	GString *home = link->home ? lead_to(walk, activation, (struct path){ link->home },
					     (struct approach){ 0 }, open)
					     .text
				   : NULL;

	if (home) {
		g_string_assign(text, home->str);
		g_string_free(home, TRUE);
	}
	for (u32 i = 0; i < link->variable_count && !text->len && !activation->is_callee; i++) {
		if (variable_is_own(&paths->variables[link->first_variable + i],
				    activation->function->image))
			g_string_assign(text, paths->variables[link->first_variable + i].name);
	}
}

static struct lead lead_to(struct walk *walk, struct activation *activation, struct path path,
			   struct approach approach, const struct open_link *open)
{
	const struct path_link *link = link_of(activation, path);
	struct open_link here = { activation, path.link, open, open ? open->depth + 1 : 0 };
	struct own_member member;

	for (; open; open = open->outer) {
		if (open->activation == activation && open->link == path.link)
			return (struct lead){ 0 };
	}
	if (path.link == LINK_NUMBER && !path.stride)
		return (struct lead){ 0 };
	if (--walk->steps_left < 0 || here.depth > MAX_LINKS)
		return lead_of("");
	approach = approach_by(approach, path);

	bool is_member = approach_finds_member(approach, link, NULL, &member);
	struct lead lead = lead_by_origin(
		walk, activation, link,
		is_member ? (struct approach){ .is_settled = true } : approach, &here);

	if (lead.text && !lead.text->len)
		name_root(walk, activation, link, &here, lead.text);
	if (is_member && lead.text) {
		if (lead.is_object)
			g_string_append_printf(lead.text, ": %s", member.name);
		else
			append_hop(lead.text, member.name);
		lead.has_hop = true;
	}
	if (is_member)
		g_free(member.name);
	return lead;
}

char *path_text(struct walk *walk, struct activation *activation, struct path path,
		const struct access *access)
{
	const struct type_span *span = access->outcome == OUTCOME_TYPED ? &access->span : NULL;
	struct approach approach = { access->via == VIA_CALLER ? NULL : span,
				     .is_settled = access->via == VIA_CALLER };
	struct lead lead = lead_to(walk, activation, path, approach, NULL);

	lead = lead.text ? lead : lead_of("");
	add_bytes(&lead, span, path.stride, true);
	return g_string_free(lead.text, FALSE);
}
