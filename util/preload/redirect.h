/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Hooking a function without exporting its name. An exported one would mislead a program that asks
 * which allocator it has, and would capture the calls of a plugin that brings its own:
 *
 *	void *mallocx(size_t size, int flags) __attribute__((weak));
 *	void *bytes = mallocx ? mallocx(size, 0) : malloc(size);
 */
#pragma once

#include "util/preload/symbols.h"

struct redirection {
	const char *name;
	void *hook;
	void **target; /* where the hook finds the function; it holds NULL until that is found */
};

/*
 * Lead to its hook every function in @list of which @object has the definition in force. That goes
 * for references that are bound already, and for those to come. False if some were left.
 */
bool redirect(const struct link_map *object, const struct redirection *list, size_t count);
/* Only the look-ups to come that end in @object, whether or not its definition is in force. */
bool redirect_symbol(const struct link_map *object, const struct redirection *redirection);
