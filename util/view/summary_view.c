// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/cells.h"
#include "util/view/views.h"

#define MAX_NAMED_EVENTS 4
/* An image without types is worth a line of the head from this share of the samples on. */
#define TROUBLE_PERCENT 2
#define MAX_TROUBLES 3
/* From this share of the samples on, what a timer cannot see is worth a line too. */
#define INTERRUPTS_OFF_PERCENT 2

static bool is_counted(const struct sampled_event *event)
{
	return event->total.samples && event->is_counted;
}

static bool is_weighed(const struct sampled_event *event)
{
	return event->is_weighed;
}

static char *event_names(const struct metrics *metrics,
			 bool (*is_named)(const struct sampled_event *event))
{
	GString *names = g_string_new(NULL);
	u32 count = 0;

	for (u32 i = 0; i < metrics->events->len; i++) {
		const struct sampled_event *event = metrics_event(metrics, i);

		if (is_named(event) && count++ < MAX_NAMED_EVENTS)
			g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", event->name);
	}
	if (count > MAX_NAMED_EVENTS)
		g_string_append_printf(names, " and %u more", count - MAX_NAMED_EVENTS);
	return g_string_free(names, FALSE);
}

static void add_sample_line(struct table *table, struct session *session,
			    const struct summary *summary)
{
	u64 total = session->metrics.samples;
	g_autofree char *events = event_names(&session->metrics, is_counted);
	g_autoptr(GString) line = g_string_new(NULL);

	if (summary->samples != total)
		g_string_printf(line, "%s of ", COUNT_TEXT(summary->samples));
	if (session->gives & GIVES_EXACT_COUNTS)
		g_string_append_printf(line, "%s events counted by callgrind (%s)",
				       COUNT_TEXT(total), events);
	else
		g_string_append_printf(line, "%s sample%s%s%s", COUNT_TEXT(total), plural(total),
				       *events ? " of " : "", events);
	if (session->input_count > 1)
		g_string_append_printf(line, " in %u files", session->input_count);
	if (summary->imprecise) {
		g_string_append(line, " (");
		if (summary->imprecise < summary->samples)
			g_string_append_printf(line, "%s ", COUNT_TEXT(summary->imprecise));
		g_string_append_printf(line, "not precise: %s)",
				       session->resolver.no_skid
					       ? "left where they landed, by --no-skid"
					       : "each charged to the access before");
	}
	table_add_head(table, cell_text(table, STYLE_HEADING, line->str));
}

static void append_share(GString *line, const char *name, u64 weight, const struct summary *summary)
{
	double percent = percent_of((double)weight, (double)summary->weight);

	g_string_append_printf(line, "%s%s ", line->len ? ", " : "", name);
	if (weight && percent < 1)
		g_string_append(line, "<1%");
	else if (weight < summary->weight && percent > 99)
		g_string_append(line, ">99%");
	else
		g_string_append_printf(line, "%.0f%%", percent);
}

static void add_outcome_line(struct table *table, const struct summary *summary)
{
	const u64 *weight = summary->outcome_weight;
	g_autoptr(GString) line = g_string_new(NULL);

	append_share(line, "typed", weight[OUTCOME_TYPED], summary);
	append_share(line, "stack", weight[OUTCOME_STACK] + weight[OUTCOME_CANARY], summary);
	append_share(line, "no access", weight[OUTCOME_NO_ACCESS], summary);
	if (weight[OUTCOME_INTERRUPTS_OFF])
		append_share(line, "interrupts off", weight[OUTCOME_INTERRUPTS_OFF], summary);
	if (weight[OUTCOME_IDLE])
		append_share(line, "idle", weight[OUTCOME_IDLE], summary);
	append_share(line, "unknown", weight[OUTCOME_UNKNOWN], summary);
	if (weight[OUTCOME_UNKNOWN])
		g_string_append(line, " (why: report -s reason,sym)");
	table_add_head(table, cell_text(table, STYLE_PLAIN, line->str));
}

static void add_caveat(struct table *table, struct cell line)
{
	table_add_head(table, line);
	json_array_append_new(json_object_get(table->properties, "notes"), json_string(line.text));
}

static double trouble_percent(const struct image_trouble *trouble, const struct summary *summary)
{
	return percent_of((double)trouble->weight, (double)summary->weight);
}

static struct cell cell_of_cure(struct table *table, const struct image_trouble *trouble,
				const struct summary *summary)
{
	return cell_printf(table, STYLE_NOTICE, "%s unknown: %s",
			   PERCENT_TEXT(trouble_percent(trouble, summary)),
			   image_problem(trouble->image));
}

