/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables in which a kernel lists the code that it rewrites or traps in, and that code. */
#pragma once

#include "util/base/cursor.h"

enum kernel_table_kind {
	TABLE_JUMP_LABELS,
	TABLE_FIXUPS,
	TABLE_BUGS,
	TABLE_ALTERNATIVES,
	TABLE_PARAVIRT,
	TABLE_RETPOLINES,
	KERNEL_TABLE_KINDS,
};

struct entry_format {
	u8 size;
	u8 detail_offset; /* of a bug's flags, or of a patch's length */
	bool is_absolute; /* the first field is a pointer, not a 32-bit distance */
};

/* Each function looks at the instruction that @code starts with. */
struct patching {
	/* What versions and configurations use, up to a size of 0. The first wins a tie. */
	struct entry_format formats[KERNEL_TABLE_KINDS][4];

	/* Whether it is a direct jump, and where to if it is at @address. */
	bool (*read_jump)(struct cursor code, u64 address, u64 *target);
	/* Its length, given that it is the jump or the no-op of a jump label. */
	u8 (*jump_label_size)(struct cursor code);
	/* Whether it is the trap of a BUG or a WARN. */
	bool (*is_trap)(struct cursor code);
	/* Its length, given that it branches to a thunk. Only TABLE_RETPOLINES needs this. */
	u8 (*thunk_branch_size)(struct cursor code);
};
