/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The first stage of analysis: a function's instructions, and what its calls call. */
#pragma once

#include "arch/arch.h"
#include "util/base/arena.h"
#include "util/types/debug_info.h"

/* No instruction, block or variable. */
#define NONE UINT32_MAX

/* The largest function that is analysed, in bytes. Real ones stay under a tenth of this. */
#define CODE_MAX_BYTES (2 << 20)

struct call {
	const struct symbol *callee; /* NULL if it is indirect, or has no symbol */
	struct signature signature;  /* its prototype is NULL if not known */
	u64 results;		     /* the registers that may come back changed */
	u64 arguments;		     /* and those that may hand it an address */
	bool changes_frame;	     /* it may leave its results on the caller's stack */
	bool never_returns;
};

struct code {
	struct image *image;
	const struct arch *arch;
	struct decoder *decoder;
	struct debug_info *debug;	 /* NULL without debug info */
	struct debug_info *kernel_debug; /* for a module, that of its kernel, or NULL */
	struct function_info *info;	 /* has no scopes if the debug info lacks the function */
	struct obstack *arena;		 /* for all that lives as long as the analysis */
	bool is_kernel;

	struct insn *insns; /* by address */
	u64 *addresses;	    /* theirs again, close together for searching */
	u32 count, entry;
	struct call **calls; /* for each instruction: a call or a tail call, else NULL */
	u32 *scopes;	     /* for each instruction, the innermost */
	GArray *hidden_edges;
	GArray *saved_pointers; /* see coroutine.h; NULL unless this is a coroutine's body */
};

#define code_new_array(code, type, count)                                                          \
	((type *)arena_zeroed((code)->arena, sizeof(type) * (size_t)(count)))

/* Decode the ranges of @code->info into @buffer, which the next function can reuse. */
void code_decode(struct code *code, GArray *buffer);

/* The instruction that starts at @address, or NONE. */
u32 code_index_at(const struct code *code, u64 address);
/* The first instruction that starts at or after @address; @code->count if none does. */
u32 code_index_from(const struct code *code, u64 address);
/* Whether instruction @index is followed by the next with no gap. */
bool code_runs_on(const struct code *code, u32 index);

/* Look up how @callee is called by instruction @index. */
void code_find_signature(const struct code *code, u32 index, const struct symbol *callee,
			 struct signature *signature);
