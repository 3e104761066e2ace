// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/watch/watcher.h"

#include <time.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/error.h"
#include "util/base/log.h"
#include "util/record/bytes.h"
#include "util/record/records.h"
#include "util/watch/allocations.h"
#include "util/watch/kernel_objects.h"
#include "util/watch/registers.h"
#include "util/watch/scout.h"

/* The scout's timer fires once in the time of so many hits, and at most at this period. */
#define HITS_PER_SCOUT_PERIOD 200
#define MIN_SCOUT_PERIOD 1000000
#define MIN_PAUSE_MICROSECONDS 200
#define MAX_PAUSE_MICROSECONDS 10000

struct watcher {
	struct companion companion; /* first, so that its callbacks can find the rest */
	const struct plan *plan;
	struct watch_options options;
	u64 kernel_text; /* 0 if it is a program's memory that is watched */

	struct journal journal;
	struct roster roster;
	struct finder finder;
	struct allocations *allocations;
	struct scout *scout;
	struct registers *registers;
	struct catch *catches; /* for each CPU */

	GThread *thread;
	int is_stopping;

	/* In nanoseconds. Steering is this thread's work on the registers, which interrupts CPUs.
	 */
	u64 run_time, trap_time, steering_time;
	u64 *trap_time_on; /* each CPU */
	gint64 started_at, stopped_at;
	u32 turns;
	u64 hits, refusals;
};

/*
 * As a fraction of the target's time. On a large machine most CPUs may be idle, so the busiest one
 * is held to the same bound by itself.
 */
static double overhead(const struct watcher *watcher, gint64 now)
{
	size_t cpu_count = watcher->registers->channels->cpu_count;
	u64 spent = watcher->trap_time + watcher->steering_time +
		    watcher->scout->samples * watcher->registers->hit_cost;
	u64 most = 0;

	for (size_t i = 0; i < cpu_count; i++)
		most = MAX(most, watcher->trap_time_on[i]);
	return MAX((double)spent / (double)MAX(watcher->run_time, 1),
		   (double)most / (1000.0 * (double)MAX(now - watcher->started_at, 1)));
}

static u32 aim_registers(struct watcher *watcher, struct choice *choices, u32 chosen)
{
	struct registers *registers = watcher->registers;
	u32 count = 0;

	for (u32 i = 0; i < chosen; i++) {
		if (registers_aim(registers, count, choices[i].aim.address, choices[i].aim.length))
			choices[count++] = choices[i];
		else
			watcher->refusals++;
	}
	for (u32 i = count; i < registers->count; i++)
		registers_aim(registers, i, 0, 0);
	return count;
}

struct turn {
	struct choice choices[WATCH_MAX_AIMS];
	u32 count;
	u32 hits[WATCH_MAX_AIMS];
	bool is_confirmed[WATCH_MAX_AIMS], is_refuted[WATCH_MAX_AIMS];
	GByteArray *exposures; /* struct watch_exposure */
};

/* Which aim @hit is of, or -1. Another process may have something else at the same address. */
static int aim_of(const struct turn *turn, const struct raw_sample *hit)
{
	for (u32 i = 0; hit->pid != (u32)getpid() && i < turn->count; i++) {
		const struct choice *choice = &turn->choices[i];

		if (choice->aim.address == hit->address &&
		    (choice->instance->pid == KERNEL_PID || choice->instance->pid == hit->pid))
			return i;
	}
	return -1;
}

static void take_hit(struct watcher *watcher, struct turn *turn, const struct raw_sample *hit,
		     u32 aim)
{
	const struct instance *instance = turn->choices[aim].instance;
	enum testimony testimony =
		instance->tenure == TENURE_STATIC
			? TESTIMONY_NONE
			: finder_judge_hit(&watcher->finder, instance->subject, hit);

	turn->is_confirmed[aim] |= testimony == TESTIMONY_FOR;
	turn->is_refuted[aim] |= testimony == TESTIMONY_AGAINST;
	turn->hits[aim]++;
	watcher->hits++;
	journal_add_hit(&watcher->journal, hit, (struct watch_tag){ watcher->turns, aim });
}

