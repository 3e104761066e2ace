// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/provenance.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/perf_clock.h"

#define SECOND INT64_C(1000000000)
/* NTP may slew the time of day against perf's clock by one part in so many. */
#define DRIFT_DIVISOR 2000
/* For the CPUs' clocks, which may be a tick apart. */
#define CLOCK_SLACK (SECOND / 50)

struct provenance {
	struct recording_origin origin; /* without its host */
	bool may_read_clock;		/* it is of this machine, and has not been read yet */
	s64 now, clock_now; /* one moment as a time of day, and on the recording's clock; or 0 */
	GHashTable *files;  /* by path: struct file_facts, or NULL if there is no file */
};

struct file_facts {
	u64 inode, generation; /* the second is 0 if the file system does not tell */
	s64 modified_at, born_at;
};

struct provenance *provenance_create(const struct recording_origin *origin)
{
	struct provenance *provenance = g_new0(struct provenance, 1);

	provenance->origin = *origin;
	provenance->origin.host = NULL;
	provenance->may_read_clock = !g_strcmp0(origin->host, g_get_host_name());
	provenance->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return provenance;
}

void provenance_destroy(struct provenance *provenance)
{
	if (!provenance)
		return;
	g_hash_table_unref(provenance->files);
	g_free(provenance);
}

static u64 generation_of(int fd)
{
	/* The request is declared with a long, but file systems write an int. */
	u32 generation[2] = {};

	return ioctl(fd, FS_IOC_GETVERSION, generation) ? 0 : generation[0];
}

static bool is_same_generation(u64 a, u64 b)
{
	return !a || !b || a == b;
}

bool file_is_inode(int fd, u64 inode, u64 generation)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_ino == inode &&
	       is_same_generation(generation, generation_of(fd));
}

static s64 nanoseconds_of(struct statx_timestamp time)
{
	return CLAMP(time.tv_sec, 0, INT64_MAX / SECOND - 1) * SECOND + time.tv_nsec;
}

static struct file_facts *read_facts(const char *path)
{
	int fd = file_open_regular(path, NULL);
	struct file_facts *facts = NULL;
	struct statx status;

	if (fd < 0)
		return NULL;
	if (!statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status)) {
		facts = g_new(struct file_facts, 1);
		*facts = (struct file_facts){
			.inode = status.stx_ino,
			.generation = generation_of(fd),
			/* An archive may have set a time in the future, but cannot set ctime. */
			.modified_at = MIN(nanoseconds_of(status.stx_mtime),
					   nanoseconds_of(status.stx_ctime)),
			.born_at = status.stx_mask & STATX_BTIME ? nanoseconds_of(status.stx_btime)
								 : 0,
		};
	}
	close(fd);
	return facts;
}

static const struct file_facts *facts_of(struct provenance *provenance, const char *path)
{
	struct file_facts *file;

	if (!g_hash_table_lookup_extended(provenance->files, path, NULL, (void **)&file)) {
		file = read_facts(path);
		g_hash_table_insert(provenance->files, g_strdup(path), file);
	}
	return file;
}

/*
 * The latest time of day that @time on the recording's clock can have been. A copy of a recording
 * has a new date, but the times in it still tell. If the machine has slept or been restarted since,
 * they only seem later than they were.
 */
static s64 latest_time_of_day(struct provenance *provenance, u64 time)
{
	const struct recording_origin *origin = &provenance->origin;

	if (time && provenance->may_read_clock) {
		provenance->may_read_clock = false;
		provenance->clock_now = origin->has_perf_clock ? (s64)perf_clock_now()
							       : (s64)clock_now(origin->clock);
		provenance->now = (s64)clock_now(CLOCK_REALTIME);
	}
	if (!time || time >= (u64)provenance->clock_now)
		return origin->written_at;
	s64 age = provenance->clock_now - time;

	return MIN(origin->written_at, provenance->now - age + age / DRIFT_DIVISOR + CLOCK_SLACK);
}

/* A mapping from before the recording has no time. */
static s64 latest_mapping_time(struct provenance *provenance, const struct file_trace *trace)
{
	return latest_time_of_day(provenance, trace->mapped_at ?: provenance->origin.first_time);
}

/* Devices are not compared: overlayfs and btrfs give stat() another than they give the record. */
static bool is_traced_inode(const struct file_facts *file, const struct file_trace *trace)
{
	return trace->inode == file->inode &&
	       is_same_generation(trace->generation, file->generation);
}

const char *provenance_doubt(struct provenance *provenance, const char *path,
			     const struct file_trace *trace)
{
	const struct file_facts *file = facts_of(provenance, path);

	if (!file)
		return NULL;
	if (!trace->inode)
		return file->modified_at > provenance->origin.written_at
			       ? "is newer than the recording"
			       : NULL;
	s64 mapped_by = latest_mapping_time(provenance, trace);
	/* A linker deletes the old file first, so the new one often gets its inode number. */
	bool may_be_reused = !trace->generation || !file->generation;

	if (!is_traced_inode(file, trace) || (may_be_reused && file->born_at > mapped_by))
		return "is another file than the one that was recorded";
	return file->modified_at > mapped_by ? "has been written to since it was recorded" : NULL;
}

const char *provenance_doubt_late_id(struct provenance *provenance, const char *path,
				     const struct file_trace *trace)
{
	const struct file_facts *file = trace->inode ? facts_of(provenance, path) : NULL;

	if (!file || is_traced_inode(file, trace) ||
	    file->born_at <= latest_mapping_time(provenance, trace))
		return NULL;
	return provenance->origin.last_time &&
			       file->born_at <=
				       latest_time_of_day(provenance, provenance->origin.last_time)
		       ? "was replaced during the recording"
		       : NULL;
}
