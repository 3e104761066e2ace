// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Starting another program. The loader complains on standard error of a library that it cannot
 * preload, so ours is taken out of LD_PRELOAD for a 32-bit program, and when it is out of reach
 * after a change of user or root. A set-user-ID program is reported from here, since the kernel
 * stops telling the recorder about it.
 */
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/preload/hooks.h"
#include "util/preload/symbols.h"

#define PRELOAD_PREFIX "LD_PRELOAD="
/* The copy is on the stack, as a child of vfork must not allocate. */
#define MAX_VARIABLES 2048
#define MAX_PATH 512

struct launch {
	int (*call)(const struct launch *launch, char *const *environment);
	void *function;
	const char *file;
	bool searches_path;
	char *const *arguments;
	/* Only for posix_spawn(). */
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

static const char *base_name(const char *path)
{
	const char *name = path;

	for (; *path; path++)
		name = *path == '/' ? path + 1 : name;
	return name;
}

static bool is_program(const char *path, struct stat *status)
{
	return !SYSTEM_CALL(newfstatat, AT_FDCWD, (long)path, (long)status) &&
	       S_ISREG(status->st_mode) && (status->st_mode & 0111);
}

/* The file that will run, which may be in @buffer; or NULL. */
static const char *find_program(const struct launch *launch, char *buffer, struct stat *status)
{
	if (!launch->searches_path || base_name(launch->file) != launch->file)
		return is_program(launch->file, status) ? launch->file : NULL;
	const char *folder = environment_value(own_environment(), "PATH=") ?: "/bin:/usr/bin";
	size_t name_size = strlen(launch->file) + 1;

	for (size_t length = 0;; folder += length + 1) {
		for (length = 0; folder[length] && folder[length] != ':';)
			length++;
		if (length + 1 + name_size <= MAX_PATH) {
			memcpy(buffer, folder, length);
			buffer[length] = '/';
			memcpy(buffer + length + !!length, launch->file, name_size);
			if (is_program(buffer, status))
				return buffer;
		}
		if (!folder[length])
			return NULL;
	}
}

static bool is_32_bit(const char *path)
{
	long fd = SYSTEM_CALL(openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char start[EI_NIDENT] = "";

	if (fd < 0)
		return false;
	SYSTEM_CALL(read, fd, (long)start, EI_CLASS + 1);
	SYSTEM_CALL(close, fd);
	return text_after(start, ELFMAG) && start[EI_CLASS] == ELFCLASS32;
}

static bool gains_privilege(const struct stat *status)
{
	return ((status->st_mode & S_ISUID) && status->st_uid != SYSTEM_CALL(getuid, 0)) ||
	       ((status->st_mode & S_ISGID) && status->st_gid != SYSTEM_CALL(getgid, 0));
}

/* Whether the new program's loader would fail to preload @library. */
static bool examine(const struct launch *launch, const char *library)
{
	char buffer[MAX_PATH];
	struct stat status = {};
	const char *path = find_program(launch, buffer, &status);

	if (!path)
		return false;
	/* This checks without the capabilities that a former root is about to lose. */
	if (SYSTEM_CALL(faccessat, AT_FDCWD, (long)library, R_OK))
		return true;
	if (gains_privilege(&status))
		channel_notify(ALLOC_MISS_PRIVILEGED, base_name(path));
	return is_32_bit(path);
}

/* @rest is what follows our library in LD_PRELOAD. */
static int launch_without_library(const struct launch *launch, char *const *environment,
				  size_t count, const char *rest)
{
	char *copy[count + 1], preload[sizeof(PRELOAD_PREFIX) + strlen(rest)];
	size_t kept = 0;

	memcpy(preload, PRELOAD_PREFIX, sizeof(PRELOAD_PREFIX));
	memcpy(preload + strlen(PRELOAD_PREFIX), rest, strlen(rest) + 1);
	for (size_t i = 0; i < count; i++) {
		if (!text_after(environment[i], PRELOAD_PREFIX))
			copy[kept++] = environment[i];
		else if (*rest)
			copy[kept++] = preload;
	}
	copy[kept] = NULL;
	return launch->call(launch, copy);
}

static int launch_program(const struct launch *launch, char *const *environment)
{
	/* The new program's loader opens and reads files too, so a filter has to allow that. */
	if (!channel_is_open() || !launch->file || channel_has_new_filter())
		return launch->call(launch, environment);
	const char *library = own_object()->l_name;
	const char *list = environment_value(environment, PRELOAD_PREFIX);
	const char *rest = list ? text_after(list, library) : NULL;
	size_t count = 0;

	while (environment && environment[count])
		count++;
	if (examine(launch, library) && rest && (!*rest || *rest == ':') && count <= MAX_VARIABLES)
		return launch_without_library(launch, environment, count, rest + !!*rest);
	return launch->call(launch, environment);
}

static int call_exec(const struct launch *launch, char *const *environment)
{
	return ((__typeof__(execve) *)launch->function)(launch->file, launch->arguments,
							environment);
}

static int call_spawn(const struct launch *launch, char *const *environment)
{
	return ((__typeof__(posix_spawn) *)launch->function)(launch->pid, launch->file,
							     launch->actions, launch->attributes,
							     launch->arguments, environment);
}

/* The parameters cannot have the reserved names that libc's headers give them. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORT int execve(const char *file, char *const arguments[], char *const environment[])
{
	hooks_prepare();
	return launch_program(&(struct launch){ call_exec, NEXT(execve), file, false, arguments },
			      environment);
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
	hooks_prepare();
	return launch_program(&(struct launch){ call_exec, NEXT(execvpe), file, true, arguments },
			      environment);
}

/* Another library may hook these two as well, and gets the call unless the environment changes. */
static int call_with_own_environment(const struct launch *launch, char *const *environment)
{
	if (environment != own_environment())
		return call_exec(launch, environment);
	return (launch->searches_path ? NEXT(execvp) : NEXT(execv))(launch->file,
								    launch->arguments);
}

EXPORT int execv(const char *file, char *const arguments[])
{
	hooks_prepare();
	return launch_program(
		&(struct launch){ call_with_own_environment, NEXT(execve), file, false, arguments },
		own_environment());
}

EXPORT int execvp(const char *file, char *const arguments[])
{
	hooks_prepare();
	return launch_program(
		&(struct launch){ call_with_own_environment, NEXT(execvpe), file, true, arguments },
		own_environment());
}

/* The C library's execl() and its kin go to its own execve(), past the hooks above. */
static int launch_list(struct launch launch, const char *first, va_list rest, bool has_environment)
{
	size_t count = 0;
	va_list copy;

	va_copy(copy, rest);
	for (const char *each = first; each; each = va_arg(copy, const char *))
		count++;
	va_end(copy);
	char *arguments[count + 1];

	arguments[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		arguments[i] = va_arg(rest, char *);
	launch.arguments = arguments;
	return launch_program(&launch,
			      has_environment ? va_arg(rest, char *const *) : own_environment());
}

#define LIST_HOOK(name, next, searches_path, has_environment)                                      \
	EXPORT int name(const char *file, const char *first, ...)                                  \
	{                                                                                          \
		va_list rest;                                                                      \
                                                                                                   \
		hooks_prepare();                                                                   \
		va_start(rest, first);                                                             \
		int result = launch_list((struct launch){ call_with_own_environment, NEXT(next),   \
							  file, searches_path },                   \
					 first, rest, has_environment);                            \
                                                                                                   \
		va_end(rest);                                                                      \
		return result;                                                                     \
	}

LIST_HOOK(execl, execve, false, false)
LIST_HOOK(execle, execve, false, true)
LIST_HOOK(execlp, execvpe, true, false)

EXPORT int posix_spawn(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
		       const posix_spawnattr_t *attributes, char *const arguments[],
		       char *const environment[])
{
	hooks_prepare();
	return launch_program(&(struct launch){ call_spawn, NEXT(posix_spawn), file, false,
						arguments, pid, actions, attributes },
			      environment);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
			const posix_spawnattr_t *attributes, char *const arguments[],
			char *const environment[])
{
	hooks_prepare();
	return launch_program(&(struct launch){ call_spawn, NEXT(posix_spawnp), file, true,
						arguments, pid, actions, attributes },
			      environment);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