static void take_catch(struct watcher *watcher, struct turn *turn, size_t index)
{
	const struct catch *catch = &watcher->catches[index];
	u64 cost = watcher->registers->hit_cost, traps = 0, strays = 0;
	const struct perf_event_header *record;

	for (size_t at = 0; (record = records_next(catch->records, &at));) {
		const struct raw_sample *hit = (const void *)record;

		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		int aim = aim_of(turn, hit);

		traps++;
		strays += aim < 0;
		watcher->journal.time = MAX(watcher->journal.time, hit->time);
		if (aim >= 0)
			take_hit(watcher, turn, hit, aim);
	}
	u64 trap_time = MIN(traps * cost, catch->exposure) + catch->late_hits * cost;
	struct watch_exposure exposure = {
		catch->cpu, MIN(catch->exposure - MIN(strays * cost, catch->exposure), UINT32_MAX)
	};

	watcher->trap_time += trap_time;
	watcher->trap_time_on[index] += trap_time;
	if (exposure.nanoseconds || traps > strays)
		bytes_add(turn->exposures, &exposure, sizeof(exposure));
}

static void log_turn(struct watcher *watcher, const struct turn *turn)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct watch_turn_entry entry = {
		.kind = WATCH_ENTRY_TURN,
		.id = watcher->turns++,
		.clock = watcher->roster.clock,
		.hit_cost = watcher->registers->hit_cost,
		.aim_count = turn->count,
		.exposure_count = turn->exposures->len / sizeof(struct watch_exposure),
	};

	bytes_add(bytes, &entry, sizeof(entry));
	for (u32 i = 0; i < turn->count; i++)
		bytes_add(bytes, &turn->choices[i].aim, sizeof(struct watch_aim));
	bytes_add(bytes, turn->exposures->data, turn->exposures->len);
	journal_add_entry(&watcher->journal, bytes->data, bytes->len);
}

/* One instance may have several aims, which are next to each other. */
static void judge_instances(struct watcher *watcher, const struct turn *turn)
{
	for (u32 i = 0; i < turn->count;) {
		struct instance *instance = turn->choices[i].instance;
		bool is_confirmed = false, is_refuted = false;

		for (; i < turn->count && turn->choices[i].instance == instance; i++) {
			is_confirmed |= turn->is_confirmed[i];
			is_refuted |= turn->is_refuted[i];
		}
		if (is_refuted) {
			instance->tenure = TENURE_SEEN;
			instance->confirmed = MIN(instance->confirmed, watcher->roster.clock - 1);
			roster_end(&watcher->roster, instance);
		} else if (is_confirmed) {
			roster_confirm(&watcher->roster, instance);
		}
	}
}

static void take_turn(struct watcher *watcher)
{
	g_autoptr(GByteArray) exposures = g_byte_array_new();
	struct turn turn = { .exposures = exposures };
	u32 chosen = roster_choose(&watcher->roster, turn.choices, watcher->registers->count);
	u64 start = clock_now(CLOCK_THREAD_CPUTIME_ID);

	turn.count = aim_registers(watcher, turn.choices, chosen);
	if (turn.count)
		registers_run(watcher->registers, watcher->catches);
	watcher->steering_time += clock_now(CLOCK_THREAD_CPUTIME_ID) - start;
	if (!turn.count)
		return;
	for (size_t i = 0; i < watcher->registers->channels->cpu_count; i++)
		take_catch(watcher, &turn, i);
	log_turn(watcher, &turn);
	roster_learn(turn.choices, turn.count, turn.hits);
	judge_instances(watcher, &turn);
}

/* The clock always moves, so that it puts what happens to an instance in order. */
static void catch_up(struct watcher *watcher)
{
	struct roster *roster = &watcher->roster;
	u64 time = scout_read(watcher->scout);

	watcher->journal.time = MAX(watcher->journal.time, time);
	allocations_read(watcher->allocations);
	roster_expire(roster);
	watcher->run_time = scout_run_time(watcher->scout);
	roster->clock = MAX(roster->clock + 1,
			    watcher->run_time - MIN(watcher->trap_time, watcher->run_time));
}

