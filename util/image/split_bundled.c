// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Split DWARF in bundles. libdw takes a split unit only from the path that its skeleton names, and
 * a bundle's files have none. So each gets a descriptor, and the skeleton is made to name that.
 */
#include <dwarf.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/image/bundled.h"
#include "util/image/dwarf_file.h"
#include "util/image/dwarf_units.h"
#include "util/image/internal.h"
#include "util/image/packed_section.h"

#define OFFSET_SIZE 4

struct skeleton {
	Dwarf_CU *unit;
	Dwarf_Die die;
	u64 id;
	u8 offset_size;
};

/* Go on to the next unit of this @type. Start from zeroes. */
static bool next_unit(Dwarf *dwarf, u8 type, struct skeleton *at)
{
	u8 found;

	while (!dwarf_get_units(dwarf, at->unit, &at->unit, NULL, &found, &at->die, NULL)) {
		if (found == type && !dwarf_cu_info(at->unit, NULL, NULL, NULL, NULL, &at->id, NULL,
						    &at->offset_size))
			return true;
	}
	return false;
}

static struct build_id id_of_unit(u64 unit)
{
	struct build_id id = { .size = sizeof(unit) };

	memcpy(id.bytes, &unit, sizeof(unit));
	return id;
}

static bool has_unit(const char *path, u64 id)
{
	g_autoptr(elf_file_t) file = elf_file_open(path, NULL);
	Dwarf *dwarf = file ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
	struct skeleton split = {};
	bool is_there = false;

	while (dwarf && !is_there && next_unit(dwarf, DW_UT_split_compile, &split))
		is_there = split.id == id;
	dwarf_end(dwarf);
	return is_there;
}

static bool export_unit(struct image *image, struct skeleton *skeleton, struct bundle_image *entry,
			GError **error)
{
	g_auto(GStrv) paths = split_unit_paths(image->debug, &skeleton->die);
	struct build_id id = id_of_unit(skeleton->id);
	struct bundle *bundle = image->set->export;
	const char *package = paths[SPLIT_PATH_OF_PACKAGE];

	for (int i = 0; i < SPLIT_PATH_OF_PACKAGE; i++) {
		if (has_unit(paths[i], skeleton->id))
			return bundle_attach_file(bundle, entry, BUNDLE_DWO, paths[i], &id,
						  file_map_path(paths[i]), error);
	}
	if (bundle_file_at(bundle, BUNDLE_DWP, package) ||
	    !g_file_test(package, G_FILE_TEST_IS_REGULAR))
		return true;
	return bundle_attach_file(bundle, entry, BUNDLE_DWP, package, NULL, file_map_path(package),
				  error);
}

/* The split files that the bundles have for @image, by their unit's id; a package is under 0. */
static GHashTable *bundled_units(const struct image *image)
{
	g_autoptr(GPtrArray) entries = bundled_entries(image);
	GHashTable *files = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < entries->len; i++) {
		const struct bundle_image *entry = entries->pdata[i];

		for (guint j = 0; j < entry->files->len; j++) {
			struct bundle_file *file = entry->files->pdata[j];
			u64 id;

			memcpy(&id, file->id.bytes, sizeof(id));
			if (file->role == BUNDLE_DWO || file->role == BUNDLE_DWP)
				g_hash_table_insert(files, GSIZE_TO_POINTER(id), file);
		}
	}
	return files;
}

static const struct bundle_file *file_of_unit(GHashTable *files, u64 id)
{
	return g_hash_table_lookup(files, GSIZE_TO_POINTER(id)) ?: g_hash_table_lookup(files, NULL);
}

bool split_units_export(struct image *image, struct bundle_image *entry, GError **error)
{
	g_autoptr(GHashTable) bundled = bundled_units(image);
	struct dwarf_file *file = dwarf_file_open(image);
	Dwarf *dwarf = file && dwarf_file_may_be_split(file)
			       ? dwarf_file_reach(file, dwarf_file_info_size(file))
			       : NULL;
	struct skeleton skeleton = {};
	bool ok = true;

	while (ok && dwarf && next_unit(dwarf, DW_UT_skeleton, &skeleton)) {
		const struct bundle_file *known = file_of_unit(bundled, skeleton.id);

		ok = known ? bundle_attach_file(image->set->export, entry, known->role, known->path,
						known->id.size ? &known->id : NULL,
						bundle_file_map(known), error)
			   : export_unit(image, &skeleton, entry, error);
	}
	dwarf_file_close(file);
	return ok;
}

