// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/flow/path.h"

#include <stdlib.h>

void function_paths_destroy(struct function_paths *paths)
{
	if (!paths)
		return;
	g_free(paths->links);
	g_free(paths->paths);
	g_free(paths->variables);
	g_free(paths->calls);
	g_free(paths->arguments);
	g_free(paths->spans);
	g_free(paths);
}

static int compare_call(const void *key, const void *item)
{
	u32 at = *(const u32 *)key, other = ((const struct path_call *)item)->at;

	return (at > other) - (at < other);
}

const struct path_call *paths_call_at(const struct function_paths *paths, u32 at)
{
	return paths->call_count ? bsearch(&at, paths->calls, paths->call_count,
					   sizeof(*paths->calls), compare_call)
				 : NULL;
}

struct path paths_argument(const struct function_paths *paths, const struct path_call *call, u8 reg)
{
	for (u32 i = call->first_argument; i < call->first_argument + call->argument_count; i++) {
		if (paths->arguments[i].reg == reg)
			return paths->arguments[i].path;
	}
	return (struct path){ LINK_UNKNOWN };
}
