/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running kernel's memory, as /proc/kcore gives it: an ELF core file. */
#pragma once

#include <glib.h>

#include "util/base/ints.h"

struct kcore {
	int fd;
	u16 machine;
	GArray *segments; /* Elf64_Phdr */
};

struct kcore *kcore_open(const char *path, GError **error);
/* Accepts NULL. */
void kcore_close(struct kcore *kcore);

/* A copy of the bytes for the caller to free, or NULL. Thread-safe. */
u8 *kcore_read(const struct kcore *kcore, u64 address, u64 size);
