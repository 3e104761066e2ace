/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which binaries have samples. Records come a ring at a time and not in order of time, so this
 * takes an address to be in anything that its process, or an ancestor, has ever mapped there. At
 * worst a binary is kept that was not needed.
 */
#pragma once

#include "util/record/binaries.h"

struct hits;

/* With @keep_all, every binary counts: samples or callers are in a form that is not decoded here.
 */
struct hits *hits_create(struct binaries *binaries, bool keep_all);
/* Accepts NULL. */
void hits_destroy(struct hits *hits);

void hits_add_mapping(struct hits *hits, struct mmap2_record *record);
void hits_add_fork(struct hits *hits, const struct fork_record *record);
/* @pid is KERNEL_PID for an address in the kernel. */
void hits_add_address(struct hits *hits, u32 pid, u64 address);

/* Append a mapping of each binary whose code was moved to other memory: see moved_text.h. */
void hits_describe_moved_text(struct hits *hits, const struct event *tracker, GByteArray *records);

/* Every ring has been read: settle the addresses of the round before, whose mappings are all in. */
void hits_end_round(struct hits *hits);
