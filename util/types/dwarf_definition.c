// SPDX-License-Identifier: GPL-2.0-or-later
/* The definition of a type that its unit only declares: in another unit, or in another image. */
#include "util/image/companions.h"
#include "util/image/demangle.h"
#include "util/types/dwarf_info.h"
#include "util/types/name_tables.h"

/* Of the units with code of a class, this many are read before all of the image is. */
#define MAX_HOMES 8

struct search {
	struct type *declared;
	struct type *found;
	bool is_ambiguous;
};

static bool has_same_name(struct type *other, struct type *declared)
{
	return other->kind == declared->kind && !g_strcmp0(other->name, declared->name) &&
	       (declared->language == LANGUAGE_C ||
		g_str_equal(type_name(other), type_name(declared)));
}

/* Units may define different structs under one name; then nothing says which is meant. */
static void search_all_units(struct search *search, struct dwarf_info *info)
{
	g_autoptr(GArray) dies = dwarf_find_records(info, search->declared->name);

	for (u32 i = 0; i < dies->len && !search->is_ambiguous; i++) {
		struct type *other = dwarf_type(info, &g_array_index(dies, struct die, i));

		if (other->is_declaration || !has_same_name(other, search->declared))
			continue;
		search->found = search->found ?: other;
		search->is_ambiguous = !type_same(other, search->found);
	}
}

/* The definition of @declared in @scope. Only scopes that its name mentions are entered. */
static struct type *find_in_scope(struct dwarf_info *info, const struct die *scope,
				  struct type *declared, int depth)
{
	for_each_child(child, scope) {
		bool is_record = is_record_tag(die_tag(&child));
		const char *name =
			is_record || die_tag(&child) == DW_TAG_namespace ? die_name(&child) : NULL;

		if (!name || !strstr(type_name(declared), name))
			continue;
		struct type *found = is_record && g_str_has_prefix(declared->name, name)
					     ? dwarf_type(info, &child)
					     : NULL;

		if (found && !found->is_declaration && has_same_name(found, declared))
			return found;
		if (depth < DWARF_MAX_NESTING &&
		    (found = find_in_scope(info, &child, declared, depth + 1)))
			return found;
	}
	return NULL;
}

/* LTO, dwz and -fdebug-types-section move types out of the units with the code. */
static bool holds_own_types(const struct die *root)
{
	bool has_records = false;

	for_each_child(child, root) {
		if (die_tag(&child) == DW_TAG_imported_unit || die_has(&child, DW_AT_signature))
			return false;
		has_records |= is_record_tag(die_tag(&child));
	}
	return has_records;
}

/*
 * C++ allows a class one definition in a program, so the first that is found will do. If
 * it takes a search of all units and those disagree, this gives @declared.
 */
static struct type *find_at_home(struct dwarf_info *info, struct type *declared)
{
	const char *name = type_name(declared);
	g_autoptr(GArray) homes = dwarf_class_homes(info, name);
	g_autoptr(GArray) listed = units_by_name(info->file, declared->name, name);
	struct search search = { declared };
	/* An interface may have no code of its own. What the runtime's classes have is in its
	 * library. */
	bool is_elsewhere = !g_str_has_prefix(name, "std::") && !g_str_has_prefix(name, "__");
	struct die root;

	g_array_prepend_vals(homes, listed->data, MIN(listed->len, MAX_HOMES / 2));
	for (u32 i = 0; i < MIN(homes->len, MAX_HOMES) && !search.found; i++) {
		if (!die_unit(&info->reader, g_array_index(homes, u64, i), &root))
			continue;
		search.found = find_in_scope(info, &root, declared, 0);
		is_elsewhere |= !holds_own_types(&root);
	}
	if (!search.found && (is_elsewhere || homes->len > MAX_HOMES))
		search_all_units(&search, info);
	return search.is_ambiguous ? declared : search.found;
}

