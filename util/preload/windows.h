/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A process maps only the rings that its own threads write. All that is mapped counts towards its
 * limit on address space, and mlockall() would make all of it resident.
 */
#pragma once

#include "util/preload/shared.h"

/*
 * Map the storage of a ring that the caller has just claimed, and unmap those that are no longer
 * this process's. NULL if there is no room.
 */
struct ring_storage *windows_map(const struct shared *shared, uint32_t index);
