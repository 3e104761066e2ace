/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the kernel's variables are, and which of its memory must not be watched. */
#pragma once

#include "util/flow/access.h"
#include "util/host/cpu_mask.h"
#include "util/image/address_space.h"

/*
 * The run-time addresses of the variable at @address in the image of @code, as a new array of u64:
 * one, or one for each of @cpus if it is per-CPU. If those cannot be had, *@problem is set to why.
 */
GArray *variable_addresses(const struct image_place *code, u64 address, const struct cpu_mask *cpus,
			   char **problem);

/* False for what the CPU or the kernel uses on the way into the handler of a watchpoint. */
bool kernel_variable_is_safe(const char *name);
/* The same for an object at @address that a sample showed to be in use by @access. */
bool kernel_object_is_safe(struct machine *machine, const struct access *access, u64 address);
/* Whether this CPU can have watchpoints on the kernel's memory at all. */
bool kernel_can_be_watched(GError **error);
