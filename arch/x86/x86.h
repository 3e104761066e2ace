/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the x86-64 table. */
#pragma once

#include "arch/arch.h"

/* DWARF's order, which is not that of the encoding. */
enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	R16, /* to r31, with APX. DWARF numbers these from 130. */
};

extern const struct linking x86_linking;
extern const struct patching x86_patching;

void x86_lower(struct decoder *decoder, const u8 *code, size_t size, u64 address,
	       struct insn *insn);

void x86_place_result(struct abi_cursor *cursor, const struct abi_value *value,
		      struct abi_place *place);
void x86_place_argument(struct abi_cursor *cursor, const struct abi_value *value,
			struct abi_place *place);

struct special_symbol x86_special_symbol(const char *name);
bool x86_is_page_array(u64 constant);
bool x86_is_canary(enum segment segment, s64 offset);
void x86_scan_references(const u8 *code, size_t size, u64 address, bool is_fixed,
			 reference_visitor *found, void *context);
