// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/die.h"

#include <gelf.h>

#include "util/image/leb128.h"
#include "util/types/line_table.h"

#define MAX_INHERITANCE 16
#define PREFETCH_DISTANCE 1024

static void destroy_unit(void *pointer)
{
	struct die_unit *unit = pointer;

	g_clear_pointer(&unit->types, g_hash_table_destroy);
	line_table_destroy(unit->lines);
	g_free(unit);
}

void die_reader_init(struct die_reader *reader, struct dwarf_file *file)
{
	reader->file = file;
	reader->units = g_hash_table_new_full(NULL, NULL, NULL, destroy_unit);
	reader->files = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	reader->tables = g_hash_table_new_full(NULL, NULL, NULL, abbreviations_destroy);
}

void die_reader_deinit(struct die_reader *reader)
{
	g_hash_table_destroy(reader->units);
	g_hash_table_destroy(reader->files);
	g_hash_table_destroy(reader->tables);
}

/* The sections that libdw has loaded, which may be compressed ones or those of a split file. */
static const struct cursor *sections_of(struct die_reader *reader, Dwarf *dwarf)
{
	static const char *const names[SECTION_COUNT] = {
		"debug_abbrev", "debug_info", "debug_types",	"debug_loc", "debug_loclists",
		"debug_addr",	"debug_line", "debug_line_str", "debug_str",
	};
	struct cursor *sections = g_hash_table_lookup(reader->files, dwarf);
	Elf *elf = dwarf_getelf(dwarf);
	GElf_Shdr header;
	size_t strings;

	if (sections)
		return sections;
	sections = g_new0(struct cursor, SECTION_COUNT);
	g_hash_table_insert(reader->files, dwarf, sections);
	for (Elf_Scn *section = NULL;
	     !elf_getshdrstrndx(elf, &strings) && (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, strings, header.sh_name)
					   : NULL;

		if (!name || *name++ != '.')
			continue;
		name += *name == 'z';
		g_autofree char *stem = g_strndup(name, strcspn(name, "."));

		for (int i = 0; i < SECTION_COUNT; i++) {
			Elf_Data *data = !sections[i].at && g_str_equal(stem, names[i])
						 ? elf_getdata(section, NULL)
						 : NULL;

			if (data && data->d_buf)
				sections[i] = cursor_over(data->d_buf, data->d_size);
		}
	}
	return sections;
}

static bool holds(struct cursor bytes, const u8 *addr)
{
	return (uintptr_t)addr - (uintptr_t)bytes.at < cursor_left(&bytes);
}

bool die_section_offset(const struct die *die, unsigned int name, u64 *offset)
{
	struct die_attribute attribute;

	if (!die_own(die, name, &attribute))
		return false;
	if (attribute.value.form != DW_FORM_sec_offset) {
		*offset = die_number(die, name, 0);
		return die->unit->version < 4;
	}
	*offset = cursor_uint(&(struct cursor){ attribute.value.valp, die->unit->end },
			      die->unit->abbreviations->sizes.offset);
	return true;
}

static void find_location_lists(struct die_unit *unit, const struct cursor *sections)
{
	struct die_attribute attribute;
	struct die root;
	u64 offset;

	if (unit->is_split || !die_at(unit, unit->root, &root))
		return;
	unit->location_lists = sections[unit->version < 5 ? SECTION_LOC : SECTION_LOCLISTS];
	die_section_offset(&root, DW_AT_loclists_base, &unit->location_lists_base);
	unit->addresses = sections[SECTION_ADDR];
	if (die_section_offset(&root, DW_AT_addr_base, &offset))
		cursor_take(&unit->addresses, offset);
	dwarf_formaddr(die_own(&root, DW_AT_low_pc, &attribute), &unit->base_address);
}

