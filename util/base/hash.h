/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "util/base/ints.h"

/* Fold @value into @hash. The low 32 bits of the result depend on all the bits of both. */
static inline u64 hash_mix(u64 hash, u64 value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ (hash >> 32);
}
