// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/ssa/abi.h"

/* No convention passes a larger value in registers. */
#define MAX_REGISTER_BYTES 64

static bool list_scalars(struct abi_value *value, struct type *type, u64 offset, int *steps_left)
{
	size_t count;

	type = type_complete(type_strip(type));
	if (--*steps_left < 0)
		return false;
	if (type->kind == TYPE_ARRAY && !type->is_vector) {
		for (u64 i = 0; i < type->count; i++) {
			if (!list_scalars(value, type_target(type),
					  offset + i * (type->size / type->count), steps_left))
				return false;
		}
		return true;
	}
	if (type_is_record(type)) {
		const struct member *members = type_members(type, &count);

		for (size_t i = 0; i < count; i++) {
			if (!list_scalars(value, members[i].type, offset + members[i].offset,
					  steps_left))
				return false;
		}
		return true;
	}
	count = type->is_complex ? 2 : 1;
	if (value->scalar_count + count > G_N_ELEMENTS(value->scalars) || offset >= value->size)
		return false;
	for (size_t i = 0; i < count; i++)
		value->scalars[value->scalar_count++] =
			(struct abi_scalar){ offset + i * type->size / count,
					     MIN(type->size / count, value->size - offset),
					     type->kind == TYPE_FLOAT || type->is_vector };
	return true;
}

static void describe_value(struct type *type, struct abi_value *value)
{
	int steps_left = 256;

	type = type_complete(type_strip(type));
	*value = (struct abi_value){
		.size = type->size,
		.alignment = type_alignment(type),
		.is_aggregate = type_is_record(type) || type->is_complex,
	};
	value->is_nontrivial = type->is_nontrivial;
	if (!value->size || value->size > MAX_REGISTER_BYTES ||
	    !list_scalars(value, type, 0, &steps_left))
		value->scalar_count = 0;
	else if (!value->scalar_count && !value->is_nontrivial)
		value->size = 0;
}

void abi_place_result(const struct arch *arch, struct type *prototype, struct abi_cursor *cursor,
		      struct abi_place *place)
{
	struct abi_value value;

	describe_value(type_target(prototype), &value);
	/*
	 * Compilers leave a class undefined in a unit only if it has a vtable or a constructor
	 * elsewhere. So it is taken to be returned through a hidden pointer, as in `std::string
	 * name(Item *item)`, which moves `item` to the next register.
	 */
	if (type_complete(type_strip(type_target(prototype)))->is_declaration)
		value = (struct abi_value){ 8, 8, .is_aggregate = true, .is_nontrivial = true };
	*cursor = (struct abi_cursor){ 0 };
	*place = (struct abi_place){ 0 };
	arch->place_result(cursor, &value, place);
}

bool abi_place_argument(const struct arch *arch, struct type *type, struct abi_cursor *cursor,
			struct abi_place *place)
{
	struct abi_value value;

	if (type_complete(type_strip(type))->is_declaration)
		return false;
	describe_value(type, &value);
	*place = (struct abi_place){ 0 };
	arch->place_argument(cursor, &value, place);
	return true;
}

/*
 * The registers that a call may leave a result in. After a C function that returns void, gcc may go
 * on using a pointer in rax, if it can see that the callee leaves that alone.
 */
u64 abi_result_registers(const struct arch *arch, struct type *prototype)
{
	struct type *result = type_strip(type_target(prototype));

	if (result->kind == TYPE_VOID && prototype->language == LANGUAGE_C)
		return 0;
	/* On arm64, a C++ constructor may return its object. */
	if (result->kind == TYPE_VOID || result->kind == TYPE_POINTER ||
	    (result->kind == TYPE_INTEGER && result->size <= sizeof(u64)))
		return BIT(arch->result_reg);
	return arch->result_regs;
}

u8 abi_first_argument(const struct arch *arch)
{
	struct abi_value word = { 8, 8, .scalar_count = 1, .scalars = { { 0, 8 } } };
	struct abi_place place;

	arch->place_argument(&(struct abi_cursor){}, &word, &place);
	return place.parts[0].reg;
}
