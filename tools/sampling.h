/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that say what to sample, which record and top share. */
#pragma once

#include "util/record/recorder.h"

/* As they were typed. Start from zeroes. */
struct sampling {
	GString *skipped; /* see perf_options.h; first, so that callbacks get the whole */
	char **events;
	char *frequency, *period, *output, *pids, *tids, *cpus, *ring_sizes, *compression_level;
	char *latency, *operation, *call_graph_mode, *clock, *watch, *watch_overhead;
	gboolean call_graph, all_cpus, compress, user_only, kernel_only, no_cache, dry_run, quiet;
	gboolean allocs, no_inherit, all_cgroups;
	char *cgroups;
	u32 events_before_cgroups;
	char **command; /* points into argv; NULL if there is none */
};

void sampling_clear(struct sampling *arguments);

typedef struct sampling sampling_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sampling_t, sampling_clear)

/* Entries for a table of options, where @arguments is in scope. */
#define VALUE(name, letter, field, value, help)                                                    \
	{                                                                                          \
		name, letter, 0, G_OPTION_ARG_FILENAME, &arguments->field, help, value             \
	}
#define FLAG(name, letter, field, help)                                                            \
	{                                                                                          \
		name, letter, 0, G_OPTION_ARG_NONE, &arguments->field, help                        \
	}

/* The callback of -G, whose @data is the struct sampling. */
gboolean sampling_take_cgroups(const char *option, const char *list, void *data, GError **error);

/* Leaves *@number alone if @text is NULL. */
bool sampling_parse_number(const char *option, const char *text, u64 min, u64 max, u64 *number,
			   GError **error);
/* Check the arguments, and fill in the rest, which then point into them. */
bool sampling_settle(struct sampling *arguments, struct plan_options *plan,
		     struct recorder_options *recorder, GArray *task_ids, GError **error);
