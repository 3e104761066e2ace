// SPDX-License-Identifier: GPL-2.0-or-later
/* Functions of one or two accesses each, for tests to put samples on. It is never run. */
#define KEEP __attribute__((noinline, used))

struct link {
	struct link *next, *prev;
};

typedef struct _conn {
	struct _conn *next;
	char state;
	long id;
	char name[48];
	long hits;
	struct link queue;
	unsigned int ready : 1, closing : 3;
	int tail[];
} Conn;

struct untouched {
	int first, second;
};

struct untouched untouched;
long total;

KEEP long load_id(Conn *conn)
{
	return conn->id;
}

KEEP void store_state(Conn *conn)
{
	conn->state = 1;
}

KEEP void count_hit(Conn *conn)
{
	__atomic_fetch_add(&conn->hits, 1, __ATOMIC_RELAXED);
}

KEEP Conn *second_next(Conn *conn)
{
	return conn->next->next;
}

KEEP struct link *queued_before(Conn *conn)
{
	return conn->queue.prev;
}

KEEP struct link *linked_after(struct link *link)
{
	return link->next;
}

KEEP void clear_link(struct link *link)
{
	*link = (struct link){ 0 };
}

KEEP int far_tail(Conn *conn)
{
	return conn->tail[100];
}

KEEP long load_scalar(long *counter)
{
	return *counter;
}

KEEP long load_total(void)
{
	return total;
}

KEEP long add(long a, long b)
{
	return a + b + 1;
}

KEEP long matches(long id, Conn *conn)
{
	if (conn->id == id)
		return add(id, 2) + 1;
	return 0;
}

int main(void)
{
	return 0;
}
