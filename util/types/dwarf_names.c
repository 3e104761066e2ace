// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The definitions of a whole image by name. That takes a pass over every unit, so it is made only
 * when a unit's own declarations do not answer, and only once for all threads.
 */
#include "util/base/sorted.h"
#include "util/types/class_homes.h"
#include "util/types/dwarf_info.h"

/* Of types with one name, size and line, this many are compared; the rest are taken for copies. */
#define MAX_COPIES 8
/* A pass over this much DWARF takes under a tenth of a second. */
#define SMALL_IMAGE (64 << 20)
#define MAX_KEPT_TABLES 16
#define MAX_KEPT_BYTES (4 << 20)

/* A DIE in terms that hold in every thread's handle. */
struct name_entry {
	u64 hash;
	u32 unit;
	u32 distance; /* from its unit's DIE */
};

struct name_index {
	GMutex lock;
	GArray *entries[NAME_KIND_COUNT]; /* by hash */
	GArray *member_functions;
};

struct name_indexes {
	GMutex lock;
	GHashTable *by_image;
};

static void name_index_destroy(void *pointer)
{
	struct name_index *index = pointer;

	for (int kind = 0; kind < NAME_KIND_COUNT; kind++)
		g_clear_pointer(&index->entries[kind], g_array_unref);
	g_clear_pointer(&index->member_functions, g_array_unref);
	g_mutex_clear(&index->lock);
	g_free(index);
}

struct name_indexes *name_indexes_create(void)
{
	struct name_indexes *indexes = g_new(struct name_indexes, 1);

	g_mutex_init(&indexes->lock);
	indexes->by_image = g_hash_table_new_full(NULL, NULL, NULL, name_index_destroy);
	return indexes;
}

void name_indexes_destroy(struct name_indexes *indexes)
{
	g_hash_table_destroy(indexes->by_image);
	g_mutex_clear(&indexes->lock);
	g_free(indexes);
}

struct name_index *name_index_of(struct name_indexes *indexes, struct image *image)
{
	g_mutex_lock(&indexes->lock);
	struct name_index *index = g_hash_table_lookup(indexes->by_image, image);

	if (!index) {
		index = g_new0(struct name_index, 1);
		g_mutex_init(&index->lock);
		g_hash_table_insert(indexes->by_image, image, index);
	}
	g_mutex_unlock(&indexes->lock);
	return index;
}

static void list_units(Dwarf *dwarf, bool may_be_split, GArray *dies)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, split = {};
	u8 type;

	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die,
					 may_be_split ? &split : NULL)) {
		if (type != DW_UT_skeleton || !split.addr)
			g_array_append_val(dies, die);
		else
			list_units(dwarf_cu_getdwarf(split.cu), false, dies);
	}
}

/* The name under which @die is listed, and its *@kind; or NULL. */
static const char *defined_name(struct die *die, enum name_kind *kind)
{
	int tag = die_tag(die);
	bool is_thread_local;
	u64 offset;

	if (is_record_tag(tag) || tag == DW_TAG_typedef) {
		*kind = tag == DW_TAG_typedef ? NAME_TYPEDEF : NAME_RECORD;
		return die_has(die, DW_AT_declaration) ? NULL : die_name(die);
	}
	if (tag == DW_TAG_subprogram) {
		*kind = NAME_FUNCTION;
		/* Its abstract instance is listed, and LTO puts that in a unit that is costly to
		 * reach. */
		if (die_has(die, DW_AT_abstract_origin) && !die_has(die, DW_AT_linkage_name))
			return NULL;
		return die_has(die, DW_AT_declaration) ? NULL : die_linkage_name(die);
	}
	if (tag != DW_TAG_variable || !dwarf_static_address(die, &offset, &is_thread_local))
		return NULL;
	*kind = is_thread_local ? NAME_THREAD_LOCAL : NAME_SYMBOL;
	return is_thread_local ? "" : die_linkage_name(die);
}

