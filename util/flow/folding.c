// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * These two have the same code, and the debug info of the one that is kept types it:
 *
 *	struct invoice *older(struct invoice *i) { return i->older; }
 *	struct sprite *behind(struct sprite *s) { return s->behind; }
 *
 * Nothing in a sample says which was called. An answer stands only if its address leads from what
 * is the same in both: a global, or a parameter that has one type.
 */
#include "util/flow/folding.h"

/* Whether @node is a parameter, and no claim on it leads to a type that the functions differ in. */
static bool is_undisputed_parameter(const struct inference *inference, u32 node)
{
	const GPtrArray *disputed = inference->code->info->disputed_types;
	bool is_parameter = false;

	for (const struct claim *claim = inference->facts[node].claims; claim;
	     claim = claim->next) {
		struct type *type = type_element(claim->pointer.type);

		for (int i = 0; i < TYPE_MAX_DEPTH && type->kind == TYPE_POINTER; i++)
			type = type_element(type_pointee(type));
		for (u32 i = 0; i < disputed->len; i++) {
			if (type_same(disputed->pdata[i], type))
				return false;
		}
		is_parameter |= claim->sources->via == VIA_PARAMETER;
	}
	return is_parameter;
}

bool folding_leaves_in_doubt(const struct inference *inference, struct value address)
{
	const struct node *nodes = inference->graph->nodes;
	enum folding folding = inference->code->info->folding;
	u32 root = nodes[address.node].root;

	if (folding == FOLDED_HARMLESSLY)
		return false;
	/* In a->b->c, every type follows from that of a. */
	while (nodes[root].kind == NODE_LOAD && nodes[nodes[root].a.node].root < root)
		root = nodes[nodes[root].a.node].root;
	if (root == NODE_FRAME)
		return folding == FOLDED_WITH_OTHER_VARIABLES;
	if (root < NODE_FIXED_COUNT || nodes[root].kind == NODE_IMPORT ||
	    nodes[root].kind == NODE_THREAD_LOCAL)
		return false;
	return folding == FOLDED_WITH_OTHER_VARIABLES || !is_undisputed_parameter(inference, root);
}
