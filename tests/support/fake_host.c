// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/support/fake_host.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define LOADS 0x01cd
#define LOADS_AUX 0x8203

void fake_host_write(const struct fake_host *fake, const char *path, const char *text)
{
	g_autofree char *whole = g_strconcat(fake->host.root, path, NULL);
	g_autofree char *folder = g_path_get_dirname(whole);
	g_autofree char *line = g_strconcat(text, "\n", NULL);

	unlink(whole);
	if (g_mkdir_with_parents(folder, 0700) ||
	    !g_file_set_contents_full(whole, line, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
		g_error("cannot write %s", whole);
}

void fake_host_set_paranoid(struct fake_host *fake, int level)
{
	g_autofree char *text = g_strdup_printf("%d", level);

	fake->paranoid = level;
	fake_host_write(fake, "/proc/sys/kernel/perf_event_paranoid", text);
}

/* @files is "name text name text ...". */
static void add_pmu_files(const struct fake_host *fake, const char *pmu, const char *files)
{
	g_auto(GStrv) words = g_strsplit(files, " ", -1);

	for (char **word = words; word[0] && word[1]; word += 2) {
		g_autofree char *path =
			g_strdup_printf("/sys/bus/event_source/devices/%s/%s", pmu, word[0]);

		fake_host_write(fake, path, word[1]);
	}
}

#define CORE_FORMATS "format/event config:0-7 format/umask config:8-15 format/edge config:18 "
#define PEBS_FORMATS CORE_FORMATS "format/ldlat config1:0-15 "
#define PEBS_LOADS PEBS_FORMATS "events/mem-loads event=0xcd,umask=0x1,ldlat=3 "
#define GOLDEN_COVE                                                                                \
	PEBS_LOADS "type 4 events/mem-stores event=0xcd,umask=0x2 "                                \
		   "events/mem-loads-aux event=0x03,umask=0x82 "
#define IBS "type 11 format/cnt_ctl config:19 "

static const struct {
	enum fake_model model;
	const char *pmu, *files;
} pmus[] = {
	{ FAKE_COUNTERS_ONLY, "cpu", CORE_FORMATS "type 4" },
	{ FAKE_NEHALEM, "cpu",
	  PEBS_FORMATS "type 4 events/mem-loads event=0x0b,umask=0x10,ldlat=3" },
	{ FAKE_SKYLAKE, "cpu", PEBS_LOADS "type 4 events/mem-stores event=0xd0,umask=0x82" },
	{ FAKE_SAPPHIRE_RAPIDS, "cpu", GOLDEN_COVE },
	{ FAKE_ALDER_LAKE, "cpu_core", GOLDEN_COVE "cpus 0-3" },
	{ FAKE_ALDER_LAKE, "cpu_atom",
	  PEBS_FORMATS "type 10 cpus 4-7 events/mem-loads event=0xd0,umask=0x5,ldlat=3 "
		       "events/mem-stores event=0xd0,umask=0x6" },
	{ FAKE_ZEN3, "cpu", "type 4 format/event config:0-7,32-35 format/umask config:8-15" },
	{ FAKE_ZEN3, "ibs_op", IBS },
	{ FAKE_ZEN3, "ibs_fetch", "type 12" },
	{ FAKE_ZEN5, "cpu", CORE_FORMATS "type 4" },
	{ FAKE_ZEN5, "ibs_op", IBS "format/swfilt config2:0 format/ldlat config1:0-11" },
	{ FAKE_NEOVERSE, "armv8_pmuv3_0", "type 8 cpus 0-7 format/event config:0-15" },
	{ FAKE_NEOVERSE, "arm_spe_0",
	  "type 9 cpumask 0-7 caps/min_interval 1024 format/ts_enable config:0 "
	  "format/pa_enable config:1 format/jitter config:16 format/load_filter config:33 "
	  "format/store_filter config:34 format/min_latency config2:0-11 "
	  "format/inv_event_filter config3:0-63" },
};

/* A descriptor is a file that holds the event's config, so that a group's leader can be known. */
static int accept_event(const struct perf_event_attr *attr)
{
	int fd = memfd_create("event", MFD_CLOEXEC);

	return write(fd, &attr->config, sizeof(attr->config)) < 0 ? -errno : fd;
}

static bool is_led_by(int group_fd, u64 config)
{
	u64 leader = 0;

	return pread(group_fd, &leader, sizeof(leader), 0) > 0 && leader == config;
}

/* x86_pmu_hw_config() and intel_pmu_hw_config(). */
static int check_core(const struct fake_host *fake, const struct perf_event_attr *attr, int cpu,
		      int group_fd)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	u32 type = is_generic ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type;
	bool is_hybrid = fake->model == FAKE_ALDER_LAKE;

	if (fake->model == FAKE_NO_PMU || (is_hybrid && (type == FAKE_TYPE_ATOM) != (cpu >= 4)))
		return ENOENT;
	if ((int)attr->precise_ip > fake->max_precise)
		return EOPNOTSUPP;
	if (attr->precise_ip && !attr->sample_period)
		return EINVAL;
	if ((!is_hybrid && fake->model != FAKE_SAPPHIRE_RAPIDS) || type != FAKE_TYPE_CPU ||
	    attr->config != LOADS)
		return 0;
	if (attr->sample_type & PERF_SAMPLE_DATA_SRC && !is_led_by(group_fd, LOADS_AUX))
		return ENODATA;
	/* The highest precision is tied to a counter that cannot count these. */
	return attr->precise_ip == 3 ? EINVAL : 0;
}

/* perf_ibs_init(), and PERF_PMU_CAP_NO_EXCLUDE. */
static int check_ibs(const struct fake_host *fake, const struct perf_event_attr *attr, pid_t tid)
{
	bool filters = fake->model == FAKE_ZEN5 && attr->config2 & 1;

	if ((tid != -1 && fake->linux_version < 602) || attr->exclude_hv || attr->exclude_guest ||
	    attr->exclude_idle || (!filters && (attr->exclude_user || attr->exclude_kernel)))
		return EINVAL;
	if (attr->config & ~BIT(19) ||
	    (!attr->freq && (attr->sample_period % 16 || attr->sample_period < 144)))
		return EINVAL;
	return attr->config1 && (attr->config1 < 128 || attr->config1 > 2048) ? EINVAL : 0;
}

/* arm_spe_pmu_event_init(). */
static int check_spe(const struct fake_host *fake, const struct perf_event_attr *attr)
{
	if (attr->exclude_idle)
		return EOPNOTSUPP;
	if (attr->freq)
		return EINVAL;
	return attr->config & BIT(1) && fake->paranoid > 1 ? EACCES : 0;
}

/* The system call itself, with Debian's level 3. */
static int check_common(const struct fake_host *fake, const struct perf_event_attr *attr, pid_t tid,
			int group_fd)
{
	if (fake->linux_version < 507 && (attr->cgroup || attr->sample_type & PERF_SAMPLE_CGROUP))
		return EINVAL;
	if (fake->linux_version < 512 &&
	    (attr->build_id || attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT))
		return EINVAL;
	if (fake->linux_version < 600 && attr->read_format & PERF_FORMAT_LOST)
		return EINVAL;
	if (fake->paranoid > 2 || (fake->paranoid > 1 && !attr->exclude_kernel) ||
	    (fake->paranoid > 0 && tid == -1))
		return EACCES;
	if (group_fd >= 0 && (attr->pinned || attr->exclusive))
		return EINVAL;
	s64 max_rate = host_setting(&fake->host, "perf_event_max_sample_rate", 0);

	return attr->freq && attr->sample_freq > (u64)max_rate ? EINVAL : 0;
}

static int check_pmu(const struct fake_host *fake, const struct perf_event_attr *attr, pid_t tid,
		     int cpu, int group_fd)
{
	switch (attr->type) {
	case PERF_TYPE_SOFTWARE:
	case PERF_TYPE_TRACEPOINT:
	case PERF_TYPE_BREAKPOINT:
		return 0;
	case FAKE_TYPE_IBS:
		return check_ibs(fake, attr, tid);
	case FAKE_TYPE_SPE:
		return check_spe(fake, attr);
	}
	return check_core(fake, attr, cpu, group_fd);
}

static int open_fake_event(const struct host *host, const struct perf_event_attr *attr, pid_t tid,
			   int cpu, int group_fd)
{
	const struct fake_host *fake = (const struct fake_host *)host;
	int code = check_common(fake, attr, tid, group_fd)
			   ?: check_pmu(fake, attr, tid, cpu, group_fd);

	return code ? -code : accept_event(attr);
}

struct fake_host *fake_host_create(enum fake_model model)
{
	struct fake_host *fake = g_new(struct fake_host, 1);

	*fake = (struct fake_host){
		.host = { g_dir_make_tmp("host-XXXXXX", NULL), open_fake_event },
		.model = model,
		.paranoid = -1,
		.max_precise = model >= FAKE_NEHALEM && model <= FAKE_ALDER_LAKE ? 3 : 0,
		.linux_version = 612,
	};
	g_assert(fake->host.root);
	fake_host_write(fake, "/sys/devices/system/cpu/online", "0-7");
	fake_host_write(fake, "/proc/sys/kernel/perf_event_max_sample_rate", "100000");
	fake_host_write(fake, "/sys/kernel/tracing/events/kmem/kmalloc/id", "501");
	fake_host_write(fake, "/sys/kernel/tracing/events/kmem/kfree/id", "502");
	fake_host_write(fake, "/sys/kernel/tracing/events/kmem/enable", "0");
	fake_host_write(fake, "/proc/self/mountinfo",
			"35 24 0:30 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw");
	add_pmu_files(fake, "software", "type 1");
	for (size_t i = 0; i < G_N_ELEMENTS(pmus); i++) {
		if (pmus[i].model == model)
			add_pmu_files(fake, pmus[i].pmu, pmus[i].files);
	}
	return fake;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

void fake_host_destroy(struct fake_host *fake)
{
	nftw(fake->host.root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	g_free((char *)fake->host.root);
	g_free(fake);
}
