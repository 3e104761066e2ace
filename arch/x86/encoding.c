// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/x86/encoding.h"

#include "arch/x86/x86.h"
#include "util/base/cursor.h"

/* The bits of a REX prefix, and one more for what only EVEX has. */
enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
	EVEX_R = 16,
};

u8 encoding_general_reg(u8 number)
{
	static const u8 low[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI };

	return number & 8 ? R8 + (number & 7) : low[number & 7];
}

static bool take_legacy_prefix(struct encoding *encoding, u8 byte)
{
	switch (byte) {
	case 0x26: /* the flat segments, which also serve as hints, notrack and padding */
	case 0x2e:
	case 0x36:
	case 0x3e:
		return true;
	case 0x64:
		encoding->segment = SEGMENT_THREAD;
		return true;
	case 0x65:
		encoding->segment = SEGMENT_PERCPU;
		return true;
	case 0x66:
		encoding->has_operand_size = true;
		encoding->selector = encoding->selector ?: SELECT_66;
		return true;
	case 0x67:
		encoding->has_address_size = true;
		return true;
	case 0xf0:
		encoding->has_lock = true;
		return true;
	case 0xf2:
		encoding->selector = SELECT_F2;
		return true;
	case 0xf3:
		encoding->selector = SELECT_F3;
		return true;
	default:
		return false;
	}
}

size_t encoding_count_legacy_prefixes(const u8 *code, size_t size)
{
	struct encoding ignored = {};
	size_t count = 0;

	while (count < size && take_legacy_prefix(&ignored, code[count]))
		count++;
	return count;
}

/* Read the rest of a VEX or EVEX prefix, and return its REX bits. */
static u8 parse_vex(struct encoding *encoding, struct cursor *bytes, u8 escape)
{
	u8 first = cursor_u8(bytes);
	u8 second = escape == 0xc5 ? first & 0x7f : cursor_u8(bytes);
	u8 rex = (~first >> 5 & (escape == 0xc5 ? REX_R : 7)) | (second & 0x80 ? REX_W : 0);

	encoding->selector = second & 3;
	encoding->vvvv = ~second >> 3 & 15;
	if (escape != 0x62) {
		encoding->scheme = SCHEME_VEX;
		encoding->map = escape == 0xc5 ? MAP_0F : first & 31;
		encoding->vector_bytes = second & 4 ? 32 : 16;
		return rex;
	}

	u8 third = cursor_u8(bytes);

	encoding->scheme = SCHEME_EVEX;
	encoding->map = first & 7;
	encoding->vvvv |= third & 8 ? 0 : 16;
	encoding->vector_bytes = 16 << MIN(third >> 5 & 3, 2);
	encoding->is_broadcast = third & 16;
	encoding->is_masked = third & 7;
	encoding->mask = third & 7;
	encoding->zeroes = third & 0x80;
	return rex | (first & 16 ? 0 : EVEX_R);
}

/* Read up to the opcode, and return the REX bits. */
static u8 parse_opcode(struct encoding *encoding, struct cursor *bytes)
{
	u8 rex = 0, byte;

	for (;;) {
		byte = cursor_u8(bytes);
		if ((byte & 0xf0) == 0x40)
			rex = byte;
		else if (take_legacy_prefix(encoding, byte))
			rex = 0;
		else
			break;
	}
	encoding->has_rex = rex;
	rex &= 15;

	/* XOP has the layout of VEX, and a map that no pop's ModRM byte can look like. */
	bool is_xop = byte == 0x8f && bytes->at < bytes->end && (*bytes->at & 31) >= MAP_XOP8;

	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62 || is_xop) {
		rex = parse_vex(encoding, bytes, byte);
		byte = cursor_u8(bytes);
	} else if (byte == 0x0f) {
		encoding->map = MAP_0F;
		byte = cursor_u8(bytes);
		if (byte == 0x38 || byte == 0x3a) {
			encoding->map = byte == 0x38 ? MAP_0F38 : MAP_0F3A;
			byte = cursor_u8(bytes);
		}
	}
	encoding->opcode = byte;
	encoding->is_wide = rex & REX_W;
	return rex;
}

