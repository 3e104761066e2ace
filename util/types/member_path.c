// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/member_path.h"

#include "util/base/hash.h"
#include "util/types/type_source.h"

/* Nested unions multiply the ways through a type; this many members end any one search. */
#define MAX_STEPS 4096
#define KNOWN_MATCHES 512

/* What an arm of a union scores for agreeing with a span, on top of twice its fit. */
enum {
	SCORE_CLASS = 1,
	SCORE_POINTEE = 4,
	SCORE_INNER = 16,
};

struct walk {
	const struct type_span *span;
	/* @start and @end are the span's bytes, counted from the leaf's first. */
	void (*visit)(struct walk *walk, struct type *leaf, s64 start, s64 end);
	void *context;
	int steps_left;
	u32 next_group;
	bool after_bit_field;
	bool stops_at_whole; /* a member that lies wholly in the span is visited as a leaf */
	struct member_path path;
};

static void walk_type(struct walk *walk, struct type *type, s64 start, s64 end);
static void walk_leaf(struct walk *walk, struct type *leaf, s64 start, s64 end);

/* The index of the first member that may reach @offset. */
static size_t first_member_at(struct type *record, const struct member *members, size_t count,
			      s64 offset)
{
	size_t low = 0, high = count;

	if (record->kind == TYPE_UNION || offset <= 0)
		return 0;
	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		*((s64)members[middle].offset <= offset ? &low : &high) = middle;
	}
	while (low && (members[low - 1].offset == members[low].offset ||
		       (s64)(members[low - 1].offset + members[low - 1].size) > offset))
		low--;
	return low;
}

static bool member_reaches(struct type *record, const struct member *member, s64 offset)
{
	if (offset < (s64)(member->offset + member->size) && member->size)
		return true;
	if (!record->is_open_ended)
		return false;
	if (record->kind == TYPE_UNION)
		return (!member->size || offset >= (s64)record->size) &&
		       type_is_open_ended(member->type);
	return member == &record->members[record->member_count - 1];
}

/* Whether the span's known bits, which start at byte @start of the record, touch @member. */
static bool bits_touch(const struct type_span *span, const struct member *member, s64 start)
{
	s64 first = ((s64)member->offset - start) * 8 + member->bit_offset;
	s64 last = first + (member->bit_size ?: member->size * 8);

	if (!span->bits || !member->size)
		return true;
	return last > 0 && span->bits & low_bits(last) & ~low_bits(MAX(first, 0));
}

static void walk_member(struct walk *walk, struct type *record, const struct member *member,
			s64 start, s64 end)
{
	if (--walk->steps_left < 0 || (s64)member->offset >= end ||
	    !member_reaches(record, member, start) || walk->path.depth == TYPE_MAX_DEPTH)
		return;
	if (start < (s64)record->size && !bits_touch(walk->span, member, start))
		return;
	walk->path.steps[walk->path.depth++] =
		(struct member_step){ record, member, MAX(start, 0) };
	start -= member->offset;
	end -= member->offset;
	if (walk->stops_at_whole && member->name && member->size && start <= 0 &&
	    end >= (s64)member->size)
		walk_leaf(walk, type_element(member->type), start, end);
	else
		walk_type(walk, member->type, start, end);
	walk->path.depth--;
}

static const struct member *innermost(const struct walk *walk)
{
	return walk->path.depth ? walk->path.steps[walk->path.depth - 1].member : NULL;
}

static enum fit leaf_fit(const struct walk *walk, struct type *leaf, s64 start, s64 end)
{
	const struct member *member = innermost(walk);

	if (member && member->bit_size)
		return FIT_EXACT;
	if (leaf->is_declaration || start)
		return FIT_PART;
	if (!walk->span->width || end == (s64)leaf->size)
		return FIT_EXACT;
	return end > (s64)leaf->size ? FIT_SEVERAL : FIT_PART;
}

