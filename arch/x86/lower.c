// SPDX-License-Identifier: GPL-2.0-or-later
/* Hand each instruction to the file that knows its kind. */
#include "arch/x86/lower.h"

#include "arch/decoder.h"
#include "arch/x86/apx.h"
#include "arch/x86/memo.h"

/* Take the first operand for a destination if it is a register, and memory for a source. */
static void lower_unknown(const struct general *general)
{
	general->insn->flags |= INSN_UNDECODED | INSN_SETS_FLAGS;
	for (int i = 0; i < general->count && !general->insn->mem_count; i++) {
		if (general->operands[i].kind == OPERAND_MEMORY)
			operand_access(general, &general->operands[i], MEM_LOAD, REG_NONE)->width =
				0;
	}
	emit_clobber(general->insn, general->operands[0].reg, 8);
}

static bool decode_general(struct decoder *decoder, const u8 *code, size_t size,
			   struct general *general)
{
	const u8 *rest = code;
	u64 address = general->insn->address;

	if (memo_find(decoder->memo, code, general))
		return true;
	size = MIN(size, X86_MAX_LENGTH);
	if (!cs_disasm_iter(decoder->operands, &rest, &size, &address, decoder->decoded))
		return false;
	general->insn->length = rest - code;
	general_read(general, decoder->decoded);
	memo_add(decoder->memo, code, decoder->decoded, general);
	return true;
}

static bool lower_general(struct decoder *decoder, const u8 *code, size_t size,
			  const struct encoding *encoding, const struct apx *apx, struct insn *insn)
{
	struct general general = { insn, encoding };

	if (encoding->scheme != SCHEME_LEGACY || !decode_general(decoder, code, size, &general))
		return false;
	if (apx && apx_lower(apx, &general))
		return true;
	if (!x86_lower_move(&general) && !x86_lower_arithmetic(&general) &&
	    !x86_lower_control(&general) && !x86_lower_string(encoding, insn))
		lower_unknown(&general);
	return true;
}

/* A vector instruction that names xmm4 must not lose us the frame. */
static void clobber_named(struct insn *insn, u8 number)
{
	if (encoding_general_reg(number) != RSP)
		emit_clobber(insn, encoding_general_reg(number), 8);
}

/* With a ModRM byte, the registers that it names are the only likely destinations. */
static void lower_undecoded(const struct encoding *encoding, struct insn *insn)
{
	insn->flags |= INSN_UNDECODED | INSN_SETS_FLAGS;
	insn->length = encoding->length;
	if (!encoding->has_modrm)
		return;
	clobber_named(insn, encoding->reg);
	if (!encoding->has_memory)
		clobber_named(insn, encoding->rm);
	if (encoding->scheme != SCHEME_LEGACY)
		clobber_named(insn, encoding->vvvv);
}

/* @apx is NULL unless @code stands in for an APX instruction. False if the bytes end too soon. */
static bool lower_encoded(struct decoder *decoder, const u8 *code, size_t size, u64 address,
			  const struct apx *apx, struct insn *insn)
{
	struct encoding encoding;

	insn_start(insn, address);
	if (!encoding_parse(&encoding, code, size))
		return false;
	insn->length = encoding.length;
	if (!x86_lower_system(&encoding, insn) && !x86_lower_vector(&encoding, insn) &&
	    !lower_general(decoder, code, size, &encoding, apx, insn))
		lower_undecoded(&encoding, insn);
	return true;
}

void x86_lower(struct decoder *decoder, const u8 *code, size_t size, u64 address, struct insn *insn)
{
	struct apx apx;

	if (!apx_rewrite(&apx, code, size)) {
		if (lower_encoded(decoder, code, size, address, NULL, insn))
			return;
	} else if (lower_encoded(decoder, apx.code, apx.size, address + apx.extra_length, &apx,
				 insn) &&
		   insn->length > -apx.extra_length) {
		/* Both end at the same address, from which a relative operand counts. */
		apx_restore(&apx, insn);
		return;
	}
	insn_start(insn, address);
	lower_undecoded(&(struct encoding){ .length = 1 }, insn);
}
