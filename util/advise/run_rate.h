/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of a function's instructions ran, going by samples that fell on others. */
#pragma once

#include "util/flow/function.h"

/*
 * @samples has a figure for each instruction. The result, which the caller frees, has for each the
 * samples that it would have drawn as an ordinary instruction of code that hot: above 0 if its
 * basic block has samples, or if one that has cannot run without it. @calls is the least for its
 * entry.
 */
double *run_rates(const struct function *function, const double *samples, double calls);
