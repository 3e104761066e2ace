// SPDX-License-Identifier: GPL-2.0-or-later
/* Asking the kernel what it takes, and putting its refusals into words. */
#include <errno.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/record/plan.h"

/* A task's events are tried on this process. */
static int try_open(const struct plan *plan, const struct perf_event_attr *attr,
		    const struct cpu_mask *cpus, int group_fd)
{
	return plan->host->open_event(plan->host, attr,
				      plan->options.scope == SCOPE_SYSTEM ? -1 : 0,
				      cpu_mask_next(cpus, 0), group_fd);
}

/* The errno with which the kernel refuses an event that is inert but for @attr, or 0. */
static int try_dummy(const struct plan *plan, struct perf_event_attr attr)
{
	attr.size = PERF_ATTR_SIZE_VER7;
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.disabled = 1;

	int fd = try_open(plan, &attr, &plan->cpus, -1);

	if (fd < 0)
		return -fd;
	close(fd);
	return 0;
}

static bool knows(const struct plan *plan, struct perf_event_attr attr)
{
	attr.exclude_kernel = 1;
	return !try_dummy(plan, attr);
}

/* @level is the highest perf_event_paranoid that lets anyone do @what. */
static bool explain_denial(const struct plan *plan, const char *what, int level, GError **error)
{
	s64 paranoid = host_setting(plan->host, "perf_event_paranoid", 2);

	if (paranoid <= level)
		return error_set(
			error,
			"no permission to sample %s, though kernel.perf_event_paranoid allows it; a container's seccomp filter or a security module may forbid it: grant CAP_PERFMON",
			what);
	return error_set(
		error,
		"no permission to sample %s: kernel.perf_event_paranoid is %" PRId64
		"; run with CAP_PERFMON (as root), or sysctl kernel.perf_event_paranoid=%d",
		what, paranoid, level);
}

/* It costs a word in each sample, and whoever samples whole CPUs soon asks whose work that was. */
static bool probe_cgroups(struct plan *plan, GError **error)
{
	const struct plan_options *options = &plan->options;

	if (!options->names_cgroups && options->scope != SCOPE_SYSTEM)
		return true;
	plan->names_cgroups =
		plan->cgroups.mount &&
		knows(plan,
		      (struct perf_event_attr){ .sample_type = PERF_SAMPLE_CGROUP, .cgroup = 1 });
	return plan->names_cgroups || !options->names_cgroups ||
	       error_set(error, "--all-cgroups needs %s",
			 plan->cgroups.mount
				 ? "Linux 5.7 or later, with CONFIG_CGROUP_PERF"
				 : "the cgroup file system; mount cgroup2 on /sys/fs/cgroup");
}

bool plan_probe_kernel(struct plan *plan, GError **error)
{
	int code = try_dummy(plan, (struct perf_event_attr){ .exclude_kernel = 1 });
	bool is_system = plan->options.scope == SCOPE_SYSTEM;

	if (code == EACCES || code == EPERM)
		return explain_denial(plan, is_system ? "whole CPUs" : "a program",
				      is_system ? 0 : 2, error);
	if (code == ENOSYS)
		return error_set(
			error,
			"perf_event_open is missing: the kernel lacks CONFIG_PERF_EVENTS, or a sandbox hides it");
	if (code)
		return error_set(error, "cannot open any event: %s", g_strerror(code));
	plan->may_sample_kernel = !try_dummy(plan, (struct perf_event_attr){});
	/* Linux 5.12, 5.12 and 6.0. */
	plan->has_build_ids = knows(plan, (struct perf_event_attr){ .build_id = 1 });
	plan->has_weight_struct =
		knows(plan, (struct perf_event_attr){ .sample_type = PERF_SAMPLE_WEIGHT_STRUCT });
	plan->has_lost_counts =
		knows(plan, (struct perf_event_attr){ .read_format = PERF_FORMAT_LOST });
	return probe_cgroups(plan, error);
}

