/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where each of a function's pointers came from. A path is a link plus a displacement, and a link
 * names the path that it was made from, so `d->table[i]->key` is a load from a load from an
 * argument. Paths need no types: assembly has them too.
 */
#pragma once

#include "util/image/image.h"
#include "util/types/debug_info.h"
#include "util/types/member_path.h"

/* A link, plus @offset, plus any multiple of @stride. */
struct path {
	u32 link; /* index in the function's links */
	u32 stride;
	s64 offset;
};

/* The first two kinds have one link each, whose index is the kind. */
enum link_kind {
	LINK_UNKNOWN,
	LINK_NUMBER,   /* no pointer at all; without a stride, the path's offset is its value */
	LINK_OBJECT,   /* the address of a global or of a variable in the frame */
	LINK_ARGUMENT, /* register @reg as the function is entered */
	LINK_RESULT,   /* register @reg after @call */
	LINK_LOAD,     /* the word at its one input */
	LINK_JOIN,     /* any of its inputs, which may lead back to it round a loop */
	LINK_SUM,      /* one of its inputs is the pointer, and the others are indexes */
};

#define LINK_MAX_VARIABLES 3

struct link_variable {
	const char *name;
	struct type *type;
	struct declaration declaration;
	u32 offset; /* of the pointer in it, if it is a struct that is kept in registers */
};

struct path_link {
	u8 kind; /* enum link_kind */
	u8 reg;
	u8 variable_count;
	u16 input_count;
	u32 first_input;    /* index in the function's paths */
	u32 first_variable; /* those that hold it, outermost first; of an object, the object */
	u32 call;	    /* index in the function's calls */
	/* Another link for it, or 0: a load from where the function stores it, or the object. */
	u32 home;
	/* It is @pointee_offset bytes into this, by the function's own claims. May be NULL. */
	struct type *pointee;
	s64 pointee_offset;
	const struct type_span *span; /* of a load: the bytes that it reads, or NULL */
};

struct path_argument {
	struct path path;
	u8 reg;
};

/* A call, or a jump that leaves the function. */
struct path_call {
	u32 at;			     /* the instruction */
	const struct symbol *callee; /* NULL if the call is indirect */
	const char *import;	     /* the callee's name, if another image may define it */
	bool is_tail;
	bool returns_void_pointer;
	u8 argument_count;
	u32 first_argument;
};

#define PATH_RESULT_REGS 2

struct function_paths {
	struct path_link *links;
	u32 link_count, call_count;
	struct path *paths; /* of the accesses, in their order; then the links' inputs */
	struct link_variable *variables;
	struct path_call *calls; /* in the order of the code */
	struct path_argument *arguments;
	struct type_span *spans;
	struct path_argument results[PATH_RESULT_REGS]; /* what it returns */
};

/* Accepts NULL. */
void function_paths_destroy(struct function_paths *paths);

/* The call that instruction @at makes, or NULL. */
const struct path_call *paths_call_at(const struct function_paths *paths, u32 at);
/* What @call passes in @reg; LINK_UNKNOWN if nothing is known to be there. */
struct path paths_argument(const struct function_paths *paths, const struct path_call *call,
			   u8 reg);

static inline struct path link_input(const struct function_paths *paths,
				     const struct path_link *link, u32 index)
{
	return paths->paths[link->first_input + index];
}
