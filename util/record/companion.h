/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Something that runs beside the recorder, with events of its own, and adds to the file. */
#pragma once

#include "util/record/tasks.h"

struct companion {
	/* The recorder's events are open, and the command has not started. */
	bool (*start)(struct companion *companion, const struct tasks *tasks, GError **error);
	/* Append the records that it has made, for events that it has added to the plan. */
	void (*take_records)(struct companion *companion, GByteArray *records);
	/* Be shown the samples that carry the command's allocations. */
	void (*see_allocs)(struct companion *companion, const GByteArray *records);
	/* Records are taken once more after this. */
	void (*stop)(struct companion *companion);
};
