// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/event_settings.h"

#include <linux/hw_breakpoint.h>

#include "util/base/error.h"
#include "util/record/event_names.h"

static bool parse_number(const char *text, u64 *number, GError **error)
{
	bool is_hex = !g_ascii_strncasecmp(text, "0x", 2);

	if (!g_ascii_string_to_unsigned(text + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, G_MAXUINT64,
					number, NULL))
		return error_usage(error, "'%s' is not a number; write hexadecimal as 0x...", text);
	return true;
}

static bool apply_modifier(struct event *event, char modifier, GError **error)
{
	struct perf_event_attr *attr = &event->attr;

	if (strchr("ukh", modifier) && !event->names_modes) {
		event->names_modes = true;
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
	}
	switch (modifier) {
	case 'u':
		attr->exclude_user = 0;
		return true;
	case 'k':
		attr->exclude_kernel = 0;
		return true;
	case 'h':
		attr->exclude_hv = 0;
		return true;
	case 'G':
		attr->exclude_host = !attr->exclude_guest;
		attr->exclude_guest = 0;
		return true;
	case 'H':
		attr->exclude_guest = !attr->exclude_host;
		attr->exclude_host = 0;
		return true;
	case 'I':
		attr->exclude_idle = 1;
		return true;
	case 'D':
		attr->pinned = !event->leader;
		return true;
	case 'e':
		attr->exclusive = !event->leader;
		return true;
	case 'P':
		event->most_precise = true;
		return true;
	case 'p':
		if (attr->precise_ip == 3)
			return error_usage(error, "'ppp' is the highest precision");
		attr->precise_ip++;
		return true;
	}
	return error_usage(error, "'%c' is not a modifier; those are u k h p P G H I D e",
			   modifier);
}

bool event_apply_modifiers(struct event *event, const char *modifiers, GError **error)
{
	for (const char *at = modifiers; at && *at; at++) {
		if (!apply_modifier(event, *at, error))
			return false;
	}
	return true;
}

static bool set_term(struct event *event, const char *term, u64 value, GError **error)
{
	__u64 *config = attr_config_named(&event->attr, term);

	if (config) {
		*config = value;
		return true;
	}
	if (g_str_equal(term, "period") || g_str_equal(term, "freq")) {
		event->attr.freq = g_str_equal(term, "freq");
		event->attr.sample_period = value;
		return (value && value <= INT64_MAX) ||
		       error_usage(error, "'%s' must be from 1 to 2^63-1", term);
	}
	if (!event->pmu)
		return error_usage(
			error, "'%s' is not a term of this event; try period, freq or name", term);
	return pmu_set_term(event->pmu, &event->attr, term, value, error);
}

/* "event=0xcd,edge": a term without a value is 1. */
static bool apply_term(struct event *event, char *term, GError **error)
{
	const char *value = cut_at(term, '=');
	u64 number = 1;

	if (g_str_equal(term, "name") && value && *value) {
		g_free(event->name);
		event->name = g_strdelimit(g_strdup(value), "'", ' ');
		g_strstrip(event->name);
		return true;
	}
	return (!value || parse_number(value, &number, error)) &&
	       set_term(event, term, number, error);
}

bool event_apply_sysfs_event(struct event *event, const char *name, GError **error)
{
	g_autofree char *text = pmu_event_terms(event->pmu, name);
	g_auto(GStrv) terms = g_strsplit(text ?: "", ",", -1);

	for (char **term = terms; *term; term++) {
		if (!apply_term(event, *term, error))
			return false;
	}
	return true;
}

void event_bind_to_core(struct event *event, const struct pmu *core)
{
	event->pmu = core;
	if (event->attr.type == PERF_TYPE_RAW)
		event->attr.type = core->type;
	else if (core->is_core_kind)
		event->attr.config |= (u64)core->type << PERF_PMU_TYPE_SHIFT;
}

static bool find_hardware_event(const char *name, struct perf_event_attr *attr)
{
	struct perf_event_attr found = *attr;

	if (!generic_event_find(name, &found) || found.type == PERF_TYPE_SOFTWARE)
		return false;
	*attr = found;
	return true;
}

/* Named events go first, so that "ldlat=30,mem-loads" also replaces the 3 that sysfs gives. */
bool event_apply_terms(struct event *event, const char *text, GError **error)
{
	g_auto(GStrv) terms = g_strsplit(text ?: "", ",", -1);

	for (char **term = terms; event->pmu && *term; term++) {
		if (pmu_has_event(event->pmu, g_strstrip(*term))) {
			if (!event_apply_sysfs_event(event, *term, error))
				return false;
			**term = '\0';
		} else if (find_hardware_event(*term, &event->attr)) {
			event_bind_to_core(event, event->pmu);
			**term = '\0';
		}
	}
	for (char **term = terms; *term; term++) {
		if (**term && !apply_term(event, *term, error))
			return false;
		if (event->pmu && event->pmu->sampler)
			event->names_latency |=
				g_str_equal(*term, event->pmu->sampler->latency_term);
	}
	return true;
}

static bool parse_access(const char *text, u32 *type, GError **error)
{
	*type = (strchr(text, 'r') ? HW_BREAKPOINT_R : 0) |
		(strchr(text, 'w') ? HW_BREAKPOINT_W : 0) |
		(strchr(text, 'x') ? HW_BREAKPOINT_X : 0);
	if (text[strspn(text, "rwx")] || *type > HW_BREAKPOINT_X)
		return error_usage(error, "a watchpoint's access is r, w, rw or x");
	return true;
}

bool event_set_watchpoint(struct event *event, char *text, GError **error)
{
	struct perf_event_attr *attr = &event->attr;
	char *access = cut_at(text, ':'), *modifiers = access;
	const char *length_text = cut_at(text, '/');
	u64 address, length;

	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_type = HW_BREAKPOINT_RW;
	if (access && strspn(access, "rwx")) {
		modifiers = cut_at(access, ':');
		if (!parse_access(access, &attr->bp_type, error))
			return false;
	}
	length = attr->bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	if (!parse_number(text, &address, error) ||
	    (length_text && !parse_number(length_text, &length, error)))
		return false;
	if (length < 1 || length > 8)
		return error_usage(error, "a watchpoint covers 1 to 8 bytes");
	/* The default must not make an address unaligned. */
	while (!length_text && attr->bp_type != HW_BREAKPOINT_X && address % length)
		length /= 2;
	attr->bp_addr = address;
	attr->bp_len = length;
	return event_apply_modifiers(event, modifiers, error);
}
