// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/analysis/summary.h"

struct survey {
	struct session *session;
	struct summary *summary;
	struct image_trouble *images; /* by image_index() */
};

static void survey_hit(const struct hit *hit, void *context)
{
	struct survey *survey = context;
	struct summary *summary = survey->summary;
	const struct access *access = hit->target->access;
	const struct site *site = hit->site;

	if (!metrics_event(&survey->session->metrics, hit->event)->is_primary)
		return;
	summary->samples += hit->samples;
	summary->period += hit->period;
	summary->outcome_period[access->outcome] += hit->period;
	summary->imprecise += site->landing == LANDING_SKIDDED ? hit->samples : 0;
	summary->foreign += site->landing == LANDING_FOREIGN ? hit->samples : 0;
	summary->rejected += access->reason == REASON_ADDRESS_MISMATCH ? hit->samples : 0;
	summary->has_data_addresses |= site->has_data_address || site->has_registers;
	if (access->outcome == OUTCOME_UNKNOWN)
		summary->reason_period[access->reason] += hit->period;
	if (!site->image || site->landing >= LANDING_NO_DATA)
		return;
	struct image_trouble *trouble = &survey->images[image_index(site->image)];

	trouble->image = site->image;
	trouble->period += access->outcome == OUTCOME_UNKNOWN ? hit->period : 0;
}

static int compare_troubles(const void *left, const void *right)
{
	const struct image_trouble *a = left, *b = right;

	return (a->period < b->period) - (a->period > b->period);
}

struct summary *summary_create(struct session *session)
{
	size_t image_count = image_set_count(session->images);
	g_autofree struct image_trouble *images = g_new0(struct image_trouble, image_count);
	struct summary *summary = g_new0(struct summary, 1);
	struct survey survey = { session, summary, images };

	session_visit(session, 0, survey_hit, &survey, NULL);
	for (u32 i = 0; i < session->input_count; i++)
		summary->lost += profile_info(session->inputs[i].profile)->counts.lost;
	summary->troubles = g_array_new(FALSE, FALSE, sizeof(struct image_trouble));
	for (size_t i = 0; i < image_count; i++) {
		if (!images[i].image)
			continue;
		summary->rests_on_btf |= image_state(images[i].image) == IMAGE_HAS_BTF;
		if (images[i].period && image_problem(images[i].image))
			g_array_append_val(summary->troubles, images[i]);
	}
	g_array_sort(summary->troubles, compare_troubles);
	return summary;
}

void summary_destroy(struct summary *summary)
{
	if (!summary)
		return;
	g_array_unref(summary->troubles);
	g_free(summary);
}
