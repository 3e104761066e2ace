// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/watched.h"

#include <math.h>

#include "util/session/watch_estimate.h"

/* Student's t for 95%, with one degree of freedom fewer than there are replicas. */
#define T_95 2.13
/* With a mean of 3, a Poisson count is 0 once in 20 times. */
#define UNSEEN_95 3
/* A turn may pass before the program has started, or while it does something else. */
#define MIN_SILENT_TURNS 3
#define NOTABLE_SATURATION 0.1
/* A sum of many of these still fits in a counter. */
#define MAX_PERIOD 0x1p44

struct known_subject {
	bool is_sought;
	struct type *type;
	const char *variable;
};

struct watched {
	u32 input;
	struct watch_turns *log;
	struct watch_estimate estimate;
	struct known_subject *subjects;
};

static void watched_destroy(struct watched *watched)
{
	watch_estimate_deinit(&watched->estimate);
	watch_turns_destroy(watched->log);
	g_free(watched->subjects);
	g_free(watched);
}

void watched_read(struct session *session, u32 input)
{
	struct watch_turns *log = watch_turns_read(session->inputs[input].profile);

	if (!log)
		return;
	struct watched *watched = g_new(struct watched, 1);

	*watched = (struct watched){ input, log,
				     .subjects = g_new0(struct known_subject, log->subjects->len) };
	watch_estimate_init(&watched->estimate, log);
	session->metrics.has_lower_bounds |=
		watched->estimate.saturated > NOTABLE_SATURATION * watched->estimate.accesses;
	g_ptr_array_set_free_func(session->metrics.watches, (GDestroyNotify)watched_destroy);
	g_ptr_array_add(session->metrics.watches, watched);
}

static struct watched *watched_of(const struct session *session, u32 input)
{
	for (guint i = 0; i < session->metrics.watches->len; i++) {
		struct watched *watched = session->metrics.watches->pdata[i];

		if (watched->input == input)
			return watched;
	}
	return NULL;
}

u64 watched_period(const struct session *session, u32 input, const struct profile_sample *hit)
{
	const struct watched *watched = watched_of(session, input);
	struct watch_tag tag;
	u32 part;

	if (!watched || !watch_turns_place(watched->log, hit, &tag, &part))
		return 0;
	double weight = watched->estimate.weights[part][tag.aim];

	return weight > 0 ? (u64)CLAMP(round(weight), 1, MAX_PERIOD) : 0;
}

/* A type that was recorded from BTF may be read from DWARF, where its id can differ. */
static struct type *choose_type(const GPtrArray *types, const struct watch_subject_entry *entry)
{
	struct type *same_size = NULL;
	u32 count = 0;

	for (guint i = 0; i < types->len; i++) {
		struct type *type = types->pdata[i];

		if (type->size != entry->size)
			continue;
		if (type_id(type) == entry->type_id)
			return type;
		same_size = type;
		count++;
	}
	return count == 1 && entry->in_kernel ? same_size : NULL;
}

static void seek_subject(struct session *session, const struct logged_subject *subject,
			 struct known_subject *known)
{
	const struct watch_subject_entry *entry = &subject->entry;
	struct engine *engine = session->resolver.engine;
	struct build_id id = { .size = MIN(entry->build_id_size, BUILD_ID_MAX) };
	g_autoptr(GPtrArray) types = g_ptr_array_new();
	struct type *type;
	u64 start;

	memcpy(id.bytes, entry->build_id, id.size);
	struct image *image = image_set_get(session->images, subject->path, id.size ? &id : NULL,
					    entry->in_kernel ? IMAGE_KERNEL : IMAGE_USER);
	const struct symbol *symbol =
		entry->is_variable ? image_symbol_named(image, subject->name) : NULL;

	if (!entry->is_variable)
		engine_find_types(engine, image, subject->name, types);
	else if (symbol &&
		 engine_global_at(engine, image, symbol->address, &known->variable, &start, &type))
		g_ptr_array_add(types, type_complete(type_element(type)));
	type = choose_type(types, entry);
	known->type = type ? type_table_intern(session->resolver.types, type) : NULL;
	known->is_sought = true;
}

static const struct known_subject *subject_at(struct session *session, struct watched *watched,
					      u32 index)
{
	if (!watched->subjects[index].is_sought)
		seek_subject(session,
			     &g_array_index(watched->log->subjects, struct logged_subject, index),
			     &watched->subjects[index]);
	return &watched->subjects[index];
}

const struct watch_aim *watched_aim(struct session *session, const struct hit *hit,
				    struct type **type, const char **variable)
{
	struct watched *watched = watched_of(session, hit->input);
	struct watch_tag tag;
	u32 part;

	if (!watched || !metrics_event(&session->metrics, hit->event)->is_estimated ||
	    !watch_turns_place(watched->log, hit->sample, &tag, &part))
		return NULL;
	const struct watch_aim *aim = &watch_turn_at(watched->log, tag.turn)->aims[tag.aim];
	const struct known_subject *subject =
		subject_at(session, watched, watch_instance_of(watched->log, aim)->subject);

	*type = subject->type;
	*variable = subject->variable;
	return aim;
}

struct watched_type watched_type(struct session *session, struct type *type)
{
	struct watched_type result = {};

	for (guint i = 0; i < session->metrics.watches->len; i++) {
		struct watched *watched = session->metrics.watches->pdata[i];
		const GArray *instances = watched->log->instances;

		for (guint j = 0; j < instances->len; j++) {
			const struct logged_instance *instance =
				&g_array_index(instances, struct logged_instance, j);

			if (subject_at(session, watched, instance->subject)->type != type)
				continue;
			result.is_watched = true;
			result.instances += instance->end > instance->start ? instance->count : 0;
		}
	}
	return result;
}

static double jackknife_variance(const double *replicas)
{
	double mean = 0, squares = 0;

	for (u32 i = 0; i < WATCH_REPLICAS; i++)
		mean += replicas[i] / WATCH_REPLICAS;
	for (u32 i = 0; i < WATCH_REPLICAS; i++)
		squares += (replicas[i] - mean) * (replicas[i] - mean);
	return squares * (WATCH_REPLICAS - 1) / WATCH_REPLICAS;
}

struct watched_bytes watched_bytes(struct session *session, struct type *type, u64 offset, u64 size)
{
	struct watched_bytes result = {};
	double variance = 0, unseen = 0;

	for (guint i = 0; i < session->metrics.watches->len; i++) {
		struct watched *watched = session->metrics.watches->pdata[i];
		const GArray *pieces = watched->estimate.pieces;
		double replicas[WATCH_REPLICAS] = {};
		u32 count = 0;

		for (guint j = 0; j < pieces->len; j++) {
			const struct piece_estimate *piece =
				&g_array_index(pieces, struct piece_estimate, j);

			if (!piece->turns || piece->offset >= offset + size ||
			    piece->offset + piece->length <= offset ||
			    subject_at(session, watched, piece->subject)->type != type)
				continue;
			count++;
			result.is_sampled |= piece->turns < piece->places;
			result.is_brief |= !piece->hits && piece->turns < MIN_SILENT_TURNS;
			result.hits += piece->hits;
			result.accesses += piece->accesses;
			unseen = MAX(unseen, piece->unseen);
			for (u32 k = 0; k < WATCH_REPLICAS; k++)
				replicas[k] += piece->replicas[k];
		}
		result.pieces = MAX(result.pieces, count);
		variance += jackknife_variance(replicas);
	}
	result.error = result.hits ? T_95 * sqrt(variance) : UNSEEN_95 * unseen;
	return result;
}
