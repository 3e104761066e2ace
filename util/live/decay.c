// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/live/decay.h"

#include "util/session/attribution.h"
#include "util/session/sites.h"
#include "util/session/tally.h"

struct decay {
	struct session *session;
	GRand *dice;
	GHashTable *evidence; /* a site at a join -> its samples when it was last charged */

	/* Of one run. */
	double share;
	GHashTable *recharged;	   /* a set of sites */
	struct amounts *untallied; /* by event: what the filters on threads have kept out */
};

struct decay *decay_create(struct session *session)
{
	struct decay *decay = g_new(struct decay, 1);

	*decay = (struct decay){
		session,
		g_rand_new_with_seed(0),
		g_hash_table_new(NULL, NULL),
		.recharged = g_hash_table_new(NULL, NULL),
		.untallied = g_new(struct amounts, session->metrics.events->len),
	};
	return decay;
}

void decay_destroy(struct decay *decay)
{
	g_free(decay->untallied);
	g_hash_table_unref(decay->recharged);
	g_hash_table_unref(decay->evidence);
	g_rand_free(decay->dice);
	g_free(decay);
}

/*
 * At a join, the samples so far decide which access is blamed, and code that is hot now may have
 * had next to none when it was first seen. So it is judged anew each time that they have doubled.
 */
static void reconsider(struct decay *decay, struct site *site)
{
	struct session *session = decay->session;
	u32 before = GPOINTER_TO_UINT(g_hash_table_lookup(decay->evidence, site));

	if (site->sample_count / 2 < before || !site->function)
		return;
	struct site anew = *site;

	g_hash_table_insert(decay->evidence, site, GUINT_TO_POINTER(site->sample_count));
	sites_resolve(session, &anew);
	if (anew.instruction == site->instruction &&
	    (site->instruction || anew.target.access == site->target.access))
		return;
	anew.address = anew.instruction ? anew.address : anew.sampled;
	anew.is_attributed = anew.is_own_code = false;
	anew.line = NULL;
	*site = anew;
	g_hash_table_add(decay->recharged, site);
}

static void reconsider_function(void *function, void *value, void *decay)
{
	const GPtrArray *sites = value;

	for (guint i = 0; i < sites->len; i++)
		reconsider(decay, sites->pdata[i]);
}

static u64 part_of(u64 amount, u64 kept, u64 all)
{
	return (u64)((unsigned __int128)amount * kept / all);
}

static void thin(struct decay *decay, struct amounts *amounts, double share)
{
	u64 all = MAX(amounts->samples, 1);
	u64 kept = (u64)((double)amounts->samples * share + g_rand_double(decay->dice));

	*amounts = (struct amounts){
		kept,
		part_of(amounts->period, kept, all),
		part_of(amounts->weight, kept, all),
		part_of(amounts->latency, kept, all),
		part_of(amounts->timed_period, kept, all),
		amounts->weight_squares * (double)kept / (double)all,
	};
}

static void amounts_subtract(struct amounts *sum, const struct amounts *part)
{
	sum->samples -= part->samples;
	sum->period -= part->period;
	sum->weight -= part->weight;
	sum->latency -= part->latency;
	sum->timed_period -= part->timed_period;
	sum->weight_squares = MAX(sum->weight_squares - part->weight_squares, 0);
}

static void thin_tally(struct site *site, u32 event, struct amounts *amounts, void *context)
{
	struct decay *decay = context;

	amounts_subtract(&decay->untallied[event], amounts);
	thin(decay, amounts, g_hash_table_contains(decay->recharged, site) ? 0 : decay->share);
	amounts_add(&metrics_event(&decay->session->metrics, event)->total, amounts);
}

/* Latencies are summed by the period, and their mean needs the count of the samples with one. */
static void thin_event(struct decay *decay, u32 index, u64 samples_before)
{
	struct sampled_event *event = metrics_event(&decay->session->metrics, index);

	thin(decay, &decay->untallied[index], decay->share);
	amounts_add(&event->total, &decay->untallied[index]);
	event->timed_samples =
		part_of(event->timed_samples, event->total.samples, MAX(samples_before, 1));
}

void decay_run(struct decay *decay, double share)
{
	struct session *session = decay->session;
	struct metrics *metrics = &session->metrics;
	g_autofree u64 *samples_before = g_new(u64, metrics->events->len);

	decay->share = share;
	g_hash_table_remove_all(decay->recharged);
	g_hash_table_foreach(session->resolver.skidded, reconsider_function, decay);
	if (g_hash_table_size(decay->recharged))
		attributions_forget_chains(session->attributions);
	for (u32 i = 0; i < metrics->events->len; i++) {
		decay->untallied[i] = metrics_event(metrics, i)->total;
		samples_before[i] = decay->untallied[i].samples;
		metrics_event(metrics, i)->total = (struct amounts){ 0 };
	}
	tallies_rewrite(session->tallies, thin_tally, decay);
	for (u32 i = 0; i < metrics->events->len; i++)
		thin_event(decay, i, samples_before[i]);
}
