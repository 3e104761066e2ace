// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/location_list.h"

#include "util/image/leb128.h"

/* Stands for an operation whose length is not known, and so for all after it. */
#define UNKNOWN_OP DW_OP_hi_user
/* An entry that is longer has more operations than we read. */
#define MAX_ENTRY_SIZE 4096

static u64 indexed_address(const struct die_unit *unit, u64 index)
{
	struct cursor addresses = unit->addresses;

	cursor_take(&addresses, index * sizeof(u64));
	return cursor_u64(&addresses);
}

static void read_operands(struct cursor *bytes, u8 reference_size, Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_const1u ... DW_OP_const8s: {
		size_t size = 1 << (op->atom - DW_OP_const1u) / 2;

		op->number =
			op->atom % 2 ? (u64)cursor_sint(bytes, size) : cursor_uint(bytes, size);
		break;
	}
	case DW_OP_addr:
		op->number = cursor_u64(bytes);
		break;
	case DW_OP_constu:
	case DW_OP_plus_uconst:
	case DW_OP_regx:
	case DW_OP_piece:
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		op->number = cursor_uleb(bytes);
		break;
	case DW_OP_consts:
	case DW_OP_fbreg:
	case DW_OP_breg0 ... DW_OP_breg31:
		op->number = cursor_sleb(bytes);
		break;
	case DW_OP_bregx:
		op->number = cursor_uleb(bytes);
		op->number2 = cursor_sleb(bytes);
		break;
	case DW_OP_deref_size:
		op->number = cursor_u8(bytes);
		break;
	case DW_OP_implicit_value:
		cursor_take(bytes, cursor_uleb(bytes));
		break;
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
		cursor_take(bytes, reference_size);
		cursor_sleb(bytes);
		break;
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value: {
		u64 size = cursor_uleb(bytes);
		const u8 *inner = cursor_take(bytes, size);

		op->number = inner && size == 1 ? *inner : 0;
		break;
	}
	case DW_OP_deref:
	case DW_OP_dup ... DW_OP_over:
	case DW_OP_swap ... DW_OP_plus:
	case DW_OP_shl ... DW_OP_xor:
	case DW_OP_eq ... DW_OP_ne:
	case DW_OP_lit0 ... DW_OP_reg31:
	case DW_OP_call_frame_cfa:
	case DW_OP_stack_value:
	case DW_OP_GNU_uninit:
		break;
	default:
		op->atom = UNKNOWN_OP;
	}
}

static void read_expression(struct location_list *list, struct cursor *from, u64 size)
{
	const u8 *start = cursor_take(from, size);
	struct cursor bytes = cursor_over(start, start ? size : 0);

	for (list->count = 0; cursor_left(&bytes);) {
		Dwarf_Op *op = &list->ops[list->count++];

		op->atom = cursor_u8(&bytes);
		read_operands(&bytes, list->attribute.unit->abbreviations->sizes.reference, op);
		if (op->atom == UNKNOWN_OP || bytes.overrun || list->count == LOCATION_MAX_OPS) {
			op->atom = UNKNOWN_OP;
			break;
		}
	}
}

static bool next_of_version_4(struct location_list *list)
{
	for (;;) {
		list->start = cursor_u64(&list->entries);
		list->end = cursor_u64(&list->entries);
		if (!list->start && !list->end)
			return false;
		if (list->start != UINT64_MAX)
			break;
		list->base = list->end;
	}
	list->start += list->base;
	list->end += list->base;
	read_expression(list, &list->entries, cursor_u16(&list->entries));
	return !list->entries.overrun;
}

