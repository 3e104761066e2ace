// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/channels.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/base/error.h"

#define KIB ((size_t)1024)
/* Over two seconds of samples with registers at the default rate. */
#define DEFAULT_DATA_SIZE (2048 * KIB)
/* A busy CPU allocates and frees a million times a second, in records of 100 to 300 bytes. */
#define KERNEL_ALLOCS_DATA_SIZE (16384 * KIB)
/* For samples with copies of the stack: the most for one ring, and for all. */
#define STACKS_DATA_SIZE (32768 * KIB)
#define ALL_STACKS_SIZE (262144 * KIB)
#define DEFAULT_TRACE_SIZE (4096 * KIB)
/* What kernel.perf_event_mlock_kb grants anyone by default. */
#define MODEST_SIZE (512 * KIB)
#define ALL_RINGS_SIZE (65536 * KIB)
/* Cgroup v2 attaches perf_event by itself, but only once any controller has been switched on. */
#define NO_CONTROLLER                                                                              \
	"it is gone, or no controller is on; write +pids to the top cgroup.subtree_control"

static struct channel *channel_at(const struct cpu_channels *cpu, guint index)
{
	return &g_array_index(cpu->channels, struct channel, index);
}

static bool explain_refusal(const struct channels *channels, const struct event *event,
			    const GArray *tids, pid_t tid, int code, GError **error)
{
	enum plan_scope scope = channels->plan->options.scope;
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	if (code == EMFILE)
		return error_set(
			error,
			"too many open files: %zu descriptors are needed, one for each event, thread and CPU, with about 16 more for files, and the limit is %ju; raise it with ulimit -n",
			channels->cpu_count * tids->len * channels->plan->events->len,
			(uintmax_t)limit.rlim_cur);
	if ((code == EACCES || code == EPERM) && !event->tracepoint &&
	    (scope == SCOPE_PROCESSES || scope == SCOPE_THREADS))
		return error_set(
			error,
			"no permission to sample task %d; run as its owner, or with CAP_PERFMON (as root)",
			tid);
	return plan_explain_refusal(channels->plan, event, code, error);
}

/* An event is opened once for each of its cgroups. This is the turn of those at @turn. */
static bool open_thread(struct channels *channels, struct cpu_channels *cpu, const GArray *tids,
			pid_t tid, guint turn, GError **error)
{
	const struct plan *plan = channels->plan;
	const struct host *host = plan->host;
	int leader_fd = -1;

	for (guint i = 0; i < plan->events->len; i++) {
		struct event *event = plan->events->pdata[i];
		struct channel channel = { .tid = tid, .event = event };
		const char *cgroup =
			turn < event->cgroups->len ? event->cgroups->pdata[turn] : NULL;
		int group_fd = event->leader ? leader_fd : -1;

		if (!cpu_mask_has(&event->cpus, cpu->cpu) || (turn && !cgroup))
			continue;
		channel.fd =
			cgroup ? host->open_cgroup_event(&event->attr, cgroup, cpu->cpu, group_fd)
			       : host->open_event(host, &event->attr, tid, cpu->cpu, group_fd);
		if (channel.fd == -ESRCH)
			return true;
		if (cgroup && (channel.fd == -ENOENT || channel.fd == -EINVAL))
			return error_set(
				error, "cannot open %s in the cgroup %s: %s", event->name, cgroup,
				channel.fd == -ENOENT ? NO_CONTROLLER
						      : "the kernel lacks CONFIG_CGROUP_PERF");
		if (channel.fd < 0)
			return explain_refusal(channels, event, tids, tid, -channel.fd, error);
		if (!event->leader)
			leader_fd = channel.fd;
		ioctl(channel.fd, PERF_EVENT_IOC_ID, &channel.id);
		g_array_append_val(event->ids, channel.id);
		g_array_append_val(cpu->channels, channel);
	}
	return true;
}

