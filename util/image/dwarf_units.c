// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/dwarf_units.h"

#include <dwarf.h>
#include <unistd.h>

#include "util/base/cursor.h"
#include "util/base/error.h"
#include "util/base/sorted.h"
#include "util/image/dwarf_file.h"
#include "util/image/internal.h"
#include "util/image/search.h"

#define LARGE_INFO_SIZE (1 << 20)
/* A file may start with assembly, which has no types. */
#define FIRST_UNITS 8

/* One pass over the units of a file. */
struct survey {
	struct image *image;
	struct dwarf_units *units;
	struct dwarf_file *file;
	bool has_units, has_types;
	char *split_problem; /* the first */
};

static void add_range(struct image *image, GArray *ranges, struct unit_range range)
{
	/* The linker leaves the code that it has dropped at 0, or at another impossible place. */
	if (range.start < range.end && image_is_code(image, range.start))
		g_array_append_val(ranges, range);
}

/* .debug_aranges saves a visit to each unit, but clang and some assemblers add nothing to it. */
static void read_listed_ranges(struct image *image, struct dwarf_units *units)
{
	const struct elf_section *section = elf_file_contents(units->file, ".debug_aranges");

	if (!section || !elf_file_is_native(units->file))
		return;
	for (struct cursor all = cursor_over(section->bytes, section->header.sh_size);;) {
		u32 size = cursor_u32(&all);
		const u8 *bytes = cursor_take(&all, size);

		if (all.overrun)
			return;
		struct cursor set = cursor_over(bytes, size);
		u16 version = cursor_u16(&set);
		u32 unit = cursor_u32(&set);
		u8 address_size = cursor_u8(&set), segment_size = cursor_u8(&set);

		cursor_take(&set, 4); /* padding */
		if (set.overrun || version != 2 || address_size != 8 || segment_size)
			continue;
		g_hash_table_add(units->listed_units, GSIZE_TO_POINTER(unit));
		while (cursor_left(&set)) {
			u64 start = cursor_u64(&set);

			add_range(image, units->listed_ranges,
				  (struct unit_range){ start, start + cursor_u64(&set), unit });
		}
	}
}

static void add_unit_ranges(struct survey *survey, Dwarf_Die *unit)
{
	struct unit_range range = { .unit = dwarf_dieoffset(unit) - dwarf_cuoffset(unit) };
	Dwarf_Addr base;

	if (g_hash_table_contains(survey->units->listed_units, GSIZE_TO_POINTER(range.unit)))
		return;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &range.start, &range.end)) > 0;)
		add_range(survey->image, survey->units->other_ranges, range);
}

