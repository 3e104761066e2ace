/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When the command that a recording was made for started and ended. */
#pragma once

#include "util/profile/profile.h"

/* Start from zeroes. They stay if the recording is of running tasks or of the whole system. */
struct command_life {
	u32 pid;
	u64 start, end; /* @end stays 0 if the command outlasted the recording */
};

void command_life_see_comm(struct command_life *life, const struct profile_info *info,
			   const struct profile_comm *comm);
void command_life_see_exit(struct command_life *life, const struct profile_task *task);
