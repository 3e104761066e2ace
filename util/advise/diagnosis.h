/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a type takes the time that it does, and which cure fits. That is often not a new order. */
#pragma once

#include "util/advise/advice_notes.h"

/* What the whole recording shows, before any one type is looked at. */
struct symptoms;

struct symptoms *symptoms_create(const struct sharing *sharing, const struct meetings *meetings);
void symptoms_destroy(struct symptoms *symptoms);

/* Whether objects of @type, or elements within them, falsely share for at least @percent. */
bool symptoms_show_false_sharing(const struct symptoms *symptoms, struct type *type,
				 double percent);

/* Fill the findings of @advice, whose figures and members are set. */
void diagnose(const struct symptoms *symptoms, struct advice *advice,
	      const struct advice_grounds *grounds);

/* Append the findings on variables, unions and untyped data, which belong to no advice. */
void symptoms_list_strays(const struct symptoms *symptoms, GPtrArray *list);
