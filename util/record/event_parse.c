// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Event strings:
 *
 *	list	= item {"," item}
 *	item	= event | "{" event {"," event} "}" [":" modifiers]
 *	event	= name [":" modifiers] | name "/" terms "/" [modifiers]
 *		| "mem:" address ["/" length] [":" access] [":" modifiers]
 *	name	= a PMU | a generic, raw or sysfs event | system ":" tracepoint
 */
#include "util/base/error.h"
#include "util/record/event.h"
#include "util/record/event_names.h"
#include "util/record/event_settings.h"
#include "util/record/tracefs.h"

#define MAX_TEXT_LENGTH 16384
#define MAX_EVENTS 4096

struct parser {
	const struct host *host;
	const GPtrArray *pmus;
	const struct pmu *core; /* the kind of core to parse for, where there are several */
	bool used_core;		/* the result depends on @core */
};

/* An event's text, cut in three. */
struct event_text {
	char *name, *terms, *modifiers; /* the last two may be NULL */
};

static const struct pmu *find_pmu_with_event(struct parser *parser, const char *name)
{
	for (guint i = 0; i < parser->pmus->len; i++) {
		const struct pmu *pmu = parser->pmus->pdata[i];
		bool is_per_core = parser->core && pmu->is_core_kind;

		if (!pmu_has_event(pmu, name))
			continue;
		parser->used_core |= is_per_core;
		if (!is_per_core || pmu == parser->core)
			return pmu;
	}
	return NULL;
}

static const struct pmu *find_pmu(struct parser *parser, const char *name)
{
	/* A hybrid machine has no "cpu": there it stands for each kind of core. */
	if (parser->core && g_str_equal(name, "cpu")) {
		parser->used_core = true;
		return parser->core;
	}
	return pmus_find(parser->pmus, name);
}

/* Fill in @event, whose name is the whole text, from a name that is not a tracepoint's. */
static bool resolve_name(struct parser *parser, struct event *event, const struct event_text *text,
			 GError **error)
{
	if (text->terms && (event->pmu = find_pmu(parser, text->name))) {
		event->attr.type = event->pmu->type;
	} else if (generic_event_find(text->name, &event->attr)) {
		if (parser->core && event->attr.type != PERF_TYPE_SOFTWARE) {
			parser->used_core = true;
			event_bind_to_core(event, parser->core);
		} else if (event->attr.type == PERF_TYPE_RAW) {
			event->pmu = pmus_find(parser->pmus, "cpu");
		}
	} else if ((event->pmu = find_pmu_with_event(parser, text->name))) {
		event->attr.type = event->pmu->type;
		return event_apply_sysfs_event(event, text->name, error);
	} else {
		return error_usage(
			error,
			"this machine has no such event or PMU; see /sys/bus/event_source/devices, or leave out -e");
	}
	return true;
}

/* Events that are repeated for each kind of core need names that tell them apart. */
static void name_after_core(struct event *event, const struct event_text *text)
{
	const char *inner = g_str_equal(text->name, "cpu") ? "" : text->name;
	const char *terms = text->terms ?: "";

	g_free(event->name);
	event->name = g_strdup_printf("%s/%s%s%s/%s", event->pmu->name, inner,
				      *inner && *terms ? "," : "", terms, text->modifiers ?: "");
}

static bool is_event_name(struct parser *parser, const char *name)
{
	return generic_event_find(name, &(struct perf_event_attr){}) ||
	       find_pmu_with_event(parser, name);
}

/* Cut up @whole in place. Returns the part after the colon if it names a tracepoint. */
static char *split_event(struct parser *parser, char *whole, struct event_text *text)
{
	*text = (struct event_text){ .name = whole, .terms = cut_at(whole, '/') };
	char *after_colon = cut_at(whole, ':');

	if (text->terms) {
		text->modifiers = cut_at(text->terms, '/');
		if (text->modifiers && *text->modifiers == ':')
			text->modifiers++;
		return after_colon;
	}
	if (!after_colon || !after_colon[strspn(after_colon, "ukhpP")] ||
	    is_event_name(parser, whole)) {
		text->modifiers = after_colon;
		return NULL;
	}
	text->modifiers = cut_at(after_colon, ':');
	return after_colon;
}

static struct event *add_event(GPtrArray *events, const char *name)
{
	struct event *event = event_create();

	event->name = g_strdup(name);
	g_ptr_array_add(events, event);
	return event;
}

