// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/command.h"
#include "tools/reader.h"
#include "util/base/log.h"
#include "util/kernel/kernel.h"

#define DEFAULT_WORST 10

static bool print_coverage(const struct reader *reader, struct image_set *images, int worst,
			   GError **error)
{
	const char *path = reader->arguments[0];
	struct image *image = image_set_open(images, path, error);
	g_autoptr(coverage_t) coverage =
		image ? coverage_measure(image, reader->session.jobs, error) : NULL;

	if (!coverage)
		return false;
	g_autoptr(table_t) table =
		view_coverage(coverage, path, worst, format_audience(reader->format));

	if (reader->format != FORMAT_TEXT && image_problem(image))
		log_note("%s", image_problem(image));
	output_table(stdout, reader->format, table);
	return true;
}

int command_coverage(int argc, char **argv, GError **error)
{
	g_auto(reader_t) reader = { 0 };
	int worst = DEFAULT_WORST;
	const GOptionEntry entries[] = {
		{ "worst", 0, 0, G_OPTION_ARG_INT, &worst,
		  "List the N functions with most unknown accesses (default: " G_STRINGIFY(
			  DEFAULT_WORST) ")",
		  "N" },
		G_OPTION_ENTRY_NULL,
	};
	struct reader_command command = {
		.arguments = "BINARY",
		.summary =
			"Measure how many of a binary's memory instructions get a type, and why not the rest.",
		.entries = entries,
		.max_arguments = 1,
		.reads_no_recording = true,
	};

	if (!reader_parse(&reader, &command, argc, argv, error))
		return 1;
	if (!reader.arguments[0])
		return error_usage(error, "name a program, a library, a vmlinux or a module");
	if (worst < 0)
		return error_usage(error, "--worst takes a number from 0 up");
	struct image_set *images =
		image_set_create(&(struct image_options){ .symfs = reader.session.symfs }, error);
	bool ok = images && print_coverage(&reader, images, worst, error);

	image_set_destroy(images);
	return !ok;
}
