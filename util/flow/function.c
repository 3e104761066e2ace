// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/flow/function.h"

void function_destroy(struct function *function)
{
	if (!function)
		return;
	g_free(function->instructions);
	g_free(function->accesses);
	g_free(function->ways);
	function_paths_destroy(function->paths);
	g_free(function);
}

static const struct instruction *last_starting_by(const struct function *function, u64 address)
{
	u32 low = 0, high = function->count;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (function->instructions[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &function->instructions[low - 1] : NULL;
}

const struct instruction *function_instruction_at(const struct function *function, u64 address)
{
	const struct instruction *found = last_starting_by(function, address);

	return found && found->address == address ? found : NULL;
}

const struct instruction *function_instruction_before(const struct function *function, u64 address)
{
	const struct instruction *found = last_starting_by(function, address - 1);

	return found && found->address + found->length == address ? found : NULL;
}

struct path function_access_path(const struct function *function,
				 const struct instruction *instruction)
{
	if (!instruction->access->operand.direction)
		return (struct path){ LINK_UNKNOWN };
	return function->paths->paths[instruction->access - function->accesses];
}
