// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/command_life.h"

/* Events that wait for an exec are those of a command, so the first exec is its start. */
void command_life_see_comm(struct command_life *life, const struct profile_info *info,
			   const struct profile_comm *comm)
{
	for (u32 i = 0; comm->is_exec && !life->start && i < info->event_count; i++) {
		if (info->events[i].attr.enable_on_exec)
			*life = (struct command_life){ comm->pid, comm->time };
	}
}

/* Other threads may outlive the main one, but until that has gone the command has not ended. */
void command_life_see_exit(struct command_life *life, const struct profile_task *task)
{
	if (life->start && task->pid == life->pid && (task->tid == task->pid || life->end))
		life->end = task->time;
}
