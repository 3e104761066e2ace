// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/alloc_stream.h"

static u8 *put(u8 *out, u64 number)
{
	for (; number > 0x7f; number >>= 7)
		*out++ = number | 0x80;
	*out++ = number;
	return out;
}

static u64 take(struct cursor *bytes)
{
	u64 number = 0;

	for (int shift = 0; shift < 64 && cursor_left(bytes); shift += 7) {
		u8 byte = *bytes->at++;

		number |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	bytes->overrun = true;
	return 0;
}

/* The sign goes into the lowest bit, so that a short step either way is a small number. */
static u8 *put_step(u8 *out, u64 *last, u64 address)
{
	u64 step = address - *last;

	*last = address;
	return put(out, step << 1 ^ -(step >> 63));
}

static u64 take_step(struct cursor *bytes, u64 *last)
{
	u64 number = take(bytes);

	return *last += number >> 1 ^ -(number & 1);
}

u8 *alloc_batch_write_head(const struct alloc_batch *batch, u8 *out)
{
	out = put(put(out, ALLOC_STREAM_VERSION), batch->stream);
	return put(put(out, batch->sequence), batch->space);
}

bool alloc_batch_read_head(struct alloc_batch *batch, struct cursor *bytes)
{
	batch->version = take(bytes);
	batch->stream = take(bytes);
	batch->sequence = take(bytes);
	batch->space = take(bytes);
	batch->address = 0;
	return batch->version && batch->version <= ALLOC_STREAM_VERSION &&
	       batch->stream < ALLOC_MAX_STREAMS && !bytes->overrun;
}

u8 *alloc_batch_write_op(struct alloc_batch *batch, const struct alloc_op *op, u8 *out)
{
	u64 delay = op->time > batch->time ? op->time - batch->time : 0, frame = 0;

	out = put(out, op->kind);
	if (op->kind == ALLOC_OP_LOST)
		return put(out, op->size);
	if (op->kind == ALLOC_OP_MISSED) {
		out = put(put(out, op->miss), strlen(op->name));
		return mempcpy(out, op->name, strlen(op->name));
	}
	if (op->kind == ALLOC_OP_STACK) {
		out = put(put(out, op->slot), op->depth);
		for (u32 i = 0; i < op->depth; i++)
			out = put_step(out, &frame, op->frames[i]);
		return out;
	}
	batch->time += delay;
	out = put_step(put(out, delay), &batch->address, op->address);
	return op->kind == ALLOC_OP_ALLOC ? put(put(out, op->size), op->slot) : out;
}

static bool take_miss(struct cursor *bytes, struct alloc_op *op)
{
	u64 miss = take(bytes), length = take(bytes);

	if (!miss || miss >= ALLOC_MISS_COUNT || length >= sizeof(op->name) ||
	    length > cursor_left(bytes))
		return false;
	op->miss = miss;
	memcpy(op->name, cursor_take(bytes, length), length);
	op->name[length] = '\0';
	return true;
}

bool alloc_batch_read_op(struct alloc_batch *batch, struct cursor *bytes, struct alloc_op *op)
{
	u64 kind = cursor_left(bytes) ? take(bytes) : ALLOC_OP_END, slot = 0, depth = 0, frame = 0;

	if (kind == ALLOC_OP_ALLOC || kind == ALLOC_OP_FREE) {
		bytes->overrun |= __builtin_add_overflow(batch->time, take(bytes), &batch->time);
		op->address = take_step(bytes, &batch->address);
	}
	if (kind == ALLOC_OP_ALLOC || kind == ALLOC_OP_LOST)
		op->size = take(bytes);
	if (kind == ALLOC_OP_ALLOC || kind == ALLOC_OP_STACK)
		slot = take(bytes);
	if (kind == ALLOC_OP_STACK)
		depth = take(bytes);
	if (kind == ALLOC_OP_MISSED && (batch->version < 2 || !take_miss(bytes, op)))
		return false;
	if (kind > ALLOC_OP_MISSED || slot >= ALLOC_MAX_SLOTS || depth > ALLOC_MAX_FRAMES)
		return false;
	for (u32 i = 0; i < depth; i++)
		op->frames[i] = take_step(bytes, &frame);
	op->kind = kind;
	op->time = batch->time;
	op->slot = slot;
	op->depth = depth;
	return !bytes->overrun;
}
