/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which samples to look at. */
#pragma once

#include "util/profile/profile.h"

/* As the user wrote them, with perf's syntax. NULL lets everything pass. */
struct filter_options {
	char *data_types, *symbols, *dsos, *comms; /* names, between commas */
	char *owners, *paths, *cgroups;
	char *pids, *tids, *cpus; /* numbers and ranges: "0-3,8" */
	char *time; /* "START,STOP" in seconds, "10%-30%" or "10%/2"; several between spaces */
};

struct filter {
	char **data_types, **symbols, **dsos, **comms;
	char **owners, **paths, **cgroups;
	GHashTable *owner_verdicts; /* whether @owners has each name that was asked about */
	GArray *pids, *tids, *cpus, *times;
	GArray *time_shares; /* percentages, which filter_set_duration() turns into @times */
};

/* Deinitialise @filter even if this fails. */
bool filter_init(struct filter *filter, const struct filter_options *options, GError **error);
void filter_deinit(struct filter *filter);

/* Say when an input's samples begin and end. Needed only if there are @time_shares. */
void filter_set_duration(struct filter *filter, u64 first, u64 last);

bool filter_accepts_name(char **names, const char *name);
/* An owner is named with its brackets or without, and a path by any part of it. */
bool filter_accepts_owner(const struct filter *filter, const char *owner, const char *path);
/* Whether the user's @name means @owner. */
bool owner_name_is(const char *owner, const char *name);
/* Whether any of @names, which end with NULL, does. */
bool owner_is_among(const char *owner, const char *const *names);
bool filter_accepts_thread(const struct filter *filter, u32 pid, u32 tid, const char *comm);
/* A cgroup is named with those below it. @id is a sample's, and 0 is in none. */
bool filter_accepts_cgroup(const struct filter *filter, const struct profile_info *info, u64 id);
bool filter_accepts_moment(const struct filter *filter, u32 cpu, u64 time);
