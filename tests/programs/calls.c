// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Callers whose shares are known: often() and seldom() reach counter.value 300 and 100 times,
 * through take() and two inlined functions. descend() is recursive, and ping() and pong() are a
 * cycle.
 */
#define KEEP __attribute__((noinline, noclone, noipa))
#define INLINE static inline __attribute__((always_inline))

struct counter {
	volatile long value;
};

struct object {
	volatile long depth, pings, pongs;
	struct counter users;
};

INLINE void counter_set(struct counter *counter)
{
	counter->value = 1;
}

INLINE void hold(struct object *object)
{
	counter_set(&object->users);
}

KEEP void take(struct object *object)
{
	hold(object);
}

KEEP void often(struct object *object)
{
	for (int i = 0; i < 300; i++)
		take(object);
}

KEEP void seldom(struct object *object)
{
	for (int i = 0; i < 100; i++)
		take(object);
}

KEEP void descend(struct object *object, int levels)
{
	if (levels)
		descend(object, levels - 1);
	object->depth = levels;
}

void pong(struct object *object, int turns);

KEEP void ping(struct object *object, int turns)
{
	if (turns)
		pong(object, turns - 1);
	object->pings = turns;
}

KEEP void pong(struct object *object, int turns)
{
	if (turns)
		ping(object, turns - 1);
	object->pongs = turns;
}

int main(void)
{
	struct object object;

	often(&object);
	seldom(&object);
	descend(&object, 49);
	ping(&object, 39);
	return 0;
}
