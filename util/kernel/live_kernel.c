// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/kernel/live_kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/sorted.h"
#include "util/image/build_id_cache.h"
#include "util/image/bundled.h"
#include "util/image/symbol_table.h"
#include "util/kernel/kallsyms.h"
#include "util/kernel/kcore.h"
#include "util/kernel/running_kernel.h"

/* Farther than this from the symbol before it, an address is taken to be no symbol's. */
#define MAX_IMPORT_SIZE (64 << 10)

struct live_image {
	struct image *image;
	const char *root;
	struct kallsyms *cached_kallsyms; /* ours, if the kernel is not running */
	const struct kallsyms *kallsyms;
	const GArray *symbols;
	const struct kcore *kcore;		/* or NULL */
	const struct bundle_snapshot *snapshot; /* or NULL */
	GBytes *pieces;				/* of @snapshot, or NULL */
	GStringChunk *section_names;
	u64 module_address, module_size;
	GHashTable *imports; /* by the symbol in @kallsyms that each stands for */
};

static bool find_address(const struct live_image *live, const char *name, u64 *address)
{
	for (size_t i = 0; i < live->symbols->len; i++) {
		const struct symbol *symbol = &g_array_index(live->symbols, struct symbol, i);

		if (symbol->name[0] == '_' && !strcmp(symbol->name, name)) {
			*address = symbol->address;
			return true;
		}
	}
	return false;
}

static bool overlaps_any(const GArray *sections, const struct section *section)
{
	for (size_t i = 0; i < sections->len; i++) {
		const struct section *other =
			&g_array_index(sections, struct image_section, i).section;

		if (other->address - section->address < section->size ||
		    section->address - other->address < other->size)
			return true;
	}
	return false;
}

static void add_kernel_sections(struct live_image *live)
{
	static const struct {
		const char *name, *start, *end;
		bool is_code, is_writable, has_bytes;
	} bounds[] = {
		{ ".text", "_stext", "_etext", .is_code = true, .has_bytes = true },
		{ ".rodata", "__start_rodata", "__end_rodata", .has_bytes = true },
		{ ".data", "_sdata", "_edata", .is_writable = true, .has_bytes = true },
		{ ".bss", "__bss_start", "__bss_stop", .is_writable = true },
		{ ".data..percpu", "__per_cpu_start", "__per_cpu_end", .is_writable = true },
		/* On some architectures these are inside the ones above. */
		{ "__ex_table", "__start___ex_table", "__stop___ex_table", .has_bytes = true },
		{ "__bug_table", "__start___bug_table", "__stop___bug_table", .has_bytes = true },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
		u64 start, end;

		if (!find_address(live, bounds[i].start, &start) ||
		    !find_address(live, bounds[i].end, &end) || end <= start)
			continue;
		struct image_section entry = {
			.section = { bounds[i].name, start, end - start, bounds[i].is_code,
				     bounds[i].is_writable },
			.is_in_kcore = live->kcore && bounds[i].has_bytes,
		};

		if (!overlaps_any(live->image->sections, &entry.section))
			g_array_append_val(live->image->sections, entry);
	}
}

static bool read_module_extent(struct live_image *live, const char *module)
{
	g_autofree char *path = g_strconcat(live->root, "/proc/modules", NULL);
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return false;
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	/* "name size users dependents state address" */
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, " ", -1);

		if (g_strv_length(fields) >= 6 && !strcmp(fields[0], module)) {
			live->module_size = strtoull(fields[1], NULL, 10);
			live->module_address = strtoull(fields[5], NULL, 16);
		}
	}
	return live->module_address;
}

static void add_module_section(struct live_image *live, const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *text = NULL;

	/* What served to start the module is gone, and its addresses may be in other use. */
	if (g_str_has_prefix(name, ".init") || !strcmp(name, ".symtab") ||
	    !strcmp(name, ".strtab") || !g_file_get_contents(path, &text, NULL, NULL))
		return;
	struct image_section entry = {
		.section = {
			.name = g_string_chunk_insert(live->section_names, name),
			.address = strtoull(text, NULL, 16),
			.is_code = strstr(name, ".text") || g_str_has_prefix(name, ".altinstr_"),
			.is_writable = g_str_has_prefix(name, ".data") ||
				       g_str_has_prefix(name, ".bss"),
		},
		.is_in_kcore = live->kcore && strcmp(name, ".data..percpu") != 0,
	};

	if (entry.section.address)
		g_array_append_val(live->image->sections, entry);
}

