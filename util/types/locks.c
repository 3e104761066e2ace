// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/locks.h"

static bool ends_as_lock(const char *name)
{
	static const char *const endings[] = { "_lock",	     "_lock_t", "Lock",	    "spinlock",
					       "spinlock_t", "rwlock",	"rwlock_t", "seqlock_t",
					       "lockref",    "mutex",	"mutex_t",  "Mutex",
					       "semaphore",  "sem_t" };
	bool is_named_so = g_str_equal(name, "lock");

	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
		is_named_so |= g_str_has_suffix(name, endings[i]);
	return is_named_so;
}

bool type_is_lock(struct type *type)
{
	return ends_as_lock(type_name(type));
}

bool member_is_lock(const struct member *member)
{
	/* A pointer to a lock is only read, and a bit cannot be told from those around it. */
	return member->name && !member->bit_size &&
	       type_strip(member->type)->kind != TYPE_POINTER &&
	       (type_is_lock(member->type) || ends_as_lock(member->name));
}
