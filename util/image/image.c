// SPDX-License-Identifier: GPL-2.0-or-later
/* An image's life, and its sections, segments and symbols. */
#include <string.h>

#include "util/base/sorted.h"
#include "util/image/digest.h"
#include "util/image/dwarf_units.h"
#include "util/image/internal.h"
#include "util/image/jit_map.h"
#include "util/image/search.h"
#include "util/image/symbol_table.h"

struct image *image_create(struct image_set *set, const char *path, enum image_kind kind)
{
	struct image *image = g_new0(struct image, 1);

	image->set = set;
	image->kind = kind;
	image->path = g_strdup(path);
	image->name = image_name_for_path(path, kind);
	image->is_generated = path_is_generated(path, kind);
	g_mutex_init(&image->lock);
	return image;
}

void image_destroy(struct image *image)
{
	GArray *arrays[] = { image->sections, image->thread_sections, image->relocations,
			     image->frames, image->nameless };

	for (size_t i = 0; image->sections && i < image->sections->len; i++) {
		struct image_section *entry =
			&g_array_index(image->sections, struct image_section, i);

		if (entry->is_in_kcore)
			g_free((void *)entry->bytes);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
		if (arrays[i])
			g_array_unref(arrays[i]);
	}
	symbol_table_destroy(image->symbols);
	dwarf_units_destroy(image->units);
	image->set->kernel_ops->release(image);
	elf_file_close(image->mini_debug);
	elf_file_close(image->named_file);
	if (image->debug != image->binary)
		elf_file_close(image->debug);
	elf_file_close(image->binary);
	g_mutex_clear(&image->lock);
	g_free(image->wrong_file);
	g_free(image->mismatch);
	g_free(image->unusable_reason);
	g_free(image->problem);
	g_free(image->dwarf_source);
	g_free(image->btf_path);
	g_free(image->name);
	g_free(image->path);
	g_free(image);
}

void image_complain(struct image *image, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *problem = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	if (!g_atomic_pointer_compare_and_exchange(&image->problem, NULL, problem))
		g_free(problem);
}

static void add_file_sections(struct image *image, const struct elf_file *file)
{
	for (size_t i = 1; i < file->section_count; i++) {
		const struct elf_section *from = &file->sections[i];
		u64 flags = from->header.sh_flags;
		struct image_section entry = {
			.section = { from->name, from->header.sh_addr, from->header.sh_size,
				     flags & SHF_EXECINSTR, flags & SHF_WRITE },
			.bytes = from->bytes,
		};

		if (flags & SHF_ALLOC && entry.section.size &&
		    entry.section.size <= UINT64_MAX - entry.section.address)
			g_array_append_val(
				flags & SHF_TLS ? image->thread_sections : image->sections, entry);
	}
}

/* For a file whose section headers were stripped. */
static void add_segments_as_sections(struct image *image, const struct elf_file *file)
{
	for (size_t i = 0; i < file->segment_count; i++) {
		const GElf_Phdr *from = &file->segments[i];

		if (from->p_type != PT_LOAD || from->p_offset > file->size ||
		    from->p_filesz > file->size - from->p_offset)
			continue;
		struct image_section entry = {
			.section = { "", from->p_vaddr, from->p_filesz, from->p_flags & PF_X,
				     from->p_flags & PF_W },
			.bytes = file->bytes + from->p_offset,
		};

		g_array_append_val(image->sections, entry);
	}
}

static void load_files(struct image *image)
{
	image->sections = array_of(struct image_section);
	image->thread_sections = array_of(struct image_section);
	if (image->is_generated || image->has_hidden_addresses)
		return;
	search_for_files(image);
	if (image->binary) {
		if (image->binary->header.e_type == ET_REL)
			image->set->kernel_ops->load_module(image);
		add_file_sections(image, image->binary);
		if (!image->sections->len)
			add_segments_as_sections(image, image->binary);
	} else if (image->kind != IMAGE_USER) {
		image->live = image->set->kernel_ops->live_open(image);
	}
	sort_by(image->sections, struct image_section, section.address);
}

void image_load_files(struct image *image)
{
	image_once(image, &image->files_once, load_files);
}

const char *image_name(struct image *image)
{
	return image->name;
}

