// SPDX-License-Identifier: GPL-2.0-or-later
/* Each argument names a function below to run. Tests know sites by their function's name. */
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noipa, used)) static
/* Let the object escape, and keep the call before from being a tail call. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

struct apple {
	long weight, price;
	char name[48];
};

struct pear {
	int ripeness, seeds;
	struct apple *rival;
	char origin[48];
};

struct crate {
	struct apple first;
	void *padding;
};

struct page_of_notes {
	long number;
	char text[4088];
};

struct pear basket[4];
static pthread_barrier_t barrier;

#define APPLE_SITE(name, call)                                                                     \
	SITE struct apple *name(void)                                                              \
	{                                                                                          \
		struct apple *apple = call;                                                        \
                                                                                                   \
		KEEP(apple);                                                                       \
		apple->price = 1;                                                                  \
		return apple;                                                                      \
	}

SITE void *xmalloc(size_t size)
{
	void *bytes = malloc(size);

	if (!bytes)
		abort();
	return bytes;
}

SITE void *xfilled(size_t size)
{
	return memset(xmalloc(size), 1, size);
}

APPLE_SITE(by_malloc, malloc(64))
APPLE_SITE(by_calloc, calloc(2, 64))
APPLE_SITE(by_aligned_alloc, aligned_alloc(64, 192))
APPLE_SITE(by_memalign, memalign(64, 256))
APPLE_SITE(by_valloc, valloc(320))
APPLE_SITE(by_pvalloc, pvalloc(384))
APPLE_SITE(by_realloc, realloc(by_malloc(), 448))
APPLE_SITE(by_reallocarray, reallocarray(NULL, 8, 64))
APPLE_SITE(by_wrappers, xfilled(576))

SITE void by_posix_memalign(void)
{
	struct pear *pear;

	if (!posix_memalign((void **)&pear, 64, 640))
		pear->seeds = 1;
	KEEP(pear);
}

SITE void *xaligned(size_t size)
{
	void *bytes;

	return posix_memalign(&bytes, 64, size) ? NULL : bytes;
}

APPLE_SITE(by_aligned_wrapper, xaligned(704))

SITE int get_bytes(size_t size, void **result)
{
	*result = malloc(size);
	return *result ? 0 : -1;
}

SITE void get_or_die(int flags, size_t size, void **result)
{
	if (flags ? posix_memalign(result, 64, size) : get_bytes(size, result))
		abort();
}

SITE void by_out_parameter(void)
{
	struct pear *pear;

	get_or_die(0, 768, (void **)&pear);
	KEEP(pear);
}

SITE void *xget(size_t size)
{
	void *bytes;

	get_or_die(1, size, &bytes);
	return bytes;
}

APPLE_SITE(by_both_ways, xget(832))

SITE struct pear *make_pear(void)
{
	struct pear *pear = malloc(sizeof(*pear));

	KEEP(pear);
	pear->seeds = 1;
	return pear;
}

/* The crate is what it returns; the padding is not one. */
SITE struct crate *pad(struct crate *crate)
{
	crate->padding = malloc(sizeof(*crate));
	return crate;
}

SITE void copy_word(void *to, const void *from)
{
	*(volatile long *)to = *(const long *)from;
}

SITE void family(void)
{
	volatile size_t too_much = PTRDIFF_MAX;
	struct crate crate;

	by_calloc();
	by_aligned_alloc();
	by_memalign();
	by_valloc();
	by_pvalloc();
	/* Neither failure may count as a free, or as an allocation. */
	if (realloc(by_realloc(), too_much) || xmalloc(0) == malloc(too_much))
		abort();
	by_reallocarray();
	by_wrappers();
	by_posix_memalign();
	by_aligned_wrapper();
	by_out_parameter();
	by_both_ways();
	KEEP(pad(&crate));
	free(make_pear());
}

SITE void *swap_apples(void *shared)
{
	for (int i = 0; i < 30000; i++)
		free(__atomic_exchange_n((void **)shared, by_malloc(), __ATOMIC_ACQ_REL));
	return NULL;
}

SITE void *wait_for_all(void *unused)
{
	struct pear *pear = make_pear();

	pthread_barrier_wait(&barrier);
	free(pear);
	return NULL;
}

static void run_threads(int count, void *(*work)(void *), void *argument)
{
	pthread_t ids[count];
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 18);
	pthread_barrier_init(&barrier, NULL, count);
	for (int i = 0; i < count; i++) {
		if (pthread_create(&ids[i], &attributes, work, argument))
			abort();
	}
	for (int i = 0; i < count; i++)
		pthread_join(ids[i], NULL);
}

/* Each frees what another has allocated, and fills its ring more than once. */
SITE void threads(void)
{
	void *shared = NULL;

	run_threads(4, swap_apples, &shared);
	free(shared);
}

SITE void relay(void)
{
	for (int i = 0; i < 11; i++)
		run_threads(100, wait_for_all, NULL);
}

SITE void crowd(void)
{
	by_malloc();
	run_threads(1100, wait_for_all, NULL);
}

SITE void forks(void)
{
	struct apple *inherited = by_malloc();

	if (!fork()) {
		free(inherited);
		make_pear();
		_exit(0);
	}
	wait(NULL);
	if (!fork()) {
		by_calloc();
		closefrom(3);
		execl("/proc/self/exe", "allocating", "killed", NULL);
	}
	wait(NULL);
}

SITE void killed(void)
{
	by_valloc();
	raise(SIGKILL);
}

SITE void fill(void)
{
	struct page_of_notes *notes = aligned_alloc(4096, 64 * sizeof(*notes));

	KEEP(notes);
	for (int i = 1; i < 64; i++)
		copy_word(&notes[i].number, basket);
	notes->number = 1;
}

SITE void wait_for_input(void)
{
	by_malloc();
	puts("ready");
	fflush(stdout);
	getchar();
	threads();
	puts("done");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} parts[] = {
		{ "family", family }, { "threads", threads },	  { "relay", relay },
		{ "crowd", crowd },   { "forks", forks },	  { "killed", killed },
		{ "fill", fill },     { "wait", wait_for_input },
	};

	for (int i = 1; i < argc; i++) {
		for (size_t j = 0; j < sizeof(parts) / sizeof(*parts); j++) {
			if (!strcmp(argv[i], parts[j].name))
				parts[j].run();
		}
	}
	return 0;
}
