// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/dwarf_file.h"

#include <dwarf.h>

#include "util/base/sorted.h"
#include "util/image/dwarf_units.h"
#include "util/image/frames.h"
#include "util/image/internal.h"
#include "util/image/packed_section.h"

#define RELEASE_STEP (8 << 20)
/* With the units that they lead to, so many take longer to go back for than all takes to keep. */
#define MANY_UNITS 16

struct dwarf_file {
	struct image *image;
	const struct dwarf_units *units;
	Dwarf *dwarf, *supplement;
	const struct elf_section *info; /* or NULL */
	GPtrArray *packed;		/* struct elf_section */
	Dwarf_CU *last_unit;		/* that libdw has come to, and where the next starts */
	Dwarf_Off next_unit, released;
	const struct fde *frame; /* the last one asked for, and its rules */
	GArray *cfa_rules;
};

struct dwarf_file *dwarf_file_create(struct image *image, const struct dwarf_units *units)
{
	struct dwarf_file *file = g_new0(struct dwarf_file, 1);

	file->image = image;
	file->units = units;
	file->cfa_rules = array_of(struct cfa_rule);
	file->info = elf_file_contents(units->file, ".debug_info");
	file->packed = g_ptr_array_new();
	for (size_t i = 0; i < units->file->section_count; i++) {
		if (units->file->sections[i].packed)
			g_ptr_array_add(file->packed, &units->file->sections[i]);
	}
	/* Handles share an Elf, which libdw uses only while it opens one. */
	g_mutex_lock(&image->lock);
	file->dwarf = dwarf_begin_elf(units->file->elf, DWARF_C_READ, NULL);
	if (units->supplement)
		file->supplement = dwarf_begin_elf(units->supplement->elf, DWARF_C_READ, NULL);
	g_mutex_unlock(&image->lock);
	if (!file->dwarf || (units->supplement && !file->supplement)) {
		dwarf_file_close(file);
		return NULL;
	}
	if (file->supplement)
		dwarf_setalt(file->dwarf, file->supplement);
	return file;
}

struct dwarf_file *dwarf_file_open(struct image *image)
{
	if (image_state(image) != IMAGE_HAS_DWARF)
		return NULL;
	return g_atomic_pointer_exchange(&image->units->spare, NULL)
		       ?: dwarf_file_create(image, image->units);
}

void dwarf_file_close(struct dwarf_file *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	dwarf_end(file->supplement);
	g_ptr_array_unref(file->packed);
	g_array_unref(file->cfa_rules);
	g_free(file);
}

static void complain_of_damage(struct dwarf_file *file, const struct elf_section *section)
{
	image_complain(file->image, "section %s of %s is damaged; rebuild or reinstall",
		       section->name, file->units->file->path);
}

/*
 * On its way to a unit libdw reads the header of each one before, and the kernel maps the pages
 * around each: over 100 MB of a vmlinux. So make that trip here, and give the pages back as we go.
 */
static void read_unit_headers(struct dwarf_file *file, Dwarf_Off offset)
{
	while (file->next_unit <= offset) {
		if (dwarf_next_unit(file->dwarf, file->next_unit, &file->next_unit, NULL, NULL,
				    NULL, NULL, NULL, NULL, NULL) ||
		    dwarf_get_units(file->dwarf, file->last_unit, &file->last_unit, NULL, NULL,
				    NULL, NULL) ||
		    file->next_unit >= file->info->header.sh_size) {
			file->next_unit = UINT64_MAX;
			return;
		}
		if (file->next_unit > file->released + RELEASE_STEP) {
			dwarf_file_release(file, file->info->bytes + file->released,
					   file->info->bytes + file->next_unit);
			file->released = file->next_unit;
		}
	}
}

Dwarf *dwarf_file_reach(struct dwarf_file *file, Dwarf_Off offset)
{
	const struct elf_section *info = file->info;

	if (info && info->packed && !packed_section_load_heads(info->packed, offset))
		complain_of_damage(file, info);
	else if (info && !info->is_inflated && info->header.sh_size >= RELEASE_STEP)
		read_unit_headers(file, MIN(offset, info->header.sh_size));
	return file->dwarf;
}