const char *image_path(struct image *image)
{
	return image->path;
}

const char *image_symfs(struct image *image)
{
	return image->set->symfs;
}

size_t image_index(struct image *image)
{
	return image->index;
}

enum image_kind image_kind(struct image *image)
{
	return image->kind;
}

struct image *image_kernel(struct image *image)
{
	return image->kind == IMAGE_MODULE ? image->kernel ?: image->set->kernel : NULL;
}

static void load_identity(struct image *image)
{
	image_load_files(image);
	bool needs_digest = !image->build_id.size && image->binary && image->kind == IMAGE_USER;

	image->identity = needs_digest ? elf_file_identity(image->binary) : image->build_id;
}

const struct build_id *image_build_id(struct image *image)
{
	image_once(image, &image->identity_once, load_identity);
	return &image->identity;
}

enum image_proof image_proof(struct image *image)
{
	image_load_files(image);
	return image->proof;
}

const char *image_file(struct image *image)
{
	image_load_files(image);
	return image->binary ? image->binary->path : NULL;
}

u16 image_machine(struct image *image)
{
	image_load_files(image);
	if (image->live)
		return image->set->kernel_ops->live_machine(image->live);
	return image->binary && elf_file_is_native(image->binary) ? image->binary->header.e_machine
								  : 0;
}

bool image_has_fixed_addresses(struct image *image)
{
	image_load_files(image);
	return image->kind != IMAGE_USER ||
	       (image->binary && image->binary->header.e_type != ET_DYN);
}

static struct image_section *section_at(struct image *image, u64 address)
{
	image_load_files(image);
	struct image_section *entry =
		last_up_to(image->sections, struct image_section, section.address, address);

	return entry && address - entry->section.address < entry->section.size ? entry : NULL;
}

const struct section *image_section_at(struct image *image, u64 address)
{
	struct image_section *entry = section_at(image, address);

	return entry ? &entry->section : NULL;
}

const struct section *image_section(struct image *image, size_t index)
{
	image_load_files(image);
	return index < image->sections->len
		       ? &g_array_index(image->sections, struct image_section, index).section
		       : NULL;
}

bool image_is_code(struct image *image, u64 address)
{
	const struct section *section = image_section_at(image, address);

	return section && section->is_code;
}

static const struct section *find_section(GArray *sections, const char *name)
{
	for (size_t i = 0; i < sections->len; i++) {
		const struct section *section =
			&g_array_index(sections, struct image_section, i).section;

		if (!strcmp(section->name, name))
			return section;
	}
	return NULL;
}

const struct section *image_section_named(struct image *image, const char *name)
{
	image_load_files(image);
	return find_section(image->sections, name) ?: find_section(image->thread_sections, name);
}

const u8 *image_bytes(struct image *image, u64 address, size_t *size)
{
	struct image_section *entry = section_at(image, address);

	*size = 0;
	if (!entry)
		return NULL;
	if (entry->is_in_pieces)
		return image->set->kernel_ops->live_piece_at(image->live, address, size);
	if (entry->is_in_kcore && (g_once_init_enter)(&entry->kcore_once)) {
		entry->bytes = image->set->kernel_ops->live_read(
			image->live, entry->section.address, entry->section.size);
		(g_once_init_leave)(&entry->kcore_once, 1);
	}
	if (!entry->bytes)
		return NULL;
	*size = entry->section.size - (address - entry->section.address);
	return entry->bytes + (address - entry->section.address);
}

/* The first segment with all of @flags that loads any of these bytes of the file. */
static const GElf_Phdr *find_segment(struct image *image, u64 offset, u64 size, u32 flags)
{
	image_load_files(image);
	for (size_t i = 0; image->binary && i < image->binary->segment_count; i++) {
		const GElf_Phdr *segment = &image->binary->segments[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
		    (offset - segment->p_offset < segment->p_filesz ||
		     segment->p_offset - offset < size))
			return segment;
	}
	return NULL;
}

bool image_code_delta(struct image *image, u64 offset, u64 size, u64 *delta)
{
	/* Segments may share a page of the file, so the mapping's first byte does not settle it. */
	const GElf_Phdr *segment =
		find_segment(image, offset, size, PF_X) ?: find_segment(image, offset, size, 0);

	if (segment)
		*delta = segment->p_vaddr - segment->p_offset;
	return segment;
}

