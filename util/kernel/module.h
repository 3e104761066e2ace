/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Giving a relocatable file addresses, as the kernel does when it loads a module. */
#pragma once

#include "util/image/elf_file.h"

/* Fits a sign-extended 32-bit field, as x86 modules need, and looks like no common constant. */
#define MODULE_TEXT_ADDRESS UINT64_C(0xffffffffa5a00000)

/*
 * Place the sections and the imports. The code that stays loaded comes first, in the kernel's own
 * layout. A module and its separate debug file get the same addresses.
 */
void module_lay_out(struct elf_file *file);

enum module_part {
	MODULE_LOADED_SECTIONS,
	MODULE_DEBUG_SECTIONS, /* inflate them first */
};

/* False for an architecture whose relocations we do not know. */
bool module_relocate(struct elf_file *file, enum module_part part);

/* The release that it was built for, for the caller to free; or NULL. */
char *module_release(const struct elf_file *file);
