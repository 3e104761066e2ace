// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * pprof merges two locations if their mappings, addresses and lines agree. Addresses differ from
 * host to host, so none is written, and a mapping is only a path and a build id.
 */
#include <libdeflate.h>
#include <pprof.pb-c.h>

#include "util/base/arena.h"
#include "util/base/text.h"
#include "util/export/export.h"
#include "util/image/build_id_cache.h"
#include "util/image/image_set.h"
#include "util/view/cells.h"

#define GZIP_LEVEL 6

/* One of the profile's repeated fields, without repeats. */
struct list {
	GPtrArray *items;
	GHashTable *ids; /* by GBytes that tell the items apart: the index plus one */
};

struct exporter {
	struct session *session;
	const struct sort_keys *keys;
	u32 counter;
	bool counts_samples; /* beside the weight */
	u64 total_samples, total_weight;
	struct image *program; /* of the heaviest stack that has one */
	u64 program_weight;
	struct obstack arena;
	struct table *names;
	struct list strings, mappings, functions, locations, samples;
	GHashTable *code_locations; /* ids, by the innermost struct call_frame */
	GArray *stack;		    /* u64 */
};

static struct list list_create(void)
{
	return (struct list){ g_ptr_array_new(),
			      g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						    (GDestroyNotify)g_bytes_unref, NULL) };
}

static void list_deinit(struct list *list)
{
	g_ptr_array_unref(list->items);
	g_hash_table_unref(list->ids);
}

/* The id of the item with this key. If *@is_new, the caller must add that item next. */
static u64 list_find(struct list *list, const void *key, size_t size, bool *is_new)
{
	g_autoptr(GBytes) bytes = g_bytes_new(key, size);
	size_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(list->ids, bytes));

	*is_new = !id;
	if (id)
		return id;
	id = list->items->len + 1;
	g_hash_table_insert(list->ids, g_steal_pointer(&bytes), GSIZE_TO_POINTER(id));
	return id;
}

#define keep(exporter, message) arena_copy(&(exporter)->arena, &(message), sizeof(message))

static s64 string_index(struct exporter *exporter, const char *text)
{
	bool is_new;
	u64 id = list_find(&exporter->strings, text, strlen(text), &is_new);

	if (is_new) {
		g_autofree char *printable = text_printable(text);

		g_ptr_array_add(exporter->strings.items,
				(char *)arena_string(&exporter->arena, printable));
	}
	return (s64)id - 1;
}

static u64 mapping_id(struct exporter *exporter, struct image *image)
{
	const struct build_id *id = image_build_id(image);
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	char text[BUILD_ID_TEXT_SIZE];
	bool is_new;

	mapping.id = list_find(&exporter->mappings, &(size_t){ image_index(image) }, sizeof(size_t),
			       &is_new);
	if (!is_new)
		return mapping.id;
	mapping.path = string_index(exporter, image_path(image));
	/* No store could find a file by our digest. */
	if (id->size && !build_id_is_digest(id))
		mapping.build_id = string_index(exporter, build_id_format(id, text));
	/* Or else a reader would look for them, by addresses that are not there. */
	mapping.has_functions = mapping.has_files = true;
	mapping.has_lines = mapping.has_inlined_frames = true;
	g_ptr_array_add(exporter->mappings.items, keep(exporter, mapping));
	return mapping.id;
}

/* It has no linker's name: pprof would take that to mean that it may drop template arguments. */
static u64 function_id(struct exporter *exporter, const char *name, const char *file)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	bool is_new;

	function.name = string_index(exporter, name);
	function.file = string_index(exporter, file ?: "");
	function.id = list_find(&exporter->functions, (s64[]){ function.name, function.file },
				2 * sizeof(s64), &is_new);
	if (is_new)
		g_ptr_array_add(exporter->functions.items, keep(exporter, function));
	return function.id;
}

/* @words is a mapping's id or 0, and then a function's id and a line for each of @count frames. */
static u64 location_id(struct exporter *exporter, const u64 *words, u32 count)
{
	Pprof__Location location = PPROF__LOCATION__INIT;
	bool is_new;

	location.id = list_find(&exporter->locations, words, (1 + 2 * (size_t)count) * sizeof(u64),
				&is_new);
	if (!is_new)
		return location.id;
	location.mapping = words[0];
	location.lines = arena_zeroed(&exporter->arena, count * sizeof(void *));
	for (u32 i = 0; i < count; i++) {
		Pprof__Line line = PPROF__LINE__INIT;

		line.function = words[1 + 2 * i];
		line.number = (s64)words[2 + 2 * i];
		location.lines[location.n_lines++] = keep(exporter, line);
	}
	g_ptr_array_add(exporter->locations.items, keep(exporter, location));
	return location.id;
}

/* The prefix keeps it apart from a function, or from another kind, of the same name. */
static void push_data(struct exporter *exporter, const char *prefix, const char *name)
{
	g_autofree char *whole = g_strconcat(prefix, name, NULL);
	u64 id = location_id(exporter, (u64[]){ 0, function_id(exporter, whole, NULL), 0 }, 1);

	g_array_append_val(exporter->stack, id);
}

