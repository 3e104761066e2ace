// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/common.h"

#include <string.h>

void abi_place_on_stack(struct abi_cursor *cursor, u64 size, u32 alignment, struct abi_place *place)
{
	u64 offset = align_to(cursor->stack_bytes, MAX(alignment, 8));

	place->on_stack = true;
	place->stack_offset = offset;
	cursor->stack_bytes = offset + align_to(size, 8);
}

void abi_place_add_part(struct abi_place *place, u8 reg, u8 offset, u8 size)
{
	place->parts[place->part_count++] = (struct abi_part){ reg, offset, size };
}

/* What a function calls first, in the file or in a running kernel that is being traced. */
static bool is_tracer(const char *name)
{
	static const char *const names[] = {
		"mcount", "_mcount", "ftrace_caller", "ftrace_regs_caller", "ftrace_trampoline",
		NULL,
	};

	return g_strv_contains(names, name) || g_str_has_prefix(name, "bpf_trampoline_");
}

struct special_symbol common_special_symbol(const char *name)
{
	struct special_symbol symbol = { .role = ROLE_NONE, .reg = REG_NONE };

	if (!strcmp(name, "__per_cpu_offset")) {
		symbol.role = ROLE_PERCPU_OFFSET;
	} else if (!strcmp(name, "__stack_chk_guard")) {
		symbol.role = ROLE_CANARY;
	} else if (is_tracer(name)) {
		symbol.role = ROLE_KEEPS_REGISTERS;
	}
	return symbol;
}

bool skip_bytes(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return cursor_left(code) >= size && !memcmp(code->at, bytes, size) &&
	       cursor_take(code, size);
}
