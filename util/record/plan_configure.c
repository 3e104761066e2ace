// SPDX-License-Identifier: GPL-2.0-or-later
/* From what an event's name says to a whole attr: options, defaults, and each driver's rules. */
#include "util/base/error.h"
#include "util/record/plan.h"

#define DEFAULT_FREQUENCY 4000
/* Live, each sample is analysed on the sampled machine, so the CPUs share a budget. */
#define LIVE_SAMPLES_A_SECOND 4000
#define LEAST_LIVE_FREQUENCY 20
#define MOST_LIVE_FREQUENCY 1000
/* The event number and the unit mask. */
#define EVENT_CODE_MASK 0xffff

static bool is_page_fault(const struct event *event)
{
	return event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS) ||
	       event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
	       event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* Parse the event @name of @pmu into @events, which is empty. NULL if sysfs does not list it. */
static struct event *parse_listed(const struct plan *plan, const struct pmu *pmu, const char *name,
				  GPtrArray *events)
{
	if (!name || !pmu_has_event(pmu, name))
		return NULL;
	g_autofree char *text = g_strdup_printf("%s/%s/", pmu->name, name);

	return events_parse(plan->host, plan->pmus, text, events, NULL) ? events->pdata[0] : NULL;
}

/* Whether @event is the one that its PMU lists as @name, however it was spelled. */
static bool is_listed_as(const struct plan *plan, const struct event *event, const char *name)
{
	g_autoptr(GPtrArray) events = events_create();
	const struct event *listed = parse_listed(plan, event->pmu, name, events);

	return listed && listed->attr.type == event->attr.type &&
	       !((listed->attr.config ^ event->attr.config) & EVENT_CODE_MASK);
}

static void find_sampler(const struct plan *plan, struct event *event)
{
	const struct memory_sampler *sampler = event->pmu ? event->pmu->sampler : NULL;

	if (sampler && sampler->needs_precise_ip) {
		if (is_listed_as(plan, event, sampler->loads) ||
		    is_listed_as(plan, event, sampler->stores))
			event->most_precise |= !event->attr.precise_ip;
		else if (event->attr.type != event->pmu->type ||
			 !(event->attr.precise_ip || event->most_precise))
			return;
	}
	event->sampler = sampler;
}

static bool samples_loads(const struct plan *plan, const struct event *event)
{
	if (event->sampler->needs_precise_ip)
		return is_listed_as(plan, event, event->sampler->loads);
	return plan->options.operations != PERF_MEM_OP_STORE;
}

/* Make "pmu/a/P" into "pmu/a,term=value/P". */
static void name_add_term(struct event *event, const char *term, u64 value)
{
	const char *end = strrchr(event->name, '/');

	if (!end || end == strchr(event->name, '/'))
		return;
	g_autofree char *name = event->name;

	event->name = g_strdup_printf("%.*s%s%s=%" PRIu64 "%s", (int)(end - name), name,
				      end[-1] == '/' ? "" : ",", term, value, end);
}

static bool set_latency(struct plan *plan, struct event *event, GError **error)
{
	const struct memory_sampler *sampler = event->sampler;
	const struct plan_options *options = &plan->options;
	bool costs_stores = sampler->latency_caveat && options->operations != PERF_MEM_OP_LOAD;
	/* An event that is named means what it means to perf. */
	u64 default_latency = options->events || costs_stores ? 0 : sampler->default_latency;
	u64 latency = options->has_latency ? options->latency : default_latency;

	if (!latency || event->names_latency || !samples_loads(plan, event))
		return true;
	if (!pmu_has_term(event->pmu, sampler->latency_term)) {
		if (options->has_latency)
			plan_note(plan, "--ldlat has no effect: %s has no latency threshold here",
				  sampler->name);
		return true;
	}
	if (latency < sampler->min_latency || latency > sampler->max_latency)
		return error_usage(error, "--ldlat for %s is from %u to %u, or 0 for no threshold",
				   sampler->name, sampler->min_latency, sampler->max_latency);
	if (costs_stores || sampler->samples_any_operation)
		plan_note(plan, "with %s, --ldlat leaves out %s", sampler->name,
			  sampler->latency_caveat);
	name_add_term(event, sampler->latency_term, latency);
	return pmu_set_term(event->pmu, &event->attr, sampler->latency_term, latency, error);
}

/* Where the driver cannot leave out a mode, have the kernel's software do it, or else do it here.
 */
static bool adapt_modes(struct event *event, GError **error)
{
	const char *term = event->sampler ? event->sampler->exclusion_term : NULL;
	struct perf_event_attr *attr = &event->attr;

	if (!term)
		return true;
	attr->exclude_hv = 0;
	if (!attr->exclude_user && !attr->exclude_kernel)
		return true;
	if (pmu_has_term(event->pmu, term))
		return pmu_set_term(event->pmu, attr, term, 1, error);
	event->drops_user = attr->exclude_user;
	event->drops_kernel = attr->exclude_kernel;
	attr->exclude_user = attr->exclude_kernel = 0;
	return true;
}