static void add_troubles(struct table *table, const struct summary *summary)
{
	double unmapped =
		percent_of((double)summary->unmapped_kernel_weight, (double)summary->weight);

	/* Where kallsyms is restricted, perf records no mapping for the kernel at all. */
	if (unmapped >= SERIOUS_TROUBLE_PERCENT)
		add_caveat(
			table,
			cell_printf(
				table, STYLE_NOTICE,
				"%s unknown: the recording does not tell where that kernel code was loaded; unless it is a guest's, record as root, with sysctl kernel.kptr_restrict at most 1",
				PERCENT_TEXT(unmapped)));
	for (guint i = 0; i < MIN(summary->troubles->len, MAX_TROUBLES); i++) {
		struct image_trouble trouble =
			g_array_index(summary->troubles, struct image_trouble, i);
		double percent = trouble_percent(&trouble, summary);

		if (percent >= SERIOUS_TROUBLE_PERCENT || image_problem_is_unusual(trouble.image))
			add_caveat(table, cell_of_cure(table, &trouble, summary));
		else if (percent >= TROUBLE_PERCENT)
			add_caveat(table,
				   cell_printf(table, STYLE_NOTICE, "%s unknown in %s: %s",
					       PERCENT_TEXT(percent), image_name(trouble.image),
					       reason_name(trouble.reason)));
	}
}

static void add_caveats(struct table *table, struct session *session, const struct summary *summary)
{
	for (u32 i = 0; summary->foreign && i < session->input_count; i++) {
		const struct profile_info *info = profile_info(session->inputs[i].profile);

		if (session->inputs[i].is_foreign)
			add_caveat(
				table,
				cell_printf(
					table, STYLE_NOTICE,
					"%s has no types: its architecture is %s, and only x86-64 and arm64 code can be decoded",
					info->name, info->arch));
	}
	if (summary->rests_on_btf)
		add_caveat(
			table,
			cell_printf(
				table, STYLE_NOTICE,
				"types in %s rest on BTF, which knows no local variables; to type more, %s",
				image_name(summary->rests_on_btf),
				image_dwarf_source(summary->rests_on_btf)));
	if (percent_of((double)summary->outcome_weight[OUTCOME_INTERRUPTS_OFF],
		       (double)summary->weight) >= INTERRUPTS_OFF_PERCENT)
		add_caveat(
			table,
			cell_text(
				table, STYLE_NOTICE,
				"kernel data used with interrupts off, such as run queues, looks cold to a timer however long it records; count it with record -a --watch=TYPE"));
	if (session->metrics.has_lower_bounds)
		add_caveat(
			table,
			cell_text(
				table, STYLE_NOTICE,
				"accesses came too fast to time: their shares are estimates, but counts are lower bounds and may be far too low"));
	if (summary->rejected)
		add_caveat(
			table,
			cell_printf(
				table, STYLE_NOTICE,
				"%s sample%s rejected: the data address contradicts the instruction",
				COUNT_TEXT(summary->rejected), plural(summary->rejected)));
	if (summary->lost)
		add_caveat(table, cell_printf(table, STYLE_NOTICE,
					      "%s sample%s or other record%s lost while recording",
					      COUNT_TEXT(summary->lost), plural(summary->lost),
					      plural(summary->lost)));
	g_auto(GStrv) missed = missed_programs_describe(&session->allocs->missed);

	for (char **sentence = missed; *sentence; sentence++)
		add_caveat(table, cell_printf(table, STYLE_NOTICE, "%s", *sentence));
	if (summary->unsampled_percent)
		add_caveat(
			table,
			cell_printf(
				table, STYLE_NOTICE,
				"up to %.0f%% of the CPU time is missing, in threads or processes that ended before a sample was due; record as root, or with a higher -F",
				summary->unsampled_percent));
	add_troubles(table, summary);
}

static void add_weight_line(struct table *table, const struct metrics *metrics)
{
	g_autofree char *weighed = event_names(metrics, is_weighed);
	g_autofree char *apart = event_names(metrics, event_is_apart);

	if (metrics->lead->unit == WEIGHT_LATENCY)
		table_add_head(
			table,
			cell_text(
				table, STYLE_PLAIN,
				"shares are of memory time: a sample weighs its period times its latency"));
	if (*apart)
		add_caveat(table, cell_printf(table, STYLE_NOTICE,
					      "percent is of %s only; not added to it: %s", weighed,
					      apart));
}

static json_t *json_of_events(const struct metrics *metrics)
{
	json_t *events = json_array();

	for (u32 i = 0; i < metrics->events->len; i++) {
		const struct sampled_event *event = metrics_event(metrics, i);

		if (!event->total.samples && !event->has_columns)
			continue;
		json_array_append_new(events, json_pack("{so so sI sI sI ss sb}", "name",
							json_printable(event->name), "description",
							json_printable(event->description),
							"samples", (json_int_t)event->total.samples,
							"period", (json_int_t)event->total.period,
							"weight", (json_int_t)event->total.weight,
							"unit", weight_unit_name(event->unit),
							"in_percent", event->is_weighed));
	}
	return events;
}

