// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/watch/finder.h"

#include "util/base/hash.h"
#include "util/kernel/kernel.h"
#include "util/record/records.h"
#include "util/session/type_search.h"
#include "util/watch/kernel_objects.h"

/* Up to this many elements are instances of their own, and so are all watched. */
#define SHORT_ARRAY 16
#define MAX_PLACEMENTS 64
/* How many instructions after a sample are searched for an access to the subject. */
#define LOOKAHEAD 16
/* Only what is this far from the stack pointer is sure to be on no kernel stack in use. */
#define KERNEL_STACK_SIZE 65536

struct static_object {
	struct type *type;
	u64 address; /* the image's own */
};

/* The key of the finder's tables. */
struct pair {
	uintptr_t first, second;
};

static guint pair_hash(const void *key)
{
	const struct pair *pair = key;

	return hash_mix(pair->first, pair->second);
}

static gboolean pair_equal(const void *left, const void *right)
{
	return !memcmp(left, right, sizeof(struct pair));
}

bool finder_init(struct finder *finder, const char *name, struct roster *roster,
		 const struct plan *plan, GError **error)
{
	g_auto(GStrv) words = g_strsplit(type_name_without_keyword(name), ".", 2);

	*finder = (struct finder){
		.name = g_strdup(words[0] ?: ""),
		.member = words[0] ? g_strdup(words[1]) : NULL,
		.roster = roster,
		.plan = plan,
		.images = image_set_create(&(struct image_options){}, error),
		.variables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.visits = g_hash_table_new_full(pair_hash, pair_equal, g_free, NULL),
		.layouts = g_hash_table_new_full(pair_hash, pair_equal, g_free,
						 (GDestroyNotify)g_array_unref),
	};
	resolver_init(&finder->resolver, 1, false);
	if (finder->images)
		finder->machine = machine_create(finder->images);
	return finder->images;
}

void finder_deinit(struct finder *finder)
{
	g_hash_table_unref(finder->variables);
	g_hash_table_unref(finder->visits);
	g_hash_table_unref(finder->layouts);
	resolver_deinit(&finder->resolver);
	machine_destroy(finder->machine);
	image_set_destroy(finder->images);
	g_free(finder->name);
	g_free(finder->member);
	g_free(finder->refused);
	g_free(finder->per_cpu_problem);
}

/* Append the places of @inner in an array of @count objects of @outer, which starts at @start. */
static void repeat(const GArray *inner, u64 start, u64 count, u64 stride, GArray *places)
{
	for (guint i = 0; i < inner->len; i++) {
		struct placement place = g_array_index(inner, struct placement, i);

		place.address += start;
		if (count > SHORT_ARRAY && place.count == 1) {
			g_array_append_val(places,
					   ((struct placement){ place.address, count, stride }));
			continue;
		}
		for (u64 j = 0; j < count && places->len < MAX_PLACEMENTS; j++) {
			g_array_append_val(places, place);
			place.address += stride;
		}
	}
}

/* Where @outer holds an @inner by value. What a union holds at any moment is not known. */
static const GArray *places_in(struct finder *finder, struct type *outer, struct type *inner)
{
	struct pair key = { (uintptr_t)outer, (uintptr_t)inner };
	GArray *places = g_hash_table_lookup(finder->layouts, &key);
	size_t count = 0;

	if (places)
		return places;
	places = g_array_new(FALSE, FALSE, sizeof(struct placement));
	g_hash_table_insert(finder->layouts, g_memdup2(&key, sizeof(key)), places);
	if (type_same(outer, inner))
		return g_array_append_val(places, ((struct placement){ 0, 1 }));
	const struct member *members = outer->kind == TYPE_STRUCT && outer->size >= inner->size
					       ? type_members(outer, &count)
					       : NULL;

	for (size_t i = 0; i < count; i++) {
		struct type *element = type_complete(type_element(members[i].type));

		if (element->size && type_is_record(element))
			repeat(places_in(finder, element, inner), members[i].offset,
			       members[i].size / element->size, element->size, places);
	}
	return places;
}

static bool holds_subject(struct finder *finder, struct type *type)
{
	const GPtrArray *subjects = finder->roster->subjects;

	for (guint i = 0; i < subjects->len; i++) {
		if (places_in(finder, type, ((struct subject *)subjects->pdata[i])->type)->len)
			return true;
	}
	return false;
}

void finder_add_objects(struct finder *finder, u32 pid, struct type *type, u64 address, u64 count,
			enum tenure tenure)
{
	const GPtrArray *subjects = finder->roster->subjects;