/* The channel whose descriptor is mapped. An AUX area must be that of the event that fills it. */
static const struct channel *ring_owner(const struct cpu_channels *cpu)
{
	for (guint i = 0; i < cpu->channels->len; i++) {
		if (event_has_trace(channel_at(cpu, i)->event))
			return channel_at(cpu, i);
	}
	return cpu->channels->len ? channel_at(cpu, 0) : NULL;
}

/* Map every ring or none. Gives 0 or an errno. */
static int try_map_rings(struct channels *channels, struct ring_sizes sizes)
{
	int code = 0;

	for (size_t i = 0; !code && i < channels->cpu_count; i++) {
		const struct channel *owner = ring_owner(&channels->cpus[i]);

		if (owner)
			code = ring_map(&channels->cpus[i].ring, owner->fd, sizes.data,
					event_has_trace(owner->event) ? sizes.trace : 0);
	}
	for (size_t i = 0; code && i < channels->cpu_count; i++)
		ring_unmap(&channels->cpus[i].ring);
	return code;
}

static size_t default_size(const struct channels *channels, size_t size)
{
	while (size > MODEST_SIZE && size * channels->cpu_count > ALL_RINGS_SIZE)
		size /= 2;
	return size;
}

/* It grows to hold half a second of stack copies. */
static size_t default_data_size(const struct channels *channels)
{
	const struct plan *plan = channels->plan;
	size_t size = default_size(channels, plan->options.kernel_allocs ? KERNEL_ALLOCS_DATA_SIZE
									 : DEFAULT_DATA_SIZE);

	while (size < plan_stack_traffic(plan) / 2 && size < STACKS_DATA_SIZE &&
	       2 * size * channels->cpu_count <= ALL_STACKS_SIZE)
		size *= 2;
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

static bool map_rings(struct channels *channels, struct ring_sizes asked, GError **error)
{
	static const char cure[] = "raise ulimit -l or kernel.perf_event_mlock_kb";
	struct ring_sizes sizes = {
		.data = asked.data ?: default_data_size(channels),
		.trace = asked.trace ?: default_size(channels, DEFAULT_TRACE_SIZE),
	};
	int code;

	do {
		code = try_map_rings(channels, sizes);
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
			channels->plan,
			"locked memory is short, so buffers are only %zu KiB and samples may be lost; %s",
			sizes.data / KIB, cure);
	return true;
}

static bool share_ring(const struct cpu_channels *cpu, GError **error)
{
	const struct channel *owner = ring_owner(cpu);

	for (guint i = 0; i < cpu->channels->len; i++) {
		const struct channel *channel = channel_at(cpu, i);

		if (channel != owner && ioctl(channel->fd, PERF_EVENT_IOC_SET_OUTPUT, owner->fd))
			return error_set(error, "cannot record %s together with %s: %s",
					 channel->event->name, owner->event->name,
					 g_strerror(errno));
	}
	return true;
}

static bool open_all(struct channels *channels, const GArray *tids, struct ring_sizes sizes,
		     GError **error)
{
	const GPtrArray *events = channels->plan->events;
	guint turns = 1;

	for (guint i = 0; i < events->len; i++)
		turns = MAX(turns, ((struct event *)events->pdata[i])->cgroups->len);
	/* A thread at a time, so that one that starts meanwhile inherits all CPUs or none. */
	for (guint thread = 0; thread < tids->len; thread++) {
		for (size_t i = 0; i < channels->cpu_count * turns; i++) {
			if (!open_thread(channels, &channels->cpus[i / turns], tids,
					 g_array_index(tids, pid_t, thread), i % turns, error))
				return false;
		}
	}
	if (!channels->plan->tracker->ids->len)
		return error_set(error, "the target ended before it could be sampled");
	if (!map_rings(channels, sizes, error))
		return false;
	for (size_t i = 0; i < channels->cpu_count; i++) {
		if (!share_ring(&channels->cpus[i], error))
			return false;
	}
	return true;
}

struct channels *channels_create(struct plan *plan, const GArray *tids, struct ring_sizes sizes,
				 GError **error)
{
	struct channels *channels = g_new0(struct channels, 1);
	int cpu = -1;

	channels->plan = plan;
	channels->cpu_count = cpu_mask_count(&plan->online);
	channels->cpus = g_new0(struct cpu_channels, channels->cpu_count);
	for (size_t i = 0; i < channels->cpu_count; i++) {
		channels->cpus[i].cpu = cpu = cpu_mask_next(&plan->online, cpu + 1);
		channels->cpus[i].channels = g_array_new(FALSE, FALSE, sizeof(struct channel));
	}
	if (open_all(channels, tids, sizes, error))
		return channels;
	channels_destroy(channels);
	return NULL;
}

void channels_destroy(struct channels *channels)
{
	if (!channels)
		return;
	for (size_t i = 0; i < channels->cpu_count; i++) {
		struct cpu_channels *cpu = &channels->cpus[i];

		ring_unmap(&cpu->ring);
		for (guint j = 0; j < cpu->channels->len; j++)
			close(channel_at(cpu, j)->fd);
		g_array_unref(cpu->channels);
	}
	g_free(channels->cpus);
	g_free(channels);
}

/* Members of a group run when their leader does. */
static void switch_leaders(struct channels *channels, const struct event *event,
			   unsigned long request)
{
	for (size_t i = 0; i < channels->cpu_count; i++) {
		const struct cpu_channels *cpu = &channels->cpus[i];

		for (guint j = 0; j < cpu->channels->len; j++) {
			const struct channel *channel = channel_at(cpu, j);

			if (!channel->event->leader && (!event || channel->event == event))
				ioctl(channel->fd, request, 0);
		}
	}
}

void channels_enable(struct channels *channels, const struct event *event)
{
	if (!channels->plan->tracker->attr.enable_on_exec)
		switch_leaders(channels, event, PERF_EVENT_IOC_ENABLE);
}

void channels_disable(struct channels *channels)
{
	channels->is_stopped = true;
	switch_leaders(channels, NULL, PERF_EVENT_IOC_DISABLE);
}

/* A ring wakes all its descriptors, so one of each is enough: the first that has not hung up. */
bool channels_wait(struct channels *channels, int other_fd, int milliseconds)
{
	size_t count = channels->cpu_count;
	g_autofree struct pollfd *fds = g_new(struct pollfd, count + 1);
	bool is_live = false;

	for (size_t i = 0; i < count; i++) {
		const struct cpu_channels *cpu = &channels->cpus[i];

		fds[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
		if (cpu->first_live < cpu->channels->len)
			fds[i].fd = channel_at(cpu, cpu->first_live)->fd;
	}
	fds[count] = (struct pollfd){ .fd = other_fd, .events = POLLIN };
	poll(fds, count + 1, milliseconds);
	hotplug_check(&channels->hotplug, channels->plan, g_get_monotonic_time());
	for (size_t i = 0; i < count; i++) {
		struct cpu_channels *cpu = &channels->cpus[i];

		if (fds[i].revents & (POLLHUP | POLLERR))
			cpu->first_live++;
		is_live |= cpu->first_live < cpu->channels->len;
	}
	return is_live;
}

u64 channels_read_lost(const struct cpu_channels *cpu)
{
	u64 total = 0;

	for (guint i = 0; i < cpu->channels->len; i++) {
		struct {
			u64 value, id, lost;
		} result;

		if (read(channel_at(cpu, i)->fd, &result, sizeof(result)) == sizeof(result))
			total += result.lost;
	}
	return total;
}

u64 channels_read_count(const struct channels *channels, const struct event *event)
{
	u64 total = 0;

	for (size_t i = 0; i < channels->cpu_count; i++) {
		for (guint j = 0; j < channels->cpus[i].channels->len; j++) {
			const struct channel *channel = channel_at(&channels->cpus[i], j);
			u64 words[3]; /* the count, the id and perhaps the losses */

			if (channel->event == event && read(channel->fd, words, sizeof(words)) > 0)
				total += words[0];
		}
	}
	return total;
}
