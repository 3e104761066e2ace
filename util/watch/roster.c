// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/watch/roster.h"

#include <math.h>

#include "util/image/image_set.h"
#include "util/record/bytes.h"

#define MAX_INSTANCES 4096
/* More would each be watched too seldom to be confirmed by their own hits. */
#define MAX_HEAP_INSTANCES 32
#define LEASE_MICROSECONDS 1000000
/* When there is no room, a newcomer replaces one that has been silent for this long. */
#define SILENT_MICROSECONDS 200000
/* Steps of a prime visit every place in an array once before any is visited again. */
#define SCATTERING_PRIME UINT64_C(2654435761)
#define MAX_NAME_LENGTH 16384
/* The hits per turn that a piece without any is taken to have. */
#define LEAST_HEAT 0.02
#define LINE_SIZE 64
#define LINE_PREFERENCE 16

static void subject_destroy(struct subject *subject)
{
	g_array_unref(subject->pieces);
	g_free(subject->records);
	g_free(subject);
}

static void instance_destroy(struct instance *instance)
{
	g_free(instance->armed);
	g_free(instance);
}

void roster_init(struct roster *roster, struct journal *journal)
{
	*roster = (struct roster){
		.journal = journal,
		.subjects = g_ptr_array_new_with_free_func((GDestroyNotify)subject_destroy),
		.instances = g_ptr_array_new_with_free_func((GDestroyNotify)instance_destroy),
		.random = g_rand_new(),
	};
}

void roster_deinit(struct roster *roster)
{
	g_ptr_array_unref(roster->instances);
	g_ptr_array_unref(roster->subjects);
	g_rand_free(roster->random);
}

static void log_subject(struct roster *roster, const struct subject *subject, struct image *image,
			const struct symbol *variable)
{
	const struct build_id *id = image_build_id(image);
	struct type *type = subject->type;
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	g_autofree char *name = g_strndup(variable ? variable->name : type->name ?: type->typedef_name ?: "", MAX_NAME_LENGTH);
	struct watch_subject_entry entry = {
		.kind = WATCH_ENTRY_SUBJECT,
		.id = subject->id,
		.size = type->size,
		.type_id = type_id(type),
		.is_variable = variable != NULL,
		.in_kernel = image_kind(image) != IMAGE_USER,
		.build_id_size = id->size,
	};

	memcpy(entry.build_id, id->bytes, id->size);
	bytes_add(bytes, &entry, sizeof(entry));
	bytes_add_text(bytes, name, 1);
	bytes_add_text(bytes, image_path(image), 1);
	journal_add_entry(roster->journal, bytes->data, bytes->len);
}

struct subject *roster_subject(struct roster *roster, struct type *type, const char *member,
			       struct image *image, const struct symbol *variable)
{
	for (guint i = 0; i < roster->subjects->len; i++) {
		if (type_same(((struct subject *)roster->subjects->pdata[i])->type, type))
			return roster->subjects->pdata[i];
	}
	g_autoptr(GArray) pieces = pieces_of(type, member);

	if (!pieces || !pieces->len)
		return NULL;
	struct subject *subject = g_new(struct subject, 1);

	*subject = (struct subject){ roster->subjects->len, type, g_array_ref(pieces),
				     g_new0(struct piece_record, pieces->len) };
	g_ptr_array_add(roster->subjects, subject);
	log_subject(roster, subject, image, variable);
	return subject;
}

void roster_confirm(struct roster *roster, struct instance *instance)
{
	instance->confirmed = roster->clock;
	instance->confirmed_at = g_get_monotonic_time();
}

void roster_end(struct roster *roster, struct instance *instance)
{
	struct watch_end_entry entry = { WATCH_ENTRY_END, instance->id,
					 instance->tenure == TENURE_SEEN ? instance->confirmed
									 : roster->clock };

	journal_add_entry(roster->journal, &entry, sizeof(entry));
	g_ptr_array_remove_fast(roster->instances, instance);
}

static bool holds(const struct instance *instance, u64 address)
{
	const struct placement *place = &instance->place;
	u64 offset = address - place->address;

	return !offset || (place->stride && offset % place->stride == 0 &&
			   offset / place->stride < place->count);
}

/* False if there is none to be had for an object on the heap. */
static bool make_room(struct roster *roster, enum tenure tenure)
{
	struct instance *stalest = NULL;
	u32 count = 0;

	for (guint i = 0; i < roster->instances->len; i++) {
		struct instance *instance = roster->instances->pdata[i];

		if (instance->tenure != tenure)
			continue;
		count++;
		if (!stalest || instance->confirmed_at < stalest->confirmed_at)
			stalest = instance;
	}
	if (count < MAX_HEAP_INSTANCES)
		return true;
	if (g_get_monotonic_time() - stalest->confirmed_at < SILENT_MICROSECONDS)
		return false;
	roster_end(roster, stalest);
	return true;
}

void roster_add(struct roster *roster, struct subject *subject, u32 pid, struct placement place,
		enum tenure tenure)
{
	for (guint i = 0; i < roster->instances->len; i++) {
		struct instance *known = roster->instances->pdata[i];

		if (known->subject == subject && known->pid == pid && holds(known, place.address)) {
			roster_confirm(roster, known);
			return;
		}
	}
	if (tenure == TENURE_STATIC && roster->instances->len >= MAX_INSTANCES) {
		roster->left_out++;
		return;
	}
	if (tenure != TENURE_STATIC && !make_room(roster, tenure))
		return;
	struct instance *instance = g_new(struct instance, 1);
	struct watch_instance_entry entry = { WATCH_ENTRY_INSTANCE, roster->instance_total++,
					      subject->id, .count = place.count,
					      .clock = roster->clock };

