// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/perf_options.h"

#include "util/base/error.h"

#define FLAG G_OPTION_FLAG_NO_ARG
#define OPTIONAL G_OPTION_FLAG_OPTIONAL_ARG
#define VALUE G_OPTION_FLAG_NONE

struct perf_option {
	const char *name;
	char letter;
	int takes;
	const char *instead; /* for one that is refused */
};

/* They ask for what is done anyway wherever it helps, or tune how perf itself works. */
static const struct perf_option needless[] = {
	{ "data", 'd', FLAG },
	{ "weight", 'W', FLAG },
	{ "timestamp", 'T', FLAG },
	{ "period", 'P', FLAG },
	{ "raw-samples", 'R', FLAG },
	{ "intr-regs", 'I', OPTIONAL },
	{ "user-regs", 0, OPTIONAL },
	{ "sample-cpu", 0, FLAG },
	{ "sample-identifier", 0, FLAG },
	{ "sample-mem-info", 0, FLAG },
	{ "data-mmap", 0, FLAG },
	{ "timestamp-boundary", 0, FLAG },
	{ "buildid-mmap", 0, FLAG },
	{ "no-buildid-mmap", 0, FLAG },
	{ "no-bpf-event", 0, FLAG },
	{ "no-buffering", 0, FLAG },
	{ "aio", 0, OPTIONAL },
	{ "threads", 0, OPTIONAL },
	{ "affinity", 0, VALUE },
	{ "mmap-flush", 0, VALUE },
	{ "proc-map-timeout", 0, VALUE },
	{ "num-thread-synthesize", 0, VALUE },
	{ "force", 'f', FLAG },
	{ "verbose", 'v', FLAG },
	{},
};

/* The same samples are taken without them, and no report reads what they add. */
static const struct perf_option skippable[] = {
	{ "phys-data", 0, FLAG },	 { "data-page-size", 0, FLAG },
	{ "code-page-size", 0, FLAG },	 { "branch-any", 'b', FLAG },
	{ "branch-filter", 'j', VALUE }, { "stat", 's', FLAG },
	{ "running-time", 0, FLAG },	 { "transaction", 0, FLAG },
	{ "switch-events", 0, FLAG },	 { "namespaces", 0, FLAG },
	{ "user-callchains", 0, FLAG },	 { "kernel-callchains", 0, FLAG },
	{ "buildid-all", 0, FLAG },	 { "kcore", 0, FLAG },
	{ "vmlinux", 0, VALUE },	 { "debuginfod", 0, OPTIONAL },
	{ "synth", 0, VALUE },		 { "strict-freq", 0, FLAG },
	{ "realtime", 'r', VALUE },	 {},
};

#define USE_PERF "record with perf, whose file every command reads"

/* To pass over one of these would give other samples, or other files, than were asked for. */
static const struct perf_option refused[] = {
	{ "delay", 'D', VALUE, "record it all, and leave out the start with report --time" },
	{ "uid", 'u', VALUE, "name the user's processes with -p, or " USE_PERF },
	{ "filter", 0, VALUE, USE_PERF },
	{ "exclude-perf", 0, FLAG, USE_PERF },
	{ "off-cpu", 0, FLAG, "a task that waits makes no accesses, so leave it out" },
	{ "overwrite", 0, FLAG, USE_PERF },
	{ "snapshot", 'S', OPTIONAL, USE_PERF },
	{ "control", 0, VALUE, USE_PERF },
	{ "switch-output", 0, OPTIONAL, USE_PERF },
	{ "max-size", 0, VALUE, "limit the file with ulimit -f" },
	{ "timestamp-filename", 0, FLAG, "name the file with -o" },
	{},
};

/* @spelling is "-d" or "--data". */
static const struct perf_option *find(const struct perf_option *options, const char *spelling)
{
	for (; options->name; options++) {
		if (spelling[1] == '-' ? g_str_equal(spelling + 2, options->name)
				       : spelling[1] == options->letter)
			return options;
	}
	return NULL;
}

static gboolean take(const char *spelling, const char *value, void *data, GError **error)
{
	GString *skipped = *(GString **)data;
	const struct perf_option *option = find(refused, spelling);

	if (option)
		return error_usage(error, "perf's %s is not supported; %s", spelling,
				   option->instead);
	if (find(skippable, spelling))
		g_string_append_printf(skipped, "%s%s", skipped->len ? ", " : "", spelling);
	return TRUE;
}

GOptionEntry *perf_options_add(GOptionContext *context, GString **skipped)
{
	const struct perf_option *const tables[] = { needless, skippable, refused };
	GArray *entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));

	g_option_context_set_main_group(context,
					g_option_group_new(NULL, NULL, NULL, skipped, NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		for (const struct perf_option *option = tables[i]; option->name; option++) {
			GOptionEntry entry = { option->name, option->letter,
					       option->takes | G_OPTION_FLAG_HIDDEN,
					       G_OPTION_ARG_CALLBACK, take };

			g_array_append_val(entries, entry);
		}
	}
	return (GOptionEntry *)g_array_free(entries, FALSE);
}
