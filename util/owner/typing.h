/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Types laid over a path: what callers know of a pointer that they pass. */
#pragma once

#include "util/flow/claim.h"
#include "util/owner/walk.h"

/*
 * Give @access, which is at @path, the type that its callers know: the struct around a lock, the
 * member that memcpy was given, or the right one of several merged functions' types. False if they
 * add nothing.
 */
bool access_type_by_callers(struct walk *walk, struct activation *activation, struct path path,
			    struct access *access);

/* What @link points to by its own function's evidence. The type is NULL if that is not known. */
struct pointer link_pointer(const struct path_link *link);
/* The bytes that @pointer points to, if they are inside its type. */
bool pointer_span(struct pointer pointer, u32 width, struct type_span *span);
/* Whether the stride of @pointer chooses among members, and is no index into the first. */
bool pointer_hops_between_arrays(struct pointer pointer);
/* Whether an indirect call may enter @callee, and passes just the struct that it takes for @link.
 */
bool caller_is_credible(struct walk *walk, const struct activation *callee,
			const struct caller *caller, const struct path_link *link);
/* Of the inputs of the sum @link, the one that is the pointer; LINK_UNKNOWN if that is not known.
 */
struct path sum_base(struct walk *walk, struct activation *activation,
		     const struct path_link *link);