	*instance =
		(struct instance){ entry.id, subject, pid,
				   place,    tenure,  .armed = g_new0(u64, subject->pieces->len) };
	roster_confirm(roster, instance);
	roster->object_total += place.count;
	g_ptr_array_add(roster->instances, instance);
	journal_add_entry(roster->journal, &entry, sizeof(entry));
}

void roster_end_range(struct roster *roster, u32 pid, u64 start, u64 end)
{
	for (guint i = roster->instances->len; i--;) {
		struct instance *instance = roster->instances->pdata[i];

		if (instance->pid == pid && instance->place.address >= start &&
		    instance->place.address < end)
			roster_end(roster, instance);
	}
}

void roster_expire(struct roster *roster)
{
	gint64 now = g_get_monotonic_time();

	for (guint i = roster->instances->len; i--;) {
		struct instance *instance = roster->instances->pdata[i];

		if (instance->tenure == TENURE_SEEN &&
		    now - instance->confirmed_at > LEASE_MICROSECONDS)
			roster_end(roster, instance);
	}
}

void roster_end_all(struct roster *roster)
{
	while (roster->instances->len)
		roster_end(roster, roster->instances->pdata[roster->instances->len - 1]);
}

/* Without chance in the choice, the same members would always be watched together. */
static double urgency(struct roster *roster, u64 last_turn)
{
	return (double)(roster->turn - last_turn) * g_rand_double_range(roster->random, 0.5, 1.5);
}

/* The instance that has waited longest, of those not in this turn yet. Busy ones wait less. */
static struct instance *choose_instance(struct roster *roster)
{
	struct instance *best = NULL;
	double most = 0;

	for (guint i = 0; i < roster->instances->len; i++) {
		struct instance *instance = roster->instances->pdata[i];
		double busy = (instance->turns_with_hits + 0.5) / (instance->turns + 1);
		double score = urgency(roster, instance->last_turn) * (0.1 + busy);

		if (score > most) {
			most = score;
			best = instance;
		}
	}
	return best;
}

static double heat(const struct piece_record *record)
{
	return record->turns ? MAX((double)record->hits / record->turns, LEAST_HEAT) : LEAST_HEAT;
}

/* One silent turn proves little: the program may not have started, or its CPU may have been idle.
 */
static u32 weight_of(const struct watch_piece *piece, const struct piece_record *record)
{
	u32 untried = 256 >> 2 * MIN(piece->depth, 2);

	return record->hits ? 8 : MAX(untried >> MIN(record->turns, 8), 1);
}

/*
 * Every piece is tried, the type's own members first, and then those with hits get most turns.
 * A busy member fills a turn in a microsecond of the program's time, in which a quiet one beside it
 * would see nothing, so pieces go with those that are about as busy as the turn's @first. False
 * sharing shows only between pieces that are armed together, so those of @object that lie on @line
 * are preferred, unless that is 0.
 */
static bool choose_piece(struct roster *roster, const struct instance *instance,
			 const struct piece_record *first, u64 object, u64 line, u32 *chosen)
{
	const struct subject *subject = instance->subject;
	double most = 0;

	for (u32 i = 0; i < subject->pieces->len; i++) {
		const struct piece_record *record = &subject->records[i];
		const struct watch_piece *piece =
			&g_array_index(subject->pieces, struct watch_piece, i);
		double distance = first ? log(heat(record) / heat(first)) / 3 : 0;
		double score = urgency(roster, instance->armed[i]) * weight_of(piece, record) /
			       (1 + pow(distance, 4));

		if ((object + piece->offset) / LINE_SIZE == line)
			score *= LINE_PREFERENCE;
		if (score > most) {
			most = score;
			*chosen = i;
		}
	}
	return most > 0;
}

static u64 draw(struct roster *roster, u64 count)
{
	return MIN((u64)(g_rand_double(roster->random) * (double)count), count - 1);
}

static struct watch_aim aim_at(const struct instance *instance, u64 object, u32 index)
{
	const struct watch_piece *piece =
		&g_array_index(instance->subject->pieces, struct watch_piece, index);
	u64 places = piece_places(piece);
	u64 place = instance->subject->records[index].turns * SCATTERING_PRIME % places;
	struct watch_aim aim = { object + piece_offset_at(piece, place), piece->offset, places,
				 instance->id, piece->length };

	/* The object may be a member of a packed struct. */
	while (aim.address % aim.length)
		aim.length /= 2;
	return aim;
}

u32 roster_choose(struct roster *roster, struct choice *choices, u32 count)
{
	const struct piece_record *first = NULL;
	struct instance *instance;
	u32 chosen = 0, piece = 0;

	roster->turn++;
	while (chosen < count && (instance = choose_instance(roster))) {
		const struct placement *place = &instance->place;
		u64 object = place->address + draw(roster, place->count) * place->stride;
		u64 line = 0;

		instance->last_turn = roster->turn;
		while (chosen < count &&
		       choose_piece(roster, instance, first, object, line, &piece)) {
			instance->armed[piece] = roster->turn;
			first = first ?: &instance->subject->records[piece];
			choices[chosen++] =
				(struct choice){ instance, piece, aim_at(instance, object, piece) };
			/* The other turns mix the lines, so that all rates can be compared. */
			if (!line && roster->turn % 2)
				line = choices[chosen - 1].aim.address / LINE_SIZE;
		}
	}
	return chosen;
}

void roster_learn(struct choice *choices, u32 count, const u32 *hits)
{
	for (u32 i = 0; i < count; i++) {
		struct instance *instance = choices[i].instance;
		struct piece_record *record = &instance->subject->records[choices[i].piece];

		record->turns++;
		record->hits += hits[i];
		instance->turns++;
		instance->turns_with_hits += hits[i] > 0;
	}
}
