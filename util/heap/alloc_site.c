// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/heap/alloc_site.h"

#include "util/base/hash.h"

static const char unknown_site[] = "[unknown]";

/* What becomes of the result at one return address. */
struct call {
	struct code_address frame;
	struct type *type; /* interned, or NULL */
	bool is_passed_on; /* its function returns it in turn */
	const char *name;  /* made when it is first needed */
};

static guint frame_hash(const void *key)
{
	const struct code_address *frame = key;

	return hash_mix((uintptr_t)frame->image << 16, frame->address);
}

static gboolean frame_equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct code_address));
}

static guint stack_hash(const void *key)
{
	const struct alloc_stack *stack = key;
	u64 hash = 0;

	for (u32 i = 0; i < stack->depth; i++)
		hash = hash_mix(hash, stack->frames[i].address);
	return hash;
}

static gboolean stack_equal(const void *left, const void *right)
{
	const struct alloc_stack *a = left, *b = right;

	return a->depth == b->depth && a->in_kernel == b->in_kernel &&
	       !memcmp(a->frames, b->frames, a->depth * sizeof(*a->frames));
}

static void stack_destroy(void *stack)
{
	g_array_unref(((struct alloc_stack *)stack)->trails);
	g_free(stack);
}

static guint site_hash(const void *key)
{
	return g_direct_hash(((const struct alloc_site *)key)->name);
}

static gboolean site_equal(const void *left, const void *right)
{
	const struct alloc_site *a = left, *b = right;

	return a->name == b->name && a->type == b->type;
}

struct alloc_catalog *alloc_catalog_create(const struct alloc_resolver *resolver)
{
	struct alloc_catalog *catalog = g_new(struct alloc_catalog, 1);

	*catalog = (struct alloc_catalog){
		.resolver = *resolver,
		.stacks = g_hash_table_new_full(stack_hash, stack_equal, stack_destroy, NULL),
		.sites = g_hash_table_new_full(site_hash, site_equal, g_free, NULL),
		.calls = g_hash_table_new_full(frame_hash, frame_equal, g_free, NULL),
		.without_address.name = "(no data address)",
		.elsewhere.name = "(no recorded allocation)",
	};
	return catalog;
}

void alloc_catalog_destroy(struct alloc_catalog *catalog)
{
	missed_programs_clear(&catalog->missed);
	g_hash_table_unref(catalog->calls);
	g_hash_table_unref(catalog->sites);
	g_hash_table_unref(catalog->stacks);
	g_free(catalog);
}

static void examine_call(const struct alloc_resolver *resolver, struct call *call)
{
	struct image *image = call->frame.image;
	u64 address = call->frame.address;
	const struct symbol *symbol = image_symbol_at(image, address - 1);
	enum reason reason;

	if (symbol &&
	    (g_str_has_prefix(symbol->name, "_Znw") || g_str_has_prefix(symbol->name, "_Zna"))) {
		call->is_passed_on = true; /* operator new */
		return;
	}
	const struct function *function =
		engine_function(resolver->engine, image, address - 1, &reason);
	const struct instruction *instruction =
		function ? function_instruction_before(function, address) : NULL;

	if (!instruction)
		return;
	struct type *type = instruction->result ? type_complete(instruction->result) : NULL;

	call->is_passed_on = instruction->returns_result;
	if (type && type_element(type)->size)
		call->type = type_table_intern(resolver->types, type_element(type));
}

static struct call *find_call(struct alloc_catalog *catalog, struct code_address frame)
{
	struct call *call = g_hash_table_lookup(catalog->calls, &frame);

	if (call)
		return call;
	call = g_new0(struct call, 1);
	call->frame = frame;
	g_hash_table_add(catalog->calls, call);
	if (frame.image)
		examine_call(&catalog->resolver, call);
	return call;
}

static struct alloc_site *find_site(struct alloc_catalog *catalog, struct call *call,
				    struct type *type)
{
	if (call && !call->name)
		call->name = catalog->resolver.name_frame(catalog->resolver.context, call->frame);
	struct alloc_site key = { call ? call->name : unknown_site, type };
	struct alloc_site *site = g_hash_table_lookup(catalog->sites, &key);

	if (!site) {
		site = g_memdup2(&key, sizeof(key));
		site->image = call ? call->frame.image : NULL;
		g_hash_table_add(catalog->sites, site);
	}
	return site;
}

/* Whether a caller that uses the object as @outer knows more than its callee did. */
static bool is_refinement(struct type *outer, struct type *inner)
{
	if (!outer || outer == inner)
		return false;
	/* An allocator may call its bytes char. */
	return !inner || (inner->size == 1 && !type_is_record(inner)) ||
	       (outer->size >= inner->size && type_embeds(outer, 0, inner, 0));
}

/* Follow the object outward for as long as each function returns it. */
static void find_trails(struct alloc_catalog *catalog, struct alloc_stack *stack)
{
	struct alloc_trail trail = { .stack = stack };
	struct call *call = NULL;
	struct type *type = NULL;

	stack->trails = g_array_sized_new(FALSE, FALSE, sizeof(trail), 2);
	for (u32 i = 0; i < stack->depth && (!call || call->is_passed_on); i++) {
		call = find_call(catalog, stack->frames[i]);
		if (!is_refinement(call->type, type))
			continue;
		type = call->type;
		trail.site = find_site(catalog, call, type);
		g_array_append_val(stack->trails, trail);
	}
	trail.site = find_site(catalog, call, NULL);
	g_array_prepend_val(stack->trails, trail);
}

struct alloc_stack *alloc_catalog_stack(struct alloc_catalog *catalog, bool in_kernel,
					const struct code_address *frames, u32 depth)
{
	struct alloc_stack *stack = g_malloc(sizeof(*stack) + depth * sizeof(*frames));

	*stack = (struct alloc_stack){ in_kernel, depth };
	memcpy(stack->frames, frames, depth * sizeof(*frames));

	struct alloc_stack *known = g_hash_table_lookup(catalog->stacks, stack);

	if (known) {
		g_free(stack);
		return known;
	}
	find_trails(catalog, stack);
	g_hash_table_add(catalog->stacks, stack);
	return stack;
}

struct alloc_trail *alloc_stack_trail(const struct alloc_stack *stack, u64 size)
{
	struct alloc_trail *first = (struct alloc_trail *)stack->trails->data;
	struct alloc_trail *trail = first + stack->trails->len - 1;

	/* No bytes are an empty array of anything. */
	while (trail > first && size && trail->site->type->size > size)
		trail--;
	/* A struct may be allocated without the part of its end that is unused, as task_struct is.
	 */
	if (trail == first && stack->trails->len > 1 && type_is_record(first[1].site->type) &&
	    size > first[1].site->type->size / 2)
		trail++;
	return trail;
}

struct alloc_counts alloc_trail_counts(const struct alloc_catalog *catalog,
				       const struct alloc_trail *trail)
{
	struct alloc_counts counts = trail->counts;

	/* The library's losses are reported late, and may be those of any process. */
	if (trail->site->has_unseen_frees || catalog->totals.is_damaged ||
	    (!trail->stack->in_kernel && catalog->totals.lost_in_user)) {
		counts.unsure_objects += counts.live_objects;
		counts.unsure_bytes += counts.live_bytes;
		counts.live_objects = counts.live_bytes = 0;
	}
	return counts;
}