/* Leaves @unit empty if it cannot be read. */
static void open_unit(struct die_unit *unit)
{
	const struct cursor *sections = sections_of(unit->reader, dwarf_cu_getdwarf(unit->cu));
	struct form_sizes sizes;
	Dwarf_Off table_offset;
	Dwarf_Die root;
	u8 type;

	if (!dwarf_cu_die(unit->cu, &root, &unit->version, &table_offset, &sizes.address,
			  &sizes.offset, NULL, NULL) ||
	    dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL))
		return;
	sizes.reference = unit->version < 3 ? sizes.address : sizes.offset;
	unit->is_split = type == DW_UT_split_compile || type == DW_UT_split_type;

	struct cursor table = sections[SECTION_ABBREV];
	struct cursor bytes =
		sections[holds(sections[SECTION_INFO], root.addr) ? SECTION_INFO : SECTION_TYPES];

	if (!holds(bytes, root.addr) || !cursor_take(&table, table_offset))
		return;
	unit->section_size = cursor_left(&bytes);
	unit->root = root.addr;
	unit->start = bytes.at = unit->root - dwarf_cuoffset(&root);

	/* The 64-bit format marks its length with four bytes before it. */
	cursor_take(&bytes, sizes.offset - sizeof(u32));
	u64 length = cursor_uint(&bytes, sizes.offset);

	unit->end = bytes.at + MIN(length, cursor_left(&bytes));
	dwarf_file_load(unit->reader->file, unit->start, unit->end - unit->start);
	unit->sections = sections;
	unit->abbreviations = g_hash_table_lookup(unit->reader->tables, table.at);
	if (!unit->abbreviations) {
		unit->abbreviations = abbreviations_parse(table, sizes);
		g_hash_table_insert(unit->reader->tables, (void *)table.at,
				    (void *)unit->abbreviations);
	}
	find_location_lists(unit, sections);
}

bool die_from_libdw(struct die_reader *reader, const Dwarf_Die *from, struct die *die)
{
	struct die_unit *unit = g_hash_table_lookup(reader->units, from->cu);

	if (!unit) {
		unit = g_new(struct die_unit, 1);
		*unit = (struct die_unit){ reader, from->cu };
		g_hash_table_insert(reader->units, from->cu, unit);
		open_unit(unit);
	}
	return die_at(unit, from->addr, die);
}

bool die_unit(struct die_reader *reader, u64 offset, struct die *die)
{
	Dwarf_Die root, split;
	struct die outer;

	if (!dwarf_file_unit(reader->file, offset, &root, &split) ||
	    !die_from_libdw(reader, &root, split.addr ? &outer : die))
		return false;
	if (!split.addr)
		return true;
	if (!die_from_libdw(reader, &split, die))
		return false;
	die->unit->skeleton = outer.unit;
	return true;
}

bool die_unit_at(struct die_reader *reader, struct image *image, u64 address, struct die *die)
{
	u64 key = dwarf_unit_key(image, address);

	return key && die_unit(reader, key - 1, die);
}

static inline bool read_die(struct die_unit *unit, const u8 *addr, struct die *die)
{
	if (addr < unit->root || addr >= unit->end)
		return false;

	const GArray *by_code = unit->abbreviations->by_code;
	struct cursor bytes = { addr, unit->end };
	u64 code = *addr < 0x80 ? *bytes.at++ : cursor_uleb(&bytes);

	if (code >= by_code->len)
		return false;
	const struct abbreviation *abbreviation =
		&g_array_index(by_code, struct abbreviation, code);

	if (!abbreviation->tag || abbreviation->fixed_size > cursor_left(&bytes))
		return false;
	*die = (struct die){ addr, unit, abbreviation, bytes.at };
	return true;
}

bool die_at(struct die_unit *unit, const u8 *addr, struct die *die)
{
	return read_die(unit, addr, die);
}

/* Where @field is, which is past the fixed ones; with the one after the last, where values end. */
static inline struct cursor value_of(const struct die *die, const struct field *field)
{
	const struct abbreviation *abbreviation = die->abbreviation;
	const struct field *varying = abbreviation->fields + abbreviation->fixed_count;
	struct cursor values = { die->values, die->unit->end };

	values.at += abbreviation->fixed_size;
	for (; varying < field; varying++)
		form_skip(&values, varying->form, die->unit->abbreviations->sizes);
	return values;
}

