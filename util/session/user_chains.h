/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes ordinary call chains of the stack copies and the LBR call stacks that perf records. */
#pragma once

#include "util/image/address_space.h"
#include "util/profile/profile.h"

struct user_chains;

/* @machine must be at each sample's moment when that comes. */
struct user_chains *user_chains_create(const struct profile_info *info, struct machine *machine);
void user_chains_destroy(struct user_chains *chains);

/* @recorded, which has a user_stack, with a chain in place of that. It lasts until the next call.
 */
const struct profile_sample *user_chains_complete(struct user_chains *chains,
						  const struct profile_sample *recorded);
