/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Arrays of structs that are kept in the order of a u64 member, such as an address. */
#pragma once

#include <glib.h>

#include "util/base/ints.h"

/* A stable sort that takes linear time: a kernel has hundreds of thousands of symbols. */
void sorted_sort(GArray *array, size_t key_offset);
/* How many elements have a key of at most @key. */
size_t sorted_rank(const GArray *array, size_t key_offset, u64 key);

static inline void *sorted_element_before(const GArray *array, size_t size, size_t rank)
{
	return rank ? array->data + (rank - 1) * size : NULL;
}

#define array_of(type) g_array_new(false, false, sizeof(type))
#define sort_by(array, type, member) sorted_sort(array, offsetof(type, member))
/* The last element whose @member is at most @key, or NULL. */
#define last_up_to(array, type, member, key)                                                       \
	((type *)sorted_element_before(array, sizeof(type),                                        \
				       sorted_rank(array, offsetof(type, member), key)))
