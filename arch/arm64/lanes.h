/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files that describe arm64's vector instructions byte by byte share. */
#pragma once

#include "arch/arm64/lower.h"
#include "arch/lanes.h"

/* An SVE vector is described as if it had the least length that it can have, which is NEON's. */
#define VECTOR_BYTES 16

/* lanes.c: @count registers from Rt on, whose elements take turns in memory. */
void arm64_lanes_interleaved(u32 word, struct lane_insn *lanes, bool loads, u8 count, u8 size,
			     u8 element);
/* @dst gets the element at byte @start of @source, in each lane. */
void arm64_lanes_repeat(struct lane_insn *lanes, u8 dst, u8 size, u8 element, u8 source, u8 start);

void arm64_lanes_simd(u32 word, struct lane_insn *lanes);
void arm64_lanes_sve(u32 word, const struct insn *insn, struct lane_insn *lanes);
