// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/patch/restraints.h"

struct restraints *restraints_create(u32 count)
{
	struct restraints *restraints = g_new(struct restraints, 1);

	*restraints = (struct restraints){ count, g_new0(const char *, (size_t)count *count),
					   g_new0(const char *, count + 1) };
	return restraints;
}

void restraints_destroy(struct restraints *restraints)
{
	if (!restraints)
		return;
	g_free(restraints->pairs);
	g_free(restraints->joints);
	g_free(restraints);
}

static const char **pair_of(const struct restraints *restraints, u32 a, u32 b)
{
	return &restraints->pairs[(size_t)MIN(a, b) * restraints->count + MAX(a, b)];
}

const char *restraints_between(const struct restraints *restraints, u32 a, u32 b)
{
	return *pair_of(restraints, a, b);
}

void restraints_keep_order(struct restraints *restraints, u32 a, u32 b, const char *reason)
{
	if (a != b && !*pair_of(restraints, a, b))
		*pair_of(restraints, a, b) = reason;
}

void restraints_bar(struct restraints *restraints, u32 piece, const char *reason)
{
	for (u32 i = 0; i < restraints->count; i++)
		restraints_keep_order(restraints, piece, i, reason);
}

void restraints_freeze(struct restraints *restraints, u32 first, u32 last, const char *reason)
{
	for (u32 i = first; i <= last; i++) {
		restraints_bar(restraints, i, reason);
		if (i > first || !first)
			restraints->joints[i] = restraints->joints[i] ?: reason;
	}
	if (last + 1 == restraints->count)
		restraints->joints[last + 1] = restraints->joints[last + 1] ?: reason;
}
