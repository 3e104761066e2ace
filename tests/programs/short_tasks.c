// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * short_tasks thread|process: spend CPU time in many tasks of a millisecond each, then as much in
 * one long loop.
 */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TASKS 400
#define TASK_NANOSECONDS 1000000L

static long cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(long nanoseconds)
{
	for (long end = cpu_time() + nanoseconds; cpu_time() < end;) {
		for (volatile int i = 0; i < 20000; i++)
			;
	}
}

__attribute__((noipa)) void *brief(void *unused)
{
	spin(TASK_NANOSECONDS);
	return NULL;
}

__attribute__((noipa)) void lasting(void)
{
	spin(TASKS * TASK_NANOSECONDS);
}

int main(int argc, char **argv)
{
	for (int i = 0; i < TASKS; i++) {
		pthread_t thread;

		if (!strcmp(argv[1], "thread")) {
			pthread_create(&thread, NULL, brief, NULL);
			pthread_join(thread, NULL);
		} else if (fork()) {
			wait(NULL);
		} else {
			brief(NULL);
			_exit(0);
		}
	}
	lasting();
}
