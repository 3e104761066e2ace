// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads and stores, but for those of SVE. */
#include "arch/arm64/lower.h"

#define MEM_UPDATE (MEM_LOAD | MEM_STORE | MEM_ATOMIC)
#define TAG_GRANULE 16

enum indexing {
	INDEX_OFFSET,
	INDEX_POST,
	INDEX_PRE
};

/* A load or store of one register or of a pair. */
struct transfer {
	u8 regs[2]; /* REG_NONE for the zero register */
	u8 width;   /* of each */
	u8 direction;
	bool is_pair, is_signed, is_vector, is_prefetch;
};

/* The two-bit modes of the imm9 and pair encodings agree. */
static enum indexing indexing_for(u32 mode)
{
	if (!(mode & 1))
		return INDEX_OFFSET;
	return mode & 2 ? INDEX_PRE : INDEX_POST;
}

static u8 size_field(u32 word)
{
	return 1 << field(word, 31, 30);
}

static struct transfer transfer_of(u32 word, u8 width, bool loads)
{
	bool is_vector = bit(word, 26);

	return (struct transfer){
		.regs = { is_vector ? vector_reg(word, RT) : reg_or_zero(word, RT),
			  is_vector ? vector_reg(word, RT2) : reg_or_zero(word, RT2) },
		.width = width,
		.direction = loads ? MEM_LOAD : MEM_STORE,
		.is_vector = is_vector,
	};
}

/* From the size and opc fields that most single loads and stores have. */
static struct transfer single_transfer(u32 word)
{
	struct transfer transfer;

	if (bit(word, 26))
		return transfer_of(word, bit(word, 23) ? 16 : size_field(word), bit(word, 22));
	transfer = transfer_of(word, size_field(word), field(word, 23, 22));
	transfer.is_signed = bit(word, 23);
	transfer.is_prefetch = transfer.is_signed && transfer.width == 8;
	return transfer;
}

static struct mem_operand *emit_transfer(struct insn *insn, const struct transfer *transfer,
					 u8 base, s64 disp)
{
	u8 width = transfer->width, count = transfer->is_prefetch ? 0 : 1 + transfer->is_pair;
	struct mem_operand *mem = emit_mem(insn, base, disp, count * width, transfer->direction);

	mem->is_pair = transfer->is_pair;
	mem->is_prefetch = transfer->is_prefetch;
	mem->class = transfer->is_vector ? CLASS_BYTES : CLASS_INTEGER;
	for (int i = 0; i < count; i++) {
		if (transfer->direction & MEM_STORE)
			emit_store_low(insn, transfer->regs[i], i * width, width);
		else
			emit_load(insn, transfer->regs[i], i * width, MIN(width, 8),
				  transfer->is_signed);
	}
	return mem;
}

static void emit_indexed(struct insn *insn, const struct transfer *transfer, u8 base, s64 offset,
			 enum indexing indexing)
{
	emit_transfer(insn, transfer, base, indexing == INDEX_POST ? 0 : offset);
	if (indexing != INDEX_OFFSET)
		emit_add_imm(insn, base, base, offset, 8);
}

static void lower_literal(u32 word, struct insn *insn)
{
	u32 kind = field(word, 31, 30);
	struct transfer transfer = transfer_of(word, 4 << MIN(kind, 2), true);

	if (!transfer.is_vector && kind >= 2) {
		transfer.width = 4;
		transfer.is_signed = true;
		transfer.is_prefetch = kind == 3;
	}
	emit_transfer(insn, &transfer, REG_NONE, insn->address + signed_field(word, 23, 5) * 4)
		->is_address = true;
}

static void lower_pair(u32 word, struct insn *insn)
{
	u32 kind = field(word, 31, 30);
	struct transfer transfer = transfer_of(word, 4 << MIN(kind, 2), bit(word, 22));
	u8 unit;

	if (!transfer.is_vector) {
		transfer.is_signed = kind == 1 && bit(word, 22); /* ldpsw */
		transfer.width = !kind || transfer.is_signed ? 4 : 8;
	}
	/* stgp */
	unit = !transfer.is_vector && kind == 1 && !bit(word, 22) ? TAG_GRANULE : transfer.width;
	transfer.is_pair = true;
	emit_indexed(insn, &transfer, reg_or_sp(word, RN), signed_field(word, 21, 15) * unit,
		     indexing_for(field(word, 24, 23)));
}

