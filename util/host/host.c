// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/host/host.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/base/error.h"

static int open_with_flags(const struct perf_event_attr *attr, int target, int cpu, int group_fd,
			   unsigned long flags)
{
	/* The kernel writes to it when it finds the size wrong. */
	struct perf_event_attr copy = *attr;
	int fd = syscall(SYS_perf_event_open, &copy, target, cpu, group_fd,
			 flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static int open_local_event(const struct host *host, const struct perf_event_attr *attr, pid_t tid,
			    int cpu, int group_fd)
{
	return open_with_flags(attr, tid, cpu, group_fd, 0);
}

static int open_local_cgroup_event(const struct perf_event_attr *attr, const char *folder, int cpu,
				   int group_fd)
{
	int cgroup = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (cgroup < 0)
		return -errno;
	int fd = open_with_flags(attr, cgroup, cpu, group_fd, PERF_FLAG_PID_CGROUP);

	close(cgroup);
	return fd;
}

const struct host local_host = { "", open_local_event, open_local_cgroup_event };

G_GNUC_PRINTF(2, 0)
static char *format_path(const struct host *host, const char *format, va_list arguments)
{
	g_autofree char *path = g_strdup_vprintf(format, arguments);

	return g_strconcat(host->root, path, NULL);
}

char *host_read(const struct host *host, const char *path_format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, path_format);
	g_autofree char *path = format_path(host, path_format, arguments);
	va_end(arguments);
	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

s64 host_setting(const struct host *host, const char *name, s64 fallback)
{
	g_autofree char *text = host_read(host, "/proc/sys/kernel/%s", name);

	return text ? g_ascii_strtoll(text, NULL, 10) : fallback;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

char **host_list(const struct host *host, const char *path_format, ...)
{
	GPtrArray *names = g_ptr_array_new();
	va_list arguments;

	va_start(arguments, path_format);
	g_autofree char *path = format_path(host, path_format, arguments);
	va_end(arguments);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));)
		g_ptr_array_add(names, g_strdup(name));
	g_ptr_array_sort(names, compare_names);
	g_ptr_array_add(names, NULL);
	return (char **)g_ptr_array_free(names, FALSE);
}

bool host_online_cpus(const struct host *host, struct cpu_mask *cpus, GError **error)
{
	g_autofree char *text = host_read(host, "/sys/devices/system/cpu/online");

	if (!text || !cpu_mask_parse(text, cpus))
		return error_set(error, "cannot read /sys/devices/system/cpu/online; mount sysfs");
	return true;
}
