// SPDX-License-Identifier: GPL-2.0-or-later
/* Hand each instruction to the file that knows its group. */
#include "arch/arm64/lower.h"

void arm64_lower_undecoded(u32 word, struct insn *insn)
{
	insn->flags |= INSN_UNDECODED | INSN_SETS_FLAGS;
	emit_clobber(insn, reg_or_zero(word, RD), 8);
}

void arm64_lower(struct decoder *decoder, const u8 *code, size_t size, u64 address,
		 struct insn *insn)
{
	u32 word;

	insn_start(insn, address);
	insn->length = MIN(size, sizeof(word));
	if (size < sizeof(word)) {
		insn->flags = INSN_UNDECODED;
		return;
	}
	memcpy(&word, code, sizeof(word));
	word = GUINT32_FROM_LE(word);

	u32 group = field(word, 28, 25);

	if ((group & 5) == 4)
		arm64_lower_memory(word, insn);
	else if ((group & 7) == 5)
		arm64_lower_data_register(word, insn);
	else if ((group & 14) == 8)
		arm64_lower_data_immediate(word, insn);
	else if ((group & 14) == 10)
		arm64_lower_control(word, insn);
	else if ((group & 7) == 7)
		arm64_lower_simd(word, insn);
	else if (group == 2)
		arm64_lower_sve(word, insn);
	else if (!group && bit(word, 31))
		arm64_lower_sme(word, insn);
	else if (!field(word, 31, 16)) /* udf */
		insn->control = CONTROL_TRAP;
	else
		arm64_lower_undecoded(word, insn);
}
