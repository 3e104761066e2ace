/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What this folder shares within itself, and with util/kernel, util/archive and util/live. */
#pragma once

#include "util/image/elf_file.h"
#include "util/image/image_set.h"
#include "util/image/kernel_ops.h"

struct image_set {
	const struct kernel_ops *kernel_ops;
	char *symfs, *vmlinux, *release; /* each may be NULL */
	struct provenance *provenance;	 /* of the recording that is being read, or NULL */
	bool is_running;		 /* see image_set_expect_running() */
	GPtrArray *images;
	GHashTable *images_by_key;
	GHashTable *expected_ids; /* struct build_id, by the path or a kernel image's name */
	struct image *kernel;	  /* the latest */
	GHashTable *load_orders;  /* see companions.h */
	GHashTable *jit_images;	  /* a pid -> its struct image, or NULL */
	GStringChunk *names;	  /* comms and paths of mappings */

	int debuginfod_is_silent, debuginfod_has_failed; /* atomic */

	/* See bundled.h. */
	GPtrArray *bundled_images;   /* struct bundle_image, of all the inputs */
	const struct bundle *bundle; /* of the recording that is being read, or NULL */
	struct bundle *export;	     /* or NULL */

	GMutex lock;		      /* for what follows */
	GHashTable *bundled_kallsyms; /* or NULL; see util/kernel/live_kernel.c */
	GHashTable *module_trees;     /* by folder, see util/kernel/kernel_search.c */
};

struct image_section {
	struct section section;
	const u8 *bytes;   /* or NULL */
	bool is_in_kcore;  /* @bytes are read on first use, and are ours to free */
	bool is_in_pieces; /* some of its bytes are in a bundle */
	gsize kcore_once;
};

/* What a recording tells of a kernel beside its build id. The strings are the set's. */
struct recorded_kernel {
	const char *release; /* or NULL */
	const char *anchor;
	u64 size; /* from the symbol @anchor to the end of the mapping; or 0 */
};

/* Each group of fields is filled on first use, under the guard that leads it. */
struct image {
	struct image_set *set;
	size_t index;
	enum image_kind kind;
	char *path, *name;
	struct {
		u32 pid;
		u64 start, end;
	} running_at; /* the latest mapping before its files were looked for */
	struct image *kernel;
	bool is_generated;	     /* there never was a file */
	bool is_jit_map;	     /* generated code, whose symbols are listed at @path */
	bool was_mapped;	     /* it is in a load order */
	u64 generated_size;	     /* if not 0, it is one function, which has the image's name */
	bool has_hidden_addresses;   /* a kernel whose slide the recording does not tell */
	bool trusts_release;	     /* a kernel for which the right release will do */
	struct elf_file *named_file; /* the one that the user gave, until it becomes @binary */
	const char *doubt; /* why the file at @path is not taken; see provenance_doubt() */
	bool is_by_name;   /* the recording has no id for it */
	bool is_sealed;	   /* and came in a bundle, so that this machine's files mean nothing */
	const struct bundle_image *bundled;    /* what that bundle has under its name, or NULL */
	const struct bundle_file *bundled_map; /* or NULL */
	struct recorded_kernel recorded;
	char *problem;
	GMutex lock;

	gsize files_once;
	struct build_id build_id;
	struct elf_file *binary; /* the one with the code */
	struct elf_file *debug;	 /* the one with the DWARF, perhaps the same */
	char *wrong_file;	 /* one of another build */
	char *mismatch;		 /* how that shows, if there is no build id to tell */
	enum image_proof proof;
	bool is_refused;	 /* see image_refuse() */
	char *unusable_reason;	 /* why a file that is there, or the running kernel, is no help */
	struct live_image *live; /* stands in for @binary */
	GArray *sections;	 /* struct image_section, by address */
	GArray *thread_sections;

	gsize identity_once;
	struct build_id identity;

	gsize state_once;
	enum image_state state;
	char *dwarf_source;
	struct dwarf_units *units;

	gsize running_once;
	struct running_kernel *running;

	gsize btf_once;
	struct btf *btf;
	char *btf_path; /* if it is not from @binary */

	gsize symbols_once;
	struct symbol_table *symbols;
	struct elf_file *mini_debug; /* .gnu_debugdata */

	gsize relocations_once;
	GArray *relocations;

	gsize frames_once;
	GArray *frames;

	gsize nameless_once;
	GArray *nameless; /* struct symbol, by address */

	gsize edges_once;
	GArray *kernel_edges;

	gsize patches_once;
	GArray *patches;
};

/* Run @load for the first caller; others wait until it is done. */
static inline void image_once(struct image *image, gsize *guard, void (*load)(struct image *image))
{
	if (!__atomic_load_n(guard, __ATOMIC_ACQUIRE) && (g_once_init_enter)(guard)) {
		load(image);
		(g_once_init_leave)(guard, 1);
	}
}

/* image.c */
struct image *image_create(struct image_set *set, const char *path, enum image_kind kind);
void image_destroy(struct image *image);
/* Find the files, and list the sections. */
void image_load_files(struct image *image);
/* Set the image's problem, unless it has one. Thread-safe. */
void image_complain(struct image *image, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool image_is_code(struct image *image, u64 address);
/* The code that a module's mapping starts with: where it is in the image, and how much is known. */
bool image_module_text(struct image *image, u64 *address, u64 *size);
/* The address minus the file offset, for executable memory that maps these bytes of the file. */
bool image_code_delta(struct image *image, u64 offset, u64 size, u64 *delta);

/* image_set.c */
/* An image that is found by no key. */
struct image *image_set_add(struct image_set *set, const char *path, enum image_kind kind);
/* As image_set_get(), for user code of whose file the recording may tell more. */
struct image *image_set_get_mapped(struct image_set *set, const char *path,
				   const struct build_id *id, const struct file_trace *trace);
/* The kernel whose mapping ends @size bytes after the symbol @anchor. @id may be NULL. */
struct image *image_set_get_kernel(struct image_set *set, const struct build_id *id,
				   const char *anchor, u64 size);
/* Code that the kernel made at run time: one function, at address 0. */
struct image *image_set_get_generated(struct image_set *set, const char *name, u64 size);
/* The kernel of a recording that was made without the right to see its addresses. */
struct image *image_set_get_hidden_kernel(struct image_set *set);

/* image_name.c */
char *image_name_for_path(const char *path, enum image_kind kind);
bool path_is_generated(const char *path, enum image_kind kind);
/* "a_b" for "/x/a-b.ko.xz" or "[a_b]". The caller frees it. */
char *module_name_for_path(const char *path);
/* The length of @path up to the end of its ".ko", or 0 if it does not name a module's file. */
size_t module_path_stem(const char *path);

/* elf_symbols.c */
void elf_symbols_add(struct symbol_table *table, const struct elf_file *file);

/* plt.c */
void plt_symbols_add(struct symbol_table *table, struct image *image);

/* relocations.c */
/* A new array, for image_slot_target(). */
GArray *image_slot_relocations(struct image *image);
/*
 * The function that a slot of the GOT leads to: its @name, or else the @resolver that picks it.
 * False if the slot has no relocation.
 */
bool image_slot_target(struct image *image, const GArray *relocations, u64 slot, const char **name,
		       u64 *resolver);

/* landing_pads.c */
void landing_pads_append(struct image *image, u64 start, u64 end, GArray *edges);
