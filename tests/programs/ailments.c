// SPDX-License-Identifier: GPL-2.0-or-later
/* Data that is slow for different reasons. It is never run: tests make up the samples. */
#include <stdatomic.h>

#define USED __attribute__((noinline, noipa))

struct node {
	struct node *next;
	long key;
};

struct tally {
	long steps;
	char name[120];
	long last, errors, unused;
};

USED void count(struct tally *tally, long key)
{
	tally->steps++;
	if (__builtin_expect(key < 0, 0))
		tally->errors++;
}

USED void finish(struct tally *tally)
{
	tally->last = 1;
}

USED void walk(struct node *node, struct tally *tally)
{
	for (; node; node = node->next)
		count(tally, node->key);
}

struct detail {
	long price;
};

struct item {
	struct detail *detail;
};

USED long price(const struct item *items, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += items[i].detail->price;
	return sum;
}

struct particle {
	long x;
	char rest[120];
};

USED long scan(const struct particle *particles, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += particles[i].x;
	return sum;
}

struct holey {
	char a;
	long b;
	char c;
	long d;
	char e;
};

struct big {
	long a, b, c, d;
};

#define READER(tag, member)                                                                        \
	USED long read_##tag##_##member(struct tag *p)                                             \
	{                                                                                          \
		return p->member;                                                                  \
	}
#define WRITER(tag, member)                                                                        \
	USED void write_##tag##_##member(struct tag *p)                                            \
	{                                                                                          \
		p->member++;                                                                       \
	}

READER(holey, b)
READER(big, a)

struct route {
	long mtu;
	char name[56];
	atomic_int users;
	char stats[60];
	long tunnel;
};

READER(route, mtu)
READER(route, tunnel)
WRITER(route, users)

struct entry {
	long mtu, hooks[6], output;
	atomic_int users;
	char stats[60];
	long tunnel;
};

READER(entry, mtu)
READER(entry, tunnel)
WRITER(entry, users)

struct padded {
	long limit;
	char __pad[56];
	long head;
	char name[64];
};

READER(padded, limit)
WRITER(padded, head)

struct aligned {
	long limit;
	_Alignas(64) long head;
};

READER(aligned, limit)
READER(aligned, head)

#define EIGHT(m, n) m(n##0) m(n##1) m(n##2) m(n##3) m(n##4) m(n##5) m(n##6) m(n##7)
#define ALL(m) EIGHT(m, 0) EIGHT(m, 1) EIGHT(m, 2) EIGHT(m, 3) EIGHT(m, 4) EIGHT(m, 5)
#define DECLARE(n) atomic_long rx##n, tx##n;
#define WRITERS(n) WRITER(stats, rx##n) WRITER(stats, tx##n)

struct stats {
	ALL(DECLARE)
};

ALL(WRITERS)

struct ring {
	long slots[63];
	long tail;
};

WRITER(ring, tail)

USED void write_slot(struct ring *ring, long index)
{
	ring->slots[index]++;
}

USED void write_long(long *counters, long index)
{
	counters[index]++;
}

int main(void)
{
	return 0;
}
