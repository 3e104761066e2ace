// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/calls/call_chain.h"

/* A direct call takes one of these sizes on every architecture that we decode. */
#define SHORTEST_CALL 4
#define LONGEST_CALL 5

struct chain_reader {
	struct code_points *points;
	GHashTable *callees; /* by the point of a call: the struct symbol that it calls, or NULL */
	const struct arch *arch;
	struct decoder *decoder;
	GArray *links;
};

struct link {
	struct image_place place;
	bool is_return;	 /* and @place is the last byte of the call; else the task stopped there */
	bool is_sampled; /* it is the sample's own address, whether or not that is mapped */
};

struct chain_reader *chain_reader_create(struct code_points *points)
{
	struct chain_reader *reader = g_new(struct chain_reader, 1);

	*reader = (struct chain_reader){
		.points = points,
		.callees = g_hash_table_new(NULL, NULL),
		.links = g_array_new(FALSE, FALSE, sizeof(struct link)),
	};
	return reader;
}

void chain_reader_destroy(struct chain_reader *reader)
{
	if (reader->decoder)
		reader->arch->decoder_destroy(reader->decoder);
	g_hash_table_unref(reader->callees);
	g_array_unref(reader->links);
	g_free(reader);
}

static bool find_links(const struct hit *hit, GArray *links)
{
	const struct profile_sample *sample = hit->sample;
	bool in_kernel = sample->mode == CPU_MODE_KERNEL, is_return = false;

	for (u32 i = 0; i < sample->callchain_length; i++) {
		u64 address = sample->callchain[i];
		struct link link = { .is_return = is_return, .is_sampled = address == sample->ip };

		if (address >= PERF_CONTEXT_MAX) {
			/* A guest's addresses mean nothing in the host's mappings. */
			if (address != PERF_CONTEXT_KERNEL && address != PERF_CONTEXT_USER)
				break;
			in_kernel = address == PERF_CONTEXT_KERNEL;
			is_return = false;
			continue;
		}
		if (!address) /* the outermost frame returns nowhere */
			continue;
		if (!machine_find_code(hit->machine, hit->pid, in_kernel, address - is_return,
				       &link.place)) {
			/* The kernel has code that no mapping describes, and an unwinder that knows
			 * it. */
			if (!in_kernel && is_return)
				return false;
			link.place = (struct image_place){ 0 };
		}
		g_array_append_val(links, link);
		is_return = true;
	}
	return true;
}

static const struct symbol *symbol_at(struct image *image, u64 address)
{
	return image ? image_symbol_at(image, address) : NULL;
}

/* The function that a direct call, whose last byte is at @place, goes to; or NULL. */
static const struct symbol *decode_callee(struct chain_reader *reader, struct image_place place)
{
	const struct arch *arch = arch_for_machine(image_machine(place.image));

	if (arch && !reader->decoder) {
		reader->arch = arch;
		reader->decoder = arch->decoder_create();
	}
	for (u32 length = SHORTEST_CALL; arch && arch == reader->arch && length <= LONGEST_CALL;
	     length++) {
		u64 start = place.address + 1 - length;
		size_t size;
		const u8 *code = image_bytes(place.image, start, &size);
		struct insn insn;

		if (!code || size < length)
			continue;
		arch->lower(reader->decoder, code, length, start, &insn);
		if (insn.control != CONTROL_CALL || insn.length != length || !insn.target)
			continue;
		const struct symbol *callee = image_symbol_at(place.image, insn.target);

		if (callee && callee->kind == SYMBOL_FUNCTION && callee->address == insn.target &&
		    !arch->special_symbol(callee->name).role)
			return callee;
	}
	return NULL;
}

static const struct symbol *callee_at(struct chain_reader *reader, struct image_place call)
{
	struct code_point *point = code_point_at(reader->points, call.image, call.address, NULL);
	const struct symbol *callee;

	if (!g_hash_table_lookup_extended(reader->callees, point, NULL, (void **)&callee)) {
		callee = decode_callee(reader, call);
		g_hash_table_insert(reader->callees, point, (void *)callee);
	}
	return callee;
}

/*
 * A function that sets up no frame, as most leaves do not, hides its caller from the chain, and a
 * tail call hides the function that made it. The next call in the chain still names that function.
 */
static void add_hidden_caller(struct chain_reader *reader, struct image_place inner,
			      struct image_place call, GPtrArray *calls)
{
	const struct symbol *seen = symbol_at(inner.image, inner.address);
	const struct symbol *callee = callee_at(reader, call);

	/* The second test is for "walk.cold", which is a part of "walk". */
	if (!callee || callee == seen ||
	    (seen && g_str_has_prefix(seen->name, callee->name) &&
	     seen->name[strlen(callee->name)] == '.'))
		return;
	g_ptr_array_add(calls, code_point_of_function(reader->points, call.image, callee));
}

static bool is_in_function(const struct link *link, const struct symbol *function)
{
	return link->is_sampled ||
	       (function && symbol_at(link->place.image, link->place.address) == function);
}

/*
 * The first link that is a caller of the sampled function, or -1 if that is not known. A late chain
 * may start in a callee, or anywhere at all once the function has returned. Here a sample of get()
 * can come with the chain of bump(), which never called it:
 *
 *	void work(struct cfg *c) { bump(c, get(c)); }
 */
static int find_first_caller(struct chain_reader *reader, const struct site *site, bool is_late)
{
	const struct symbol *function = symbol_at(site->image, site->sampled);
	const GArray *links = reader->links;

	if (!is_late)
		return links->len &&
		       is_in_function(&g_array_index(links, struct link, 0), function);
	for (guint i = 0; i < links->len; i++) {
		const struct link *link = &g_array_index(links, struct link, i);

		/* A callee without a frame hides the function, but not the call to it. */
		if (function && link->is_return && link->place.image == site->image &&
		    callee_at(reader, link->place) == function)
			return i;
		if (is_in_function(link, function))
			return i + 1;
	}
	return -1;
}

enum chain_state chain_reader_read(struct chain_reader *reader, const struct hit *hit, bool is_late,
				   GPtrArray *calls)
{
	bool is_whole = find_links(hit, g_array_set_size(reader->links, 0));
	struct image_place inner = { hit->site->image, hit->site->sampled };
	int first = find_first_caller(reader, hit->site, is_late);

	if (first < 0)
		return is_whole ? CHAIN_TOO_LATE : CHAIN_CUT;
	for (u32 i = first; i < reader->links->len; i++) {
		const struct link *link = &g_array_index(reader->links, struct link, i);

		if (link->is_return && link->place.image &&
		    image_kind(link->place.image) == IMAGE_USER)
			add_hidden_caller(reader, inner, link->place, calls);
		inner = link->place;
		g_ptr_array_add(calls,
				code_point_at(reader->points, inner.image, inner.address, NULL));
	}
	if (hit->sample->chain_end == CHAIN_END_OUT_OF_ROOM)
		return CHAIN_SHALLOW;
	if (hit->sample->chain_end == CHAIN_END_UNSURE)
		return CHAIN_UNSURE;
	return is_whole ? CHAIN_WHOLE : CHAIN_CUT;
}
