/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The calling thread's stack, from .eh_frame, so that it needs no frame pointers. The rule for each
 * return address is worked out once and cached. It takes no lock and does not allocate.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Store the return addresses outside this library, innermost first, and return their number. */
size_t unwind(uint64_t *frames, size_t capacity);

/* Code has been unloaded: drop what was learnt, and start a new generation. */
void unwind_forget(void);
uint64_t unwind_generation(void);

static inline uint64_t mix_bits(uint64_t value)
{
	value *= UINT64_C(0x9e3779b97f4a7c15);
	return value ^ value >> 32;
}
