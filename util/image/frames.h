/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Call frame information, from .eh_frame and .debug_frame. libdw would index it anew for each
 * thread, and gives no way to a function's exception table; so it only splits the entries for us.
 */
#pragma once

#include "util/base/cursor.h"
#include "util/image/image.h"

/* One FDE, with what it takes from its CIE. */
struct fde {
	u64 start, end;
	u64 exception_table; /* the address of the LSDA, or 0 */
	const u8 *initial_program, *program;
	u32 initial_program_size, program_size;
	u32 code_alignment;
	s32 data_alignment;
};

/* The struct fdes of @image, by address. Thread-safe. */
const GArray *image_frames(struct image *image);

/* From @address on, CFA = @reg + @offset. */
struct cfa_rule {
	u64 address;
	u64 reg, offset;
	bool is_known; /* false where it takes an expression */
};

/* Append the struct cfa_rules of @frame, by address. */
void frame_cfa_rules(const struct fde *frame, GArray *rules);

/* Read a value in one of the DW_EH_PE encodings. @bias turns a pointer to it into its address. */
u64 cursor_encoded(struct cursor *cursor, u8 encoding, u64 bias);
