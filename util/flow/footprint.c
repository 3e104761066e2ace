// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * container_of without local variables. BTF names no struct that a function casts to, and its one
 * unit is the whole kernel, where many structs hold a struct sock or a mutex. Few of them, though,
 * have a member for every access that the function makes through the pointer.
 */
#include "util/flow/footprint.h"

#define MAX_STEPS 8192
#define MAX_ACCESSES 48
/*
 * The function's name may pick among this many structs. Among the hundreds that hold a list_head, a
 * match would be luck.
 */
#define MAX_RIVALS 16

/*
 * The footprint of a pointer is the offset and width of every access through it. This keeps the
 * answer that it led to.
 */
struct footprint {
	struct type *inner;
	s64 start;	      /* of @inner, from the node */
	struct pointer outer; /* what the node points into; no type if that is not settled */
	struct footprint *next;
};

struct extent {
	s64 offset; /* from the start of the inner type */
	u32 width;
};

struct search {
	struct debug_info *debug;
	struct extent accesses[MAX_ACCESSES];
	u32 count;
	s64 lowest, highest;
	GStrv function_words;
	int steps_left;
	/* Those that fit, and of them those that are named after the function. */
	struct tally {
		struct container last;
		u32 count;
	} fitting, kindred;
};

static void add_access(struct search *search, s64 offset, u32 width)
{
	search->lowest = MIN(search->lowest, offset);
	search->highest = MAX(search->highest, offset);
	for (u32 i = 0; i < search->count; i++) {
		if (search->accesses[i].offset == offset && search->accesses[i].width == width)
			return;
	}
	if (search->count < MAX_ACCESSES)
		search->accesses[search->count++] = (struct extent){ offset, width };
}

static void collect_accesses(struct search *search, const struct inference *inference, u32 node,
			     s64 start)
{
	for (u32 at = 0; at < inference->code->count; at++) {
		const struct insn *insn = &inference->code->insns[at];
		struct value address = inference->ssa->steps[at].addresses[0];

		if (insn->mem_count && address.node == node && insn->mem->width &&
		    !insn->mem->is_repeated)
			add_access(search, address.offset - start,
				   insn->mem->width >> insn->mem->is_pair);
	}
}

static bool has_members_for_all(const struct search *search, struct container outer)
{
	for (u32 i = 0; i < search->count; i++) {
		struct type_span span = { outer.type, outer.offset + search->accesses[i].offset,
					  .width = search->accesses[i].width };
		struct span_match match;

		span_match(&span, &match);
		/*
		 * Each access must start at a member, unless it tests a byte of flags or is in a
		 * buffer.
		 */
		if (match.fit < (span.width == 1 || match.is_in_buffer ? FIT_PART : FIT_SEVERAL))
			return false;
	}
	return true;
}

/*
 * The kernel's functions and structs are named after their subsystem. If several structs fit, the
 * one whose first word is in the function's name is taken: struct tcp_sock for
 *
 *	void tcp_enter_loss(struct sock *sk) { tcp_sk(sk)->snd_cwnd_cnt = 0; }
 */
static bool is_kindred(const struct search *search, const struct type *type)
{
	g_autofree char *prefix =
		type->name ? g_strndup(type->name, strcspn(type->name, "_")) : NULL;

	return prefix && *prefix &&
	       g_strv_contains((const char *const *)search->function_words, prefix);
}

static void count_in(struct tally *tally, struct container outer)
{
	*tally = (struct tally){ outer, tally->count + 1 };
}

/* Try the smallest structs around @type, which has the inner one at @position, that are enough. */
static void search_around(struct search *search, struct type *type, u64 position)
{
	const GArray *containers = search->debug->ops->containers(search->debug, type);

	for (u32 i = 0; containers && i < containers->len; i++) {
		struct container outer = g_array_index(containers, struct container, i);

		if (--search->steps_left <= 0 || search->fitting.count > MAX_RIVALS)
			return;
		if (!outer.type)
			continue;
		outer.offset += position;
		if ((s64)outer.offset + search->lowest < 0 ||
		    outer.offset + search->highest >= outer.type->size || !outer.type->name) {
			search_around(search, outer.type, outer.offset);
		} else if (has_members_for_all(search, outer)) {
			count_in(&search->fitting, outer);
			if (is_kindred(search, outer.type))
				count_in(&search->kindred, outer);
		}
	}
}

static void settle(struct footprint *footprint, const struct inference *inference, u32 node)
{
	const struct code *code = inference->code;
	const struct symbol *function = image_symbol_at(code->image, code->info->entry);
	g_auto(GStrv) words = g_strsplit_set(function ? function->name : "", "_.", -1);
	struct search search = { code->debug, .function_words = words, .steps_left = MAX_STEPS };

	collect_accesses(&search, inference, node, footprint->start);
	search_around(&search, footprint->inner, 0);

	const struct tally *tally = search.fitting.count == 1 ? &search.fitting : &search.kindred;

	if (search.steps_left > 0 && search.fitting.count <= MAX_RIVALS && tally->count == 1)
		footprint->outer =
			(struct pointer){ tally->last.type, tally->last.offset - footprint->start };
}

static const struct footprint *footprint_of(struct inference *inference, u32 node,
					    struct type *inner, s64 start)
{
	struct footprint **footprints = &inference->facts[node].footprints, *footprint;

	for (footprint = *footprints; footprint; footprint = footprint->next) {
		if (footprint->inner == inner && footprint->start == start)
			return footprint;
	}
	footprint = arena_new(inference->code->arena, struct footprint);
	*footprint = (struct footprint){ inner, start, .next = *footprints };
	*footprints = footprint;
	settle(footprint, inference, node);
	return footprint;
}

/*
 * A struct that ends in an array of one counts as open-ended, since old code allocates more. In the
 * kernel such an array is mostly a bitmap of one word, and what follows it belongs to a struct
 * around:
 *
 *	typedef struct { unsigned long bits[1]; } nodemask_t;
 */
bool candidate_overruns(const struct candidate *candidate)
{
	const struct type_span *span = &candidate->span;

	return candidate->placement == PLACED_INSIDE && type_is_record(span->type) &&
	       span->offset >= span->type->size && !span->is_indexed &&
	       !span->type->ends_in_empty_array;
}

bool candidate_find_by_footprint(struct candidate *candidate, struct inference *inference,
				 struct value address, u32 width)
{
	const struct footprint *footprint =
		footprint_of(inference, address.node, type_element(candidate->pointer.type),
			     address.offset - candidate->pointer.offset);
	struct candidate found = { .pointer = footprint->outer,
				   .source = candidate->source,
				   .rank = candidate->rank };

	if (!found.pointer.type)
		return false;
	found.pointer.offset += address.offset;
	found.pointer.stride = candidate->pointer.stride;
	candidate_place(&found, width);
	if (found.placement != PLACED_INSIDE || found.match.fit == FIT_NONE)
		return false;
	found.source.via = VIA_CONTAINER;
	found.source.name = NULL;
	*candidate = found;
	return true;
}
