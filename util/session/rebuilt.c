// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/rebuilt.h"

#include <elf.h>
#include <sys/stat.h>

#include "arch/arch.h"
#include "util/base/log.h"
#include "util/kernel/kernel.h"

/* Hand-written code may jump into an instruction, but not at more than one place in so many. */
#define SITES_PER_MISFIT 20
/* Samples may be few, so it takes more: in another x86 build, most of them miss. */
#define SAMPLED_SITES_PER_MISFIT 3
#define MIN_SAMPLED_MISFITS 3

/* A kernel patches some of its instructions in ways that its tables do not tell. */
#define KERNEL_SITES_PER_MISFIT 10
/* In another x86 build, the odds that so many places all fit are under one in a million. */
#define SITES_FOR_PROOF 16

struct agreement {
	const struct profile_info *recording; /* NULL if the image has a build id */
	u64 sites, misfits;
	bool is_kernel_in_doubt; /* a kernel or a module with samples and no build id */
	bool is_refused;
};

static bool is_another_build(const struct agreement *fit)
{
	if (!fit->recording)
		return false;
	if (fit->recording->format == PROFILE_CALLGRIND)
		return fit->misfits * SITES_PER_MISFIT > fit->sites;
	return fit->misfits >= MIN_SAMPLED_MISFITS &&
	       fit->misfits * SAMPLED_SITES_PER_MISFIT > fit->sites;
}

static bool is_newer(const char *path, const char *other_path)
{
	struct stat file, other;

	return !stat(path, &file) && !stat(other_path, &other) && S_ISREG(other.st_mode) &&
	       file.st_mtime > other.st_mtime;
}

static void warn_of_doubt(const struct agreement *fit, const char *binary, bool has_symfs)
{
	const struct profile_info *recording = fit->recording;

	if (is_another_build(fit))
		log_warning("%s is not the build that %s, so it gives no types; %s again, or put "
			    "that build under --symfs",
			    binary,
			    recording->format == PROFILE_CALLGRIND ? "callgrind ran"
								   : "was recorded",
			    recording->format == PROFILE_CALLGRIND ? "run callgrind" : "record");
	else if (!has_symfs && is_newer(binary, recording->name))
		log_warning("%s is newer than %s; if it was rebuilt, its members may be wrong",
			    binary, recording->name);
	else if (!has_symfs && recording->host && !g_str_equal(recording->host, g_get_host_name()))
		log_warning("%s was recorded on %s without a build id; if this machine has another "
			    "build, its members are wrong: give that machine's files with --symfs",
			    binary, recording->host);
}

/* A rebuilt kernel keeps its release, and often its size, since its parts are aligned. */
static bool judge_kernel_file(struct image *image, const struct agreement *fit)
{
	bool is_contradicted = fit->misfits >= MIN_SAMPLED_MISFITS &&
			       fit->misfits * KERNEL_SITES_PER_MISFIT > fit->sites;
	const struct arch *arch = arch_for_machine(image_machine(image));
	/* Where all instructions are of one length, they start at the same places in any build. */
	bool is_borne_out =
		fit->sites - fit->misfits >= SITES_FOR_PROOF && arch && !arch->instruction_size;

	if (is_contradicted) {
		log_warning(
			"%s is not the build that was recorded, so it gives no symbols or types: "
			"%" PRIu64 " of %" PRIu64 " sampled addresses are not at its "
			"instructions; give the files of that build",
			image_file(image), fit->misfits, fit->sites);
		return false;
	}
	if (image_kind(image) == IMAGE_MODULE)
		return true;
	if (image_proof(image) == PROOF_NONE && !is_borne_out) {
		log_warning(
			"the recording has no build id for the kernel, and too little else to "
			"show that %s is the one, so it gives no symbols or types; record again, "
			"with perf's --buildid-mmap or without its -z",
			image_file(image));
		return false;
	}
	log_note("the recording has no build id for the kernel; %s is taken because %s",
		 image_file(image),
		 image_proof(image) == PROOF_NONE ? "the samples fall on its instructions"
						  : "its release and size are the recorded ones");
	return true;
}

static void count_site(struct session *session, const struct site *site, struct agreement *fit)
{
	if (image_kind(site->image) != IMAGE_USER) {
		fit->is_kernel_in_doubt = image_proof(site->image) != PROOF_BUILD_ID;
		if (!fit->is_kernel_in_doubt || site->landing >= LANDING_NO_DATA)
			return;
		fit->sites++;
		/* With no function, the sample is in the padding between two, or past the code. */
		fit->misfits +=
			!image_is_patched(site->image, site->sampled) &&
			(site->function ? !function_instruction_at(site->function, site->sampled)
					: !image_symbol_at(site->image, site->sampled));
		return;
	}
	if (!site->function)
		return;
	if (!fit->sites++)
		fit->recording =
			g_hash_table_lookup(session->unidentified, image_path(site->image));
	if (fit->recording)
		fit->misfits += !function_instruction_at(site->function, site->sampled);
}

/* Modules are found beside their kernel's file, so they are no more to be trusted than it. */
static void refuse_kernel_files(struct image_set *images, struct agreement *fits)
{
	for (size_t i = 0; i < image_set_count(images); i++) {
		struct image *image = image_set_at(images, i), *kernel = image_kernel(image);

		if (!fits[i].is_kernel_in_doubt)
			continue;
		fits[i].is_refused |= kernel && fits[image_index(kernel)].is_refused;
		if (fits[i].is_refused)
			image_refuse(image);
	}
}

void refuse_rebuilt_images(struct session *session, bool has_symfs)
{
	size_t image_count = image_set_count(session->images);
	g_autofree struct agreement *fits = g_new0(struct agreement, image_count);

	for (guint i = 0; i < session->site_list->len; i++) {
		const struct site *site = session->site_list->pdata[i];

		if (site->image && !site->is_excluded)
			count_site(session, site, &fits[image_index(site->image)]);
	}
	for (size_t i = 0; i < image_count; i++) {
		struct image *image = image_set_at(session->images, i);

		if (fits[i].recording) {
			warn_of_doubt(&fits[i], image_path(image), has_symfs);
			fits[i].is_refused = is_another_build(&fits[i]);
		} else if (fits[i].is_kernel_in_doubt) {
			fits[i].is_refused = !judge_kernel_file(image, &fits[i]);
		}
	}
	refuse_kernel_files(session->images, fits);
	for (guint i = 0; i < session->site_list->len; i++) {
		struct site *site = session->site_list->pdata[i];

		if (!site->image || !fits[image_index(site->image)].is_refused)
			continue;
		if (image_kind(site->image) != IMAGE_USER) {
			site->function = NULL;
			site->symbol = NULL;
		} else if (!site->function) {
			continue;
		}
		if (site->landing != LANDING_NO_DATA)
			site_refuse(site, &session->resolver, REASON_WRONG_BUILD);
	}
}
