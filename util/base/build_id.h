/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The GNU build id, as much of it as perf.data can hold. */
#pragma once

#include "util/base/ints.h"

#define BUILD_ID_MAX 20

struct build_id {
	u8 bytes[BUILD_ID_MAX];
	u8 size; /* 0: not known */
};
