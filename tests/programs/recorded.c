// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Work of a known shape, for the recorder's tests. Each argument is a step:
 *
 *	spin=MS		use that much CPU time
 *	threads=N	start N threads that each touch a new page for every byte of input
 *	serve		print "ready", then pass each byte of input to the threads, until its end
 *	stores=N	write the variable "watched" N times
 *	pages=N		touch N new pages at PAGES_AT
 *	fork		do the remaining steps in a child
 *	unlink		delete this program
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGES_AT 0x200000000

volatile long watched;
static pthread_barrier_t barrier;
static int thread_count;

__attribute__((noinline)) static void spin(long milliseconds)
{
	clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	while (clock() < end) {
		for (volatile int i = 0; i < 100000; i++)
			;
	}
}

__attribute__((noinline)) static void store(long count)
{
	while (count--)
		watched = count;
}

static void touch_pages(long count)
{
	long size = sysconf(_SC_PAGESIZE);
	volatile char *pages = mmap((void *)PAGES_AT, count * size, PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	madvise((void *)pages, count * size, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		pages[i * size] = 1;
}

static void *run_thread(void *unused)
{
	for (;;) {
		pthread_barrier_wait(&barrier);
		*(volatile char *)mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

static void start_threads(int count)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 17);
	pthread_barrier_init(&barrier, NULL, count + 1);
	for (thread_count = 0; thread_count < count; thread_count++) {
		if (pthread_create(&thread, &attributes, run_thread, NULL))
			abort();
	}
}

static void serve(void)
{
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF) {
		for (int i = 0; thread_count && i < 2; i++)
			pthread_barrier_wait(&barrier);
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		long number =
			strtol(strchr(argv[i], '=') ? strchr(argv[i], '=') + 1 : "", NULL, 10);

		if (strstr(argv[i], "spin="))
			spin(number);
		else if (strstr(argv[i], "threads="))
			start_threads(number);
		else if (strstr(argv[i], "stores="))
			store(number);
		else if (strstr(argv[i], "pages="))
			touch_pages(number);
		else if (!strcmp(argv[i], "serve"))
			serve();
		else if (!strcmp(argv[i], "unlink"))
			unlink(argv[0]);
		else if (!strcmp(argv[i], "fork") && fork())
			return wait(NULL) < 0;
	}
	return 0;
}
