/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A recording as one stream of events in time order, whatever its format: perf.data as a file, a
 * pipe or a directory, or callgrind's output. Strings in it are untrusted bytes.
 */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>

#include "util/base/build_id.h"
#include "util/base/ints.h"

/* For a pid, tid or cpu that was not recorded. It is also the pid of the kernel's mappings. */
#define PROFILE_NO_ID UINT32_MAX

/* What a source can give. Nothing above the readers asks which format it is. */
enum source_ability {
	GIVES_TIME = 1 << 0,	  /* samples in order, each from one thread at one moment */
	GIVES_ADDRESSES = 1 << 1, /* of data, or the registers to work them out from */
	GIVES_DATA_SOURCES = 1 << 2,
	GIVES_CPUS = 1 << 3,
	GIVES_CALL_CHAINS = 1 << 4,
	GIVES_CALL_COUNTS = 1 << 5,
	GIVES_EXACT_COUNTS = 1 << 6, /* costs, and no samples */
	GIVES_ALLOCATIONS = 1 << 7,
	GIVES_BUILD_IDS = 1 << 8, /* it has a place for them, at least */
	GIVES_CGROUPS = 1 << 9,
};

enum cpu_mode {
	CPU_MODE_UNKNOWN,
	CPU_MODE_KERNEL,
	CPU_MODE_USER,
	CPU_MODE_HYPERVISOR,
	CPU_MODE_GUEST_KERNEL, /* a guest's addresses mean nothing in the host's mappings */
	CPU_MODE_GUEST_USER,
};

enum event_kind {
	EVENT_COUNTER,	  /* cycles, cache misses and any other event that is not listed here */
	EVENT_CLOCK,	  /* cpu-clock and task-clock */
	EVENT_MEMORY,	  /* PEBS loads and stores, IBS, SPE: samples have a data source */
	EVENT_PAGE_FAULT, /* the ip is the instruction that faulted */
	EVENT_WATCHPOINT, /* a hardware breakpoint on data */
	EVENT_TRACEPOINT, /* the ip is the tracepoint's, and says nothing of an access */
	EVENT_SIDE_BAND,  /* takes no samples of its own: dummy, mem-loads-aux, a trace */
	EVENT_SIMULATED,  /* callgrind */
};

/* Something that was sampled or counted. */
struct profile_event {
	char *name;	   /* "cycles:u"; callgrind's "D1mr" */
	char *description; /* callgrind's "L1 data read misses"; NULL with perf.data */
	enum event_kind kind;
	bool is_precise; /* precision was asked for; each sample says whether it was had */
	/*
	 * Its call chains are those of the interrupt, which with PEBS and IBS comes after the
	 * sampled instruction. By then its function may have called others, or have returned.
	 */
	bool has_late_callchain;
	/*
	 * The user's part of its chains comes from call frame information or from LBR, and has
	 * every frame up to where it ends. One that follows frame pointers may skip some. A
	 * function that has left by a tail call has no frame either way.
	 */
	bool has_exact_user_chains;
	u64 fields; /* the PERF_SAMPLE_* that its samples carry */
	/* How it was opened. A tracepoint's id is attr.config. Zeroes with callgrind. */
	struct perf_event_attr attr;

	/* Set by profile_read(). */
	u64 sample_count; /* samples delivered; with callgrind, the sum of the costs */
};

/* The registers that came with a sample. */
struct sample_regs {
	u64 mask;	   /* by perf's register numbers; 0: none */
	const u64 *values; /* one for each bit of @mask, lowest first */
	/*
	 * They are those of the sampled ip. Not so with user registers in a kernel sample, nor with
	 * IBS, which reads them when the interrupt comes. A timer or a page fault gives the values
	 * before the instruction at the ip; PEBS gives those after it.
	 */
	bool are_current;
};

