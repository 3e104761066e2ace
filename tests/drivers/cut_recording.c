// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * cut_recording FILE: read FILE cut at every length, which is too many for a process each. For each
 * length it prints the messages, then "= SAMPLES" or "= refused", all on standard error.
 */
#include <stdio.h>

#include "tests/support/recording_check.h"

int main(int argc, char **argv)
{
	g_autofree char *bytes = NULL;
	size_t size;

	if (argc != 2 || !g_file_get_contents(argv[1], &bytes, &size, NULL))
		return 2;
	for (size_t length = 0; length <= size; length++) {
		struct profile_counts counts;

		/* Rows take most of the time, and a byte more seldom changes them. */
		if (recording_check(bytes, length, length % 16 ? NULL : recording_make_rows,
				    &counts))
			fprintf(stderr, "= %" PRIu64 "\n", counts.samples);
		else
			fputs("= refused\n", stderr);
	}
	return 0;
}
