// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/arch.h"

#include <elf.h>
#include <string.h>

#include "arch/common.h"

static const struct arch *const architectures[] = { &arch_x86, &arch_arm64 };

const struct arch *arch_for_machine(u16 elf_machine)
{
	for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++) {
		if (architectures[i]->elf_machine == elf_machine)
			return architectures[i];
	}
	return NULL;
}

const struct arch *arch_for_name(const char *uname_machine)
{
	for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++) {
		if (!g_strcmp0(architectures[i]->name, uname_machine))
			return architectures[i];
	}
	return NULL;
}

u64 arch_function_address(u16 elf_machine, u64 symbol_value)
{
	/* On 32-bit Arm, the lowest bit marks Thumb code. */
	return elf_machine == EM_ARM ? symbol_value & ~BIT(0) : symbol_value;
}
