/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What identifies a file that was linked without a build id: checksums of its contents, in the
 * form of a build id. They guard against mistakes, not against someone who forges a file.
 */
#pragma once

#include "util/image/elf_file.h"

/* The file's build id if it has one, and else its digest, which reads much of the file. */
struct build_id elf_file_identity(const struct elf_file *file);
/* Whether @file is of the build with @id, which may be a digest. It may have been stripped. */
bool elf_file_is_build(const struct elf_file *file, const struct build_id *id);