static bool set_modes(struct plan *plan, struct event *event, GError **error)
{
	const struct plan_options *options = &plan->options;
	struct perf_event_attr *attr = &event->attr;

	if (event->names_modes)
		return adapt_modes(event, error);
	if (options->kernel_only) {
		attr->exclude_user = attr->exclude_hv = 1;
		event_name_add_modifier(event, 'k');
	} else if (options->user_only || (!plan->may_sample_kernel && !event->tracepoint)) {
		attr->exclude_kernel = attr->exclude_hv = 1;
		event_name_add_modifier(event, 'u');
		if (!options->user_only)
			plan_note(
				plan,
				"sampling user space only; the kernel needs CAP_PERFMON or kernel.perf_event_paranoid=1");
	}
	return adapt_modes(event, error);
}

static void limit_frequency(struct plan *plan, struct perf_event_attr *attr, bool is_default)
{
	s64 max = host_setting(plan->host, "perf_event_max_sample_rate", 0);

	if (max <= 0 || attr->sample_freq <= (u64)max)
		return;
	attr->sample_freq = max;
	if (!is_default)
		plan_note(plan,
			  "sampling at %" PRId64
			  " Hz, the most that kernel.perf_event_max_sample_rate allows",
			  max);
}

/* Give a fixed period the value that the hardware will really use. */
static void fit_period(struct plan *plan, struct event *event, bool is_default)
{
	const struct memory_sampler *sampler = event->sampler;
	g_autofree char *least =
		sampler->min_period_file ? pmu_read(event->pmu, sampler->min_period_file) : NULL;
	u64 step = sampler->period_step ?: 1;
	u64 period = MAX(event->attr.sample_period / step * step, MAX(step, sampler->min_period));

	if (least)
		period = MAX(period, g_ascii_strtoull(least, NULL, 10));
	if (period != event->attr.sample_period && !is_default)
		plan_note(plan, "using the period %" PRIu64 ", the nearest that %s takes", period,
			  sampler->name);
	event->attr.sample_period = period;
}

static u64 default_frequency(const struct plan *plan)
{
	if (!plan->options.is_live)
		return DEFAULT_FREQUENCY;
	/* An odd rate does not keep step with the scheduler's tick, or with a program's timers. */
	return (CLAMP(LIVE_SAMPLES_A_SECOND / cpu_mask_count(&plan->cpus), LEAST_LIVE_FREQUENCY,
		      MOST_LIVE_FREQUENCY) -
		1) |
	       1;
}

static void set_rate(struct plan *plan, struct event *event)
{
	const struct plan_options *options = &plan->options;
	struct perf_event_attr *attr = &event->attr;
	bool is_default = !attr->sample_period && !options->frequency && !options->period;

	if (event_is_software(event, PERF_COUNT_SW_DUMMY) ||
	    (is_default && event_is_occurrence(event))) {
		attr->freq = 0;
		attr->sample_period = 1;
	} else if (!attr->sample_period) {
		attr->freq = !options->period;
		attr->sample_period = options->period ?: options->frequency ?: default_frequency(plan);
	}
	if (attr->freq && event_has_trace(event)) {
		if (!is_default)
			plan_note(plan, "%s has no frequency mode; set its period with -c",
				  event->sampler->name);
		attr->freq = 0;
		attr->sample_period = event->sampler->default_period;
		is_default = true;
	}
	if (attr->freq)
		limit_frequency(plan, attr, is_default);
	else if (event->sampler)
		fit_period(plan, event, is_default);
}

static u64 sample_fields(const struct plan *plan, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	u64 fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;

	if (event_has_trace(event) || event_is_software(event, PERF_COUNT_SW_DUMMY))
		return fields;
	if (plan->names_cgroups)
		fields |= PERF_SAMPLE_CGROUP;
	/* Asked for the period, perf_swevent_event() ignores a fixed one and samples every time. */
	if (attr->freq || attr->sample_period == 1 || !event_is_occurrence(event))
		fields |= PERF_SAMPLE_PERIOD;
	if (event->sampler)
		return fields | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC |
		       (plan->has_weight_struct ? PERF_SAMPLE_WEIGHT_STRUCT : PERF_SAMPLE_WEIGHT);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return fields | PERF_SAMPLE_RAW;
	if (is_page_fault(event))
		return fields | PERF_SAMPLE_ADDR;
	if (attr->type == PERF_TYPE_BREAKPOINT)
		fields |= PERF_SAMPLE_ADDR;
	return plan->options.arch ? fields | PERF_SAMPLE_REGS_INTR : fields;
}