bool image_module_text(struct image *image, u64 *address, u64 *size)
{
	image_load_files(image);
	return image->set->kernel_ops->module_text(image, address, size);
}

/* A library may have an interpreter too, as libc does, but then it has a soname. */
static bool is_executable(const struct elf_file *file)
{
	const struct elf_section *dynamic = elf_file_contents(file, ".dynamic");
	bool has_soname = false;
	Elf64_Dyn entry;

	for (u64 i = 0; elf_section_entry(dynamic, i, &entry, sizeof(entry)); i++) {
		if (entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE)
			return true;
		has_soname |= entry.d_tag == DT_SONAME;
	}
	return file->header.e_type == ET_EXEC || (elf_file_section(file, ".interp") && !has_soname);
}

bool image_tls_block(struct image *image, u64 *size, u64 *alignment)
{
	image_load_files(image);
	for (size_t i = 0; image->binary && i < image->binary->segment_count; i++) {
		const GElf_Phdr *segment = &image->binary->segments[i];

		if (segment->p_type == PT_TLS) {
			*size = segment->p_memsz;
			*alignment = segment->p_align ?: 1;
			return is_executable(image->binary);
		}
	}
	return false;
}

static void add_file_symbols(struct image *image)
{
	const struct elf_file *binary = image->binary;
	const struct elf_section *packed = elf_file_contents(binary, ".gnu_debugdata");

	elf_symbols_add(image->symbols, binary);
	if (!image->debug && packed)
		image->mini_debug =
			elf_file_unpack(binary->path, packed->bytes, packed->header.sh_size, NULL);
	const struct elf_file *other = image->debug ?: image->mini_debug;

	if (other && other != binary)
		elf_symbols_add(image->symbols, other);
	for (size_t i = 0; binary->imports && i < binary->imports->len; i++)
		symbol_table_add(image->symbols, &g_array_index(binary->imports, struct symbol, i),
				 SYMBOL_SIZED);
	plt_symbols_add(image->symbols, image);
}

static void load_symbols(struct image *image)
{
	const struct symbol generated = { .name = image->path, .size = image->generated_size };

	image_load_files(image);
	image->symbols = symbol_table_create();
	if (image->binary)
		add_file_symbols(image);
	else if (image->live)
		image->set->kernel_ops->live_add_symbols(image->live, image->symbols);
	else if (image->is_jit_map)
		jit_map_add_symbols(image->symbols, image);
	else if (generated.size)
		symbol_table_add(image->symbols, &generated, SYMBOL_SIZED);
	symbol_table_finish(image->symbols, image);
}

static struct symbol_table *symbols_of(struct image *image)
{
	image_once(image, &image->symbols_once, load_symbols);
	return image->symbols;
}

const struct symbol *image_symbol_at(struct image *image, u64 address)
{
	if (image->is_refused)
		return NULL;
	const struct symbol *symbol = symbol_table_at(symbols_of(image), address);

	if (symbol || !image->live)
		return symbol;
	return image->set->kernel_ops->live_import_at(image->live, address);
}

const struct symbol *image_symbol_named(struct image *image, const char *name)
{
	return symbol_table_named(symbols_of(image), name);
}

const struct symbol *image_thread_local_at(struct image *image, u64 offset, size_t alias)
{
	return symbol_table_thread_local_at(symbols_of(image), offset, alias);
}

const char **image_names_at(struct image *image, u64 address, size_t *count)
{
	return symbol_table_names_at(symbols_of(image), address, count);
}

bool image_exports(struct image *image, u64 address)
{
	return symbol_table_exports(symbols_of(image), address);
}

bool image_shares_name(struct image *image, const struct symbol *symbol)
{
	return symbol_table_is_shared(symbols_of(image), symbol);
}

const struct symbol *image_symbols(struct image *image, size_t *count)
{
	return symbol_table_all(symbols_of(image), count);
}

void image_hidden_edges(struct image *image, u64 start, u64 end, GArray *edges)
{
	if (image->kind == IMAGE_USER)
		landing_pads_append(image, start, end, edges);
	else
		image->set->kernel_ops->append_edges(image, start, end, edges);
}
