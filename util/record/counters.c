// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/counters.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/base/error.h"

#define KIB ((size_t)1024)
/* Over two seconds of samples with registers at the default rate. */
#define DEFAULT_DATA_SIZE (2048 * KIB)
#define DEFAULT_TRACE_SIZE (4096 * KIB)
/* What kernel.perf_event_mlock_kb grants anyone by default. */
#define MODEST_SIZE (512 * KIB)
#define ALL_RINGS_SIZE (65536 * KIB)

static struct counter *counter_at(const struct cpu_counters *cpu, guint index)
{
	return &g_array_index(cpu->counters, struct counter, index);
}

static bool explain_refusal(const struct counters *counters, const struct event *event,
			    const GArray *tids, pid_t tid, int code, GError **error)
{
	enum plan_scope scope = counters->plan->options.scope;
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	if (code == EMFILE)
		return error_set(
			error,
			"too many open files: %zu descriptors are needed, one for each event, thread and CPU, and the limit is %ju; raise it with ulimit -n",
			counters->cpu_count * tids->len * counters->plan->events->len,
			(uintmax_t)limit.rlim_cur);
	if ((code == EACCES || code == EPERM) && !event->tracepoint &&
	    (scope == SCOPE_PROCESSES || scope == SCOPE_THREADS))
		return error_set(
			error,
			"no permission to sample task %d; run as its owner, or with CAP_PERFMON (as root)",
			tid);
	return plan_explain_refusal(counters->plan, event, code, error);
}

static bool open_thread(struct counters *counters, struct cpu_counters *cpu, const GArray *tids,
			pid_t tid, GError **error)
{
	const struct plan *plan = counters->plan;
	int leader_fd = -1;

	for (guint i = 0; i < plan->events->len; i++) {
		struct event *event = plan->events->pdata[i];
		struct counter counter = { .tid = tid, .event = event };

		if (!cpu_mask_has(&event->cpus, cpu->cpu))
			continue;
		counter.fd = plan->host->open_event(plan->host, &event->attr, tid, cpu->cpu,
						    event->leader ? leader_fd : -1);
		if (counter.fd == -ESRCH)
			return true;
		if (counter.fd < 0)
			return explain_refusal(counters, event, tids, tid, -counter.fd, error);
		if (!event->leader)
			leader_fd = counter.fd;
		ioctl(counter.fd, PERF_EVENT_IOC_ID, &counter.id);
		g_array_append_val(event->ids, counter.id);
		g_array_append_val(cpu->counters, counter);
	}
	return true;
}

/* The counter whose descriptor is mapped. An AUX area must be that of the event that fills it. */
static const struct counter *ring_owner(const struct cpu_counters *cpu)
{
	for (guint i = 0; i < cpu->counters->len; i++) {
		if (event_has_trace(counter_at(cpu, i)->event))
			return counter_at(cpu, i);
	}
	return cpu->counters->len ? counter_at(cpu, 0) : NULL;
}

/* Map every ring or none. Gives 0 or an errno. */
static int try_map_rings(struct counters *counters, struct ring_sizes sizes)
{
	int code = 0;

	for (size_t i = 0; !code && i < counters->cpu_count; i++) {
		const struct counter *owner = ring_owner(&counters->cpus[i]);

		if (owner)
			code = ring_map(&counters->cpus[i].ring, owner->fd, sizes.data,
					event_has_trace(owner->event) ? sizes.trace : 0);
	}
	for (size_t i = 0; code && i < counters->cpu_count; i++)
		ring_unmap(&counters->cpus[i].ring);
	return code;
}

static size_t default_size(const struct counters *counters, size_t size)
{
	while (size > MODEST_SIZE && size * counters->cpu_count > ALL_RINGS_SIZE)
		size /= 2;
	return size;
}

/* Halve those of @sizes that were not @asked for. False if none can be. */
static bool shrink(struct ring_sizes *sizes, struct ring_sizes asked)
{
	struct ring_sizes before = *sizes;
	size_t page = getpagesize();

	if (!asked.data && sizes->data > page)
		sizes->data /= 2;
	if (!asked.trace && sizes->trace > 2 * page)
		sizes->trace /= 2;
	return sizes->data != before.data || sizes->trace != before.trace;
}

static bool map_rings(struct counters *counters, struct ring_sizes asked, GError **error)
{
	static const char cure[] = "raise ulimit -l or kernel.perf_event_mlock_kb";
	struct ring_sizes sizes = {
		.data = asked.data ?: default_size(counters, DEFAULT_DATA_SIZE),
		.trace = asked.trace ?: default_size(counters, DEFAULT_TRACE_SIZE),
	};
	int code;

	do {
		code = try_map_rings(counters, sizes);
	} while ((code == EPERM || code == ENOMEM) && shrink(&sizes, asked));
	if (code == EPERM)
		return error_set(
			error,
			"the limit on locked memory leaves no room for a buffer of %zu KiB for each CPU; %s%s",
			sizes.data / KIB, asked.data ? "lower -m, or " : "", cure);
	if (code)
		return error_set(error,
				 "cannot map a buffer of %zu KiB for each CPU: %s; try a lower -m",
				 sizes.data / KIB, g_strerror(code));
	if (!asked.data && sizes.data < MODEST_SIZE / 2)
		plan_note(
			counters->plan,
			"locked memory is short, so buffers are only %zu KiB and samples may be lost; %s",
			sizes.data / KIB, cure);
	return true;
}

