// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/tracefs.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/record/bytes.h"

/* The folder of events. */
static const char *find_tracefs(const struct host *host, GError **error)
{
	static const char *const places[] = { "/sys/kernel/tracing/events",
					      "/sys/kernel/debug/tracing/events" };
	bool denied = false;

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autofree char *path = g_strconcat(host->root, places[i], NULL);

		if (!access(path, R_OK | X_OK))
			return places[i];
		denied |= errno == EACCES;
	}
	if (denied)
		error_set(error,
			  "no permission to read tracepoints in /sys/kernel/tracing; run as root");
	else
		error_set(error,
			  "tracepoints need tracefs: mount -t tracefs nodev /sys/kernel/tracing");
	return NULL;
}

static void add_matches(const struct host *host, const char *folder, const char *system,
			const char *pattern, GPtrArray *events)
{
	g_auto(GStrv) names = host_list(host, "%s/%s", folder, system);

	for (char **name = names; *name; name++) {
		if (fnmatch(pattern, *name, 0))
			continue;
		g_autofree char *id = host_read(host, "%s/%s/%s/id", folder, system, *name);

		if (!id)
			continue;
		struct event *event = event_create();

		event->name = g_strdup_printf("%s:%s", system, *name);
		event->tracepoint = g_strdup_printf("%s/%s", system, *name);
		event->attr.type = PERF_TYPE_TRACEPOINT;
		event->attr.config = g_ascii_strtoull(id, NULL, 10);
		g_ptr_array_add(events, event);
	}
}

bool tracefs_find_events(const struct host *host, const char *system, const char *name,
			 GPtrArray *events, GError **error)
{
	const char *folder = find_tracefs(host, error);
	guint before = events->len;

	if (!folder)
		return false;
	g_auto(GStrv) systems = host_list(host, "%s", folder);

	for (char **candidate = systems; *candidate; candidate++) {
		if (!fnmatch(system, *candidate, 0))
			add_matches(host, folder, *candidate, name, events);
	}
	if (events->len == before)
		return error_usage(error, "no such event or tracepoint; see %s", folder);
	return true;
}

/* A file's size and its text, in which every line has its end. */
static void add_file(GByteArray *data, const struct host *host, const char *folder,
		     const char *name)
{
	g_autofree char *path = g_strconcat(host->root, folder, "/", name, NULL);
	g_autofree char *text = NULL;
	gsize size = 0;

	g_file_get_contents(path, &text, &size, NULL);
	bytes_add_u64(data, size);
	bytes_add(data, text, size);
}

/* Each tracepoint stands as a system of its own, which saves sorting them. */
static u32 add_formats(GByteArray *data, const struct host *host, const char *folder,
		       const GPtrArray *events)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];

		if (!event->tracepoint || !g_hash_table_add(seen, event->tracepoint))
			continue;
		g_autofree char *system = g_path_get_dirname(event->tracepoint);
		g_autofree char *format = g_strconcat(event->tracepoint, "/format", NULL);

		bytes_add_text(data, system, 1);
		bytes_add_u32(data, 1);
		add_file(data, host, folder, format);
	}
	return g_hash_table_size(seen);
}

/* The layout is that of the head of a trace.dat file: see trace-cmd.dat.v6(5). */
GByteArray *tracefs_describe(const struct host *host, const GPtrArray *events)
{
	const char *folder = find_tracefs(host, NULL);
	g_autoptr(GByteArray) formats = g_byte_array_new();
	u32 system_count = folder ? add_formats(formats, host, folder, events) : 0;

	if (!system_count)
		return NULL;
	GByteArray *data = g_byte_array_new();

	bytes_add_text(data, "\027\010\104tracing0.6", 1);
	bytes_add(data, (u8[]){ G_BYTE_ORDER == G_BIG_ENDIAN, sizeof(long) }, 2);
	bytes_add_u32(data, getpagesize());
	bytes_add_text(data, "header_page", 1);
	add_file(data, host, folder, "header_page");
	bytes_add_text(data, "header_event", 1);
	add_file(data, host, folder, "header_event");
	bytes_add_u32(data, 0); /* ftrace's own formats */
	bytes_add_u32(data, system_count);
	bytes_add(data, formats->data, formats->len);
	bytes_add_u32(data, 0); /* kallsyms */

	/* Some tracepoints hold only the address of a string that is listed here. */
	g_autofree char *strings = host_read(host, "%s/../printk_formats", folder);
	size_t size = strings ? strlen(strings) : 0;

	bytes_add_u32(data, size);
	bytes_add(data, strings, size);
	bytes_add_u64(data, 0); /* the names of tasks, which COMM records give */
	return data;
}
