// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/callgrind_syntax.h"

#include <glib.h>

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

const char *callgrind_skip_blanks(const char *text)
{
	while (is_blank(*text))
		text++;
	return text;
}

const char *callgrind_take_word(char **text)
{
	return strtok_r(*text, " \t", text);
}

bool callgrind_take_number(const char **text, u64 *number)
{
	const char *at = callgrind_skip_blanks(*text);
	int base = at[0] == '0' && (at[1] == 'x' || at[1] == 'X') ? 16 : 10;
	const char *digits = base == 16 ? at + 2 : at;

	*number = 0;
	for (at = digits; base == 16 ? g_ascii_isxdigit(*at) : g_ascii_isdigit(*at); at++) {
		if (__builtin_mul_overflow(*number, base, number) ||
		    __builtin_add_overflow(*number, g_ascii_xdigit_value(*at), number))
			return false;
	}
	*text = at;
	return at != digits;
}

static bool take_part(const char **text, u64 *part)
{
	const char *at = callgrind_skip_blanks(*text);
	char sign = *at;
	u64 number = 0;

	if (sign == '*' || sign == '+' || sign == '-')
		at++;
	if ((sign != '*' && !callgrind_take_number(&at, &number)) || (*at && !is_blank(*at)))
		return false;
	if (g_ascii_isdigit(sign))
		*part = number;
	else
		*part += sign == '-' ? -number : number;
	*text = at;
	return true;
}

bool callgrind_take_position(const char **text, const struct position_format *format,
			     struct position *position)
{
	return (!format->has_address || take_part(text, &position->address)) &&
	       (!format->has_block || take_part(text, &position->block)) &&
	       (!format->has_line || take_part(text, &position->line));
}

bool callgrind_parse_position_format(char *text, struct position_format *format)
{
	*format = (struct position_format){};
	for (const char *word; (word = callgrind_take_word(&text));) {
		if (!strcmp(word, "instr") && !format->has_block && !format->has_line)
			format->has_address = true;
		else if (!strcmp(word, "bb") && !format->has_line)
			format->has_block = true;
		else if (!strcmp(word, "line"))
			format->has_line = true;
		else
			return false;
	}
	return true;
}

int callgrind_parse_costs(const char *text, u64 *costs, u32 limit)
{
	u32 count = 0;

	for (; *(text = callgrind_skip_blanks(text)); count++) {
		if (count == limit || !callgrind_take_number(&text, &costs[count]))
			return -1;
	}
	return count;
}

const char *callgrind_describe_event(const char *name)
{
	static const char *const known[][2] = {
		{ "Ir", "instructions" },
		{ "Dr", "data reads" },
		{ "Dw", "data writes" },
		{ "I1mr", "L1 instruction misses" },
		{ "D1mr", "L1 data read misses" },
		{ "D1mw", "L1 data write misses" },
		{ "ILmr", "last-level instruction misses" },
		{ "DLmr", "last-level data read misses" },
		{ "DLmw", "last-level data write misses" },
		{ "I2mr", "L2 instruction misses" },
		{ "D2mr", "L2 data read misses" },
		{ "D2mw", "L2 data write misses" },
		{ "ILdmr", "last-level instruction misses that wrote a line back" },
		{ "DLdmr", "last-level data read misses that wrote a line back" },
		{ "DLdmw", "last-level data write misses that wrote a line back" },
		{ "Bc", "conditional branches" },
		{ "Bcm", "mispredicted conditional branches" },
		{ "Bi", "indirect branches" },
		{ "Bim", "mispredicted indirect branches" },
		{ "Ge", "global bus events (atomic instructions)" },
		{ "AcCost1", "L1 access cost (low reuse of loaded lines)" },
		{ "AcCost2", "last-level access cost (low reuse of loaded lines)" },
		{ "SpLoss1", "bytes loaded into L1 and never used" },
		{ "SpLoss2", "bytes loaded into the last level and never used" },
		{ "sysCount", "system calls" },
		{ "sysTime", "time in system calls" },
		{ "sysCpuTime", "CPU time in system calls" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
		if (!strcmp(known[i][0], name))
			return known[i][1];
	}
	return name;
}