/* Pauses are of random length, so that turns do not fall in step with the program. */
static void *watch(void *argument)
{
	struct watcher *watcher = argument;
	double budget = (double)watcher->options.overhead / 100;

	while (!g_atomic_int_get(&watcher->is_stopping)) {
		catch_up(watcher);
		gint64 now = g_get_monotonic_time();
		double excess = overhead(watcher, now) / budget - 1;
		double pause = excess * (double)(now - watcher->started_at);

		if (!watcher->roster.instances->len) {
			pause = MAX_PAUSE_MICROSECONDS / 4.0;
		} else if (excess <= 0) {
			take_turn(watcher);
		}
		g_usleep((gulong)(CLAMP(pause, MIN_PAUSE_MICROSECONDS, MAX_PAUSE_MICROSECONDS) *
				  g_rand_double_range(watcher->roster.random, 0.5, 1.5)));
	}
	catch_up(watcher);
	roster_end_all(&watcher->roster);
	watcher->stopped_at = g_get_monotonic_time();
	return NULL;
}

static bool start(struct companion *companion, const struct tasks *tasks, GError **error)
{
	struct watcher *watcher = (struct watcher *)companion;

	watcher->registers =
		registers_open(watcher->plan, tasks->threads, watcher->kernel_text, error);
	if (!watcher->registers)
		return false;
	size_t cpu_count = watcher->registers->channels->cpu_count;
	u64 period = (u64)watcher->registers->hit_cost * HITS_PER_SCOUT_PERIOD *
		     WATCH_DEFAULT_OVERHEAD /
		     MIN(watcher->options.overhead, WATCH_DEFAULT_OVERHEAD);

	watcher->catches = g_new0(struct catch, cpu_count);
	watcher->trap_time_on = g_new0(u64, cpu_count);
	for (size_t i = 0; i < cpu_count; i++)
		watcher->catches[i].records = g_byte_array_new();
	watcher->scout = scout_open(&watcher->finder, tasks, watcher->kernel_text,
				    MAX(period, MIN_SCOUT_PERIOD), error);
	if (!watcher->scout)
		return false;
	watcher->started_at = g_get_monotonic_time();
	watcher->thread = g_thread_try_new("watch", watch, watcher, error);
	return watcher->thread;
}

static void take_records(struct companion *companion, GByteArray *records)
{
	journal_take(&((struct watcher *)companion)->journal, records);
}

static void see_allocs(struct companion *companion, const GByteArray *records)
{
	allocations_queue(((struct watcher *)companion)->allocations, records);
}

static void stop(struct companion *companion)
{
	struct watcher *watcher = (struct watcher *)companion;

	g_atomic_int_set(&watcher->is_stopping, true);
	if (watcher->thread)
		g_thread_join(g_steal_pointer(&watcher->thread));
}

static bool check_name(const struct watcher *watcher, GError **error)
{
	const struct finder *finder = &watcher->finder;

	if (finder->refused && !watcher->roster.instance_total)
		return error_set(
			error,
			"will not watch %s: the kernel uses it on the way to a watchpoint's handler, and could hang",
			finder->refused);
	if (finder->per_cpu_problem && finder->names_variable)
		return error_set(error, "cannot find the per-CPU variable %s: %s", finder->name,
				 finder->per_cpu_problem);
	if (watcher->roster.subjects->len)
		return true;
	if (finder->lacks_member && finder->member)
		return error_set(error, "%s has no member %s with any bytes to watch", finder->name,
				 finder->member);
	if (watcher->plan->options.kernel_only)
		return error_set(error,
				 "the kernel's DWARF or BTF has no type or variable named '%s'",
				 finder->name);
	return error_set(
		error,
		"nothing was watched: the code that ran has no struct, union or variable named '%s'; build it with -g%s",
		finder->name,
		watcher->plan->options.scope == SCOPE_SYSTEM ? ""
							     : ", or use -a if it is the kernel's");
}

