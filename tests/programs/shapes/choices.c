// SPDX-License-Identifier: GPL-2.0-or-later
/* Accesses whose member is picked at run time. gcc loads both, so these are for clang alone. */
#include "shapes.h"

struct tree { long key; struct tree *left, *right; long value; };
struct side { long id, bids, asks; int low, gap, high; };
struct twins { long id; struct twins *child[2]; };
struct corners { struct point near; long gap; struct point far; };

/* expect: tree.key, tree.left|right, tree.value */
SHAPE long shape_search(struct tree *t, long key)
{
	while (t && t->key != key)
		t = key < t->key ? t->left : t->right;
	return t ? t->value : 0;
}

/* expect: side.bids|asks */
SHAPE long shape_either_number(struct side *s, int buy) { return buy ? s->bids : s->asks; }

/* expect: side.low|high */
SHAPE int shape_either_apart(struct side *s, long n) { return *(n < 0 ? &s->low : &s->high); }

/* expect: side.id|bids|asks */
SHAPE void shape_one_of_three(struct side *s, long n) { ++*(n < 0 ? &s->id : n ? &s->bids : &s->asks); }

/* clang 14 chooses between two pointers, and clang 21 between two offsets. */
/* expect: ?point.y, ?corners.near.y|far.y */
SHAPE long shape_either_nested(struct corners *c, int n) { return (n ? &c->near : &c->far)->y; }

/* expect: twins.child */
SHAPE struct twins *shape_either_element(struct twins *t, long n) { return t->child[n > 3]; }

struct tally { long id, bucket[4], overflow; };

/* expect: tally.bucket|overflow */
SHAPE long shape_element_or_member(struct tally *t, unsigned i) { return *(i < 4 ? &t->bucket[i] : &t->overflow); }

/* expect: tally.id|bucket */
SHAPE long shape_member_or_element(struct tally *t, long i) { return *(i < 0 ? &t->id : &t->bucket[i]); }

struct range { long id; short low, high; };

/* expect: range.low|high */
SHAPE int shape_either_by_flag(struct range *r, int flags) { return flags & 4 ? r->high : r->low; }

struct person { long id; char nick[32], name[64]; };

/* expect: person.nick|name */
SHAPE long shape_either_array(struct person *person, int is_short)
{
	long hash = 0;

	for (const volatile char *p = is_short ? person->nick : person->name; *p;  p++)
		hash = hash * 5 + 1;
	return hash;
}