struct indexing {
	GArray **entries;
	GHashTable *copies; /* a hash of a type's name, size and line -> how many were seen */
	u32 unit;
	int only_tag; /* see own_pass_tag() */
	bool has_nested_types;
};

/* The linker merges equal strings, so the copies of a type mostly have one pointer for a name. */
static bool is_spare_copy(struct indexing *indexing, struct die *die, const char *name)
{
	u64 hash = (uintptr_t)name + (die_number(die, DW_AT_byte_size, 0) << 20 ^
				      die_number(die, DW_AT_decl_line, 0)) *
					     0x9e3779b97f4a7c15;
	size_t count =
		GPOINTER_TO_SIZE(g_hash_table_lookup(indexing->copies, GSIZE_TO_POINTER(hash)));

	if (count < MAX_COPIES)
		g_hash_table_insert(indexing->copies, GSIZE_TO_POINTER(hash),
				    GSIZE_TO_POINTER(count + 1));
	return count == MAX_COPIES;
}

static void index_die(struct indexing *indexing, struct die *die)
{
	enum name_kind kind;
	const char *name = defined_name(die, &kind);

	/* Types of different scopes may agree in all that tells copies apart. */
	if (!name || (kind <= NAME_TYPEDEF && !indexing->has_nested_types &&
		      is_spare_copy(indexing, die, name)))
		return;
	struct name_entry entry = { g_str_hash(name), indexing->unit, die->addr - die->unit->root };

	g_array_append_val(indexing->entries[kind], entry);
}

static void index_children(struct indexing *indexing, struct die *parent, int depth)
{
	for_each_child(child, parent) {
		int tag = die_tag(&child);

		if (indexing->only_tag ? tag == indexing->only_tag
				       : is_record_tag(tag) || (tag == DW_TAG_variable &&
								die_has(&child, DW_AT_location)))
			index_die(indexing, &child);
		if (depth < DWARF_MAX_NESTING &&
		    (tag == DW_TAG_namespace || (indexing->has_nested_types && is_record_tag(tag))))
			index_children(indexing, &child, depth + 1);
	}
}

/* Typedefs and functions are many and seldom asked for, so each has a pass of its own. */
static int own_pass_tag(enum name_kind kind)
{
	return kind == NAME_TYPEDEF    ? DW_TAG_typedef
	       : kind == NAME_FUNCTION ? DW_TAG_subprogram
				       : 0;
}

static void make_entries(struct dwarf_info *info, int only_tag)
{
	g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
	struct indexing indexing = { info->names->entries, copies, .only_tag = only_tag };
	const u8 *kept = NULL;
	struct die_reader reader;
	struct die root;

	for (int kind = 0; kind < NAME_KIND_COUNT; kind++) {
		if (only_tag == own_pass_tag(kind))
			indexing.entries[kind] =
				g_array_new(FALSE, FALSE, sizeof(struct name_entry));
	}
	die_reader_init(&reader, info->file);
	for (; indexing.unit < info->unit_dies->len; indexing.unit++) {
		if (g_hash_table_size(reader.tables) > MAX_KEPT_TABLES) {
			die_reader_deinit(&reader);
			die_reader_init(&reader, info->file);
		}
		if (!die_from_libdw(&reader,
				    &g_array_index(info->unit_dies, Dwarf_Die, indexing.unit),
				    &root))
			continue;
		indexing.has_nested_types =
			!die_has(&root, DW_AT_language) || die_language(info, &root) != LANGUAGE_C;
		index_children(&indexing, &root, 0);
		kept = kept ?: root.unit->start;
		if ((uintptr_t)root.unit->end - (uintptr_t)kept > MAX_KEPT_BYTES) {
			dwarf_file_release(info->file, kept, root.unit->end);
			kept = NULL;
		}
	}
	die_reader_deinit(&reader);
	for (int kind = 0; kind < NAME_KIND_COUNT; kind++) {
		if (only_tag == own_pass_tag(kind))
			sort_by(indexing.entries[kind], struct name_entry, hash);
	}
}

