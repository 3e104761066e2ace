// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/summary.h"

#include "util/base/near_names.h"

struct image_survey {
	struct image_trouble trouble;
	u64 reason_weight[REASON_COUNT];
};

struct survey {
	struct session *session;
	struct summary *summary;
	struct image_survey *images; /* by image_index() */
};

static void survey_hit(const struct hit *hit, void *context)
{
	struct survey *survey = context;
	struct summary *summary = survey->summary;
	const struct access *access = hit->target->access;
	const struct site *site = hit->site;
	u64 samples = hit_amount(&survey->session->metrics, hit, COUNTER_SAMPLES);
	u64 weight = hit_amount(&survey->session->metrics, hit, COUNTER_WEIGHT);

	if (!samples)
		return;
	summary->samples += samples;
	summary->weight += weight;
	summary->outcome_weight[access->outcome] += weight;
	summary->imprecise += site->landing == LANDING_SKIDDED ? samples : 0;
	summary->foreign += site->landing == LANDING_FOREIGN ? samples : 0;
	summary->rejected += access->reason == REASON_ADDRESS_MISMATCH ? samples : 0;
	summary->has_data_addresses |= site->has_data_address || site->has_registers;
	if (access->outcome == OUTCOME_UNKNOWN)
		summary->reason_weight[access->reason] += weight;
	if (access->reason == REASON_NO_MAPPING && site->sampled >= KERNEL_HALF)
		summary->unmapped_kernel_weight += weight;
	if (!site->image || site->landing >= LANDING_NO_DATA)
		return;
	struct image_survey *found = &survey->images[image_index(site->image)];
	struct image_trouble *trouble = &found->trouble;

	trouble->image = site->image;
	if (access->outcome != OUTCOME_UNKNOWN)
		return;
	trouble->weight += weight;
	found->reason_weight[access->reason] += weight;
	if (found->reason_weight[access->reason] > found->reason_weight[trouble->reason])
		trouble->reason = access->reason;
}

static int compare_troubles(const void *left, const void *right)
{
	const struct image_trouble *a = left, *b = right;

	return (a->weight < b->weight) - (a->weight > b->weight);
}

struct summary *summary_create(struct session *session)
{
	size_t image_count = image_set_count(session->images);
	g_autofree struct image_survey *images = g_new0(struct image_survey, image_count);
	struct summary *summary = g_new0(struct summary, 1);
	struct survey survey = { session, summary, images };

	session_visit(session, survey_hit, &survey);
	for (u32 i = 0; i < session->input_count; i++) {
		const struct profile_counts *counts =
			&profile_info(session->inputs[i].profile)->counts;

		summary->lost += counts->lost;
		if (counts->unsampled_time)
			summary->unsampled_percent =
				MAX(summary->unsampled_percent,
				    100.0 * counts->unsampled_time / counts->cpu_time);
	}
	summary->troubles = g_array_new(FALSE, FALSE, sizeof(struct image_trouble));
	for (size_t i = 0; i < image_count; i++) {
		struct image_trouble trouble = images[i].trouble;

		if (!trouble.image)
			continue;
		if (!summary->rests_on_btf && image_state(trouble.image) == IMAGE_HAS_BTF)
			summary->rests_on_btf = trouble.image;
		if (trouble.weight && image_problem(trouble.image))
			g_array_append_val(summary->troubles, trouble);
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

char *missing_name_hint(struct session *session, const char *name, const GPtrArray *known)
{
	g_autoptr(summary_t) summary = summary_create(session);
	const struct image_trouble *worst = (const struct image_trouble *)summary->troubles->data;
	g_autofree char *near = near_names_hint(name, known);

	if (!summary->troubles->len ||
	    percent_of((double)worst->weight, (double)summary->weight) < SERIOUS_TROUBLE_PERCENT)
		return g_steal_pointer(&near);
	return g_strconcat(near ?: "", near ? " If not: " : "; ", image_problem(worst->image),
			   NULL);
}
