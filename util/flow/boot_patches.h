/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a kernel's instructions mean for a timer, once the kernel has patched itself at boot. */
#pragma once

#include "util/ssa/code.h"

enum boot_patch_trait {
	/* A sample just after it is one that was held back while interrupts were off. */
	BOOT_PATCH_UNMASKS = 1 << 0,
	/* Either it or what may replace it accesses memory, but not both. */
	BOOT_PATCH_OTHER_ACCESS = 1 << 1,
	/* What may replace it is a repeated access, whose samples land on it and not after it. */
	BOOT_PATCH_REPEATS = 1 << 2,
};

/* The traits of each instruction, in the code's arena. In user space there are none. */
const u8 *boot_patch_traits(const struct code *code);
