// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A return address is never taken on trust. The call before it must lead to the function, directly
 * or by tail calls that the code shows; and where the chain may skip frames, every call that could
 * have been skipped counts as a caller too.
 */
#include "util/owner/walk.h"

#include "util/image/companions.h"
#include "util/kernel/kernel.h"
#include "util/owner/call_sites.h"

#define MAX_STEPS 600
#define MAX_CALLERS 8
#define MAX_TAIL_CALLS 3
#define MAX_GUESSES 3
/* A larger function does more than fetch a pointer, and is costly to analyse. */
#define MAX_CALLEE_BYTES 8192

struct search {
	struct walk *walk;
	const struct function *goal;
	bool is_exact;
	struct caller found[MAX_CALLERS];
	u32 count; /* past MAX_CALLERS if there are too many, or any that cannot be told */
};

void walker_init(struct walker *walker, struct engine *engine)
{
	*walker = (struct walker){ engine, call_sites_create() };
	arena_init(&walker->arena);
}

void walker_deinit(struct walker *walker)
{
	call_sites_destroy(walker->call_sites);
	arena_deinit(&walker->arena);
}

static struct activation *activate(struct walk *walk, const struct function *function, u32 frame,
				   u8 guesses)
{
	struct activation *activation = arena_new(&walk->walker->arena, struct activation);

	*activation = (struct activation){ function, frame, guesses };
	return activation;
}

static void set_callers(struct walk *walk, struct activation *activation,
			const struct caller *callers, u32 count)
{
	activation->knows_callers = true;
	activation->caller_count = count;
	activation->callers = arena_copy(&walk->walker->arena, callers, count * sizeof(*callers));
}

struct activation *walk_begin(struct walk *walk, struct walker *walker, struct return_chain *chain,
			      const struct function *function)
{
	*walk = (struct walk){ walker, chain, obstack_alloc(&walker->arena, 1), MAX_STEPS };
	return activate(walk, function, chain ? 0 : NO_FRAME, 0);
}

struct walk *walk_afresh(struct walk *walk)
{
	walk->steps_left = MAX_STEPS;
	return walk;
}

void walk_end(struct walk *walk)
{
	obstack_free(&walk->walker->arena, walk->mark);
}

static const struct function *function_at(struct walk *walk, struct image *image, u64 address)
{
	enum reason reason;

	return engine_function(walk->walker->engine, image, address, &reason);
}

static const struct symbol *exported(struct image *image, const char *name)
{
	const struct symbol *symbol = image ? image_symbol_named(image, name) : NULL;

	return symbol && symbol->kind == SYMBOL_FUNCTION &&
			       (!symbol->is_local || symbol->is_indirect)
		       ? symbol
		       : NULL;
}

/* The first definition in the order of loading is the one that the dynamic linker takes. */
static const struct symbol *find_import(struct image **image, const char *name)
{
	g_autoptr(GPtrArray) others = NULL;
	const struct symbol *symbol = exported(*image, name);

	if (symbol)
		return symbol;
	if (image_kernel(*image))
		return exported(*image = image_kernel(*image), name);
	others = image_companions(*image);
	for (guint i = 0; !symbol && i < others->len; i++)
		symbol = exported(*image = others->pdata[i], name);
	return symbol;
}

static const struct function *callee_of(struct walk *walk, const struct function *caller,
					const struct path_call *call, u64 max_bytes)
{
	struct image *image = caller->image;
	const struct symbol *symbol =
		call->import ? find_import(&image, call->import) : call->callee;

	if (!symbol || symbol->is_indirect || symbol->size > max_bytes)
		return NULL;
	const struct function *callee = function_at(walk, image, symbol->address);

	return callee && callee->entry == symbol->address ? callee : NULL;
}

static bool enters_goal(const struct search *search, const struct function *caller,
			const struct path_call *call)
{
	const struct function *goal = search->goal;

	if (!call->import)
		return caller->image == goal->image && call->callee &&
		       call->callee->address == goal->entry;
	const struct symbol *symbol = exported(goal->image, call->import);

	/* memcpy is whichever version suits the CPU, and those call nothing that has a frame. */
	return symbol && (symbol->address == goal->entry || symbol->is_indirect);
}

static void add_caller(struct search *search, struct caller caller)
{
	if (search->count < MAX_CALLERS)
		search->found[search->count] = caller;
	search->count++;
}

/*
 * Find the ways from @call to the goal. A tail call leaves no frame, so in
 *
 *	void lock_space(struct space *s) { take(&s->map_lock); }
 *
 * the return address of take() is that of lock_space(), whose argument is another pointer.
 */
static void find_routes(struct search *search, struct activation *from,
			const struct path_call *call, int depth)
{
	struct caller caller = { from, call };

	if (enters_goal(search, from->function, call)) {
		add_caller(search, caller);
		return;
	}
	if (!call->import && !call->callee) {
		caller.is_unproven = true;
		if (search->is_exact && !from->function->instructions[call->at].target)
			add_caller(search, caller);
		else if (call->is_tail)
			search->count = MAX_CALLERS + 1;
		return;
	}
	const struct function *between =
		depth < MAX_TAIL_CALLS ? callee_of(search->walk, from->function, call, UINT64_MAX)
				       : NULL;

	if (!between)
		return;
	struct activation *hidden = activate(search->walk, between, NO_FRAME, from->guesses);

	set_callers(search->walk, hidden, &caller, 1);
	for (u32 i = 0; i < between->paths->call_count && search->count <= MAX_CALLERS; i++) {
		const struct path_call *next = &between->paths->calls[i];

		if (next->is_tail)
			find_routes(search, hidden, next, depth + 1);
		else if (!search->is_exact && enters_goal(search, between, next))
			add_caller(search, (struct caller){ hidden, next });
	}
}

