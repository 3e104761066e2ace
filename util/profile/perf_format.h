/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * perf.data on disk, beyond the kernel's records in <linux/perf_event.h>. A file is:
 *
 *	struct perf_file_header
 *	the ids of each event, as arrays of u64
 *	attrs: for each event its perf_event_attr, then a perf_file_section that locates its ids
 *	data: records, each starting with a perf_event_header
 *	a perf_file_section for each feature that the header lists, lowest first
 *	the features
 *
 * A pipe has a perf_pipe_header, then records alone. A string in a feature is a u32 size and that
 * many bytes, padded with NULs to a multiple of PERF_STRING_ALIGN.
 */
#pragma once

#include <linux/perf_event.h>

#include "util/base/ints.h"

#define PERF_FILE_MAGIC "PERFILE2"
#define PERF_STRING_ALIGN 64
#define PERF_FEATURE_BITS 256
#define PERF_KERNEL_NAME "[kernel.kallsyms]"

struct perf_file_section {
	u64 offset, size;
};

struct perf_pipe_header {
	char magic[8];
	u64 size; /* of this header */
};

struct perf_file_header {
	char magic[8];
	u64 size;      /* of this header */
	u64 attr_size; /* of an entry in @attrs, its section included */
	struct perf_file_section attrs, data;
	struct perf_file_section event_types; /* zeroes since perf 3.12 */
	u64 features[PERF_FEATURE_BITS / 64];
};

enum perf_feature {
	PERF_FEATURE_TRACING_DATA = 1,
	PERF_FEATURE_BUILD_ID = 2, /* struct perf_record_build_id, one after another */
	PERF_FEATURE_HOSTNAME = 3, /* a string, as are the next three */
	PERF_FEATURE_OSRELEASE = 4,
	PERF_FEATURE_VERSION = 5,
	PERF_FEATURE_ARCH = 6,
	PERF_FEATURE_NRCPUS = 7,     /* u32 available, u32 online */
	PERF_FEATURE_CPUDESC = 8,    /* a string */
	PERF_FEATURE_CPUID = 9,	     /* a string; on arm64, MIDR_EL1 as "0x..." */
	PERF_FEATURE_TOTAL_MEM = 10, /* u64 kilobytes */
	PERF_FEATURE_CMDLINE = 11,   /* u32 count, strings */
	/* u32 count, u32 attr size; for each event: attr, u32 id count, name string, u64 ids */
	PERF_FEATURE_EVENT_DESC = 12,
	PERF_FEATURE_PMU_MAPPINGS = 16, /* u32 count; for each: u32 type, name string */
	PERF_FEATURE_GROUP_DESC = 17,	/* u32 count; for each: name string, u32 leader, members */
	PERF_FEATURE_AUXTRACE = 18,	/* u64 count; a section for each AUXTRACE record */
	PERF_FEATURE_SAMPLE_TIME = 21,	/* u64 first, last */
	PERF_FEATURE_CLOCKID = 23,	/* u64 resolution in nanoseconds */
	PERF_FEATURE_DIR_FORMAT = 24,	/* u64 version; more records are in data.0, data.1, ... */
	PERF_FEATURE_COMPRESSED = 27,	/* struct perf_compression */
};

/*
 * The kernel's PERF_RECORD_CALLCHAIN_DEFERRED and PERF_CONTEXT_USER_DEFERRED, which are newer than
 * the oldest headers that we build with. The record is a u64 cookie, a u64 count and the addresses.
 */
#define PERF_RECORD_DEFERRED_CHAIN 22
#define PERF_CONTEXT_DEFERRED_CHAIN ((u64)-640)

/* Records that the recorder makes, not the kernel. They have no trailing sample id. */
enum perf_user_record {
	PERF_RECORD_USER_TYPE_START = 64,
	PERF_RECORD_HEADER_ATTR = 64, /* an attr, then its u64 ids */
	PERF_RECORD_HEADER_EVENT_TYPE = 65,
	PERF_RECORD_HEADER_TRACING_DATA = 66, /* u32 size; that many bytes follow the record */
	PERF_RECORD_HEADER_BUILD_ID = 67,
	/* Every ring has been drained once: nothing to come is older than the round before. */
	PERF_RECORD_FINISHED_ROUND = 68,
	PERF_RECORD_ID_INDEX = 69, /* u64 count, struct perf_id_index_entry */
	PERF_RECORD_AUXTRACE_INFO = 70,
	PERF_RECORD_AUXTRACE = 71,
	PERF_RECORD_AUXTRACE_ERROR = 72,
	PERF_RECORD_THREAD_MAP = 73,
	PERF_RECORD_CPU_MAP = 74,
	PERF_RECORD_STAT_CONFIG = 75,
	PERF_RECORD_STAT = 76,
	PERF_RECORD_STAT_ROUND = 77,
	PERF_RECORD_EVENT_UPDATE = 78, /* u64 kind, u64 id, the value */
	PERF_RECORD_TIME_CONV = 79,
	PERF_RECORD_HEADER_FEATURE = 80, /* u64 feature, its content */
	/* The next piece of one zstd stream of records, which pieces may cut anywhere. */
	PERF_RECORD_COMPRESSED = 81,
	PERF_RECORD_FINISHED_INIT = 82,
	PERF_RECORD_COMPRESSED2 = 83, /* the same after a u64 size, and padded to 8 bytes */
};

#define PERF_EVENT_UPDATE_NAME 2

/* In a build id record's header.misc, beside the cpu mode: @size is valid. */
#define PERF_RECORD_MISC_BUILD_ID_SIZE (1 << 15)

struct perf_record_build_id {
	struct perf_event_header header;
	s32 pid; /* -1 for the host */
	u8 bytes[20];
	u8 size;
	u8 reserved[3];
	char path[]; /* padded to a multiple of PERF_STRING_ALIGN */
};

struct perf_id_index_entry {
	u64 id, ring, cpu, tid;
};

#define PERF_COMPRESSION_ZSTD 1

struct perf_compression {
	u32 version, type, level, ratio;
	u32 ring_size; /* perf unpacks each record into a buffer of this size */
};

#define PERF_AUXTRACE_ARM_SPE 4

struct perf_record_auxtrace_info {
	struct perf_event_header header;
	u32 type, reserved;
	/*
	 * SPE, first version: PMU type, whether rings are per CPU. Second: version, words in this
	 * head, PMU type, CPU count; then for each CPU a magic, its number, a count of parameters,
	 * and those: MIDR, PMU type, least interval and, in later versions of perf, the events that
	 * it can filter by.
	 */
	u64 words[];
};

/* @size bytes of trace follow, which header.size does not count. */
struct perf_record_auxtrace {
	struct perf_event_header header;
	u64 size;
	u64 offset; /* of these bytes in all that the ring has produced */
	u64 reference;
	u32 ring, tid, cpu, reserved;
};

/* From the hardware's counter to perf's clock. Before perf 5.10 it ends after @time_zero. */
struct perf_record_time_conv {
	struct perf_event_header header;
	u64 time_shift, time_mult, time_zero;
	u64 time_cycles, time_mask;
	u8 cap_user_time_zero, cap_user_time_short;
	u8 reserved[6];
};
