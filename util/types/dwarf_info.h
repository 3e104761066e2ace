/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Debug info from DWARF: what the dwarf_*.c files share. */
#pragma once

#include <dwarf.h>

#include "util/image/dwarf_file.h"
#include "util/types/debug_info.h"
#include "util/types/type_source.h"

/* Bounds every chain of references and every descent through the tree. */
#define DWARF_MAX_NESTING 256

/*
 * DIEs are keyed by Dwarf_Die.addr, their place in memory. An offset would not do: with dwz, split
 * DWARF or type units there are several files and sections.
 */
struct dwarf_info {
	struct debug_info debug;
	struct type_source source;
	struct dwarf_file *file;
	struct name_index *names;
	GHashTable *types;	/* DIE -> struct type */
	GHashTable *units;	/* Dwarf_CU -> struct unit */
	GHashTable *children;	/* DIE -> GArray of its children, for finding parents */
	GArray *unit_dies;	/* of every unit, in the order that the name index counts them */
	struct unit *unit;	/* of the last function */
	GArray *callees;	/* of the last function: struct placed_die, by return address */
	GHashTable *signatures; /* struct symbol -> struct signature */
};

/* What one unit declares and defines. */
struct unit {
	Dwarf_Die die;
	enum language language;
	bool is_deep;		/* it includes what is declared inside functions and classes */
	GArray *functions;	/* struct placed_die, by address */
	GArray *variables;	/* likewise */
	GArray *thread_locals;	/* likewise, by offset */
	GArray *records;	/* Dwarf_Die of each struct, class, union and array */
	GHashTable *symbols;	/* linkage name -> DIE of a variable or function */
	GHashTable *typedefs;	/* DIE of a record -> name of its first typedef */
	GHashTable *containers; /* struct type -> GArray of struct container; made on demand */
};

struct placed_die {
	u64 start, end;
	Dwarf_Die die;
};

#define for_each_child(child, parent)                                                              \
	for (Dwarf_Die child, *more_##child = dwarf_child(parent, &child) ? NULL : &child;         \
	     more_##child; more_##child = dwarf_siblingof(&child, &child) ? NULL : &child)

static inline bool is_record_tag(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* The DIE that an attribute of @die, or of what @die is an instance of, refers to. */
static inline bool die_reference(Dwarf_Die *die, unsigned int name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

static inline u64 die_number(Dwarf_Die *die, unsigned int name, u64 otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? otherwise : number;
}

/* dwarf_info.c */
struct debug_info *dwarf_info_open(struct image *image, struct name_index *names);

/* dwarf_types.c */
extern const struct type_source_ops dwarf_type_ops;
/* The type that @die is; for a function, its prototype. */
struct type *dwarf_type(struct dwarf_info *info, Dwarf_Die *die);
/* The type that @die has. */
struct type *dwarf_type_of(struct dwarf_info *info, Dwarf_Die *die);
Dwarf_Die dwarf_type_die(struct type *type);

/* dwarf_members.c */
void dwarf_load_members(struct dwarf_info *info, struct type *type, GArray *members);
struct type *dwarf_virtual_method(struct dwarf_info *info, struct type *type, u64 slot);

/* dwarf_unit.c */
struct unit *dwarf_unit(struct dwarf_info *info, Dwarf_Die *die);
void dwarf_unit_destroy(void *unit);
/* Also index what is declared inside functions. False if that was done before. */
bool dwarf_unit_deepen(struct unit *unit);
void placed_dies_sort(GArray *placed);
/* The last entry that starts at or before @address, or NULL. */
struct placed_die *placed_die_before(GArray *placed, u64 address);
enum language dwarf_language(struct dwarf_info *info, Dwarf_Die *die);
const char *die_linkage_name(Dwarf_Die *die);
/* Append "a::b::" for the namespaces and classes around @die. */
void dwarf_append_scope(struct dwarf_info *info, Dwarf_Die *die, GString *name);

/* dwarf_names.c */
enum name_kind {
	NAME_TYPE, /* tags and typedefs, without scope */
	NAME_SYMBOL,
	NAME_THREAD_LOCAL, /* all under the empty name */
	NAME_KIND_COUNT,
};

/* A new array of the Dwarf_Die of each definition with this name, in the whole image. */
GArray *dwarf_find_name(struct dwarf_info *info, enum name_kind kind, const char *name);

/* dwarf_location.c */
/* Append the locations of a variable that we understand. @frame_base is its function's. */
void dwarf_append_locations(Dwarf_Die *variable, u32 index, const struct location *frame_base,
			    GArray *locations);
bool dwarf_frame_base(Dwarf_Die *function, struct location *base);
/* The fixed address of a variable, or its offset in the thread-local block. */
bool dwarf_static_address(Dwarf_Die *variable, u64 *address, bool *is_thread_local);

/* dwarf_function.c */
bool dwarf_describe_function(struct debug_info *debug, u64 address, struct function_info *function);
bool dwarf_signature(struct debug_info *debug, const struct symbol *callee, u64 return_address,
		     struct signature *signature);

#define dwarf_info_of(pointer, member)                                                             \
	((struct dwarf_info *)((char *)(pointer)-offsetof(struct dwarf_info, member)))