/* What all the events of a recording have in common. */
static void set_common(const struct plan *plan, struct event *event)
{
	const struct plan_options *options = &plan->options;
	struct perf_event_attr *attr = &event->attr;

	attr->sample_id_all = 1;
	attr->read_format = PERF_FORMAT_ID | (plan->has_lost_counts ? PERF_FORMAT_LOST : 0);
	attr->inherit = !options->no_inherit &&
			(options->scope == SCOPE_COMMAND || options->scope == SCOPE_PROCESSES);
	attr->disabled = !event->leader;
	attr->enable_on_exec = !event->leader && options->scope == SCOPE_COMMAND;
	attr->use_clockid = options->has_clock;
	attr->clockid = options->has_clock ? options->clock : 0;
}

static bool configure_event(struct plan *plan, struct event *event, GError **error)
{
	find_sampler(plan, event);
	if (event_has_trace(event) && plan->options.is_live)
		return error_set(error, "%s makes a trace, which only record and report can read",
				 event->name);
	if (event_has_trace(event) && plan->options.has_clock)
		return error_usage(
			error, "%s has its own clock; leave out %s, or name another event with -e",
			event->sampler->name, plan->options.user_allocs ? "--allocs" : "--clockid");
	if (event_has_trace(event) && plan->options.callers > CALLERS_NEAR)
		plan_note(plan, "%s gives no call chains; for those, use -e cycles",
			  event->sampler->name);
	if (event_has_trace(event) && plan->options.names_cgroups)
		plan_note(plan, "%s does not tell a sample's cgroup; use -G, or -e cycles",
			  event->sampler->name);
	if ((event->sampler && !set_latency(plan, event, error)) || !set_modes(plan, event, error))
		return false;
	if (event->sampler && event->sampler->samples_any_operation)
		event->kept_operations = plan->options.operations;
	set_rate(plan, event);
	event->attr.sample_type = sample_fields(plan, event);
	if (event->attr.sample_type & PERF_SAMPLE_REGS_INTR)
		event->attr.sample_regs_intr = plan->options.arch->perf_regs_mask;
	if (!event_has_trace(event) && !event_is_software(event, PERF_COUNT_SW_DUMMY))
		plan_ask_for_callers(plan, event);
	return true;
}

static bool is_in_group(const struct event *event, const struct event *leader)
{
	return event == leader || event->leader == leader;
}

/* Put the leader that the loads at @index need before their group, unless it has one. */
static void add_load_leader(const struct plan *plan, GPtrArray *events, guint index)
{
	struct event *loads = events->pdata[index], *old_leader = loads->leader ?: loads;
	const char *name = loads->sampler->load_leader;
	g_autoptr(GPtrArray) parsed = events_create();
	struct event *leader = parse_listed(plan, loads->pmu, name, parsed);
	guint first = 0;

	if (!leader || !samples_loads(plan, loads))
		return;
	g_ptr_array_find(events, old_leader, &first);
	for (guint i = first; i < index; i++) {
		if (((struct event *)events->pdata[i])->pmu == loads->pmu &&
		    is_listed_as(plan, events->pdata[i], name))
			return;
	}
	/* It only has to be running: with no period it takes no samples. */
	leader->purpose = "only counts: this CPU samples loads properly only beside it";
	leader->attr.sample_type =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	leader->attr.exclude_user = loads->attr.exclude_user;
	leader->attr.exclude_kernel = loads->attr.exclude_kernel;
	leader->attr.exclude_hv = loads->attr.exclude_hv;
	leader->attr.pinned = old_leader->attr.pinned;
	leader->attr.exclusive = old_leader->attr.exclusive;
	old_leader->attr.pinned = old_leader->attr.exclusive = 0;
	for (guint i = first; i < events->len && is_in_group(events->pdata[i], old_leader); i++)
		((struct event *)events->pdata[i])->leader = leader;
	g_ptr_array_insert(events, first, g_ptr_array_steal_index(parsed, 0));
}

/* A group goes on the CPUs that suit all its members. One that suits none is dropped. */
static bool place_on_cpus(const struct plan *plan, GPtrArray *events, GError **error)
{
	for (guint first = 0; first < events->len;) {
		guint size = event_group_size(events->pdata[first], events);
		struct cpu_mask cpus = plan->cpus;

		for (guint i = first; i < first + size; i++) {
			const struct pmu *pmu = ((struct event *)events->pdata[i])->pmu;

			if (pmu && pmu->has_cpus)
				cpu_mask_intersect(&cpus, &pmu->cpus);
		}
		for (guint i = first; i < first + size; i++)
			((struct event *)events->pdata[i])->cpus = cpus;
		if (cpu_mask_count(&cpus))
			first += size;
		else
			g_ptr_array_remove_range(events, first, size);
	}
	return events->len || error_set(error, "none of the CPUs to sample has these events");
}

bool plan_configure(struct plan *plan, GPtrArray *events, GError **error)
{
	for (guint i = 0; i < events->len; i++) {
		if (!configure_event(plan, events->pdata[i], error))
			return false;
	}
	for (guint i = 0; i < events->len; i++) {
		if (((struct event *)events->pdata[i])->sampler)
			add_load_leader(plan, events, i);
	}
	for (guint i = 0; i < events->len; i++)
		set_common(plan, events->pdata[i]);
	return place_on_cpus(plan, events, error);
}
