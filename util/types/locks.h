/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Locks, going by their names. */
#pragma once

#include "util/types/type.h"

bool type_is_lock(struct type *type);
/* By its type, or as in "atomic_int lock". */
bool member_is_lock(const struct member *member);