static void lower_register_offset(u32 word, struct insn *insn)
{
	struct transfer transfer = single_transfer(word);
	struct mem_operand *mem = emit_transfer(insn, &transfer, reg_or_sp(word, RN), 0);

	mem->index = reg_or_zero(word, RM);
	if (mem->index == REG_NONE)
		return;
	mem->scale = bit(word, 12) ? transfer.width : 1;
	if (!bit(word, 13))
		mem->extend = bit(word, 15) ? EXTEND_S32 : EXTEND_U32;
}

/* ldraa and ldrab. */
static void lower_authenticated(u32 word, struct insn *insn)
{
	struct transfer transfer = transfer_of(word, 8, true);

	emit_indexed(insn, &transfer, reg_or_sp(word, RN),
		     sign_extend(bit(word, 22) << 9 | field(word, 20, 12), 10) * 8,
		     bit(word, 11) ? INDEX_PRE : INDEX_OFFSET);
}

/* ld64b and st64b, which move eight registers. */
static void lower_block(u32 word, struct insn *insn, bool loads)
{
	emit_mem(insn, reg_or_sp(word, RN), 0, 64, loads ? MEM_LOAD : MEM_STORE)->class =
		CLASS_BYTES;
	if (loads) {
		emit_clobbers(insn, low_bits(8) << reg_or_sp(word, RT) & low_bits(SP));
	} else {
		emit_store(insn, REG_NONE, 0, 64);
		emit_clobber(insn, reg_or_zero(word, RS), 8);
	}
}

/* An atomic operation that leaves the old value in a register. */
static void lower_update(u32 word, struct insn *insn, u8 width)
{
	u8 dst = reg_or_zero(word, RT);

	emit_mem(insn, reg_or_sp(word, RN), 0, width, MEM_UPDATE);
	if (field(word, 15, 12) == 8) { /* swp */
		emit_load(insn, TEMP0, 0, width, false);
		emit_store(insn, reg_or_zero(word, RS), 0, width);
		emit_copy(insn, dst, TEMP0, width);
	} else {
		emit_load(insn, dst, 0, width, false);
		emit_store(insn, REG_NONE, 0, width);
	}
}

/* ldadd and its kin, swp, ldapr. */
static void lower_atomic(u32 word, struct insn *insn)
{
	u32 operation = field(word, 15, 12);
	u8 width = size_field(word), base = reg_or_sp(word, RN), dst = reg_or_zero(word, RT);

	if (bit(word, 26)) { /* ldfadd and its kin, of which the smallest are bfloat16 */
		emit_mem(insn, base, 0, MAX(width, 2), MEM_UPDATE)->class = CLASS_FLOAT;
		emit_store(insn, REG_NONE, 0, MAX(width, 2));
		if (!bit(word, 15))
			emit_clobber(insn, vector_reg(word, RT), 8);
	} else if (operation > 8 && operation != 12 && width != 8) { /* rcwset and its kin */
		insn->flags |= INSN_SETS_FLAGS;
		lower_update(word, insn, 8);
	} else if (operation == 12) {
		emit_mem(insn, base, 0, width, MEM_LOAD);
		emit_load(insn, dst, 0, width, false);
	} else if (operation > 8) {
		lower_block(word, insn, operation == 13);
	} else {
		lower_update(word, insn, width);
	}
}

static void lower_single(u32 word, struct insn *insn)
{
	struct transfer transfer = single_transfer(word);
	u8 base = reg_or_sp(word, RN);

	if (bit(word, 24))
		emit_transfer(insn, &transfer, base, field(word, 21, 10) * transfer.width);
	else if (!bit(word, 21))
		emit_indexed(insn, &transfer, base, signed_field(word, 20, 12),
			     indexing_for(field(word, 11, 10)));
	else if (bit(word, 10))
		lower_authenticated(word, insn);
	else if (bit(word, 11))
		lower_register_offset(word, insn);
	else
		lower_atomic(word, insn);
}

/* The register that is @step after the one in a field, in a pair that is named by its first. */
static u8 following_reg(u32 word, enum reg_field at, u32 step)
{
	return reg_or_sp(word, at) + step < SP ? reg_or_sp(word, at) + step : REG_NONE;
}

/* cas and casp. The compared register gets the old value, which may be the one that it had. */
static void lower_compare_and_swap(u32 word, struct insn *insn, u8 width, u8 count)
{
	emit_mem(insn, reg_or_sp(word, RN), 0, count * width, MEM_UPDATE)->is_pair = count == 2;
	for (int i = 0; i < count; i++) {
		emit_load(insn, TEMP0 + i, i * width, width, false);
		emit_store(insn, following_reg(word, RT, i), i * width, width);
	}
	for (int i = 0; i < count; i++)
		emit_binary(insn, OP_SELECT, following_reg(word, RS, i), following_reg(word, RS, i),
			    TEMP0 + i, width);
}

