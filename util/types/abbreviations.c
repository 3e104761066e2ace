// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/abbreviations.h"

#include <dwarf.h>

#include "util/image/leb128.h"

#define VARIES (-1)
/* Producers number their abbreviations from 1 with few gaps, so they fit in an array. */
#define MAX_UNUSED_CODES 4096
#define SPARE_CODES 32
#define MAX_FIELDS 1024

static inline int form_size(unsigned int form, struct form_sizes sizes)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return sizes.address;
	case DW_FORM_ref_addr:
		return sizes.reference;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return sizes.offset;
	default:
		return VARIES;
	}
}

void form_skip(struct cursor *values, unsigned int form, struct form_sizes sizes)
{
	if (form == DW_FORM_indirect)
		form = cursor_uleb(values);
	switch (form) {
	case DW_FORM_string:
		cursor_string(values);
		break;
	case DW_FORM_block1:
		cursor_take(values, cursor_u8(values));
		break;
	case DW_FORM_block2:
		cursor_take(values, cursor_u16(values));
		break;
	case DW_FORM_block4:
		cursor_take(values, cursor_u32(values));
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_take(values, cursor_uleb(values));
		break;
	case DW_FORM_sdata:
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		cursor_uleb(values);
		break;
	default:
		cursor_take(values, (s64)form_size(form, sizes));
	}
}

static bool parse_fields(struct abbreviations *all, struct cursor *table, struct abbreviation *one)
{
	struct field fields[MAX_FIELDS];

	for (; one->field_count < MAX_FIELDS; one->field_count++) {
		u64 name = cursor_uleb(table), form = cursor_uleb(table);
		struct field *field = &fields[one->field_count];
		int size =
			one->fixed_count == one->field_count ? form_size(form, all->sizes) : VARIES;

		if (table->overrun || (name | form) > UINT16_MAX)
			return false;
		if (!name && !form) {
			one->ends_in_sibling = one->field_count &&
					       field[-1].name == DW_AT_sibling &&
					       field[-1].form == DW_FORM_ref4;
			g_array_append_vals(all->fields, fields, one->field_count);
			return true;
		}
		*field = (struct field){ name, form, one->fixed_size };
		if (form == DW_FORM_implicit_const) {
			field->position = table->at - all->bytes;
			cursor_sleb(table);
		}
		if (size != VARIES) {
			one->fixed_count++;
			one->fixed_size += size;
		}
		one->name_bits |= BIT(name % 64);
	}
	return false;
}

struct abbreviations *abbreviations_parse(struct cursor table, struct form_sizes sizes)
{
	struct abbreviations *all = g_new(struct abbreviations, 1);

	*all = (struct abbreviations){
		.bytes = table.at,
		.sizes = sizes,
		.by_code = g_array_new(FALSE, TRUE, sizeof(struct abbreviation)),
		.fields = g_array_new(FALSE, FALSE, sizeof(struct field)),
	};
	for (u64 count = 0, code; (code = cursor_uleb(&table)); count++) {
		/* Until the array of fields stops moving, the pointer holds an index. */
		struct abbreviation one = { .fields = GSIZE_TO_POINTER(all->fields->len) };

		one.tag = cursor_uleb(&table);
		one.has_children = cursor_u8(&table);
		if (code > count + MAX_UNUSED_CODES || !parse_fields(all, &table, &one))
			break;
		if (code >= all->by_code->len)
			g_array_set_size(all->by_code, code + SPARE_CODES);
		g_array_index(all->by_code, struct abbreviation, code) = one;
	}
	for (u32 i = 0; i < all->by_code->len && all->fields->len; i++) {
		struct abbreviation *one = &g_array_index(all->by_code, struct abbreviation, i);

		one->fields = &g_array_index(all->fields, struct field, (size_t)one->fields);
	}
	return all;
}

void abbreviations_destroy(void *abbreviations)
{
	struct abbreviations *all = abbreviations;

	g_array_unref(all->by_code);
	g_array_unref(all->fields);
	g_free(all);
}
