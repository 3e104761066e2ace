// SPDX-License-Identifier: GPL-2.0-or-later
/* perf.data as a file or a pipe, up to its stream of events. */
#include "tests/support/recording_check.h"
#include "util/base/log.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct profile_counts counts;

	/* Both formats are read the same way; the other one has a target of its own. */
	if (size >= 4 && memcmp(data, "PERF", 4) != 0)
		return 0;
	log_set_level(LOG_LEVEL_ERROR);
	recording_check(data, size, NULL, &counts);
	return 0;
}
