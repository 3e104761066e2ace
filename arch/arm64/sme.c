// SPDX-License-Identifier: GPL-2.0-or-later
/* The Scalable Matrix Extension. Its tiles are not followed, so what matters is what it leaves
 * alone. */
#include "arch/arm64/lower.h"

#define ZT0_BYTES 64

static struct mem_operand *emit_matrix_access(u32 word, struct insn *insn, u16 width)
{
	bool stores = bit(word, 21);
	struct mem_operand *mem =
		emit_mem(insn, reg_or_sp(word, RN), 0, width, stores ? MEM_STORE : MEM_LOAD);

	mem->class = CLASS_BYTES;
	if (stores)
		emit_store(insn, REG_NONE, 0, width);
	return mem;
}

static void set_index(u32 word, struct mem_operand *mem, u32 element_shift)
{
	mem->index = reg_or_zero(word, RM);
	mem->scale = mem->index == REG_NONE ? 1 : 1 << element_shift;
}

/* ld1 and st1 of a slice of a tile; ldr and str of a row, or of zt0. */
static void lower_tile_memory(u32 word, struct insn *insn)
{
	if (field(word, 24, 22) != 4)
		set_index(word, emit_matrix_access(word, insn, 0),
			  field(word, 23, 22) + bit(word, 24));
	else if (bit(word, 15))
		emit_matrix_access(word, insn, ZT0_BYTES);
	else /* The offset counts vectors, whose length we do not know. */
		emit_matrix_access(word, insn, 0)->is_gather = field(word, 3, 0);
}

/* ld1 and st1 of two or four vectors, which are neighbours or evenly spread over 16 registers. */
static void lower_vectors_memory(u32 word, struct insn *insn)
{
	struct mem_operand *mem = emit_matrix_access(word, insn, 0);
	u32 count = bit(word, 15) ? 4 : 2, stride = bit(word, 24) ? 16 / count : 1;
	u32 first = field(word, 4, 0) & ~((count - 1) * stride);

	if (bit(word, 22))
		mem->is_gather = field(word, 19, 16);
	else
		set_index(word, mem, field(word, 14, 13));
	for (u32 i = 0; i < count && mem->direction == MEM_LOAD; i++)
		emit_clobber(insn, REG_VECTOR + first + i * stride, 8);
}

void arm64_lower_sme(u32 word, struct insn *insn)
{
	u32 first = field(word, 4, 0);

	if (field(word, 30, 29) == 3) {
		lower_tile_memory(word, insn);
	} else if (field(word, 30, 29) == 1 && !bit(word, 23)) {
		lower_vectors_memory(word, insn);
	} else if ((word & 0xffff8fe0) == 0xc04c03e0) { /* movt from zt0 */
		emit_clobber(insn, reg_or_zero(word, RT), 8);
	} else if (bit(word, 30)) {
		/* Any vectors that it writes are among the aligned four, or else spread out. */
		emit_clobbers(insn, (0xfULL << (first & ~3) | 0x1111ULL << (first & 0x13))
					    << REG_VECTOR);
	}
}