	for (guint i = 0; i < subjects->len; i++) {
		struct subject *subject = subjects->pdata[i];
		g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct placement));

		repeat(places_in(finder, type, subject->type), address, count, type->size, places);
		for (guint j = 0; j < places->len; j++)
			roster_add(finder->roster, subject, pid,
				   g_array_index(places, struct placement, j), tenure);
	}
}

static bool add_subject(struct finder *finder, struct type *type, struct image *image,
			const struct symbol *variable)
{
	bool is_added = roster_subject(finder->roster, type, finder->member, image, variable);

	finder->lacks_member |= !is_added;
	return is_added;
}

static void add_variable(struct finder *finder, struct image *image, const struct symbol *symbol,
			 struct type *type, GArray *variables)
{
	if (image_kind(image) == IMAGE_USER || kernel_variable_is_safe(symbol->name)) {
		g_array_append_val(variables, ((struct static_object){ type, symbol->address }));
	} else {
		g_free(finder->refused);
		finder->refused = g_strdup(symbol->name);
	}
}

/* A type has precedence over a variable of its name. */
static GArray *search_image(struct finder *finder, struct image *image)
{
	struct engine *engine = finder->resolver.engine;
	GArray *variables = g_array_new(FALSE, FALSE, sizeof(struct static_object));
	g_autoptr(GPtrArray) types = g_ptr_array_new();
	size_t count;

	if (image_state(image) != IMAGE_HAS_DWARF && image_state(image) != IMAGE_HAS_BTF)
		return variables;
	if (!finder->names_variable)
		engine_find_types(engine, image, finder->name, types);
	for (guint i = 0; i < types->len; i++)
		add_subject(finder, types->pdata[i], image, NULL);
	bool wants_type = !finder->names_variable && finder->roster->subjects->len;
	const struct symbol *symbols = image_symbols(image, &count);

	for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
		const char *name;
		struct type *type;
		u64 start;

		/* The symbol of a C++ variable, or of a function's static one, holds its name. */
		if (symbol->kind != SYMBOL_OBJECT ||
		    (wants_type ? !types->len : !strstr(symbol->name, finder->name)) ||
		    !engine_global_at(engine, image, symbol->address, &name, &start, &type) ||
		    start != symbol->address)
			continue;
		struct type *element = type_complete(type_element(type));

		if (wants_type ? !holds_subject(finder, element)
			       : !g_str_equal(name, finder->name) ||
					 !add_subject(finder, element, image, symbol))
			continue;
		finder->names_variable = !wants_type;
		add_variable(finder, image, symbol, type, variables);
	}
	return variables;
}

static void add_variables(struct finder *finder, u32 pid, const struct image_place *place,
			  const GArray *variables)
{
	for (guint i = 0; i < variables->len; i++) {
		const struct static_object *object =
			&g_array_index(variables, struct static_object, i);
		struct type *element = type_complete(type_element(object->type));
		g_autoptr(GArray) addresses = variable_addresses(
			place, object->address, &finder->plan->online, &finder->per_cpu_problem);

		for (guint j = 0; element->size && j < addresses->len; j++)
			finder_add_objects(finder, pid, element, g_array_index(addresses, u64, j),
					   MAX(type_size(object->type) / element->size, 1),
					   TENURE_STATIC);
	}
}

static void warm_up(struct finder *finder, struct image *kernel)
{
	const struct symbol *symbol = image_symbol_named(kernel, "schedule");
	enum reason reason;

	if (symbol)
		engine_function(finder->resolver.engine, kernel, symbol->address, &reason);
}

void finder_visit(struct finder *finder, u32 pid, u64 address)
{
	struct image_place place;

	if (!machine_find_code(finder->machine, pid, pid == KERNEL_PID, address, &place))
		return;
	struct pair key = { pid, (uintptr_t)place.image };

	if (g_hash_table_contains(finder->visits, &key))
		return;
	g_hash_table_add(finder->visits, g_memdup2(&key, sizeof(key)));
	GArray *variables = g_hash_table_lookup(finder->variables, place.image);

	if (!variables) {
		variables = search_image(finder, place.image);
		g_hash_table_insert(finder->variables, place.image, variables);
	}
	add_variables(finder, pid, &place, variables);
	/* The first function loads the kernel's code and tables, which should not be done in a
	 * turn. */
	if (pid == KERNEL_PID && finder->roster->subjects->len && !finder->names_variable)
		warm_up(finder, place.image);
}

static gboolean is_of_process(void *key, void *value, void *pid)
{
	return ((const struct pair *)key)->first == GPOINTER_TO_UINT(pid);
}