static void score_leaf(struct walk *walk, struct type *leaf, s64 start, s64 end)
{
	const struct type_span *span = walk->span;
	int *best = walk->context;
	int score = 2 * leaf_fit(walk, leaf, start, end);

	if (walk->path.group && *best)
		return;
	/* Rust keeps the tag of an Option<Box<T>> in the pointer itself, which says more. */
	if (innermost(walk) && innermost(walk)->is_tag && leaf->size == sizeof(u64))
		score--;
	else if (leaf->kind == TYPE_FLOAT ? span->is_float : span->is_integer)
		score += SCORE_CLASS;
	if (span->pointee && leaf->kind == TYPE_POINTER) {
		struct type *pointee = type_pointee(leaf);

		score += SCORE_CLASS;
		if (type_same(pointee, span->pointee))
			score += SCORE_POINTEE;
	}
	for (u32 i = 0; span->inner && i < walk->path.depth; i++) {
		if (type_same(type_element(walk->path.steps[i].member->type), span->inner)) {
			score += SCORE_INNER;
			break;
		}
	}
	*best = MAX(*best, score);
}

static int score_arm(struct walk *walk, struct type *record, const struct member *arm, s64 start,
		     s64 end)
{
	struct walk trial;
	int score = 0;

	/* The path is large, and starts empty. */
	memcpy(&trial, walk, offsetof(struct walk, path));
	trial.visit = score_leaf;
	trial.context = &score;
	trial.next_group = trial.path.depth = 0;
	trial.after_bit_field = trial.stops_at_whole = false;
	walk_member(&trial, record, arm, start, end);
	walk->steps_left = trial.steps_left;
	if (score && walk->span->is_indexed &&
	    type_has_array_at(arm->type, MAX(start - (s64)arm->offset, 0), 0))
		score += SCORE_POINTEE;
	return arm->size || walk->span->is_indexed ? score : MIN(score, 1);
}

static void walk_union(struct walk *walk, struct type *record, s64 start, s64 end)
{
	size_t count;
	const struct member *arms = type_members(record, &count);
	u32 first_group = walk->next_group, last_group = first_group;
	int best = 0, scores[SPAN_MAX_PATHS];

	count = MIN(count, G_N_ELEMENTS(scores));
	for (size_t i = 0; i < count; i++) {
		/* In a trial, the best leaf of any arm counts. */
		scores[i] = walk->visit == score_leaf
				    ? 1
				    : score_arm(walk, record, &arms[i], start, end);
		best = MAX(best, scores[i]);
	}
	for (size_t i = 0; i < count && best; i++) {
		if (scores[i] < best)
			continue;
		walk->next_group = first_group;
		walk->after_bit_field = false;
		walk_member(walk, record, &arms[i], start, end);
		last_group = MAX(last_group, walk->next_group);
	}
	walk->next_group = last_group;
}

static void walk_leaf(struct walk *walk, struct type *leaf, s64 start, s64 end)
{
	const struct member *member = innermost(walk);
	bool is_unsettled = member && member->bit_size && !walk->span->bits;

	if (!is_unsettled || !walk->after_bit_field)
		walk->next_group++;
	walk->path.group = walk->next_group - 1;
	walk->after_bit_field = is_unsettled;
	walk->visit(walk, leaf, start, end);
}

static void walk_type(struct walk *walk, struct type *type, s64 start, s64 end)
{
	struct type *element = type_element(type);
	s64 size = element->size;

	if (type_strip(type)->kind == TYPE_ARRAY && size && start >= size) {
		end -= start - start % size;
		start %= size;
	}
	if (!type_is_record(element) || element->is_declaration) {
		walk_leaf(walk, element, start, end);
	} else if (walk->span->used && start > 0 && end > size && size &&
		   type_strip(type)->kind == TYPE_ARRAY && type_size(type) != (u64)size) {
		/* A vector runs on into the next element. */
		walk_type(walk, element, start, size);
		walk_type(walk, element, 0, MIN(end - size, start));
	} else if (element->kind == TYPE_UNION) {
		walk_union(walk, element, start, end);
	} else {
		size_t count;
		const struct member *members = type_members(element, &count);

		for (size_t i = first_member_at(element, members, count, start);
		     i < count && (s64)members[i].offset < end; i++)
			walk_member(walk, element, &members[i], start, end);
	}
}

