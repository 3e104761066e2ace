/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whether the file that is at a path now is the one that a recording names without a build id.
 * Its contents cannot tell: a build that uses another member may differ in one byte. So this asks
 * the file system whether it is the same file, and whether it has been written to since.
 */
#pragma once

#include <glib.h>

#include "util/base/ints.h"

/* What a recording says of where and when it was made. */
struct recording_origin {
	const char *host;    /* or NULL */
	s64 written_at;	     /* its file's time of modification, in nanoseconds since 1970 */
	bool has_perf_clock; /* its times are on perf's own clock, and not on @clock */
	int clock;
	u64 first_time, last_time; /* of its samples, or 0 */
};

/* What it says of a mapped file. Each is 0 if it does not say. */
struct file_trace {
	u64 inode, generation;
	u64 mapped_at;	  /* on the recording's clock */
	bool has_late_id; /* its build id was read from the path when the recording ended */
};

struct provenance;

/* The strings of @origin are not kept. */
struct provenance *provenance_create(const struct recording_origin *origin);
/* Accepts NULL. */
void provenance_destroy(struct provenance *provenance);

/*
 * What speaks against the file at @path, such as "is newer than the recording"; NULL if nothing
 * does, or if there is no file. The same question always gets the same answer.
 */
const char *provenance_doubt(struct provenance *provenance, const char *path,
			     const struct file_trace *trace);
/* The same for a file with a late build id, which is its successor's if it was replaced. */
const char *provenance_doubt_late_id(struct provenance *provenance, const char *path,
				     const struct file_trace *trace);

/* Whether the open file has this inode number and, where both sides know one, this generation. */
bool file_is_inode(int fd, u64 inode, u64 generation);
