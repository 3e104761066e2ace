// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes down the truth about a benchmark's run, in the current folder. `facts` has the loaded
 * objects, and for each kernel its address ranges and when it ran. `steps` has the registers before
 * each instruction of short bursts, which are single-stepped after the kernel's time is up.
 */
#include <err.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

#include "tests/accuracy/heat/witness.h"

#define KERNEL_NANOSECONDS 150000000L
#define BURSTS 100
#define BURST_STEPS 80
#define TRAP_FLAG 0x100

static FILE *facts, *steps_file;
static const char *filling;
static enum {
	FILLING,
	TIMED,
	STEPPED
} phase;
static long started, cpu_deadline;
static volatile long kept;
static volatile sig_atomic_t step_count;
static greg_t steps[BURSTS * BURST_STEPS][REG_RIP + 1];

void heat_own(const void *start, size_t count, size_t element_size, const char *type,
	      const char *names)
{
	fprintf(facts, "range\t%p\t%zu\t%zu\t%s\t%s\n", start, count * element_size, element_size,
		type, names);
}

void heat_filling(const char *names)
{
	filling = names;
}

void heat_keep(long result)
{
	kept = result;
}

unsigned int heat_random(void)
{
	static unsigned long state = 1;

	state = state * 6364136223846793005UL + 1442695040888963407UL;
	return state >> 33;
}

/* C++'s operator new and Rust's allocator both end in these three. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

static void *tagged(void *block, size_t size)
{
	if (filling && block)
		heat_own(block, size, 1, "", filling);
	return block;
}

void *malloc(size_t size)
{
	return tagged(__libc_malloc(size), size);
}

void *calloc(size_t nmemb, size_t size)
{
	return tagged(__libc_calloc(nmemb, size), nmemb * size);
}

void *realloc(void *ptr, size_t size)
{
	return tagged(__libc_realloc(ptr, size), size);
}

/* A timer starts each burst, so that bursts fall where the time goes, as samples do. */
static void await_burst(void)
{
	struct itimerval delay = { .it_value.tv_usec = 100 + step_count / BURST_STEPS * 37 % 200 };

	setitimer(ITIMER_REAL, &delay, NULL);
}

static void take_step(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	for (int i = 0; i <= REG_RIP; i++)
		steps[step_count][i] = registers[i];
	registers[REG_EFL] |= TRAP_FLAG;
	if (++step_count % BURST_STEPS)
		return;
	registers[REG_EFL] &= ~TRAP_FLAG;
	if (step_count < BURSTS * BURST_STEPS)
		await_burst();
}

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

bool heat_running(const char *kernel)
{
	if (phase == FILLING) {
		filling = NULL;
		started = now(CLOCK_MONOTONIC);
		cpu_deadline = now(CLOCK_THREAD_CPUTIME_ID) + KERNEL_NANOSECONDS;
		phase = TIMED;
	} else if (phase == TIMED && now(CLOCK_THREAD_CPUTIME_ID) >= cpu_deadline) {
		fprintf(facts, "kernel\t%s\t%ld\t%ld\t%d\t%d\n", kernel, started,
			now(CLOCK_MONOTONIC), BURSTS, BURST_STEPS);
		step_count = 0;
		phase = STEPPED;
		await_burst();
	} else if (phase == STEPPED && step_count == BURSTS * BURST_STEPS) {
		if (fwrite(steps, sizeof(steps), 1, steps_file) != 1 || fflush(facts))
			err(1, "cannot write the truth");
		phase = FILLING;
	}
	return phase != FILLING;
}

static int note_object(struct dl_phdr_info *object, size_t size, void *unused)
{
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			fprintf(facts, "code\t%s\t%lu\t%lu\t%lu\n", object->dlpi_name,
				object->dlpi_addr, segment->p_vaddr, segment->p_memsz);
	}
	return 0;
}

__attribute__((constructor)) static void open_files(void)
{
	struct sigaction action = { .sa_sigaction = take_step, .sa_flags = SA_SIGINFO };

	facts = fopen("facts", "w");
	steps_file = fopen("steps", "w");
	if (!facts || !steps_file)
		err(1, "cannot write the truth");
	/* This also allocates the stream's buffer, which must not happen from inside malloc(). */
	dl_iterate_phdr(note_object, NULL);
	/* A burst that began inside the last one's handler would trap with SIGTRAP blocked. */
	sigaddset(&action.sa_mask, SIGALRM);
	sigaction(SIGALRM, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
}