static bool plain_has_modrm(u8 opcode)
{
	switch (opcode) {
	case 0x00 ... 0x3f:
		return !(opcode & 4);
	case 0x63:
	case 0x69:
	case 0x6b:
	case 0x80 ... 0x8f:
	case 0xc0 ... 0xc1:
	case 0xc6 ... 0xc7:
	case 0xd0 ... 0xd3:
	case 0xd8 ... 0xdf:
	case 0xf6 ... 0xf7:
	case 0xfe ... 0xff:
		return true;
	default:
		return false;
	}
}

bool encoding_opcode_has_modrm(enum opcode_map map, u8 opcode)
{
	if (map != MAP_0F)
		return map != MAP_PLAIN || plain_has_modrm(opcode);
	switch (opcode) {
	case 0x04 ... 0x0c:
	case 0x0e:
	case 0x30 ... 0x3f:
	case 0x77:
	case 0x80 ... 0x8f:
	case 0xa0 ... 0xa2:
	case 0xa8 ... 0xaa:
	case 0xc8 ... 0xcf:
		return false;
	default:
		return true;
	}
}

static bool has_modrm(const struct encoding *encoding)
{
	if (encoding->scheme == SCHEME_LEGACY)
		return encoding_opcode_has_modrm(encoding->map, encoding->opcode);
	return encoding->map != MAP_0F || encoding->opcode != 0x77;
}

static size_t plain_immediate_size(const struct encoding *encoding)
{
	u8 opcode = encoding->opcode, full = MIN(encoding_width(encoding), 4);
	u8 by_low_bit = opcode & 1 ? full : 1;

	switch (opcode) {
	case 0x00 ... 0x3f:
		return (opcode & 6) == 4 ? by_low_bit : 0;
	case 0x6a ... 0x6b:
	case 0x70 ... 0x7f:
	case 0x83:
	case 0xb0 ... 0xb7:
	case 0xc0 ... 0xc1:
	case 0xcd:
	case 0xe0 ... 0xe7:
	case 0xeb:
		return 1;
	case 0x68 ... 0x69:
		return full;
	case 0x80 ... 0x81:
	case 0xa8 ... 0xa9:
	case 0xc6 ... 0xc7:
		return by_low_bit;
	case 0xa0 ... 0xa3: /* an absolute address */
		return encoding->has_address_size ? 4 : 8;
	case 0xb8 ... 0xbf:
		return encoding_width(encoding);
	case 0xc2: /* ret */
	case 0xca:
		return 2;
	case 0xc8: /* enter */
		return 3;
	case 0xe8 ... 0xe9:
		return 4;
	case 0xf6 ... 0xf7: /* test, alone in its group */
		return encoding_group(encoding) < 2 ? by_low_bit : 0;
	default:
		return 0;
	}
}

static size_t immediate_size(const struct encoding *encoding)
{
	bool is_legacy = encoding->scheme == SCHEME_LEGACY;

	if (encoding->map == MAP_PLAIN)
		return is_legacy ? plain_immediate_size(encoding) : 0;
	if (encoding->map == MAP_MSR || encoding->map == MAP_XOPA)
		return 4;
	if (encoding->map != MAP_0F)
		return encoding->map == MAP_0F3A || encoding->map == MAP_XOP8;
	switch (encoding->opcode) {
	case 0x0f:
	case 0x70 ... 0x73:
	case 0xa4:
	case 0xac:
	case 0xba:
	case 0xc2:
	case 0xc4 ... 0xc6:
		return 1;
	case 0x78: /* extrq and insertq */
		return is_legacy && encoding->selector ? 2 : 0;
	case 0x80 ... 0x8f:
		return is_legacy ? 4 : 0;
	default:
		return 0;
	}
}

