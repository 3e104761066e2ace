// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/elf_file.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "util/base/error.h"
#include "util/base/file.h"
#include "util/base/unpack.h"
#include "util/image/packed_section.h"

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD, which elf.h has only from glibc 2.37 */
#define MAX_INFLATED_SIZE (UINT64_C(8) << 30)
/* A smaller section takes milliseconds, and has its checksum checked before it is read. */
#define MIN_PACKED_SIZE (1 << 20)
#define MAX_INFLATION_RATIO 1032 /* the most that deflate can reach */

static bool elf_build_id(Elf *elf, struct build_id *id)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	*id = (struct build_id){ .size = CLAMP(size, 0, BUILD_ID_MAX) };
	if (id->size)
		memcpy(id->bytes, bytes, id->size);
	return id->size;
}

struct elf_section *elf_file_section_at_index(const struct elf_file *file, u64 index)
{
	return index && index < file->section_count ? &file->sections[index] : NULL;
}

struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
	for (size_t i = 1; i < file->section_count; i++) {
		if (!strcmp(file->sections[i].name, name))
			return &file->sections[i];
	}
	return NULL;
}

struct elf_section *elf_file_contents(const struct elf_file *file, const char *name)
{
	struct elf_section *section = elf_file_section(file, name);

	return section && section->bytes ? section : NULL;
}

const char *elf_file_string(const struct elf_file *file, u64 table, u64 offset)
{
	const struct elf_section *strings = elf_file_section_at_index(file, table);

	/* Relocations never write to a string table, so its last byte stays a terminator. */
	if (!strings || !strings->bytes || strings->header.sh_type != SHT_STRTAB ||
	    offset >= strings->header.sh_size || strings->bytes[strings->header.sh_size - 1])
		return "";
	return (const char *)strings->bytes + offset;
}

bool elf_section_entry(const struct elf_section *section, u64 index, void *entry, size_t size)
{
	if (!section || !section->bytes || index >= section->header.sh_size / size)
		return false;
	memcpy(entry, section->bytes + index * size, size);
	return true;
}

bool elf_file_is_native(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       file->header.e_ident[EI_DATA] == ELFDATA2LSB;
}

bool elf_file_has_code(const struct elf_file *file)
{
	for (size_t i = 1; i < file->section_count; i++) {
		if (file->sections[i].header.sh_flags & SHF_EXECINSTR && file->sections[i].bytes)
			return true;
	}
	return !file->section_count && file->segment_count;
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	return elf_file_contents(file, ".debug_info") || elf_file_contents(file, ".zdebug_info");
}

bool elf_file_mentions_dwz(const struct elf_file *file)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return false;
	/* Ask libelf, as libdw does: it takes names from damaged tables that we refuse. */
	for (size_t i = 1; i < file->section_count; i++) {
		const char *name = elf_strptr(file->elf, names, file->sections[i].header.sh_name);

		if (name && strstr(name, "gnu_debugaltlink"))
			return true;
	}
	return false;
}

static void read_sections(struct elf_file *file)
{
	size_t count, names;

	if (elf_getshdrnum(file->elf, &count) || elf_getshdrstrndx(file->elf, &names))
		return;
	file->section_count = count;
	file->sections = g_new0(struct elf_section, count);
	for (size_t i = 1; i < count; i++) {
		GElf_Shdr *header = &file->sections[i].header;

		if (gelf_getshdr(elf_getscn(file->elf, i), header) &&
		    header->sh_type != SHT_NOBITS && header->sh_size &&
		    header->sh_offset <= file->size &&
		    header->sh_size <= file->size - header->sh_offset)
			file->sections[i].bytes = file->bytes + header->sh_offset;
	}
	for (size_t i = 0; i < count; i++)
		file->sections[i].name =
			elf_file_string(file, names, file->sections[i].header.sh_name);
}

static void read_segments(struct elf_file *file)
{
	size_t count;

	if (elf_getphdrnum(file->elf, &count))
		return;
	file->segments = g_new(GElf_Phdr, count);
	while (file->segment_count < count &&
	       gelf_getphdr(file->elf, file->segment_count, &file->segments[file->segment_count]))
		file->segment_count++;
}

static bool read_headers(struct elf_file *file, GError **error)
{
	if (!gelf_getehdr(file->elf, &file->header))
		return error_set(error, "%s is not an ELF file", file->path);
	read_sections(file);
	read_segments(file);
	elf_build_id(file->elf, &file->build_id);
	return true;
}

