/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The files whose code is mapped during a recording, for their call frame information. Each is held
 * open from when it is first seen, since it may be deleted, or its container may go.
 */
#pragma once

#include "util/image/unwind_table.h"
#include "util/record/records.h"

struct code_files;
struct code_file;

struct code_files *code_files_create(const struct arch *arch);
void code_files_destroy(struct code_files *files);

/*
 * The file that @record maps, or NULL. It lives as long as @files. @parent_pid, or 0, is a process
 * that may share the root of the record's.
 */
struct code_file *code_files_find(struct code_files *files, const struct mmap2_record *record,
				  u32 parent_pid);
/* Read on first use; NULL if that fails. One thread may call this while another finds files. */
struct unwind_table *code_file_table(struct code_file *file);
