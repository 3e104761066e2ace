// SPDX-License-Identifier: GPL-2.0-or-later
/* unwound WAY...: spends some CPU time at the end of each named way to be called. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))
#define NO_TAIL_CALL() asm volatile("nop")
#define NANOSECONDS 40000000

typedef void step_function(void);

#ifdef LIBRARY
void LIBRARY(step_function *step)
{
	volatile char room[ROOM];

	room[0] = 0;
	step();
	room[0]++;
}
#else
static volatile long total;
static volatile sig_atomic_t is_handled;
static char text[4096] = "text";

SEPARATE static long cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

SEPARATE static void leaf(void)
{
	for (int i = 0; i < 100000; i++)
		total += i;
}

SEPARATE static void spin(void)
{
	for (long start = cpu_time(); cpu_time() - start < NANOSECONDS;)
		leaf();
}

SEPARATE static void variable_frame(int size)
{
	volatile char room[size];

	room[0] = 0;
	spin();
	room[0]++;
}

/* With both of these, gcc describes the frame by an expression. */
SEPARATE static void realigned_frame(int size)
{
	volatile char aligned[64] __attribute__((aligned(64))), room[size];

	aligned[0] = room[0] = 0;
	variable_frame(size);
	aligned[0] += room[0];
}

SEPARATE static void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		spin();
	NO_TAIL_CALL();
}

SEPARATE static void ask_vdso(void)
{
	struct timespec now;

	for (long start = cpu_time(); cpu_time() - start < NANOSECONDS;) {
		for (int i = 0; i < 1000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	}
}

SEPARATE static void ask_libc(const char *string)
{
	for (long start = cpu_time(); cpu_time() - start < NANOSECONDS;) {
		for (int i = 0; i < 10000; i++)
			total += strlen(string);
	}
}

SEPARATE static void ask_kernel(void)
{
	for (long start = cpu_time(); cpu_time() - start < NANOSECONDS;)
		syscall(SYS_getppid);
}

SEPARATE static void handler(int number)
{
	spin();
	is_handled = 1;
}

SEPARATE static void interrupted(void)
{
	signal(SIGALRM, handler);
	ualarm(1000, 0);
	while (!is_handled)
		;
}

SEPARATE static void *thread(void *unused)
{
	spin();
	return NULL;
}

/* The first says nothing of its frame, and the second does not mention a word that it pushes. */
void undescribed(step_function *step), misdescribed(step_function *step);
#ifdef __x86_64__
asm(".text\n"
    "undescribed: push %rdi; call *%rdi; pop %rdi; ret\n"
    ".size undescribed, . - undescribed\n"
    "misdescribed: .cfi_startproc; push %rdi; call *%rdi; pop %rdi; ret; .cfi_endproc\n"
    ".size misdescribed, . - misdescribed\n");
#else
asm(".text\n"
    "undescribed: stp x0, x30, [sp, -16]!; blr x0; ldp x0, x30, [sp], 16; ret\n"
    ".size undescribed, . - undescribed\n"
    "misdescribed: .cfi_startproc; stp x0, x30, [sp, -16]!; .cfi_def_cfa_offset 16\n"
    ".cfi_offset 30, -16; blr x0; ldp x0, x30, [sp], 16; ret; .cfi_endproc\n"
    ".size misdescribed, . - misdescribed\n");
#endif

/* The library ./NAME.so has the function NAME. The next one is loaded in the same place. */
SEPARATE static void call_library(const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "./%s.so", name);

	void *library = dlopen(path, RTLD_NOW);

	((void (*)(step_function *))dlsym(library, name))(spin);
	dlclose(library);
}

SEPARATE static void go(char **way)
{
	volatile char secret[] = "hunter2";
	pthread_t other;

	if (!strcmp(*way, "frames"))
		realigned_frame(5);
	else if (!strcmp(*way, "deep"))
		recurse(40);
	else if (!strcmp(*way, "vdso"))
		ask_vdso();
	else if (!strcmp(*way, "libc"))
		ask_libc(text);
	else if (!strcmp(*way, "kernel"))
		ask_kernel();
	else if (!strcmp(*way, "signal"))
		interrupted();
	else if (!strcmp(*way, "undescribed"))
		undescribed(spin);
	else if (!strcmp(*way, "misdescribed"))
		misdescribed(spin);
	else if (!strcmp(*way, "thread"))
		pthread_create(&other, NULL, thread, NULL), pthread_join(other, NULL);
	else if (!strcmp(*way, "fork"))
		fork() ? (void)(wait(NULL), _exit(0)) : (void)0;
	else if (!strcmp(*way, "exec"))
		execv(way[1], way + 1);
	else if (!strcmp(*way, "wait"))
		puts("waiting"), fflush(stdout), getchar();
	else
		call_library(*way);
	total += secret[0];
}

int main(int argc, char **argv)
{
	for (char **way = argv + 1; *way; way++)
		go(way);
	return 0;
}
#endif
