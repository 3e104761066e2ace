// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Walk back from an access until the program's own code declares something. Every way back must end
 * in an owner, or else the answer is the variable that holds the pointer where the ways part.
 */
#include "util/owner/owner.h"

#include "util/owner/approach.h"
#include "util/owner/typing.h"
#include "util/types/authorship.h"

#define MAX_OWNERS 3
#define MAX_VISITS 128

struct found_owner {
	struct own_member member; /* a variable has only the name and the type */
	bool has_brackets;
	u8 relation;
};

struct visit {
	const struct activation *activation;
	u32 link;
	u8 loads;
	bool is_open;
	s64 offset;
};

struct search {
	struct walk *walk;
	struct found_owner owners[MAX_OWNERS];
	struct visit visits[MAX_VISITS];
	u32 owner_count, visit_count;
	bool is_plumbing; /* the access is to a lock or a link, which no parameter's name explains
			   */
	bool is_cyclic;
};

/* The way from the sampled access to where the search is. */
struct trail {
	struct approach approach;
	u8 loads;
	u8 relation;	  /* of the sampled bytes to the pointer that leads straight to them */
	bool is_indexed;  /* the pointer that is being followed is used as an array */
	bool was_indexed; /* so was the one that was loaded through it */
	bool is_buckets;
};

static bool add_owner(struct search *search, struct found_owner owner)
{
	for (u32 i = 0; i < search->owner_count; i++) {
		struct found_owner *known = &search->owners[i];

		if (strcmp(known->member.name, owner.member.name) != 0)
			continue;
		known->has_brackets |= owner.has_brackets;
		known->relation = MAX(known->relation, owner.relation);
		g_free(owner.member.name);
		return true;
	}
	if (search->owner_count == MAX_OWNERS) {
		g_free(owner.member.name);
		return false;
	}
	search->owners[search->owner_count++] = owner;
	return true;
}

static bool is_array_of_data(const struct trail *trail)
{
	return trail->is_indexed && !trail->is_buckets;
}

static u8 relation_after(const struct trail *trail, u8 loads)
{
	if (!loads)
		return RELATION_INSIDE;
	return loads == 1 || trail->relation == RELATION_CHARACTERS ? trail->relation
								    : RELATION_NODES;
}

/* @member holds the bytes of the last hop. */
static bool add_holder(struct search *search, struct own_member member, const struct trail *trail)
{
	return add_owner(search, (struct found_owner){ member, trail->was_indexed,
						       relation_after(trail, trail->loads) });
}

/* @member is, or holds, the pointer that is being followed. */
static bool add_pointer(struct search *search, struct own_member member, const struct trail *trail)
{
	bool is_plain = type_strip(member.type)->kind == TYPE_POINTER;

	return add_owner(search, (struct found_owner){ member,
						       is_array_of_data(trail) ||
							       (is_plain && trail->was_indexed),
						       relation_after(trail, trail->loads + 1) });
}

bool variable_is_own(const struct link_variable *variable, struct image *image)
{
	const char *name = variable->name;

	if (!strcmp(name, "this") || !strcmp(name, "self") || g_str_has_prefix(name, "_Z"))
		return false;
	if (variable->declaration.source)
		return declaration_is_own(&variable->declaration);
	/* A global has no declaration here. One of a reserved name comes from the C library. */
	return !image_is_runtime(image) &&
	       (image_kind(image) != IMAGE_USER || !g_str_has_prefix(name, "__"));
}

static const struct link_variable *variables_of(const struct activation *activation,
						const struct path_link *link)
{
	return &activation->function->paths->variables[link->first_variable];
}

static struct own_member as_member(const struct link_variable *variable)
{
	return (struct own_member){ g_strdup(variable->name), .type = variable->type };
}

static bool find(struct search *search, struct activation *activation, struct path path,
		 struct trail trail);

static bool find_in_object(struct search *search, const struct activation *activation,
			   const struct path_link *link, struct trail trail)
{
	const struct link_variable *object = variables_of(activation, link);

	if (!variable_is_own(object, activation->function->image))
		return false;
	trail.was_indexed |= type_strip(object->type)->kind == TYPE_ARRAY;
	return add_holder(search, as_member(object), &trail);
}

static bool points_to_nodes(const struct type_span *span)
{
	struct type *pointee = span ? type_pointee(span->type) : NULL;

	return pointee && type_is_record(pointee) && !type_is_own(pointee);
}

static bool find_in_load(struct search *search, struct activation *activation,
			 const struct path_link *link, struct trail trail)
{
	struct path address = input_of(activation, link, 0);
	const struct path_link *holder = link_of(activation, address);
	struct own_member member;

	if (link->span &&
	    own_member_at(link->span,
			  holder->kind == LINK_OBJECT ? variables_of(activation, holder)->name
						      : NULL,
			  &member))
		return add_pointer(search, member, &trail);
	return find(search, activation, address,
		    (struct trail){ { link->span, .is_load = true },
				    MIN(trail.loads + 1, UINT8_MAX - 1),
				    trail.relation,
				    .was_indexed = is_array_of_data(&trail),
				    .is_buckets = points_to_nodes(link->span) });
}

