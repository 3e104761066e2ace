// SPDX-License-Identifier: GPL-2.0-or-later
/* Accesses that are wider than `hits`, which tests watch. */
#include <string.h>

#define KEEP __attribute__((noipa))
#define ROUNDS 20

struct conn {
	long id, hits;
	int low, high;
	long rest[29];
} conn, other;

KEEP void reset(struct conn *c)
{
	*c = (struct conn){ 0 };
}

KEEP void set_both(struct conn *c)
{
	c->id = 0;
	c->hits = 0;
}

KEEP void set_hits(struct conn *c)
{
	c->hits = 1;
}

KEEP void set_any_int(void *at)
{
	*(int *)at = 1;
}

KEEP void fill(void *to, size_t size)
{
	memset(to, 1, size);
}

KEEP void copy(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
}

int main(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		reset(&conn);
		set_both(&conn);
		set_hits(&conn);
		fill(&conn, sizeof(conn));
		copy(&conn, &other, sizeof(conn));
	}
	return 0;
}
