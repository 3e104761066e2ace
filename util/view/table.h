/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a view shows, as data. Text, CSV, JSON and any other front end draw from this. Every string
 * is copied and made printable on its way in.
 */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "util/base/cleanup.h"
#include "util/base/ints.h"

/* A view chooses its columns for one of these. */
enum audience {
	FOR_PEOPLE,
	FOR_PROGRAMS, /* CSV and JSON, whose names are a promise */
};

/* Each front end gives these its own look. */
enum style {
	STYLE_PLAIN,
	STYLE_DIM,     /* context: cold members, rules, footnotes */
	STYLE_HEADING, /* of a table or a column */
	STYLE_NAME,    /* a type or a member */
	STYLE_NOTICE,  /* holes, and whatever limits an answer */
	STYLE_WARM,
	STYLE_HOT,
	STYLE_COUNT,
};

enum cell_kind {
	CELL_EMPTY, /* null in JSON */
	CELL_TEXT,
	CELL_NUMBER,  /* an offset, a size, an id */
	CELL_SIGNED,  /* the same, if it may be negative */
	CELL_COUNT,   /* people get it with its thousands marked */
	CELL_ADDRESS, /* 0x... */
	CELL_PERCENT,
	CELL_REAL,
};

struct cell {
	u8 kind;      /* enum cell_kind */
	u8 style;     /* enum style */
	u32 verbatim; /* so many bytes at the end of @text are source, whose names stay as they are
		       */
	union {
		const char *text;
		u64 number;
		double real;
	};
};

enum column_flag {
	COLUMN_RIGHT = 1 << 0,	      /* aligned so, as numbers are */
	COLUMN_NAMES = 1 << 1,	      /* may be shortened to fit, as C++ names are */
	COLUMN_OPTIONAL = 1 << 2,     /* left out if there is no room, the last one first */
	COLUMN_INDENTED = 1 << 3,     /* shows the row's depth */
	COLUMN_DECLARATIONS = 1 << 4, /* of names: the last word is what matters */
	COLUMN_MEMBERS = 1 << 5,      /* of names: "type.member", where the end matters */
	COLUMN_PROSE = 1 << 6,	      /* of names, and last: it is cut where the line ends */
	COLUMN_DESCRIPTIONS = 1 << 7, /* of names: "type: words", where the words matter */
	COLUMN_PLACES = 1 << 8,	 /* of names: "function file:line", where the line stays whole */
	COLUMN_CHAINS = 1 << 9,	 /* of prose: in "a -> b -> c" the middle gives way */
	COLUMN_NARROW = 1 << 10, /* of names: it gives way sooner than the others */
};

/* What may come before a name in a column of COLUMN_NAMES. It reads "called by". */
#define CALLER_ARROW "<- "

struct column {
	const char *name;
	unsigned int flags;
};

enum row_kind {
	ROW_CELLS,
	/* These have only a caption, and only people see them. */
	ROW_CAPTION, /* it starts at the indented column: a source line, a remark */
	ROW_RULE,    /* it is set in a line across the table */
};

struct row {
	u8 kind; /* enum row_kind */
	u8 depth;
	/* Its share of the view, by which to open on the hottest row or jump to the next. */
	float heat;
	/* What it stands for, to drill down from. Each view says what that is. May be NULL. */
	const void *item;
	struct cell cells[]; /* one for each column, or the caption */
};

struct table {
	GArray *columns;       /* struct column */
	GPtrArray *rows;       /* struct row */
	GArray *head, *foot;   /* struct cell: lines of text for people, above and below */
	json_t *properties;    /* what JSON has beside "rows" */
	const char *rows_name; /* what JSON calls the rows instead, or NULL */
	GStringChunk *strings;
};

struct table *table_create(void);
void table_destroy(struct table *table);
DEFINE_AUTOPTR(table)

/* Add all the columns before any row. Returns the column's index. */
u32 table_add_column(struct table *table, const char *name, unsigned int flags);
void table_add_columns(struct table *table, const struct column *columns, size_t count);
/* Columns without flags, whose @names stand between commas. */
void table_add_named_columns(struct table *table, const char *names);
/* A new row of empty cells. */
struct row *table_add_row(struct table *table, const void *item);
struct row *table_add_caption(struct table *table, enum row_kind kind, struct cell caption);
void table_add_head(struct table *table, struct cell line);
void table_add_foot(struct table *table, struct cell line);

static inline const struct column *table_column(const struct table *table, u32 index)
{
	return &g_array_index(table->columns, struct column, index);
}

struct cell cell_text(struct table *table, enum style style, const char *text);
struct cell cell_printf(struct table *table, enum style style, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* @text, and then @source as it is. */
struct cell cell_with_source(struct table *table, enum style style, const char *text,
			     const char *source);
/* @kind is CELL_NUMBER, CELL_SIGNED, CELL_COUNT or CELL_ADDRESS. */
struct cell cell_integer(enum cell_kind kind, u64 number);
/* Styled by its heat. */
struct cell cell_percent(double percent);
struct cell cell_real(double real);

enum style style_for_heat(double percent);

#define CELL_BUFFER_SIZE 48

/* The cell as text, which is either its own or in @buffer. */
const char *cell_format(struct cell cell, enum audience audience, char buffer[CELL_BUFFER_SIZE]);

/* For a sentence: "18,410" and "21.9%". The text lasts to the end of the enclosing block. */
#define COUNT_TEXT(count)                                                                          \
	cell_format(cell_integer(CELL_COUNT, count), FOR_PEOPLE, (char[CELL_BUFFER_SIZE]){ 0 })
#define PERCENT_TEXT(percent)                                                                      \
	cell_format(cell_percent(percent), FOR_PEOPLE, (char[CELL_BUFFER_SIZE]){ 0 })

/* A JSON string of untrusted @text, or null for NULL. */
json_t *json_printable(const char *text);