/* Walk each run of @bytes, whose lowest bit stands for the byte at @offset. */
static void walk_runs(struct walk *walk, u64 bytes, s64 offset)
{
	while (bytes) {
		int first = __builtin_ctzll(bytes);
		int end = ~(bytes >> first) ? first + __builtin_ctzll(~(bytes >> first)) : 64;

		walk_type(walk, walk->span->type, offset + first, offset + end);
		bytes &= ~low_bits(end);
	}
}

static void collect_name(struct walk *walk, struct type *leaf, s64 start, s64 end);

/* Names come in the order of the members, and paths start with the first byte's. */
static void walk_used(struct walk *walk)
{
	const struct type_span *span = walk->span;
	u64 size = span->type->size, used = span->used, wrapped = 0;
	bool wraps_first = walk->visit == collect_name;

	if (span->offset < size && !type_is_open_ended(span->type)) {
		for (u64 at = size; at < 64; at++)
			used |= (used >> at & 1) << at % size;
		used &= low_bits(size);
		wrapped = used & ~low_bits(size - span->offset);
	}
	walk_runs(walk, wraps_first ? wrapped : 0, span->offset - size);
	walk_runs(walk, used & ~wrapped, span->offset);
	walk_runs(walk, wraps_first ? 0 : wrapped, span->offset - size);
}

u32 span_offsets(const struct type_span *span, u64 offsets[SPAN_MAX_ALTERNATIVES + 1])
{
	u32 count = 1;

	offsets[0] = span->offset;
	for (; count <= SPAN_MAX_ALTERNATIVES && span->alternatives[count - 1]; count++)
		offsets[count] = span->offset + span->alternatives[count - 1];
	return count;
}

/* Whether @span reaches from one of its type's own members into the next. */
static bool crosses_members(const struct type_span *span)
{
	size_t count;
	const struct member *members = type_members(span->type, &count);

	return count &&
	       first_member_at(span->type, members, count, span->offset) !=
		       first_member_at(span->type, members, count, span->offset + span->width - 1);
}

/*
 * Whether one plain access serves several members, as a pair of registers, a wide copy or a merged
 * store does. The word around a bit-field is loaded for that field alone. What lies inside one
 * nested struct is mostly a step of copying it, which is not about the members that it passes.
 */
static bool serves_several(const struct type_span *span)
{
	struct span_match match;

	if (span->used || span->width < 2 || !type_is_record(span->type) ||
	    !(span->is_two_values || crosses_members(span)))
		return false;
	span_match(span, &match);
	return match.fit != FIT_EXACT &&
	       (!match.has_bit_field || span->is_two_values || span->width > sizeof(u64));
}

static void walk_span(const struct type_span *span, typeof(((struct walk *)0)->visit) visit,
		      void *context)
{
	struct walk walk;

	memset(&walk, 0, offsetof(struct walk, path.steps));
	walk.span = span;
	walk.visit = visit;
	walk.context = context;
	walk.steps_left = MAX_STEPS;
	walk.stops_at_whole = visit == collect_name && serves_several(span);
	if (span->used)
		walk_used(&walk);
	else
		walk_type(&walk, span->type, span->offset, span->offset + (span->width ?: 1));
	for (int i = 0; i < SPAN_MAX_ALTERNATIVES && span->alternatives[i]; i++) {
		u64 offset = span->offset + span->alternatives[i];

		walk.next_group = 0;
		walk.after_bit_field = false;
		walk_type(&walk, span->type, offset, offset + (span->width ?: 1));
	}
}

static void collect_path(struct walk *walk, struct type *leaf, s64 start, s64 end)
{
	GArray *paths = walk->context;

	if (walk->path.depth && paths->len < SPAN_MAX_PATHS)
		g_array_append_val(paths, walk->path);
}

static int compare_groups(const void *left, const void *right)
{
	const struct member_path *a = left, *b = right;

	return (a->group > b->group) - (a->group < b->group);
}

GArray *span_members(const struct type_span *span)
{
	GArray *paths = g_array_new(FALSE, FALSE, sizeof(struct member_path));

	walk_span(span, collect_path, paths);
	g_array_sort(paths, compare_groups);
	return paths;
}

/* Whether step @i is a Rust enum that is all one pointer, as Option<Box<T>> is. */
static bool is_pointer_enum(const struct member_path *path, u32 i)
{
	return i + 1 < path->depth && path->steps[i].member->size == sizeof(u64) &&
	       path->steps[i + 1].record->language == LANGUAGE_RUST &&
	       !path->steps[i + 1].member->name &&
	       type_pointee(path->steps[path->depth - 1].member->type);
}

