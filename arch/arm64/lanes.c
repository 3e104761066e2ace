// SPDX-License-Identifier: GPL-2.0-or-later
/* Describe an instruction byte by byte: the loads and stores of vectors are here. */
#include "arch/arm64/lanes.h"

void arm64_lanes_repeat(struct lane_insn *lanes, u8 dst, u8 size, u8 element, u8 source, u8 start)
{
	lane_resize(lane_emit(lanes, LANE_MOVE, dst, size, element, source), start, 0, element,
		    false);
}

static struct lane_op *store_from(u32 word, struct lane_insn *lanes, u8 size, u8 element)
{
	return lane_emit(lanes, LANE_MOVE, LANE_MEMORY, size, element, vector_reg(word, RT),
			 vector_reg(word + 1, RT), vector_reg(word + 2, RT),
			 vector_reg(word + 3, RT));
}

void arm64_lanes_interleaved(u32 word, struct lane_insn *lanes, bool loads, u8 count, u8 size,
			     u8 element)
{
	struct lane_op *store = loads ? NULL : store_from(word, lanes, count * size, element);

	for (int i = 0; store && i < count * size / element; i++)
		lane_pick(store, i, i % count, i / count);
	for (int i = 0; loads && i < count; i++)
		lane_resize(lane_emit(lanes, LANE_MOVE, vector_reg(word + i, RT), size, element,
				      LANE_MEMORY),
			    i * element, count * element, element, false);
}

/* ld1 to ld4 and st1 to st4, of whole registers or of one lane of each. */
static void describe_structures(u32 word, const struct insn *insn, struct lane_insn *lanes)
{
	u8 size = bit(word, 30) ? 16 : 8, total = insn->mem->width;
	bool loads = bit(word, 22);

	if (!bit(word, 24)) {
		arm64_lanes_interleaved(word, lanes, loads, total / size, size,
					bit(word, 13) ? size : 1 << field(word, 11, 10));
		return;
	}

	u8 count = (bit(word, 13) << 1 | bit(word, 21)) + 1, element = total / count;
	u8 lane = (8 * bit(word, 30) + field(word, 12, 10)) / element;
	struct lane_op *store = loads ? NULL : store_from(word, lanes, total, element);

	for (int i = 0; i < count; i++) {
		u8 reg = vector_reg(word + i, RT);

		if (store)
			lane_pick(store, i, i, lane);
		else if (field(word, 15, 14) == 3)
			arm64_lanes_repeat(lanes, reg, size, element, LANE_MEMORY, i * element);
		else
			lane_pick(lane_emit(lanes, LANE_MOVE, reg, VECTOR_BYTES, element, reg,
					    LANE_MEMORY),
				  lane, 1, i);
	}
}

/* ldr, str, ldp and stp */
static void describe_transfer(u32 word, const struct insn *insn, struct lane_insn *lanes)
{
	const u8 regs[] = { vector_reg(word, RT), vector_reg(word, RT2) };
	u8 count = 1 + insn->mem->is_pair, size = insn->mem->width / count;

	if (insn->mem->direction & MEM_STORE) {
		struct lane_op *op = lane_emit_from(lanes, LANE_MOVE, LANE_MEMORY, count * size,
						    size, regs, count);

		for (int i = 0; i < count; i++)
			lane_pick(op, i, i, 0);
		return;
	}
	for (int i = 0; i < count; i++)
		lane_pick(lane_emit(lanes, LANE_MOVE, regs[i], size, size, LANE_MEMORY), 0, 0, i);
}

void arm64_lower_lanes(const u8 *code, const struct insn *insn, struct lane_insn *lanes)
{
	u32 word;

	lanes->count = lanes->memory_bytes = 0;
	if (insn->flags & INSN_UNDECODED)
		return;
	memcpy(&word, code, sizeof(word));
	word = GUINT32_FROM_LE(word);

	u32 group = field(word, 28, 25);

	if ((group & 7) == 7)
		arm64_lanes_simd(word, lanes);
	else if (group == 2)
		arm64_lanes_sve(word, insn, lanes);
	else if ((group & 7) != 6 || !insn->mem_count || !insn->mem->width ||
		 insn->mem->width > LANE_MAX_BYTES || insn->mem->is_repeated)
		return;
	else if (!field(word, 29, 28))
		describe_structures(word, insn, lanes);
	else
		describe_transfer(word, insn, lanes);
}