bool dwarf_is_large(struct dwarf_info *info)
{
	return dwarf_file_info_size(info->file) > SMALL_IMAGE;
}

/*
 * gcc describes each global that a unit names, and in C each struct too, unless it is told not to.
 * What is missing was reached by a cast or by assembly, or is the compiler's own, as a vtable is.
 * That is too rare to read a whole kernel for.
 */
bool dwarf_is_worth_searching(struct dwarf_info *info, struct die_unit *unit, enum name_kind kind)
{
	struct die root;

	/* LTO and dwz put types in units without code, which other units' functions then use. */
	if (unit->section_size <= SMALL_IMAGE || !die_at(unit, unit->root, &root) ||
	    (!die_has(&root, DW_AT_ranges) && !die_has(&root, DW_AT_low_pc)))
		return true;

	const char *producer = die_string(&root, DW_AT_producer) ?: "";

	return (kind != NAME_SYMBOL && die_language(info, &root) != LANGUAGE_C) ||
	       !g_str_has_prefix(producer, "GNU C") || strstr(producer, "-femit-struct-debug");
}

GArray *dwarf_class_homes(struct dwarf_info *info, const char *name)
{
	struct name_index *index = info->names;

	g_mutex_lock(&index->lock);
	if (!index->member_functions)
		index->member_functions = member_functions_index(info->debug.image);
	g_mutex_unlock(&index->lock);
	return class_homes(info->debug.image, index->member_functions, name);
}

static enum language first_language(struct dwarf_info *info)
{
	struct die root;

	for (u32 i = 0; i < info->unit_dies->len; i++) {
		Dwarf_Die *unit = &g_array_index(info->unit_dies, Dwarf_Die, i);

		if (dwarf_hasattr(unit, DW_AT_language) &&
		    die_from_libdw(&info->reader, unit, &root))
			return die_language(info, &root);
	}
	return LANGUAGE_C;
}

GArray *dwarf_find_name(struct dwarf_info *info, enum name_kind kind, const char *name)
{
	struct name_index *index = info->names;
	u64 hash = g_str_hash(name);
	GArray *dies = g_array_new(FALSE, FALSE, sizeof(struct die));

	if (!info->unit_dies->len) {
		Dwarf *dwarf = dwarf_file_reach(info->file, UINT64_MAX);

		list_units(dwarf, dwarf_file_may_be_split(info->file), info->unit_dies);
		list_units(dwarf_getalt(dwarf), false, info->unit_dies);
		info->usual_language = first_language(info);
	}
	g_mutex_lock(&index->lock);
	if (!index->entries[kind])
		make_entries(info, own_pass_tag(kind));
	g_mutex_unlock(&index->lock);

	const GArray *all = index->entries[kind];

	for (size_t at = hash ? sorted_rank(all, offsetof(struct name_entry, hash), hash - 1) : 0;
	     at < all->len; at++) {
		const struct name_entry *entry = &g_array_index(all, struct name_entry, at);
		struct die die;

		if (entry->hash != hash)
			break;
		if (entry->unit < info->unit_dies->len &&
		    die_from_libdw(&info->reader,
				   &g_array_index(info->unit_dies, Dwarf_Die, entry->unit), &die) &&
		    die_at(die.unit, die.addr + entry->distance, &die) &&
		    !g_strcmp0(defined_name(&die, &kind), name))
			g_array_append_val(dies, die);
	}
	return dies;
}

GArray *dwarf_find_records(struct dwarf_info *info, const char *name)
{
	GArray *dies = dwarf_find_name(info, NAME_RECORD, name);

	if (strchr(name, '<')) {
		g_autofree char *plain = g_strndup(name, strcspn(name, "<"));
		g_autoptr(GArray) instances = dwarf_find_name(info, NAME_RECORD, plain);

		g_array_append_vals(dies, instances->data, instances->len);
	}
	return dies;
}
