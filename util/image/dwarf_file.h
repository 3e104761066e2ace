/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A handle on an image's DWARF. libdw's caches have no locks, so each thread opens its own. */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/cursor.h"
#include "util/image/image.h"

struct dwarf_file;

/* Thread-safe. NULL unless the image is in state IMAGE_HAS_DWARF. Close it before the image. */
struct dwarf_file *dwarf_file_open(struct image *image);
void dwarf_file_close(struct dwarf_file *file);

/*
 * Relocated, and with any dwz file attached. Its addresses are the image's. A large file is read as
 * it is needed: libdw may be asked for the units that start up to @offset, and for their first
 * DIEs.
 */
Dwarf *dwarf_file_reach(struct dwarf_file *file, Dwarf_Off offset);
/* Call these before reading a unit's other DIEs, or any bytes of a line table or location list. */
void dwarf_file_load_unit(struct dwarf_file *file, Dwarf_Die *unit);
void dwarf_file_load(struct dwarf_file *file, const u8 *bytes, u64 size);

/* The size of .debug_info, once it is inflated. */
u64 dwarf_file_info_size(struct dwarf_file *file);
/* If not, no skeleton unit may be followed: the files that it names have not been checked. */
bool dwarf_file_may_be_split(struct dwarf_file *file);

/* All the bytes of a section, which lie in the main file; or none. */
struct cursor dwarf_file_section(struct dwarf_file *file, const char *name);

/* The unit whose header is at @offset. For a skeleton, *@split has the DIEs; else it is zeroes. */
bool dwarf_file_unit(struct dwarf_file *file, Dwarf_Off offset, Dwarf_Die *unit, Dwarf_Die *split);

/* One more than the offset of the unit whose code holds @address; 0 for none. Thread-safe. */
u64 dwarf_unit_key(struct image *image, u64 address);

/* So many of the units of @image, which has DWARF, are about to be read. */
void dwarf_expect_units(struct image *image, size_t count);

/* These bytes will not be needed soon, so they need not stay in memory. */
void dwarf_file_release(struct dwarf_file *file, const u8 *start, const u8 *end);

/* The rule "CFA = DWARF register + offset" at @address, from .eh_frame or .debug_frame. */
bool dwarf_file_cfa(struct dwarf_file *file, u64 address, u64 *reg, s64 *offset);
