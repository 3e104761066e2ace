/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An owner in plain words, for people. @values are those of its row in the ranking. */
#pragma once

#include "util/report/owners.h"
#include "util/view/table.h"

/* "Order.price", "(no owner)" or an outcome such as "(no access)". */
const char *owner_title(const struct key_value *values);
struct cell cell_of_owner(struct table *table, const struct key_value *values);
/* "std::map<int, Level>: nodes read" */
struct cell cell_of_use(struct table *table, const struct key_value *values,
			const struct owner_use *use);
/* "main book.cc:68". Finding the line takes much longer than the rest. */
struct cell cell_of_place(struct table *table, struct session *session, const struct owner_use *use,
			  bool with_line);
