/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one rule for laying out structs on which the ABIs differ. */
#pragma once

#include <elf.h>

#include "util/base/ints.h"

/* The alignment of a _BitInt of more than 64 bits. */
static inline u32 arch_wide_bit_int_alignment(u16 elf_machine)
{
	return elf_machine == EM_AARCH64 ? 16 : 8;
}
