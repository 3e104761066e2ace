/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that `sharing` and `advise` have in common. */
#pragma once

#include "util/sharing/sharing.h"

struct sharing_arguments {
	int line_size;
	double window_ms;
};

#define SHARING_ARGUMENTS_DEFAULT                                                                  \
	{                                                                                          \
		CACHE_LINE_SIZE, SHARING_WINDOW_MS                                                 \
	}

/* For a list of GOptionEntry. */
#define SHARING_ENTRIES(arguments)                                                                 \
	{ "cacheline",                                                                             \
	  0,                                                                                       \
	  0,                                                                                       \
	  G_OPTION_ARG_INT,                                                                        \
	  &(arguments)->line_size,                                                                 \
	  "Take a cache line to be this long (default: 64)",                                       \
	  "BYTES" },                                                                               \
	{                                                                                          \
		"window", 0, 0, G_OPTION_ARG_DOUBLE, &(arguments)->window_ms,                      \
			"Take samples this close to be at the same time (default: 10)", "MS"       \
	}

bool sharing_options_of(const struct sharing_arguments *arguments, struct sharing_options *options,
			GError **error);
