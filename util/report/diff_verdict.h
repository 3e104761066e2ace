/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of a diff's changes are established. */
#pragma once

#include "util/report/diff.h"

/* Fill in every struct comparison of @diff, and @is_in_batches, from its costs and its basis. */
void diff_judge(struct diff *diff);
