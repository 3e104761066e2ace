// SPDX-License-Identifier: GPL-2.0-or-later
/* Data behind pointers, locks and callees, for tests/owner. It is read and never run. */
#include <stddef.h>

#define APART __attribute__((noinline, used))

struct spinlock {
	int taken;
};

struct link {
	struct link *next, *prev;
};

struct cache {
	long hits;
	struct spinlock map_lock, list_lock;
	struct link idle;
	char name[64];
	float *weights, *scores;
};

struct space {
	long size;
	struct spinlock lock;
	struct cache *cache;
};

volatile long sink;

APART void take(struct spinlock *lock)
{
	lock->taken = 1;
}

APART void take_map(struct cache *cache)
{
	take(&cache->map_lock);
	sink = 1;
}

APART void take_list(struct cache *cache)
{
	take(&cache->list_lock);
	sink = 2;
}

/* This jumps to take(), so the return address is that of its own caller. */
APART void take_by_jump(struct space *space)
{
	take(&space->cache->list_lock);
}

APART void call_jumper(struct space *space)
{
	take_by_jump(space);
	sink = 3;
}

/* A chain of frame pointers may have this call's address while take_list() is in take(). */
APART void call_list_taker(struct space *space)
{
	take_list(space->cache);
	sink = 4;
}

APART void call_pointer(struct space *space, void (*action)(struct space *))
{
	action(space);
	sink = 5;
}

/* As pass_second() shows, the first lock need not be the one that is taken. */
APART void call_with_two(struct cache *cache, void (*action)(struct spinlock *, struct spinlock *))
{
	action(&cache->map_lock, &cache->list_lock);
	sink = 9;
}

APART void take_exposed(struct spinlock *lock)
{
	lock->taken = 2;
}

APART void pass_second(struct spinlock *first, struct spinlock *second)
{
	take_exposed(second);
}

void (*volatile exposed)(struct spinlock *) = take_exposed;

APART void take_space(struct space *space)
{
	take(&space->lock);
	sink = 6;
}

APART long count_letters(const char *text)
{
	long count = 0;

	while (*text++ > ' ')
		count += count + 1;
	return count;
}

APART long name_length(struct cache *cache)
{
	return count_letters(cache->name) + 1;
}

APART void blend(struct cache *cache, size_t count)
{
	for (size_t i = 0; i < count; i++)
		cache->scores[i] += cache->weights[i];
}

APART long count_idle(struct cache *cache)
{
	long count = 0;

	for (struct link *link = cache->idle.next; link != &cache->idle; link = link->next)
		count++;
	return count;
}

APART struct link *sixth_idle(struct cache *cache)
{
	return cache->idle.next->next->next->next->next->next;
}

/* Each call of this passes the same member. */
__attribute__((noinline)) void release(struct spinlock *lock)
{
	lock->taken = 0;
}

APART void release_one(struct cache *cache)
{
	release(&cache->map_lock);
	sink = 7;
}

APART void release_another(struct space *space)
{
	release(&space->cache->map_lock);
	sink = 8;
}

struct user {
	long id;
	char nick[32], name[32];
	struct spinlock first, second;
};

APART long either_length(struct user *user, int is_short)
{
	const char *text = user->name;

	if (is_short)
		text = user->nick;
	return count_letters(text) + 1;
}

APART void alternate(struct user *user, long count)
{
	const char *text = user->nick, *other = user->name;

	while (count--) {
		const char *last = text;

		sink = count_letters(text);
		text = other;
		other = last;
	}
}

/* Its address is never taken, so a call through a pointer comes here by take_second(). */
__attribute__((noinline)) void seize(struct spinlock *lock)
{
	lock->taken = 2;
}

APART void take_second(struct spinlock *first, struct spinlock *second)
{
	seize(second);
}

APART void call_with_both(struct user *user, void (*action)(struct spinlock *, struct spinlock *))
{
	action(&user->first, &user->second);
	sink = 9;
}

int main(void)
{
	return 0;
}
