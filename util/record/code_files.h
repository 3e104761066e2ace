/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The files whose code is mapped during a recording, for their call frame information. Each is held
 * open from when it is first seen, since it may be deleted, or its container may go, and until
 * no process maps it any more.
 */
#pragma once

#include "util/image/unwind_table.h"
#include "util/record/records.h"

struct code_files;
struct code_file;

struct code_files *code_files_create(const struct arch *arch);
void code_files_destroy(struct code_files *files);

/*
 * The file that @record maps, or NULL. It lives until code_files_sweep() drops it. @parent_pid, or
 * 0, is a process that may share the root of the record's.
 */
struct code_file *code_files_find(struct code_files *files, const struct mmap2_record *record,
				  u32 parent_pid);
/* Read on first use; NULL if that fails. One thread may call this while another finds files. */
struct unwind_table *code_file_table(struct code_file *file);

/* Time goes in rounds, from 0. Files that are found from now on belong to the next. */
void code_files_end_round(struct code_files *files);
/* The file is still in use after @rounds rounds. For the same thread as code_file_table(). */
void code_file_mark(struct code_file *file, u64 rounds);
/* Drop the files that were last found in the first @rounds rounds, and not marked after those. */
void code_files_sweep(struct code_files *files, u64 rounds);
