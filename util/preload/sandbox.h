/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Noticing that the program confines itself, or prepares another namespace for its children. */
#pragma once

/* dlsym() on a handle of the C library passes over the names that we export. Hook that way too. */
void sandbox_hook_handles(void);