static bool parse_event(struct parser *parser, const char *whole, GPtrArray *events, GError **error)
{
	g_autofree char *copy = g_strdup(whole);
	guint first = events->len;
	struct event_text text;

	if (g_str_has_prefix(whole, "mem:"))
		return event_set_watchpoint(add_event(events, whole), copy + strlen("mem:"), error);

	const char *tracepoint = split_event(parser, copy, &text);

	if (!*text.name)
		return error_usage(error, "a name is missing");
	if (text.terms && !text.modifiers)
		return error_usage(error, "the '/' after the terms is missing");
	if (tracepoint) {
		if (!tracefs_find_events(parser->host, text.name, tracepoint, events, error))
			return false;
	} else {
		struct event *event = add_event(events, whole);

		if (!resolve_name(parser, event, &text, error))
			return false;
		if (parser->core && event->pmu == parser->core &&
		    !g_str_equal(text.name, event->pmu->name))
			name_after_core(event, &text);
	}
	for (guint i = first; i < events->len; i++) {
		if (!event_apply_terms(events->pdata[i], text.terms, error) ||
		    !event_apply_modifiers(events->pdata[i], text.modifiers, error))
			return false;
	}
	return true;
}

/* The length of the event at @text: up to a comma or a brace that is not among terms. */
static size_t event_length(const char *text)
{
	bool has_terms = !g_str_has_prefix(text + strspn(text, " "), "mem:"), in_terms = false;
	size_t length = 0;

	for (; text[length] && (in_terms || !strchr(",}", text[length])); length++)
		in_terms ^= has_terms && text[length] == '/';
	return length;
}

static bool parse_next_event(struct parser *parser, const char **at, GPtrArray *events,
			     GError **error)
{
	g_autofree char *text = g_strndup(*at, event_length(*at));

	*at += strlen(text);
	if (parse_event(parser, g_strstrip(text), events, error))
		return events->len <= MAX_EVENTS ||
		       error_usage(error, "more than %d events", MAX_EVENTS);
	g_prefix_error(error, "event '%s': ", text);
	return false;
}

/* Parse the group at *@at into @events, which is empty. */
static bool parse_group(struct parser *parser, const char **at, GPtrArray *events, GError **error)
{
	do {
		++*at;
		if (!parse_next_event(parser, at, events, error))
			return false;
	} while (**at == ',');
	if (**at != '}')
		return error_usage(error, "a group of events lacks its '}'");
	++*at;

	g_autofree char *suffix = g_strndup(*at, **at == ':' ? strcspn(*at, ",") : 0);
	const char *modifiers = *suffix ? suffix + 1 : "";

	*at += strlen(suffix);
	for (guint i = 0; i < events->len; i++) {
		struct event *event = events->pdata[i];

		event->leader = i ? events->pdata[0] : NULL;
		if (!event_apply_modifiers(event, modifiers, error))
			return false;
		for (const char *modifier = modifiers; *modifier; modifier++)
			event_name_add_modifier(event, *modifier);
	}
	return true;
}

static bool parse_item(struct parser *parser, const char **at, GPtrArray *events, GError **error)
{
	g_autoptr(GPtrArray) item = events_create();

	*at += strspn(*at, " ");
	if (!(**at == '{' ? parse_group : parse_next_event)(parser, at, item, error))
		return false;
	g_ptr_array_extend_and_steal(events, g_steal_pointer(&item));
	return true;
}

/* Parse an item for each of @cores, if it depends on them. It must suit at least one. */
static bool parse_item_for_cores(struct parser *parser, const GPtrArray *cores, const char **at,
				 GPtrArray *events, GError **error)
{
	g_autoptr(GError) first_error = NULL;
	const char *start = *at;
	guint before = events->len;

	parser->used_core = false;
	for (guint i = 0; i == 0 || (parser->used_core && i < cores->len); i++) {
		const char *end = start;

		parser->core = cores->len > 1 ? cores->pdata[i] : NULL;
		if (parse_item(parser, &end, events, first_error ? NULL : &first_error))
			*at = end;
	}
	if (events->len == before)
		g_propagate_error(error, g_steal_pointer(&first_error));
	return events->len > before;
}

bool events_parse(const struct host *host, const GPtrArray *pmus, const char *text,
		  GPtrArray *events, GError **error)
{
	struct parser parser = { .host = host, .pmus = pmus };
	g_autoptr(GPtrArray) cores = g_ptr_array_new();
	g_autoptr(GPtrArray) parsed = events_create();
	const char *at = text;

	if (strlen(text) > MAX_TEXT_LENGTH)
		return error_usage(error, "a list of events is at most %d bytes", MAX_TEXT_LENGTH);
	for (guint i = 0; i < pmus->len; i++) {
		if (((const struct pmu *)pmus->pdata[i])->is_core_kind)
			g_ptr_array_add(cores, pmus->pdata[i]);
	}
	do {
		if (!parse_item_for_cores(&parser, cores, &at, parsed, error))
			return false;
		if (events->len + parsed->len > MAX_EVENTS)
			return error_usage(error, "more than %d events", MAX_EVENTS);
		if (*at && *at != ',')
			return error_usage(error, "events: expected a comma before '%s'", at);
	} while (*at++);
	g_ptr_array_extend_and_steal(events, g_steal_pointer(&parsed));
	return true;
}
