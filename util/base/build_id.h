/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The GNU build id, as much of it as perf.data can hold. */
#pragma once

#include <string.h>

#include "util/base/ints.h"

#define BUILD_ID_MAX 20

struct build_id {
	u8 bytes[BUILD_ID_MAX];
	u8 size; /* 0: not known */
};

/* How the id starts that we make up for a file without one; see util/image/digest.h. */
#define BUILD_ID_DIGEST_MARK "DTP"

static inline bool build_id_is_digest(const struct build_id *id)
{
	return id->size == BUILD_ID_MAX &&
	       !memcmp(id->bytes, BUILD_ID_DIGEST_MARK, strlen(BUILD_ID_DIGEST_MARK));
}
