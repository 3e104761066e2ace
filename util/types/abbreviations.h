/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table of .debug_abbrev, prepared so that most attributes are found without decoding others. */
#pragma once

#include <glib.h>

#include "util/base/cursor.h"

struct field {
	u16 name, form;
	/* Of an implicit constant, where it is in the table; else in the DIE, if that is fixed. */
	u32 position;
};

struct abbreviation {
	const struct field *fields;
	u64 name_bits;	/* a bit for each field's name, modulo 64 */
	u32 fixed_size; /* of the first @fixed_count fields, whose sizes do not vary */
	u16 field_count, fixed_count;
	u16 tag;	      /* 0: no abbreviation has this code */
	bool ends_in_sibling; /* a DW_FORM_ref4, as gcc writes it */
	bool has_children;
};

/* The sizes that a unit's header sets. */
struct form_sizes {
	u8 address, offset, reference;
};

struct abbreviations {
	const u8 *bytes;
	struct form_sizes sizes;
	GArray *by_code; /* struct abbreviation */
	GArray *fields;
};

/* Takes as much of the table as is sound. */
struct abbreviations *abbreviations_parse(struct cursor table, struct form_sizes sizes);
void abbreviations_destroy(void *abbreviations);

/* Step over one value. An unknown form overruns @values. */
void form_skip(struct cursor *values, unsigned int form, struct form_sizes sizes);

static inline const struct field *abbreviation_field(const struct abbreviation *abbreviation,
						     unsigned int name)
{
	if (!(abbreviation->name_bits & BIT(name % 64)))
		return NULL;
	for (u32 i = 0; i < abbreviation->field_count; i++) {
		if (abbreviation->fields[i].name == name)
			return &abbreviation->fields[i];
	}
	return NULL;
}
