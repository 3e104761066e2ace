// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/analysis/summary.h"

#include "util/analysis/near_names.h"

struct image_survey {
	struct image_trouble trouble;
	u64 reason_period[REASON_COUNT];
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
	if (access->reason == REASON_NO_MAPPING && site->sampled >= KERNEL_HALF)
		summary->unmapped_kernel_period += hit->period;
	if (!site->image || site->landing >= LANDING_NO_DATA)
		return;
	struct image_survey *found = &survey->images[image_index(site->image)];
	struct image_trouble *trouble = &found->trouble;

	trouble->image = site->image;
	if (access->outcome != OUTCOME_UNKNOWN)
		return;
	trouble->period += hit->period;
	found->reason_period[access->reason] += hit->period;
	if (found->reason_period[access->reason] > found->reason_period[trouble->reason])
		trouble->reason = access->reason;
}

static int compare_troubles(const void *left, const void *right)
{
	const struct image_trouble *a = left, *b = right;

	return (a->period < b->period) - (a->period > b->period);
}

struct summary *summary_create(struct session *session)
{
	size_t image_count = image_set_count(session->images);
	g_autofree struct image_survey *images = g_new0(struct image_survey, image_count);
	struct summary *summary = g_new0(struct summary, 1);
	struct survey survey = { session, summary, images };

	session_visit(session, 0, survey_hit, &survey, NULL);
	for (u32 i = 0; i < session->input_count; i++)
		summary->lost += profile_info(session->inputs[i].profile)->counts.lost;
	summary->troubles = g_array_new(FALSE, FALSE, sizeof(struct image_trouble));
	for (size_t i = 0; i < image_count; i++) {
		struct image_trouble trouble = images[i].trouble;

		if (!trouble.image)
			continue;
		if (!summary->rests_on_btf && image_state(trouble.image) == IMAGE_HAS_BTF)
			summary->rests_on_btf = trouble.image;
		if (trouble.period && image_problem(trouble.image))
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
	    percent_of((double)worst->period, (double)summary->period) < SERIOUS_TROUBLE_PERCENT)
		return g_steal_pointer(&near);
	return g_strconcat(near ?: "", near ? " If not: " : "; ", image_problem(worst->image),
			   NULL);
}
