// SPDX-License-Identifier: GPL-2.0-or-later
/* What is worth saying beside the fights: where one may go unseen, and what only looks like one. */
#include "util/report/histogram.h"
#include "util/session/display_name.h"
#include "util/sharing/sharing.h"

#define MIN_PERCENT_IN_TURNS 1
/* A member without addresses is worth a word from this fraction of the samples on. */
#define BLIND_SPOT_DIVISOR 10

char *sharing_blind_spot(const struct sharing *sharing, struct type *type, u64 samples)
{
	const GPtrArray *rows = sharing->unaddressed->rows;

	for (guint i = 0; sharing->addressed && sharing->has_several_threads && i < rows->len;
	     i++) {
		const struct histogram_row *row = rows->pdata[i];

		if ((!type || row->values[0].type == type) && *row->values[1].text &&
		    row->counters[COUNTER_SAMPLES] * BLIND_SPOT_DIVISOR >= samples)
			return g_strdup_printf(
				"many samples of %s in %s have no address, so a fight over it may go unseen",
				row->values[1].text, row->values[0].text);
	}
	return NULL;
}

double sharing_percent_in_turns(const struct sharing *sharing, struct type *type)
{
	u64 weight = 0;

	for (guint i = 0; i < sharing->in_turns->len; i++) {
		const struct sharing_pair *pair = sharing->in_turns->pdata[i];

		if (!type || sharing_pair_involves(pair, type))
			weight += pair->counters[COUNTER_WEIGHT];
	}
	return percent_of((double)weight, (double)sharing->session->metrics.totals[COUNTER_WEIGHT]);
}

char *sharing_turns_note(const struct sharing *sharing, struct type *type)
{
	double percent = sharing_percent_in_turns(sharing, type);
	const struct sharing_pair *const *pair = (const void *)sharing->in_turns->pdata;

	if (percent < MIN_PERCENT_IN_TURNS)
		return NULL;
	while (type && !sharing_pair_involves(*pair, type))
		pair++;
	const struct sharing_side *side = (*pair)->sides;
	g_autofree char *name =
		member_display_name(side->type, side->type_text, side->member, side->variable);

	return g_strdup_printf(
		"%.0f%% is on lines that threads used in turns, such as that of %s. That is no fight; but if they only waited for a CPU, record again when more are free",
		percent, name);
}
