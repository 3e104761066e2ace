// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/command.h"
#include "util/base/log.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv, GError **error);
	const char *summary;
} commands[] = {
	{ "record", command_record, "sample a command, a process or the system into perf.data" },
	{ "report", command_report, "show which of a program's data is hot" },
	{ "top", command_top, "show that live, for the system or a process" },
	{ "annotate", command_annotate, "show a type's layout or a function's code, with heat" },
	{ "callers", command_callers, "show who reaches an owner, a type, a member or a function" },
	{ "allocs", command_allocs, "list allocation sites, with their types, heat and leaks" },
	{ "sharing", command_sharing, "find members that fight over a cache line" },
	{ "advise", command_advise, "say what is worth changing, and write the patch" },
	{ "diff", command_diff, "compare two builds, and tell a gain from noise" },
	{ "archive", command_archive, "pack a recording with all that it takes to read it" },
	{ "coverage", command_coverage, "measure how much of a binary can be typed" },
};

static void print_usage(FILE *out)
{
	fputs("Usage: datatype-prof COMMAND [OPTION...]\n\n"
	      "Find the struct members that a program or the kernel spends its memory time on.\n\n",
	      out);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].summary);
	fputs("\nTo start:\n"
	      "  datatype-prof record -- ./program\n"
	      "  datatype-prof report\n"
	      "  datatype-prof annotate --data-type=NAME\n\n"
	      "'datatype-prof COMMAND --help' lists a command's options.\n",
	      out);
}

static int dispatch(int argc, char **argv, GError **error)
{
	if (g_strv_contains((const char *[]){ "-h", "--help", "help", NULL }, argv[0])) {
		if (argc > 1)
			return dispatch(2, (char *[]){ argv[1], "--help", NULL }, error);
		print_usage(stdout);
		return 0;
	}
	if (g_strv_contains((const char *[]){ "-v", "--version", "version", NULL }, argv[0])) {
		puts("datatype-prof " VERSION);
		return 0;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (g_str_equal(argv[0], commands[i].name)) {
			g_autofree char *name = g_strconcat("datatype-prof ", argv[0], NULL);

			g_set_prgname(name);
			return commands[i].run(argc, argv, error);
		}
	}
	return error_usage(error, "'%s' is not a command; see 'datatype-prof --help'", argv[0]);
}

/* Binaries are mapped, so one that is overwritten in place loses pages under the reader. */
static void explain_bus_error(int number)
{
	static const char message[] =
		"datatype-prof: a file was cut short or became unreadable while it was being read; if it was being rebuilt or copied, run the command again\n";
	ssize_t written G_GNUC_UNUSED = write(STDERR_FILENO, message, sizeof(message) - 1);

	_exit(DTP_ERROR_FAILED);
}

/* Large tables come and go while debug info is read, and a fresh page costs more than filling it.
 */
static void keep_freed_memory(void)
{
	mallopt(M_MMAP_THRESHOLD, 16 << 20);
	mallopt(M_TRIM_THRESHOLD, 32 << 20);
	mallopt(M_TOP_PAD, 1 << 20);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	/* Only the character set: numbers in CSV and JSON must not follow the locale. */
	setlocale(LC_CTYPE, "");
	signal(SIGBUS, explain_bus_error);
	keep_freed_memory();
	if (argc < 2) {
		print_usage(stderr);
		return DTP_ERROR_USAGE;
	}
	int status = dispatch(argc - 1, argv + 1, &error);

	if (!error && (fflush(stdout) || ferror(stdout)))
		error_set(&error, "cannot write the output: %s", g_strerror(errno));
	if (!error)
		return status;
	if (error->domain == G_OPTION_ERROR) {
		log_error("%s; see '%s --help'", error->message, g_get_prgname());
		return DTP_ERROR_USAGE;
	}
	log_error("%s", error->message);
	return error->domain == DTP_ERROR ? error->code : DTP_ERROR_FAILED;
}
