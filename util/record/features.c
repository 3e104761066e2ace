// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/features.h"

#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "util/record/bytes.h"
#include "util/record/tracefs.h"

GByteArray *features_begin(struct features *features, enum perf_feature feature)
{
	g_clear_pointer(&features->sections[feature], g_byte_array_unref);
	return features->sections[feature] = g_byte_array_new();
}

static void add_string(GByteArray *bytes, const char *text)
{
	bytes_add_u32(bytes, round_up(strlen(text) + 1, PERF_STRING_ALIGN));
	bytes_add_text(bytes, text, PERF_STRING_ALIGN);
}

static void set_string(struct features *features, enum perf_feature feature, const char *text)
{
	if (text)
		add_string(features_begin(features, feature), text);
}

static void describe_machine(struct features *features, const struct plan *plan)
{
	GByteArray *cpus = features_begin(features, PERF_FEATURE_NRCPUS);
	/* On arm64, what SPE's data sources mean depends on the model. */
	g_autofree char *model =
		host_read(plan->host, "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1",
			  cpu_mask_next(&((struct event *)plan->events->pdata[0])->cpus, 0));
	struct utsname system;

	uname(&system);
	set_string(features, PERF_FEATURE_HOSTNAME, system.nodename);
	set_string(features, PERF_FEATURE_OSRELEASE, system.release);
	set_string(features, PERF_FEATURE_ARCH, system.machine);
	set_string(features, PERF_FEATURE_VERSION, "datatype-prof " VERSION);
	set_string(features, PERF_FEATURE_CPUID, model);
	bytes_add_u32(cpus, sysconf(_SC_NPROCESSORS_CONF));
	bytes_add_u32(cpus, cpu_mask_count(&plan->online));
	bytes_add_u64(features_begin(features, PERF_FEATURE_TOTAL_MEM),
		      (u64)sysconf(_SC_PHYS_PAGES) * getpagesize() / 1024);
}

static void describe_command_line(GByteArray *bytes, char *const *words)
{
	bytes_add_u32(bytes, g_strv_length((char **)words));
	for (char *const *word = words; *word; word++)
		add_string(bytes, *word);
}

static void describe_events(GByteArray *bytes, const GPtrArray *events)
{
	bytes_add_u32(bytes, events->len);
	bytes_add_u32(bytes, PERF_ATTR_SIZE_VER7);
	for (guint i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];

		event_add_recorded_attr(event, bytes);
		bytes_add_u32(bytes, event->ids->len);
		add_string(bytes, event->name);
		bytes_add(bytes, event->ids->data, event->ids->len * sizeof(u64));
	}
}

static void describe_groups(struct features *features, const GPtrArray *events)
{
	g_autoptr(GByteArray) groups = g_byte_array_new();
	u32 count = 0;

	for (guint i = 0; i < events->len; i++) {
		unsigned int size = event_group_size(events->pdata[i], events);

		if (size == 1)
			continue;
		add_string(groups, "{anon_group}");
		bytes_add_u32(groups, i);
		bytes_add_u32(groups, size);
		count++;
	}
	if (!count)
		return;
	GByteArray *bytes = features_begin(features, PERF_FEATURE_GROUP_DESC);

	bytes_add_u32(bytes, count);
	bytes_add(bytes, groups->data, groups->len);
}

static void describe_pmus(GByteArray *bytes, const GPtrArray *pmus)
{
	bytes_add_u32(bytes, pmus->len);
	for (guint i = 0; i < pmus->len; i++) {
		const struct pmu *pmu = pmus->pdata[i];

		bytes_add_u32(bytes, pmu->type);
		add_string(bytes, pmu->name);
	}
}

void features_init(struct features *features, const struct plan *plan, char *const *command_line)
{
	struct timespec resolution;

	*features = (struct features){};
	features->sections[PERF_FEATURE_TRACING_DATA] = tracefs_describe(plan->host, plan->events);
	describe_machine(features, plan);
	describe_command_line(features_begin(features, PERF_FEATURE_CMDLINE), command_line);
	describe_events(features_begin(features, PERF_FEATURE_EVENT_DESC), plan->events);
	describe_groups(features, plan->events);
	if (plan->pmus->len)
		describe_pmus(features_begin(features, PERF_FEATURE_PMU_MAPPINGS), plan->pmus);
	if (plan->options.has_clock && !clock_getres(plan->options.clock, &resolution))
		bytes_add_u64(features_begin(features, PERF_FEATURE_CLOCKID), resolution.tv_nsec);
}

void features_deinit(struct features *features)
{
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		g_clear_pointer(&features->sections[i], g_byte_array_unref);
}
