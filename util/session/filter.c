// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/filter.h"

#include <string.h>

#include "util/base/cxx_name.h"
#include "util/base/error.h"

#define NANOSECOND_DIGITS 9
/* Shares of a recording's duration are read with this many decimals of a percent. */
#define SHARE_DIGITS 4
#define WHOLE_SHARE UINT64_C(1000000)

/* Both ends are in it. */
struct range {
	u64 first, last;
};

static void add_range(GArray **ranges, struct range range)
{
	if (!*ranges)
		*ranges = g_array_new(FALSE, FALSE, sizeof(range));
	g_array_append_val(*ranges, range);
}

static bool ranges_accept(const GArray *ranges, u64 value)
{
	for (guint i = 0; ranges && i < ranges->len; i++) {
		const struct range *range = &g_array_index(ranges, struct range, i);

		if (range->first <= value && value <= range->last)
			return true;
	}
	return !ranges;
}

/* A comma between a template's brackets is part of the name. */
static char **split_names(const char *list)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	int depth = 0;

	if (!list)
		return NULL;
	for (const char *start = list, *at = list;; at++) {
		if (!*at || (*at == ',' && depth <= 0)) {
			g_autofree char *name = g_strndup(start, at - start);

			g_strv_builder_add(names, g_strstrip(name));
			start = at + 1;
		}
		if (!*at)
			return g_strv_builder_end(names);
		depth += (*at == '<') - (*at == '>');
	}
}

/* Read a decimal at *@text, in units of its last of @decimals places, and step over it. */
static bool scan_decimal(const char **text, int decimals, u64 *value)
{
	bool in_fraction = false;

	if (!g_ascii_isdigit(**text))
		return false;
	for (*value = 0; g_ascii_isdigit(**text) || (**text == '.' && !in_fraction); ++*text) {
		if (**text == '.')
			in_fraction = true;
		else if ((in_fraction && decimals-- == 0) ||
			 !g_uint64_checked_mul(value, *value, 10) ||
			 !g_uint64_checked_add(value, *value, **text - '0'))
			return false;
	}
	while (decimals-- > 0) {
		if (!g_uint64_checked_mul(value, *value, 10))
			return false;
	}
	return true;
}

static bool scan_char(const char **text, char expected)
{
	if (**text != expected)
		return false;
	++*text;
	return true;
}

static bool parse_numbers(GArray **ranges, const char *option, const char *list, GError **error)
{
	const char *at = list;
	struct range range;

	if (!list)
		return true;
	while (scan_decimal(&at, 0, &range.first)) {
		range.last = range.first;
		if (scan_char(&at, '-') &&
		    (!scan_decimal(&at, 0, &range.last) || range.last < range.first))
			break;
		add_range(ranges, range);
		if (!*at)
			return true;
		if (!scan_char(&at, ','))
			break;
	}
	return error_usage(error, "%s takes numbers and ranges such as 0-3,8, not '%s'", option,
			   list);
}

/* "START,STOP", where either may be missing. */
static bool scan_seconds(const char **text, struct range *range)
{
	*range = (struct range){ 0, UINT64_MAX };
	if (**text != ',' && !scan_decimal(text, NANOSECOND_DIGITS, &range->first))
		return false;
	if (!scan_char(text, ',') || !**text || **text == ' ')
		return true;
	return scan_decimal(text, NANOSECOND_DIGITS, &range->last);
}

/* "10%-30%", or "10%/2" for the second tenth, or "10%" for the first. */
static bool scan_share(const char **text, struct range *range)
{
	u64 size, slice = 1;

	if (!scan_decimal(text, SHARE_DIGITS, &size) || !scan_char(text, '%') || size > WHOLE_SHARE)
		return false;
	if (scan_char(text, '-')) {
		range->first = size;
		if (!scan_decimal(text, SHARE_DIGITS, &range->last) || !scan_char(text, '%'))
			return false;
	} else {
		if (scan_char(text, '/') && !scan_decimal(text, 0, &slice))
			return false;
		if (!slice || slice > WHOLE_SHARE)
			return false;
		*range = (struct range){ size * (slice - 1), size * slice };
	}
	return range->last <= WHOLE_SHARE;
}

static bool parse_times(struct filter *filter, const char *list, GError **error)
{
	const char *at = list;
	struct range range;

	if (!list)
		return true;
	bool is_share = strchr(list, '%');

	while ((is_share ? scan_share : scan_seconds)(&at, &range) && range.first <= range.last) {
		add_range(is_share ? &filter->time_shares : &filter->times, range);
		if (!*at)
			return true;
		if (!scan_char(&at, ' ') && !(is_share && scan_char(&at, ',')))
			break;
	}
	return error_usage(
		error,
		"--time takes START,STOP in seconds, or a share such as 10%%-30%% or 10%%/2, not '%s'",
		list);
}

