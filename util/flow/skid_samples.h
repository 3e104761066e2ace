/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The skid correction at a join, checked against where the function's other samples landed. */
#pragma once

#include "util/flow/function.h"

/*
 * What the imprecise samples at @landed were waiting for. @landings counts such samples for each
 * instruction of @function. With SKID_TO_INSTRUCTION, *@stalled is its index.
 */
enum skid skid_by_samples(const struct function *function, const struct instruction *landed,
			  const u32 *landings, u32 *stalled);
