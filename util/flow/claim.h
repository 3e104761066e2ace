/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The fourth stage: what the nodes point to. Each source of evidence makes a claim about a node,
 * and notes the place in the code where it holds. A node may have several claims, since code casts;
 * which one counts is decided at each use (candidates.h).
 */
#pragma once

#include "util/flow/access.h"
#include "util/flow/explanation.h"
#include "util/ssa/ssa.h"

enum strength {
	STRENGTH_HINT,	     /* it flows into such a pointer, or is one arm of a union */
	STRENGTH_USE,	     /* it is passed, stored or returned as one */
	STRENGTH_DEFINITION, /* it was loaded, returned or passed in as one */
	STRENGTH_VARIABLE,   /* a variable holds it, or lives at it */
};

struct claim_source {
	u32 from, to; /* instructions, inclusive */
	u32 variable; /* of STRENGTH_VARIABLE */
	u8 strength;  /* enum strength */
	u8 via;	      /* enum evidence */
	u8 origin;    /* enum origin */
	bool is_lifelong : 1;
	bool is_copy : 1;	      /* the variable only has the same value as the word there */
	u64 piece_offset, piece_size; /* if only these bytes of an object are there */
	/* These three are as in struct access. */
	const char *name;
	struct type *source_record;
	const char *source_member;
};

/* An address: @offset bytes, and any multiple of @stride, from the start of a @type. */
struct pointer {
	struct type *type; /* stripped */
	s64 offset;
	u64 stride;
	bool is_object; /* there is just one @type there, and no array of them */
	bool is_vtable; /* it points to the vtable of @type instead */
};

struct claim {
	struct pointer pointer;
	struct claim_source *sources; /* mostly in the order of the code */
	u32 source_count;
	u32 node;
	struct claim *next;
};

#define MAX_DERIVED (MATCH_MAX_LEAVES + 1)

/* All that is known of one node. */
struct facts {
	struct claim *claims; /* unless the node is a region */
	u64 size_classes;     /* of a region's claims: a bit for each power of two */
	/* What follows from the node's operands. Each sweep replaces it. */
	struct pointer *derived;
	struct claim_source *derived_source;
	u8 derived_count;
	bool has_conflict;
	bool is_void_pointer;
	s64 lowest_access; /* the lowest offset from it, of those at or above 0, that is accessed */
	bool is_accessed;
	bool is_needed;		      /* an address depends on it */
	struct footprint *footprints; /* see footprint.c */
};

struct inference {
	const struct code *code;
	const struct cfg *cfg;
	const struct ssa *ssa;
	const struct graph *graph;
	struct facts *facts;	/* for each node */
	struct claim **buckets; /* see claim_bucket() */
	u32 bucket_mask;
	bool has_new_claims;
	GHashTable *globals;		 /* struct symbol -> struct global; made on demand */
	GArray *mentioned_types;	 /* see container.c; made on demand */
	struct explanation *explanation; /* see explain.h */
};

/* The image, the frame and a thread's block hold many objects, so claims on them go by place. */
static inline bool node_is_region(u32 node)
{
	return node >= NODE_IMAGE && node <= NODE_THREAD;
}

/* The list with the claims on objects of up to 2^@size_class bytes that start in that @stretch. */
static inline struct claim **claim_bucket(const struct inference *inference, int size_class,
					  s64 stretch)
{
	return &inference->buckets[((u64)stretch * 64 + size_class) * 0x9e3779b97f4a7c15 >> 32 &
				   inference->bucket_mask];
}

/* claim.c */
void claim_add(struct inference *inference, struct value value, struct pointer pointer,
	       struct claim_source source);
/* Claim that @value is the word at @offset in a @type, if that word is a pointer. */
void claim_word(struct inference *inference, struct value value, struct type *type, u64 offset,
		struct claim_source source);
/* Claim that a @type is at the address @value. */
void claim_object(struct inference *inference, struct value value, struct type *type,
		  struct claim_source source);

/* The pointer variable that has the same value as the word at @address, and its *@type; or NULL. */
const struct claim_source *claim_copy_at(const struct inference *inference, struct value address,
					 u32 at, struct type **type);

static inline struct claim_source source_at(u32 at, enum origin origin, enum strength strength,
					    enum evidence via)
{
	return (struct claim_source){ at, at, NONE, strength, via, origin };
}

/* variables.c: the claims of the debug info's variables. */
void claim_variables(struct inference *inference);

/* calls.c: the claims of prototypes. */
void claim_own_signature(struct inference *inference, const struct signature *declared);
void claim_call(struct inference *inference, u32 at, const struct signature *signature);
/* The value that the call at @at leaves in @reg; NODE_UNTRACKED if none. */
struct value call_result(const struct inference *inference, u32 at, u8 reg);

/* Whether the instruction at @at calls a function that returns its first argument. */
bool call_returns_argument(const struct inference *inference, u32 at);
/* If @node is the result of such a call, the argument; else NODE_UNTRACKED. */
struct value call_returned_argument(const struct inference *inference, u32 node);

/* infer.c: make all claims, and spread them until nothing changes. */
void inference_run(struct inference *inference, const struct ssa *ssa,
		   const struct signature *signature);
void inference_deinit(struct inference *inference);
