/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The programs, libraries and modules that are mapped during a recording. Each is opened as soon as
 * it is seen, so that it can still be copied to the build-id cache after it has been deleted, or
 * its container has gone.
 */
#pragma once

#include "util/record/records.h"

struct binaries;
struct binary;

struct binaries *binaries_create(bool use_cache);
/* Waits for the copies to be made, and prunes the cache. Accepts NULL. */
void binaries_destroy(struct binaries *binaries);

/*
 * The binary whose code @record maps; NULL for data, and if its file cannot be read. A record that
 * lacks a build id is given the file's, or its digest.
 * @parent_pid, or 0, is a process that may share the root of the record's.
 */
struct binary *binaries_identify(struct binaries *binaries, struct mmap2_record *record,
				 u32 parent_pid);
/* A descriptor of the very file that @record maps, or -1. */
int open_mapped_file(const struct mmap2_record *record, u32 parent_pid);
/* Whether it is C++ with DWARF of its own. Known only where there is a cache to keep it in. */
bool binary_describes_classes(const struct binary *binary);
/* List @binary in the header, and copy it to the cache in the background. */
void binaries_keep(struct binaries *binaries, struct binary *binary);

/* The header's table of build ids. */
GByteArray *binaries_describe_kept(const struct binaries *binaries);
