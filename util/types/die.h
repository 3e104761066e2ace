/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tree of DIEs. libdw finds the units and decodes the values of attributes, but the stepping
 * from DIE to DIE is ours: libdw takes a lock and parses an abbreviation at each step, which made
 * that half of the time of a kernel's report.
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "util/image/dwarf_file.h"
#include "util/types/abbreviations.h"

/* Bounds every chain of references and every descent through the tree. */
#define DWARF_MAX_NESTING 256

enum die_section {
	SECTION_ABBREV,
	SECTION_INFO,
	SECTION_TYPES,
	SECTION_LOC,
	SECTION_LOCLISTS,
	SECTION_ADDR,
	SECTION_LINE,
	SECTION_LINE_STR,
	SECTION_STR,
	SECTION_COUNT,
};

/* One thread's units. */
struct die_reader {
	struct dwarf_file *file;
	GHashTable *units;  /* Dwarf_CU -> struct die_unit */
	GHashTable *files;  /* Dwarf -> its sections */
	GHashTable *tables; /* where a table starts -> struct abbreviations */
};

struct die_unit {
	struct die_reader *reader;
	Dwarf_CU *cu;
	const u8 *start, *root, *end;
	u64 section_size;
	const struct abbreviations *abbreviations;
	u16 version;
	bool is_split;
	/* For location_list.c. */
	struct cursor location_lists, addresses;
	u64 location_lists_base, base_address;
	/* For line_table.c. */
	const struct cursor *sections; /* by enum die_section */
	struct line_table *lines;
	struct die_unit *skeleton; /* of a split unit, once die_unit() has given that */
	/* The caller's. */
	struct unit *index;
	GHashTable *types; /* destroyed with the unit */
};

/* Key DIEs by @addr: with dwz, split DWARF or type units, offsets are into several sections. */
struct die {
	const u8 *addr;
	struct die_unit *unit;
	const struct abbreviation *abbreviation;
	const u8 *values;
};

/* An attribute that knows its unit, so that it can be followed. */
struct die_attribute {
	Dwarf_Attribute value;
	struct die_unit *unit;
};

void die_reader_init(struct die_reader *reader, struct dwarf_file *file);
void die_reader_deinit(struct die_reader *reader);

/* Each of these leaves *@die alone if it fails. */
bool die_at(struct die_unit *unit, const u8 *addr, struct die *die);
bool die_from_libdw(struct die_reader *reader, const Dwarf_Die *from, struct die *die);
/* The root of the unit whose header is at @offset, or whose code holds @address. */
bool die_unit(struct die_reader *reader, u64 offset, struct die *die);
bool die_unit_at(struct die_reader *reader, struct image *image, u64 address, struct die *die);
bool die_first_child(const struct die *parent, struct die *die);
bool die_next_sibling(struct die *die);
bool die_follow(struct die_attribute *reference, struct die *die);

#define for_each_child(child, parent)                                                              \
	for (struct die child,                                                                     \
	     *more_##child = die_first_child(parent, &(child)) ? &(child) : NULL;                  \
	     more_##child; more_##child = die_next_sibling(&(child)) ? &(child) : NULL)

static inline Dwarf_Die die_to_libdw(const struct die *die)
{
	return (Dwarf_Die){ .addr = (void *)die->addr, .cu = die->unit->cu };
}

static inline int die_tag(const struct die *die)
{
	return die->abbreviation->tag;
}

static inline bool is_record_tag(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static inline bool die_has(const struct die *die, unsigned int name)
{
	return abbreviation_field(die->abbreviation, name);
}

/* These give @attribute's value or NULL, and libdw's dwarf_form*() take either. */
Dwarf_Attribute *die_own(const struct die *die, unsigned int name, struct die_attribute *attribute);
/* Also from the DIE that @die is an instance or the definition of. */
Dwarf_Attribute *die_inherited(const struct die *die, unsigned int name,
			       struct die_attribute *attribute);

/* False if the attribute is no number. */
bool die_constant(struct die_attribute *attribute, u64 *number);

/* The addresses of a DIE's code, one stretch at a time. Start with zeroes. */
struct die_ranges {
	u64 start, end;
	u64 base;
	ptrdiff_t position;
};

bool die_next_range(const struct die *die, struct die_ranges *ranges);

#define for_each_range(range, die)                                                                 \
	for (struct die_ranges range = { 0 }; die_next_range(die, &(range));)

/* @die's own. */
u64 die_number(const struct die *die, unsigned int name, u64 otherwise);

/* The same for an offset into another section. False if it has none. */
bool die_section_offset(const struct die *die, unsigned int name, u64 *offset);

/* The rest look at inherited attributes too. */

static inline bool die_inherits(const struct die *die, unsigned int name)
{
	return die_inherited(die, name, &(struct die_attribute){ 0 });
}

static inline bool die_reference(const struct die *die, unsigned int name, struct die *target)
{
	struct die_attribute attribute;

	return die_inherited(die, name, &attribute) && die_follow(&attribute, target);
}

const char *die_string(const struct die *die, unsigned int name);

static inline const char *die_name(const struct die *die)
{
	return die_string(die, DW_AT_name);
}

static inline const char *die_linkage_name(const struct die *die)
{
	const char *name = die_string(die, DW_AT_linkage_name);

	return name ?: die_string(die, DW_AT_MIPS_linkage_name) ?: die_name(die);
}
