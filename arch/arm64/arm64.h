/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the arm64 table. */
#pragma once

#include "arch/arch.h"

enum {
	X0 = 0,
	X8 = 8, /* holds the address of a result that is returned in memory */
	X17 = 17,
	LR = 30,
	SP = 31,
};

extern const struct linking arm64_linking;
extern const struct patching arm64_patching;

void arm64_lower(struct decoder *decoder, const u8 *code, size_t size, u64 address,
		 struct insn *insn);

void arm64_lower_lanes(const u8 *code, const struct insn *insn, struct lane_insn *lanes);

void arm64_place_result(struct abi_cursor *cursor, const struct abi_value *value,
			struct abi_place *place);
void arm64_place_argument(struct abi_cursor *cursor, const struct abi_value *value,
			  struct abi_place *place);

bool arm64_is_page_array(u64 constant);
void arm64_scan_references(const u8 *code, size_t size, u64 address, bool is_fixed,
			   reference_visitor *found, void *context);
