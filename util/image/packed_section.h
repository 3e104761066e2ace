/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A large section that is compressed with zlib, of which only the parts that are asked for take
 * memory. The rest reads as zeroes. Deflate has no index, so all that comes before a part is
 * inflated once, and nothing after it. Every function is thread-safe.
 */
#pragma once

#include "util/base/cursor.h"
#include "util/image/elf_file.h"

/* Of each unit on the way, this much is kept: its header and its first DIE. */
#define UNIT_HEAD_SIZE 4096

struct packed_section;

/* @stream lies in @file. With @has_units, it is a row of DWARF's units. NULL if there is no room.
 */
struct packed_section *packed_section_create(const struct elf_file *file, struct cursor stream,
					     u64 size, bool has_units);
void packed_section_destroy(struct packed_section *section);

u8 *packed_section_bytes(const struct packed_section *section);

/* Much of it will be asked for, so keep what is passed on the way too. */
void packed_section_keep_all(struct packed_section *section);

/* Each of these is false if the stream is damaged. Bytes past the end are ignored. */
bool packed_section_load(struct packed_section *section, u64 offset, u64 size);
/* Load the head of each unit that starts at or before @offset. */
bool packed_section_load_heads(struct packed_section *section, u64 offset);
