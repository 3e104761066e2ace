// SPDX-License-Identifier: GPL-2.0-or-later
/* Arm SPE: the bytes as a perf.data file that holds a trace, or else as bare packets. */
#include "arch/arm64/spe.h"

#include "tests/support/recording_check.h"
#include "util/base/hash.h"
#include "util/base/log.h"

#define NEOVERSE_N1 0x410fd0c0

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* A hash of all results, with the bytes arriving @step at a time. */
static u64 decode(const u8 *data, size_t size, size_t step)
{
	struct spe_decoder decoder = {};
	struct cursor bytes = cursor_over(data, 0);
	struct spe_record record;
	u64 hash = 0;

	for (size_t offered = 0; offered < size;) {
		offered = MIN(size, offered + step);
		bytes.end = data + offered;
		for (enum spe_result result; (result = spe_decode(&decoder, &bytes, &record));) {
			hash = hash_mix(hash, decoder.position);
			if (result == SPE_RECORD)
				hash = hash_mix(
					hash_mix(hash, record.pc + record.data_address),
					spe_data_source(&record, &(struct spe_cpu){ NEOVERSE_N1 }));
		}
	}
	return hash;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct profile_counts counts;

	log_set_level(LOG_LEVEL_ERROR);
	if (size >= 4 && !memcmp(data, "PERF", 4))
		recording_check(data, size, NULL, &counts);
	else
		g_assert(decode(data, size, size) == decode(data, size, 1 + size % 13));
	return 0;
}