/*
 * sysfs gives no sizes, so a section runs up to the next. The last one in each of the module's
 * allocations ends with the page of its last symbol, or the page after. A table
 * such as __jump_table has no symbols and may run over: what follows does not point into our code.
 */
static void size_module_sections(struct live_image *live)
{
	GArray *sections = live->image->sections;
	const u64 page = 4096;

	sort_by(sections, struct image_section, section.address);
	for (size_t i = 0; i < sections->len; i++) {
		struct image_section *entry = &g_array_index(sections, struct image_section, i);
		u64 start = entry->section.address, end = start + live->module_size;

		if (i + 1 < sections->len && entry[1].section.address <= end) {
			end = entry[1].section.address;
		} else if (!g_str_has_prefix(entry->section.name, "__")) {
			const struct symbol *last =
				last_up_to(live->symbols, struct symbol, address, end);

			end = (MAX(start, last ? last->address : 0) + 2 * page) & -page;
		}
		entry->section.size = end - start;
	}
}

static bool add_module_sections(struct live_image *live, const char *module)
{
	g_autofree char *folder = g_strdup_printf("%s/sys/module/%s/sections", live->root, module);
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

	if (!listing || !read_module_extent(live, module))
		return false;
	for (const char *name; (name = g_dir_read_name(listing));)
		add_module_section(live, folder, name);
	size_module_sections(live);
	return live->image->sections->len;
}

static bool load(struct live_image *live)
{
	struct image *image = live->image;
	g_autofree char *module =
		image->kind == IMAGE_MODULE ? module_name_for_path(image->path) : NULL;
	const struct running_kernel *running = image_running_kernel(image);

	if (running && running->problem) {
		g_free(image->unusable_reason);
		image->unusable_reason = g_strdup(running->problem);
	}
	if (running && running->kallsyms) {
		live->root = running->root;
		live->kallsyms = running->kallsyms;
		live->kcore = running->kcore;
	} else if (!module && image->build_id.size) {
		g_autofree char *path = build_id_cache_path(&image->build_id, "kallsyms");

		live->kallsyms = live->cached_kallsyms = kallsyms_read(path, NULL);
	}
	live->symbols = live->kallsyms ? kallsyms_of(live->kallsyms, module ?: "") : NULL;
	if (!live->symbols)
		return false;
	if (module)
		return add_module_sections(live, module);
	add_kernel_sections(live);
	return true;
}

static struct kallsyms *read_bundled_kallsyms(const struct bundle_file *file)
{
	int fd = bundle_file_copy(file);

	if (fd < 0)
		return NULL;
	g_autofree char *path = file_path_of_descriptor(fd);
	g_autofree char *origin = g_strconcat(file->bundle->name, ":", file->path, NULL);
	struct kallsyms *kallsyms = kallsyms_read(path, NULL);

	close(fd);
	if (kallsyms)
		kallsyms->path = g_string_chunk_insert(kallsyms->names, origin);
	return kallsyms;
}

/* A kernel and its modules share them. */
static const struct kallsyms *bundled_kallsyms(struct image_set *set,
					       const struct bundle_file *file)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&set->lock);

	if (!set->bundled_kallsyms)
		set->bundled_kallsyms =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)kallsyms_destroy);
	if (!g_hash_table_contains(set->bundled_kallsyms, file))
		g_hash_table_insert(set->bundled_kallsyms, (void *)file,
				    read_bundled_kallsyms(file));
	return g_hash_table_lookup(set->bundled_kallsyms, file);
}

static bool load_snapshot(struct live_image *live, const struct bundle_image *entry)
{
	const struct bundle_snapshot *snapshot = entry->snapshot;
	const struct bundle_file *code = bundle_image_file(entry, BUNDLE_CODE);
	struct image *image = live->image;
	g_autofree char *module =
		image->kind == IMAGE_MODULE ? module_name_for_path(image->path) : NULL;

	live->kallsyms = bundled_kallsyms(image->set, bundle_image_file(entry, BUNDLE_KALLSYMS));
	live->symbols = live->kallsyms ? kallsyms_of(live->kallsyms, module ?: "") : NULL;
	if (!live->symbols)
		return false;
	live->snapshot = snapshot;
	live->pieces = code ? bundle_file_map(code) : NULL;
	live->module_address = snapshot->module_address;
	live->module_size = snapshot->module_size;
	for (guint i = 0; i < snapshot->sections->len; i++) {
		const struct bundle_section *from =
			&g_array_index(snapshot->sections, struct bundle_section, i);
		struct image_section section = { { from->name, from->address, from->size,
						   from->is_code, from->is_writable },
						 .is_in_pieces = live->pieces };

		g_array_append_val(image->sections, section);
	}
	return true;
}

