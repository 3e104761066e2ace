/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all threads share of an image's DWARF: the inflated and relocated files, and its units. */
#pragma once

#include <elfutils/libdw.h>

#include "util/image/elf_file.h"
#include "util/image/image.h"

struct unit_range {
	u64 start, end;
	Dwarf_Off unit; /* of its header */
};

struct dwarf_units {
	struct elf_file *file;	     /* the image's */
	struct elf_file *supplement; /* what dwz has moved out, or NULL */
	GArray *split_files;	     /* the descriptors of those that are from a bundle */
	struct dwarf_file *spare;    /* an open handle that nobody is using, or NULL */
	/* Each has struct unit_range, by address and without overlaps. */
	GArray *listed_ranges; /* from .debug_aranges */
	GArray *other_ranges;  /* of the units that are not listed; it takes a survey of all */
	GHashTable *listed_units;
	gsize survey_once;
};

/* Prepare the DWARF of @image's debug file, or say why it cannot be read. */
struct dwarf_units *dwarf_units_create(struct image *image, GError **error);
/* Accepts NULL. */
void dwarf_units_destroy(struct dwarf_units *units);

/* The range with the code at @address, or NULL. Thread-safe. */
const struct unit_range *dwarf_units_find(struct image *image, u64 address);

/* dwarf_file.c */
struct dwarf_file *dwarf_file_create(struct image *image, const struct dwarf_units *units);

/* split_dwarf.c */
enum {
	SPLIT_PATH_BESIDE_BINARY,
	SPLIT_PATH_IN_BUILD_FOLDER,
	SPLIT_PATH_OF_PACKAGE,
	SPLIT_PATH_COUNT
};

/* Every path that libdw may try, in that order. */
GStrv split_unit_paths(const struct elf_file *file, Dwarf_Die *skeleton);
/*
 * libdw opens whatever a skeleton unit names, and would block on a FIFO. Fail if any such file is
 * unfit for it; else tell whether there is none at all.
 */
bool split_unit_check(const struct elf_file *file, Dwarf_Die *skeleton, bool *is_missing,
		      GError **error);
/* Why the unit of @skeleton cannot be read, and the cure. The caller frees it. */
char *split_unit_problem(const struct elf_file *file, Dwarf_Die *skeleton);

/* split_bundled.c */
struct bundle_image;

/* Have libdw take the split units from the bundles that hold them. Call it before libdw starts. */
void split_units_redirect(struct image *image, struct dwarf_units *units);
bool split_units_export(struct image *image, struct bundle_image *entry, GError **error);
