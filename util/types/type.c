// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/type.h"

#include "util/types/type_source.h"

#define MAX_NATURAL_ALIGNMENT 16

void type_source_init(struct type_source *source, const struct type_source_ops *ops)
{
	source->ops = ops;
	arena_init(&source->arena);
	source->void_type = type_source_new(source, TYPE_VOID);
	source->void_type->name = "void";
}

void type_source_deinit(struct type_source *source)
{
	arena_deinit(&source->arena);
}

struct type *type_source_new(struct type_source *source, enum type_kind kind)
{
	struct type *type = arena_new(&source->arena, struct type);

	type->kind = kind;
	type->source = source;
	return type;
}

struct type *type_source_new_array(struct type_source *source, struct type *element, u64 count)
{
	struct type *array = type_source_new(source, TYPE_ARRAY);
	u64 element_size = type_complete(type_strip(element))->size;

	array->target = element;
	array->target_loaded = true;
	array->count = element_size && count > TYPE_MAX_SIZE / element_size ? 0 : count;
	array->size = array->count * element_size;
	return array;
}

static bool is_alias(const struct type *type)
{
	return type->kind == TYPE_TYPEDEF || type->kind == TYPE_QUALIFIED;
}

struct type *type_target(struct type *type)
{
	struct type_source *source = type->source;

	if (!source || type->target_loaded)
		return type->target;
	if (type->loading || source->nesting > 4 * TYPE_MAX_DEPTH)
		return source->void_type;

	/* Follow a chain of aliases to its end at once, so that a cycle is cut where it closes. */
	type->loading = is_alias(type);
	source->nesting++;
	struct type *target = source->ops->target(type) ?: source->void_type;

	if (is_alias(target) && is_alias(type)) {
		type_target(target);
		if (!target->target_loaded)
			target = source->void_type;
	}
	source->nesting--;
	type->loading = false;
	type->target_loaded = true;
	return type->target = target;
}

struct type *type_strip(struct type *type)
{
	while (is_alias(type))
		type = type_target(type);
	return type;
}

struct type *type_complete(struct type *type)
{
	if (!type->is_declaration || !type->source || !type->source->ops->definition)
		return type;
	/* A record has no target, so the field remembers the answer. */
	if (!type->target_loaded) {
		type->target_loaded = true;
		type->target = type->source->ops->definition(type);
	}
	return type->target ?: type;
}

struct type *type_element(struct type *type)
{
	type = type_strip(type);
	for (int i = 0; type->kind == TYPE_ARRAY && i < TYPE_MAX_DEPTH; i++)
		type = type_strip(type_target(type));
	return type->kind == TYPE_ARRAY ? type->source->void_type : type_complete(type);
}

struct type *type_pointee(struct type *type)
{
	type = type_strip(type);
	return type->kind == TYPE_POINTER ? type_strip(type_target(type)) : NULL;
}

u64 type_size(struct type *type)
{
	return type_complete(type_strip(type))->size;
}

bool type_is_open_ended(struct type *type)
{
	size_t count;

	type = type_complete(type_strip(type));
	/* Older code declares a flexible array with one element. */
	if (type->kind == TYPE_ARRAY)
		return type->count <= 1;
	if (type_is_record(type))
		type_members(type, &count);
	return type->is_open_ended;
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return a->bit_offset - b->bit_offset;
}

/* Load what @member holds by value. False if that would make @record endless or too deep. */
static bool load_member(struct type *record, struct member *member)
{
	struct type *element = type_element(member->type);
	size_t count;

	if (member->offset > record->size)
		return false;
	if (type_is_record(element)) {
		type_members(element, &count);
		if (!element->members_loaded || element->depth + 1 >= TYPE_MAX_DEPTH)
			return false;
		record->depth = MAX(record->depth, element->depth + 1);
		record->is_nontrivial |= element->is_nontrivial;
	}
	member->size = member->bit_size ? (member->bit_offset + member->bit_size + 7u) / 8
					: type_size(member->type);
	return true;
}

static void lay_out(struct type *record, GArray *list)
{
	struct member *members = (struct member *)list->data;
	u32 count = 0;

	g_array_sort(list, compare_members);
	for (u32 i = 0; i < list->len; i++) {
		if (load_member(record, &members[i]))
			members[count++] = members[i];
	}
	g_array_set_size(list, count);

	for (u32 i = 0; i < count; i++) {
		struct member *member = &members[i];
		bool is_last = i + 1 == count || record->kind == TYPE_UNION;

		/* A class that is defined nowhere still owns the bytes up to the next member. */
		if (!member->size && type_element(member->type)->is_declaration)
			member->size = (is_last ? record->size : member[1].offset) - member->offset;
		/* A struct that ends in an array of one is whole where it is a member. */
		if (is_last && type_is_open_ended(member->type) &&
		    (type_strip(member->type)->kind == TYPE_ARRAY || !member->name ||
		     type_element(member->type)->ends_in_empty_array)) {
			record->ends_in_empty_array =
				!member->size || type_element(member->type)->ends_in_empty_array;
			record->is_open_ended = true;
		}
	}
}