void finder_forget(struct finder *finder, u32 pid)
{
	g_hash_table_foreach_remove(finder->visits, is_of_process, GUINT_TO_POINTER(pid));
	roster_end_range(finder->roster, pid, 0, UINT64_MAX);
}

static bool locate(struct finder *finder, const struct raw_sample *sample, struct site *site,
		   u64 *bias)
{
	struct image_place place;

	if (!machine_find_code(finder->machine, sample->pid, raw_sample_in_kernel(sample),
			       sample->ip, &place) ||
	    (image_state(place.image) != IMAGE_HAS_DWARF &&
	     image_state(place.image) != IMAGE_HAS_BTF))
		return false;
	site->image = place.image;
	site->sampled = place.address;
	*bias = place.bias;
	site_locate(site, &finder->resolver);
	return site->function;
}

/* Add the object that @site's instruction uses, if the sample's registers tell where it starts. */
static void add_accessed(struct finder *finder, const struct site *site,
			 const struct raw_sample *raw, u64 bias)
{
	const struct arch *arch = site->function->arch;
	const struct access *access = site->target.access;
	const struct type_span *span = &access->span;
	struct profile_sample sample = { .regs = { arch->perf_regs_mask, raw->regs, true } };
	bool in_kernel = raw_sample_in_kernel(raw);
	u64 address, stack;

	if (access->outcome != OUTCOME_TYPED || span_is_choice(span) ||
	    (span->is_indexed && type_has_array_at(span->type, span->offset, 0)) ||
	    !holds_subject(finder, span->type) ||
	    !site_data_address(site, &sample, bias, &address) ||
	    !sample_regs_get(&sample.regs, arch->perf_reg(arch->stack_pointer), &stack))
		return;
	address += access->skipped - span->offset;
	if (in_kernel != (address >= KERNEL_HALF) || !address)
		return;
	/* The variables that are safe to watch have all been added by their names. */
	if (in_kernel && (address - stack + KERNEL_STACK_SIZE < 2 * KERNEL_STACK_SIZE ||
			  !kernel_object_is_safe(finder->machine, access, address)))
		return;
	finder_add_objects(finder, in_kernel ? KERNEL_PID : raw->pid, span->type, address, 1,
			   TENURE_SEEN);
}

static u64 address_registers(const struct mem_operand *operand)
{
	return (operand->base < REG_VECTOR ? BIT(operand->base) : 0) |
	       (operand->index < REG_VECTOR ? BIT(operand->index) : 0);
}

/*
 * A cheap access seldom gets a sample, but its pointer is often in a register already while the
 * code waits for something else:
 *
 *	node = node->next;
 *	stats->steps++;
 */
void finder_take_sample(struct finder *finder, const struct raw_sample *sample)
{
	struct site site = { .landing = LANDING_EXACT };
	u64 bias, written = 0;

	if (finder->names_variable || !finder->roster->subjects->len ||
	    sample->regs_abi != PERF_SAMPLE_REGS_ABI_64 || !locate(finder, sample, &site, &bias))
		return;
	const struct instruction *landed = function_instruction_at(site.function, site.sampled);
	const struct instruction *end = site.function->instructions + site.function->count;

	if (!landed)
		return;
	for (const struct instruction *next = landed - !landed->starts_block;
	     next < end && next < landed + LOOKAHEAD; next++) {
		site.instruction = next;
		site.target.access = next->access;
		site.address = next < landed ? next->address : site.sampled;
		if (!(written & address_registers(&next->access->operand)))
			add_accessed(finder, &site, sample, bias);
		if (next < landed)
			continue;
		if (next->control != CONTROL_NEXT)
			break;
		written |= next->written;
	}
}

static bool is_within(struct type *outer, struct type *inner)
{
	size_t count = 0;
	const struct member *members = type_is_record(outer) && outer->size >= inner->size
					       ? type_members(outer, &count)
					       : NULL;

	for (size_t i = 0; i < count; i++) {
		if (is_within(type_complete(type_element(members[i].type)), inner))
			return true;
	}
	return type_same(outer, inner);
}

enum testimony finder_judge_hit(struct finder *finder, const struct subject *subject,
				const struct raw_sample *hit)
{
	struct site site = { .landing = LANDING_WATCHED };
	u64 bias;

	if (!locate(finder, hit, &site, &bias))
		return TESTIMONY_NONE;
	site_resolve(&site, &finder->resolver);
	struct type *type = site.target.type;

	if (!type || !type_is_record(type))
		return TESTIMONY_NONE;
	if (places_in(finder, type, subject->type)->len)
		return TESTIMONY_FOR;
	return is_within(subject->type, type) || is_within(type, subject->type) ? TESTIMONY_NONE
										: TESTIMONY_AGAINST;
}