/* Exclusives, acquire and release, compare and swap. */
static void lower_ordered(u32 word, struct insn *insn)
{
	bool is_exclusive = !bit(word, 23), loads = bit(word, 22), is_pair = bit(word, 21);
	struct transfer transfer = transfer_of(word, size_field(word), loads);

	if (is_pair && !is_exclusive) {
		lower_compare_and_swap(word, insn, transfer.width, 1);
		return;
	}
	if (is_pair && !bit(word, 31)) {
		lower_compare_and_swap(word, insn, 4 * transfer.width, 2);
		return;
	}
	transfer.is_pair = is_pair;
	transfer.direction |= is_exclusive ? MEM_ATOMIC : 0;
	emit_transfer(insn, &transfer, reg_or_sp(word, RN), 0);
	if (is_exclusive && !loads)
		emit_clobber(insn, reg_or_zero(word, RS), 4);
}

/* The same without privilege: ldtxr, sttxr, cast and caspt. */
static void lower_unprivileged_ordered(u32 word, struct insn *insn)
{
	if (bit(word, 23))
		lower_compare_and_swap(word, insn, 8, bit(word, 31) ? 1 : 2);
	else
		lower_ordered(word, insn);
}

/* How many vector registers ld1 to ld4 or st1 to st4 move, and how many bytes of each. */
struct structures {
	u8 count, bytes;
	bool is_sequential; /* the first bytes in memory are the low ones of the first register */
	bool keeps_low;	    /* a load leaves the low 8 bytes alone */
};

static struct structures whole_registers(u32 word)
{
	static const u8 counts[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };

	return (struct structures){ counts[field(word, 15, 12)], bit(word, 30) ? 16 : 8,
				    .is_sequential = bit(word, 13) };
}

static struct structures single_lanes(u32 word)
{
	struct structures lanes = { .count = (bit(word, 13) << 1 | bit(word, 21)) + 1 };
	u32 scale = field(word, 15, 14);
	bool replicates = scale == 3;

	if (replicates)
		scale = field(word, 11, 10);
	else if (scale == 2)
		scale += bit(word, 10);
	lanes.bytes = 1 << scale;
	lanes.keeps_low = !replicates && bit(word, 30);
	lanes.is_sequential = lanes.bytes == 8 && !lanes.keeps_low;
	return lanes;
}

static void lower_structures(u32 word, struct insn *insn)
{
	struct structures moved = bit(word, 24) ? single_lanes(word) : whole_registers(word);
	u8 base = reg_or_sp(word, RN), total = moved.count * moved.bytes;
	bool loads = bit(word, 22);

	if (!total) {
		arm64_lower_undecoded(word, insn);
		return;
	}
	emit_mem(insn, base, 0, total, loads ? MEM_LOAD : MEM_STORE)->class = CLASS_BYTES;
	for (int i = 0; i < moved.count; i++) {
		u8 reg = vector_reg(word + i, RT);

		if (loads && moved.is_sequential)
			emit_load_low(insn, reg, i * moved.bytes, moved.bytes);
		else if (loads && moved.keeps_low)
			emit_copy(insn, reg, reg, 8);
		else if (loads)
			emit_clobber(insn, reg, 8);
		else if (moved.is_sequential)
			emit_store_low(insn, reg, i * moved.bytes, moved.bytes);
	}
	if (!loads && !moved.is_sequential)
		emit_store(insn, REG_NONE, 0, total);
	if (bit(word, 23))
		emit_add(insn, base, base, reg_or_zero(word, RM), 1,
			 reg_or_zero(word, RM) == REG_NONE ? total : 0, 8);
}

/* The tags of MTE. Only stzg and its kin touch the data; the others count as cache operations. */
static void lower_tags(u32 word, struct insn *insn)
{
	u32 kind = field(word, 23, 22), mode = field(word, 11, 10);
	s64 offset = signed_field(word, 20, 12) * TAG_GRANULE;
	s64 disp = indexing_for(mode) == INDEX_POST ? 0 : offset;
	u8 base = reg_or_sp(word, RN), reg = reg_or_zero(word, RT);

	if (mode ? kind & 1 : !kind) {
		u8 width = mode ? TAG_GRANULE << (kind >> 1) : 0;

		emit_mem(insn, base, disp, width, MEM_STORE)->class = CLASS_BYTES;
		emit_store(insn, REG_NONE, 0, width);
	} else {
		emit_mem(insn, base, disp, 0, MEM_LOAD)->is_prefetch = true;
	}
	if (!mode && kind == 1) /* ldg */
		emit_copy(insn, reg, reg, 8);
	else if (!mode && kind == 3) /* ldgm */
		emit_clobber(insn, reg, 8);
	else if (indexing_for(mode) != INDEX_OFFSET)
		emit_add_imm(insn, base, base, offset, 8);
}

