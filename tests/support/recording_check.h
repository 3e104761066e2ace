/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What must hold for any bytes that are offered as a recording. A breach aborts. */
#pragma once

#include "util/profile/profile.h"

/*
 * Read @bytes twice, touching all that the visitor is given, and @with_rows up to a report's.
 * False if they were refused; else *@counts is what was read.
 */
bool recording_check(const void *bytes, size_t size, bool with_rows, struct profile_counts *counts);