static void append_path(GString *name, const struct member_path *path)
{
	const char *separator = "";

	for (u32 i = 0; i < path->depth; i++) {
		const struct member *member = path->steps[i].member;

		if (!member->name)
			continue;
		g_string_append(g_string_append(name, separator), member->name);
		if (is_pointer_enum(path, i))
			break;
		separator = type_strip(member->type)->kind == TYPE_ARRAY ? "[]." : ".";
	}
}

char *member_path_name(const struct member_path *path)
{
	GString *name = g_string_new(NULL);

	append_path(name, path);
	return g_string_free(name, FALSE);
}

static bool is_named(const GString *names, const struct member_path *path)
{
	if (!names->len)
		return false;

	g_autofree char *name = member_path_name(path);
	g_auto(GStrv) known = g_strsplit(names->str, "|", 0);

	return g_strv_contains((const char *const *)known, name);
}

static void collect_name(struct walk *walk, struct type *leaf, s64 start, s64 end)
{
	GString *name = walk->context;

	if ((walk->path.group && !walk->span->used && !walk->stops_at_whole) ||
	    is_named(name, &walk->path))
		return;
	if (name->len)
		g_string_append_c(name, '|');
	append_path(name, &walk->path);
	if (name->len && name->str[name->len - 1] == '|')
		g_string_truncate(name, name->len - 1);
}

char *span_member_name(const struct type_span *span)
{
	GString *name = g_string_new(NULL);

	walk_span(span, collect_name, name);
	return g_string_free(name, FALSE);
}

static void match_leaf(struct walk *walk, struct type *leaf, s64 start, s64 end)
{
	struct span_match *match = walk->context;
	const struct member *member = innermost(walk);

	match->has_bit_field |= member && member->bit_size;
	if (walk->path.group)
		return;
	match->fit = MAX(match->fit, leaf_fit(walk, leaf, start, end));
	if (member && type_strip(member->type)->kind == TYPE_ARRAY && leaf->kind == TYPE_INTEGER) {
		match->is_in_buffer = true;
		match->buffer_offset =
			walk->path.steps[walk->path.depth - 1].offset - member->offset;
	}
	for (u32 i = 0; i < walk->path.depth; i++)
		match->is_in_union |= walk->path.steps[i].record->kind == TYPE_UNION;
	if (match->leaf_count < MATCH_MAX_LEAVES)
		match->leaves[match->leaf_count++] = (struct leaf){
			member ? walk->path.steps[walk->path.depth - 1].record : NULL, member, leaf
		};
}

/* A match with one leaf or none, of a span that is just an offset and a width. */
struct known_match {
	struct type *type;
	u64 offset;
	u32 width;
	u8 match[offsetof(struct span_match, leaves[1])];
};

/* Where the match of @span is kept, or NULL. Each access asks for the same ones many times. */
static struct known_match *known_match_of(const struct type_span *span)
{
	struct type_source *source = span->type->source;

	if (!source || source->nesting || !type_is_record(span->type) || span->bits ||
	    span->inner || span->pointee || span_is_choice(span) || span->used || span->is_float ||
	    span->is_integer || span->is_indexed)
		return NULL;
	if (!source->known_matches)
		source->known_matches =
			arena_zeroed(&source->arena, KNOWN_MATCHES * sizeof(struct known_match));
	return &source->known_matches[hash_mix((uintptr_t)span->type,
					       span->offset << 8 ^ span->width) %
				      KNOWN_MATCHES];
}

void span_match(const struct type_span *span, struct span_match *match)
{
	struct known_match *known = known_match_of(span);

	if (known && known->type == span->type && known->offset == span->offset &&
	    known->width == span->width) {
		memcpy(match, known->match, sizeof(known->match));
		return;
	}
	memset(match, 0, offsetof(struct span_match, leaves));
	walk_span(span, match_leaf, match);
	if (known && match->leaf_count <= 1) {
		*known = (struct known_match){ span->type, span->offset, span->width };
		memcpy(known->match, match, sizeof(known->match));
	}
}

