// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/flow/kernel.h"

/*
 * For pfn_to_page(pfn)->mapping, clang adds the member's offset to the constant address of the
 * array of pages. So much is taken off a constant before it is compared with that address.
 */
#define MAX_FOLDED_OFFSET 4096

static struct type *find_struct(const struct code *code, const char *tag)
{
	struct type *type = code->debug->ops->local_struct(code->debug, tag);

	return type && type_size(type) ? type_complete(type) : NULL;
}

/*
 * Neither of these leaves a variable, since one is inline assembly and the other arithmetic on a
 * constant:
 *
 *	current->pid
 *	(vmemmap + pfn)->flags
 */
void kernel_claim_bases(struct inference *inference)
{
	const struct code *code = inference->code;

	for (u32 i = 0; i < inference->graph->count; i++) {
		const struct node *node = &inference->graph->nodes[i];
		bool is_current = i == NODE_CURRENT;

		if (!inference->facts[i].is_needed ||
		    (!is_current && i != NODE_PAGE_ARRAY &&
		     (node->kind != NODE_LARGE ||
		      !code->arch->is_page_array(node->number & -MAX_FOLDED_OFFSET))))
			continue;
		struct type *type = find_struct(code, is_current ? "task_struct" : "page");
		struct claim_source source =
			source_at(code->entry, ORIGIN_KERNEL, STRENGTH_DEFINITION,
				  is_current ? VIA_CURRENT : VIA_PAGE_ARRAY);

		source.name = is_current ? "current" : NULL;
		if (type)
			claim_add(inference, value_of(i),
				  (struct pointer){ type, (u64)node->number % type->size }, source);
	}
}

/*
 * A tail page holds the address of its head page plus one, in an unsigned long:
 *
 *	if (page->compound_head & 1)
 *		page = (struct page *)(page->compound_head - 1);
 */
bool kernel_tagged_pointer(const struct candidate *holder, struct pointer *pointer)
{
	const struct span_match *match = &holder->match;

	for (u32 i = 0;
	     holder->span.offset == sizeof(u64) && match->is_in_union && i < match->leaf_count;
	     i++) {
		if (!g_strcmp0(match->leaves[i].member->name, "compound_head")) {
			*pointer = (struct pointer){ holder->span.type, 1 };
			return true;
		}
	}
	return false;
}

static bool is_loaded_from(struct inference *inference, struct value value, const char *tag,
			   const char *member)
{
	const struct node *node = &inference->graph->nodes[value.node];
	struct candidates candidates;

	if (node->kind == NODE_NARROW)
		node = &inference->graph->nodes[node->a.node];
	if (node->kind != NODE_LOAD)
		return false;
	const struct candidate *holder =
		choose_access(&candidates, inference, node->a, node->at, node->width);
	const struct leaf *leaf = holder ? holder->match.leaves : NULL;

	return leaf && leaf->member && !g_strcmp0(leaf->member->name, member) &&
	       !g_strcmp0(leaf->record->name, tag);
}

bool kernel_is_canary(struct inference *inference, struct value address)
{
	struct type *task = address.node == NODE_CURRENT && inference->code->debug
				    ? find_struct(inference->code, "task_struct")
				    : NULL;
	struct type_span span;
	struct span_match match;

	if (!task || !span_in_object(task, address.offset, sizeof(u64), &span))
		return false;
	span_match(&span, &match);
	return match.leaf_count && match.leaves[0].member &&
	       !g_strcmp0(match.leaves[0].member->name, "stack_canary");
}

/*
 * The shared info lies after a packet's data, and only a macro's cast gives its type:
 *
 *	#define skb_shinfo(skb) ((struct skb_shared_info *)((skb)->head + (skb)->end))
 */
bool kernel_sum(struct inference *inference, const struct node *sum, struct pointer *pointer)
{
	bool is_swapped = inference->graph->nodes[sum->a.node].root == NODE_ZERO;

	if (!is_loaded_from(inference, is_swapped ? sum->a : sum->b, "sk_buff", "end") ||
	    !is_loaded_from(inference, is_swapped ? sum->b : sum->a, "sk_buff", "head"))
		return false;
	*pointer = (struct pointer){ find_struct(inference->code, "skb_shared_info") };
	return pointer->type;
}
