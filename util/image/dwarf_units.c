// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/dwarf_units.h"

#include <dwarf.h>

#include "util/base/cursor.h"
#include "util/base/error.h"
#include "util/base/sorted.h"
#include "util/image/dwarf_file.h"
#include "util/image/internal.h"
#include "util/image/search.h"

/* One pass over the units of a file. */
struct survey {
	struct image *image;
	struct dwarf_units *units;
	GHashTable *address_sets; /* by a unit's offset, its part of .debug_aranges */
	bool has_units, has_types;
	char *split_problem; /* the first */
};

static void add_range(struct survey *survey, u64 start, u64 end, Dwarf_Die *unit)
{
	struct unit_range range = { start, end, dwarf_dieoffset(unit) };

	/* The linker leaves the code that it has dropped at 0, or at some other impossible place.
	 */
	if (start < end && image_is_code(survey->image, start))
		g_array_append_val(survey->units->ranges, range);
}

/* .debug_aranges saves parsing a unit's DIE, but clang and some assemblers add nothing to it. */
static GHashTable *index_address_sets(const struct elf_file *file)
{
	const struct elf_section *section = elf_file_contents(file, ".debug_aranges");
	GHashTable *sets = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	if (!section || !elf_file_is_native(file))
		return sets;
	for (struct cursor all = cursor_over(section->bytes, section->header.sh_size);;) {
		u32 size = cursor_u32(&all);
		const u8 *bytes = cursor_take(&all, size);

		if (all.overrun)
			return sets;
		struct cursor set = cursor_over(bytes, size);
		u16 version = cursor_u16(&set);
		void *unit = GSIZE_TO_POINTER(cursor_u32(&set));
		u8 address_size = cursor_u8(&set), segment_size = cursor_u8(&set);

		cursor_take(&set, 4); /* padding */
		bool is_plain = !set.overrun && version == 2 && address_size == 8 &&
				!segment_size && !g_hash_table_contains(sets, unit);

		g_hash_table_insert(sets, unit, is_plain ? g_memdup2(&set, sizeof(set)) : NULL);
	}
}

static void add_unit_ranges(struct survey *survey, Dwarf_Die *unit)
{
	Dwarf_Off header = dwarf_dieoffset(unit) - dwarf_cuoffset(unit);
	struct cursor *set = g_hash_table_lookup(survey->address_sets, GSIZE_TO_POINTER(header));
	Dwarf_Addr base, start, end;

	if (!set) {
		for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
			add_range(survey, start, end, unit);
		return;
	}
	while (cursor_left(set)) {
		start = cursor_u64(set);
		add_range(survey, start, start + cursor_u64(set), unit);
	}
}

/* Units share the copy of an inline function that the linker has kept: give it to the first. */
static void remove_overlaps(GArray *ranges)
{
	struct unit_range *all = (struct unit_range *)ranges->data;
	size_t kept = 0;

	for (size_t i = 0; i < ranges->len; i++) {
		if (kept)
			all[i].start = MAX(all[i].start, all[kept - 1].end);
		if (all[i].start < all[i].end)
			all[kept++] = all[i];
	}
	g_array_set_size(ranges, kept);
}

/* False for what -g1 and -gline-tables-only emit. */
static bool describes_types(Dwarf_Die *unit)
{
	Dwarf_Die child;

	for (int status = dwarf_child(unit, &child); !status;
	     status = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_base_type || tag == DW_TAG_pointer_type ||
		    tag == DW_TAG_structure_type || tag == DW_TAG_imported_unit)
			return true;
	}
	return false;
}

static bool survey_skeleton(struct survey *survey, Dwarf_Die *skeleton, GError **error)
{
	Dwarf_Die split = {};
	bool is_missing;

	if (!split_unit_check(survey->units->file, skeleton, &is_missing, error))
		return false;
	/* One that can be read shows that the form can. The rest are opened when they are needed.
	 */
	if (!is_missing && survey->has_types)
		return true;
	if (!is_missing &&
	    !dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) && split.addr)
		survey->has_units = survey->has_types = true;
	else if (!survey->split_problem)
		survey->split_problem = split_unit_problem(survey->units->file, skeleton);
	return true;
}

static bool survey_units(struct survey *survey, Dwarf *dwarf, GError **error)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	u8 type;
	int status;

	while (!(status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL))) {
		if (type == DW_UT_skeleton && !survey_skeleton(survey, &die, error))
			return false;
		if (type == DW_UT_compile) {
			survey->has_units = true;
			survey->has_types = survey->has_types || describes_types(&die);
		}
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			add_unit_ranges(survey, &die);
	}
	if (survey->split_problem && !survey->has_types)
		return error_set(error, "%s", survey->split_problem);
	if (!survey->has_units)
		return error_set(error, "it is damaged: no unit can be read");
	if (survey->split_problem)
		image_complain(survey->image, "some debug info of %s cannot be read: %s",
			       survey->image->name, survey->split_problem);
	else if (status < 0)
		image_complain(survey->image,
			       "some debug info in %s is damaged; rebuild or reinstall",
			       survey->units->file->path);
	else if (!survey->has_types)
		image_complain(survey->image, "%s has lines but no types; rebuild with -g, not -g1",
			       survey->units->file->path);
	return true;
}

static bool index_units(struct image *image, struct dwarf_units *units, GError **error)
{
	g_autoptr(GHashTable) address_sets = index_address_sets(units->file);
	struct survey survey = { image, units, address_sets };

	units->spare = dwarf_file_create(image, units);
	if (!units->spare)
		return error_set(error, "libdw says \"%s\"", dwarf_errmsg(-1));
	bool is_readable = survey_units(&survey, dwarf_file_dwarf(units->spare), error);

	g_free(survey.split_problem);
	sort_by(units->ranges, struct unit_range, start);
	remove_overlaps(units->ranges);
	return is_readable;
}

/* libdw would open whatever files these name. */
static bool leads_to_other_files(const struct elf_file *file)
{
	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	Dwarf_CU *unit = NULL;
	u8 type = 0;

	while (type != DW_UT_skeleton &&
	       !dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL))
		;
	dwarf_end(dwarf);
	return type == DW_UT_skeleton || elf_file_mentions_dwz(file);
}

static bool prepare_files(struct image *image, struct dwarf_units *units, GError **error)
{
	if (!elf_file_inflate(units->file, error))
		return false;
	if (units->file->header.e_type == ET_REL &&
	    (!units->file->imports || !elf_file_contents(units->file, ".debug_info") ||
	     !image->set->kernel_ops->relocate_debug_info(units->file)))
		return error_set(error, "its relocations are of an unknown kind");
	if (!search_for_supplement(image, &units->supplement, error))
		return false;
	if (!units->supplement)
		return !elf_file_mentions_dwz(units->file) ||
		       error_set(error, "its link to a dwz file is damaged");
	if (!elf_file_inflate(units->supplement, error))
		return false;
	if (leads_to_other_files(units->supplement))
		return error_set(error, "%s refers to yet another file", units->supplement->path);
	return true;
}

struct dwarf_units *dwarf_units_create(struct image *image, GError **error)
{
	struct dwarf_units *units = g_new0(struct dwarf_units, 1);

	units->file = image->debug;
	units->ranges = array_of(struct unit_range);
	if (prepare_files(image, units, error) && index_units(image, units, error))
		return units;
	dwarf_units_destroy(units);
	return NULL;
}

void dwarf_units_destroy(struct dwarf_units *units)
{
	if (!units)
		return;
	dwarf_file_close(units->spare);
	elf_file_close(units->supplement);
	g_array_unref(units->ranges);
	g_free(units);
}