static json_t *json_of_outcomes(const struct summary *summary)
{
	static const char *const names[OUTCOME_COUNT] = {
		[OUTCOME_UNKNOWN] = "unknown",	   [OUTCOME_TYPED] = "typed",
		[OUTCOME_NO_ACCESS] = "no_access", [OUTCOME_STACK] = "stack_operation",
		[OUTCOME_CANARY] = "stack_canary", [OUTCOME_INTERRUPTS_OFF] = "interrupts_off",
		[OUTCOME_IDLE] = "idle",
	};
	json_t *outcomes = json_object();

	for (int i = 0; i < OUTCOME_COUNT; i++)
		json_object_set_new(outcomes, names[i],
				    json_real(percent_of((double)summary->outcome_weight[i],
							 (double)summary->weight)));
	return outcomes;
}

void view_add_summary(struct table *table, struct session *session, const struct summary *summary)
{
	json_object_update_new(table->properties,
			       json_pack("{sI sI sI sI sI sb sb so so s[]}", "samples",
					 (json_int_t)session->metrics.samples, "selected_samples",
					 (json_int_t)summary->samples, "imprecise_samples",
					 (json_int_t)summary->imprecise, "rejected_samples",
					 (json_int_t)summary->rejected, "lost",
					 (json_int_t)summary->lost, "skid_corrected",
					 summary->imprecise && !session->resolver.no_skid,
					 "rests_on_btf", summary->rests_on_btf != NULL, "events",
					 json_of_events(&session->metrics), "outcomes",
					 json_of_outcomes(summary), "notes"));
	add_sample_line(table, session, summary);
	if (summary->weight)
		add_outcome_line(table, summary);
	if (summary->samples)
		add_weight_line(table, &session->metrics);
	add_caveats(table, session, summary);
}

static bool head_has(const struct table *table, const char *text)
{
	for (guint i = 0; i < table->head->len; i++) {
		if (g_str_equal(g_array_index(table->head, struct cell, i).text, text))
			return true;
	}
	return false;
}

/* What follows the last "; " of an image's problem, or "". */
static const char *cure_of(const struct image_trouble *trouble)
{
	const char *separator = g_strrstr(image_problem(trouble->image), "; ");

	return separator ? separator + strlen("; ") : "";
}

static void add_cause(struct table *table, const struct image_trouble *trouble,
		      const struct summary *summary)
{
	const char *problem = image_problem(trouble->image), *cure = cure_of(trouble);
	size_t length = strlen(problem) - (*cure ? strlen("; ") + strlen(cure) : 0);

	table_add_foot(table, cell_printf(table, STYLE_PLAIN, "%s unknown: %.*s",
					  PERCENT_TEXT(trouble_percent(trouble, summary)),
					  (int)length, problem));
}

/* Images that have one cure stand together above it. */
static void add_image_cures(struct table *table, const struct summary *summary)
{
	g_autoptr(GPtrArray) left = g_ptr_array_new();

	for (guint i = 0; i < summary->troubles->len; i++) {
		struct image_trouble *trouble =
			&g_array_index(summary->troubles, struct image_trouble, i);

		if (!head_has(table, cell_of_cure(table, trouble, summary).text))
			g_ptr_array_add(left, trouble);
	}
	while (left->len) {
		const char *cure = cure_of(left->pdata[0]);

		for (guint i = 0; i < left->len;) {
			if (g_str_equal(cure_of(left->pdata[i]), cure))
				add_cause(table, g_ptr_array_remove_index(left, i), summary);
			else
				i++;
		}
		if (*cure)
			table_add_foot(table, cell_printf(table, STYLE_PLAIN, "  -> %s", cure));
	}
}

static bool is_reason_of_an_image(const struct summary *summary, enum reason reason)
{
	for (guint i = 0; i < summary->troubles->len; i++) {
		if (g_array_index(summary->troubles, struct image_trouble, i).reason == reason)
			return true;
	}
	return false;
}

void view_add_cures(struct table *table, const struct summary *summary)
{
	add_image_cures(table, summary);
	for (int reason = 0; reason < REASON_COUNT; reason++) {
		u64 weight = summary->reason_weight[reason];

		if (!weight || !reason_cure(reason) || is_reason_of_an_image(summary, reason))
			continue;
		table_add_foot(table, cell_printf(table, STYLE_PLAIN, "%s unknown: %s",
						  PERCENT_TEXT(percent_of((double)weight,
									  (double)summary->weight)),
						  reason_name(reason)));
		table_add_foot(table,
			       cell_printf(table, STYLE_PLAIN, "  -> %s", reason_cure(reason)));
	}
}