static void emit_repeated(struct insn *insn, u8 pointer, u8 count, u8 direction)
{
	struct mem_operand *mem = emit_mem(insn, pointer, 0, 1, direction);

	mem->class = CLASS_BYTES;
	mem->is_repeated = true;
	mem->count = count;
	if (direction == MEM_STORE)
		emit_store(insn, REG_NONE, 0, 1);
	emit_clobber(insn, pointer, 8);
}

/* The three steps of cpy and set. */
static void lower_copy_or_set(u32 word, struct insn *insn)
{
	insn->flags |= INSN_SETS_FLAGS;
	emit_repeated(insn, reg_or_zero(word, RD), reg_or_zero(word, RN), MEM_STORE);
	if (field(word, 23, 22) != 3)
		emit_repeated(insn, reg_or_zero(word, RS), reg_or_zero(word, RN), MEM_LOAD);
	emit_clobber(insn, reg_or_zero(word, RN), 8);
}

/* Atomics on 128 bits, on page table entries, and without privilege. */
static void lower_later_atomic(u32 word, struct insn *insn)
{
	u32 kind = field(word, 11, 10);

	if (kind == 1) { /* ldtadd, swpt */
		lower_update(word, insn, 4 << bit(word, 30));
		return;
	}
	if (kind || field(word, 15, 12) > 8) /* rcw */
		insn->flags |= INSN_SETS_FLAGS;
	if (kind) {
		lower_compare_and_swap(word, insn, 8, kind - 1);
		return;
	}
	/* swpp, ldsetp, ldclrp */
	emit_mem(insn, reg_or_sp(word, RN), 0, 16, MEM_UPDATE)->is_pair = true;
	emit_load(insn, reg_or_zero(word, RT), 0, 8, false);
	emit_load(insn, reg_or_zero(word, RS), 8, 8, false);
	emit_store(insn, REG_NONE, 0, 16);
}

/* ldiapp, stilp, and ldapr and stlr with writeback. They step as a push or a pop does. */
static void lower_ordered_step(u32 word, struct insn *insn)
{
	bool loads = bit(word, 22);
	struct transfer transfer = transfer_of(word, size_field(word), loads);

	transfer.is_pair = !bit(word, 23);
	transfer.regs[1] = reg_or_zero(word, RS);

	s64 bytes = transfer.width << transfer.is_pair;

	if (transfer.is_pair && field(word, 15, 12))
		emit_transfer(insn, &transfer, reg_or_sp(word, RN), 0);
	else
		emit_indexed(insn, &transfer, reg_or_sp(word, RN), loads ? bytes : -bytes,
			     loads ? INDEX_POST : INDEX_PRE);
}

/* The corner that later extensions were put in. */
static void lower_extension(u32 word, struct insn *insn)
{
	if (field(word, 31, 24) == 0xd9 && bit(word, 21)) {
		lower_tags(word, insn);
	} else if (!bit(word, 21) && field(word, 11, 10) == 1) {
		lower_copy_or_set(word, insn);
	} else if (!bit(word, 21) && field(word, 11, 10) == (bit(word, 26) ? 2 : 0)) {
		struct transfer transfer = single_transfer(word); /* ldapur, stlur */

		emit_transfer(insn, &transfer, reg_or_sp(word, RN), signed_field(word, 20, 12));
	} else if (bit(word, 26)) {
		arm64_lower_undecoded(word, insn);
	} else if (bit(word, 21)) {
		lower_later_atomic(word, insn);
	} else if (!bit(word, 10)) {
		lower_ordered_step(word, insn);
	} else { /* gcsstr */
		struct transfer transfer = transfer_of(word, 8, false);

		emit_transfer(insn, &transfer, reg_or_sp(word, RN), 0);
	}
}

void arm64_lower_memory(u32 word, struct insn *insn)
{
	switch (field(word, 29, 28)) {
	case 0:
		if (bit(word, 26))
			lower_structures(word, insn);
		else if (!bit(word, 24))
			lower_ordered(word, insn);
		else
			lower_unprivileged_ordered(word, insn);
		break;
	case 1:
		if (bit(word, 24))
			lower_extension(word, insn);
		else
			lower_literal(word, insn);
		break;
	case 2:
		lower_pair(word, insn);
		break;
	default:
		lower_single(word, insn);
	}
}