static inline const u8 *end_of_values(const struct die *die)
{
	const struct abbreviation *abbreviation = die->abbreviation;

	if (abbreviation->fixed_count == abbreviation->field_count)
		return die->values + abbreviation->fixed_size;
	return value_of(die, abbreviation->fields + abbreviation->field_count).at;
}

Dwarf_Attribute *die_own(const struct die *die, unsigned int name, struct die_attribute *attribute)
{
	const struct field *field = abbreviation_field(die->abbreviation, name);

	if (!field)
		return NULL;
	*attribute =
		(struct die_attribute){ { name, field->form, .cu = die->unit->cu }, die->unit };
	if (field->form == DW_FORM_implicit_const) {
		attribute->value.valp = (u8 *)die->unit->abbreviations->bytes + field->position;
		return &attribute->value;
	}

	if (field < die->abbreviation->fields + die->abbreviation->fixed_count) {
		attribute->value.valp = (u8 *)die->values + field->position;
		return &attribute->value;
	}

	struct cursor value = value_of(die, field);

	if (field->form == DW_FORM_indirect)
		attribute->value.form = cursor_uleb(&value);
	attribute->value.valp = (u8 *)value.at;
	/* libdw trusts that the value lies inside the unit. */
	form_skip(&value, attribute->value.form, die->unit->abbreviations->sizes);
	return value.overrun || attribute->value.form == DW_FORM_implicit_const ? NULL
										: &attribute->value;
}

Dwarf_Attribute *die_inherited(const struct die *die, unsigned int name,
			       struct die_attribute *attribute)
{
	const u64 origins = BIT(DW_AT_abstract_origin % 64) | BIT(DW_AT_specification % 64);
	struct die origin;

	for (int i = 0; i < MAX_INHERITANCE; i++, die = &origin) {
		if (die_own(die, name, attribute))
			return &attribute->value;
		if (!(die->abbreviation->name_bits & origins) ||
		    (!die_own(die, DW_AT_abstract_origin, attribute) &&
		     !die_own(die, DW_AT_specification, attribute)) ||
		    !die_follow(attribute, &origin))
			break;
	}
	return NULL;
}

bool die_constant(struct die_attribute *attribute, u64 *number)
{
	struct cursor value = { attribute->value.valp, attribute->unit->end };

	switch (attribute->value.form) {
	case DW_FORM_data1:
		*number = cursor_u8(&value);
		return true;
	case DW_FORM_data2:
		*number = cursor_u16(&value);
		return true;
	case DW_FORM_data8:
		*number = cursor_u64(&value);
		return true;
	case DW_FORM_addr:
	case DW_FORM_addrx:
	case DW_FORM_addrx1 ... DW_FORM_addrx4:
	case DW_FORM_GNU_addr_index:
		return false;
	default:
		return !dwarf_formudata(&attribute->value, number);
	}
}

u64 die_number(const struct die *die, unsigned int name, u64 otherwise)
{
	struct die_attribute attribute;
	Dwarf_Word number;

	if (!die_own(die, name, &attribute))
		return otherwise;
	return die_constant(&attribute, &number) ? number : otherwise;
}

const char *die_string(const struct die *die, unsigned int name)
{
	struct die_attribute attribute;

	if (!die_inherited(die, name, &attribute))
		return NULL;
	const struct die_unit *unit = attribute.unit;
	struct cursor strings = unit->sections[SECTION_STR];

	if (attribute.value.form != DW_FORM_strp || !cursor_left(&strings) || strings.end[-1])
		return dwarf_formstring(&attribute.value);
	cursor_take(&strings, cursor_uint(&(struct cursor){ attribute.value.valp, unit->end },
					  unit->abbreviations->sizes.offset));
	return cursor_left(&strings) ? (const char *)strings.at : NULL;
}

