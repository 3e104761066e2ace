// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * clang splits a coroutine into a ramp, which allocates a frame and saves the arguments in it, and
 * a body, which is given that frame at each resumption:
 *
 *	Task watch(Order *order) { for (;;) co_yield order->quantity; }
 *
 * The frame's members have no types, and the body has no place for `order`. But each member holds
 * one variable for life, so it has the type of what the ramp or the body stores there.
 */
#include "util/flow/coroutine.h"

#include "util/flow/derive.h"
#include "util/ssa/abi.h"

const struct symbol *coroutine_ramp(struct image *image, const struct symbol *symbol)
{
	if (!g_str_has_suffix(symbol->name, ".resume"))
		return NULL;
	g_autofree char *name = g_strndup(symbol->name, strlen(symbol->name) - strlen(".resume"));
	const struct symbol *ramp = image_symbol_named(image, name);

	return ramp && !image_shares_name(image, symbol) ? ramp : NULL;
}

static struct saved_pointer *saved_at(GArray *saved, s64 offset)
{
	for (u32 i = 0; i < saved->len; i++) {
		if (g_array_index(saved, struct saved_pointer, i).offset == offset)
			return &g_array_index(saved, struct saved_pointer, i);
	}
	return NULL;
}

/* Note what the pointers that are stored in @frame point to. Stores that disagree leave no type. */
static void note_stores(struct inference *inference, u32 frame, GArray *saved)
{
	const GArray *transfers = inference->ssa->transfers;
	struct candidates candidates;

	for (u32 i = 0; i < transfers->len; i++) {
		const struct transfer *store = &g_array_index(transfers, struct transfer, i);

		if (!store->is_store || store->address.node != frame)
			continue;
		/* Only what leads to an address has been worked out so far. */
		derive_node(inference, store->value.node);

		const struct candidate *chosen =
			choose_pointer(&candidates, inference, store->value, store->at);

		if (!chosen || chosen->rank < RANK_EARLIER || chosen->pointer.offset ||
		    chosen->pointer.is_vtable)
			continue;
		struct saved_pointer *known = saved_at(saved, store->address.offset);
		struct saved_pointer found = { store->address.offset, chosen->pointer.type,
					       chosen->source.name };

		if (!known)
			g_array_append_val(saved, found);
		else if (known->pointee && !type_same(known->pointee, found.pointee))
			known->pointee = NULL;
	}
}

/*
 * The first word of a frame is the address of its body, so that store shows which value the frame
 * is.
 */
void coroutine_read_ramp(struct inference *inference, const struct symbol *body, GArray *saved)
{
	const GArray *transfers = inference->ssa->transfers;
	u64 address;

	for (u32 i = 0; i < transfers->len; i++) {
		const struct transfer *store = &g_array_index(transfers, struct transfer, i);

		if (store->is_store && !store->address.offset &&
		    graph_number(inference->graph, store->value, &address) &&
		    address == body->address)
			note_stores(inference, store->address.node, saved);
	}
}

void coroutine_claim_saved(struct inference *inference)
{
	const GArray *transfers = inference->ssa->transfers;
	GArray *saved = inference->code->saved_pointers;

	if (!saved)
		return;
	u32 frame = inference->ssa->entry[abi_first_argument(inference->code->arch)].node;

	note_stores(inference, frame, saved);
	for (u32 i = 0; i < transfers->len; i++) {
		const struct transfer *load = &g_array_index(transfers, struct transfer, i);
		const struct saved_pointer *known = !load->is_store && load->address.node == frame
							    ? saved_at(saved, load->address.offset)
							    : NULL;
		struct claim_source source =
			source_at(load->at, ORIGIN_COROUTINE, STRENGTH_DEFINITION, VIA_VARIABLE);

		if (!known || !known->pointee)
			continue;
		source.name = known->name;
		claim_add(inference, load->value, (struct pointer){ known->pointee }, source);
	}
}
