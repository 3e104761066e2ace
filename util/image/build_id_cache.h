/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading build ids, and keeping binaries in perf's cache: $PERF_BUILDID_DIR, or ~/.debug. */
#pragma once

#include <glib.h>

#include "util/base/build_id.h"

/* Room for an id in hexadecimal. */
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MAX + 1)

/* Returns @text. */
char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
/* Older versions of perf pad a short id with zeroes, so those at the end do not count. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* Each gives false if there is none to read. An ELF file without a build id gives its digest. */
bool build_id_of_file(const char *path, struct build_id *id);
/* Of a loaded @module, named as in /proc/modules, or with NULL of the kernel. @root may be "". */
bool build_id_in_sysfs(const char *root, const char *module, struct build_id *id);
bool build_id_of_vdso(struct build_id *id);

/*
 * Keep a copy of the file at @source, which a recording calls @path; they differ for a process in
 * another mount namespace (/proc/PID/root/...). Does nothing if the cache has it already, and fails
 * if the file's id is no longer @id.
 */
bool build_id_cache_add(const char *path, const char *source, const struct build_id *id,
			GError **error);
/* Keep the debug file at @source beside that copy, if it has @id. */
bool build_id_cache_add_debug(const char *source, const struct build_id *id, GError **error);
/* Keep this process's vdso. */
bool build_id_cache_add_vdso(GError **error);

/* The caller frees it. */
char *build_id_cache_folder(void);
/* Where the cache would have the file @name ("elf", "debug", "vdso") of @id. The caller frees it.
 */
char *build_id_cache_path(const struct build_id *id, const char *name);