/* Such a function may be further from the call in the chain than it seems. */
static bool may_enter_itself(struct search *search)
{
	const struct function *goal = search->goal;
	struct activation *self = activate(search->walk, goal, NO_FRAME, MAX_GUESSES);

	for (u32 i = 0; i < goal->paths->call_count; i++) {
		const struct path_call *call = &goal->paths->calls[i];

		if (call->is_tail && call->callee && !call->import)
			find_routes(search, self, call, 1);
		else if (!search->is_exact && enters_goal(search, goal, call))
			return true;
	}
	for (u32 i = 0; i < MIN(search->count, MAX_CALLERS); i++) {
		if (!search->found[i].is_unproven)
			return true;
	}
	search->count = 0;
	return false;
}

static const struct path_call *call_of(const struct function *function,
				       const struct instruction *instruction)
{
	return instruction ? paths_call_at(function->paths, instruction - function->instructions)
			   : NULL;
}

static void search_chain(struct search *search, const struct activation *activation)
{
	struct return_chain *chain = search->walk->chain;
	struct code_address frame;

	chain->used = MAX(chain->used, activation->frame + 1);
	search->is_exact = chain->is_exact;
	if (!chain->frame(chain->context, activation->frame, &frame))
		return;
	const struct function *function = function_at(search->walk, frame.image, frame.address - 1);
	const struct path_call *call =
		function ? call_of(function, function_instruction_before(function, frame.address))
			 : NULL;

	if (!call || call->is_tail)
		return;
	if (may_enter_itself(search))
		search->count = 0;
	else
		find_routes(search, activate(search->walk, function, activation->frame + 1, 0),
			    call, 0);
}

/* Without a frame, any call in the image may be the one. */
static void search_image(struct search *search, struct activation *activation)
{
	const struct function *goal = search->goal;
	const GArray *sites =
		call_sites_of(search->walk->walker->call_sites, goal->image, goal->entry);

	if (!sites || sites->len > MAX_CALLERS)
		return;
	for (guint i = 0; i < sites->len; i++) {
		u64 address = g_array_index(sites, u64, i);
		const struct function *function = function_at(search->walk, goal->image, address);
		const struct instruction *instruction =
			function ? function_instruction_at(function, address) : NULL;
		const struct path_call *call = function ? call_of(function, instruction) : NULL;

		/* Bytes inside another instruction may look like a call, and a jump may be a loop.
		 */
		if (!function)
			search->count = MAX_CALLERS + 1;
		else if (call && instruction->target == goal->entry)
			add_caller(search,
				   (struct caller){ function == goal
							    ? activation
							    : activate(search->walk, function,
								       NO_FRAME,
								       activation->guesses + 1),
						    call });
	}
}

u32 walk_callers(struct walk *walk, struct activation *activation, const struct caller **callers)
{
	if (!activation->knows_callers) {
		struct search search = { walk, activation->function };

		if (activation->frame != NO_FRAME)
			search_chain(&search, activation);
		if (search.count > MAX_CALLERS)
			search.count = 0;
		if (!search.count && activation->guesses < MAX_GUESSES)
			search_image(&search, activation);
		set_callers(walk, activation, search.found,
			    search.count > MAX_CALLERS ? 0 : search.count);
	}
	*callers = activation->callers;
	return activation->caller_count;
}

/* What these return is new, whatever lists they keep it in meanwhile. */
static bool is_allocator(const char *name)
{
	static const char *const names[] = { "malloc",	 "calloc", "realloc", "aligned_alloc",
					     "memalign", "mmap",   NULL };

	return g_strv_contains(names, name) || g_str_has_prefix(name, "_Znw") ||
	       g_str_has_prefix(name, "_Zna") || strstr(name, "__rust_");
}

struct activation *walk_into(struct walk *walk, struct activation *activation,
			     const struct path_call *call)
{
	const char *name = call->import ?: call->callee ? call->callee->name : NULL;
	const struct function *function =
		name && !is_allocator(name) && activation->guesses < MAX_GUESSES
			? callee_of(walk, activation->function, call, MAX_CALLEE_BYTES)
			: NULL;

	if (!function)
		return NULL;
	struct activation *callee = activate(walk, function, NO_FRAME, activation->guesses + 1);

	callee->is_callee = true;
	set_callers(walk, callee, &(struct caller){ activation, call }, 1);
	return callee;
}

struct path returned_for(const struct activation *callee, const struct path_link *link)
{
	for (int i = 0; i < PATH_RESULT_REGS; i++) {
		if (callee->function->paths->results[i].reg == link->reg)
			return callee->function->paths->results[i].path;
	}
	return (struct path){ LINK_UNKNOWN };
}
