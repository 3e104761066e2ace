/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's short names for integers. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

#define BIT(n) (UINT64_C(1) << (n))

/* A mask of the lowest @count bits; 64 or more gives all of them. */
static inline u64 low_bits(u64 count)
{
	return count < 64 ? BIT(count) - 1 : UINT64_MAX;
}
