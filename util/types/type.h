/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The type model, which DWARF and BTF fill. Types load their parts on first use, so one thread uses
 * a type at a time. Each unit has its own copy of a type: compare with type_same(), or pass them
 * through a type table (type_table.h) and compare pointers. By-value nesting is finite and at most
 * TYPE_MAX_DEPTH deep, whatever the input says.
 */
#pragma once

#include <glib.h>

#include "util/base/ints.h"

#define TYPE_MAX_DEPTH 64
#define TYPE_MAX_SIZE BIT(40)

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_FLOAT,
	TYPE_ENUM,
	TYPE_POINTER, /* or reference */
	TYPE_ARRAY,   /* one dimension; more are arrays of arrays */
	TYPE_STRUCT,  /* or class, or Rust enum */
	TYPE_UNION,
	TYPE_FUNCTION,
	TYPE_TYPEDEF,
	TYPE_QUALIFIED, /* @name is the qualifier */
};

enum language {
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
};

/* A member of a struct or union, or a parameter of a function. */
struct member {
	const char *name;  /* NULL for an anonymous member or a base class */
	struct type *type; /* as declared, typedefs and all */
	u64 offset;	   /* of its first byte */
	u64 size;	   /* the bytes that it touches; 0 for a flexible array */
	u32 alignment;	   /* if the source asked for one, else 0 */
	u16 bit_size;	   /* 0 unless it is a bit-field */
	u8 bit_offset;	   /* 0 to 7, from the lowest bit of the byte at @offset */
	bool is_base : 1;
	bool is_vptr : 1;    /* named "_vptr" */
	bool is_payload : 1; /* it stands for a buffer of bytes that is raw storage for its type */
	bool is_tag : 1;     /* of a Rust enum: it says which variant is there */
};

/* A base class whose place is read from the vtable. It is not among the members. */
struct virtual_base {
	struct type *type;
	s64 vtable_offset; /* of the word that holds its offset */
};

struct type_source;

/* Where the debug info declares a variable. Zeroes if it does not say. */
struct declaration {
	struct type_source *source;
	void *origin[2];
};

struct type {
	/* Without keyword or scope; NULL if it has none. People get type_name(). */
	const char *name;
	u64 size;		 /* 0 for typedefs and qualifiers: see type_size() */
	u64 count;		 /* of an array's elements; 0 if open */
	u32 alignment;		 /* if the source asked for one, else 0 */
	u8 kind;		 /* enum type_kind */
	u8 language;		 /* enum language */
	bool is_declaration : 1; /* its layout is not in this unit: see type_complete() */
	bool is_class : 1;
	bool is_signed : 1;
	bool is_reference : 1, is_rvalue_reference : 1;
	bool is_vector : 1, is_complex : 1;
	u8 author : 2;	      /* for authorship.c */
	bool is_variadic : 1; /* or declared without a prototype */
	bool is_noreturn : 1;
	/* These two are set when the members load. */
	bool is_nontrivial : 1; /* passed by address */
	bool is_open_ended : 1; /* it ends in a flexible array */

	/* The rest is for util/types/, and for tests, which fill it and leave @source NULL. */
	bool target_loaded : 1, members_loaded : 1, loading : 1, ends_in_empty_array : 1;
	u8 depth;
	u16 virtual_base_count;
	u32 member_count;
	u32 natural_alignment;
	struct type *target;
	struct type *erased;	/* of a record: what the pointer to bytes in it really points to */
	struct member *members; /* by offset */
	struct virtual_base *virtual_bases;
	const char *typedef_name; /* its unit's first typedef for it; set when the members load */
	const char *full_name;
	u64 id;
	struct type_source *source;
	void *origin[2]; /* where @source finds it */
};

/* What a pointer, array, typedef or qualifier is of, or a function's result. Never NULL. */
struct type *type_target(struct type *type);
/* A char or its like, or an array of them. */
bool type_is_bytes(struct type *type);
/* The type under any typedefs and qualifiers. */
struct type *type_strip(struct type *type);
/* The definition of a type that its unit only declares, if all that are found agree; else @type. */
struct type *type_complete(struct type *type);

/* The members of a struct or union, or the parameters of a function. */
const struct member *type_members(struct type *type, size_t *count);

struct enumerator {
	const char *name;
	s64 value;
};

/* The constants of an enum, as a new array of struct enumerator. */
GArray *type_enumerators(struct type *type);

/* The function in a slot of a class's vtable, or NULL. */
struct type *type_virtual_method(struct type *type, u64 slot);

/* The element under all dimensions of an array; any other type, stripped. */
struct type *type_element(struct type *type);
/* The stripped target of a pointer, or NULL if @type is no pointer. */
struct type *type_pointee(struct type *type);
/* Whether the last bytes of a value may lie past its size. */
bool type_is_open_ended(struct type *type);

u64 type_size(struct type *type);
/* The alignment that the ABI gives it; a packed struct is told by its offsets and size. */
u32 type_alignment(struct type *type);

static inline bool type_is_record(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

/* A hash of the qualified name and the layout: equal across units, images and runs. */
u64 type_id(struct type *type);

static inline bool type_same(struct type *a, struct type *b)
{
	return a == b || (a->kind == b->kind && a->size == b->size && type_id(a) == type_id(b));
}

/* "struct node", "geo::Point", "long int", "char *"; the typedef only where there is no tag. */
const char *type_name(struct type *type);
/*
 * The C declaration of @name (or NULL), such as "long (*run)(long)". A struct or union without a
 * name is written "struct {...}". The caller frees it.
 */
char *type_declare(struct type *type, const char *name);
/* Where the source defines it. */
bool type_location(struct type *type, const char **file, int *line);
