/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A program may copy its code to huge pages and put those where the file was mapped. The kernel
 * then reports anonymous memory, as it does for generated code. Where such memory holds the very
 * bytes that a file of the process would have there, a record is added that maps the file again.
 */
#pragma once

#include "util/record/records.h"

struct moved_text;

struct moved_text *moved_text_create(void);
void moved_text_destroy(struct moved_text *moved);

/* Whether a mapping with this path is memory that has no file to be found. */
bool moved_text_may_be_in(const char *path);
/* Take note of a mapping for which no binary is known. */
void moved_text_suspect(struct moved_text *moved, const struct mmap2_record *record);

/* Whether the records so far have had a binary's code anywhere in the range of @record. */
typedef bool had_code_function(const struct mmap2_record *record, void *context);

/* Look at the suspects, once in each round, and append what is found to @records. */
void moved_text_describe(struct moved_text *moved, const struct event *tracker,
			 had_code_function *had_code, void *context, GByteArray *records);
