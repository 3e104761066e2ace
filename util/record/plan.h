/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing the events to open, and settling each attr with the kernel before anything is started.
 */
#pragma once

#include <stdio.h>

#include "util/host/cgroups.h"
#include "util/record/event.h"

enum plan_scope {
	SCOPE_COMMAND,	 /* a command that we start, from its exec on */
	SCOPE_PROCESSES, /* running processes, and the threads and children that they go on to make
			  */
	SCOPE_THREADS,	 /* running threads alone */
	SCOPE_SYSTEM,	 /* every task */
};

/* How samples get their callers in user space. Those in the kernel are the kernel's own work. */
enum plan_callers {
	CALLERS_NONE,
	CALLERS_NEAR,  /* the first few, which we unwind from a small copy of the stack */
	CALLERS_DEEP,  /* the same with a large one */
	CALLERS_STACK, /* the copy itself goes in the file */
	CALLERS_FRAME_POINTERS,
	CALLERS_LBR,
};

struct plan_options {
	enum plan_scope scope;
	const char *cpus;	   /* a list, or NULL for all that are online */
	const char *const *events; /* strings for events_parse(); NULL to choose the best */
	u64 frequency, period;	   /* at most one; 0 if not given */
	const char *cgroups;	   /* -G's list, with SCOPE_SYSTEM; or NULL */
	u32 events_before_cgroups; /* a lone cgroup is for so many of @events; 0 for all */
	bool names_cgroups;	   /* each sample must tell its cgroup, not only if that is easy */
	enum plan_callers callers;
	u32 stack_size;	 /* of the copy; 0 if not given */
	bool no_inherit; /* threads and children that start later are left out */
	bool user_only, kernel_only;
	bool is_live;  /* samples are read as they come, which those in a trace cannot be */
	u8 operations; /* PERF_MEM_OP_LOAD or PERF_MEM_OP_STORE; 0 for both */
	bool has_latency;
	u64 latency;
	bool has_clock; /* timestamps are from @clock, not from perf's own */
	clockid_t clock;
	bool user_allocs, kernel_allocs; /* the first needs @has_clock */
	const struct arch *arch; /* this machine's; if NULL, no registers or stacks are sampled */
};

struct plan {
	const struct host *host;
	struct plan_options options;
	GPtrArray *pmus;
	struct cpu_mask online, cpus; /* all that are there, and those to sample */

	/* What the kernel turned out to allow and to know. */
	bool may_sample_kernel;
	bool has_build_ids, has_weight_struct, has_lost_counts;
	bool names_cgroups; /* each sample tells its cgroup */
	struct cgroup_tree cgroups;

	GPtrArray *events;
	/* The one of @events that also reports mappings, names, forks and exits. */
	struct event *tracker;
	/* The one whose samples we make from what the preloaded library sends, or NULL. */
	struct event *alloc_carrier;
	/* Lines for the user on what was not as they might expect. */
	GPtrArray *notes;
};

/* What @options points to must outlive the plan. */
struct plan *plan_create(const struct host *host, const struct plan_options *options,
			 GError **error);
void plan_destroy(struct plan *plan);

typedef struct plan plan_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plan_t, plan_destroy)

/* The first timer of which each new task gets its own, unless that is in a group; or NULL. */
const struct event *plan_inherited_timer(const struct plan *plan);

/* Whether any event's stacks are for us to unwind. */
bool plan_unwinds(const struct plan *plan);
/* How many bytes of stack a busy CPU may copy in a second. */
u64 plan_stack_traffic(const struct plan *plan);

/* Say what would be opened, and why. */
void plan_print(const struct plan *plan, FILE *out);

/* The rest is for the files that make a plan. */

/* Add a note, unless it has been made already. */
void plan_note(struct plan *plan, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Complete the attrs of freshly parsed @events, adding any leader that one needs. */
bool plan_configure(struct plan *plan, GPtrArray *events, GError **error);
/* Add to the attr of @event, whose other fields are settled. */
void plan_ask_for_callers(const struct plan *plan, struct event *event);
/* Give the events that have been added so far the cgroups of the options. */
bool plan_confine_to_cgroups(struct plan *plan, GError **error);
/* Find out what the kernel allows; fails if it allows nothing. */
bool plan_probe_kernel(struct plan *plan, GError **error);
/* Open and close @events once, lowering the precision of each until the kernel takes it. */
bool plan_probe_events(struct plan *plan, GPtrArray *events, GError **error);
/* Set *@error to why the kernel refused @event with the errno @code, and the cure. Gives false. */
bool plan_explain_refusal(const struct plan *plan, const struct event *event, int code,
			  GError **error);
