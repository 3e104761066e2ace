/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recordings of `diff --runs`: two commands in turn, so that both meet the same machine. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct runs_options {
	int count;		    /* of each command */
	char *const *commands;	    /* two, for the shell */
	const char *record_options; /* as they would be typed; or NULL */
	const char *folder;	    /* to keep the recordings in; or NULL */
};

struct runs {
	char **paths[2];	/* by enum side */
	char *temporary_folder; /* or NULL */
};

/*
 * Fails at the first run that does, or when SIGINT, SIGTERM or SIGHUP comes. Start from zeroes,
 * with no other thread running, and deinitialise @runs even if this fails.
 */
bool runs_record(struct runs *runs, const struct runs_options *options, GError **error);
/* This removes the recordings, unless they were to be kept. */
void runs_deinit(struct runs *runs);

typedef struct runs runs_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(runs_t, runs_deinit)
