/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The packets of Arm's Statistical Profiling Extension. A record describes one operation. */
#pragma once

#include "util/base/cursor.h"

struct spe_record {
	u64 pc;
	u64 data_address; /* without its tag; 0: none */
	u64 timestamp;	  /* in ticks of the generic timer; 0: none */
	u64 events;
	u64 source;  /* its meaning depends on the CPU */
	u32 context; /* Linux puts the thread's id there */
	u16 total_latency;
	u8 exception_level;
	u8 operation; /* of a load or store */
	bool is_memory, has_context, has_source;
};

/* Starts as zeroes. */
struct spe_decoder {
	u64 position; /* of the next byte in the hardware's buffer; the caller may set it */
	struct spe_record record; /* so far */
	bool has_pc;
	bool is_lost; /* damage has been reported, and no record has begun since */
};

enum spe_result {
	SPE_NEEDS_MORE, /* what is left is less than a packet */
	SPE_RECORD,
	SPE_DAMAGED, /* a record was dropped; decoding can go on */
};

/* Take whole packets from @bytes up to the end of a record. A record may span several calls. */
enum spe_result spe_decode(struct spe_decoder *decoder, struct cursor *bytes,
			   struct spe_record *record);

/* What the meaning of a record depends on. A field that is not known is 0. */
struct spe_cpu {
	u32 midr;   /* MIDR_EL1 */
	u64 events; /* the bits of a record's @events that it is known to implement */
};

/* A load's or store's perf_mem_data_src. */
u64 spe_data_source(const struct spe_record *record, const struct spe_cpu *cpu);