static bool share_ring(const struct cpu_counters *cpu, GError **error)
{
	const struct counter *owner = ring_owner(cpu);

	for (guint i = 0; i < cpu->counters->len; i++) {
		const struct counter *counter = counter_at(cpu, i);

		if (counter != owner && ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, owner->fd))
			return error_set(error, "cannot record %s together with %s: %s",
					 counter->event->name, owner->event->name,
					 g_strerror(errno));
	}
	return true;
}

static bool open_all(struct counters *counters, const GArray *tids, struct ring_sizes sizes,
		     GError **error)
{
	/* A thread at a time, so that one that starts meanwhile inherits all CPUs or none. */
	for (guint thread = 0; thread < tids->len; thread++) {
		for (size_t i = 0; i < counters->cpu_count; i++) {
			if (!open_thread(counters, &counters->cpus[i], tids,
					 g_array_index(tids, pid_t, thread), error))
				return false;
		}
	}
	if (!counters->plan->tracker->ids->len)
		return error_set(error, "the target ended before it could be sampled");
	if (!map_rings(counters, sizes, error))
		return false;
	for (size_t i = 0; i < counters->cpu_count; i++) {
		if (!share_ring(&counters->cpus[i], error))
			return false;
	}
	return true;
}

struct counters *counters_create(struct plan *plan, const GArray *tids, struct ring_sizes sizes,
				 GError **error)
{
	struct counters *counters = g_new0(struct counters, 1);
	int cpu = -1;

	counters->plan = plan;
	counters->cpu_count = cpu_mask_count(&plan->online);
	counters->cpus = g_new0(struct cpu_counters, counters->cpu_count);
	for (size_t i = 0; i < counters->cpu_count; i++) {
		counters->cpus[i].cpu = cpu = cpu_mask_next(&plan->online, cpu + 1);
		counters->cpus[i].counters = g_array_new(FALSE, FALSE, sizeof(struct counter));
	}
	if (open_all(counters, tids, sizes, error))
		return counters;
	counters_destroy(counters);
	return NULL;
}

void counters_destroy(struct counters *counters)
{
	if (!counters)
		return;
	for (size_t i = 0; i < counters->cpu_count; i++) {
		struct cpu_counters *cpu = &counters->cpus[i];

		ring_unmap(&cpu->ring);
		for (guint j = 0; j < cpu->counters->len; j++)
			close(counter_at(cpu, j)->fd);
		g_array_unref(cpu->counters);
	}
	g_free(counters->cpus);
	g_free(counters);
}

/* Members of a group run when their leader does. */
static void switch_leaders(struct counters *counters, const struct event *event,
			   unsigned long request)
{
	for (size_t i = 0; i < counters->cpu_count; i++) {
		const struct cpu_counters *cpu = &counters->cpus[i];

		for (guint j = 0; j < cpu->counters->len; j++) {
			const struct counter *counter = counter_at(cpu, j);

			if (!counter->event->leader && (!event || counter->event == event))
				ioctl(counter->fd, request, 0);
		}
	}
}

void counters_enable(struct counters *counters, const struct event *event)
{
	if (!counters->plan->tracker->attr.enable_on_exec)
		switch_leaders(counters, event, PERF_EVENT_IOC_ENABLE);
}

void counters_disable(struct counters *counters)
{
	switch_leaders(counters, NULL, PERF_EVENT_IOC_DISABLE);
}

/* A ring wakes all its descriptors, so one of each is enough: the first that has not hung up. */
bool counters_wait(struct counters *counters, int other_fd, int milliseconds)
{
	size_t count = counters->cpu_count;
	g_autofree struct pollfd *fds = g_new(struct pollfd, count + 1);
	bool is_live = false;

	for (size_t i = 0; i < count; i++) {
		const struct cpu_counters *cpu = &counters->cpus[i];

		fds[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
		if (cpu->first_live < cpu->counters->len)
			fds[i].fd = counter_at(cpu, cpu->first_live)->fd;
	}
	fds[count] = (struct pollfd){ .fd = other_fd, .events = POLLIN };
	poll(fds, count + 1, milliseconds);
	for (size_t i = 0; i < count; i++) {
		struct cpu_counters *cpu = &counters->cpus[i];

		if (fds[i].revents & (POLLHUP | POLLERR))
			cpu->first_live++;
		is_live |= cpu->first_live < cpu->counters->len;
	}
	return is_live;
}

u64 counters_read_lost(const struct cpu_counters *cpu)
{
	u64 total = 0;

	for (guint i = 0; i < cpu->counters->len; i++) {
		struct {
			u64 value, id, lost;
		} result;

		if (read(counter_at(cpu, i)->fd, &result, sizeof(result)) == sizeof(result))
			total += result.lost;
	}
	return total;
}
