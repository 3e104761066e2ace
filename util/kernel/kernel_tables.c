// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The tables in which a kernel or a module describes its own code. The size of their entries
 * depends on the version and the configuration, so each is read in the format that explains most.
 */
#include "util/kernel/kernel_tables.h"

#include "arch/arch.h"
#include "util/base/cursor.h"
#include "util/base/sorted.h"
#include "util/image/internal.h"
#include "util/kernel/kernel.h"

#define BUGFLAG_WARNING 1

/* An entry, and the bytes of the code that its first field points at. */
struct table_entry {
	struct image *image;
	const u8 *bytes;
	u64 address;
	u8 detail_offset;
	u64 site;
	struct cursor code;
};

struct kernel_table {
	enum kernel_table_kind kind;
	const char *section, *start_symbol, *end_symbol;
	/* Append what the entry says to @edges. False if it makes no sense. */
	bool (*read)(const struct table_entry *entry, GArray *edges);
};

static u64 relative_field(const struct table_entry *entry, size_t offset)
{
	struct cursor field = cursor_over(entry->bytes + offset, 4);

	return entry->address + offset + cursor_sint(&field, 4);
}

/* NULL for an architecture that we do not know. */
static const struct patching *patching_of(struct image *image)
{
	const struct arch *arch = arch_for_machine(image_machine(image));

	return arch ? arch->patching : NULL;
}

static bool add_edge(const struct table_entry *entry, u64 length, u64 target, int kind,
		     GArray *edges)
{
	struct hidden_edge edge = { entry->site, entry->site + length, target, kind };

	g_array_append_val(edges, edge);
	return true;
}

/* A jump label is a jump or a no-op, and the kernel turns either into the other. */
static bool read_jump_label(const struct table_entry *entry, GArray *edges)
{
	const struct patching *patching = patching_of(entry->image);
	u64 target = relative_field(entry, 4), length = patching->jump_label_size(entry->code);
	u64 written_target;

	if (!image_is_code(entry->image, target))
		return false;
	if (patching->read_jump(entry->code, entry->site, &written_target))
		add_edge(entry, length, entry->site + length, EDGE_JUMP_LABEL, edges);
	return add_edge(entry, length, target, EDGE_JUMP_LABEL, edges);
}

static bool read_fixup(const struct table_entry *entry, GArray *edges)
{
	u64 target = relative_field(entry, 4);

	return image_is_code(entry->image, target) && add_edge(entry, 1, target, EDGE_FIXUP, edges);
}

static bool read_bug(const struct table_entry *entry, GArray *edges)
{
	if (!patching_of(entry->image)->is_trap(entry->code))
		return false;
	if (entry->bytes[entry->detail_offset] & BUGFLAG_WARNING)
		add_edge(entry, 1, 0, EDGE_WARNING, edges);
	return true;
}

static bool read_paravirt(const struct table_entry *entry, GArray *edges)
{
	return add_edge(entry, entry->bytes[entry->detail_offset], 0, EDGE_PATCH, edges);
}

static bool read_alternative(const struct table_entry *entry, GArray *edges)
{
	const u8 *lengths = entry->bytes + entry->detail_offset;
	struct hidden_edge patch = { entry->site, entry->site + lengths[0],
				     relative_field(entry, 4), EDGE_PATCH, lengths[1] };

	g_array_append_val(edges, patch);
	return true;
}

/* A call of a thunk may become a shorter indirect call and no-ops. */
static bool read_retpoline(const struct table_entry *entry, GArray *edges)
{
	u8 length = patching_of(entry->image)->thunk_branch_size(entry->code);

	return add_edge(entry, length, 0, EDGE_PATCH, edges);
}

static const struct kernel_table edge_tables[] = {
	{ TABLE_JUMP_LABELS, "__jump_table", "__start___jump_table", "__stop___jump_table",
	  read_jump_label },
	{ TABLE_FIXUPS, "__ex_table", "__start___ex_table", "__stop___ex_table", read_fixup },
	{ TABLE_BUGS, "__bug_table", "__start___bug_table", "__stop___bug_table", read_bug },
};

static const struct kernel_table patch_tables[] = {
	{ TABLE_ALTERNATIVES, ".altinstructions", "__alt_instructions", "__alt_instructions_end",
	  read_alternative },
	{ TABLE_PARAVIRT, ".parainstructions", "__parainstructions", "__parainstructions_end",
	  read_paravirt },
	{ TABLE_RETPOLINES, ".retpoline_sites", "__retpoline_sites", "__retpoline_sites_end",
	  read_retpoline },
};

static bool find_table(struct image *image, const struct kernel_table *table, u64 *address,
		       u64 *size)
{
	const struct section *section = image_section_named(image, table->section);

	if (section) {
		*address = section->address;
		*size = section->size;
		return true;
	}
	const struct symbol *start = image_symbol_named(image, table->start_symbol);
	const struct symbol *end = image_symbol_named(image, table->end_symbol);

	if (!start || !end || start->kind == SYMBOL_IMPORT)
		return false;
	*address = start->address;
	*size = end->address - start->address;
	return true;
}

static void put_entry(GByteArray *copy, u64 offset, const u8 *bytes, size_t size)
{
	guint end = copy->len;

	g_byte_array_set_size(copy, offset + size);
	memset(copy->data + end, 0, offset - end);
	memcpy(copy->data + offset, bytes, size);
}

