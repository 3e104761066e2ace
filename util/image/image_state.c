// SPDX-License-Identifier: GPL-2.0-or-later
/* What can be done with an image, and what to tell the user if that is less than everything. */
#include <string.h>

#include "util/image/build_id_cache.h"
#include "util/image/cache_ledger.h"
#include "util/image/dwarf_units.h"
#include "util/image/search.h"

/* A distribution shows in the name that it gives to its kernel's release. */
static char *kernel_cure(const char *release, const char *conjunction)
{
	static const struct {
		const char *pattern, *prefix, *suffix;
	} packages[] = {
		{ "\\.(fc|el|amzn)[0-9]", "kernel-debuginfo-", "" },
		{ "-(amd64|arm64)(-16k)?$", "linux-image-", "-dbg" },
		{ "^[0-9.]+-[0-9]+-(generic|lowlatency|aws|azure|gcp|gke|oracle|kvm|oem|nvidia)",
		  "linux-image-", "-dbgsym" },
	};

	for (size_t i = 0; release && i < G_N_ELEMENTS(packages); i++) {
		if (g_regex_match_simple(packages[i].pattern, release, G_REGEX_RAW, 0))
			return g_strdup_printf("install %s%s%s, %s give its vmlinux with -k",
					       packages[i].prefix, release, packages[i].suffix,
					       conjunction);
	}
	return g_strdup(
		"give a vmlinux built with CONFIG_DEBUG_INFO with -k, or install linux-image-RELEASE-dbg (Debian), -dbgsym (Ubuntu) or kernel-debuginfo (Fedora)");
}

/* Then an installed vmlinux is not taken unasked. */
static bool lacks_kernel_id(const struct image *image)
{
	return image->kind == IMAGE_KERNEL && !image->build_id.size;
}

static char *cure_for(const struct image *image, enum image_state state)
{
	if (image->kind != IMAGE_USER)
		return kernel_cure(image->set->release, lacks_kernel_id(image) ? "and" : "or");
	if (!strcmp(image->path, VDSO_IMAGE_NAME))
		return g_strdup("it is part of the kernel, whose debug package may have it");
	if (image->doubt)
		return g_strdup(
			"record again, or give a copy of the recorded files with --symfs (--symfs / takes this machine's on your word)");
	if (state == IMAGE_NO_DEBUG_INFO)
		return g_strdup_printf(
			"rebuild it with -g, install its debug package (-dbg, -dbgsym or -debuginfo), or %s DEBUGINFOD_URLS",
			debuginfod_is_asked() ? "add a server that has it to" : "set");
	return g_strdup("record again, or give a copy of the recorded files with --symfs");
}

static char *cause_of(const struct image *image, enum image_state state)
{
	const char *subject = image->kind == IMAGE_USER ? image->path : image->name;
	char id[BUILD_ID_TEXT_SIZE];

	build_id_format(&image->build_id, id);
	if (state == IMAGE_HAS_BTF)
		return g_strdup_printf("%s has only BTF, which knows no local variables", subject);
	if (image->doubt)
		return g_strdup_printf("%s %s, and no build id shows it to be the same build",
				       subject, image->doubt);
	if (state == IMAGE_WRONG_BUILD && build_id_is_digest(&image->build_id))
		return g_strdup_printf(
			"%s is not the build that was recorded (its contents differ)",
			image->wrong_file);
	if (state == IMAGE_WRONG_BUILD)
		return g_strdup_printf("%s is not the build that was recorded (%s)",
				       image->wrong_file, image->mismatch ?: id);
	if (state == IMAGE_NO_DEBUG_INFO && image->wrong_file)
		return g_strdup_printf("%s has no debug info, and %s is from another build",
				       subject, image->wrong_file);
	if (state == IMAGE_NO_DEBUG_INFO && image->live && !image->unusable_reason)
		return g_strdup_printf("%s has no debug info, and no BTF that libbpf can read",
				       subject);
	if (state == IMAGE_NO_DEBUG_INFO)
		return g_strdup_printf("%s has no debug info", subject);
	if (lacks_kernel_id(image))
		return g_strdup("the recording does not tell the kernel's build id");
	if (image->kind == IMAGE_KERNEL)
		return g_strdup_printf("no vmlinux with the build id %s was found", id);
	return g_strdup_printf("%s was not found", subject);
}

static enum image_state state_without_dwarf(struct image *image)
{
	if (image_machine(image) && image->set->kernel_ops->has_btf(image))
		return IMAGE_HAS_BTF;
	if (image->binary || image->live)
		return IMAGE_NO_DEBUG_INFO;
	return image->wrong_file ? IMAGE_WRONG_BUILD : IMAGE_NOT_FOUND;
}

static bool was_dropped(const struct image *image)
{
	return !image->binary && cache_ledger_has_dropped(&image->build_id);
}

static enum image_state find_state(struct image *image)
{
	g_autoptr(GError) error = NULL;

	if (image->is_generated)
		return IMAGE_NOT_A_FILE;
	if (image->has_hidden_addresses) {
		image_complain(
			image,
			"the recording does not tell where the kernel was loaded; record as root, with sysctl kernel.kptr_restrict at most 1");
		return IMAGE_NOT_FOUND;
	}
	if (image->binary && image->debug && elf_file_has_dwarf(image->debug)) {
		image->units = dwarf_units_create(image, &error);
		if (image->units)
			return IMAGE_HAS_DWARF;
		image_complain(image, "cannot read the debug info in %s: %s", image->debug->path,
			       error->message);
		return state_without_dwarf(image) == IMAGE_HAS_BTF ? IMAGE_HAS_BTF
								   : IMAGE_UNREADABLE_DEBUG_INFO;
	}
	enum image_state state = state_without_dwarf(image);
	g_autofree char *cause = cause_of(image, state);
	g_autofree char *cure = cure_for(image, state);

	if (was_dropped(image))
		image_complain(
			image,
			"%s, and its copy was dropped from the build-id cache to make room; %s",
			cause, cure);
	else if (image->unusable_reason && state != IMAGE_HAS_BTF)
		image_complain(image, "%s, and %s; %s", cause, image->unusable_reason, cure);
	else
		image_complain(image, "%s; %s", cause, cure);
	return state;
}

static void load_state(struct image *image)
{
	image_load_files(image);
	image->state = find_state(image);
	if (image->kind != IMAGE_USER && image->state != IMAGE_HAS_DWARF)
		image->dwarf_source = cure_for(image, image->state);
}

enum image_state image_state(struct image *image)
{
	image_once(image, &image->state_once, load_state);
	return image->state;
}

void image_refuse(struct image *image)
{
	image_state(image);
	image->state = IMAGE_WRONG_BUILD;
	image->is_refused = true;
	g_free(image->problem);
	image->problem = g_strdup_printf("%s cannot be shown to be the build that was recorded",
					 image->binary->path);
}

const char *image_dwarf_source(struct image *image)
{
	image_state(image);
	return image->dwarf_source;
}

bool image_problem_is_unusual(struct image *image)
{
	image_state(image);
	return image->doubt || was_dropped(image);
}

const char *image_problem(struct image *image)
{
	image_state(image);
	return g_atomic_pointer_get(&image->problem);
}
