/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Getting the allocation library into a command. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * A copy of @environment in which programs load the library, and it finds the rings at @address.
 * The caller frees it.
 */
char **preload_environment(char *const *environment, const char *address, GError **error);

enum preload_obstacle {
	OBSTACLE_NONE,
	OBSTACLE_STATIC,
	OBSTACLE_32_BIT,
	OBSTACLE_PRIVILEGED
};

/* Why the loader will not put the library into @command. */
enum preload_obstacle preload_obstacle(const char *command);
/* Such as "is statically linked". */
const char *preload_obstacle_text(enum preload_obstacle obstacle);