/* All but the last of @frames are inlined. */
static void push_code(struct exporter *exporter, const struct call_frame *const *frames, u32 count)
{
	u64 id = GPOINTER_TO_SIZE(g_hash_table_lookup(exporter->code_locations, frames[0]));

	if (!id) {
		g_autofree u64 *words = g_new(u64, 1 + 2 * count);

		words[0] = frames[0]->image ? mapping_id(exporter, frames[0]->image) : 0;
		for (u32 i = 0; i < count; i++) {
			words[1 + 2 * i] =
				function_id(exporter, frames[i]->function, frames[i]->line.path);
			words[2 + 2 * i] = frames[i]->line.number;
		}
		id = location_id(exporter, words, count);
		g_hash_table_insert(exporter->code_locations, (void *)frames[0],
				    GSIZE_TO_POINTER(id));
	}
	g_array_append_val(exporter->stack, id);
}

static void push_frames(struct exporter *exporter, struct target *target,
			const struct call_stack *stack)
{
	const char *member = session_member(exporter->session, target);
	g_autofree char *full_name = member_full_name(target_type_name(target), member);

	if (*member)
		push_data(exporter, "member: ", full_name);
	push_data(exporter, "type: ", target_type_name(target));
	if (*target_owner(target))
		push_data(exporter, "owner: ", target_owner(target));
	for (u32 first = 0, last = 0; last < stack->count; last++) {
		if (stack->frames[last]->is_inlined)
			continue;
		push_code(exporter, stack->frames + first, last + 1 - first);
		first = last + 1;
	}
}

static void add_labels(struct exporter *exporter, Pprof__Sample *sample,
		       const struct histogram_row *group)
{
	sample->labels = arena_zeroed(&exporter->arena, group->key_count * sizeof(void *));
	for (u32 i = 0; i < group->key_count; i++) {
		const struct sort_key *key = exporter->keys->at[i];
		Pprof__Label label = PPROF__LABEL__INIT;
		char buffer[CELL_BUFFER_SIZE];
		const char *text = cell_format(cell_of_key(exporter->names, key, &group->values[i]),
					       FOR_PROGRAMS, buffer);

		if (!*text)
			continue;
		label.key = string_index(exporter, key->name);
		label.text = string_index(exporter, text);
		sample->labels[sample->n_labels++] = keep(exporter, label);
	}
}

static bool has_weight(const struct hit *hit, void *context)
{
	struct exporter *exporter = context;

	return hit_amount(&exporter->session->metrics, hit, exporter->counter);
}

/* Values are signed, and a made-up period must not turn a cost into a gain. */
static void add_value(int64_t *value, u64 more)
{
	*value += (s64)MIN(more, (u64)(INT64_MAX - *value));
}

static void look_for_program(struct exporter *exporter, const struct call_stack *stack, u64 weight)
{
	for (u32 i = 0; i < stack->count && weight > exporter->program_weight; i++) {
		struct image *image = stack->frames[i]->image;

		if (image && image_kind(image) == IMAGE_USER && *image_name(image) != '[' &&
		    !strstr(image_name(image), ".so")) {
			exporter->program = image;
			exporter->program_weight = weight;
		}
	}
}

static void add_stack(const struct hit *hit, const struct histogram_row *group,
		      const struct call_stack *stack, void *context)
{
	struct exporter *exporter = context;
	GArray *key = g_array_set_size(exporter->stack, 0);
	u64 weight = hit_amount(&exporter->session->metrics, hit, exporter->counter);
	bool is_new;

	push_frames(exporter, hit->target, stack);
	size_t depth = key->len;

	g_array_append_val(key, (u64){ (uintptr_t)group });
	u64 id = list_find(&exporter->samples, key->data, key->len * sizeof(u64), &is_new);

	if (is_new) {
		Pprof__Sample fresh = PPROF__SAMPLE__INIT;

		fresh.n_locations = depth;
		fresh.locations = arena_copy(&exporter->arena, key->data, depth * sizeof(u64));
		fresh.n_values = 1 + exporter->counts_samples;
		fresh.values = arena_zeroed(&exporter->arena, fresh.n_values * sizeof(s64));
		add_labels(exporter, &fresh, group);
		g_ptr_array_add(exporter->samples.items, keep(exporter, fresh));
	}
	Pprof__Sample *sample = exporter->samples.items->pdata[id - 1];

	if (exporter->counts_samples)
		add_value(&sample->values[0], hit->amounts.samples);
	add_value(&sample->values[sample->n_values - 1], weight);
	exporter->total_samples += hit->amounts.samples;
	exporter->total_weight += weight;
	look_for_program(exporter, stack, weight);
}

static Pprof__Measure *measure(struct exporter *exporter, const char *name, const char *unit)
{
	Pprof__Measure message = PPROF__MEASURE__INIT;

	message.name = string_index(exporter, name);
	message.unit = string_index(exporter, unit);
	return keep(exporter, message);
}