/* Why the user's part of a call chain goes no further. */
enum chain_end {
	CHAIN_END_UNTOLD,
	CHAIN_END_OUTERMOST,
	CHAIN_END_OUT_OF_ROOM, /* at the depth, or the size of stack, that was recorded */
	CHAIN_END_UNSURE,      /* in code that does not say where its caller is */
};

struct user_stack;

/* A field that the event does not carry is 0, or PROFILE_NO_ID. */
struct profile_sample {
	u32 event; /* index into profile_info.events */
	enum cpu_mode mode;
	/* @ip is the instruction that caused the event: PEBS, IBS, SPE or a page fault. */
	bool is_exact;
	u8 chain_end; /* enum chain_end */
	u32 pid, tid, cpu;
	u64 ip;
	u64 time;   /* nanoseconds */
	u64 period; /* at least 1 */
	u64 cgroup; /* its id */

	u64 data_address;	 /* 0: none */
	u64 data_source;	 /* see data_source.h; 0: none */
	u64 latency;		 /* of the access, in cycles: perf's weight */
	u16 instruction_latency; /* in cycles */

	struct sample_regs regs;
	/* Or NULL. A session makes it a part of @callchain before anything else sees the sample. */
	const struct user_stack *user_stack;
	/*
	 * Innermost first, with the ip itself and PERF_CONTEXT_* markers. The address after a
	 * marker is where the task was stopped, which a signal does in mid-chain; the rest are
	 * returns.
	 */
	const u64 *callchain;
	u32 callchain_length;
	u32 raw_size;
	const void *raw; /* a tracepoint's payload; aligned to 4 bytes */
};

struct profile_mmap {
	u32 pid, tid;
	enum cpu_mode mode; /* CPU_MODE_KERNEL for the kernel and its modules */
	bool is_executable;
	bool is_generated; /* by the kernel, as a BPF program is: @path is its symbol */
	bool has_late_id;  /* @build_id is from the file's table, which perf fills at the end */
	bool is_shared;	   /* MAP_SHARED */
	u64 device, inode; /* both 0 if the record does not have them */
	u64 generation;	   /* of the inode, or 0 */
	u64 time;
	u64 start, size;
	u64 file_offset; /* of "[kernel.kallsyms]_text": the address that _text had */
	const char *path;
	struct build_id build_id; /* from the record, or else from the file's table */
};

struct profile_comm {
	u32 pid, tid;
	bool is_exec; /* the process has a new, empty address space */
	u64 time;
	const char *name;
};

/* A fork or an exit. A new thread has @pid == @parent_pid. */
struct profile_task {
	u32 pid, tid, parent_pid, parent_tid;
	/* A task that was there before the recording: it inherits no mappings, its own follow. */
	bool is_synthesized;
	u64 time;
};

struct profile_lost {
	u32 cpu;
	u64 time;
	u64 count; /* of records of any kind that did not fit in the ring */
};

/* An instruction as callgrind names it. Unknown names are NULL. */
struct code_place {
	/* Names are interned: equal ones are the same pointer, valid until profile_destroy(). */
	const char *object, *function, *file;
	/*
	 * The ELF virtual address in @object, as objdump shows it, for PIE and shared objects too.
	 * Code outside .text, such as the PLT, has no object and keeps its run-time address.
	 */
	u64 address;
	u32 line; /* 0: not known */
};

/* What an instruction itself cost. One instruction may come many times; the costs add up. */
struct profile_cost {
	u32 pid, tid; /* @tid is @pid, or valgrind's number for the thread in a per-thread file */
	struct code_place place;
	const u64 *values; /* one for each of profile_info.events */
};

/* Calls from one site to one function. Their costs are not the site's own. */
struct profile_call {
	u32 pid, tid;
	struct code_place site, callee;
	u64 count;
	const u64 *inclusive; /* one for each of profile_info.events */
};

