/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The images of a recording, and where to look for their files. One thread adds to a set. */
#pragma once

#include "util/base/build_id.h"
#include "util/base/cleanup.h"
#include "util/image/image.h"
#include "util/image/provenance.h"

/* The names that perf gives to the kernel and to the vdso. */
#define KERNEL_IMAGE_NAME "[kernel.kallsyms]"
#define VDSO_IMAGE_NAME "[vdso]"

struct image_set;
struct kernel_ops;

/* Any field may be NULL. The strings are copied. */
struct image_options {
	const char *symfs;   /* a folder that stands for the recorded machine's root */
	const char *vmlinux; /* -k; modules are also looked for below its folder */
};

/* Programs call image_set_create() of util/kernel/kernel.h, which has the @kernel_ops. */
struct image_set *image_set_with_ops(const struct image_options *options,
				     const struct kernel_ops *kernel_ops);
/* Destroys the images too. Accepts NULL. */
void image_set_destroy(struct image_set *set);
DEFINE_AUTOPTR(image_set)

/*
 * An entry of the recording's table of build ids, for the mappings of @path that follow and carry
 * none of their own. @in_kernel covers the kernel, under any name, and its modules.
 */
void image_set_expect_build_id(struct image_set *set, const char *path, bool in_kernel,
			       const struct build_id *id);
/* The recorded machine's `uname -r`, which helps to find its vmlinux and to name its package. */
void image_set_expect_release(struct image_set *set, const char *release);
/* From now on, a file that is named without a build id must fit a recording from @origin. */
void image_set_expect_origin(struct image_set *set, const struct recording_origin *origin);
/* The processes are running, so files may be taken from their containers, or though deleted. */
void image_set_expect_running(struct image_set *set);

/* The image that a recording calls @path, made on first use. Opens nothing. @id may be NULL. */
struct image *image_set_get(struct image_set *set, const char *path, const struct build_id *id,
			    enum image_kind kind);
/* A program, library, vmlinux or module that the user names. Fails if it is not an ELF file. */
struct image *image_set_open(struct image_set *set, const char *path, GError **error);

/* The images in the order that they were added. Asking one for its state opens its files. */
size_t image_set_count(const struct image_set *set);
struct image *image_set_at(const struct image_set *set, size_t index);

/* The image's place in that order. */
size_t image_index(struct image *image);
/* The path in the recording. */
const char *image_path(struct image *image);
/* The recording's id for the image, else the id or digest of the file found; or of size 0. */
const struct build_id *image_build_id(struct image *image);

/* What shows that the file of a kernel or a module is the one that was recorded. */
enum image_proof {
	PROOF_BUILD_ID, /* or there is no file, or no recording */
	PROOF_RELEASE_AND_SIZE,
	PROOF_NONE, /* though nothing speaks against it */
};

enum image_proof image_proof(struct image *image);
/* The file that the code is read from, or NULL. */
const char *image_file(struct image *image);
/*
 * The file has turned out not to be the recorded one, so from now on the image has no symbols and
 * is in state IMAGE_WRONG_BUILD. No other thread may be using it.
 */
void image_refuse(struct image *image);
