/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * User-space allocations in perf.data: batches of one thread's operations, each the raw payload of
 * a sample of a dummy event. Documentation/allocations.md gives the format.
 */
#pragma once

#include <glib.h>

#include "util/base/cursor.h"
#include "util/profile/alloc_miss.h"

#define ALLOC_EVENT_NAME "allocations"
#define ALLOC_STREAM_VERSION 2

#define ALLOC_MAX_STREAMS 4096
#define ALLOC_MAX_SLOTS 8192
#define ALLOC_MAX_FRAMES 128
/* An operation takes no more bytes than this. */
#define ALLOC_MAX_OP_SIZE (32 + 10 * ALLOC_MAX_FRAMES)

struct alloc_batch {
	u64 stream;   /* a thread's, until @sequence is 0 again */
	u64 sequence; /* of the batch in the stream */
	u64 space;    /* the same for the threads of a process, until it execs */
	/* Those of the operation before. They start as the sample's time, and 0. */
	u64 time, address;
	u64 version; /* set by reading */
};

enum alloc_op_kind {
	ALLOC_OP_END, /* the rest is padding */
	ALLOC_OP_ALLOC,
	ALLOC_OP_FREE,
	ALLOC_OP_STACK,	 /* it defines @slot for the rest of the stream */
	ALLOC_OP_LOST,	 /* @size events, of any threads, were lost up to now */
	ALLOC_OP_MISSED, /* the process is not followed, or no longer; from version 2 on */
};

struct alloc_op {
	enum alloc_op_kind kind;
	u32 slot, depth;
	u64 time, address, size;
	u64 frames[ALLOC_MAX_FRAMES]; /* return addresses, innermost first */
	enum alloc_miss miss;
	char name[ALLOC_NAME_SIZE];
};

/* Each writes at @out, and returns the end of what it wrote. Time does not go back in a batch. */
u8 *alloc_batch_write_head(const struct alloc_batch *batch, u8 *out);
u8 *alloc_batch_write_op(struct alloc_batch *batch, const struct alloc_op *op, u8 *out);

/* Both give false if @bytes are damaged, or of a later version. */
bool alloc_batch_read_head(struct alloc_batch *batch, struct cursor *bytes);
bool alloc_batch_read_op(struct alloc_batch *batch, struct cursor *bytes, struct alloc_op *op);
