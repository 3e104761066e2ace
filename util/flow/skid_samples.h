/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The skid correction at a join, checked against where the function's other samples landed. */
#pragma once

#include "util/flow/function.h"

/* With fewer samples at a join, a way that has none may have run all the same. */
#define SKID_MIN_SAMPLES 8

/*
 * What the imprecise samples at @landed, a join with ways, were waiting for. @landings counts such
 * samples for each instruction of @function. With SKID_TO_INSTRUCTION, *@stalled is its index.
 */
enum skid skid_by_samples(const struct function *function, const struct instruction *landed,
			  const u32 *landings, u32 *stalled);
