/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One ELF file in private, writable memory, with its headers checked and in native form. */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <sys/stat.h>

#include "util/base/build_id.h"

struct elf_section {
	const char *name; /* never NULL */
	GElf_Shdr header;
	u8 *bytes;	  /* sh_size of them, or NULL if the file does not hold them */
	bool is_inflated; /* @bytes are not the file's */
	/* If set, @bytes are zeroes until they are loaded: see packed_section.h. */
	struct packed_section *packed;
};

struct elf_file {
	char *path;
	Elf *elf;
	int fd; /* stays open only if libdw may need it to find .dwo files; else -1 */
	u8 *bytes;
	size_t size;
	bool is_mapped;			   /* else @bytes are ours to free */
	GBytes *mapping;		   /* what holds @bytes, unless libelf or we do */
	const struct bundle_file *bundled; /* or NULL */
	struct stat opened;		   /* all zero unless @bytes map the file at @path */
	GElf_Ehdr header;
	struct elf_section *sections; /* by ELF index */
	size_t section_count;
	GElf_Phdr *segments;
	size_t segment_count;
	struct build_id build_id;
	struct build_id first_digest; /* without one, if it is to go into a bundle */
	/* Of a relocatable file, see module.h. */
	GArray *imports; /* struct symbol, by name */
	u64 placed_text_size;
};

/* The file may be compressed as a whole. */
struct elf_file *elf_file_open(const char *path, GError **error);
/* Takes @bytes over, even if it fails. @path is for messages. */
struct elf_file *elf_file_from_memory(const char *path, void *bytes, size_t size, GError **error);
/* The same for a private mapping of a file. */
struct elf_file *elf_file_from_mapping(const char *path, GBytes *mapping, GError **error);
/* The file whose compressed form is at @bytes. */
struct elf_file *elf_file_unpack(const char *path, const u8 *bytes, size_t size, GError **error);
/* Accepts NULL. */
void elf_file_close(struct elf_file *file);

typedef struct elf_file elf_file_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(elf_file_t, elf_file_close)

/* Each gives NULL if there is no such section. */
struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
struct elf_section *elf_file_section_at_index(const struct elf_file *file, u64 index);
/* Only a section whose bytes are in the file. */
struct elf_section *elf_file_contents(const struct elf_file *file, const char *name);

/* The string at @offset of the table with the index @table, or "". */
const char *elf_file_string(const struct elf_file *file, u64 table, u64 offset);

/* Whether it is 64-bit and little-endian, so that its tables can be read in place. */
bool elf_file_is_native(const struct elf_file *file);
/* False for a separate debug file. */
bool elf_file_has_code(const struct elf_file *file);
bool elf_file_has_dwarf(const struct elf_file *file);
/* Whether it has a section, under any of its names, that would send libdw to open a dwz file. */
bool elf_file_mentions_dwz(const struct elf_file *file);

/* Read entry @index of a native table whose entries take @size bytes. False past its end. */
bool elf_section_entry(const struct elf_section *section, u64 index, void *entry, size_t size);

/*
 * Inflate the compressed debug sections. Not thread-safe. If it @may_wait, large ones that are read
 * a unit at a time stay packed.
 */
bool elf_file_inflate(struct elf_file *file, bool may_wait, GError **error);
/* Give @section other @bytes, which are taken over, for libdw too. Not thread-safe. */
void elf_file_replace_section(struct elf_file *file, struct elf_section *section, u8 *bytes,
			      u64 size);
bool elf_file_uses_zstd(const struct elf_file *file);
/* Give back the memory under bytes that were only read. They can still be read again. */
void elf_file_release(const struct elf_file *file, const u8 *bytes, size_t size);