/* Only the recorded build id shows a snapshot to be the right one. */
static bool load_bundled(struct live_image *live, bool needs_code)
{
	g_autoptr(GPtrArray) entries = bundled_entries(live->image);

	for (guint i = 0; i < entries->len; i++) {
		const struct bundle_image *entry = entries->pdata[i];

		if (entry->snapshot && (entry->snapshot->machine || !needs_code) &&
		    build_id_equal(&entry->id, &live->image->build_id) &&
		    load_snapshot(live, entry))
			return true;
	}
	return false;
}

struct live_image *live_image_open(struct image *image)
{
	struct live_image *live = g_new0(struct live_image, 1);

	live->image = image;
	live->section_names = g_string_chunk_new(1024);
	live->imports = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (load_bundled(live, true) || load(live) || load_bundled(live, false))
		return live;
	live_image_destroy(live);
	return NULL;
}

void live_image_destroy(struct live_image *live)
{
	if (!live)
		return;
	g_hash_table_unref(live->imports);
	g_string_chunk_free(live->section_names);
	kallsyms_destroy(live->cached_kallsyms);
	g_bytes_unref(live->pieces);
	g_free(live);
}

u16 live_image_machine(const struct live_image *live)
{
	if (live->snapshot)
		return live->snapshot->machine;
	return live->kcore ? live->kcore->machine : 0;
}

void live_image_extent(const struct live_image *live, u64 *address, u64 *size)
{
	*address = live->module_address;
	*size = live->module_size;
}

u8 *live_image_read(const struct live_image *live, u64 address, u64 size)
{
	return kcore_read(live->kcore, address, size);
}

const u8 *live_image_piece_at(const struct live_image *live, u64 address, size_t *size)
{
	const struct bundle_piece *piece =
		last_up_to(live->snapshot->pieces, struct bundle_piece, address, address);

	if (!piece || address - piece->address >= piece->size)
		return NULL;
	*size = piece->size - (address - piece->address);
	return (const u8 *)g_bytes_get_data(live->pieces, NULL) + piece->offset +
	       (address - piece->address);
}

const struct kallsyms *live_image_kallsyms(const struct live_image *live)
{
	return live->kallsyms;
}

void live_image_add_symbols(const struct live_image *live, struct symbol_table *table)
{
	for (size_t i = 0; i < live->symbols->len; i++)
		symbol_table_add(table, &g_array_index(live->symbols, struct symbol, i),
				 SYMBOL_OPEN_ENDED);
}

/* Make *@best the nearest symbol up to @address, if @symbols have a nearer one. */
static void find_nearest(const GArray *symbols, u64 address, const struct symbol **best)
{
	size_t rank = sorted_rank(symbols, offsetof(struct symbol, address), address);

	while (rank--) {
		const struct symbol *symbol = &g_array_index(symbols, struct symbol, rank);

		if (*best && symbol->address < (*best)->address)
			return;
		if (!*best || symbol->address > (*best)->address ||
		    symbol_has_better_name(symbol, *best))
			*best = symbol;
	}
}

const struct symbol *live_image_import_at(struct live_image *live, u64 address)
{
	const struct symbol *nearest = NULL;
	GHashTableIter modules;
	void *symbols;

	for (g_hash_table_iter_init(&modules, live->kallsyms->by_module);
	     g_hash_table_iter_next(&modules, NULL, &symbols);) {
		if (symbols != live->symbols)
			find_nearest(symbols, address, &nearest);
	}
	if (!nearest || address - nearest->address >= MAX_IMPORT_SIZE)
		return NULL;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&live->image->lock);
	struct symbol *import = g_hash_table_lookup(live->imports, nearest);

	if (!import) {
		import = g_new(struct symbol, 1);
		*import = (struct symbol){ nearest->name, nearest->address, MAX_IMPORT_SIZE,
					   SYMBOL_IMPORT };
		g_hash_table_insert(live->imports, (void *)nearest, import);
	}
	return import;
}
