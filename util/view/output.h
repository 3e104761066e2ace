/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing tables as text, CSV and JSON. Errors are left in the stream. */
#pragma once

#include <stdio.h>

#include "util/view/table.h"

enum format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
};

static inline enum audience format_audience(enum format format)
{
	return format == FORMAT_TEXT ? FOR_PEOPLE : FOR_PROGRAMS;
}

/* A new value, as a row of JSON has it. */
json_t *json_of_cell(struct cell cell);

/* Text has colour and fits the width if @out is a terminal. JSON is the properties and "rows". */
void output_table(FILE *out, enum format format, const struct table *table);

/*
 * Write tables that have the same columns as one result. @outer has no rows: it gives the head and
 * the properties, and in JSON the tables are an array called @name. CSV has one header row.
 */
void output_tables(FILE *out, enum format format, const struct table *outer, const char *name,
		   GPtrArray *tables);
