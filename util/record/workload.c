// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/workload.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/base/log.h"

#define GRACE_STEPS 100
#define GRACE_STEP_MICROSECONDS 10000

/* A byte through @gate says go. If exec fails its errno goes back; if not, the socket closes. */
G_GNUC_NORETURN static void run_child(int gate, const struct workload_options *options)
{
	char go;

	if (options->output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (read(gate, &go, 1) == 1) {
		sigprocmask(SIG_SETMASK, options->signal_mask, NULL);
		execvpe(options->argv[0], options->argv, options->environment);
		send(gate, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(127);
}

bool workload_prepare(struct workload *workload, const struct workload_options *options,
		      GError **error)
{
	int gate[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		return error_set(error, "cannot run %s: %s", options->argv[0], g_strerror(errno));
	/* If our parent left it ignored, the status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);

	pid_t pid = fork();

	if (!pid) {
		close(gate[0]);
		run_child(gate[1], options);
	}
	if (pid < 0) {
		error_set(error, "cannot run %s: %s", options->argv[0], g_strerror(errno));
		close(gate[0]);
	} else {
		*workload = (struct workload){ pid, options->argv[0], gate[0] };
	}
	close(gate[1]);
	return pid > 0;
}

static void close_gate(struct workload *workload)
{
	close(workload->gate);
	workload->gate = -1;
}

bool workload_start(struct workload *workload, GError **error)
{
	int code;
	bool failed = send(workload->gate, "", 1, MSG_NOSIGNAL) == 1 &&
		      recv(workload->gate, &code, sizeof(code), MSG_WAITALL) == sizeof(code);

	close_gate(workload);
	if (!failed)
		return true;
	bool needs_path =
		code == ENOENT && !strchr(workload->name, '/') && !access(workload->name, X_OK);

	return error_set(error, "cannot run %s: %s%s", workload->name, g_strerror(code),
			 needs_path ? "; put ./ before a program in this folder" : "");
}

static bool reap(struct workload *workload, int flags)
{
	int status;

	if (workload->pid && waitpid(workload->pid, &status, flags) == workload->pid) {
		workload->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		workload->status = workload->signal ? 128 + workload->signal : WEXITSTATUS(status);
		workload->pid = 0;
	}
	return !workload->pid;
}

bool workload_has_ended(struct workload *workload)
{
	return reap(workload, WNOHANG);
}

/* Send it @signal, unless that is 0, and give it a moment. */
static bool ends_on(struct workload *workload, int signal)
{
	kill(workload->pid, signal);
	for (int step = 0; step < GRACE_STEPS && !workload_has_ended(workload); step++)
		g_usleep(GRACE_STEP_MICROSECONDS);
	return workload_has_ended(workload);
}

void workload_end(struct workload *workload, int signal)
{
	if (workload->pid && workload->gate >= 0) {
		close_gate(workload);
		reap(workload, 0);
	}
	if (workload_has_ended(workload))
		return;
	if (ends_on(workload, signal) || ends_on(workload, SIGTERM))
		return;
	log_note(
		"the recording is closed; waiting for %s (process %d), which goes on after SIGTERM",
		workload->name, workload->pid);
	reap(workload, 0);
}
