/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each fight costs. */
#pragma once

#include "util/sharing/sharing.h"

/* Set the cost of each of @sharing's pairs, as sharing_so_far() describes it. */
void sharing_find_costs(const struct sharing *sharing);
