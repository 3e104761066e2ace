/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A place where samples land, and the access that they are charged to. */
#pragma once

#include "util/owner/owner.h"
#include "util/profile/profile.h"
#include "util/types/type_table.h"

/* How a sample's address relates to the instruction that caused it. */
enum landing {
	LANDING_EXACT,	  /* it is that instruction: a page fault, callgrind */
	LANDING_HARDWARE, /* the same, but a fused compare and branch are reported at the branch */
	LANDING_SKIDDED,  /* it is the one after: a timer, or a counter without precision */
	LANDING_WATCHED,  /* a watchpoint, which is exact or one late as the architecture has it */
	LANDING_NO_DATA,  /* no access to data caused it: a tracepoint, a fault on fetching code */
	LANDING_IDLE,	  /* a late sample of a CPU that had nothing to run */
	LANDING_FOREIGN,  /* on an architecture that we cannot decode */
};

enum access_op {
	ACCESS_NONE,
	ACCESS_LOAD,
	ACCESS_STORE, /* or a read-modify-write */
	ACCESS_ATOMIC,
};

/* What was touched. Ask the session for its names. */
struct target {
	const struct access *access; /* never NULL; says why if there is no type */
	struct type *type;	     /* interned, so compare pointers; NULL unless typed */
	struct owner
		owner; /* with HIT_OWNER; its record is interned. Read its name by target_owner() */
	const char *path;	       /* with HIT_PATH; or NULL */
	const char *member, *variable; /* the session's caches */
};

struct tally;

struct site {
	/* These tell sites apart. Several sites may be charged to one instruction. */
	struct image *image; /* NULL if nothing was mapped there */
	u64 sampled;	     /* the image's address, or without an image the run-time one */
	u8 landing;	     /* enum landing */
	u8 reported_op;	     /* enum memory_op: what the hardware said of the access */
	bool has_data_address;

	u32 sample_count;
	bool has_registers : 1; /* some of its samples have */
	bool is_excluded : 1;	/* by --dsos or --symbols, and so never analysed */
	/* Its samples' data addresses may give them other targets. The session sets it. */
	bool depends_on_addresses : 1;
	bool is_attributed : 1; /* @target is final, whoever the callers are */
	bool is_own_code : 1;	/* it is known to be in no library's function */

	/* The rest is set by site_locate() and site_resolve(). */
	u8 no_function;			 /* enum reason: why @function is NULL */
	u64 address;			 /* of the instruction charged, else @sampled */
	const struct function *function; /* or NULL */
	/* NULL if the blame falls on no one instruction, as at a join of several branches. */
	const struct instruction *instruction;
	struct target target;

	const char *symbol, *line; /* the session's caches */
	struct tally *tally;	   /* see tally.h */
};

/* What sites are resolved with. */
struct resolver {
	struct engine *engine;
	struct type_table *types;
	bool no_skid;
	GHashTable *skidded; /* struct function -> its sites of imprecise samples, if it has ways */
	/* The answers that belong to no instruction. */
	struct access outcomes[OUTCOME_COUNT], failures[REASON_COUNT];
	struct target rejected;
	struct target stack, untyped; /* for an instruction's second access */
};

void resolver_init(struct resolver *resolver, unsigned int jobs, bool no_skid);
void resolver_deinit(struct resolver *resolver);

struct target resolver_target(struct resolver *resolver, const struct access *access);

enum landing landing_of_sample(const struct profile_event *event,
			       const struct profile_sample *sample);

/* Whether a sample at @address in @image, which may be NULL, is of a CPU that waits for work. */
bool sample_is_idle(const struct profile_sample *sample, struct image *image, u64 address);

/* Find the site's function. Its samples then bear on the other sites there. */
void site_locate(struct site *site, struct resolver *resolver);
/* Choose the instruction to charge. */
void site_resolve(struct site *site, struct resolver *resolver);
/* Charge a site to nothing, for this reason. */
void site_refuse(struct site *site, struct resolver *resolver, enum reason reason);

/*
 * What a load or a store (enum memory_op) touched if it cannot have been the site's own access, as
 * the store of `call *8(%rdi)` cannot. Otherwise NULL.
 */
struct target *site_second_target(const struct site *site, struct resolver *resolver, u8 op);

/*
 * Whether a located site is at the last byte of a call. Tools such as pprof name a caller by its
 * return address less one.
 */
bool site_is_end_of_call(const struct site *site);

enum access_op site_op(const struct site *site);
/* "load", "store", "atomic" or "". */
const char *access_op_name(enum access_op op);

/* Whether some of the site's samples could be contradicted, and others not. */
bool site_checks_addresses(const struct site *site);
/* Whether the data address of a precise sample is one that the instruction cannot have used. */
bool site_contradicts(const struct site *site, const struct profile_sample *sample, u64 bias);
/* Work out the address that the instruction used, from the sampled registers. */
bool site_data_address(const struct site *site, const struct profile_sample *sample, u64 bias,
		       u64 *address);
