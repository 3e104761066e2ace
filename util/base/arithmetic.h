/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Arithmetic on strides and sizes. */
#pragma once

#include "util/base/ints.h"

static inline u64 gcd(u64 a, u64 b)
{
	while (b) {
		u64 rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static inline u64 magnitude(s64 number)
{
	return number < 0 ? -(u64)number : (u64)number;
}
