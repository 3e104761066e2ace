/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The library that the running kernel maps into every process. */
#pragma once

#include "util/image/elf_file.h"

/* A copy of this process's, or NULL. */
struct elf_file *vdso_open(void);
