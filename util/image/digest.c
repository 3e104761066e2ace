// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/digest.h"

#include <libdeflate.h>

#include "util/image/build_id_cache.h"
#include "util/image/packed_section.h"

/* The recorder cannot read its rings meanwhile, so these are chosen for their speed. */
struct checksums {
	u32 crc, adler;
};

/* Recordings hold this, so it can never change. */
struct digest {
	char mark[sizeof(BUILD_ID_DIGEST_MARK) - 1];
	u8 debug_form;
	struct checksums loaded, debug;
};

G_STATIC_ASSERT(sizeof(struct digest) == BUILD_ID_MAX);

enum debug_form {
	DEBUG_FORM_NONE,
	DEBUG_FORM_LINK,
	DEBUG_FORM_PLAIN,
	DEBUG_FORM_COMPRESSED,
};

static void add_bytes(struct checksums *sums, const void *bytes, size_t size)
{
	sums->crc = libdeflate_crc32(sums->crc, bytes, size);
	sums->adler = libdeflate_adler32(sums->adler, bytes, size);
}

/* By sections, because strip changes the ELF header, which is in the first segment. */
static void add_loaded(struct checksums *sums, const struct elf_file *file)
{
	if (!file->section_count)
		add_bytes(sums, file->bytes, file->size);
	for (size_t i = 1; i < file->section_count; i++) {
		const struct elf_section *section = &file->sections[i];

		if (!(section->header.sh_flags & SHF_ALLOC) || !section->bytes)
			continue;
		add_bytes(sums, &section->header.sh_addr, sizeof(section->header.sh_addr));
		add_bytes(sums, section->bytes, section->header.sh_size);
	}
}

static bool add_section(struct checksums *sums, const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_file_contents(file, name);

	if (section && section->packed)
		packed_section_load(section->packed, 0, section->header.sh_size);
	if (section)
		add_bytes(sums, section->bytes, section->header.sh_size);
	return section;
}

/*
 * Equal code is not enough. With these two structs, p->hot and p->cold are one instruction:
 *
 *	struct s { long hot, cold; };	struct s { long cold, hot; };
 */
static enum debug_form add_debug(struct checksums *sums, const struct elf_file *file)
{
	static const char *const names[] = { ".debug_info", ".debug_str", ".zdebug_info",
					     ".zdebug_str" };
	const struct elf_section *info = elf_file_contents(file, ".debug_info");

	if (!elf_file_has_dwarf(file))
		return add_section(sums, file, ".gnu_debuglink") ? DEBUG_FORM_LINK
								 : DEBUG_FORM_NONE;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		add_section(sums, file, names[i]);
	return info && !(info->header.sh_flags & SHF_COMPRESSED) ? DEBUG_FORM_PLAIN
								 : DEBUG_FORM_COMPRESSED;
}

static struct digest digest_of(const struct elf_file *file)
{
	struct digest digest = {};

	memcpy(digest.mark, BUILD_ID_DIGEST_MARK, sizeof(digest.mark));
	add_loaded(&digest.loaded, file);
	digest.debug_form = add_debug(&digest.debug, file);
	return digest;
}

struct build_id elf_file_identity(const struct elf_file *file)
{
	if (file->build_id.size)
		return file->build_id;
	struct digest digest = digest_of(file);
	struct build_id id = { .size = sizeof(digest) };

	memcpy(id.bytes, &digest, sizeof(digest));
	return id;
}

bool elf_file_is_build(const struct elf_file *file, const struct build_id *id)
{
	if (file->build_id.size || !build_id_is_digest(id))
		return build_id_equal(id, &file->build_id);
	struct digest found = digest_of(file), recorded;

	memcpy(&recorded, id->bytes, sizeof(recorded));
	/* A server often runs a stripped copy of the file that the report is given. */
	return !memcmp(&found.loaded, &recorded.loaded, sizeof(found.loaded)) &&
	       (found.debug_form != recorded.debug_form ||
		!memcmp(&found.debug, &recorded.debug, sizeof(found.debug)));
}
