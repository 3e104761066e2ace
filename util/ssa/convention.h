/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gcc's debug info does not say that a function is ms_abi, so the code has to show it. */
#pragma once

#include "util/ssa/ssa.h"

/*
 * @signature, or its copy in @corrected that does not follow the ABI if there is evidence against
 * that. @at is the call, or NONE for the function's own signature.
 */
const struct signature *convention_check(const struct ssa *ssa, u32 at,
					 const struct signature *signature,
					 struct signature *corrected);
