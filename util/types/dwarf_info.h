/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Debug info from DWARF: what the dwarf_*.c files share. */
#pragma once

#include "util/image/dwarf_file.h"
#include "util/types/debug_info.h"
#include "util/types/die.h"
#include "util/types/type_source.h"

/* Tables are keyed by a DIE's address in memory. */
struct dwarf_info {
	struct debug_info debug;
	struct type_source source;
	struct dwarf_file *file;
	struct die_reader reader;
	struct name_index *names;
	GPtrArray *units;	/* struct unit */
	GHashTable *children;	/* DIE -> GArray of its children, for finding parents */
	GArray *unit_dies;	/* Dwarf_Die of every unit, as the name index counts them */
	struct unit *unit;	/* of the last function */
	GArray *callees;	/* of the last function: struct placed_die, by return address */
	GHashTable *signatures; /* struct symbol -> struct signature */
	/* Of the first unit that has one, once @unit_dies is filled. */
	enum language usual_language;
	GPtrArray *companions;	   /* struct image; NULL until they are needed */
	GHashTable *classes;	   /* in a large image: a full name -> its definition, or NULL */
	GHashTable *foreign_types; /* a full name -> its definition among those, or NULL */
};

/* What one unit declares and defines. */
struct unit {
	struct die die;
	enum language language;
	bool is_deep;	       /* it includes what is declared inside functions and classes */
	GArray *functions;     /* struct placed_die, by address */
	GArray *variables;     /* likewise */
	GArray *thread_locals; /* likewise, by offset */
	/* These hold the addresses of DIEs. */
	GPtrArray *records; /* structs, classes, unions and arrays */
	GPtrArray *declared_variables, *declared_functions;
	GHashTable *typedefs; /* a record -> its first typedef */
	/* Made on demand. */
	GHashTable *variable_names, *function_names; /* a linkage name -> one of those declared */
	GHashTable *aliases;			     /* a symbol's address -> a declared variable */
	GHashTable *tags;			     /* a name -> one of the records */
	GArray *holdings;			     /* see dwarf_info.c */
	GHashTable *containers;			     /* struct type -> GArray of struct container */
};

struct placed_die {
	u64 start, end;
	struct die die;
};

/* dwarf_info.c */
struct debug_info *dwarf_info_open(struct image *image, struct name_index *names);

/* dwarf_types.c */
extern const struct type_source_ops dwarf_type_ops;
/* The type that @die is; for a function, its prototype. */
struct type *dwarf_type(struct dwarf_info *info, struct die *die);
/* The type that @die has. */
struct type *dwarf_type_of(struct dwarf_info *info, struct die *die);
/* False for a type that we have made up, such as an array's inner dimension. */
bool dwarf_type_die(struct type *type, struct die *die);

/* dwarf_definition.c: NULL unless there is one, or all of them agree. */
struct type *dwarf_find_definition(struct type *declared);

/* dwarf_template.c: add a class's template arguments to its name, if the compiler has not. */
void dwarf_name_template(struct dwarf_info *info, struct type *type, struct die *die);

/* dwarf_members.c */
void dwarf_load_members(struct dwarf_info *info, struct type *type, GArray *members);
struct type *dwarf_virtual_method(struct dwarf_info *info, struct type *type, u64 slot);

/* dwarf_unit.c */
struct unit *dwarf_unit(struct dwarf_info *info, struct die *die);
void dwarf_unit_destroy(void *pointer);
/* Also index what is declared inside functions. False if that was done before. */
bool dwarf_unit_deepen(struct unit *unit);
/* The variable or function, as @tag says, that the unit knows by this linkage name. */
bool dwarf_unit_symbol(struct unit *unit, int tag, const char *name, struct die *die);
/* The variable that the unit declares under any name of the image's symbol at @address. */
bool dwarf_unit_alias(struct unit *unit, struct image *image, u64 address, struct die *die);
bool dwarf_unit_record(struct unit *unit, const char *name, struct die *die);
void placed_dies_sort(GArray *placed);
/* The last entry that starts at or before @address, or NULL. */
struct placed_die *placed_die_before(GArray *placed, u64 address);
enum language die_language(struct dwarf_info *info, struct die *die);

/* dwarf_scope.c: append "a::b::" for the namespaces and classes around @die. */
void dwarf_append_scope(struct dwarf_info *info, struct die *die, GString *name);

/* dwarf_source.c */
/* The file that @die itself names, or NULL. */
const char *die_file(struct die *die);
const char *dwarf_source_file(struct type_source *source, void *const origin[2]);

/* dwarf_names.c */
enum name_kind {
	NAME_RECORD,  /* without scope; of the many copies from one header, only a few */
	NAME_TYPEDEF, /* likewise */
	NAME_SYMBOL,
	NAME_FUNCTION,
	NAME_THREAD_LOCAL, /* all under the empty name */
	NAME_KIND_COUNT,
};

struct name_index *name_index_of(struct name_indexes *indexes, struct image *image);
/* Whether a search of the whole image takes long enough to notice. */
bool dwarf_is_large(struct dwarf_info *info);
/* Whether a name that @unit lacks is worth such a search. */
bool dwarf_is_worth_searching(struct dwarf_info *info, struct die_unit *unit, enum name_kind kind);
/* See class_homes(). */
GArray *dwarf_class_homes(struct dwarf_info *info, const char *name);
/* A new array of the struct die of each definition with this name, in the whole image. */
GArray *dwarf_find_name(struct dwarf_info *info, enum name_kind kind, const char *name);
/* The same for records, with each instance of the template whose DIE does not name its arguments.
 */
GArray *dwarf_find_records(struct dwarf_info *info, const char *name);

/* dwarf_globals.c */
bool dwarf_find_global(struct debug_info *debug, const struct symbol *symbol,
		       struct global *global);
bool dwarf_find_thread_local(struct debug_info *debug, const char *name, u64 offset,
			     struct global *global);

/* dwarf_location.c */
/* Append the locations of a variable that we understand. @frame_base is its function's. */
void dwarf_append_locations(struct die *variable, u32 index, const struct location *frame_base,
			    GArray *locations);
bool dwarf_frame_base(struct die *function, struct location *base);
/* The fixed address of a variable, or its offset in the thread-local block. */
bool dwarf_static_address(struct die *variable, u64 *address, bool *is_thread_local);

/* dwarf_convention.c */
/* Of a function or a function type, and of those in its unit that have no attribute. */
enum convention die_convention(struct dwarf_info *info, struct die *die);
enum convention die_unit_convention(struct dwarf_info *info, struct die *die);
u8 dwarf_type_convention(struct type *type);
bool die_go_returns_in_registers(struct dwarf_info *info, struct die *die);

/* Go lists a function's results among its parameters. */
static inline bool die_is_go_result(struct die *parameter)
{
	struct die_attribute attribute;
	bool is_set = false;

	dwarf_formflag(die_inherited(parameter, DW_AT_variable_parameter, &attribute), &is_set);
	return is_set;
}

/* dwarf_folding.c: note in @function how others that share its code differ from @die. */
void dwarf_find_folding(struct dwarf_info *info, struct die *die, struct function_info *function);

/* dwarf_function.c */
/* The first address that the debug info gives @function, or 0. */
u64 dwarf_described_entry(const struct die *function);
bool dwarf_describe_function(struct debug_info *debug, u64 address, struct function_info *function);
bool dwarf_signature(struct debug_info *debug, const struct symbol *callee, u64 return_address,
		     struct signature *signature);

#define dwarf_info_of(pointer, member)                                                             \
	((struct dwarf_info *)((char *)(pointer)-offsetof(struct dwarf_info, member)))
