/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A diff as one HTML file that needs nothing else. */
#pragma once

#include <stdio.h>

#include "util/view/diff_view.h"

bool page_write_diff(FILE *out, const struct diff *diff, const struct diff_view_options *options,
		     GError **error);
