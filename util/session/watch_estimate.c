// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/watch_estimate.h"

#include <math.h>

#include "util/base/hash.h"

/*
 * These are in units of the hit's cost. That is a median, and interrupts and the watcher's wake-ups
 * add to the mean. A turn also pays for the interrupts that arm and disarm it.
 */
#define MEAN_HIT 1.25
#define SATURATED_HIT 2.0
#define TURN_JITTER 4.0
/* A turn in which the target ran for less than this says little, and weighs that much less. */
#define FULL_EXPOSURE 20.0

#define FIT_ROUNDS 200
#define REFIT_ROUNDS 40
/* Each rate is drawn to the common one as if by this many hits, so that none is 0 or infinite. */
#define PRIOR_HITS 0.05
#define NONE UINT32_MAX

/* A piece of one instance. */
struct cell {
	u32 instance, piece;
	u64 clock;		     /* of its last turn */
	double rate, hits, progress; /* in its saturated parts */
};

struct turn_fit {
	u32 cells[WATCH_MAX_AIMS];
	double spans[WATCH_MAX_AIMS]; /* the time that each aim stands for, in all its places */
	double exposure;
};

struct fit {
	const struct watch_turns *log;
	struct watch_estimate *estimate;
	GArray *cells;
	struct turn_fit *turns;
	double *lifetimes; /* by piece: of all the places that it stands for */
	double *progress;  /* by part */
	u32 left_out;	   /* the replica, or NONE */
};

struct key {
	u64 owner, offset;
};

static guint key_hash(const void *key)
{
	return hash_mix(hash_mix(0, ((const struct key *)key)->owner),
			((const struct key *)key)->offset);
}

static gboolean key_equal(const void *left, const void *right)
{
	return !memcmp(left, right, sizeof(struct key));
}

/* The index in @array of the element with @key. A new one is added cleared. */
static u32 index_of(GHashTable *indexes, GArray *array, struct key key)
{
	u32 index = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, &key));

	if (!index) {
		index = g_array_set_size(array, array->len + 1)->len;
		g_hash_table_insert(indexes, g_memdup2(&key, sizeof(key)), GUINT_TO_POINTER(index));
	}
	return index - 1;
}

static struct cell *cell_at(const struct fit *fit, u32 index)
{
	return &g_array_index(fit->cells, struct cell, index);
}

static struct piece_estimate *piece_at(const struct fit *fit, u32 index)
{
	return &g_array_index(fit->estimate->pieces, struct piece_estimate, index);
}

static void find_spans(struct fit *fit)
{
	const struct watch_turns *log = fit->log;
	g_autoptr(GHashTable) cells = g_hash_table_new_full(key_hash, key_equal, g_free, NULL);
	g_autoptr(GHashTable) pieces = g_hash_table_new_full(key_hash, key_equal, g_free, NULL);
	g_autofree double *subject_times = g_new0(double, log->subjects->len);

	for (u32 i = 0; i < log->instances->len; i++) {
		const struct logged_instance *instance =
			&g_array_index(log->instances, struct logged_instance, i);

		if (instance->end > instance->start)
			subject_times[instance->subject] +=
				(double)(instance->end - instance->start) * (double)instance->count;
	}
	for (u32 i = 0; i < log->turns->len; i++) {
		const struct logged_turn *turn = watch_turn_at(log, i);
		struct turn_fit *own = &fit->turns[i];

		for (u32 j = 0; j < turn->part_count; j++)
			own->exposure += watch_part_at(log, turn->first_part + j)->exposure;
		for (u32 j = 0; j < turn->aim_count; j++) {
			const struct watch_aim *aim = &turn->aims[j];
			const struct logged_instance *instance = watch_instance_of(log, aim);
			u32 index = index_of(pieces, fit->estimate->pieces,
					     (struct key){ instance->subject, aim->offset });
			struct piece_estimate *piece = piece_at(fit, index);

			own->cells[j] = index_of(cells, fit->cells,
						 (struct key){ aim->instance, aim->offset });
			struct cell *cell = cell_at(fit, own->cells[j]);
			u64 since = MAX(cell->clock, instance->start);

			cell->piece = index;
			piece->subject = instance->subject;
			piece->offset = aim->offset;
			piece->length = aim->length;
			piece->places = aim->pieces;
			fit->lifetimes[index] =
				subject_times[instance->subject] * (double)aim->pieces;
			if (own->exposure == 0 || turn->clock > instance->end ||
			    turn->clock < since)
				continue;
			/* An instance's first turn may come at the moment when it is found. */
			own->spans[j] = ((double)(turn->clock - since) + turn->hit_cost) *
					(double)instance->count *
					MIN(own->exposure / (FULL_EXPOSURE * turn->hit_cost), 1);
			cell->clock = turn->clock;
		}
	}
}

