/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of a table's rows are shown, and in which order. Deeper rows belong to the one above. */
#pragma once

#include "util/view/table.h"

enum fold {
	FOLD_NONE, /* it has nothing to open, or nobody has chosen */
	FOLD_OPEN,
	FOLD_CLOSED,
};

/* An order is one of these, or a column's index. */
enum {
	ORDER_OF_TABLE = -2,
	ORDER_BY_HEAT = -1,
};

struct outline {
	const struct table *table;
	/* What tells a row from the others, even in a new table. NULL: its item. */
	const void *(*identify)(const struct row *row);
	/* The same for a row without an item. NULL: nothing does. */
	const void *(*identify_bare)(const struct table *table, const struct row *row);
	/* Whether a row has others below it that the table leaves out for now. May be NULL. */
	bool (*has_more)(const struct row *row);
	GHashTable *folds;  /* enum fold, by identity */
	enum fold fold_all; /* for the rows that are not in @folds */
	int order;
	bool is_reversed;
};

struct outline_line {
	const struct row *row;
	enum fold fold;
	bool is_hidden; /* inside a closed row */
};

void outline_init(struct outline *outline);
void outline_deinit(struct outline *outline);

/* A new array of struct outline_line. Captions and rules are only in the table's own order. */
GArray *outline_lines(const struct outline *outline);

const void *outline_identity(const struct outline *outline, const struct row *row);
enum fold outline_fold(const struct outline *outline, const void *identity);
void outline_set_fold(struct outline *outline, const void *identity, enum fold fold);
void outline_set_all_folds(struct outline *outline, enum fold fold);

/* Step to the next order that differs from the table's. */
void outline_next_order(struct outline *outline);
/* "heat", a column's name, or NULL for the table's own. */
const char *outline_order_name(const struct outline *outline);