/* With -a, a name that the kernel has is the kernel's. It has a `struct node` too. */
static bool look_in_kernel(struct watcher *watcher, GError **error)
{
	const struct plan_options *options = &watcher->plan->options;
	struct finder *finder = &watcher->finder;

	if (options->user_only || (options->scope != SCOPE_SYSTEM && !options->kernel_only))
		return true;
	u64 text = scout_visit_kernel(finder);

	if (!text)
		return error_set(
			error,
			"/proc/kallsyms hides the kernel's addresses; run as root, or watch only programs with --all-user");
	if (!watcher->roster.subjects->len && !finder->lacks_member && !options->kernel_only)
		return true;
	watcher->kernel_text = text;
	journal_set_kernel(&watcher->journal);
	if (finder->per_cpu_problem && !finder->names_variable)
		log_warning("per-CPU instances are found only if samples show them: %s",
			    finder->per_cpu_problem);
	return check_name(watcher, error) && kernel_can_be_watched(error);
}

/* perf's own clock cannot be read, and the end of a turn must be told. A trace allows no other. */
static void use_readable_clock(struct plan *plan)
{
	for (guint i = 0; i < plan->events->len; i++) {
		if (plan->options.has_clock || event_has_trace(plan->events->pdata[i]))
			return;
	}
	plan->options.has_clock = true;
	plan->options.clock = CLOCK_MONOTONIC;
	for (guint i = 0; i < plan->events->len; i++) {
		struct event *event = plan->events->pdata[i];

		event->attr.use_clockid = 1;
		event->attr.clockid = CLOCK_MONOTONIC;
	}
}

struct watcher *watcher_create(struct plan *plan, const struct watch_options *options,
			       GError **error)
{
	if (!plan->options.arch) {
		error_set(error, "--watch works only on x86-64 and arm64");
		return NULL;
	}
	g_autoptr(watcher_t) watcher = g_new0(struct watcher, 1);

	watcher->companion = (struct companion){ start, take_records, see_allocs, stop };
	watcher->plan = plan;
	watcher->options = *options;
	use_readable_clock(plan);
	journal_init(&watcher->journal, plan, options->name);
	roster_init(&watcher->roster, &watcher->journal);
	bool is_ready = finder_init(&watcher->finder, options->name, &watcher->roster, plan, error);

	watcher->allocations = allocations_create(&watcher->finder);
	return is_ready && look_in_kernel(watcher, error) ? g_steal_pointer(&watcher) : NULL;
}

void watcher_destroy(struct watcher *watcher)
{
	if (!watcher)
		return;
	stop(&watcher->companion);
	for (size_t i = 0; watcher->catches && i < watcher->registers->channels->cpu_count; i++)
		g_byte_array_unref(watcher->catches[i].records);
	g_free(watcher->catches);
	g_free(watcher->trap_time_on);
	scout_close(watcher->scout);
	registers_close(watcher->registers);
	allocations_destroy(watcher->allocations);
	roster_deinit(&watcher->roster);
	finder_deinit(&watcher->finder);
	journal_deinit(&watcher->journal);
	g_free(watcher);
}

struct companion *watcher_companion(struct watcher *watcher)
{
	return &watcher->companion;
}

bool watcher_report(const struct watcher *watcher, GError **error)
{
	const struct roster *roster = &watcher->roster;

	if (!check_name(watcher, error))
		return false;
	if (!roster->instance_total) {
		log_warning(
			"nothing was watched: no variable holds a %s, and no sample showed where one is; record for longer%s",
			watcher->finder.name, watcher->kernel_text ? "" : ", or add --allocs");
		return true;
	}
	if (watcher->refusals)
		log_warning("the kernel refused %" PRIu64
			    " addresses as unsafe to watch; their members show as not watched",
			    watcher->refusals);
	if (roster->left_out)
		log_warning("%" PRIu64 " variables were left out for being too many; name one",
			    roster->left_out);
	if (watcher->registers->count < WATCH_MAX_AIMS)
		log_note("only %u debug register%s free; a debugger may hold the others",
			 watcher->registers->count,
			 watcher->registers->count == 1 ? " was" : "s were");
	log_note("watched %" PRIu64 " instance%s of %s in %u turns: %" PRIu64
		 " hits of %.1f us each, and an overhead of %.1f%%",
		 roster->object_total, roster->object_total == 1 ? "" : "s", watcher->options.name,
		 watcher->turns, watcher->hits, watcher->registers->hit_cost / 1000.0,
		 100 * overhead(watcher, watcher->stopped_at));
	return true;
}
