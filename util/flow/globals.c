// SPDX-License-Identifier: GPL-2.0-or-later
/* Global, thread-local and per-CPU variables, found by the final address of an access. */
#include "util/flow/candidates.h"

/*
 * Where per-CPU variables start at address 0, `%gs:8(%rax)` may be an element of the array at 8, or
 * a member of what a per-CPU pointer in rax points to:
 *
 *	this_cpu_inc(stats->packets);
 *
 * Below this offset it is taken for the latter.
 */
#define MIN_INDEXED_PERCPU 4096

/*
 * A module only declares the kernel's variables, so their types come from the kernel's debug info.
 */
static bool find_imported(const struct code *code, const struct symbol *import,
			  struct global *global)
{
	struct debug_info *kernel = code->kernel_debug;
	const struct symbol *symbol =
		kernel ? image_symbol_named(kernel->image, import->name) : NULL;

	if (!symbol || !kernel->ops->global(kernel, symbol, global))
		return false;
	global->address = import->address;
	return true;
}

static const struct global *global_of(struct inference *inference, const struct symbol *symbol)
{
	const struct code *code = inference->code;

	if (!inference->globals)
		inference->globals = g_hash_table_new(NULL, NULL);
	struct global *global = g_hash_table_lookup(inference->globals, symbol);

	if (!global) {
		global = arena_new(code->arena, struct global);
		if (!code->debug->ops->global(code->debug, symbol, global) &&
		    (symbol->kind != SYMBOL_IMPORT || !find_imported(code, symbol, global)))
			global->type = NULL;
		g_hash_table_insert(inference->globals, (void *)symbol, global);
	}
	return global->type ? global : NULL;
}

static void add(struct candidates *candidates, const struct global *global, u64 address, u64 stride,
		enum evidence via)
{
	struct claim_source source =
		source_at(candidates->at, ORIGIN_GLOBAL, STRENGTH_DEFINITION, via);
	struct pointer pointer = { type_strip(global->type), address - global->address, stride,
				   true };

	source.name = global->name;
	candidates_add(candidates, pointer, &source, RANK_OUTER_LOCATED, 0);
}

static void add_at(struct candidates *candidates, struct inference *inference, u64 address,
		   u64 stride, enum evidence via)
{
	struct image *image = inference->code->image;
	const struct symbol *symbol = image_symbol_at(image, address);
	const struct global *global = NULL;

	/*
	 * With table[i - 1], the constant is in the last bytes of whatever lies before the table.
	 */
	if (stride > 1 && (!symbol || address + stride >= symbol->address + symbol->size))
		symbol = image_symbol_at(image, address + stride) ?: symbol;
	if (symbol && symbol->kind != SYMBOL_FUNCTION && symbol->kind != SYMBOL_PLT)
		global = global_of(inference, symbol);
	if (global) {
		add(candidates, global, address, stride, via);
		return;
	}
	const struct section *section = image_section_at(image, address);
	/*
	 * gcc names the table that it makes of a switch CSWTCH.n, and _ZT starts the names of
	 * vtables and type_info. Read-only data without any symbol is a literal.
	 */
	bool is_compilers = symbol ? g_str_has_prefix(symbol->name, "CSWTCH.") ||
					     g_str_has_prefix(symbol->name, "_ZT")
				   : section && (!section->is_writable ||
						 g_str_has_prefix(section->name, ".got"));

	candidates->reason = is_compilers ? REASON_COMPILER_DATA : REASON_UNTYPED_GLOBAL;
}

static void add_thread_local(struct candidates *candidates, const struct code *code,
			     const char *name, u64 offset, u64 stride)
{
	struct global global;

	candidates->reason = REASON_UNTYPED_GLOBAL;
	if (code->debug->ops->thread_local &&
	    code->debug->ops->thread_local(code->debug, name, name ? 0 : offset, &global))
		add(candidates, &global, offset, stride, VIA_THREAD_LOCAL);
}

void candidates_add_global(struct candidates *candidates, struct inference *inference, u32 index,
			   s64 offset, u64 stride, bool is_percpu)
{
	const struct code *code = inference->code;
	const struct node *node = &inference->graph->nodes[index];
	struct symbol import = { node->symbol, .kind = SYMBOL_IMPORT };
	struct global global;
	u64 size, alignment;

	if (!code->debug)
		return;
	switch (node->kind) {
	case NODE_IMAGE:
		add_at(candidates, inference, code->info->entry + offset, stride,
		       is_percpu ? VIA_PERCPU : VIA_GLOBAL);
		break;
	case NODE_PERCPU:
		if (offset >= (stride ? MIN_INDEXED_PERCPU : 0))
			add_at(candidates, inference, offset, stride, VIA_PERCPU);
		break;
	case NODE_THREAD:
		/*
		 * An unscaled register beside the thread pointer may hold the variable's whole
		 * offset.
		 */
		if (stride == 1 || !image_tls_block(code->image, &size, &alignment))
			break;
		offset -= code->arch->tls_block_offset(size, alignment);
		if ((u64)offset < size)
			add_thread_local(candidates, code, NULL, offset, stride);
		break;
	case NODE_THREAD_LOCAL:
		add_thread_local(candidates, code, node->symbol, (u64)offset + node->number,
				 stride);
		break;
	default:
		candidates->reason = REASON_UNTYPED_GLOBAL;
		if (node->symbol && code->debug->ops->global(code->debug, &import, &global))
			add(candidates, &global, offset, stride, VIA_GLOBAL);
	}
}
