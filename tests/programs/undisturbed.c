// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Things that a preloaded library could upset. The first argument names a function below to run.
 * What each prints is the same on every run, unless it says otherwise.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SITE __attribute__((noipa, used)) static
/* Enough to fill a ring several times. */
#define MANY 100000
#define NOBODY 65534

void *mallocx(size_t size, int flags) __attribute__((weak));

static char **rest;
static void *volatile last;
static int clock_readings;

/* A program may have a clock of its own. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the names are reserved. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	*now = (struct timespec){ .tv_sec = ++clock_readings };
	return 0;
}

SITE void *churn(void *count)
{
	for (intptr_t i = 0; i < (intptr_t)count; i++)
		free(last = malloc(24));
	return NULL;
}

static void *keep_churning(void *unused)
{
	for (;;) {
		void *volatile own = malloc(24);

		free(own);
		usleep(100);
	}
	return NULL;
}

static void churn_in_thread(intptr_t count)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, churn, (void *)count))
		abort();
	pthread_join(thread, NULL);
}

/* Each function is first called while a message is waiting. */
static void loader_errors(void)
{
	if (dlopen("libno-such-plugin.so", RTLD_NOW))
		abort();
	free(last = valloc(1));
	free(last = aligned_alloc(64, 64));
	free(last = realloc(last = calloc(1, 1), 100));
	puts(dlerror());
	puts(dlerror() ?: "no more");
}

static void error_numbers(void)
{
	errno = EDOM;
	churn((void *)MANY);
	int kept = errno;
	volatile size_t too_much = PTRDIFF_MAX;

	last = malloc(too_much);
	printf("%d %d\n", kept, errno);
}

static void surroundings(void)
{
	churn((void *)10);
	printf("%d %d ", clock_readings, dup(0));
	printf("%d %d\n", !mallocx, !dlsym(RTLD_DEFAULT, "_Znwm"));
}

static void closed_descriptors(void)
{
	closefrom(0);
	churn_in_thread(MANY);
	exit(dup(1) < 0 ? 7 : 8);
}

static void forks_in_threads(void)
{
	pthread_t thread;
	int failures = 0, status;

	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, keep_churning, NULL);
	for (int i = 0; i < 50; i++) {
		if (!(i % 2 ? fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))) {
			/* Without the handlers, the allocator's own locks may be held. */
			if (i % 2)
				churn((void *)10);
			_exit(0);
		}
		failures += wait(&status) < 0 || status;
	}
	printf("%d\n", failures);
}

static void exec_chain(void)
{
	char left[16];

	churn((void *)1);
	snprintf(left, sizeof(left), "%d", atoi(rest[0]) - 1);
	if (atoi(left))
		execl("/proc/self/exe", "undisturbed", "exec_chain", left, NULL);
}

/* It prints the kB that are mapped, which differ. */
static void locked_memory(void)
{
	char line[256];

	if (mlockall(MCL_CURRENT | MCL_FUTURE))
		exit(77);
	churn((void *)MANY);
	FILE *status = fopen("/proc/self/status", "r");

	while (fgets(line, sizeof(line), status)) {
		if (!strncmp(line, "VmSize:", 7))
			printf("%d\n", atoi(line + 7));
	}
}

static void another_user(void)
{
	if (chroot(".") || setuid(NOBODY))
		exit(77);
	churn_in_thread(1000);
}

static void another_namespace(void)
{
	if (unshare(CLONE_NEWPID))
		exit(77);
	if (!fork())
		_exit(!!churn((void *)10));
	wait(NULL);
}

/* A filter that kills the process for any call that only the library makes. */
static void install_filter(void)
{
#define FORBID(name)                                                                               \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),                                     \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		FORBID(nanosleep),
		FORBID(getpid),
		FORBID(shmctl),
		FORBID(shmat),
		FORBID(mremap),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program))
		exit(77);
}

static void sandbox(void)
{
	void *volatile early = malloc(1000);

	install_filter();
	free(early);
	churn_in_thread(MANY);
	if (!fork())
		execl("/proc/self/exe", "undisturbed", "error_numbers", NULL);
	wait(NULL);
}

static void bare_call(long number, long a, long b, long c)
{
#if defined(__x86_64__)
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c)
			 : "rcx", "r11", "memory");
#else
	register long call __asm__("x8") = number, first __asm__("x0") = a;
	register long second __asm__("x1") = b, third __asm__("x2") = c;

	__asm__ volatile("svc 0" : "+r"(first) : "r"(call), "r"(second), "r"(third) : "memory");
