/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which code each process has mapped at one moment. Apply the changes in time order. */
#pragma once

#include "util/image/unwind.h"
#include "util/record/code_files.h"

struct code_change {
	enum {
		CODE_MAPPED,
		CODE_UNMAPPED, /* data has taken its place */
		CODE_FORKED,
		CODE_EXECUTED,
		CODE_EXITED, /* the first thread; others may go on */
	} kind;
	u32 pid, parent_pid;
	u64 start, size, file_offset;
	struct code_file *file; /* NULL for generated code */
};

struct code_maps;
struct code_map;

struct code_maps *code_maps_create(void);
void code_maps_destroy(struct code_maps *maps);

void code_maps_apply(struct code_maps *maps, const struct code_change *change);
/* Forget the processes that had already gone at the call before, and mark the others' files. */
void code_maps_sweep(struct code_maps *maps, u64 rounds);

/* NULL if nothing is known of @pid. It lasts until the next change. */
struct code_map *code_maps_of(struct code_maps *maps, u32 pid);
/* The find_code() of struct unwind_options, with a struct code_map or NULL as its context. */
bool code_map_find(void *map, u64 address, struct unwind_code *code);
