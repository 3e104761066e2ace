/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the call frame information of loaded code, as far as finding a caller needs it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* DWARF's numbers for the stack and frame pointers. */
#if defined(__x86_64__)
#define DWARF_SP 7
#define DWARF_FP 6
#elif defined(__aarch64__)
#define DWARF_SP 31
#define DWARF_FP 29
#else
#error "allocations can be recorded only on x86-64 and arm64"
#endif

/* How to get from a frame to its caller's. All zeroes ends the stack. */
union frame_rule {
	struct {
		uint32_t cfa_offset : 31;
		uint32_t is_from_fp : 1; /* the CFA is that far above fp, and not above sp */
		/* How many words below the CFA each is saved; for fp, 0 if it has not changed. */
		uint16_t return_slot, fp_slot;
	};
	uint64_t bits;
};

bool cfi_is_available(void);
/* The rule in force at @pc. The stack ends at a signal frame, and at code without tables. */
union frame_rule cfi_rule_at(uintptr_t pc);
