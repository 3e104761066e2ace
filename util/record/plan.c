// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/plan.h"

#include "util/base/error.h"
#include "util/profile/alloc_stream.h"

void plan_note(struct plan *plan, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *note = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (!g_ptr_array_find_with_equal_func(plan->notes, note, g_str_equal, NULL))
		g_ptr_array_add(plan->notes, g_steal_pointer(&note));
}

static bool choose_cpus(struct plan *plan, GError **error)
{
	const char *list = plan->options.cpus;

	if (!host_online_cpus(plan->host, &plan->online, error))
		return false;
	plan->cpus = plan->online;
	if (!list)
		return true;
	if (!*list || !cpu_mask_parse(list, &plan->cpus))
		return error_usage(error, "'%s' is not a list of CPUs, such as 0,2-3", list);
	if (cpu_mask_covers(&plan->online, &plan->cpus))
		return true;

	g_autofree char *online = cpu_mask_format(&plan->online);

	cpu_mask_intersect(&plan->cpus, &plan->online);
	if (!cpu_mask_count(&plan->cpus))
		return error_set(error, "CPU %s is offline or absent; those online are %s", list,
				 online);
	plan_note(plan, "leaving out CPUs that are offline or absent; those online are %s", online);
	return true;
}

/* Add the events of @texts to the plan if the kernel takes them all; else leave it as it was. */
static bool add_events(struct plan *plan, const char *const *texts, const char *purpose,
		       GError **error)
{
	g_autoptr(GPtrArray) events = events_create();
	guint note_count = plan->notes->len;

	for (const char *const *text = texts; *text; text++) {
		guint first = events->len;

		if (!events_parse(plan->host, plan->pmus, *text, events, error))
			return false;
		for (guint i = first; i < events->len; i++)
			((struct event *)events->pdata[i])->list_index = text - texts;
	}
	for (guint i = 0; i < events->len; i++)
		((struct event *)events->pdata[i])->purpose = purpose;
	if (!plan_configure(plan, events, error) || !plan_probe_events(plan, events, error)) {
		g_ptr_array_set_size(plan->notes, note_count);
		return false;
	}
	g_ptr_array_extend_and_steal(plan->events, g_steal_pointer(&events));
	return true;
}

static bool add_event(struct plan *plan, const char *text, const char *purpose, GError **error)
{
	return add_events(plan, (const char *[]){ text, NULL }, purpose, error);
}

/* Add the text of an event on @pmu, if it has the event or the term that @terms starts with. */
static void add_sampler_text(const struct pmu *pmu, const char *terms, GPtrArray *texts)
{
	const struct memory_sampler *sampler = pmu->sampler;
	g_autofree char *first = g_strndup(terms, strcspn(terms, "=,"));

	if (!*first || pmu_has_event(pmu, first) || pmu_has_term(pmu, first))
		g_ptr_array_add(texts, g_strdup_printf("%s/%s/%s", pmu->name, terms,
						       sampler->needs_precise_ip ? "P" : ""));
}

/* The memory events that sysfs offers for the CPUs to sample, ending in NULL. */
static GPtrArray *list_memory_events(const struct plan *plan)
{
	GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
	u8 operations = plan->options.operations;

	for (guint i = 0; i < plan->pmus->len; i++) {
		const struct pmu *pmu = plan->pmus->pdata[i];
		struct cpu_mask cpus = plan->cpus;

		if (pmu->has_cpus)
			cpu_mask_intersect(&cpus, &pmu->cpus);
		if (!pmu->sampler || !cpu_mask_count(&cpus))
			continue;
		if (!operations && pmu->sampler->both) {
			add_sampler_text(pmu, pmu->sampler->both, texts);
			continue;
		}
		if (operations != PERF_MEM_OP_STORE)
			add_sampler_text(pmu, pmu->sampler->loads, texts);
		if (operations != PERF_MEM_OP_LOAD)
			add_sampler_text(pmu, pmu->sampler->stores, texts);
	}
	g_ptr_array_add(texts, NULL);
	return texts;
}

/*
 * Plain cycles, not precise ones: those also land after the instruction that stalled, but are
 * marked exact, and so would not be moved back to it.
 */
static bool add_fallback(struct plan *plan, const char *why, GError **error)
{
	if (add_event(plan, "cycles", "the best there is without memory sampling", NULL))
		plan_note(plan, "%s; sampling cycles instead", why);
	else if (add_event(plan, "cpu-clock", "a timer, which needs no hardware counter", error))
		plan_note(plan, "%s, and no cycles event; sampling cpu-clock instead", why);
	else
		return false;
	if (plan->options.operations || plan->options.has_latency)
		plan_note(plan, "--op and --ldlat have no effect without memory sampling");
	return true;
}

static bool add_best_events(struct plan *plan, GError **error)
{
	g_autoptr(GPtrArray) texts = list_memory_events(plan);
	g_autoptr(GError) refusal = NULL;

	if (!texts->pdata[0])
		return add_fallback(plan, "no memory sampling (PEBS, IBS or SPE) here", error);
	if (add_events(plan, (const char *const *)texts->pdata,
		       "samples memory operations, with their addresses and latency", &refusal))
		return true;
	/* A trace has no way to the clock that allocations need, but cycles have. */
	if (refusal->code == DTP_ERROR_USAGE && !plan->options.user_allocs) {
		g_propagate_error(error, g_steal_pointer(&refusal));
		return false;
	}
	g_autofree char *why = g_strdup_printf("no memory sampling (%s)", refusal->message);

	return add_fallback(plan, why, error);
}

