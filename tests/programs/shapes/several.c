// SPDX-License-Identifier: GPL-2.0-or-later
/* One instruction that serves several members. These need an optimising compiler. */
#include "shapes.h"

struct tree { long key; struct tree *left, *right; };
struct meter { long id; int in, out; struct link queue; struct point at; };

/* expect: meter.in|out */
SHAPE void shape_merged_store(struct meter *m) { m->in = m->out = 0; }

/* expect: link.next|prev */
SHAPE void shape_wide_copy(struct link *to, struct link *from) { *to = *from; }

/* expect: meter.id|in|out */
SHAPE void shape_wide_store(struct meter *m) { __builtin_memset(m, 0, 16); }

#ifdef __aarch64__
/* expect unless ^(?!.*arm64): tree.left|right */
SHAPE long shape_pair(struct tree *t) { return (long)t->left ^ (long)t->right; }

/* expect unless ^(?!.*arm64): meter.at.y|at.z */
SHAPE long shape_nested_pair(struct meter *m) { return m->at.y * m->at.z; }

/* A member that is covered whole is named as one. */
/* expect unless ^(?!.*arm64): meter.queue */
SHAPE long shape_whole_pair(struct meter *m) { return m->queue.next != m->queue.prev; }
#endif
