/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "util/profile/profile.h"
#include "util/view/output.h"

/* Write how many records of each type, and samples of each event, the read @profiles have. */
void output_stats(FILE *out, enum format format, GPtrArray *profiles);
