// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * watched_rates global|heap|threads|reused MILLISECONDS: for each use of `rare`, `warm` has 4 and
 * `hot` 16. Nothing touches `never`. With `reused`, a struct other takes the engine's memory.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct engine {
	long hot, never;
	int warm, rare;
};

struct other {
	long first, second, third;
};

struct vehicle {
	char name[40];
	struct engine engine;
} car;

static long milliseconds;

__attribute__((noipa)) static int turn(volatile struct engine *engine, long i)
{
	engine->hot = i;
	if (i % 16 == 0)
		engine->rare = 1;
	return i % 4 == 0 ? engine->warm : 0;
}

__attribute__((noipa)) static void scribble(volatile struct other *other, long i)
{
	other->second = i;
}

static void *run(void *engine)
{
	while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000)) {
		for (long i = 0; i < 16000; i++)
			turn(engine, i);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct engine *engine = calloc(1, sizeof(*engine));
	pthread_t thread;

	milliseconds = atol(argv[2]);
	if (!strcmp(argv[1], "threads"))
		return pthread_create(&thread, NULL, run, &car.engine) ||
		       pthread_join(thread, NULL);
	run(strcmp(argv[1], "global") ? engine : &car.engine);
	free(engine);
	struct other *other = malloc(sizeof(*other));

	while (!strcmp(argv[1], "reused") && clock() < 2 * milliseconds * (CLOCKS_PER_SEC / 1000)) {
		for (long i = 0; i < 16000; i++)
			scribble(other, i);
	}
	return 0;
}
