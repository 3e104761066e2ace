/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The entry points that jemalloc, tcmalloc, mimalloc and TBB have beside the malloc family. */
#pragma once

#include <stdbool.h>

/* Hook those of the allocators that are loaded. False if only some calls would be seen. */
bool allocators_redirect(void);
