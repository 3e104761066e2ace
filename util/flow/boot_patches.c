// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/flow/boot_patches.h"
#include "util/kernel/kernel.h"

/*
 * A call through pv_ops does not count: it reads its target in the file, but boot makes it direct.
 */
static bool accesses_data(const struct insn *insn)
{
	return insn->mem_count && !insn->mem[0].is_stack && insn->control == CONTROL_NEXT;
}

/*
 * In an x86 kernel with paravirtualisation, this is a call through pv_ops in the file, and sti once
 * the kernel has booted on real hardware:
 *
 *	local_irq_enable();
 *
 * The function that the slot starts out with shows which operation it is.
 */
static bool calls_unmasking(const struct code *code, const struct insn *insn)
{
	const struct mem_operand *slot = insn->mem;
	struct image_word word = { .value = insn->target };

	if (insn->control != CONTROL_CALL)
		return false;
	if (!insn->target &&
	    (!insn->mem_count || slot->base != REG_NONE || slot->index != REG_NONE ||
	     slot->is_stack || !image_read_word(code->image, slot->disp, &word)))
		return false;
	const struct symbol *callee = image_symbol_at(code->image, word.value);

	return callee && code->arch->special_symbol(callee->name).role == ROLE_INTERRUPTS_ON;
}

/* The instructions of a patch, taken together. */
struct replacement {
	bool unmasks, unmasks_after_next, accesses, repeats;
};

static struct replacement read_replacement(const struct code *code, const struct hidden_edge *patch)
{
	struct replacement replacement = { 0 };
	struct insn insn;
	size_t size;
	const u8 *bytes = image_bytes(code->image, patch->target, &size);

	size = MIN(size, patch->target_size);
	for (size_t at = 0; at < size; at += insn.length) {
		code->arch->lower(code->decoder, bytes + at, size - at, patch->target + at, &insn);
		replacement.unmasks |= insn.flags & INSN_INTERRUPTS_ON;
		/*
		 * sti takes effect one instruction late. If the patch is shorter than its place,
		 * that instruction is a no-op that fills the rest. If not, it is the one after the
		 * place.
		 */
		replacement.unmasks_after_next = insn.flags & INSN_INTERRUPTS_LATE &&
						 patch->start + at + insn.length == patch->end;
		replacement.accesses |= accesses_data(&insn);
		replacement.repeats |= accesses_data(&insn) && insn.mem[0].is_repeated;
	}
	return replacement;
}

/*
 * The recording does not say which alternative the CPU got, so an instruction has the traits of
 * all. In copy_to_user(), this is an access in the file, but a call on a CPU without fast string
 * copies:
 *
 *	ALTERNATIVE("rep movsb", "call rep_movs_alternative", ALT_NOT(X86_FEATURE_FSRM))
 */
static void add_patch(const struct code *code, const struct hidden_edge *patch, u8 *traits)
{
	struct replacement replacement = read_replacement(code, patch);
	u32 first = code_index_from(code, patch->start), end = code_index_from(code, patch->end);
	bool accesses = false;

	for (u32 at = first; at < end; at++)
		accesses |= accesses_data(&code->insns[at]);
	for (u32 at = first; at < end; at++) {
		if (replacement.unmasks)
			traits[at] |= BOOT_PATCH_UNMASKS;
		if (replacement.accesses != accesses)
			traits[at] |= BOOT_PATCH_OTHER_ACCESS;
		if (replacement.repeats && !accesses)
			traits[at] |= BOOT_PATCH_REPEATS;
	}
	if (replacement.unmasks_after_next && end < code->count)
		traits[end] |= BOOT_PATCH_UNMASKS;
}

const u8 *boot_patch_traits(const struct code *code)
{
	u8 *traits = code_new_array(code, u8, code->count);

	if (!code->is_kernel)
		return traits;
	g_autoptr(GArray) patches = g_array_new(FALSE, FALSE, sizeof(struct hidden_edge));

	for (u32 at = 0; at < code->count; at++) {
		const struct insn *insn = &code->insns[at];

		if (insn->flags & INSN_INTERRUPTS_ON || calls_unmasking(code, insn) ||
		    (at && insn[-1].flags & INSN_INTERRUPTS_LATE))
			traits[at] = BOOT_PATCH_UNMASKS;
	}
	for (u32 i = 0; i < code->info->ranges->len; i++) {
		const struct code_range *range =
			&g_array_index(code->info->ranges, struct code_range, i);

		image_patches(code->image, range->start, range->end, patches);
	}
	for (u32 i = 0; i < patches->len; i++)
		add_patch(code, &g_array_index(patches, struct hidden_edge, i), traits);
	return traits;
}
