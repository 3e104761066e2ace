/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a prototype's arguments and result go, by the architecture's calling convention. */
#pragma once

#include "arch/arch.h"
#include "util/types/type.h"

/* Start a walk over @prototype's values with its result. */
void abi_place_result(const struct arch *arch, struct type *prototype, struct abi_cursor *cursor,
		      struct abi_place *place);
/* False if the type's layout is not known, which leaves later arguments in doubt too. */
bool abi_place_argument(const struct arch *arch, struct type *type, struct abi_cursor *cursor,
			struct abi_place *place);

/* The registers that a function with @prototype may return something in. */
u64 abi_result_registers(const struct arch *arch, struct type *prototype);

/* The register of a first argument that is a pointer. */
u8 abi_first_argument(const struct arch *arch);
