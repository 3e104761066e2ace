/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A bundle is one file with a recording and what it takes to read it: a tar archive, packed with
 * zstd, that starts with a manifest. Documentation/formats.md describes it. This is its content in
 * memory, for the writer and the reader alike. Nothing changes one that has been read.
 */
#pragma once

#include "util/base/build_id.h"
#include "util/base/cleanup.h"

enum bundle_role {
	BUNDLE_RECORDING, /* perf's directories and callgrind's threads have several */
	BUNDLE_BINARY,
	BUNDLE_DEBUG,
	BUNDLE_DWZ,
	BUNDLE_DWO,
	BUNDLE_DWP,
	BUNDLE_JIT_MAP,
	BUNDLE_BTF,
	BUNDLE_KALLSYMS,
	BUNDLE_CODE, /* the pieces of a snapshot, one after another */
	BUNDLE_SOURCE,
	BUNDLE_ROLES,
};

struct bundle_file {
	struct bundle *bundle;
	u32 index;
	enum bundle_role role;
	const char *name;   /* of its member in the archive; never used as a path */
	const char *path;   /* where it was found, for messages; never opened */
	struct build_id id; /* of an ELF file: its build id or digest; of a .dwo file: its unit's */
	u64 size;
	GBytes *content; /* if the bundle is to be written */
	u64 offset;	 /* if it was read: in the spool */
};

struct bundle_section {
	const char *name;
	u64 address, size;
	bool is_code, is_writable;
};

struct bundle_piece {
	u64 address, size;
	u64 offset; /* in the BUNDLE_CODE file */
};

/* A kernel or a module that has no file, as it ran. */
struct bundle_snapshot {
	u16 machine; /* 0 if its code could not be read */
	u64 module_address, module_size;
	GArray *sections; /* struct bundle_section */
	GArray *pieces;	  /* struct bundle_piece, by address; they do not overlap */
};

struct bundle_image {
	const char *name; /* a program's recorded path; "[kernel.kallsyms]" or "[veth]" */
	bool in_kernel;
	bool is_by_name;    /* the recording has no id for it */
	struct build_id id; /* or of size 0 */
	GPtrArray *files;
	struct bundle_snapshot *snapshot; /* or NULL */
	/* Why something is missing, as in struct image. Each may be NULL. */
	const char *wrong_file, *mismatch, *unusable_reason;
};

/* Mappings of this inode up to the time @until were not of the file that was then at @path. */
struct bundle_doubt {
	const char *path, *reason;
	u64 inode, generation, until;
};

struct bundle {
	const char *name;  /* for messages */
	bool is_on_trust;  /* --symfs vouched for the files that have no id */
	GPtrArray *files;  /* struct bundle_file */
	GPtrArray *images; /* struct bundle_image */
	int spool;	   /* a file without a name that has the members unpacked; or -1 */

	/* The rest is private. */
	GHashTable *doubts; /* the set of struct bundle_doubt */
	GHashTable *files_by_path, *images_by_name;
	GStringChunk *strings;
};

struct bundle *bundle_create(const char *name);
/* Accepts NULL. */
void bundle_destroy(struct bundle *bundle);
DEFINE_AUTOPTR(bundle)

/* A copy that lives as long as the bundle. Accepts NULL. */
const char *bundle_string(struct bundle *bundle, const char *text);
/* "binary", "jit-map" and so on. */
const char *bundle_role_name(enum bundle_role role);

/* Takes @content over, which may be NULL. */
struct bundle_file *bundle_add_file(struct bundle *bundle, enum bundle_role role, const char *path,
				    GBytes *content);
/* The same unless it is there already, for @entry if that is not NULL. Fails without @content. */
bool bundle_attach_file(struct bundle *bundle, struct bundle_image *entry, enum bundle_role role,
			const char *path, const struct build_id *id, GBytes *content,
			GError **error);
struct bundle_image *bundle_add_image(struct bundle *bundle, const char *name, bool in_kernel,
				      bool is_by_name);
struct bundle_snapshot *bundle_add_snapshot(struct bundle_image *image);
/* Of two for one inode, the one that lasts longer is kept. */
void bundle_add_doubt(struct bundle *bundle, const struct bundle_doubt *doubt);

/* Each of these gives NULL if there is none. */
struct bundle_file *bundle_file_at(const struct bundle *bundle, enum bundle_role role,
				   const char *path);
const struct bundle_file *bundle_image_file(const struct bundle_image *image,
					    enum bundle_role role);
/* Only one that goes by its name. */
const struct bundle_image *bundle_image_named(const struct bundle *bundle, const char *name,
					      bool in_kernel);
const struct bundle_doubt *bundle_doubt_of(const struct bundle *bundle, const char *path, u64 inode,
					   u64 generation);

/* A private mapping, which may be written to, of a file of a bundle that was read; or NULL. */
GBytes *bundle_file_map(const struct bundle_file *file);
/* For what reads only by a path: a copy in memory, as a descriptor for the caller to close; or -1.
 */
int bundle_file_copy(const struct bundle_file *file);
