// SPDX-License-Identifier: GPL-2.0-or-later
/* Any recording, through to a report's rows. It starts from what the readers' fuzzers have found.
 */
#include "tests/support/recording_check.h"
#include "util/base/log.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct profile_counts counts;

	log_set_level(LOG_LEVEL_ERROR);
	recording_check(data, size, recording_make_rows, &counts);
	return 0;
}