const struct member *type_members(struct type *type, size_t *count)
{
	struct type_source *source = type->source;

	if (source && !type->members_loaded && !type->loading &&
	    source->nesting <= 4 * TYPE_MAX_DEPTH &&
	    (type_is_record(type) || type->kind == TYPE_FUNCTION)) {
		g_autoptr(GArray) members =
			g_array_sized_new(FALSE, FALSE, sizeof(struct member), 16);

		type->loading = true;
		source->nesting++;
		source->ops->members(type, members);
		if (type_is_record(type))
			lay_out(type, members);
		source->nesting--;
		type->loading = false;
		type->members = arena_copy(&source->arena, members->data,
					   members->len * sizeof(struct member));
		type->member_count = members->len;
		type->members_loaded = true;
	}
	*count = type->member_count;
	return type->members;
}

GArray *type_enumerators(struct type *type)
{
	GArray *enumerators = g_array_new(FALSE, FALSE, sizeof(struct enumerator));

	if (type->kind == TYPE_ENUM && type->source && type->source->ops->enumerators)
		type->source->ops->enumerators(type, enumerators);
	return enumerators;
}

struct type *type_virtual_method(struct type *type, u64 slot)
{
	/* The first base shares the vtable, and may be the one that declares the method. */
	while (type->source && type->source->ops->virtual_method && type->kind == TYPE_STRUCT) {
		struct type *method = type->source->ops->virtual_method(type, slot);
		size_t count;
		const struct member *members = type_members(type, &count);

		if (method || !count || !members->is_base)
			return method;
		type = type_element(members->type);
	}
	return NULL;
}

u32 type_alignment(struct type *type)
{
	while (!type->alignment && is_alias(type))
		type = type_target(type);
	type = type_complete(type);
	if (type->alignment)
		return type->alignment;
	if (type->kind == TYPE_ARRAY && !type->is_vector)
		return type_element(type)->size ? type_alignment(type_target(type)) : 1;
	if (!type_is_record(type)) {
		u64 size = type->is_complex ? type->size / 2 : type->size;

		size = size & -size ?: 1;
		return MIN(size,
			   type->is_vector ? 4 * MAX_NATURAL_ALIGNMENT : MAX_NATURAL_ALIGNMENT);
	}
	if (type->natural_alignment)
		return type->natural_alignment;

	size_t count;
	const struct member *members = type_members(type, &count);
	u32 alignment = 1;
	bool is_packed = false;

	for (size_t i = 0; i < count; i++) {
		u32 wanted = members[i].alignment ?: type_alignment(members[i].type);

		is_packed |= !members[i].bit_size && members[i].offset % wanted;
		alignment = MAX(alignment, wanted);
	}
	return type->natural_alignment = is_packed || type->size % alignment ? 1 : alignment;
}

static u64 mix(u64 hash, u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}

static u64 mix_text(u64 hash, const char *text)
{
	for (; text && *text; text++)
		hash = (hash ^ (u8)*text) * 0x100000001b3;
	return mix(hash, 0);
}

static u64 name_hash(struct type *type)
{
	/* C writes a keyword where C++ does not, for the same struct from the same header. */
	bool has_keyword = type_is_record(type) && type->language == LANGUAGE_C && type->name;

	return mix_text(1, has_keyword ? type->name : type_name(type));
}

/* BTF merges tagless structs that are alike, so which typedef names one tells nothing. */
static u64 id_as_member(struct type *record)
{
	return type_id(record) ^ (record->name ? 0 : name_hash(record));
}

/* What a member adds to its record's layout. Compilers spell scalars in different ways. */
static u64 mix_member(u64 hash, const struct member *member)
{
	struct type *element = type_element(member->type);

	hash = mix(mix_text(hash, member->name), member->offset * 8 + member->bit_offset);
	hash = mix(hash, member->size << 16 | member->bit_size);
	return mix(hash, type_is_record(element) ? id_as_member(element) : element->kind);
}

u64 type_id(struct type *type)
{
	if (type->id)
		return type->id;

	size_t count = 0;
	const struct member *members = type_is_record(type) ? type_members(type, &count) : NULL;
	u64 hash = mix(type->kind, type->size);

	for (size_t i = 0; i < count; i++)
		hash = mix_member(hash, &members[i]);
	return type->id = (hash ^ name_hash(type)) ?: 1;
}

bool type_location(struct type *type, const char **file, int *line)
{
	return type->source && type->source->ops->location &&
	       type->source->ops->location(type, file, line);
}

bool type_is_bytes(struct type *type)
{
	return type_element(type)->size == 1 && !type_is_record(type_element(type));
}
