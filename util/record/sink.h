/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What takes a recording's records in place of a file, in the recorder's thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct sink {
	/* Whole records of the kinds that the kernel makes. */
	void (*add_records)(struct sink *sink, const GByteArray *records);
	/* As writer_end_round(). The first call also says that sampling has begun. */
	void (*end_round)(struct sink *sink);
	/* Any thread may set it, atomically, to end the recording. */
	gboolean has_enough;
};
