// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/dwarf_file.h"

#include <dwarf.h>

#include "util/base/sorted.h"
#include "util/image/dwarf_units.h"
#include "util/image/frames.h"
#include "util/image/internal.h"

#define RELEASE_STEP (8 << 20)

struct dwarf_file {
	struct image *image;
	const struct dwarf_units *units;
	Dwarf *dwarf, *supplement;
	const struct fde *frame; /* the last one asked for, and its rules */
	GArray *cfa_rules;
};

/*
 * On its way to a unit libdw reads the header of each one before, and the kernel maps the pages
 * around each: over 100 MB of a vmlinux. So make that trip now, and give the pages back as we go.
 */
static void read_unit_headers(struct dwarf_file *file)
{
	const struct elf_file *elf = file->units->file;
	const struct elf_section *section = elf_file_contents(elf, ".debug_info");
	Dwarf_CU *unit = NULL;
	Dwarf_Off released = 0;
	Dwarf_Die die;

	/* A module's pages hold its relocations. */
	if (!section || section->header.sh_size < RELEASE_STEP || elf->header.e_type == ET_REL)
		return;
	while (!dwarf_get_units(file->dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		Dwarf_Off offset = dwarf_dieoffset(&die);

		if (offset < section->header.sh_size && offset > released + RELEASE_STEP) {
			elf_file_release(elf, section->bytes + released, offset - released);
			released = offset;
		}
	}
}

struct dwarf_file *dwarf_file_create(struct image *image, const struct dwarf_units *units)
{
	struct dwarf_file *file = g_new0(struct dwarf_file, 1);

	file->image = image;
	file->units = units;
	file->cfa_rules = array_of(struct cfa_rule);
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
	read_unit_headers(file);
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
	g_array_unref(file->cfa_rules);
	g_free(file);
}

Dwarf *dwarf_file_dwarf(struct dwarf_file *file)
{
	return file->dwarf;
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
	const struct unit_range *range =
		last_up_to(image->units->ranges, struct unit_range, start, address);

	return range && address < range->end ? range->unit : 0;
}

bool dwarf_file_unit_at(struct dwarf_file *file, u64 address, Dwarf_Die *unit)
{
	Dwarf_Off offset = dwarf_unit_key(file->image, address);
	Dwarf_Die split;
	u8 type;

	if (!offset || !dwarf_offdie(file->dwarf, offset, unit) ||
	    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL))
		return false;
	if (type != DW_UT_skeleton)
		return true;
	if (split.addr) {
		*unit = split;
	} else if (!image_problem(file->image)) {
		g_autofree char *problem = split_unit_problem(file->units->file, unit);

		image_complain(file->image, "some debug info of %s cannot be read: %s",
			       file->image->name, problem);
	}
	return split.addr;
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