static bool is_saturated(const struct logged_turn *turn, const struct turn_part *part)
{
	return part->traps &&
	       part->exposure < turn->hit_cost * (SATURATED_HIT * part->traps + TURN_JITTER);
}

/* For a saturated part, this is the most that it can have been. */
static double timed_progress(const struct logged_turn *turn, const struct turn_part *part)
{
	double traps = turn->hit_cost * part->traps;

	if (is_saturated(turn, part))
		return (SATURATED_HIT - 1) * traps;
	return MAX(part->exposure - MEAN_HIT * traps, 1);
}

static bool is_in(const struct fit *fit, u32 turn)
{
	return turn % WATCH_REPLICAS != fit->left_out;
}

/* Set the progress of each part by the rates so far, and total it for the next round. */
static void expect_progress(struct fit *fit, u32 index)
{
	const struct logged_turn *turn = watch_turn_at(fit->log, index);
	const u32 *cells = fit->turns[index].cells;

	for (u32 i = turn->first_part; i < turn->first_part + turn->part_count; i++) {
		const struct turn_part *part = watch_part_at(fit->log, i);
		double hits = 0, rate = 0;

		fit->progress[i] = timed_progress(turn, part);
		if (!is_saturated(turn, part))
			continue;
		for (u32 j = 0; j < turn->aim_count; j++) {
			hits += part->hits[j];
			rate += cell_at(fit, cells[j])->rate;
		}
		fit->progress[i] = MIN(hits / rate, fit->progress[i]);
		for (u32 j = 0; j < turn->aim_count; j++) {
			cell_at(fit, cells[j])->hits += part->hits[j];
			cell_at(fit, cells[j])->progress += fit->progress[i];
		}
	}
}

/*
 * Iterative proportional fitting of hits = rate * progress. Progress is capped by what the clock
 * allows, which pushes all rates up until even the quietest saturated turns are explained.
 */
static void fit_rates(struct fit *fit, double least_rate, u32 rounds)
{
	for (u32 round = 0; round < rounds; round++) {
		for (u32 i = 0; i < fit->log->turns->len; i++) {
			if (is_in(fit, i))
				expect_progress(fit, i);
		}
		for (u32 i = 0; i < fit->cells->len; i++) {
			struct cell *cell = cell_at(fit, i);

			cell->rate = (cell->hits + PRIOR_HITS) /
				     (cell->progress + PRIOR_HITS / least_rate);
			cell->hits = cell->progress = 0;
		}
	}
}

/* Set the weights of the hits, and fill @accesses for each piece. Gives their total. */
static double weigh(struct fit *fit, double *accesses)
{
	const struct watch_turns *log = fit->log;
	g_autofree double *spans = g_new0(double, fit->estimate->pieces->len);
	double total = 0;

	for (u32 i = 0; i < log->turns->len; i++) {
		for (u32 j = 0; is_in(fit, i) && j < watch_turn_at(log, i)->aim_count; j++)
			spans[cell_at(fit, fit->turns[i].cells[j])->piece] +=
				fit->turns[i].spans[j];
	}
	memset(accesses, 0, fit->estimate->pieces->len * sizeof(*accesses));
	for (u32 i = 0; i < log->turns->len; i++) {
		const struct logged_turn *turn = watch_turn_at(log, i);
		const struct turn_fit *own = &fit->turns[i];

		for (u32 k = 0; is_in(fit, i) && k < turn->part_count * turn->aim_count; k++) {
			u32 index = turn->first_part + k / turn->aim_count;
			u32 aim = k % turn->aim_count, piece = cell_at(fit, own->cells[aim])->piece;
			const struct turn_part *part = watch_part_at(log, index);

			if (own->spans[aim] == 0)
				continue;
			/* Its turns also stand for the instances and times that had none. */
			double time = own->spans[aim] / spans[piece] * fit->lifetimes[piece];
			double weight =
				time * part->exposure / own->exposure / fit->progress[index];

			fit->estimate->weights[index][aim] = weight;
			accesses[piece] += weight * part->hits[aim];
			total += weight * part->hits[aim];
		}
	}
	return total;
}

