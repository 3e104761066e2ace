/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What ails a struct, a better order for its members, and what that would gain. */
#pragma once

#include "util/advise/finding.h"
#include "util/advise/meetings.h"

enum verdict {
	VERDICT_REORDER,
	VERDICT_ALREADY_GOOD,
	VERDICT_TOO_FEW_SAMPLES,
	VERDICT_FIXED, /* the order is not ours to choose: see advice.obstacle */
	VERDICT_PAD,   /* it is falsely shared in a way that no order of its members ends */
};

enum member_class {
	CLASS_COLD,
	CLASS_READ_MOSTLY,
	CLASS_HOT_WRITTEN,
};

/* What a member's class rests on. */
enum member_basis {
	BASIS_NONE,   /* nothing was seen, which does not show that it is cold */
	BASIS_BRANCH, /* sampled code has an access to it, which may or may not have run */
	BASIS_CODE,   /* an access to it must have run, going by the samples around it */
	BASIS_SAMPLES,
	BASIS_COUNTS, /* of watchpoints or callgrind */
};

struct advised_member {
	const struct member *member; /* as it is now */
	u64 offset;		     /* as advised */
	u8 bit_offset;
	enum member_class class;
	enum member_basis basis;
	double loads, stores; /* parts of advice.weight */
	bool is_contended;    /* it is written while other threads use the object */
	bool is_moved;
	const char *function; /* the one that uses it most, or NULL */
	char *reason;	      /* for a move or a new alignment, or why it must stay; or NULL */
};

/* Lines are counted for an object that starts on one. */
struct layout_figures {
	u64 size, hole_bytes;
	u32 alignment, hot_lines;
	u32 false_pairs; /* pairs of members that would fight over a line */
};

/* Members that one function uses together. */
struct advised_use {
	const char *function;
	char *members; /* "head, limit" */
	u32 lines_before, lines_after;
};

/* Unless the verdict is to reorder, "after" is the same as "before". */
struct advice {
	struct session *session;
	struct type *type;
	const struct usage *usage; /* the advisor's; NULL if the type has no samples */
	u32 line_size;
	enum verdict verdict;
	const char *obstacle;
	bool aligns_object; /* as objects that lie side by side fight */
	u64 samples;
	double weight;	   /* in samples of the mean weight */
	double percent;	   /* the type's share of all weight */
	const char *whole; /* what that is called: see metrics_weight_name() */
	/* The part of @percent that falls on line fetches and fights that the advice removes. */
	double gain;
	double line_gain; /* the part of @gain that is not from fights */
	/* struct finding, the most at stake first. Empty only if there are too few samples. */
	GPtrArray *findings;
	struct layout_figures before, after;
	GArray *members;     /* struct advised_member, in the advised order */
	GArray *uses;	     /* struct advised_use, busiest first */
	GPtrArray *warnings; /* sentences: what to check before applying it */
	GPtrArray *notes;    /* sentences: what else would help, and what limits the advice */
	u64 split_size;	     /* of the hot part, if a hot/cold split is suggested; else 0 */
	/* The advised definition: printable lines, indented by tabs. NULL unless reordered. */
	char *code;
};

/* What the recording says of how types are used. It must not outlive the session. */
struct advisor;

struct advisor *advisor_create(const struct sharing *sharing, const struct meetings *meetings);
void advisor_destroy(struct advisor *advisor);
DEFINE_AUTOPTR(advisor)

const struct sharing *advisor_sharing(const struct advisor *advisor);

/* @type is an interned struct or union. This works from memory, and the result is the caller's. */
struct advice *advice_create(struct advisor *advisor, struct type *type);
void advice_destroy(struct advice *advice);
DEFINE_AUTOPTR(advice)

/* One without a name is advised on as a part of what holds it. */
static inline bool type_is_ranked(const struct type *type)
{
	return type->kind == TYPE_STRUCT && (type->name || type->typedef_name);
}

/* A new array that owns the advice for every such type with samples, the most at stake first. */
GPtrArray *advisor_rank(struct advisor *advisor);
/* A new array of the findings of the whole recording, likewise. It borrows from both arguments. */
GPtrArray *advisor_findings(const struct advisor *advisor, const GPtrArray *ranking);
