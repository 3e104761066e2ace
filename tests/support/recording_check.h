/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What must hold for any bytes that are offered as a recording. A breach aborts. */
#pragma once

#include "util/profile/profile.h"

/*
 * Read @bytes, touching all that the visitor is given. With @go_on, read them again, and then give
 * that their path. False if they were refused; else *@counts is what was read.
 */
bool recording_check(const void *bytes, size_t size, void (*go_on)(char *path),
		     struct profile_counts *counts);
/* For @go_on: take the recording up to a report's rows. */
void recording_make_rows(char *path);