bool filter_init(struct filter *filter, const struct filter_options *options, GError **error)
{
	*filter = (struct filter){
		.data_types = split_names(options->data_types),
		.symbols = split_names(options->symbols),
		.dsos = split_names(options->dsos),
		.comms = split_names(options->comms),
		.owners = split_names(options->owners),
		.paths = split_names(options->paths),
		.cgroups = split_names(options->cgroups),
		.owner_verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	return parse_numbers(&filter->pids, "--pid", options->pids, error) &&
	       parse_numbers(&filter->tids, "--tid", options->tids, error) &&
	       parse_numbers(&filter->cpus, "--cpu", options->cpus, error) &&
	       parse_times(filter, options->time, error);
}

void filter_deinit(struct filter *filter)
{
	g_strfreev(filter->data_types);
	g_strfreev(filter->symbols);
	g_strfreev(filter->dsos);
	g_strfreev(filter->comms);
	g_strfreev(filter->owners);
	g_strfreev(filter->paths);
	g_strfreev(filter->cgroups);
	g_clear_pointer(&filter->owner_verdicts, g_hash_table_unref);
	g_clear_pointer(&filter->pids, g_array_unref);
	g_clear_pointer(&filter->tids, g_array_unref);
	g_clear_pointer(&filter->cpus, g_array_unref);
	g_clear_pointer(&filter->times, g_array_unref);
	g_clear_pointer(&filter->time_shares, g_array_unref);
}

static u64 time_at_share(u64 first, u64 last, u64 share)
{
	return first + (u64)((unsigned __int128)(last - first) * share / WHOLE_SHARE);
}

void filter_set_duration(struct filter *filter, u64 first, u64 last)
{
	g_clear_pointer(&filter->times, g_array_unref);
	for (guint i = 0; i < filter->time_shares->len; i++) {
		struct range share = g_array_index(filter->time_shares, struct range, i);
		struct range times = { time_at_share(first, last, share.first),
				       time_at_share(first, last, share.last) };

		/* A sample on the border of two slices belongs to the earlier one. */
		times.first += share.first > 0;
		add_range(&filter->times, times);
	}
}

bool filter_accepts_name(char **names, const char *name)
{
	return !names || g_strv_contains((const char *const *)names, name);
}

bool filter_accepts_thread(const struct filter *filter, u32 pid, u32 tid, const char *comm)
{
	return ranges_accept(filter->pids, pid) && ranges_accept(filter->tids, tid) &&
	       filter_accepts_name(filter->comms, comm);
}

/* Slashes at either end of @name do not matter. */
static bool cgroup_holds(const char *name, const char *path)
{
	name += strspn(name, "/");
	path += strspn(path, "/");
	size_t length = strlen(name);

	while (length && name[length - 1] == '/')
		length--;
	return !length || (!strncmp(name, path, length) && (!path[length] || path[length] == '/'));
}

bool filter_accepts_cgroup(const struct filter *filter, const struct profile_info *info, u64 id)
{
	const char *path = filter->cgroups ? profile_cgroup_path(info, id) : NULL;

	for (char **name = filter->cgroups; path && *name; name++) {
		if (cgroup_holds(*name, path))
			return true;
	}
	return !filter->cgroups;
}

bool filter_accepts_moment(const struct filter *filter, u32 cpu, u64 time)
{
	return ranges_accept(filter->cpus, cpu) && ranges_accept(filter->times, time);
}

bool owner_name_is(const char *owner, const char *name)
{
	const char *rest = g_str_has_prefix(owner, name) ? owner + strlen(name) : NULL;

	if (rest && (!*rest || g_str_equal(rest, "[]")))
		return true;
	if (cxx_name_matches(owner, name, ""))
		return true;
	g_autofree char *array =
		g_str_has_suffix(owner, "[]") ? g_strconcat(name, "[]", NULL) : NULL;

	return array && cxx_name_matches(owner, array, "");
}

bool owner_is_among(const char *owner, const char *const *names)
{
	while (*names && !owner_name_is(owner, *names))
		names++;
	return *names;
}

/* It is asked for each sample, and matching a shortened name is slow. */
static bool is_wanted_owner(const struct filter *filter, const char *owner)
{
	void *verdict;

	if (!g_hash_table_lookup_extended(filter->owner_verdicts, owner, NULL, &verdict)) {
		verdict =
			GINT_TO_POINTER(owner_is_among(owner, (const char *const *)filter->owners));
		g_hash_table_insert(filter->owner_verdicts, g_strdup(owner), verdict);
	}
	return verdict;
}

bool filter_accepts_owner(const struct filter *filter, const char *owner, const char *path)
{
	bool has_owner = !filter->owners || is_wanted_owner(filter, owner);
	bool has_path = !filter->paths;

	for (char **part = filter->paths; !has_path && *part; part++)
		has_path = strstr(path, *part);
	return has_owner && has_path;
}
