// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/rebuilt.h"

#include <elf.h>

#include "arch/arch.h"
#include "util/base/log.h"
#include "util/bundle/bundle.h"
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
/* Likewise where any address is an instruction, of which under half access memory. */
#define ACCESSES_FOR_PROOF 32

struct agreement {
	const struct profile_info *recording; /* NULL if the image has a build id */
	u64 sites, misfits;
	u64 accesses;		 /* the sites that are at an access to memory */
	bool is_kernel_in_doubt; /* a kernel or a module with samples and no build id */
	bool is_refused;
};

struct build_check {
	struct session *session;
	bool has_symfs;
	GHashTable *unidentified; /* a binary's path -> the struct profile_info that names it */
	GArray *agreements;	  /* by image_index() */
	bool has_new_misfits;
};

struct build_check *build_check_create(struct session *session, bool has_symfs)
{
	struct build_check *check = g_new(struct build_check, 1);

	*check = (struct build_check){ session, has_symfs,
				       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
				       g_array_new(FALSE, TRUE, sizeof(struct agreement)) };
	return check;
}

void build_check_destroy(struct build_check *check)
{
	g_hash_table_unref(check->unidentified);
	g_array_unref(check->agreements);
	g_free(check);
}

void build_check_begin(struct build_check *check, const struct profile_info *recording)
{
	const struct perf_event_attr *attr = &recording->events[0].attr;
	struct recording_origin origin = { recording->host,	  recording->written_at,
					   !attr->use_clockid,	  attr->clockid,
					   recording->first_time, recording->last_time };

	image_set_expect_origin(check->session->images, &origin);
}

void build_check_add_unidentified(struct build_check *check, const char *path,
				  const struct profile_info *recording)
{
	if (path && path[0] != '[' && !g_hash_table_contains(check->unidentified, path))
		g_hash_table_insert(check->unidentified, g_strdup(path), (void *)recording);
}

static struct agreement *agreement_of(struct build_check *check, struct image *image)
{
	g_array_set_size(check->agreements, image_set_count(check->session->images));
	return &g_array_index(check->agreements, struct agreement, image_index(image));
}

static bool is_counted(const struct profile_info *recording)
{
	return recording->gives & GIVES_EXACT_COUNTS;
}

static bool is_another_build(const struct agreement *fit)
{
	if (!fit->recording)
		return false;
	if (is_counted(fit->recording))
		return fit->misfits * SITES_PER_MISFIT > fit->sites;
	return fit->misfits >= MIN_SAMPLED_MISFITS &&
	       fit->misfits * SAMPLED_SITES_PER_MISFIT > fit->sites;
}

static void warn_of_doubt(const struct agreement *fit, const char *binary, bool has_symfs)
{
	const struct profile_info *recording = fit->recording;

	if (is_another_build(fit))
		log_warning("%s is not the build that %s, so it gives no types; %s again, or put "
			    "that build under --symfs",
			    binary, is_counted(recording) ? "callgrind ran" : "was recorded",
			    is_counted(recording) ? "run callgrind" : "record");
	else if (has_symfs || (recording->bundle && recording->bundle->is_on_trust))
		log_note(
			"%s has no build id for %s, so its members are right only if --symfs gave the build that ran",
			recording->name, binary);
}

static bool contradicts_kernel(const struct agreement *fit)
{
	return fit->misfits >= MIN_SAMPLED_MISFITS &&
	       fit->misfits * KERNEL_SITES_PER_MISFIT > fit->sites;
}

