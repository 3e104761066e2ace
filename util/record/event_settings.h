/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of one event's text do to its attributes. event_parse.c has the grammar. */
#pragma once

#include <string.h>

#include "util/record/event.h"

/* "ukp", or NULL. */
bool event_apply_modifiers(struct event *event, const char *modifiers, GError **error);
/* "event=0xcd,edge", or NULL. */
bool event_apply_terms(struct event *event, const char *text, GError **error);
/* The terms that sysfs gives for the event of this name on @event's PMU. */
bool event_apply_sysfs_event(struct event *event, const char *name, GError **error);
/* Tie a generic hardware event to one kind of core. */
void event_bind_to_core(struct event *event, const struct pmu *core);
/* @text is what follows "mem:", and is cut up in place. */
bool event_set_watchpoint(struct event *event, char *text, GError **error);

/* End @text at its first @separator, and return what follows it, or NULL. */
static inline char *cut_at(char *text, char separator)
{
	char *at = strchr(text, separator);

	if (!at)
		return NULL;
	*at = '\0';
	return at + 1;
}
