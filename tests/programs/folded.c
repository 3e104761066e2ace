// SPDX-License-Identifier: GPL-2.0-or-later
/* Functions with the same code, for a linker or a compiler to fold. One unit is built twice. */
#include <stdlib.h>

#define APART __attribute__((noinline, used))

struct invoice {
	long id;
	struct invoice *older;
};

struct sprite {
	double depth;
	struct sprite *behind;
};

struct clock {
	long ticks, seconds;
};

#ifndef SECOND_UNIT
APART long oldest(struct invoice *invoice, struct clock *clock)
{
	return (long)invoice->older + clock->seconds;
}

APART long age(struct clock *clock)
{
	return clock->ticks + 1;
}

long farthest(struct sprite *sprite, struct clock *clock);
long uptime(struct clock *clock);

int main(int argc, char **argv)
{
	void *any = argv[argc];

	return (int)(oldest(any, any) + age(any) + farthest(any, any) + uptime(any));
}
#endif

#ifndef FIRST_UNIT
APART long farthest(struct sprite *sprite, struct clock *clock)
{
	return (long)sprite->behind + clock->seconds;
}

APART long uptime(struct clock *clock)
{
	return clock->ticks + 1;
}
#endif