static struct elf_file *elf_file_new(const char *path, int fd)
{
	struct elf_file *file = g_new0(struct elf_file, 1);

	elf_version(EV_CURRENT);
	file->path = g_strdup(path);
	file->fd = fd;
	return file;
}

struct elf_file *elf_file_from_memory(const char *path, void *bytes, size_t size, GError **error)
{
	g_autoptr(elf_file_t) file = elf_file_new(path, -1);

	file->bytes = bytes;
	file->size = size;
	file->elf = elf_memory(bytes, size);
	return read_headers(file, error) ? g_steal_pointer(&file) : NULL;
}

struct elf_file *elf_file_from_mapping(const char *path, GBytes *mapping, GError **error)
{
	g_autoptr(elf_file_t) file = elf_file_new(path, -1);

	file->is_mapped = true;
	file->mapping = mapping;
	file->bytes = (u8 *)g_bytes_get_data(mapping, &file->size);
	file->elf = elf_memory((char *)file->bytes, file->size);
	return read_headers(file, error) ? g_steal_pointer(&file) : NULL;
}

struct elf_file *elf_file_unpack(const char *path, const u8 *bytes, size_t size, GError **error)
{
	GByteArray *contents = unpack(bytes, size);

	if (!contents) {
		error_set(error, "%s is not an ELF file", path);
		return NULL;
	}
	size = contents->len;
	return elf_file_from_memory(path, g_byte_array_free(contents, false), size, error);
}

struct elf_file *elf_file_open(const char *path, GError **error)
{
	int fd = file_open_regular(path, error);

	if (fd < 0)
		return NULL;
	g_autoptr(elf_file_t) file = elf_file_new(path, fd);

	file->is_mapped = true;
	fstat(fd, &file->opened);
	/* Files of /proc and /sys have no size, or a false one, and reading some of them blocks. */
	void *probe = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);

	if (probe != MAP_FAILED) {
		munmap(probe, 1);
		file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
		file->bytes = (u8 *)elf_rawfile(file->elf, &file->size);
	}
	if (elf_kind(file->elf) != ELF_K_ELF)
		return elf_file_unpack(path, file->bytes, file->size, error);
	if (!read_headers(file, error))
		return NULL;
	/* Split DWARF always comes with a table of addresses. */
	if (!elf_file_contents(file, ".debug_addr")) {
		elf_cntl(file->elf, ELF_C_FDDONE);
		close(file->fd);
		file->fd = -1;
	}
	return g_steal_pointer(&file);
}

static void free_inflated(struct elf_section *section)
{
	if (section->packed)
		g_clear_pointer(&section->packed, packed_section_destroy);
	else if (section->is_inflated)
		g_free(section->bytes);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	if (!file->is_mapped)
		g_free(file->bytes);
	g_bytes_unref(file->mapping);
	if (file->imports)
		g_array_unref(file->imports);
	for (size_t i = 0; i < file->section_count; i++)
		free_inflated(&file->sections[i]);
	g_free(file->sections);
	g_free(file->segments);
	g_free(file->path);
	g_free(file);
}

