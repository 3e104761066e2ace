// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/diff_runs.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/base/log.h"
#include "util/report/change.h"

/* These are blocked and waited for, so that an interruption leaves no temporary files. */
struct signals {
	sigset_t awaited, old_mask;
};

static void block_signals(struct signals *signals)
{
	static const int interruptions[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action;

	sigemptyset(&signals->awaited);
	sigaddset(&signals->awaited, SIGCHLD);
	/* If our parent left it ignored, the status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	for (size_t i = 0; i < G_N_ELEMENTS(interruptions); i++) {
		/* Under nohup SIGHUP is ignored, and must stay so. */
		if (!sigaction(interruptions[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&signals->awaited, interruptions[i]);
	}
	sigprocmask(SIG_BLOCK, &signals->awaited, &signals->old_mask);
}

static void restore_mask(void *data)
{
	const struct signals *signals = data;

	sigprocmask(SIG_SETMASK, &signals->old_mask, NULL);
}

/* Returns the signal that interrupted us meanwhile, or 0. */
static int wait_for(pid_t recorder, const struct signals *signals, int *status)
{
	int interruption = 0;
	siginfo_t info;

	while (!waitpid(recorder, status, WNOHANG)) {
		if (sigwaitinfo(&signals->awaited, &info) < 0 || info.si_signo == SIGCHLD)
			continue;
		interruption = info.si_signo;
		/* A terminal's signals have reached the recorder as well. */
		if (info.si_code != SI_KERNEL)
			kill(recorder, interruption);
	}
	return interruption;
}

/* The command reads nothing, and its output is dropped, since ours may be CSV or JSON. */
static bool record_once(char **record_options, const char *command, const char *path,
			struct signals *signals, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	int status = 0;
	GPid recorder;

	g_strv_builder_add_many(builder, "/proc/self/exe", "datatype-prof", "record", "-q", NULL);
	if (record_options)
		g_strv_builder_addv(builder, (const char **)record_options);
	g_strv_builder_add_many(builder, "-o", path, "--", "/bin/sh", "-c", command, NULL);
	g_auto(GStrv) words = g_strv_builder_end(builder);

	if (!g_spawn_async(NULL, words, NULL,
			   G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_DO_NOT_REAP_CHILD |
				   G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_STDOUT_TO_DEV_NULL,
			   restore_mask, signals, &recorder, error))
		return false;
	int interruption = wait_for(recorder, signals, &status);

	if (interruption)
		return error_set(error, "stopped by SIG%s", sigabbrev_np(interruption));
	if (status && access(path, F_OK))
		return error_set(error, "could not record '%s'", command);
	if (WIFEXITED(status) && (WEXITSTATUS(status) == 126 || WEXITSTATUS(status) == 127))
		return error_set(error, "the shell could not run '%s'; check its path", command);
	if (status)
		return error_set(
			error,
			"'%s' ended with status %d, and a run that fails cannot be compared; if that is its normal end, add '|| true'",
			command, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
	return true;
}

static bool make_folder(struct runs *runs, const char *folder, GError **error)
{
	if (!folder) {
		runs->temporary_folder = g_dir_make_tmp("datatype-prof-XXXXXX", error);
		return runs->temporary_folder;
	}
	return !g_mkdir_with_parents(folder, 0777) ||
	       error_set(error, "cannot create %s: %s", folder, g_strerror(errno));
}

/* Runs of an earlier, longer comparison would be taken for runs of these builds. */
static bool check_leftovers(const struct runs_options *options, GError **error)
{
	g_autofree char *path =
		options->folder
			? g_strdup_printf("%s/before-%d.data", options->folder, options->count + 1)
			: NULL;

	return !path || access(path, F_OK) ||
	       error_set(error, "%s is from another comparison; give --keep a new folder", path);
}

static bool split_options(const char *text, char ***words, GError **error)
{
	g_autoptr(GError) failure = NULL;

	return !text || !*text || g_shell_parse_argv(text, NULL, words, &failure) ||
	       error_usage(error, "--record: %s", failure->message);
}

bool runs_record(struct runs *runs, const struct runs_options *options, GError **error)
{
	g_auto(GStrv) record_options = NULL;
	struct signals signals;
	int swaps_left = options->count / 2;
	bool ok = true;

	if (!split_options(options->record_options, &record_options, error) ||
	    !check_leftovers(options, error) || !make_folder(runs, options->folder, error))
		return false;
	for (int side = BEFORE; side <= AFTER; side++)
		runs->paths[side] = g_new0(char *, options->count + 1);
	block_signals(&signals);
	for (int run = 0; ok && run < options->count; run++) {
		if (isatty(STDERR_FILENO))
			log_note("run %d of %d", run + 1, options->count);
		/* Each side goes first in half the pairs, by lot: no trend or rhythm favours one.
		 */
		bool is_swapped = g_random_int_range(0, options->count - run) < swaps_left;

		swaps_left -= is_swapped;
		for (int turn = 0; ok && turn < 2; turn++) {
			enum side side = (is_swapped + turn) % 2;

			runs->paths[side][run] = g_strdup_printf(
				"%s/%s-%d.data", options->folder ?: runs->temporary_folder,
				side == BEFORE ? "before" : "after", run + 1);
			ok = record_once(record_options, options->commands[side],
					 runs->paths[side][run], &signals, error);
		}
	}
	restore_mask(&signals);
	return ok;
}

void runs_deinit(struct runs *runs)
{
	for (int side = BEFORE; side <= AFTER; side++) {
		for (char **path = runs->paths[side]; runs->temporary_folder && path && *path;
		     path++)
			unlink(*path);
		g_strfreev(runs->paths[side]);
	}
	if (runs->temporary_folder)
		rmdir(runs->temporary_folder);
	g_free(runs->temporary_folder);
}