static bool holds_run(const struct member_path *path, u64 size)
{
	const struct member_step *last = &path->steps[path->depth - 1];
	const struct member *member = last->member;
	bool is_last = member == &last->record->members[last->record->member_count - 1];

	if (size && last->offset + size <= member->offset + member->size)
		return true;
	if (type_strip(member->type)->kind != TYPE_ARRAY)
		return false;
	if (is_last && last->record->is_open_ended)
		return true;
	/* Where the array leads its struct, the run may as well be over the whole of that. */
	return !size && (member->offset || member->size == last->record->size);
}

bool span_run_is_one_member(const struct type_span *span, u64 size)
{
	if (!type_is_record(span->type))
		return true;
	g_autoptr(GArray) paths = span_members(span);

	for (u32 i = 0; i < paths->len; i++) {
		if (!holds_run(&g_array_index(paths, struct member_path, i), size))
			return false;
	}
	return paths->len;
}

void span_enter_payload(struct type_span *span)
{
	if (span->type->language != LANGUAGE_CXX || !type_is_record(span->type) ||
	    span_is_choice(span))
		return;
	g_autoptr(GArray) paths = span_members(span);
	const struct member_path *path = (struct member_path *)paths->data;

	for (u32 i = paths->len ? path->depth : 0; i--;) {
		struct type *payload = type_element(path->steps[i].member->type);

		if (!path->steps[i].member->is_payload || !payload->size)
			continue;
		span->type = payload;
		span->offset = path->steps[i].offset % payload->size;
		return;
	}
}

bool span_in_object(struct type *type, u64 offset, u32 width, struct type_span *span)
{
	struct type *element = type_element(type);

	if (!element->size || (offset >= type_size(type) && !type_is_open_ended(type)))
		return false;
	if (type_strip(type)->kind == TYPE_ARRAY)
		offset %= element->size;
	*span = (struct type_span){ .type = element, .offset = offset, .width = width };
	return true;
}

/* A search among the values that hold one byte, from the outside in. */
struct search {
	struct type *inner; /* a type to find, or NULL to find an array */
	u64 inner_offset, stride;
	int steps_left;
};

static bool search_at(struct search *search, struct type *type, u64 offset)
{
	struct type *element = type_element(type);

	if (--search->steps_left < 0)
		return false;
	if (type_strip(type)->kind == TYPE_ARRAY && element->size) {
		if (!search->inner && search->stride % element->size == 0)
			return true;
		offset %= element->size;
	}
	if (search->inner && offset == search->inner_offset && type_same(element, search->inner))
		return true;
	if (!type_is_record(element))
		return false;

	size_t count;
	const struct member *members = type_members(element, &count);

	for (size_t i = first_member_at(element, members, count, offset);
	     i < count && members[i].offset <= offset; i++) {
		if (member_reaches(element, &members[i], offset) &&
		    search_at(search, members[i].type, offset - members[i].offset))
			return true;
	}
	return false;
}

bool type_embeds(struct type *outer, u64 offset, struct type *inner, u64 inner_offset)
{
	return search_at(&(struct search){ inner, inner_offset, .steps_left = MAX_STEPS }, outer,
			 offset);
}

bool type_has_array_at(struct type *type, u64 offset, u64 stride)
{
	return search_at(&(struct search){ .stride = stride, .steps_left = MAX_STEPS }, type,
			 offset);
}

struct type *span_erased_pointee(const struct type_span *span)
{
	if (span->type->language != LANGUAGE_RUST || !type_is_record(span->type))
		return NULL;
	g_autoptr(GArray) paths = span_members(span);
	const struct member_path *path = (struct member_path *)paths->data;

	for (u32 i = paths->len == 1 ? path->depth : 0; i--;) {
		if (path->steps[i].record->erased)
			return type_strip(path->steps[i].record->erased);
	}
	return NULL;
}

struct type *span_pointee(const struct type_span *span)
{
	struct span_match match;

	span_match(span, &match);

	struct type *pointee = match.fit == FIT_EXACT && match.leaf_count == 1
				       ? type_pointee(match.leaves->type)
				       : NULL;

	return pointee && pointee->kind != TYPE_VOID ? span_erased_pointee(span) ?: pointee : NULL;
}