static bool inflate_bytes(u32 method, const u8 *from, size_t from_size, u8 *to, size_t size)
{
	if (method != ELFCOMPRESS_ZLIB)
		return method == COMPRESSED_WITH_ZSTD &&
		       ZSTD_decompress(to, size, from, from_size) == size;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool is_whole = inflater && libdeflate_zlib_decompress(inflater, from, from_size, to, size,
							       NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return is_whole;
}

static u8 *inflate_whole(const struct elf_file *file, const GElf_Chdr *header, struct cursor stream)
{
	g_autofree u8 *bytes = g_try_malloc(header->ch_size);
	size_t skipped = -(uintptr_t)bytes % getpagesize();

	/* One call costs half as much as a fault for each page. */
	if (bytes && header->ch_size > skipped)
		madvise(bytes + skipped, header->ch_size - skipped, MADV_POPULATE_WRITE);
	if (!bytes || !inflate_bytes(header->ch_type, stream.at, cursor_left(&stream), bytes,
				     header->ch_size))
		return NULL;
	elf_file_release(file, stream.at, cursor_left(&stream));
	return g_steal_pointer(&bytes);
}

/* Those that we load as we go, and those that nothing reads. */
static bool can_stay_packed(const struct elf_section *section, const GElf_Chdr *header)
{
	static const char *const names[] = {
		"info",	 "line",     "loc",	 "loclists",	 "macro",	 "macinfo",
		"names", "pubnames", "pubtypes", "gnu_pubnames", "gnu_pubtypes", NULL,
	};

	return header->ch_type == ELFCOMPRESS_ZLIB && header->ch_size >= MIN_PACKED_SIZE &&
	       g_strv_contains(names, section->name + strlen(".debug_"));
}

/* The bytes go both where older versions of libdw look and where newer ones do. */
static bool put_bytes(struct elf_file *file, struct elf_section *section, u8 *bytes, u64 size)
{
	Elf_Scn *handle = elf_getscn(file->elf, section - file->sections);
	Elf_Data *views[] = { elf_getdata(handle, NULL), elf_rawdata(handle, NULL) };

	section->bytes = bytes;
	section->is_inflated = true;
	section->header.sh_size = size;
	section->header.sh_flags &= ~(u64)SHF_COMPRESSED;
	for (size_t i = 0; i < G_N_ELEMENTS(views) && views[i]; i++) {
		views[i]->d_buf = bytes;
		views[i]->d_size = size;
		views[i]->d_type = ELF_T_BYTE;
	}
	return gelf_update_shdr(handle, &section->header);
}

void elf_file_replace_section(struct elf_file *file, struct elf_section *section, u8 *bytes,
			      u64 size)
{
	free_inflated(section);
	put_bytes(file, section, bytes, size);
}

/* libelf's own inflating is slower, and in many builds it lacks zstd. */
static bool inflate_section(struct elf_file *file, Elf_Scn *handle, const GElf_Chdr *header,
			    bool may_wait)
{
	struct elf_section *section = &file->sections[elf_ndxscn(handle)];
	struct cursor stream = cursor_over(section->bytes, section->header.sh_size);
	u64 size = header->ch_size;

	if (!elf_getdata(handle, NULL) || !elf_rawdata(handle, NULL) ||
	    size / MAX_INFLATION_RATIO > cursor_left(&stream) ||
	    !cursor_take(&stream, gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT)))
		return false;
	if (may_wait && can_stay_packed(section, header))
		section->packed = packed_section_create(file, stream, size,
							g_str_equal(section->name, ".debug_info"));

	u8 *bytes = section->packed ? packed_section_bytes(section->packed)
				    : inflate_whole(file, header, stream);

	return bytes && put_bytes(file, section, bytes, size);
}

bool elf_file_inflate(struct elf_file *file, bool may_wait, GError **error)
{
	u64 room = MAX_INFLATED_SIZE;

	for (size_t i = 1; i < file->section_count; i++) {
		struct elf_section *section = &file->sections[i];
		Elf_Scn *handle = elf_getscn(file->elf, i);
		GElf_Chdr header = {};

		if (!section->bytes || !(section->header.sh_flags & SHF_COMPRESSED) ||
		    section->header.sh_type != SHT_PROGBITS ||
		    !g_str_has_prefix(section->name, ".debug_"))
			continue;
		if (gelf_getchdr(handle, &header) && header.ch_size > room)
			return error_set(error, "its sections inflate to more than 8 GiB");
		if (!inflate_section(file, handle, &header, may_wait))
			return error_set(
				error,
				"section %s is damaged, or compressed with neither zlib nor zstd",
				section->name);
		room -= header.ch_size;
	}
	return true;
}

bool elf_file_uses_zstd(const struct elf_file *file)
{
	for (size_t i = 1; i < file->section_count; i++) {
		GElf_Chdr header;

		if (gelf_getchdr(elf_getscn(file->elf, i), &header) &&
		    header.ch_type == COMPRESSED_WITH_ZSTD)
			return true;
	}
	return false;
}

void elf_file_release(const struct elf_file *file, const u8 *bytes, size_t size)
{
	size_t page = getpagesize();
	size_t offset = (uintptr_t)bytes - (uintptr_t)file->bytes;
	size_t start = (offset + page - 1) & -page, end = (offset + size) & -page;

	if (file->is_mapped && offset < file->size && size <= file->size - offset && start < end)
		madvise(file->bytes + start, end - start, MADV_DONTNEED);
}
