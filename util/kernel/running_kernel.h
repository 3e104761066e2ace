/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc and /sys tell of a recorded kernel that is still running, here or under --symfs. */
#pragma once

#include "util/image/internal.h"

struct running_kernel {
	const char *root; /* the folder with its proc/ and sys/ */
	struct kallsyms *kallsyms;
	struct kcore *kcore;
	char *problem; /* why either of those is NULL */
};

/* The root under which the kernel or module is running with the recorded build id, or NULL. */
const char *image_running_root(struct image *image);

/* The kernel that @image is or is loaded into, if that is running; else NULL. Thread-safe. */
const struct running_kernel *image_running_kernel(struct image *image);
/* Accepts NULL. */
void running_kernel_destroy(struct running_kernel *running);