static void search_image(struct search *search, struct dwarf_info *info)
{
	const char *name = type_name(search->declared);
	struct type *found;

	if (search->declared->language != LANGUAGE_CXX || !dwarf_is_large(info)) {
		search_all_units(search, info);
		return;
	}
	if (!g_hash_table_lookup_extended(info->classes, name, NULL, (void **)&found)) {
		found = find_at_home(info, search->declared);
		g_hash_table_insert(info->classes, (void *)name, found);
	}
	if (!found)
		return;
	search->found = search->found ?: found;
	search->is_ambiguous |= found->is_declaration || !type_same(found, search->found);
}

/*
 * A compiler of C++ leaves out a class that it has seen, if another file is sure to describe it. In
 * C, a struct that is only declared was never seen, and another library's `struct node` is as
 * likely to be a stranger as not; unless gcc was told to leave structs out.
 */
static bool was_left_out(struct type *declared)
{
	struct die_unit *unit = declared->origin[1];
	struct die root;

	return die_at(unit, unit->root, &root) &&
	       strstr(die_string(&root, DW_AT_producer) ?: "", "-femit-struct-debug");
}

/* Whether @image has the vtable or a constructor of the class @type. */
static bool implements(struct image *image, struct type *type, bool must_export)
{
	g_autofree char *plain = g_strndup(type->name, strcspn(type->name, "<"));
	g_autofree char *vtable = g_strconcat("vtable for ", type_name(type), NULL);
	g_autofree char *constructor = g_strconcat(type_name(type), "::", plain, NULL);
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);

	for (size_t i = 0; i < count; i++) {
		if (symbols[i].kind > SYMBOL_OBJECT || (must_export && symbols[i].is_local) ||
		    !strstr(symbols[i].name, plain))
			continue;
		g_autofree char *name = demangle(symbols[i].name, false);

		if (g_str_equal(name, vtable) || g_str_equal(name, constructor))
			return true;
	}
	return false;
}

/*
 * If a library without debug info has a class of that name too, there are two definitions, and one
 * of them cannot be compared.
 */
static bool has_unread_rival(struct type *found, const GPtrArray *companions)
{
	for (u32 i = 0; i < companions->len; i++) {
		if (image_state(companions->pdata[i]) != IMAGE_HAS_DWARF &&
		    implements(companions->pdata[i], found, true))
			return implements(dwarf_info_of(found->source, source)->debug.image, found,
					  false);
	}
	return false;
}

static struct type *search_companions(struct dwarf_info *info, struct type *declared)
{
	struct search search = { declared };

	if (!info->companions)
		info->companions = image_companions(info->debug.image);
	for (u32 i = 0; i < info->companions->len; i++) {
		struct debug_info *other =
			debug_set_for_types(info->debug.set, info->companions->pdata[i]);

		if (other)
			search_image(&search, dwarf_info_of(other, debug));
	}
	if (!search.found || search.is_ambiguous ||
	    has_unread_rival(search.found, info->companions))
		return NULL;
	return search.found;
}

/* Many units of an image declare the same class, so the answer is kept. */
static struct type *find_in_companions(struct dwarf_info *info, struct type *declared)
{
	const char *name = type_name(declared);
	bool is_left_out = was_left_out(declared);
	void *known;

	if ((declared->language != LANGUAGE_CXX && !is_left_out) || strstr(name, "{anonymous}"))
		return NULL;
	if (!g_hash_table_lookup_extended(info->foreign_types, name, NULL, &known)) {
		known = search_companions(info, declared);
		g_hash_table_insert(info->foreign_types, (void *)name, known);
	}
	struct type *found = known;

	return found && (found->language == LANGUAGE_CXX || is_left_out) ? found : NULL;
}

struct type *dwarf_find_definition(struct type *declared)
{
	struct dwarf_info *info = dwarf_info_of(declared->source, source);
	struct search search = { declared };

	if (!declared->name || !dwarf_is_worth_searching(info, declared->origin[1], NAME_RECORD))
		return NULL;
	search_image(&search, info);
	if (search.found)
		return search.is_ambiguous ? NULL : search.found;
	return find_in_companions(info, declared);
}