static void summarise(struct fit *fit)
{
	const struct watch_turns *log = fit->log;
	struct watch_estimate *estimate = fit->estimate;
	g_autofree double *progress = g_new0(double, estimate->pieces->len);

	for (u32 i = 0; i < log->turns->len; i++) {
		const struct logged_turn *turn = watch_turn_at(log, i);

		for (u32 j = 0; j < turn->aim_count; j++) {
			u32 index = cell_at(fit, fit->turns[i].cells[j])->piece;
			struct piece_estimate *piece = piece_at(fit, index);

			if (fit->turns[i].spans[j] == 0)
				continue;
			piece->turns++;
			for (u32 k = turn->first_part; k < turn->first_part + turn->part_count;
			     k++) {
				const struct turn_part *part = watch_part_at(log, k);

				piece->hits += part->hits[j];
				progress[index] += fit->progress[k];
				if (is_saturated(turn, part))
					estimate->saturated +=
						estimate->weights[k][j] * part->hits[j];
			}
			piece->unseen = fit->lifetimes[index] / progress[index];
		}
	}
}

/* With saturation the common scale is only a bound, so its changes are no part of the error. */
static void make_replicas(struct fit *fit, double least_rate)
{
	struct watch_estimate *estimate = fit->estimate;
	g_autofree double *accesses = g_new(double, estimate->pieces->len);
	size_t cells_size = fit->cells->len * sizeof(struct cell);
	g_autofree void *fitted = g_memdup2(fit->cells->data, cells_size);
	double(*weights)[WATCH_MAX_AIMS] = estimate->weights;

	estimate->weights = g_malloc0_n(fit->log->parts->len, sizeof(*weights));
	for (fit->left_out = 0; cells_size && fit->left_out < WATCH_REPLICAS; fit->left_out++) {
		memcpy(fit->cells->data, fitted, cells_size);
		fit_rates(fit, least_rate, REFIT_ROUNDS);
		double total = weigh(fit, accesses);
		double scale = estimate->saturated > estimate->accesses / 2 && total > 0
				       ? estimate->accesses / total
				       : 1;

		for (u32 i = 0; i < estimate->pieces->len; i++)
			piece_at(fit, i)->replicas[fit->left_out] = accesses[i] * scale;
	}
	g_free(estimate->weights);
	estimate->weights = weights;
}

void watch_estimate_init(struct watch_estimate *estimate, const struct watch_turns *log)
{
	g_autoptr(GArray) cells = g_array_new(FALSE, TRUE, sizeof(struct cell));
	g_autofree struct turn_fit *turns = g_new0(struct turn_fit, log->turns->len);
	g_autofree double *lifetimes = g_new0(double, (size_t)log->turns->len *WATCH_MAX_AIMS);
	g_autofree double *progress = g_new0(double, log->parts->len);
	struct fit fit = { log, estimate, cells, turns, lifetimes, progress, NONE };

	*estimate = (struct watch_estimate){
		.pieces = g_array_new(FALSE, TRUE, sizeof(struct piece_estimate)),
		.weights = g_malloc0_n(log->parts->len, sizeof(*estimate->weights)),
	};
	find_spans(&fit);
	if (!cells->len)
		return;
	g_autofree double *accesses = g_new(double, estimate->pieces->len);
	double least_rate = 1 / watch_turn_at(log, 0)->hit_cost;

	for (u32 i = 0; i < cells->len; i++)
		cell_at(&fit, i)->rate = least_rate;
	fit_rates(&fit, least_rate, FIT_ROUNDS);
	estimate->accesses = weigh(&fit, accesses);
	for (u32 i = 0; i < estimate->pieces->len; i++)
		piece_at(&fit, i)->accesses = accesses[i];
	summarise(&fit);
	make_replicas(&fit, least_rate);
}

void watch_estimate_deinit(struct watch_estimate *estimate)
{
	g_array_unref(estimate->pieces);
	g_free(estimate->weights);
}