static bool next_of_version_5(struct location_list *list)
{
	const struct die_unit *unit = list->attribute.unit;
	struct cursor *entries = &list->entries;
	u8 kind = cursor_u8(entries);

	for (; kind == DW_LLE_base_address || kind == DW_LLE_base_addressx;
	     kind = cursor_u8(entries))
		list->base = kind == DW_LLE_base_address
				     ? cursor_u64(entries)
				     : indexed_address(unit, cursor_uleb(entries));
	/* With -gvariable-location-views=incompat5, two view numbers come before an entry. */
	if (kind == DW_LLE_GNU_view_pair) {
		cursor_uleb(entries);
		cursor_uleb(entries);
		kind = cursor_u8(entries);
	}
	switch (kind) {
	case DW_LLE_offset_pair:
		list->start = list->base + cursor_uleb(entries);
		list->end = list->base + cursor_uleb(entries);
		break;
	case DW_LLE_start_end:
	case DW_LLE_start_length:
		list->start = cursor_u64(entries);
		list->end = kind == DW_LLE_start_end ? cursor_u64(entries)
						     : list->start + cursor_uleb(entries);
		break;
	case DW_LLE_startx_endx:
	case DW_LLE_startx_length:
		list->start = indexed_address(unit, cursor_uleb(entries));
		list->end = kind == DW_LLE_startx_endx ? indexed_address(unit, cursor_uleb(entries))
						       : list->start + cursor_uleb(entries);
		break;
	default:
		return false;
	}
	read_expression(list, entries, cursor_uleb(entries));
	return !entries->overrun;
}

/* A split unit's lists are spread over its skeleton's file and its own, which only libdw knows. */
static bool next_of_split_unit(struct location_list *list)
{
	Dwarf_Attribute *attribute = &list->attribute.value, block;
	Dwarf_Op *ops, *inner;
	size_t count;

	list->position = dwarf_getlocations(attribute, list->position, &list->base, &list->start,
					    &list->end, &ops, &count);
	if (list->position <= 0)
		return false;
	list->count = count <= LOCATION_MAX_OPS ? count : 0;
	for (size_t i = 0; i < list->count; i++) {
		list->ops[i] = ops[i];
		if (ops[i].atom == DW_OP_entry_value || ops[i].atom == DW_OP_GNU_entry_value)
			list->ops[i].number =
				!dwarf_getlocation_attr(attribute, &ops[i], &block) &&
						!dwarf_getlocation(&block, &inner, &count) &&
						count == 1
					? inner->atom
					: 0;
	}
	return true;
}

bool location_list_next(struct location_list *list)
{
	const struct die_unit *unit = list->attribute.unit;
	Dwarf_Block block;

	if (list->entries.at) {
		dwarf_file_load(unit->reader->file, list->entries.at, MAX_ENTRY_SIZE);
		return unit->version < 5 ? next_of_version_4(list) : next_of_version_5(list);
	}
	if (unit->is_split)
		return next_of_split_unit(list);
	if (list->position++ || dwarf_formblock(&list->attribute.value, &block))
		return false;
	list->start = 0;
	list->end = UINT64_MAX;
	read_expression(list, &(struct cursor){ block.data, block.data + block.length },
			block.length);
	return true;
}

bool location_list_open(struct location_list *list, const struct die *die, unsigned int name)
{
	const struct die_unit *unit = die->unit;
	u8 offset_size = unit->abbreviations->sizes.offset;

	if (!die_own(die, name, &list->attribute))
		return false;

	struct cursor value = { list->attribute.value.valp, unit->end };
	unsigned int form = list->attribute.value.form;

	list->entries = (struct cursor){ 0 };
	list->base = unit->base_address;
	list->position = 0;
	if (unit->is_split)
		return true;
	if (form == DW_FORM_loclistx) {
		list->entries = unit->location_lists;
		cursor_take(&list->entries, unit->location_lists_base);

		struct cursor offsets = list->entries;

		cursor_take(&offsets, cursor_uleb(&value) * offset_size);
		dwarf_file_load(unit->reader->file, offsets.at, offset_size);
		cursor_take(&list->entries, cursor_uint(&offsets, offset_size));
		return !offsets.overrun;
	}
	if (form == DW_FORM_sec_offset || (unit->version < 4 && form == DW_FORM_data4)) {
		list->entries = unit->location_lists;
		cursor_take(&list->entries,
			    cursor_uint(&value, form == DW_FORM_data4 ? sizeof(u32) : offset_size));
	}
	return true;
}
