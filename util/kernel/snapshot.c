// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/kernel/snapshot.h"

#include <bpf/btf.h>

#include "util/base/sorted.h"
#include "util/kernel/kallsyms.h"
#include "util/kernel/kernel.h"
#include "util/kernel/kernel_tables.h"
#include "util/kernel/live_kernel.h"

#define PAGE 4096

/* Bytes that are to be kept. */
struct extract {
	u64 address, size;
	const u8 *bytes;
};

static void add_range(struct image *image, u64 start, u64 end, GArray *extracts)
{
	size_t size;
	const u8 *bytes = start < end ? image_bytes(image, start, &size) : NULL;

	if (bytes)
		g_array_append_val(extracts,
				   ((struct extract){ start, MIN(size, end - start), bytes }));
}

/* The kernel writes to a part of .rodata while it boots, and keeps some of its secrets there. */
static void add_kernel_constants(struct image *image, const struct section *section,
				 GArray *extracts)
{
	const struct symbol *start = image_symbol_named(image, "__start_ro_after_init");
	const struct symbol *end = image_symbol_named(image, "__end_ro_after_init");
	u64 section_end = section->address + section->size;

	if (!start || !end || start->address > end->address)
		return;
	add_range(image, section->address, MIN(start->address, section_end), extracts);
	if (end->address < section_end)
		add_range(image, MAX(end->address, section->address), section_end, extracts);
}

/*
 * The sizes of a module's sections are guesses, and may reach into other memory. The page of a
 * section's last symbol is the module's own. So is the next, or else it is a guard or has code.
 */
static u64 sure_end(struct image *image, const struct section *section)
{
	u64 end = section->address + section->size, last = section->address;
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);

	for (size_t i = 0; i < count && symbols[i].address < end; i++)
		last = MAX(last, symbols[i].address);
	return MIN(end, (last | (PAGE - 1)) + 1 + (section->is_code ? PAGE : 0));
}

static void add_section(struct image *image, const struct section *section, GArray *extracts)
{
	bool is_constant = g_str_has_prefix(section->name, ".rodata");

	if (image->kind == IMAGE_MODULE && (section->is_code || is_constant))
		add_range(image, section->address, sure_end(image, section), extracts);
	else if (section->is_code)
		add_range(image, section->address, section->address + section->size, extracts);
	else if (is_constant)
		add_kernel_constants(image, section, extracts);
}

/* A table may be among the constants too. */
static GBytes *join_pieces(GArray *extracts, GArray *pieces)
{
	GByteArray *code = g_byte_array_new();
	u64 end = 0;

	sort_by(extracts, struct extract, address);
	for (guint i = 0; i < extracts->len; i++) {
		const struct extract *extract = &g_array_index(extracts, struct extract, i);
		u64 start = MAX(extract->address, end);

		if (extract->address + extract->size <= start)
			continue;
		end = extract->address + extract->size;
		g_array_append_val(pieces,
				   ((struct bundle_piece){ start, end - start, code->len }));
		g_byte_array_append(code, extract->bytes + (start - extract->address), end - start);
	}
	return g_byte_array_free_to_bytes(code);
}

static GBytes *take_code(struct image *image, struct bundle_snapshot *snapshot)
{
	g_autoptr(GArray) extracts = array_of(struct extract);
	g_autoptr(GArray) tables = kernel_tables_copy(image);
	const struct section *section;

	for (size_t i = 0; (section = image_section(image, i)); i++) {
		struct bundle_section kept = { bundle_string(image->set->export, section->name),
					       section->address, section->size, section->is_code,
					       section->is_writable };

		g_array_append_val(snapshot->sections, kept);
		add_section(image, section, extracts);
	}
	for (guint i = 0; i < tables->len; i++) {
		const struct table_copy *table = &g_array_index(tables, struct table_copy, i);

		g_array_append_val(extracts, ((struct extract){ table->address, table->bytes->len,
								table->bytes->data }));
	}
	return join_pieces(extracts, snapshot->pieces);
}

static bool export_live(struct image *image, struct bundle_image *entry, GError **error)
{
	struct bundle *bundle = image->set->export;
	struct bundle_snapshot *snapshot = bundle_add_snapshot(entry);
	const struct kallsyms *kallsyms = live_image_kallsyms(image->live);
	g_autofree char *path = g_strconcat("/proc/kcore:", image->name, NULL);

	snapshot->machine = live_image_machine(image->live);
	live_image_extent(image->live, &snapshot->module_address, &snapshot->module_size);
	if (!bundle_attach_file(bundle, entry, BUNDLE_CODE, path, NULL, take_code(image, snapshot),
				error))
		return false;

	/* The kernel and its modules share one list. */
	struct bundle_file *symbols = bundle_file_at(bundle, BUNDLE_KALLSYMS, kallsyms->path);

	g_ptr_array_add(entry->files,
			symbols
				?: bundle_add_file(bundle, BUNDLE_KALLSYMS, kallsyms->path,
						   kallsyms_format(kallsyms)));
	return true;
}

bool snapshot_export(struct image *image, struct bundle_image *entry, GError **error)
{
	if (image->btf_path) {
		u32 size = 0;
		const void *bytes = btf__raw_data(image->btf, &size);

		if (!bundle_attach_file(image->set->export, entry, BUNDLE_BTF, image->btf_path,
					NULL, bytes ? g_bytes_new(bytes, size) : NULL, error))
			return false;
	}
	return !image->live || export_live(image, entry, error);
}
