// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/ssa/linkage.h"

/* The global that @address is in, although an index or the per-CPU base may have been added. */
static bool global_address(const struct graph *graph, struct value address, u64 *number)
{
	const struct node *node = &graph->nodes[address.node];

	if (node->kind == NODE_SUM)
		address.node =
			node->b.node == NODE_IMAGE && node->number == 1 ? NODE_IMAGE : node->a.node;
	if (address.node == NODE_PERCPU) {
		*number = address.offset;
		return true;
	}
	return address.node == NODE_IMAGE && graph_number(graph, address, number);
}

static enum symbol_role role_at(const struct graph *graph, struct value address)
{
	const struct code *code = graph->code;
	const char *name = graph->nodes[address.node].symbol;
	u64 number;

	if (global_address(graph, address, &number)) {
		const struct symbol *symbol = image_symbol_at(code->image, number);

		name = symbol ? symbol->name : NULL;
	}
	return name ? code->arch->special_symbol(name).role : ROLE_NONE;
}

bool linkage_is_canary(const struct graph *graph, struct value address)
{
	if (address.node >= NODE_THREAD && address.node <= NODE_CURRENT &&
	    graph->code->arch->is_canary(SEGMENT_THREAD + address.node - NODE_THREAD,
					 address.offset))
		return true;
	return role_at(graph, address) == ROLE_CANARY;
}

static bool read_got(const struct graph *graph, struct value address, struct image_word *word)
{
	struct image *image = graph->code->image;
	u64 number;

	if (address.node != NODE_IMAGE || !graph_number(graph, address, &number))
		return false;
	const struct section *section = image_section_at(image, number);

	return section && g_str_has_prefix(section->name, ".got") &&
	       image_read_word(image, number, word);
}

static struct value thread_local(struct graph *graph, const struct image_word *word)
{
	return graph_add(graph, (struct node){ .kind = NODE_THREAD_LOCAL,
					       .number = word->is_import ? 0 : word->value,
					       .symbol = word->is_import ? word->symbol : NULL });
}

struct value linkage_load(struct graph *graph, struct value address)
{
	struct image_word word;

	/*
	 * Words such as __per_cpu_offset[cpu] and vmemmap_base are plain numbers to the debug info.
	 * Each kind gets a fixed node, so that what is added to it can be typed:
	 *
	 *	per_cpu(runqueues, cpu).nr_running
	 */
	if (graph->code->is_kernel) {
		enum symbol_role role = role_at(graph, address);

		if (role == ROLE_PERCPU_OFFSET || role == ROLE_PAGE_ARRAY)
			return value_of(role == ROLE_PAGE_ARRAY ? NODE_PAGE_ARRAY : NODE_PERCPU);
	} else if (value_equal(address, value_of(NODE_THREAD)) &&
		   graph->code->arch->tls_block_offset(sizeof(u64), 1) < 0) {
		/* Where thread-locals lie below the thread pointer, it points to itself. */
		return address;
	}
	if (!read_got(graph, address, &word))
		return value_of(NODE_UNTRACKED);
	if (word.kind == WORD_TLS_OFFSET)
		return thread_local(graph, &word);
	if (word.kind != WORD_ADDRESS)
		return value_of(NODE_UNTRACKED);
	if (word.is_import)
		return graph_add(graph,
				 (struct node){ .kind = NODE_IMPORT, .symbol = word.symbol });
	return graph_address(graph, word.value);
}

/*
 * In a shared library, `thread_local int depth; return depth;` calls __tls_get_addr(), or the
 * function in a TLS descriptor. Its argument is a GOT entry, whose relocation names the variable.
 */
struct value linkage_result(struct graph *graph, const struct call *call, const struct step *step)
{
	for (u8 reg = 0; !graph->code->is_kernel && reg < SSA_ARGUMENT_REGS; reg++) {
		struct value entry = step->registers[reg];
		const struct node *target = &graph->nodes[step->target.node];
		const char *name = call->callee ? call->callee->name : target->symbol;
		struct image_word word, offset;

		if (name ? !g_str_equal(name, "__tls_get_addr")
			 : target->kind != NODE_LOAD || !value_equal(target->a, entry))
			continue;
		if (!read_got(graph, entry, &word))
			continue;
		entry.offset += sizeof(u64);
		if (word.kind == WORD_TLS_MODULE && !word.symbol && read_got(graph, entry, &offset))
			word.value = offset.value;
		if (word.kind == WORD_TLS_MODULE || word.kind == WORD_TLS_DESCRIPTOR)
			return thread_local(graph, &word);
	}
	return value_of(NODE_UNTRACKED);
}
