/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The commands, one file each. @argv[0] is the command's name. Each returns the exit status; one
 * that sets *@error leaves the message and the status to main().
 */
#pragma once

#include "util/base/error.h"

#define COMMAND(name) int command_##name(int argc, char **argv, GError **error)

COMMAND(record);
COMMAND(report);
COMMAND(top);
COMMAND(annotate);
COMMAND(callers);
COMMAND(allocs);
COMMAND(sharing);
COMMAND(advise);
COMMAND(diff);
COMMAND(archive);
COMMAND(coverage);