void dwarf_file_load(struct dwarf_file *file, const u8 *bytes, u64 size)
{
	for (guint i = 0; i < file->packed->len; i++) {
		const struct elf_section *section = file->packed->pdata[i];

		/* The offset is past the end of every section but the one with the bytes. */
		if (!packed_section_load(section->packed,
					 (uintptr_t)bytes - (uintptr_t)section->bytes, size))
			complain_of_damage(file, section);
	}
}

void dwarf_file_load_unit(struct dwarf_file *file, Dwarf_Die *unit)
{
	Dwarf_Off start = dwarf_dieoffset(unit) - dwarf_cuoffset(unit), end;

	if (file->packed->len && dwarf_cu_getdwarf(unit->cu) == file->dwarf &&
	    !dwarf_next_unit(file->dwarf, start, &end, NULL, NULL, NULL, NULL, NULL, NULL, NULL))
		dwarf_file_load(file, (u8 *)unit->addr - dwarf_cuoffset(unit), end - start);
}

void dwarf_file_release(struct dwarf_file *file, const u8 *start, const u8 *end)
{
	if (file->units->file->header.e_type != ET_REL)
		elf_file_release(file->units->file, start, end - start);
}

u64 dwarf_unit_key(struct image *image, u64 address)
{
	if (image_state(image) != IMAGE_HAS_DWARF)
		return 0;
	const struct unit_range *range = dwarf_units_find(image, address);

	return range ? range->unit + 1 : 0;
}

void dwarf_expect_units(struct image *image, size_t count)
{
	const struct elf_file *file = image->units->file;

	for (size_t i = 0; count >= MANY_UNITS && i < file->section_count; i++) {
		if (file->sections[i].packed)
			packed_section_keep_all(file->sections[i].packed);
	}
}

/* Only an index says that a unit starts at @offset, and it may be damaged. */
static bool unit_starting_at(struct dwarf_file *file, Dwarf_Off offset, Dwarf_Die *unit)
{
	Dwarf *dwarf = dwarf_file_reach(file, offset);
	size_t header_size;
	Dwarf_Off next;

	return !dwarf_next_unit(dwarf, offset, &next, &header_size, NULL, NULL, NULL, NULL, NULL,
				NULL) &&
	       dwarf_offdie(dwarf, offset + header_size, unit) &&
	       dwarf_cuoffset(unit) == header_size;
}

struct cursor dwarf_file_section(struct dwarf_file *file, const char *name)
{
	const struct elf_section *section = elf_file_contents(file->units->file, name);

	if (!section)
		return (struct cursor){ 0 };
	dwarf_file_load(file, section->bytes, section->header.sh_size);
	return cursor_over(section->bytes, section->header.sh_size);
}

u64 dwarf_file_info_size(struct dwarf_file *file)
{
	return file->info ? file->info->header.sh_size : 0;
}

bool dwarf_file_may_be_split(struct dwarf_file *file)
{
	return elf_file_contents(file->units->file, ".debug_addr");
}

bool dwarf_file_unit(struct dwarf_file *file, Dwarf_Off offset, Dwarf_Die *unit, Dwarf_Die *split)
{
	u8 type;

	*split = (Dwarf_Die){};
	if (!unit_starting_at(file, offset, unit) ||
	    dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL))
		return false;
	if (type != DW_UT_skeleton)
		return true;
	if (!dwarf_file_may_be_split(file) ||
	    dwarf_cu_info(unit->cu, NULL, NULL, NULL, split, NULL, NULL, NULL))
		return false;
	if (!split->addr && !image_problem(file->image)) {
		g_autofree char *problem = split_unit_problem(file->units->file, unit);

		image_complain(file->image, "some debug info of %s cannot be read: %s",
			       file->image->name, problem);
	}
	return split->addr;
}

bool dwarf_file_cfa(struct dwarf_file *file, u64 address, u64 *reg, s64 *offset)
{
	if (!file->frame || address < file->frame->start || address >= file->frame->end) {
		const struct fde *frame =
			last_up_to(image_frames(file->image), struct fde, start, address);

		if (!frame || address >= frame->end)
			return false;
		file->frame = frame;
		g_array_set_size(file->cfa_rules, 0);
		frame_cfa_rules(frame, file->cfa_rules);
	}
	const struct cfa_rule *rule =
		last_up_to(file->cfa_rules, struct cfa_rule, address, address);

	if (!rule || !rule->is_known)
		return false;
	*reg = rule->reg;
	*offset = (s64)rule->offset;
	return true;
}
