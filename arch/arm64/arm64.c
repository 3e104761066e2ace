// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/arm64/arm64.h"

#include <elf.h>

#include "arch/common.h"
#include "arch/decoder.h"

#define DWARF_V0 64
#define THREAD_CONTROL_BYTES 16

static u8 reg_from_dwarf(u64 number)
{
	if (number <= SP)
		return number;
	return number - DWARF_V0 < 32 ? REG_VECTOR + number - DWARF_V0 : REG_NONE;
}

static int perf_reg(u8 reg)
{
	return reg <= SP ? reg : -1;
}

static struct decoder *arm64_decoder_create(void)
{
	return decoder_create(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, false);
}

static char *format(struct decoder *decoder, const u8 *code, size_t size, u64 address)
{
	return decoder_format(decoder, code, MIN(size, 4), address);
}

static s64 tls_block_offset(u64 size, u64 alignment)
{
	return align_to(THREAD_CONTROL_BYTES, alignment);
}

/* It is a global in user space, and in the kernel that or a member of the running task. */
static bool is_canary(enum segment segment, s64 offset)
{
	return false;
}

#define FIRST(count) (BIT(count) - 1)

static const struct unwinding unwinding = {
	.kept_regs = FIRST(30) & ~FIRST(19),
	.link_reg = LR,
	.perf_pc = 32,
	.plt_head_size = 32,
	.stub_tail = 16, /* adrp, ldr, add, perhaps autia1716, and br */
	.shortest_call = 4,
	.longest_call = 4,
	.address_bits = { 52, 48, 47, 42, 39 },
};

const struct arch arch_arm64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.instruction_size = 4,
	.linking = &arm64_linking,
	.patching = &arm64_patching,
	.unwinding = &unwinding,
	.stack_pointer = SP,
	/* x0 to x18 and the link register; a callee keeps the low halves of v8 to v15. */
	.argument_regs = FIRST(8) | BIT(X8) | FIRST(8) << REG_VECTOR,
	.result_regs = FIRST(2) | FIRST(4) << REG_VECTOR,
	.all_regs = FIRST(29) | FIRST(16) << REG_VECTOR,
	.go_argument_regs = FIRST(16) | BIT(26),
	.go_barrier_regs = BIT(25),
	.result_reg = X0,
	.exception_reg = X0,
	.reg_from_dwarf = reg_from_dwarf,
	.perf_reg = perf_reg,
	.perf_regs_mask = FIRST(33), /* x0 to x30, sp and pc */
	.decoder_create = arm64_decoder_create,
	.decoder_destroy = decoder_destroy,
	.lower = arm64_lower,
	.lower_lanes = arm64_lower_lanes,
	.scan_references = arm64_scan_references,
	.format = format,
	.place_result = arm64_place_result,
	.place_argument = arm64_place_argument,
	.tls_block_offset = tls_block_offset,
	.is_canary = is_canary,
	.special_symbol = common_special_symbol,
	.is_page_array = arm64_is_page_array,
};