/* Returns how many of the table's bytes make sense in this format; they go to @copy, if given. */
static u64 read_entries(struct image *image, const struct kernel_table *table,
			const struct entry_format *format, u64 address, u64 size, GArray *edges,
			GByteArray *copy)
{
	size_t available, code_size;
	const u8 *bytes = image_bytes(image, address, &available);
	u64 explained = 0;

	for (u64 offset = 0; offset + format->size <= MIN(size, available);
	     offset += format->size) {
		struct table_entry entry = { image, bytes + offset, address + offset,
					     format->detail_offset };

		if (format->is_absolute)
			memcpy(&entry.site, entry.bytes, sizeof(entry.site));
		else
			entry.site = relative_field(&entry, 0);
		if (!image_is_code(image, entry.site))
			continue;
		const u8 *code = image_bytes(image, entry.site, &code_size);

		entry.code = cursor_over(code, code_size);
		if (!table->read(&entry, edges))
			continue;
		explained += format->size;
		if (copy)
			put_entry(copy, offset, entry.bytes, format->size);
	}
	return explained;
}

/* Returns the format that was taken, or NULL. */
static const struct entry_format *read_table(struct image *image, const struct kernel_table *table,
					     GArray *edges)
{
	g_autoptr(GArray) candidate = array_of(struct hidden_edge);
	const struct patching *patching = patching_of(image);
	const struct entry_format *best = NULL;
	size_t kept = edges->len;
	u64 address, size, most = 0;

	if (!patching || !find_table(image, table, &address, &size))
		return NULL;
	for (const struct entry_format *format = patching->formats[table->kind];
	     format->size && most != size; format++) {
		g_array_set_size(candidate, 0);
		u64 explained = read_entries(image, table, format, address, size, candidate, NULL);

		if (explained > most) {
			most = explained;
			best = format;
			g_array_set_size(edges, kept);
			g_array_append_vals(edges, candidate->data, candidate->len);
		}
	}
	return best;
}

static void clear_copy(void *pointer)
{
	g_byte_array_unref(((struct table_copy *)pointer)->bytes);
}

GArray *kernel_tables_copy(struct image *image)
{
	g_autoptr(GArray) edges = array_of(struct hidden_edge);
	GArray *copies = array_of(struct table_copy);

	g_array_set_clear_func(copies, clear_copy);
	for (size_t i = 0; i < G_N_ELEMENTS(edge_tables); i++) {
		const struct kernel_table *table = &edge_tables[i];
		const struct entry_format *format = read_table(image, table, edges);
		struct table_copy copy;
		u64 size;

		if (!format || !find_table(image, table, &copy.address, &size))
			continue;
		copy.bytes = g_byte_array_new();
		read_entries(image, table, format, copy.address, size, edges, copy.bytes);
		g_array_append_val(copies, copy);
	}
	return copies;
}

static GArray *read_tables(struct image *image, const struct kernel_table *tables, size_t count)
{
	GArray *edges = array_of(struct hidden_edge);

	for (size_t i = 0; i < count; i++)
		read_table(image, &tables[i], edges);
	sort_by(edges, struct hidden_edge, start);
	return edges;
}

static void load_patches(struct image *image)
{
	image_load_files(image);
	/* Code from /proc/kcore is what runs. */
	image->patches =
		read_tables(image, patch_tables, image->live ? 0 : G_N_ELEMENTS(patch_tables));
}

/* Whether the instruction at @address is a direct jump, and where to. */
static bool read_jump(struct image *image, u64 address, u64 *target)
{
	size_t size;
	const u8 *bytes = image_bytes(image, address, &size);

	return patching_of(image)->read_jump(cursor_over(bytes, size), address, target);
}

/*
 * A test of a CPU feature is a jump that an alternative removes or replaces. On arm64, the way to
 * every LSE atomic shows only here.
 */
static void add_detour(struct image *image, const struct hidden_edge *patch, GArray *edges)
{
	struct hidden_edge edge = { patch->start, patch->start + 1, .kind = EDGE_JUMP_LABEL };

	if (!patch->target)
		return;
	if (!patch->target_size || !read_jump(image, patch->target, &edge.target)) {
		if (!read_jump(image, patch->start, &edge.target))
			return;
		edge.target = patch->end;
	}
	g_array_append_val(edges, edge);
}

static void load_edges(struct image *image)
{
	GArray *edges = read_tables(image, edge_tables, G_N_ELEMENTS(edge_tables));

	image_once(image, &image->patches_once, load_patches);
	for (size_t i = 0; i < image->patches->len; i++)
		add_detour(image, &g_array_index(image->patches, struct hidden_edge, i), edges);
	sort_by(edges, struct hidden_edge, start);
	image->kernel_edges = edges;
}

static void append_starting_in(const GArray *all, u64 start, u64 end, GArray *edges)
{
	size_t first = start ? sorted_rank(all, offsetof(struct hidden_edge, start), start - 1) : 0;

	for (size_t i = first; i < all->len; i++) {
		const struct hidden_edge *edge = &g_array_index(all, struct hidden_edge, i);

		if (edge->start >= end)
			break;
		g_array_append_vals(edges, edge, 1);
	}
}

void kernel_edges_append(struct image *image, u64 start, u64 end, GArray *edges)
{
	image_once(image, &image->edges_once, load_edges);
	append_starting_in(image->kernel_edges, start, end, edges);
}

void image_patches(struct image *image, u64 start, u64 end, GArray *patches)
{
	if (image->kind == IMAGE_USER)
		return;
	image_once(image, &image->patches_once, load_patches);
	append_starting_in(image->patches, start, end, patches);
}

bool image_is_patched(struct image *image, u64 address)
{
	g_autoptr(GArray) near = array_of(struct hidden_edge);

	/* Alternatives nest, so the nearest need not be the one. A length takes one byte. */
	image_patches(image, address - MIN(address, UINT8_MAX), address + 1, near);
	for (size_t i = 0; i < near->len; i++) {
		if (address < g_array_index(near, struct hidden_edge, i).end)
			return true;
	}
	return false;
}
