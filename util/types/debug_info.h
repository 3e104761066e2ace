/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an image's DWARF or BTF says of its functions and variables. Each thread opens its own.
 * Types and names live until its set is destroyed.
 */
#pragma once

#include "util/image/image.h"
#include "util/types/type.h"

struct code_range {
	u64 start, end;
};

/* The function itself, which is scope 0, a block, or an inlined call. Parents come first. */
struct scope {
	u32 parent;
	u32 end;	     /* one past its last descendant */
	u32 frame;	     /* the function or inlined call that it is part of */
	struct type *result; /* what an inlined call returns, or NULL */
};

struct scope_range {
	u64 start, end;
	u32 scope;
};

struct variable {
	const char *name;
	struct type *type;
	u32 scope;
	bool is_parameter;
	struct declaration declaration;
};

enum location_base {
	BASE_REGISTER,
	BASE_ENTRY_REGISTER, /* as it was when the function was entered */
	BASE_CFA,
};

/* Where a variable, or a piece of it, is for a stretch of code. */
struct location {
	u64 start, end; /* equal if it holds only between two instructions */
	/* The result is base + @offset or, if @is_indirect, the word there plus @indirect_offset.
	 */
	s64 offset, indirect_offset;
	u64 piece_offset, piece_size; /* size 0: the whole variable */
	u32 variable;
	u16 reg; /* a DWARF number */
	u8 base; /* enum location_base */
	bool is_indirect : 1;
	bool is_address : 1;  /* the result is where the variable is, not its value */
	bool is_lifelong : 1; /* for all of its scope, whatever @start and @end say */
};

enum convention {
	CONVENTION_C,
	/* Rust, ms_abi: it keeps registers and returns a pointer as C does, but passes otherwise.
	 */
	CONVENTION_OWN_ARGUMENTS,
	CONVENTION_GO, /* it keeps no register */
	CONVENTION_UNKNOWN,
};

/* Of a function type. */
enum convention type_convention(struct type *prototype);

/* Whether a function's code also serves others, and how far their types differ. */
enum folding {
	FOLDED_HARMLESSLY, /* or not at all */
	FOLDED_WITH_OTHER_PARAMETERS,
	FOLDED_WITH_OTHER_VARIABLES,
};

struct function_info {
	u64 entry;
	u8 convention; /* enum convention: that of its language, for callees that say nothing */
	u8 folding;    /* enum folding */
	GPtrArray *disputed_types; /* of its parameters and variables, where the others differ */
	GArray *ranges;		   /* struct code_range, by address */
	GArray *scopes, *scope_ranges, *variables, *locations;
};

void function_info_init(struct function_info *info);
void function_info_clear(struct function_info *info);
void function_info_deinit(struct function_info *info);

#define SIGNATURE_MAX_REGISTERS 10

/* How a function is called. */
struct signature {
	struct type *prototype;
	bool follows_abi;	   /* else an optimiser may have moved or dropped parameters */
	u8 convention;		   /* enum convention; only CONVENTION_C can follow the ABI */
	bool returns_in_registers; /* known only for Go, which may return on its caller's stack */
	bool is_exported;	   /* so it still returns its result, whatever the language */
				   /* Where the function's own debug info says that they arrive. */
	u32 register_count;
	struct register_parameter {
		struct type *type;
		u64 piece_offset;
		u16 reg; /* a DWARF number */
	} registers[SIGNATURE_MAX_REGISTERS];
};

struct global {
	const char *name;
	struct type *type;
	u64 address; /* for a thread-local, its offset in the image's block */
};

/* A struct or an array that holds a struct by value. */
struct container {
	struct type *type; /* NULL for an array */
	u64 offset;
};

/* A table from a struct type to a GArray of the containers that have it as a member. */
GHashTable *container_table_new(void);
void container_table_add(GHashTable *table, struct type *inner, struct type *outer, u64 offset);

struct debug_info;

/* The names in each image, found when first needed and shared by all threads. */
struct name_indexes *name_indexes_create(void);
void name_indexes_destroy(struct name_indexes *indexes);

/* The debug info that one thread has open. A type from one image may hold types from another. */
struct debug_set *debug_set_create(struct name_indexes *indexes);
void debug_set_destroy(struct debug_set *set);
/* NULL if the image has neither DWARF nor BTF. */
struct debug_info *debug_set_get(struct debug_set *set, struct image *image);
/*
 * A second handle on an image's DWARF, or NULL, for the types that other images take from it. It is
 * in no function, so what it gives does not depend on what the thread has analysed before.
 */
struct debug_info *debug_set_for_types(struct debug_set *set, struct image *image);

/*
 * Look-ups start in the unit of the last function(), and go further afield only if they must. What
 * they find depends on nothing else. BTF leaves function(), thread_local(), cfa() and
 * is_of_this_unit() NULL.
 */
struct debug_info_ops {
	void (*close)(struct debug_info *debug);
	/* Describe the function that holds @address in @info, which is clear. */
	bool (*function)(struct debug_info *debug, u64 address, struct function_info *info);
	/* For a call from that function which ends at @return_address; with 0, for the function
	 * itself. */
	bool (*signature)(struct debug_info *debug, const struct symbol *callee, u64 return_address,
			  struct signature *signature);
	bool (*global)(struct debug_info *debug, const struct symbol *symbol,
		       struct global *global);
	/* By @name, or else by an offset that it holds. */
	bool (*thread_local)(struct debug_info *debug, const char *name, u64 offset,
			     struct global *global);
	/* The rule "CFA = DWARF register + offset" at @address. */
	bool (*cfa)(struct debug_info *debug, u64 address, u64 *reg, s64 *offset);
	/* A struct of this unit by its tag, or NULL. */
	struct type *(*local_struct)(struct debug_info *debug, const char *tag);
	/* Append each struct of this unit whose tag @is_wanted. NULL for BTF, which has no units.
	 */
	void (*local_structs)(struct debug_info *debug, bool (*is_wanted)(const char *tag),
			      GPtrArray *types);
	/* The structs of this unit that have an @inner as a direct member: struct container. */
	const GArray *(*containers)(struct debug_info *debug, struct type *inner);
	/* False where link-time optimisation or dwz has moved @type away from its containers. */
	bool (*is_of_this_unit)(struct debug_info *debug, struct type *type);
	/* Append every definition of a struct or union with this tag or typedef. */
	void (*find_types)(struct debug_info *debug, const char *name, GPtrArray *types);
};

struct debug_info {
	const struct debug_info_ops *ops;
	struct image *image;
	struct debug_set *set;
};