static bool has_trace(const struct plan *plan)
{
	for (guint i = 0; i < plan->events->len; i++) {
		if (event_has_trace(plan->events->pdata[i]))
			return true;
	}
	return false;
}

/*
 * A task that is sampled on one CPU may have mapped its code on any other, so the tracker is on
 * them all. For the whole system it also starts before the others, while /proc is being read. Where
 * the first event will do, it saves every fork the copying of one more.
 */
static bool add_tracker(struct plan *plan, GError **error)
{
	struct event *tracker = plan->events->pdata[0];

	if (plan->options.scope == SCOPE_SYSTEM || has_trace(plan) ||
	    !cpu_mask_covers(&tracker->cpus, &plan->online)) {
		if (!add_event(plan, "dummy:u", "follows mappings and threads on every CPU", error))
			return false;
		tracker = plan->events->pdata[plan->events->len - 1];
		tracker->cpus = plan->online;
	}
	struct perf_event_attr *attr = &tracker->attr;

	attr->mmap = attr->mmap2 = attr->mmap_data = 1;
	attr->comm = attr->comm_exec = attr->task = 1;
	attr->build_id = plan->has_build_ids;
	attr->cgroup = plan->names_cgroups;
	/* A trace need not say which thread ran. */
	attr->context_switch = has_trace(plan);
	plan->tracker = tracker;
	return true;
}

static bool add_alloc_carrier(struct plan *plan, GError **error)
{
	if (!add_event(plan, "dummy:u", "carries the command's allocations and frees", error))
		return false;
	struct event *carrier = plan->events->pdata[plan->events->len - 1];

	g_free(carrier->name);
	carrier->name = g_strdup(ALLOC_EVENT_NAME);
	carrier->attr.sample_type |= PERF_SAMPLE_RAW;
	plan->alloc_carrier = carrier;
	return true;
}

/* Before Linux 6.1, each way to allocate has a second tracepoint that ends in _node. */
static bool add_kernel_allocs(struct plan *plan, GError **error)
{
	static const char *const names[] = { "kmem:kmalloc*", "kmem:kmem_cache_alloc*",
					     "kmem:kfree", "kmem:kmem_cache_free", NULL };
	enum plan_callers callers = plan->options.callers;
	guint first = plan->events->len;

	/* These take the kernel's part of the chain, whatever the other events take. */
	plan->options.callers = CALLERS_NONE;
	bool added = add_events(plan, names, "follows the kernel's allocations and frees", error);

	plan->options.callers = callers;
	if (!added) {
		g_prefix_error(error, "cannot record the kernel's allocations: ");
		return false;
	}
	for (guint i = first; i < plan->events->len; i++) {
		struct event *event = plan->events->pdata[i];
		struct perf_event_attr *attr = &event->attr;

		/* Every one counts, whatever -F and -c say, and an object is freed on any CPU. */
		event->follows_heap = true;
		event->cpus = plan->online;
		attr->freq = 0;
		attr->sample_period = 1;
		attr->sample_type &= ~PERF_SAMPLE_PERIOD;
		if (strstr(event->name, "alloc")) {
			attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
			attr->exclude_callchain_user = 1;
		}
	}
	return true;
}

static bool fill_plan(struct plan *plan, GError **error)
{
	const char *const *named = plan->options.events;

	if (!choose_cpus(plan, error) || !plan_probe_kernel(plan, error))
		return false;
	if (!(named ? add_events(plan, named, "named with -e", error)
		    : add_best_events(plan, error)) ||
	    (plan->options.cgroups && !plan_confine_to_cgroups(plan, error)) ||
	    (plan->options.user_allocs && !add_alloc_carrier(plan, error)) ||
	    (plan->options.kernel_allocs && !add_kernel_allocs(plan, error)) ||
	    !add_tracker(plan, error))
		return false;
	/* Records of several events can only be told apart by an id in a fixed place. */
	for (guint i = 0; plan->events->len > 1 && i < plan->events->len; i++)
		((struct event *)plan->events->pdata[i])->attr.sample_type |=
			PERF_SAMPLE_IDENTIFIER;
	return true;
}

struct plan *plan_create(const struct host *host, const struct plan_options *options,
			 GError **error)
{
	g_autoptr(plan_t) plan = g_new0(struct plan, 1);

	plan->host = host;
	plan->options = *options;
	plan->pmus = pmus_read(host);
	plan->events = events_create();
	plan->notes = g_ptr_array_new_with_free_func(g_free);
	cgroup_tree_init(&plan->cgroups, host);
	return fill_plan(plan, error) ? g_steal_pointer(&plan) : NULL;
}

void plan_destroy(struct plan *plan)
{
	if (!plan)
		return;
	cgroup_tree_deinit(&plan->cgroups);
	g_ptr_array_unref(plan->notes);
	g_ptr_array_unref(plan->events);
	g_ptr_array_unref(plan->pmus);
	g_free(plan);
}

const struct event *plan_inherited_timer(const struct plan *plan)
{
	for (guint i = 0; i < plan->events->len; i++) {
		const struct event *event = plan->events->pdata[i];

		if (event_is_timer(event) && event->attr.inherit && !event->leader)
			return event;
	}
	return NULL;
}