static void parse_address(struct encoding *encoding, struct cursor *bytes, u8 rex)
{
	u8 mod = encoding->modrm >> 6, base = encoding->modrm & 7;
	bool has_sib = base == 4;

	encoding->has_memory = true;
	if (has_sib) {
		u8 sib = cursor_u8(bytes);
		u8 index = encoding_general_reg((sib >> 3 & 7) | (rex & REX_X ? 8 : 0));

		if (index != RSP) {
			encoding->index = index;
			encoding->scale = 1 << (sib >> 6);
		}
		encoding->sib_index = (sib >> 3 & 7) | (rex & REX_X ? 8 : 0);
		encoding->sib_scale = 1 << (sib >> 6);
		base = sib & 7;
	}
	encoding->form_length += has_sib;
	if (!mod && base == 5) {
		encoding->is_relative = !has_sib;
		encoding->disp = cursor_sint(bytes, 4);
		return;
	}
	encoding->base = encoding_general_reg(base | (rex & REX_B ? 8 : 0));
	encoding->has_short_disp = mod == 1;
	if (mod)
		encoding->disp = cursor_sint(bytes, mod == 1 ? 1 : 4);
}

static void parse_modrm(struct encoding *encoding, struct cursor *bytes, u8 rex)
{
	/* Moves of control and debug registers ignore the mode. */
	bool is_control_move = encoding->map == MAP_0F && (encoding->opcode & 0xfc) == 0x20;

	encoding->modrm = cursor_u8(bytes);
	encoding->reg = encoding_group(encoding) | (rex & REX_R ? 8 : 0) | (rex & EVEX_R);
	encoding->rm = (encoding->modrm & 7) | (rex & REX_B ? 8 : 0);
	if (encoding->modrm < 0xc0 && !is_control_move)
		parse_address(encoding, bytes, rex);
	else if (encoding->scheme == SCHEME_EVEX && rex & REX_X)
		encoding->rm |= 16;
}

bool encoding_parse(struct encoding *encoding, const u8 *code, size_t size)
{
	struct cursor bytes = cursor_over(code, MIN(size, X86_MAX_LENGTH));

	*encoding = (struct encoding){
		.vector_bytes = 16,
		.base = REG_NONE,
		.index = REG_NONE,
		.scale = 1,
	};

	u8 rex = parse_opcode(encoding, &bytes);

	encoding->has_modrm = has_modrm(encoding);
	encoding->form_length = bytes.at - code + encoding->has_modrm;
	if (encoding->has_modrm)
		parse_modrm(encoding, &bytes, rex);
	encoding->imm_length = immediate_size(encoding);
	if (encoding->imm_length)
		encoding->whole_imm = cursor_sint(&bytes, encoding->imm_length);
	encoding->imm = encoding->whole_imm;
	encoding->length = bytes.at - code;
	return !bytes.overrun;
}

void encoding_apply_prefixes(const struct encoding *encoding, struct mem_operand *mem)
{
	mem->segment = encoding->segment;
	if (!encoding->has_address_size)
		return;
	/* The low half of a register is no pointer, and only an index can say that it is one half.
	 */
	if (mem->index == REG_NONE) {
		mem->index = mem->base;
		mem->base = REG_NONE;
	}
	if (mem->index != REG_NONE)
		mem->extend = EXTEND_U32;
	else
		mem->disp = (u32)mem->disp;
}

struct mem_operand *encoding_emit_mem(const struct encoding *encoding, struct insn *insn, u16 width,
				      u16 disp_unit, u8 direction)
{
	struct mem_operand *mem = emit_mem(insn, encoding->base, encoding->disp, width, direction);

	mem->index = encoding->index;
	mem->scale = encoding->scale;
	if (encoding->scheme == SCHEME_EVEX && encoding->has_short_disp)
		mem->disp *= disp_unit;
	if (encoding->is_relative) {
		mem->is_address = true;
		mem->disp = insn->address + insn->length + mem->disp;
	}
	encoding_apply_prefixes(encoding, mem);
	return mem;
}
