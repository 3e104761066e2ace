/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to do about the pairs that `sharing` lists. */
#pragma once

#include "util/advise/finding.h"
#include "util/sharing/sharing.h"

/* A new array of findings, one for each kind of fight over a type or a variable. */
GPtrArray *findings_of_fights(const struct sharing *sharing);
