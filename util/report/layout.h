/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A struct or union as a tree of members, each with its heat. It is built from memory. */
#pragma once

#include "util/report/histogram.h"

/* The type itself, a member at any depth, a hole, or a choice between members. */
struct layout_node {
	const struct member *member; /* NULL for the root, a hole and a choice */
	struct layout_node *parent;
	/* The struct or union that it is, or is an array of; else NULL. */
	struct type *record;
	/*
	 * @record's members and holes, by offset. NULL until layout_expand(), which has been done
	 * for the root, for base classes, for anonymous members and for whatever has samples.
	 */
	GPtrArray *children;
	u64 offset, size; /* in the root; below an array, those of element 0 */
	/*
	 * A choice has the accesses that went to one of these nodes, with no telling which. It is
	 * a child of the innermost node that holds them all, and its bytes reach over them all.
	 */
	GPtrArray *alternatives;
	bool may_be_touched; /* it is, or holds, an alternative of some choice */

	/*
	 * The counters of every access that touches it, NULL if there is none. Stores include
	 * read-modify-writes. One access to several members is in the counters of each.
	 */
	u64 *touched, *loads, *stores;
	/* Samples whose first member is this or lies in it, as `report` has them: they add up. */
	u64 own_samples;
	/* The layout's metric, with such an access divided among its members: these add up too. */
	double load_heat, store_heat;
	/* Who touches it, by sym and srcline, hottest first; NULL if nothing does. */
	struct histogram *users;

	/*
	 * With HIT_OWNER: the counters of the accesses that it owns but that lie elsewhere, as a
	 * container's nodes do; and the same with those of all that is in it. NULL if there is
	 * none.
	 */
	u64 *behind, *behind_within;
	const char *owner; /* its name as the owner of the heaviest of those, or NULL */
	u64 owner_weight;
};

struct layout {
	struct session *session;
	const struct metric *metric;
	struct type *type;
	struct layout_node *root;
	/* Its samples by the outermost type, hottest first: itself, and what it is embedded in. */
	struct histogram *containers;
	u64 hole_bytes; /* between and after its own members */
	u32 node_count;
};

/* @type must be interned. Accesses to it where it is embedded in another type count too. */
struct layout *layout_create(struct session *session, struct type *type,
			     const struct metric *metric);
void layout_destroy(struct layout *layout);
DEFINE_AUTOPTR(layout)

/* Give the node its children, if it is a record. */
void layout_expand(struct layout *layout, struct layout_node *node);

static inline bool layout_node_is_hole(const struct layout_node *node)
{
	return node->parent && !node->member && !node->alternatives;
}

/* False for a choice between members that start at different offsets. */
bool layout_node_has_offset(const struct layout_node *node);

/* The path as `report` spells it, "a|b" for a choice; "" for a hole. The caller frees it. */
char *layout_node_path(const struct layout_node *node);