/* Without samples there is no lead, but an idle host's profile must still merge with the others. */
static const struct sampled_event *weighed_event(const struct metrics *metrics)
{
	const struct sampled_event *best = metrics->lead;

	for (u32 i = 0; !metrics->lead && i < metrics->events->len; i++) {
		const struct sampled_event *event = metrics_event(metrics, i);

		if (event->kind != EVENT_SIDE_BAND && (!best || event->unit < best->unit))
			best = event;
	}
	return best;
}

/* pprof merges profiles only if these agree, so they name the unit, and not how it was sampled. */
static Pprof__Measure *measure_of_metric(struct exporter *exporter, const struct metric *metric)
{
	const struct sampled_event *event =
		metric->event ?: weighed_event(&exporter->session->metrics);

	if (metric->counter == COUNTER_SAMPLES || !event)
		return measure(exporter, "samples", "count");
	if (metric->counter == COUNTER_LATENCY || event->unit == WEIGHT_LATENCY)
		return measure(exporter, "memory_latency", "cycles");
	if (!metric->event && metric->kind == METRIC_COUNT)
		return measure(exporter, "accesses", "count");
	if (event->unit == WEIGHT_NANOSECONDS)
		return measure(exporter, "cpu", "nanoseconds");
	if (event->unit == WEIGHT_CYCLES)
		return measure(exporter, "cpu", "cycles");
	bool is_of_accesses = event->unit == WEIGHT_WATCHED_ACCESSES ||
			      (!metric->event && event->kind == EVENT_SIMULATED && event->op);

	return measure(exporter, is_of_accesses ? "accesses" : event->name, "count");
}

/* 0 if it is not known. */
static s64 duration(const struct session *session)
{
	int64_t sum = 0;

	for (u32 i = 0; !session->filter.times && i < session->input_count; i++) {
		const struct profile_counts *counts =
			&profile_info(session->inputs[i].profile)->counts;

		add_value(&sum, counts->last_time - counts->first_time);
	}
	return sum;
}

static void write_packed(FILE *out, const Pprof__Profile *profile)
{
	g_autofree u8 *plain = g_malloc(pprof__profile__get_packed_size(profile));
	size_t size = pprof__profile__pack(profile, plain);
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);

	if (!compressor)
		g_error("out of memory");
	size_t room = libdeflate_gzip_compress_bound(compressor, size);
	g_autofree u8 *packed = g_malloc(room);

	fwrite(packed, 1, libdeflate_gzip_compress(compressor, plain, size, packed, room), out);
	libdeflate_free_compressor(compressor);
}

#define SET_LIST(profile, exporter, field)                                                         \
	((profile).n_##field = (exporter)->field.items->len,                                       \
	 (profile).field = (void *)(exporter)->field.items->pdata)

static void write_profile(FILE *out, struct exporter *exporter, const struct metric *metric)
{
	Pprof__Measure *measures[] = { measure(exporter, "samples", "count"),
				       measure_of_metric(exporter, metric) };
	Pprof__Profile profile = PPROF__PROFILE__INIT;

	/* A profile is named after its first mapping. */
	if (exporter->program) {
		GPtrArray *mappings = exporter->mappings.items;

		g_ptr_array_insert(mappings, 0,
				   g_ptr_array_steal_index(
					   mappings, mapping_id(exporter, exporter->program) - 1));
	}
	/* The last is the one that is shown first. */
	profile.n_measures = 1 + exporter->counts_samples;
	profile.measures = measures + !exporter->counts_samples;
	profile.period_measure = measures[1];
	add_value(&profile.period, exporter->total_weight / MAX(exporter->total_samples, 1));
	profile.nanoseconds = duration(exporter->session);
	SET_LIST(profile, exporter, samples);
	SET_LIST(profile, exporter, mappings);
	SET_LIST(profile, exporter, locations);
	SET_LIST(profile, exporter, functions);
	SET_LIST(profile, exporter, strings);
	write_packed(out, &profile);
}

void export_pprof(FILE *out, struct call_graph *graph, const struct sort_keys *keys,
		  const struct metric *metric)
{
	g_autoptr(table_t) names = table_create();
	g_autoptr(GHashTable) code_locations = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(u64));
	struct exporter exporter = {
		.session = graph->session,
		.keys = keys,
		.counter = metric->counter,
		.counts_samples = metric->counter != COUNTER_SAMPLES &&
				  !(graph->session->gives & GIVES_EXACT_COUNTS),
		.names = names,
		.code_locations = code_locations,
		.stack = stack,
	};
	struct list *lists[] = { &exporter.strings, &exporter.mappings, &exporter.functions,
				 &exporter.locations, &exporter.samples };

	arena_init(&exporter.arena);
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		*lists[i] = list_create();
	string_index(&exporter, "");
	call_graph_visit(graph, &(struct stack_visitor){ has_weight, add_stack }, &exporter);
	write_profile(out, &exporter, metric);
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		list_deinit(lists[i]);
	arena_deinit(&exporter.arena);
}
