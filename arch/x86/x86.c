// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/x86/x86.h"

#include <elf.h>

#include "arch/common.h"
#include "arch/decoder.h"
#include "arch/x86/apx.h"
#include "arch/x86/memo.h"
#include "arch/x86/vector.h"

enum {
	DWARF_XMM0 = 17,
	DWARF_XMM16 = 67,
	DWARF_R16 = 130,
	PERF_R8 = 16,
};

static u8 reg_from_dwarf(u64 number)
{
	if (number <= R15)
		return number;
	if (number - DWARF_XMM0 < 16)
		return REG_VECTOR + number - DWARF_XMM0;
	if (number - DWARF_XMM16 < 16)
		return REG_VECTOR + 16 + number - DWARF_XMM16;
	if (number - DWARF_R16 < 16)
		return R16 + number - DWARF_R16;
	return REG_NONE;
}

static int perf_reg(u8 reg)
{
	static const u8 perf_order[] = {
		[RAX] = 0, [RBX] = 1, [RCX] = 2, [RDX] = 3,
		[RSI] = 4, [RDI] = 5, [RBP] = 6, [RSP] = 7,
	};

	if (reg < R8)
		return perf_order[reg];
	return reg <= R15 ? PERF_R8 + reg - R8 : -1;
}

static struct decoder *x86_decoder_create(void)
{
	static gsize warmed_up;
	struct decoder *decoder = decoder_create(CS_ARCH_X86, CS_MODE_64, true);

	decoder->memo = memo_create();
	cs_option(decoder->text, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	/* Capstone 4 sorts a global table on first use, without a lock. */
	if (g_once_init_enter(&warmed_up)) {
		static const u8 add[] = { 0x04, 0x01 };
		struct insn insn;

		x86_lower(decoder, add, sizeof(add), 0, &insn);
		g_free(decoder_format(decoder, add, sizeof(add), 0));
		g_once_init_leave(&warmed_up, 1);
	}
	return decoder;
}

static char *format(struct decoder *decoder, const u8 *code, size_t size, u64 address)
{
	struct insn insn;
	struct apx apx;

	x86_lower(decoder, code, size, address, &insn);
	if (apx_rewrite(&apx, code, insn.length)) {
		g_autofree char *older =
			decoder_text(decoder, apx.code, apx.size, address + apx.extra_length);

		if (older)
			return apx_text(&apx, older);
	}
	return decoder_format(decoder, code, insn.length, address);
}

/* The block ends at the thread pointer. */
static s64 tls_block_offset(u64 size, u64 alignment)
{
	return -align_to(size, alignment);
}

#define INTEGER_ARGUMENTS (BIT(RDI) | BIT(RSI) | BIT(RDX) | BIT(RCX) | BIT(R8) | BIT(R9))
#define VECTORS(count) ((BIT(count) - 1) << REG_VECTOR)

static const struct unwinding unwinding = {
	.kept_regs = BIT(RBX) | BIT(RBP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15),
	.link_reg = REG_NONE,
	.perf_pc = 8,
	.plt_head_size = 16,
	.shortest_call = 2,
	.longest_call = 7, /* without prefixes, it is still a call */
	.address_bits = { 64 },
};

const struct arch arch_x86 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.linking = &x86_linking,
	.patching = &x86_patching,
	.unwinding = &unwinding,
	.stack_pointer = RSP,
	.entry_stack_bytes = 8,
	.argument_regs = INTEGER_ARGUMENTS | VECTORS(8),
	.result_regs = BIT(RAX) | BIT(RDX) | VECTORS(2),
	.all_regs = ((BIT(R16) - 1) & ~(BIT(RSP) | BIT(RBP))) | VECTORS(16),
	.go_argument_regs = INTEGER_ARGUMENTS | BIT(RAX) | BIT(RBX) | BIT(R10) | BIT(R11),
	.go_barrier_regs = BIT(R11),
	.ms_argument_regs = BIT(RCX) | BIT(RDX) | BIT(R8) | BIT(R9),
	.result_reg = RAX,
	.exception_reg = RAX,
	.returns_result_address = true,
	.reg_from_dwarf = reg_from_dwarf,
	.perf_reg = perf_reg,
	/* ax to sp, ip and flags; r8 to r15. The kernel refuses most segment registers between. */
	.perf_regs_mask = 0x3ff | 0xff << PERF_R8,
	.watchpoint_is_late = true,
	.decoder_create = x86_decoder_create,
	.decoder_destroy = decoder_destroy,
	.lower = x86_lower,
	.lower_lanes = x86_lower_lanes,
	.scan_references = x86_scan_references,
	.format = format,
	.place_result = x86_place_result,
	.place_argument = x86_place_argument,
	.tls_block_offset = tls_block_offset,
	.is_canary = x86_is_canary,
	.special_symbol = x86_special_symbol,
	.is_page_array = x86_is_page_array,
};
