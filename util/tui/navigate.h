/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways from one screen to another. After an error, the stack of screens is as it was. */
#pragma once

#include "util/tui/frame.h"

/* Take over @screen, which may be NULL, and show it. */
void navigate_to(struct frame *frame, struct screen *screen, GError **error);
/* The same, but if one of its kind is shown, go back instead. */
void navigate_aside(struct frame *frame, struct screen *aside, GError **error);
void navigate_back(struct frame *frame, GError **error);
/* Open the row under the cursor. */
void navigate_down(struct frame *frame, GError **error);
void navigate_behind(struct frame *frame, GError **error);
/* To the next type, or with @step -1 to the one before. */
void navigate_sideways(struct frame *frame, int step, GError **error);
/* To what @create makes for the current type. */
void navigate_to_type(struct frame *frame, type_screen_create *create, GError **error);
/* The same, but to what @of_owner makes if the row is about an owner. */
void navigate_to_data(struct frame *frame, owner_screen_maker *of_owner,
		      type_screen_create *of_type, GError **error);
/* To the list of all types. */
void navigate_to_types(struct frame *frame, GError **error);
void navigate_to_function_callers(struct frame *frame, GError **error);