/* A section, and the copy of it that is being changed. */
struct edited {
	struct elf_section *section;
	GByteArray *copy;
};

struct redirection {
	struct dwarf_units *units;
	struct edited info, offsets, strings;
	GHashTable *names; /* a struct bundle_file -> where its path is in @strings */
};

static struct edited edit(const struct elf_file *file, const char *name)
{
	struct elf_section *section = elf_file_contents(file, name);

	if (!section || section->header.sh_size > INT32_MAX)
		return (struct edited){};
	if (section->packed)
		packed_section_load(section->packed, 0, section->header.sh_size);
	return (struct edited){ section, g_byte_array_append(g_byte_array_new(), section->bytes,
							     section->header.sh_size) };
}

static u8 *word_in(const struct edited *edited, u64 offset)
{
	return edited->copy && offset < edited->copy->len &&
			       edited->copy->len - offset >= OFFSET_SIZE
		       ? edited->copy->data + offset
		       : NULL;
}

/* The word that says where the name of the skeleton's file is in .debug_str, or NULL. */
static u8 *name_word(const struct redirection *redirection, struct skeleton *skeleton)
{
	Dwarf_Attribute name, base;
	Dwarf_Word first;

	if (skeleton->offset_size != OFFSET_SIZE ||
	    !(dwarf_attr(&skeleton->die, DW_AT_dwo_name, &name) ||
	      dwarf_attr(&skeleton->die, DW_AT_GNU_dwo_name, &name)))
		return NULL;
	const u8 *place =
		word_in(&redirection->info, dwarf_dieoffset(&skeleton->die) +
						    (name.valp - (const u8 *)skeleton->die.addr));

	if (!place || name.form == DW_FORM_strp)
		return (u8 *)place;
	/* A skeleton has only a few strings, so their index takes one byte. */
	if ((name.form != DW_FORM_strx1 && (name.form != DW_FORM_strx || *place > INT8_MAX)) ||
	    dwarf_formudata(dwarf_attr(&skeleton->die, DW_AT_str_offsets_base, &base), &first))
		return NULL;
	return word_in(&redirection->offsets, first + (u64)*place * OFFSET_SIZE);
}

static void redirect(struct redirection *redirection, struct skeleton *skeleton,
		     const struct bundle_file *file)
{
	GByteArray *strings = redirection->strings.copy;
	u8 *word = name_word(redirection, skeleton);
	u32 offset = GPOINTER_TO_UINT(g_hash_table_lookup(redirection->names, file));
	int fd = word && !offset ? bundle_file_copy(file) : -1;

	if (fd >= 0) {
		g_autofree char *path = file_path_of_descriptor(fd);

		g_array_append_val(redirection->units->split_files, fd);
		offset = strings->len;
		g_byte_array_append(strings, (const u8 *)path, strlen(path) + 1);
		g_hash_table_insert(redirection->names, (void *)file, GUINT_TO_POINTER(offset));
	}
	if (word && offset)
		memcpy(word, &offset, OFFSET_SIZE);
}

/* A program may have thousands of units, and the usual soft limit is only there for select(). */
static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static void commit(struct elf_file *file, const struct edited *edited)
{
	size_t size = edited->copy ? edited->copy->len : 0;

	if (edited->copy)
		elf_file_replace_section(file, edited->section,
					 g_byte_array_free(edited->copy, false), size);
}

void split_units_redirect(struct image *image, struct dwarf_units *units)
{
	g_autoptr(GHashTable) files = bundled_units(image);
	struct skeleton skeleton = {};

	if (!g_hash_table_size(files))
		return;
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	struct redirection redirection = { units, edit(units->file, ".debug_info"),
					   edit(units->file, ".debug_str_offsets"),
					   edit(units->file, ".debug_str"), names };
	Dwarf *dwarf = dwarf_begin_elf(units->file->elf, DWARF_C_READ, NULL);

	allow_many_descriptors();
	while (dwarf && redirection.strings.copy && next_unit(dwarf, DW_UT_skeleton, &skeleton)) {
		const struct bundle_file *file = file_of_unit(files, skeleton.id);

		if (file)
			redirect(&redirection, &skeleton, file);
	}
	dwarf_end(dwarf);
	commit(units->file, &redirection.info);
	commit(units->file, &redirection.offsets);
	commit(units->file, &redirection.strings);
}
