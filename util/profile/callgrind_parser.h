/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the lines of one callgrind file mean. */
#pragma once

#include "util/profile/callgrind_syntax.h"
#include "util/profile/reader.h"

#define MAX_EVENTS 256
#define BOM "\xef\xbb\xbf"

enum name_kind {
	NAME_OBJECT,
	NAME_FILE,
	NAME_FUNCTION,
	NAME_KINDS
};

struct parser {
	struct profile *profile;
	GStringChunk *strings;
	const struct profile_visitor *visitor; /* NULL in the first pass */
	void *context;
	const struct input *input;
	u64 line_number;
	const char *problem; /* ends this input */
	GError *error;	     /* ends the opening */

	GHashTable *names[NAME_KINDS]; /* by the numbers that stand for them */
	GHashTable *descriptions;      /* from "event:" lines, by name */
	const char *command;
	u32 pid, thread;
	bool is_announced;
	bool is_valgrind;
	bool is_valgrind_dump; /* as valgrind wrote it, not as a tool that kept its "creator:" */
	bool expects_totals;   /* valgrind ends every part with them */
	bool has_read_costs;   /* in this part */

	struct position_format position_format;
	u32 column_count;
	u16 event_of_column[MAX_EVENTS];
	u64 part_sums[MAX_EVENTS]; /* by column */

	struct position position;
	struct code_place place;
	const char *function_file; /* place.file may be that of inlined code */
	struct profile_call call;
	bool has_callee_object, has_callee_file; /* or else they are the caller's */
	bool in_call; /* the next line of numbers has the cost of @call */
};

/* Act on @line, which has no line end and is changed. It may set the problem or the error. */
void callgrind_parse_line(struct parser *parser, char *line);