static const char *refusal_advice(const struct plan *plan, const struct event *event, int code)
{
	if (code == EMFILE)
		return "raise the limit with ulimit -n";
	if (code == EBUSY)
		return "another profiler is using this PMU";
	if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "--call-graph lbr needs a hardware event of an Intel CPU; use -g";
	if (event->attr.type == PERF_TYPE_BREAKPOINT)
		return code == ENOSPC
			       ? "the CPU has no more watchpoints; most have four"
			       : "align the address to a length of 1, 2, 4 or 8; on x86, watch w or rw, not r";
	if (code == ENOENT || code == ENODEV || code == ENXIO)
		return "this machine cannot count it, as is usual in a virtual one";
	if (event->sampler && event->sampler->task_advice && code == EINVAL &&
	    plan->options.scope != SCOPE_SYSTEM)
		return event->sampler->task_advice;
	if (event->attr.precise_ip)
		return "this CPU cannot sample it so precisely, or a hypervisor hides that";
	if (event->leader)
		return "it may not fit in its group";
	return "its PMU cannot sample, or not with these terms and modifiers";
}

bool plan_explain_refusal(const struct plan *plan, const struct event *event, int code,
			  GError **error)
{
	if (code != EACCES && code != EPERM)
		return error_set(error, "cannot open %s: %s; %s", event->name, g_strerror(code),
				 refusal_advice(plan, event, code));

	g_autofree char *what =
		event->drops_kernel
			? g_strdup_printf("%s, which cannot leave out the kernel", event->name)
			: g_strdup(event->name);

	return explain_denial(plan, what, event->tracepoint ? -1 : 1, error);
}

static bool has_highest_precision(const GPtrArray *events, const struct event *rival)
{
	for (guint i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];

		if (event != rival && event->pmu == rival->pmu && event->attr.precise_ip == 3)
			return true;
	}
	return false;
}

/*
 * The precision that each event can have differs, since the highest needs a certain counter. On
 * Intel's E-cores that is counter 0 for any event (tnt_get_event_constraints()), and two that ask
 * for it are both accepted but then take turns. Precision 2 names the instruction just as exactly.
 */
static int open_most_precise(const struct plan *plan, const GPtrArray *events, struct event *event,
			     int group_fd)
{
	int least = event->sampler && event->sampler->needs_precise_ip, fd = -EINVAL;
	int most = event->sampler && has_highest_precision(events, event) ? 2 : 3;

	for (int precision = most; fd < 0 && precision >= least; precision--) {
		event->attr.precise_ip = precision;
		fd = try_open(plan, &event->attr, &event->cpus, group_fd);
	}
	return fd;
}

static void close_all(GArray *fds)
{
	for (guint i = 0; i < fds->len; i++)
		close(g_array_index(fds, int, i));
	g_array_set_size(fds, 0);
}

bool plan_probe_events(struct plan *plan, GPtrArray *events, GError **error)
{
	g_autoptr(GArray) group = g_array_new(FALSE, FALSE, sizeof(int));
	int fd = 0;

	for (guint i = 0; fd >= 0 && i < events->len; i++) {
		struct event *event = events->pdata[i];

		/* Closing a tracepoint takes tens of milliseconds, and it has nothing to settle. */
		if (event->tracepoint && !event->leader && event_group_size(event, events) == 1)
			continue;
		if (!event->leader)
			close_all(group);
		int group_fd = event->leader ? g_array_index(group, int, 0) : -1;

		fd = event->most_precise && event->attr.type != PERF_TYPE_SOFTWARE
			     ? open_most_precise(plan, events, event, group_fd)
			     : try_open(plan, &event->attr, &event->cpus, group_fd);
		if (fd >= 0)
			g_array_append_val(group, fd);
		else
			plan_explain_refusal(plan, event, -fd, error);
	}
	close_all(group);
	return fd >= 0;
}