#endif
}

/* Unseen by any library, kill for all but the first @count of these calls. */
static void allow_only(size_t count)
{
	static const unsigned int calls[] = {
		SYS_exit_group,	  SYS_mmap,	      SYS_munmap, SYS_mremap,
		SYS_mprotect,	  SYS_madvise,	      SYS_brk,	  SYS_futex,
		SYS_clone,	  SYS_clone3,	      SYS_rseq,	  SYS_set_robust_list,
		SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_exit,	  SYS_wait4
	};
	struct sock_filter filter[2 * sizeof(calls) / sizeof(*calls) + 2] = { BPF_STMT(
		BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)) };
	struct sock_fprog program = { 1, filter };

	for (size_t i = 0; i < count && i < sizeof(calls) / sizeof(*calls); i++) {
		filter[program.len++] =
			(struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], 0, 1);
		filter[program.len++] =
			(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	}
	filter[program.len++] =
		(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		exit(77);
	bare_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (long)&program);
}

SITE void churn_deeper(int depth)
{
	volatile char page[4096];

	page[0] = 0;
	churn((void *)(MANY / 100));
	if (depth > 1)
		churn_deeper(depth - 1);
	page[1] = page[0];
}

/* The child is confined before it has allocated anything. */
static void bare_sandbox(void)
{
	int status = 0;

	free(last = malloc(1));
	if (fork())
		wait(&status);
	allow_only(1);
	churn_deeper(100);
	_exit(5 + WEXITSTATUS(status));
}

static void bare_sandbox_with_tasks(void)
{
	int status = 0;

	free(last = malloc(1));
	allow_only(SIZE_MAX);
	if (fork())
		wait(&status);
	churn_in_thread(MANY);
	_exit(5 + WEXITSTATUS(status));
}

static void bare_clone(void)
{
	if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))
		_exit(!!churn((void *)10));
	wait(NULL);
}

/* On x86-64 this forbids reading the time stamp counter too. */
static void strict_sandbox(void)
{
	int (*confine)(int, ...) = rest[0] ? dlsym(dlopen(rest[0], RTLD_NOW), "prctl") : prctl;

	churn((void *)1);
	if (confine(PR_SET_SECCOMP, SECCOMP_MODE_STRICT))
		exit(77);
	churn((void *)MANY);
	syscall(SYS_exit, 5);
}

static void spawn(void)
{
	pid_t pid;

	if (posix_spawnp(&pid, rest[0], NULL, NULL, rest, environ))
		abort();
	wait(NULL);
}

/* Its tables say that its caller's frame is a page above, where the stack has ended. */
void on_other_stack(void *top, void *(*function)(void *));
#if defined(__x86_64__)
__asm__(".text; on_other_stack: .cfi_startproc; push %rbx; mov %rsp, %rbx; mov %rdi, %rsp;"
	".cfi_def_cfa_offset 4096; mov $10, %edi; call *%rsi; mov %rbx, %rsp; pop %rbx; ret;"
	".cfi_endproc");
#else
__asm__(".text\n on_other_stack: .cfi_startproc\n stp x19, x30, [sp, -16]!\n mov x19, sp\n"
	"mov sp, x0\n .cfi_def_cfa_offset 4096\n .cfi_offset 30, -8\n mov x0, 10\n blr x1\n"
	"mov sp, x19\n ldp x19, x30, [sp], 16\n ret\n .cfi_endproc");
#endif

static void coroutine(void)
{
	const size_t size = 1 << 16;
	char *stack = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(stack, size, PROT_READ | PROT_WRITE);
	on_other_stack(stack + size, churn);
}

int main(int argc, char **argv)
{
#define PART(name)                                                                                 \
	{                                                                                          \
#name, name                                                                        \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} parts[] = {
		PART(loader_errors),
		PART(error_numbers),
		PART(surroundings),
		PART(closed_descriptors),
		PART(forks_in_threads),
		PART(exec_chain),
		PART(locked_memory),
		PART(another_user),
		PART(another_namespace),
		PART(sandbox),
		PART(strict_sandbox),
		PART(spawn),
		PART(coroutine),
		PART(bare_sandbox),
		PART(bare_sandbox_with_tasks),
		PART(bare_clone),
	};

	rest = argv + 2;
	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++) {
		if (!strcmp(argv[1], parts[i].name))
			parts[i].run();
	}
	return 0;
}
