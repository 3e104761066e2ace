// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sharing/cost.h"

/* What a timer and the watchpoints say of one instruction. */
struct exposure {
	u64 weight, watched;
};

struct exposures {
	const struct metrics *metrics;
	GHashTable *by_instruction;
};

static void add_exposure(const struct hit *hit, void *context)
{
	const struct exposures *exposures = context;
	void *instruction = (void *)hit->site->instruction;
	struct exposure *exposure = g_hash_table_lookup(exposures->by_instruction, instruction);

	if (!exposure) {
		exposure = g_new0(struct exposure, 1);
		g_hash_table_insert(exposures->by_instruction, instruction, exposure);
	}
	exposure->weight += hit_amount(exposures->metrics, hit, COUNTER_WEIGHT);
	exposure->watched += hit->site->landing == LANDING_WATCHED ? hit->amounts.samples : 0;
}

/*
 * A cheap store draws no samples of a timer, so the loads that it slows down meet no rival there.
 * Each instruction's time is then shared out as its hits were.
 */
static double observed_weight(const struct exposures *exposures, const struct sharing_pair *pair)
{
	double weight = 0;

	for (const struct sharing_side *side = pair->sides; side < pair->sides + 2; side++) {
		for (guint i = 0; i < side->users->len; i++) {
			const struct sharing_user *user = sharing_user_at(side, i);
			const struct exposure *exposure = g_hash_table_lookup(
				exposures->by_instruction, user->site->instruction);

			if (user->observed && user->site->instruction && exposure &&
			    exposure->watched)
				weight += (double)exposure->weight * (double)user->observed /
					  (double)exposure->watched;
		}
	}
	return weight;
}

void sharing_find_costs(const struct sharing *sharing)
{
	const struct metrics *metrics = &sharing->session->metrics;
	g_autoptr(GHashTable) by_instruction = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct exposures exposures = { metrics, by_instruction };

	if (sharing->watched)
		session_visit(sharing->session, add_exposure, &exposures);
	for (guint i = 0; i < sharing->pairs->len; i++) {
		struct sharing_pair *pair = sharing->pairs->pdata[i];
		double weight = observed_weight(&exposures, pair);

		pair->cost = percent_of(MAX((double)pair->interleaved_weight, weight),
					(double)metrics->totals[COUNTER_WEIGHT]);
	}
}
