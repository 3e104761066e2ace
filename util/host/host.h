/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that choosing events asks of the machine, so that tests can stand in for other hardware. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <sys/types.h>

#include "util/host/cpu_mask.h"

struct host {
	const char *root; /* put before "/sys/..." and "/proc/..." */
	/* perf_event_open(2): a descriptor, or a negative errno. */
	int (*open_event)(const struct host *host, const struct perf_event_attr *attr, pid_t tid,
			  int cpu, int group_fd);
	/* The same for the tasks of the cgroup that has this folder, and of those below it. */
	int (*open_cgroup_event)(const struct perf_event_attr *attr, const char *folder, int cpu,
				 int group_fd);
};

extern const struct host local_host;

/* The text of a file, less the white space around it, or NULL. The caller frees it. */
char *host_read(const struct host *host, const char *path_format, ...) G_GNUC_PRINTF(2, 3);
/* The number in /proc/sys/kernel/@name, or @fallback. */
s64 host_setting(const struct host *host, const char *name, s64 fallback);
/* The names in a folder, sorted; none if it cannot be read. The caller frees them. */
char **host_list(const struct host *host, const char *path_format, ...) G_GNUC_PRINTF(2, 3);

bool host_online_cpus(const struct host *host, struct cpu_mask *cpus, GError **error);
