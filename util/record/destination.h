/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a recording goes. A file is begun without a name and gets one only once recording
 * has started, so a failure before then leaves both FILE and FILE.old as they were.
 */
#pragma once

#include "util/base/draft.h"
#include "util/record/sink.h"

struct destination {
	int fd;
	bool is_stream;	    /* a pipe or a device, which is written from start to end */
	char *name;	    /* for messages */
	char *path;	    /* NULL for a stream */
	struct draft draft; /* with a @path, it owns @fd */
	struct sink *sink;  /* if set, it is a stream without an @fd */
};

/* "-" is standard output. After a failure, too, call destination_close(). */
bool destination_open(struct destination *destination, const char *path, GError **error);
/* Give the file its name, and keep the one that had it as FILE.old. */
bool destination_publish(struct destination *destination, GError **error);
/* Removes a file that was never published. */
void destination_close(struct destination *destination);
