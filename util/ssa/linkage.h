/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Values that the linker, the loader or the kernel provides: GOT entries, thread and CPU bases. */
#pragma once

#include "util/ssa/ssa.h"

/* These give NODE_UNTRACKED for an ordinary load or call. */
struct value linkage_load(struct graph *graph, struct value address);
struct value linkage_result(struct graph *graph, const struct call *call, const struct step *step);

/* Whether @address is that of the stack protector's value. */
bool linkage_is_canary(const struct graph *graph, struct value address);