/* A rebuilt kernel keeps its release, and often its size, since its parts are aligned. */
static bool judge_kernel_file(struct image *image, const struct agreement *fit)
{
	const struct arch *arch = arch_for_machine(image_machine(image));
	/*
	 * Where all instructions are of one length, they start at the same places in any build. But
	 * samples of loads and stores then still fall on accesses only in the right one.
	 */
	bool is_borne_out =
		arch && (arch->instruction_size
				 ? fit->accesses >= ACCESSES_FOR_PROOF &&
					   (fit->sites - fit->accesses) * KERNEL_SITES_PER_MISFIT <=
						   fit->sites
				 : fit->sites - fit->misfits >= SITES_FOR_PROOF);

	if (contradicts_kernel(fit)) {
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

static void count_site(struct build_check *check, const struct site *site, struct agreement *fit)
{
	if (image_kind(site->image) != IMAGE_USER) {
		fit->is_kernel_in_doubt = image_proof(site->image) != PROOF_BUILD_ID;
		if (!fit->is_kernel_in_doubt || site->landing >= LANDING_NO_DATA)
			return;
		const struct instruction *landed =
			site->function ? function_instruction_at(site->function, site->sampled)
				       : NULL;

		fit->sites++;
		fit->accesses += landed && landed->access->operand.direction;
		/* With no function, the sample is in the padding between two, or past the code. */
		fit->misfits +=
			!image_is_patched(site->image, site->sampled) &&
			(site->function ? !landed : !image_symbol_at(site->image, site->sampled));
		return;
	}
	if (!site->function)
		return;
	if (!fit->sites++)
		fit->recording = g_hash_table_lookup(check->unidentified, image_path(site->image));
	if (fit->recording)
		fit->misfits += !function_instruction_at(site->function, site->sampled) &&
				!site_is_end_of_call(site);
}

void build_check_add_site(struct build_check *check, const struct site *site)
{
	if (!site->image)
		return;
	struct agreement *fit = agreement_of(check, site->image);
	u64 before = fit->misfits;

	count_site(check, site, fit);
	check->has_new_misfits |= fit->misfits != before;
}

void build_check_apply(struct build_check *check, struct site *site)
{
	if (!site->image || !agreement_of(check, site->image)->is_refused)
		return;
	if (image_kind(site->image) != IMAGE_USER) {
		site->function = NULL;
		site->symbol = NULL;
	} else if (!site->function) {
		return;
	}
	if (site->landing != LANDING_NO_DATA)
		site_refuse(site, &check->session->resolver, REASON_WRONG_BUILD);
}

/* Before the end, only enough misfits decide anything. */
static bool must_refuse(struct build_check *check, struct image *image, bool is_last)
{
	const struct agreement *fit = agreement_of(check, image);

	if (fit->recording &&
	    (is_last || (fit->misfits >= MIN_SAMPLED_MISFITS && is_another_build(fit)))) {
		warn_of_doubt(fit, image_path(image), check->has_symfs);
		return is_another_build(fit);
	}
	return fit->is_kernel_in_doubt && (is_last || contradicts_kernel(fit)) &&
	       !judge_kernel_file(image, fit);
}

/* Modules are found beside their kernel's file, so they are no more to be trusted than it. */
static void refuse_kernel_files(struct build_check *check)
{
	struct image_set *images = check->session->images;

	for (size_t i = 0; i < image_set_count(images); i++) {
		struct image *image = image_set_at(images, i), *kernel = image_kernel(image);
		bool is_kernel_refused = kernel && agreement_of(check, kernel)->is_refused;
		struct agreement *fit = agreement_of(check, image);

		if (!fit->is_kernel_in_doubt)
			continue;
		fit->is_refused |= is_kernel_refused;
		if (fit->is_refused)
			image_refuse(image);
	}
}

void build_check_judge(struct build_check *check, bool is_last)
{
	struct session *session = check->session;
	bool has_refused = false;

	if (!is_last && !check->has_new_misfits)
		return;
	check->has_new_misfits = false;
	for (size_t i = 0; i < image_set_count(session->images); i++) {
		struct image *image = image_set_at(session->images, i);

		if (!agreement_of(check, image)->is_refused && must_refuse(check, image, is_last))
			agreement_of(check, image)->is_refused = true;
		has_refused |= agreement_of(check, image)->is_refused;
	}
	if (!has_refused)
		return;
	refuse_kernel_files(check);
	for (guint i = 0; i < session->resolved_sites; i++)
		build_check_apply(check, session->site_list->pdata[i]);
}
