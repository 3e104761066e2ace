// SPDX-License-Identifier: GPL-2.0-or-later
/* The second unit of each program of shapes. The programs are only ever looked at, not run. */
#include "shapes.h"

#define HIDDEN(type) \
	({ \
		type value; \
		__asm__ volatile("" : "=r"(value) : : "memory"); \
		value; \
	})
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

struct secret {
	long key, salt;
};

KEEP struct job first_job;

SHAPE void pause_here(void)
{
	USE(0);
}

SHAPE void escape(const void *object)
{
	USE(object);
}

SHAPE void *raw_memory(void)
{
	return HIDDEN(void *);
}

SHAPE struct point *find_point(long key)
{
	USE(key);
	return HIDDEN(struct point *);
}

SHAPE void take_point(struct point *point)
{
	USE(point);
}

SHAPE struct secret *find_secret(void)
{
	return HIDDEN(struct secret *);
}

SHAPE void complain(long code)
{
	USE(code);
}

int main(void)
{
	return 0;
}
