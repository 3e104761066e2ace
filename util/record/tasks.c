// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/tasks.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/record/records.h"

void tasks_init(struct tasks *tasks)
{
	tasks->processes = g_array_new(FALSE, FALSE, sizeof(pid_t));
	tasks->threads = g_array_new(FALSE, FALSE, sizeof(pid_t));
}

void tasks_deinit(struct tasks *tasks)
{
	g_array_unref(tasks->processes);
	g_array_unref(tasks->threads);
}

/* Append those of @names that are numbers. */
static void add_numbers(GArray *ids, char **names)
{
	for (char **name = names; *name; name++) {
		pid_t id = g_ascii_strtoll(*name, NULL, 10);

		if (id > 0)
			g_array_append_val(ids, id);
	}
}

static void add_threads(GArray *tids, pid_t pid)
{
	g_auto(GStrv) names = host_list(&local_host, "/proc/%d/task", pid);

	add_numbers(tids, names);
}

static bool add_if_new(GArray *ids, pid_t id)
{
	for (guint i = 0; i < ids->len; i++) {
		if (g_array_index(ids, pid_t, i) == id)
			return false;
	}
	g_array_append_val(ids, id);
	return true;
}

bool tasks_add(struct tasks *tasks, pid_t id, bool whole_process, GError **error)
{
	static const char label[] = "\nTgid:";
	g_autofree char *status = host_read(&local_host, "/proc/%d/status", id);
	const char *line = status ? strstr(status, label) : NULL;

	if (!line)
		return error_set(error, "there is no %s %d", whole_process ? "process" : "thread",
				 id);
	pid_t pid = g_ascii_strtoll(line + strlen(label), NULL, 10);

	if (add_if_new(tasks->processes, pid) && whole_process)
		add_threads(tasks->threads, pid);
	else if (!whole_process)
		add_if_new(tasks->threads, id);
	return true;
}

void tasks_add_all_processes(struct tasks *tasks)
{
	g_auto(GStrv) names = host_list(&local_host, "/proc");

	add_numbers(tasks->processes, names);
}

/* "55e0c000-55e0d000 r-xp 00002000 fe:00 1234    /usr/bin/cat" */
static void add_mapping(GPtrArray *mappings, const char *line, pid_t pid)
{
	struct mmap2_record record = { .pid = pid, .tid = pid };
	char mode[5];
	int path_at;
	u64 end;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &record.start, &end, mode, &record.file_offset, &record.major, &record.minor,
		   &record.inode, &path_at) != 7)
		return;
	const char *path = line[path_at] ? line + path_at : "//anon";

	record.size = end - record.start;
	record.protection = (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
			    (mode[2] == 'x' ? PROT_EXEC : 0);
	record.flags = mode[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	record.header.misc =
		PERF_RECORD_MISC_USER | (mode[2] == 'x' ? 0 : PERF_RECORD_MISC_MMAP_DATA);
	if (!record.protection)
		return;
	if (strlen(path) >= PATH_MAX)
		path = "//toolong";
	struct mmap2_record *whole = g_malloc(sizeof(record) + strlen(path) + 1);

	*whole = record;
	memcpy(whole->path, path, strlen(path) + 1);
	g_ptr_array_add(mappings, whole);
}

GPtrArray *tasks_read_mappings(pid_t pid, pid_t tid)
{
	g_autofree char *maps = host_read(&local_host, "/proc/%d/task/%d/maps", pid, tid);
	GPtrArray *mappings = g_ptr_array_new_with_free_func(g_free);

	for (char *rest = maps; rest;)
		add_mapping(mappings, strsep(&rest, "\n"), pid);
	return mappings;
}

static bool describe_mappings(pid_t pid, pid_t tid, const struct event *tracker,
			      GByteArray *records)
{
	g_autoptr(GPtrArray) mappings = tasks_read_mappings(pid, tid);

	for (guint i = 0; i < mappings->len; i++) {
		const struct mmap2_record *mapping = mappings->pdata[i];

		records_add_mmap2(records, tracker, mapping, mapping->path);
	}
	return mappings->len;
}

void tasks_describe_process(pid_t pid, const struct event *tracker, GByteArray *records)
{
	g_autoptr(GArray) tids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	bool has_mappings = false;

	add_threads(tids, pid);
	for (guint i = 0; i < tids->len; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);
		g_autofree char *comm = host_read(&local_host, "/proc/%d/task/%d/comm", pid, tid);

		if (comm)
			records_add_comm(records, tracker, pid, tid, comm);
		/* A main thread that has ended shows none. */
		has_mappings = has_mappings || describe_mappings(pid, tid, tracker, records);
	}
}

void tasks_add_mode_times(pid_t pid, struct mode_times *times)
{
	enum {
		USER = 12,
		KERNEL,
		CHILDREN_USER,
		CHILDREN_KERNEL
	}; /* words after the name */
	g_autofree char *status = host_read(&local_host, "/proc/%d/stat", pid);
	const char *name_end = status ? strrchr(status, ')') : NULL;
	g_auto(GStrv) words = g_strsplit(name_end ?: "", " ", -1);
	double tick = 1.0 / sysconf(_SC_CLK_TCK);

	if (g_strv_length(words) <= CHILDREN_KERNEL)
		return;
	times->user += tick * (g_ascii_strtod(words[USER], NULL) +
			       g_ascii_strtod(words[CHILDREN_USER], NULL));
	times->kernel += tick * (g_ascii_strtod(words[KERNEL], NULL) +
				 g_ascii_strtod(words[CHILDREN_KERNEL], NULL));
}
