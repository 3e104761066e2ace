// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "tools/command.h"
#include "tools/options.h"
#include "util/archive/collect.h"
#include "util/archive/target.h"
#include "util/base/log.h"
#include "util/base/text.h"
#include "util/profile/stack_scrub.h"
#include "util/session/summary.h"

struct archive_arguments {
	struct session_options session;
	struct collect_options collect;
	char *output, **rest;
	gboolean is_dry_run;
};

static bool parse(struct archive_arguments *arguments, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("-o BUNDLE");
	struct session_options *session = &arguments->session;
	const GOptionEntry entries[] = {
		{ "input", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY, &session->inputs,
		  "Read FILE instead of perf.data; - is standard input", "FILE" },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &arguments->output,
		  "Write the bundle here; - is standard output", "BUNDLE" },
		{ "dry-run", 'n', 0, G_OPTION_ARG_NONE, &arguments->is_dry_run,
		  "List what would go in, and write nothing" },
		{ "with-source", 0, 0, G_OPTION_ARG_NONE, &arguments->collect.with_source,
		  "Add the source files of the sampled functions" },
		{ "with-stacks", 0, 0, G_OPTION_ARG_NONE, &arguments->collect.with_stacks,
		  "Keep all that is in perf's copies of the stack" },
		{ "vmlinux", 'k', 0, G_OPTION_ARG_FILENAME, &session->vmlinux,
		  "Take the kernel's code and types from FILE", "FILE" },
		{ "symfs", 0, 0, G_OPTION_ARG_FILENAME, &session->symfs,
		  "Look for binaries and debug files below DIR", "DIR" },
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->rest },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_set_summary(
		context,
		"Pack a recording with its binaries and debug info, to be read on any machine.");
	g_option_context_set_description(
		context, "Example:\n"
			 "  sudo datatype-prof archive -o - >web1.dtp  # where it was recorded\n"
			 "  datatype-prof report -i web1.dtp           # anywhere\n");
	if (!options_parse(context, (const GOptionEntry *[]){ entries, NULL }, argv, NULL, error))
		return false;
	if (arguments->rest)
		return error_usage(error, "unexpected argument '%s'; a recording goes after -i",
				   arguments->rest[0]);
	if (session->inputs && session->inputs[1])
		return error_usage(
			error,
			"a bundle holds one recording; make one of each, and give them all to report");
	return arguments->output || arguments->is_dry_run ||
	       error_usage(error, "name the bundle with -o, or see what it would hold with -n");
}

static void list_files(FILE *out, const struct bundle *bundle)
{
	fprintf(out, "%13s  %-9s  %s\n", "bytes", "what", "from");
	for (guint i = 0; i < bundle->files->len; i++) {
		const struct bundle_file *file = bundle->files->pdata[i];
		g_autofree char *path = text_printable(file->path);

		/* A kernel whose code could not be read has an empty file for it. */
		if (!file->size && file->role == BUNDLE_CODE)
			continue;
		fprintf(out, "%13" PRIu64 "  %-9s  %s\n", file->size, bundle_role_name(file->role),
			path);
	}
}

/* Now is when that can still be mended. */
static void warn_of_gaps(struct session *session)
{
	g_autoptr(summary_t) summary = summary_create(session);

	for (guint i = 0; i < summary->troubles->len; i++) {
		struct image *image =
			g_array_index(summary->troubles, struct image_trouble, i).image;

		if (!image_machine(image))
			log_warning("the bundle lacks the code of %s: %s", image_name(image),
				    image_problem(image));
	}
}

static void list_omissions(FILE *out, const struct collect_options *options,
			   const struct profile *profile)
{
	if (!options->with_source)
		fputs("left out: source files (--with-source)\n", out);
	if (profile_has_stack_copies(profile))
		fputs(options->with_stacks
			      ? "the recording holds the contents of stacks\n"
			      : "left out: the contents of stacks, but for what unwinds them (--with-stacks)\n",
		      out);
}

static bool make_bundle(const struct archive_arguments *arguments, struct bundle_target *target,
			GError **error)
{
	FILE *out = target && !target->path ? stderr : stdout;
	g_autoptr(bundle_t) bundle =
		bundle_create(target && target->path ? target->path : "standard output");
	g_autoptr(session_t) session = session_open(&arguments->session, error);
	u64 size;

	if (!session || !archive_collect(session, &arguments->collect, bundle, error))
		return false;
	list_files(out, bundle);
	list_omissions(out, &arguments->collect, session->inputs[0].profile);
	fflush(out);
	warn_of_gaps(session);
	if (!target)
		return true;
	if (!bundle_target_write(target, bundle, &size, error))
		return false;
	g_autofree char *name = text_printable(bundle->name);

	fprintf(out, "wrote %s: %.1f MB\n", name, size / 1e6);
	return true;
}

static bool run(const struct archive_arguments *arguments, GError **error)
{
	struct bundle_target target;

	if (arguments->is_dry_run)
		return make_bundle(arguments, NULL, error);
	bool ok = bundle_target_open(&target, arguments->output, error) &&
		  make_bundle(arguments, &target, error);

	bundle_target_close(&target);
	return ok;
}

int command_archive(int argc, char **argv, GError **error)
{
	struct archive_arguments arguments = {};
	bool ok = parse(&arguments, argv, error) && run(&arguments, error);

	g_strfreev(arguments.session.inputs);
	g_strfreev(arguments.rest);
	g_free(arguments.session.vmlinux);
	g_free(arguments.session.symfs);
	g_free(arguments.output);
	return !ok;
}
