// SPDX-License-Identifier: GPL-2.0-or-later
/* Accesses that may go to any of several members. Only clang makes the choices without a branch. */
struct cell {
	union {
		long a, b, c, d;
	};
	long other;
};
struct tree {
	long key;
	struct tree *left;
	long gap[8];
	struct tree *right;
};
struct range {
	long low, high;
};
union ranges {
	struct range old, new;
};

struct tree root;

void bump(struct cell *cell)
{
	__sync_fetch_and_add(&cell->a, 1);
}
long other_of(struct cell *cell)
{
	return cell->other;
}
long key_of(struct tree *tree)
{
	return tree->key;
}
struct tree *child(struct tree *tree, long way)
{
	return way ? tree->left : tree->right;
}
long high_of(union ranges *either)
{
	return either->old.high;
}

int main(void)
{
	return 0;
}
