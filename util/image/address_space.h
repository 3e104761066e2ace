/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The recorded machine at one moment: its threads, and what each process and the kernel have
 * mapped. Apply events in time order, and look samples up as they come. For one thread at a time.
 */
#pragma once

#include "util/image/image_set.h"

/* Kernel addresses start here, on both architectures. */
#define KERNEL_HALF BIT(63)

struct machine;

/* @images must outlive the machine. Several machines may share one set. */
struct machine *machine_create(struct image_set *images);
/* Accepts NULL. */
void machine_destroy(struct machine *machine);

/* The fields of an MMAP or MMAP2 record. */
struct mmap_event {
	u32 pid;
	bool in_kernel;
	bool is_data; /* not executable */
	bool is_shared;
	u64 device;
	struct file_trace file;
	u64 start, size, file_offset;
	const char *path;
	const struct build_id *build_id; /* NULL or empty: see image_set_expect_build_id() */
};

/* The new mapping replaces whatever it overlaps. */
void machine_mmap(struct machine *machine, const struct mmap_event *event);
/* Code that the kernel generated, such as a BPF program: a KSYMBOL record. */
void machine_add_kernel_symbol(struct machine *machine, u64 start, u64 size, const char *name);
/*
 * A new thread takes its parent's comm, and a new process its mappings too, unless the record is
 * one that was made up for a task that was running already (PERF_RECORD_MISC_FORK_EXEC).
 */
void machine_fork(struct machine *machine, u32 pid, u32 tid, u32 parent_pid, u32 parent_tid,
		  bool copy_mappings);
/* With @is_exec (PERF_RECORD_MISC_COMM_EXEC), the process also loses its mappings. */
void machine_set_comm(struct machine *machine, u32 pid, u32 tid, const char *comm, bool is_exec);
/* Samples still come from a task on its way out, so it is forgotten only a good while later. */
void machine_exit(struct machine *machine, u32 pid, u32 tid);

/*
 * The thread's name: "swapper" for 0, and ":TID" if it is not known. It lives as long as the image
 * set, and equal names are equal pointers.
 */
const char *machine_comm(struct machine *machine, u32 pid, u32 tid);

/* A run-time address in an image's own terms. */
struct image_place {
	struct image *image;
	u64 address; /* if the image's file was not found, the offset in that file */
	u64 bias;    /* the run-time address minus @address; in a module, for this section only */
};

/* Find an instruction. False if nothing is mapped there. */
bool machine_find_code(struct machine *machine, u32 pid, bool in_kernel, u64 address,
		       struct image_place *place);
/*
 * Find static data, .bss included, of a program, a library or the kernel, even if only its code
 * was recorded as mapped. False for anything else, such as the heap, a stack or a module's data.
 */
bool machine_find_data(struct machine *machine, u32 pid, u64 address, struct image_place *place);

/*
 * Find memory that other processes may have mapped too, at any address. Two bytes are the same if
 * they have the same @memory and @offset. False if it is private, or its mapping was not recorded.
 */
bool machine_find_shared(struct machine *machine, u32 pid, u64 address, u64 *memory, u64 *offset);
