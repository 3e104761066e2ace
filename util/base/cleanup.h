/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <glib.h>

/* Let g_autoptr(NAME_t) hold a struct NAME, and call NAME_destroy() at the end of its scope. */
#define DEFINE_AUTOPTR(name)                                                                       \
	typedef struct name name##_t;                                                              \
	G_DEFINE_AUTOPTR_CLEANUP_FUNC(name##_t, name##_destroy)
