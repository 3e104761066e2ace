// SPDX-License-Identifier: GPL-2.0-or-later
/* The System V calling convention for x86-64. */
#include "arch/common.h"
#include "arch/x86/x86.h"

#define FLOAT_ARGUMENTS 8

static const u8 integer_arguments[] = { RDI, RSI, RDX, RCX, R8, R9 };
static const u8 integer_results[] = { RAX, RDX };

enum passing {
	IN_REGISTERS,
	IN_MEMORY,
	AS_X87, /* in memory as an argument, on the x87 stack as a result */
};

/* Of a value's eight bytes; where scalars share them, the later class wins. */
enum word_class {
	WORD_PADDING,
	WORD_FLOAT,
	WORD_INTEGER,
};

/* One float of 16 bytes is taken for a long double, which is far more common than __m128. */
static bool is_long_double(const struct abi_value *value)
{
	if (!value->scalar_count || (value->is_aggregate && value->size != 16))
		return false;
	for (int i = 0; i < value->scalar_count; i++) {
		if (!value->scalars[i].is_float || value->scalars[i].size != 16)
			return false;
	}
	return true;
}

static bool is_wide_vector(const struct abi_value *value)
{
	return value->scalar_count == 1 && value->scalars[0].is_float &&
	       value->scalars[0].size == value->size && value->size > 16 && value->size <= 64;
}

static enum passing classify(const struct abi_value *value, enum word_class words[2])
{
	words[0] = words[1] = WORD_PADDING;
	if (is_long_double(value))
		return AS_X87;
	if (is_wide_vector(value)) {
		words[0] = WORD_FLOAT;
		return IN_REGISTERS;
	}
	if (value->size > 16)
		return IN_MEMORY;
	if (!value->scalar_count) {
		words[0] = WORD_INTEGER;
		words[1] = value->size > 8 ? WORD_INTEGER : WORD_PADDING;
	}
	for (int i = 0; i < value->scalar_count; i++) {
		const struct abi_scalar *scalar = &value->scalars[i];
		enum word_class class = scalar->is_float ? WORD_FLOAT : WORD_INTEGER;
		u64 end = MIN(value->size, (u64)scalar->offset + scalar->size);

		/* A packed struct. Other sizes are those of bit-fields, which may lie anywhere. */
		if (__builtin_popcount(scalar->size) == 1 && scalar->offset % scalar->size)
			return IN_MEMORY;
		for (u64 word = scalar->offset / 8; word * 8 < end; word++)
			words[word] = MAX(words[word], class);
	}
	return IN_REGISTERS;
}

static void take_registers(struct abi_cursor *cursor, const enum word_class words[2], u64 size,
			   const u8 *integers, struct abi_place *place)
{
	for (u64 word = 0; word < 2; word++) {
		if (words[word] == WORD_PADDING)
			continue;
		abi_place_add_part(place,
				   words[word] == WORD_INTEGER ? integers[cursor->integer_regs++]
							       : REG_VECTOR + cursor->float_regs++,
				   8 * word, MIN(size - 8 * word, 8));
	}
}

static bool have_registers(const struct abi_cursor *cursor, const enum word_class words[2])
{
	u32 integers = (words[0] == WORD_INTEGER) + (words[1] == WORD_INTEGER);
	u32 floats = (words[0] == WORD_FLOAT) + (words[1] == WORD_FLOAT);

	return cursor->integer_regs + integers <= G_N_ELEMENTS(integer_arguments) &&
	       cursor->float_regs + floats <= FLOAT_ARGUMENTS;
}

static void place_address(struct abi_cursor *cursor, struct abi_place *place)
{
	place->by_address = true;
	if (cursor->integer_regs < G_N_ELEMENTS(integer_arguments))
		abi_place_add_part(place, integer_arguments[cursor->integer_regs++], 0, 8);
	else
		abi_place_on_stack(cursor, 8, 8, place);
}

void x86_place_result(struct abi_cursor *cursor, const struct abi_value *value,
		      struct abi_place *place)
{
	enum word_class words[2];
	enum passing passing = classify(value, words);

	*place = (struct abi_place){};
	if (value->is_nontrivial || passing == IN_MEMORY)
		place_address(cursor, place);
	else if (value->size && passing == IN_REGISTERS)
		take_registers(&(struct abi_cursor){}, words, value->size, integer_results, place);
}

void x86_place_argument(struct abi_cursor *cursor, const struct abi_value *value,
			struct abi_place *place)
{
	enum word_class words[2];

	*place = (struct abi_place){};
	if (value->is_nontrivial)
		place_address(cursor, place);
	else if (!value->size)
		return;
	else if (classify(value, words) == IN_REGISTERS && have_registers(cursor, words))
		take_registers(cursor, words, value->size, integer_arguments, place);
	else
		abi_place_on_stack(cursor, value->size, value->alignment, place);
}
