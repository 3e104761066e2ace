/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding an image's files. Documentation/debug-info.md lists the places. */
#pragma once

#include "util/image/internal.h"

/* Fill in the image's @binary and @debug, as far as they can be found, or say what was wrong. */
void search_for_files(struct image *image);

/* Find the file that dwz has moved shared DWARF to. It stays NULL if none is needed. */
bool search_for_supplement(struct image *image, struct elf_file **supplement, GError **error);

/* What follows is for the searches themselves. */

/* Whether there is nothing more to look for. */
bool search_is_done(const struct image *image);
/* Take the file at @path if it is of the right build, and has something that is still missing. */
void search_try_path(struct image *image, const char *path);
/* The same for a path on the recorded machine: under --symfs, and here. */
void search_try(struct image *image, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The folders that may stand for the recorded machine's root. NULL ends the list. */
struct roots {
	const char *folders[3];
};

struct roots search_roots(const struct image *image);

/* debuginfod.c */
enum download {
	DOWNLOAD_DEBUG_INFO,
	DOWNLOAD_EXECUTABLE,
};

/* The path of a file from the servers in DEBUGINFOD_URLS, or NULL. The caller frees it. */
char *debuginfod_fetch(struct image *image, enum download what, const struct build_id *id);
/* The client checks nothing, and would answer from its cache with this wrong file for ever. */
void debuginfod_reject(const struct image *image, const char *path);
/* Whether DEBUGINFOD_URLS names any server. */
bool debuginfod_is_asked(void);
