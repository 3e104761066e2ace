/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A file that has no name until it is ready, so that even SIGKILL leaves nothing behind. Only its
 * owner can read it. Where the file system has no O_TMPFILE, as on NFS, it has a hidden name.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct draft {
	int fd;		   /* or -1 */
	char *hidden_path; /* or NULL */
};

/* Each sets errno if it fails. */
bool draft_open(struct draft *draft, const char *folder);
/* Name it @path, which is on the same file system and is replaced. The file stays open. */
bool draft_publish(struct draft *draft, const char *path);
/* The same, but it fails if something is there. */
bool draft_publish_new(struct draft *draft, const char *path);
/* The same, and at no moment is nothing there. For that, it has a hidden name for an instant. */
bool draft_replace(struct draft *draft, const char *path);
/* Removes the file unless it was published. False if the last writes failed. */
bool draft_close(struct draft *draft);

/* A file in TMPDIR that never gets a name; or -1, with errno set. */
int draft_open_scratch(void);
