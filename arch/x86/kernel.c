// SPDX-License-Identifier: GPL-2.0-or-later
/* Symbols and constants that have a special meaning, nearly all of them in the kernel. */
#include <string.h>

#include "arch/common.h"
#include "arch/x86/x86.h"

#define VMEMMAP_4_LEVELS 0xffffea0000000000
#define VMEMMAP_5_LEVELS 0xffd4000000000000
#define CANARY_OFFSET 40

static const struct {
	const char *name;
	enum symbol_role role;
} named_roles[] = {
	{ "__x86_return_thunk", ROLE_RETURN_THUNK },
	{ "call_depth_return_thunk", ROLE_RETURN_THUNK },
	{ "its_return_thunk", ROLE_RETURN_THUNK },
	{ "retbleed_return_thunk", ROLE_RETURN_THUNK },
	{ "srso_alias_return_thunk", ROLE_RETURN_THUNK },
	{ "srso_return_thunk", ROLE_RETURN_THUNK },
	{ "__fentry__", ROLE_KEEPS_REGISTERS },
	/* Called from inline assembly, so the compiler keeps values in any register. */
	{ "preempt_schedule_thunk", ROLE_KEEPS_REGISTERS },
	{ "preempt_schedule_notrace_thunk", ROLE_KEEPS_REGISTERS },
	{ "__SCT__preempt_schedule", ROLE_KEEPS_REGISTERS },
	{ "__SCT__preempt_schedule_notrace", ROLE_KEEPS_REGISTERS },
	/* What pv_ops points to, on hardware and under Xen. */
	{ "native_irq_enable", ROLE_INTERRUPTS_ON },
	{ "native_restore_fl", ROLE_INTERRUPTS_ON },
	{ "pv_native_irq_enable", ROLE_INTERRUPTS_ON },
	{ "xen_irq_enable_direct", ROLE_INTERRUPTS_ON },
	{ "xen_restore_fl_direct", ROLE_INTERRUPTS_ON },
	{ "this_cpu_off", ROLE_PERCPU_OFFSET },
	{ "vmemmap_base", ROLE_PAGE_ARRAY },
	{ "__ref_stack_chk_guard", ROLE_CANARY },
};

/* The register that a name such as __x86_indirect_call_thunk_rax ends in, or REG_NONE. */
static u8 thunk_register(const char *name)
{
	static const char *const names[] = {
		"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
		"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"
	};

	if (!g_str_has_prefix(name, "__x86_indirect_") &&
	    !g_str_has_prefix(name, "__llvm_retpoline_") &&
	    !g_str_has_prefix(name, "__llvm_lvi_thunk_"))
		return REG_NONE;

	const char *suffix = strrchr(name, '_') + 1;

	/* An array of thunks shares its address with the first of them. */
	if (!strcmp(suffix, "array"))
		return RAX;
	for (size_t reg = 0; reg < G_N_ELEMENTS(names); reg++) {
		if (!strcmp(suffix, names[reg]))
			return reg;
	}
	return REG_NONE;
}

struct special_symbol x86_special_symbol(const char *name)
{
	u8 reg = thunk_register(name);

	if (reg != REG_NONE)
		return (struct special_symbol){ .role = ROLE_INDIRECT_THUNK, .reg = reg };
	for (size_t i = 0; i < G_N_ELEMENTS(named_roles); i++) {
		if (*name == *named_roles[i].name && !strcmp(name, named_roles[i].name))
			return (struct special_symbol){ named_roles[i].role, REG_NONE };
	}
	return common_special_symbol(name);
}

bool x86_is_page_array(u64 constant)
{
	return constant == VMEMMAP_4_LEVELS || constant == VMEMMAP_5_LEVELS;
}

bool x86_is_canary(enum segment segment, s64 offset)
{
	return (segment == SEGMENT_THREAD || segment == SEGMENT_PERCPU) && offset == CANARY_OFFSET;
}
