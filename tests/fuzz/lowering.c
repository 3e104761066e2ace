// SPDX-License-Identifier: GPL-2.0-or-later
/* Any bytes as code of either architecture. */
#include "arch/arch.h"
#include "tests/support/insn_check.h"

#define MAX_BYTES 64

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void lower_all(const struct arch *arch, struct decoder *decoder, const u8 *code, size_t size)
{
	struct lane_insn lanes;
	struct insn insn;

	/* The end of the address space is where targets wrap around. */
	for (u64 address = -size; size; size -= insn.length) {
		arch->lower(decoder, code, size, address, &insn);
		g_assert_cmpstr(insn_fault(&insn, size), ==, NULL);
		arch->lower_lanes(code, &insn, &lanes);
		g_assert_cmpuint(lanes.count, <=, LANE_MAX_OPS);
		g_free(arch->format(decoder, code, size, address));
		code += insn.length;
		address += insn.length;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const char *const names[] = { "x86_64", "aarch64" };
	static struct decoder *decoders[G_N_ELEMENTS(names)];

	/* Instructions are lowered one by one, so a longer input would only be slower. */
	if (size > MAX_BYTES)
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const struct arch *arch = arch_for_name(names[i]);

		decoders[i] = decoders[i] ?: arch->decoder_create();
		lower_all(arch, decoders[i], data, size);
	}
	return 0;
}
