// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/decoder.h"

static csh open_handle(cs_arch arch, cs_mode mode)
{
	csh handle;
	cs_err status = cs_open(arch, mode, &handle);

	/* Out of memory, or a capstone built without this architecture. */
	if (status != CS_ERR_OK)
		g_error("cannot start capstone: %s", cs_strerror(status));
	return handle;
}

struct decoder *decoder_create(cs_arch arch, cs_mode mode, bool with_operands)
{
	struct decoder *decoder = g_new0(struct decoder, 1);

	decoder->text = open_handle(arch, mode);
	if (with_operands) {
		decoder->operands = open_handle(arch, mode);
		cs_option(decoder->operands, CS_OPT_DETAIL, CS_OPT_ON);
		decoder->decoded = cs_malloc(decoder->operands);
	}
	return decoder;
}

void decoder_destroy(struct decoder *decoder)
{
	if (!decoder)
		return;
	if (decoder->operands) {
		cs_free(decoder->decoded, 1);
		cs_close(&decoder->operands);
	}
	cs_close(&decoder->text);
	g_free(decoder->memo);
	g_free(decoder);
}

char *decoder_text(struct decoder *decoder, const u8 *code, size_t length, u64 address)
{
	cs_insn *decoded = NULL;
	size_t count = cs_disasm(decoder->text, code, length, address, 1, &decoded);
	char *text = NULL;

	if (count && decoded->size == length)
		text = g_strchomp(g_strdup_printf("%s %s", decoded->mnemonic, decoded->op_str));
	if (count)
		cs_free(decoded, count);
	return text;
}

char *decoder_format(struct decoder *decoder, const u8 *code, size_t length, u64 address)
{
	char *text = decoder_text(decoder, code, length, address);

	if (text)
		return text;

	GString *bytes = g_string_new(NULL);

	for (size_t i = 0; i < length; i++)
		g_string_append_printf(bytes, "%s0x%02x", i ? ", " : ".byte ", code[i]);
	return g_string_free(bytes, FALSE);
}