bool die_next_range(const struct die *die, struct die_ranges *ranges)
{
	struct die_attribute low, high;
	u64 size;
	Dwarf_Die same = die_to_libdw(die);

	if (ranges->position < 0 || (!die_has(die, DW_AT_ranges) && !die_has(die, DW_AT_low_pc)))
		return false;
	/* Most have a start and a size, for which libdw would go through the DIE four times. */
	if (!dwarf_formaddr(die_own(die, DW_AT_low_pc, &low), &ranges->start) &&
	    die_own(die, DW_AT_high_pc, &high) && die_constant(&high, &size)) {
		ranges->end = ranges->start + size;
		ranges->position = -1;
		return true;
	}
	ranges->position =
		dwarf_ranges(&same, ranges->position, &ranges->base, &ranges->start, &ranges->end);
	return ranges->position > 0;
}

/* What a reference within its unit points to, which may be the end of a list; else NULL. */
static inline const u8 *local_target(const struct die_attribute *reference)
{
	const struct die_unit *unit = reference->unit;
	struct cursor value = { reference->value.valp, unit->end };
	u64 offset;

	if (reference->value.form == DW_FORM_ref4)
		offset = cursor_u32(&value);
	else if (reference->value.form == DW_FORM_ref_udata)
		offset = cursor_uleb(&value);
	else if (reference->value.form == DW_FORM_ref1 || reference->value.form == DW_FORM_ref2)
		offset = cursor_uint(&value, reference->value.form == DW_FORM_ref1 ? 1 : 2);
	else
		return NULL;
	return unit->start + MIN(offset, (u64)(unit->end - unit->start));
}

/* libdw before 0.196 takes a reference into a DWARF 5 supplementary file for one into its own. */
static bool far_target(struct die_attribute *reference, Dwarf_Die *far)
{
	const struct die_unit *unit = reference->unit;
	struct cursor value = { reference->value.valp, unit->end };
	unsigned int form = reference->value.form;

	/* libdw looks for a signature in every unit. */
	if (form == DW_FORM_ref_sig8)
		dwarf_file_reach(unit->reader->file, UINT64_MAX);
	else if (form == DW_FORM_ref_addr)
		dwarf_file_reach(unit->reader->file,
				 cursor_uint(&value, unit->abbreviations->sizes.reference));
	if (form != DW_FORM_ref_sup4 && form != DW_FORM_ref_sup8)
		return dwarf_formref_die(&reference->value, far);
	Dwarf *supplement = dwarf_getalt(dwarf_cu_getdwarf(unit->cu));

	return dwarf_offdie(supplement, cursor_uint(&value, form == DW_FORM_ref_sup4 ? 4 : 8), far);
}

bool die_follow(struct die_attribute *reference, struct die *die)
{
	const u8 *target = local_target(reference);
	Dwarf_Die far;

	if (target)
		return die_at(reference->unit, target, die);
	return far_target(reference, &far) && die_from_libdw(reference->unit->reader, &far, die);
}

bool die_first_child(const struct die *parent, struct die *die)
{
	return parent->abbreviation->has_children &&
	       die_at(parent->unit, end_of_values(parent), die);
}

/* Where the DIE after @die's children is, if @die says so; else NULL. */
static inline const u8 *stated_sibling(const struct die *die, const u8 *end)
{
	const struct die_unit *unit = die->unit;
	u32 offset;

	if (!die->abbreviation->ends_in_sibling)
		return NULL;
	memcpy(&offset, end - sizeof(offset), sizeof(offset));
	return offset >= end - unit->start && offset <= unit->end - unit->start
		       ? unit->start + offset
		       : NULL;
}

bool die_next_sibling(struct die *die)
{
	struct die_unit *unit = die->unit;
	struct die inner = *die;

	for (size_t depth = 0;;) {
		const u8 *next = end_of_values(&inner);

		if (inner.abbreviation->has_children) {
			const u8 *sibling = stated_sibling(&inner, next);

			depth += !sibling;
			next = sibling ?: next;
		}
		__builtin_prefetch(next + PREFETCH_DISTANCE);
		for (; depth && next < unit->end && !*next; next++)
			depth--;
		if (!depth)
			return read_die(unit, next, die);
		if (!read_die(unit, next, &inner))
			return false;
	}
}