static bool find_in_callers(struct search *search, struct activation *activation,
			    const struct path_link *link, struct trail trail)
{
	const struct caller *callers;
	u32 count = walk_callers(search->walk, activation, &callers);

	trail.approach = approach_across(trail.approach);
	for (u32 i = 0; i < count; i++) {
		if (!caller_is_credible(search->walk, activation, &callers[i], link) ||
		    !find(search, callers[i].activation, passed_for(&callers[i], link), trail))
			return false;
	}
	return count;
}

static bool find_in_callee(struct search *search, struct activation *activation,
			   const struct path_link *link, struct trail trail)
{
	const struct path_call *call = &activation->function->paths->calls[link->call];
	struct activation *callee =
		call->returns_void_pointer ? NULL : walk_into(search->walk, activation, call);

	trail.approach = approach_across(trail.approach);
	return callee && find(search, callee, returned_for(callee, link), trail);
}

static bool find_by_origin(struct search *search, struct activation *activation,
			   const struct path_link *link, struct trail trail)
{
	const char *object =
		link->kind == LINK_OBJECT ? variables_of(activation, link)->name : NULL;
	struct own_member member;

	if (approach_finds_member(trail.approach, link, object, &member))
		return add_holder(search, member, &trail);
	switch (link->kind) {
	case LINK_OBJECT:
		return find_in_object(search, activation, link, trail);
	case LINK_LOAD:
		return find_in_load(search, activation, link, trail);
	case LINK_ARGUMENT:
		return find_in_callers(search, activation, link, trail);
	case LINK_RESULT:
		return find_in_callee(search, activation, link, trail);
	case LINK_SUM:
		return find(search, activation, sum_base(search->walk, activation, link), trail);
	case LINK_JOIN:
		for (u32 i = 0; i < link->input_count; i++) {
			if (!find(search, activation, input_of(activation, link, i), trail))
				return false;
		}
		return true;
	default:
		return false;
	}
}

/* A fresh block belongs to where it is put: `p->x = malloc(size); p->x[0] = 1;` has no load. */
static bool find_by_home(struct search *search, struct activation *activation,
			 const struct path_link *link, struct trail trail)
{
	return link->home && find(search, activation, (struct path){ link->home }, trail);
}

/* A callee's own name for what it returns would be the same for all that it ever made. */
static bool find_by_variable(struct search *search, struct activation *activation,
			     const struct path_link *link, struct trail trail)
{
	if (activation->is_callee || link->kind == LINK_OBJECT ||
	    (search->is_plumbing && !trail.loads))
		return false;
	for (u32 i = 0; i < link->variable_count; i++) {
		const struct link_variable *variable = &variables_of(activation, link)[i];
		struct own_member member;
		struct type_span span;

		if (!variable_is_own(variable, activation->function->image))
			continue;
		if (!variable->type || !type_is_record(type_strip(variable->type)) ||
		    !span_in_object(type_strip(variable->type), variable->offset, sizeof(u64),
				    &span) ||
		    !own_member_at(&span, variable->name, &member))
			member = as_member(variable);
		return add_pointer(search, member, &trail);
	}
	return false;
}

/*
 * A pointer into one of the program's structs may reach an access under another type, as the head
 * does that a loop takes for its first link:
 *
 *	for (link = &cache->idle; (link = link->next) != &cache->idle;)
 */
static bool find_around(struct search *search, const struct path_link *link, struct path path,
			const struct trail *trail)
{
	struct pointer pointer = link_pointer(link);
	struct own_member member;
	struct type_span span;

	pointer.offset += (u64)path.offset;
	return !trail->approach.has_crossed && !path.stride && trail->approach.span &&
	       pointer_span(pointer, 0, &span) && type_is_record(span.type) &&
	       (u64)pointer.offset < span.type->size && own_member_from(&span, &member) &&
	       add_holder(search, member, trail);
}

static void take_back(struct search *search, u32 owner_count, u32 visit_count)
{
	while (search->owner_count > owner_count)
		g_free(search->owners[--search->owner_count].member.name);
	search->visit_count = visit_count;
}

/* A caller may pass either of two members of one struct: `lock(is_map ? &c->map : &c->list)`. */
static bool may_be_other_member(const struct visit *visit, struct approach approach)
{
	return !visit->is_open && approach.has_crossed && approach.offset != visit->offset;
}

/* True if every way back from @path ends in an owner, which is then among the search's. */
static bool find(struct search *search, struct activation *activation, struct path path,
		 struct trail trail)
{
	static typeof(find_by_origin) *const ways[] = { find_by_origin, find_by_home,
							find_by_variable };
	u32 owner_count = search->owner_count, index = search->visit_count;

