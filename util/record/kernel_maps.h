/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the kernel and its modules are loaded. The kernel sends no records for them. */
#pragma once

#include "util/record/event.h"

struct kernel_maps {
	const struct host *host;
	u64 text_start, text_end; /* zeroes if the addresses are hidden */
	GHashTable *described;	  /* "name address" of the modules that have a record */
};

void kernel_maps_init(struct kernel_maps *maps, const struct host *host);
void kernel_maps_deinit(struct kernel_maps *maps);

/*
 * Append the kernel's MMAP2 record, whose file offset is the address of the symbol in its name:
 * from that a reader has the KASLR slide. False if addresses are hidden; the build id is still
 * given.
 */
bool kernel_maps_describe_kernel(struct kernel_maps *maps, const struct event *tracker,
				 GByteArray *records);
/* Append one for each module that has been loaded since the last call. */
void kernel_maps_describe_modules(struct kernel_maps *maps, const struct event *tracker,
				  GByteArray *records);
