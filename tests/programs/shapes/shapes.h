/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the shapes share with peer.c. tests/support/shapes.py explains their comments. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
#define SHAPE extern "C" __attribute__((noinline, used))
extern "C" {
#else
#define SHAPE __attribute__((noinline, used))
#endif
#define KEEP __attribute__((used))
#define container_of(p, type, member) ((type *)((char *)(p)-offsetof(type, member)))

struct point {
	long x, y, z;
};

struct link {
	struct link *next, *prev;
};

struct job {
	long id, priority;
	struct link queue;
};

struct secret;

/* The compiler learns nothing from the bodies of these. */
void pause_here(void);
void escape(const void *object);
void *raw_memory(void);
struct point *find_point(long key);
void take_point(struct point *point);
struct secret *find_secret(void);
__attribute__((cold)) void complain(long code);

#ifdef __cplusplus
}
#endif