/* Any callback may be NULL. What it is given lasts until it returns. */
struct profile_visitor {
	void (*sample)(void *context, const struct profile_sample *sample);
	void (*mmap)(void *context, const struct profile_mmap *map);
	void (*comm)(void *context, const struct profile_comm *comm);
	void (*fork)(void *context, const struct profile_task *task);
	void (*exit)(void *context, const struct profile_task *task);
	void (*lost)(void *context, const struct profile_lost *lost);
	/* Callgrind gives a comm for each thread, then these two, and nothing else. */
	void (*cost)(void *context, const struct profile_cost *cost);
	void (*call)(void *context, const struct profile_call *call);
};

#define PROFILE_RECORD_TYPES 128

/* What the last profile_read() met. */
struct profile_counts {
	/* perf.data's records by type, unpacked ones included. See profile_record_name(). */
	u64 records[PROFILE_RECORD_TYPES];
	u64 total_records;
	u64 samples;	  /* delivered; differs from the SAMPLE records with SPE, IBS and groups */
	u64 not_memory;	  /* IBS and SPE samples left out for being neither load nor store */
	u64 lost;	  /* records or samples that the kernel or the hardware dropped */
	u64 out_of_order; /* records that came too late to be put in their place */
	/* If a timer missed much of short tasks: the nanoseconds that all ran, and those missed. */
	u64 cpu_time, unsampled_time;
	u64 first_time, last_time; /* of the samples */
	bool is_damaged;	   /* a part could not be read, and a warning has said where */
};

/* All but the counts is known once the profile is open. Strings that were not recorded are NULL. */
struct profile_info {
	unsigned int gives;	   /* enum source_ability */
	char *name;		   /* for messages: the path, or "standard input" */
	s64 written_at;		   /* its file's time of modification, in nanoseconds since 1970 */
	u64 first_time, last_time; /* of the samples, if the header tells */
	char *arch;		   /* as uname prints it; callgrind does not say */
	char *kernel_release, *host, *cpu_description;
	char *command_line;    /* the recorder's; with callgrind, the program's */
	GHashTable *build_ids; /* path to struct build_id; the kernel is "[kernel.kallsyms]" */
	GHashTable *cgroups;   /* for profile_cgroup_path(); NULL if none is named */
	struct profile_event *events;
	u32 event_count;
	struct profile_counts counts;
	struct bundle *bundle; /* the one that it came in, or NULL */
};

struct profile;

/* @path is a file, a bundle, a directory made by `perf record --threads`, a FIFO, or "-". */
struct profile *profile_open(const char *path, GError **error);
/* Accepts NULL. */
void profile_destroy(struct profile *profile);

const struct profile_info *profile_info(const struct profile *profile);

/*
 * Give every event to @visitor, from the start, with a progress bar. It may be called again, and
 * gives the same events. Damage is no error: what was whole is delivered, and the first pass warns.
 */
bool profile_read(struct profile *profile, const struct profile_visitor *visitor, void *context,
		  GError **error);

/* Move the cgroups that @later, a further part of the same recording, names to @profile. */
void profile_take_cgroups(struct profile *profile, struct profile *later);

/* "SAMPLE", "MMAP2" and so on, as perf spells them; NULL for a type that we do not know. */
const char *profile_record_name(u32 type);

struct tep_event;

/* libtraceevent's format for a tracepoint's payload, or NULL if the file has none. Borrowed. */
struct tep_event *profile_tracepoint_format(const struct profile *profile, u32 event);

/* The path of the cgroup that a sample has, or NULL. */
static inline const char *profile_cgroup_path(const struct profile_info *info, u64 id)
{
	return id && info->cgroups ? g_hash_table_lookup(info->cgroups, GSIZE_TO_POINTER(id))
				   : NULL;
}

/* The value of the register with perf's number @number. False if it was not sampled. */
static inline bool sample_regs_get(const struct sample_regs *regs, int number, u64 *value)
{
	if (number < 0 || number >= 64 || !(regs->mask & BIT(number)))
		return false;
	*value = regs->values[__builtin_popcountll(regs->mask & low_bits(number))];
	return true;
}