	/* A null pointer leads nowhere, so it is no rival to the other inputs of a join. */
	if (path.link <= LINK_NUMBER)
		return path.link == LINK_NUMBER && !path.stride;
	trail.approach = approach_by(trail.approach, path);
	for (u32 i = 0; i < index; i++) {
		if (search->visits[i].activation == activation &&
		    search->visits[i].link == path.link &&
		    !may_be_other_member(&search->visits[i], trail.approach)) {
			search->is_cyclic |=
				search->visits[i].is_open && trail.loads > search->visits[i].loads;
			return true;
		}
	}
	if (index == MAX_VISITS || --search->walk->steps_left < 0)
		return false;
	search->visits[search->visit_count++] =
		(struct visit){ activation, path.link, trail.loads, true, trail.approach.offset };
	trail.is_indexed |= path.stride;
	if (!trail.loads && path.stride && trail.relation == RELATION_POINTEE)
		trail.relation = RELATION_ELEMENTS;
	if (find_around(search, link_of(activation, path), path, &trail)) {
		/* Another way here may come at another member. */
		search->visit_count = index;
		return true;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		if (ways[i](search, activation, link_of(activation, path), trail)) {
			search->visits[index].is_open = false;
			return true;
		}
		take_back(search, owner_count, index + 1);
	}
	search->visit_count = index;
	return false;
}

static struct owner owner_named(const struct own_member *member, const char *name, u8 relation,
				GStringChunk *names)
{
	return (struct owner){ g_string_chunk_insert_const(names, name), relation, member->type,
			       member->record, member->offset };
}

static int compare_owners(const void *left, const void *right)
{
	return strcmp(((const struct found_owner *)left)->member.name,
		      ((const struct found_owner *)right)->member.name);
}

static struct owner conclude(struct search *search, GStringChunk *names)
{
	g_autoptr(GString) name = g_string_new(NULL);
	struct own_member none = { 0 };
	u8 relation = RELATION_NONE;

	qsort(search->owners, search->owner_count, sizeof(*search->owners), compare_owners);
	for (u32 i = 0; i < search->owner_count; i++) {
		g_string_append_printf(name, "%s%s%s", i ? "|" : "", search->owners[i].member.name,
				       search->owners[i].has_brackets && !search->is_cyclic ? "[]"
											    : "");
		relation = MAX(relation, search->owners[i].relation);
	}
	if (search->is_cyclic && (relation == RELATION_POINTEE || relation == RELATION_ELEMENTS))
		relation = RELATION_NODES;

	struct owner owner = owner_named(search->owner_count == 1 ? &search->owners->member : &none,
					 name->str, relation, names);

	take_back(search, 0, 0);
	return owner;
}

static bool is_in_variable(const struct access *access)
{
	return access->via == VIA_GLOBAL || access->via == VIA_GLOBAL_ADDRESS ||
	       access->via == VIA_FRAME || access->via == VIA_THREAD_LOCAL ||
	       access->via == VIA_PERCPU;
}

static bool find_member(const struct access *access, GStringChunk *names, struct owner *owner)
{
	struct own_member member;

	if (access->outcome != OUTCOME_TYPED ||
	    !own_member_at(&access->span, is_in_variable(access) ? access->variable : NULL,
			   &member))
		return false;
	*owner = owner_named(&member, member.name, RELATION_INSIDE, names);
	g_free(member.name);
	return true;
}

struct owner owner_of_bytes(const struct access *access, GStringChunk *names)
{
	struct owner owner = { g_string_chunk_insert_const(names, "") };

	find_member(access, names, &owner);
	return owner;
}

static struct trail first_trail(const struct access *access)
{
	const struct type_span *span = access->outcome == OUTCOME_TYPED ? &access->span : NULL;
	struct trail trail = { { span },
			       .relation = RELATION_POINTEE,
			       .is_buckets = points_to_nodes(span) };

	/* *p and p[0] are one thing, and a string's first block is one of its characters. */
	trail.is_indexed = span && !type_is_record(span->type);
	if (trail.is_buckets)
		trail.relation = RELATION_BUCKETS;
	else if (trail.is_indexed)
		trail.relation = span->type->size == 1 && g_str_equal(type_name(span->type), "char")
					 ? RELATION_CHARACTERS
					 : RELATION_ELEMENTS;
	return trail;
}

/* A scalar in the frame does not own something of another size that is put in its slot. */
static bool is_other_occupant(const struct activation *activation, struct path path,
			      const struct access *access)
{
	const struct path_link *link = link_of(activation, path);
	struct type *type = link->kind == LINK_OBJECT ? variables_of(activation, link)->type : NULL;

	if (!type || type_strip(type)->kind == TYPE_ARRAY || type_is_record(type_strip(type)))
		return false;
	if (access->via == VIA_FRAME)
		return access->span.type->size != type_size(type);
	return access->reason == REASON_MANY_MEMBERS ||
	       (access->reason == REASON_UNTYPED_FRAME && access->operand.width != type_size(type));
}

struct owner owner_of(struct walk *walk, struct activation *activation, struct path path,
		      const struct access *access, GStringChunk *names)
{
	struct search search = { walk };
	struct owner owner;

	if (find_member(access, names, &owner))
		return owner;
	search.is_plumbing =
		access->outcome == OUTCOME_TYPED && type_is_plumbing(access->span.type);
	if (!is_other_occupant(activation, path, access))
		find(&search, activation, path, first_trail(access));
	return conclude(&search, names);
}
