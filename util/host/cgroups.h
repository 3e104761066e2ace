/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tree of cgroups that perf events go by: v1's perf_event hierarchy if there is one, else v2.
 */
#pragma once

#include "util/host/host.h"

struct cgroup_tree {
	char *mount; /* NULL if none is mounted */
	char *top; /* the cgroup that is mounted there: "/", unless a container sees only a part */
};

void cgroup_tree_init(struct cgroup_tree *tree, const struct host *host);
void cgroup_tree_deinit(struct cgroup_tree *tree);

/*
 * The folder of the cgroup @name, which is its path in the tree or the folder itself. It ends in a
 * slash, so that one cgroup holds another if it is a prefix. The caller frees it.
 */
char *cgroup_tree_find(const struct cgroup_tree *tree, const char *name, GError **error);

typedef void cgroup_visitor(u64 id, const char *path, void *context);

/* Give @visit each cgroup that exists now, with the id that samples have for it. */
void cgroup_tree_visit(const struct cgroup_tree *tree, cgroup_visitor *visit, void *context);
