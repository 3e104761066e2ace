/* SPDX-License-Identifier: GPL-2.0-or-later */
/* cmocka, with the headers that it expects before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka 2 deprecates its assert_in_range(), for names that cmocka 1 does not have. */
#undef assert_in_range
#define assert_in_range(value, least, most)                                                        \
	do {                                                                                       \
		intmax_t value_ = (value), least_ = (least), most_ = (most);                       \
                                                                                                   \
		if (value_ < least_ || value_ > most_)                                             \
			fail_msg("%s is %jd, outside %jd to %jd", #value, value_, least_, most_);  \
	} while (0)