/* Units share the copy of an inline function that the linker has kept: give it to the first. */
static void sort_ranges(GArray *ranges)
{
	sort_by(ranges, struct unit_range, start);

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
static bool describes_types(struct dwarf_file *file, Dwarf_Die *unit)
{
	Dwarf_Die child;

	dwarf_file_load_unit(file, unit);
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

	/* It is libdw that reads the names of a split unit's files, so load all of these. */
	dwarf_file_section(survey->file, ".debug_line");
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

static bool survey_units(struct survey *survey, GError **error)
{
	Dwarf *dwarf = dwarf_file_reach(survey->file, UINT64_MAX);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	u8 type;
	int status;

	while (!(status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL))) {
		if (type == DW_UT_skeleton && !survey_skeleton(survey, &die, error))
			return false;
		if (type == DW_UT_compile) {
			survey->has_units = true;
			survey->has_types =
				survey->has_types || describes_types(survey->file, &die);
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

static bool survey_all(struct image *image, struct dwarf_units *units, struct dwarf_file *file,
		       GError **error)
{
	struct survey survey = { image, units, file };

	units->other_ranges = array_of(struct unit_range);
	bool is_readable = survey_units(&survey, error);

	g_free(survey.split_problem);
	sort_ranges(units->other_ranges);
	return is_readable;
}

static void survey_late(struct image *image)
{
	struct dwarf_file *file = dwarf_file_open(image);
	g_autoptr(GError) error = NULL;

	if (file && !survey_all(image, image->units, file, &error))
		image_complain(image, "some debug info of %s cannot be read: %s", image->name,
			       error->message);
	/* It has come to every unit, which saves its next user the trip. */
	dwarf_file_close(g_atomic_pointer_exchange(&image->units->spare, file));
}

/*
 * In a large file, the survey waits until some code is not listed. That needs one unit which shows
 * the file to be sound, and no split DWARF, whose files must be checked before libdw opens them.
 */
static bool survey_can_wait(struct dwarf_units *units)
{
	const struct elf_section *info = elf_file_contents(units->file, ".debug_info");
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!info || info->header.sh_size < LARGE_INFO_SIZE || !units->listed_ranges->len ||
	    elf_file_contents(units->file, ".debug_addr"))
		return false;
	for (u64 offset = 0, tries = 0; tries < FIRST_UNITS; tries++) {
		Dwarf *dwarf = dwarf_file_reach(units->spare, offset);

		if (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) ||
		    dwarf_next_unit(dwarf, offset, &offset, NULL, NULL, NULL, NULL, NULL, NULL,
				    NULL))
			return false;
		if (describes_types(units->spare, &die))
			return true;
	}
	return false;
}

static bool index_units(struct image *image, struct dwarf_units *units, GError **error)
{
	units->spare = dwarf_file_create(image, units);
	if (!units->spare)
		return error_set(error, "libdw says \"%s\"", dwarf_errmsg(-1));
	read_listed_ranges(image, units);
	sort_ranges(units->listed_ranges);
	if (survey_can_wait(units))
		return true;
	units->survey_once = true;
	return survey_all(image, units, units->spare, error);
}

static const struct unit_range *range_at(const GArray *ranges, u64 address)
{
	const struct unit_range *range =
		ranges ? last_up_to(ranges, struct unit_range, start, address) : NULL;

	return range && address < range->end ? range : NULL;
}

const struct unit_range *dwarf_units_find(struct image *image, u64 address)
{
	const struct unit_range *range = range_at(image->units->listed_ranges, address);
	const struct section *section = range ? NULL : image_section_at(image, address);

	/* The linker makes the stubs, and describes none. */
	if (!section || !section->is_code || g_str_has_prefix(section->name, ".plt"))
		return range;
	image_once(image, &image->units->survey_once, survey_late);
	return range_at(image->units->other_ranges, address);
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
	/* A module's sections are relocated as a whole. */
	bool may_wait = elf_file_is_native(units->file) && units->file->header.e_type != ET_REL;

	if (!elf_file_inflate(units->file, may_wait, error))
		return false;
	if (units->file->header.e_type == ET_REL &&
	    (!units->file->imports || !elf_file_contents(units->file, ".debug_info") ||
	     !image->set->kernel_ops->relocate_debug_info(units->file)))
		return error_set(error, "its relocations are of an unknown kind");
	split_units_redirect(image, units);
	if (!search_for_supplement(image, &units->supplement, error))
		return false;
	if (!units->supplement)
		return !elf_file_mentions_dwz(units->file) ||
		       error_set(error, "its link to a dwz file is damaged");
	if (!elf_file_inflate(units->supplement, false, error))
		return false;
	if (leads_to_other_files(units->supplement))
		return error_set(error, "%s refers to yet another file", units->supplement->path);
	return true;
}

struct dwarf_units *dwarf_units_create(struct image *image, GError **error)
{
	struct dwarf_units *units = g_new0(struct dwarf_units, 1);

	units->file = image->debug;
	units->listed_ranges = array_of(struct unit_range);
	units->listed_units = g_hash_table_new(NULL, NULL);
	units->split_files = array_of(int);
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
	for (guint i = 0; i < units->split_files->len; i++)
		close(g_array_index(units->split_files, int, i));
	g_array_unref(units->split_files);
	g_array_unref(units->listed_ranges);
	g_clear_pointer(&units->other_ranges, g_array_unref);
	g_hash_table_unref(units->listed_units);
	g_free(units);
}
