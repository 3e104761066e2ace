/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words and columns that `annotate --explain` adds to a listing. */
#pragma once

#include "util/flow/explanation.h"
#include "util/view/table.h"

/* For programs, a row for each claim. @claim is NULL in the one row of an access without any. */
void table_add_explanation_columns(struct table *table);
void cells_of_explanation(struct table *table, struct cell *cell,
			  const struct explained_access *access,
			  const struct explained_claim *claim);

/* For people. @place names the claim's address, or the address of the access's base. */
void table_add_claim(struct table *table, const struct explained_claim *claim, const char *place);
void table_add_decision(struct table *table, const struct explained_access *access,
			const char *place);
