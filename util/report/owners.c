// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/owners.h"

#include "util/base/hash.h"
#include "util/owner/own_member.h"
#include "util/session/own_code.h"
#include "util/session/type_search.h"
#include "util/types/authorship.h"
#include "util/types/locks.h"

/* The values of a row's parts, after its own. */
enum {
	USE_SITE = OWNER_VALUE_COUNT,
	USE_TARGET,
	USE_CALL,
};

/* Namesakes of another type are mentioned once they have this part of the weight. */
#define OTHER_TYPES_PART 10
/* Anonymous members that nest can multiply, so the search for a name gives up after so many. */
#define MAX_SEARCH_STEPS 65536

static struct key_value key_unowned_type(struct session *session, const struct hit *hit)
{
	if (*target_owner(hit->target))
		return (struct key_value){ "" };
	return (struct key_value){ target_type_name(hit->target), .type = hit->target->type };
}

struct sort_keys owner_keys(void)
{
	static const struct sort_key type = { "type", KEY_TYPE, OWNER_FIELDS, key_unowned_type };
	struct sort_keys keys = { 0 };

	sort_keys_parse(&keys, "owner", NULL);
	keys.at[keys.count++] = &type;
	return keys;
}

static struct key_value key_site(struct session *session, const struct hit *hit)
{
	return (struct key_value){ .data = hit->site };
}

static struct key_value key_target(struct session *session, const struct hit *hit)
{
	return (struct key_value){ .data = hit->target };
}

static struct key_value key_call(struct session *session, const struct hit *hit)
{
	return (struct key_value){ .data = hit->own_call };
}

struct histogram *owner_uses_create(struct session *session)
{
	static const struct sort_key finer[] = { { "site", KEY_ADDRESS, 0, key_site },
						 { "target", KEY_ADDRESS, 0, key_target },
						 { "call", KEY_ADDRESS, 0, key_call } };
	struct sort_keys keys = owner_keys();

	for (size_t i = 0; i < G_N_ELEMENTS(finer); i++)
		keys.at[keys.count++] = &finer[i];
	return histogram_group(histogram_of_session(session, &keys), OWNER_VALUE_COUNT);
}

/* The samples of one site, target and call, in the order in which they first came. */
static GArray *finest_parts(struct histogram *uses, const struct key_value *values,
			    const struct metric *metric)
{
	const GPtrArray *rows = histogram_row(uses, values)->parts;
	GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct owner_part));

	for (guint i = 0; rows && i < rows->len; i++) {
		const struct histogram_row *row = rows->pdata[i];
		const struct code_address *call = row->values[USE_CALL].data;
		struct site *site = (struct site *)row->values[USE_SITE].data;
		struct owner_part part = {
			.ops = row->ops,
			.weight = row->counters[metric->counter],
			.site = site,
			.target = (struct target *)row->values[USE_TARGET].data,
			.place = call ? *call : (struct code_address){ site->image, site->address },
		};

		g_array_append_val(parts, part);
	}
	return parts;
}

guint owner_part_hash(const void *part)
{
	const char *const *names = ((const struct owner_part *)part)->names;

	return hash_mix(hash_mix((uintptr_t)names[0], (uintptr_t)names[1]), (uintptr_t)names[2]);
}

static gboolean part_equal(const void *left, const void *right)
{
	const struct owner_part *a = left, *b = right;

	return !memcmp(a->names, b->names, sizeof(a->names));
}

static int compare_parts(const void *left, const void *right)
{
	const struct owner_part *a = left, *b = right;

	return (a->weight < b->weight) - (a->weight > b->weight);
}

typedef void part_namer(struct session *session, struct owner_part *part);

/* Sum the @finest, which are heaviest first, by the interned names that @name gives them. */
static GArray *sum_parts(struct session *session, const GArray *finest, part_namer *name)
{
	/* It never grows beyond this, so the index may point into it. */
	GArray *sums = g_array_sized_new(FALSE, FALSE, sizeof(struct owner_part), finest->len);
	g_autoptr(GHashTable) index = g_hash_table_new(owner_part_hash, part_equal);

	for (guint i = 0; i < finest->len; i++) {
		struct owner_part part = g_array_index(finest, struct owner_part, i);

		name(session, &part);
		struct owner_part *sum = g_hash_table_lookup(index, &part);

		if (sum) {
			sum->weight += part.weight;
			sum->ops |= part.ops;
		} else {
			g_array_append_val(sums, part);
			g_hash_table_add(index,
					 &g_array_index(sums, struct owner_part, sums->len - 1));
		}
	}
	g_array_sort(sums, compare_parts);
	return sums;
}

static void name_by_path(struct session *session, struct owner_part *part)
{
	part->aspect = ASPECT_PATHS;
	part->names[0] = part->target->path ?: session_intern(session, "");
}

static void name_by_reason(struct session *session, struct owner_part *part)
{
	part->names[2] = reason_name(part->target->access->reason);
}

static void name_by_member(struct session *session, struct owner_part *part)
{
	part->aspect = ASPECT_TYPES;
	part->names[0] = target_type_name(part->target);
	part->names[1] = session_member(session, part->target);
	name_by_reason(session, part);
}

static void name_by_function(struct session *session, struct owner_part *part)
{
	struct site *site = part->site;

	part->names[0] =
		part->place.image == site->image && part->place.address == site->address
			? session_symbol(session, site)
			: session_symbol_at(session, part->place.image, part->place.address);
}

static void name_by_line(struct session *session, struct owner_part *part)
{
	part->aspect = ASPECT_CODE;
	name_by_function(session, part);
	part->names[1] = session_own_line(session, part->place);
	part->names[2] = session_symbol(session, part->site);
}

static void name_by_declared_type(struct session *session, struct owner_part *part)
{
	struct type *type = part->target->owner.type;

	part->names[0] = type ? session_intern(session, type_name(type)) : NULL;
}

GArray *owner_parts(struct histogram *uses, const struct key_value *values,
		    const struct metric *metric, enum owner_aspect aspect)
{
	static part_namer *const namers[ASPECT_COUNT] = { name_by_path, name_by_member,
							  name_by_line };
	g_autoptr(GArray) finest = finest_parts(uses, values, metric);

	g_array_sort(finest, compare_parts);
	return sum_parts(uses->session, finest, namers[aspect]);
}

static struct owner_part heaviest_by(struct session *session, const GArray *finest,
				     part_namer *name)
{
	g_autoptr(GArray) sums = sum_parts(session, finest, name);

	return g_array_index(sums, struct owner_part, 0);
}

/* The C library, the C++ library and the kernel spell these in many ways: __memcmp_avx2_movbe. */
static enum deed deed_of_routine(const char *function)
{
	static const struct {
		const char *start;
		enum deed deed;
	} routines[] = {
		{ "memcpy", DEED_COPIED },	     { "memmove", DEED_COPIED },
		{ "mempcpy", DEED_COPIED },	     { "strcpy", DEED_COPIED },
		{ "memset", DEED_FILLED },	     { "memcmp", DEED_COMPARED },
		{ "strcmp", DEED_COMPARED },	     { "strncmp", DEED_COMPARED },
		{ "strlen", DEED_SCANNED },	     { "strnlen", DEED_SCANNED },
		{ "memchr", DEED_SCANNED },	     { "strchr", DEED_SCANNED },
		{ "std::_Hash_bytes", DEED_HASHED },
	};

	function += strspn(function, "_");
	for (size_t i = 0; i < G_N_ELEMENTS(routines); i++) {
		if (g_str_has_prefix(function, routines[i].start))
			return routines[i].deed;
	}
	return DEED_NONE;
}

static enum deed deed_of(struct session *session, const struct owner_part *part)
{
	static const u8 by_op[] = { [ACCESS_LOAD] = DEED_READ,
				    [ACCESS_STORE] = DEED_WRITTEN,
				    [ACCESS_ATOMIC] = DEED_ATOMIC };
	const struct owner *owner = &part->target->owner;
	enum deed deed = by_op[site_op(part->site)];

	if (!deed)
		return DEED_NONE;
	if (deed == DEED_ATOMIC && owner->type && owner->relation == RELATION_INSIDE &&
	    type_is_lock(owner->type))
		return DEED_LOCKED;
	enum deed routine = deed_of_routine(session_symbol(session, part->site));

	/* A function of the program's own may be called memset_cache(). */
	if (routine &&
	    (image_kind(part->site->image) != IMAGE_USER || image_is_runtime(part->site->image)))
		return routine;
	return deed;
}

struct owner_use owner_use_of(struct histogram *uses, const struct key_value *values,
			      const struct metric *metric)
{
	struct session *session = uses->session;
	g_autoptr(GArray) finest = finest_parts(uses, values, metric);
	struct owner_use use = { 0 };

	if (!finest->len)
		return use;
	g_array_sort(finest, compare_parts);
	for (guint i = 0; i < finest->len; i++) {
		const struct owner_part *part = &g_array_index(finest, struct owner_part, i);

		use.weight += part->weight;
		use.deeds[part->target->owner.relation][deed_of(session, part)] += part->weight;
	}
	struct owner_part declared = heaviest_by(session, finest, name_by_declared_type);
	struct owner_part function = heaviest_by(session, finest, name_by_function);

	use.target = declared.target;
	use.has_other_types = use.weight - declared.weight > use.weight / OTHER_TYPES_PART;
	use.reason = heaviest_by(session, finest, name_by_reason).target->access->reason;
	use.function = function.names[0];
	use.place = function.place;
	return use;
}

char *owner_member_names(const struct owner *owner)
{
	g_autofree char *record = type_short_name(owner->record);
	/* A struct without a name goes by its variable's, or by none. */
	const char *rest =
		g_str_has_prefix(owner->name, record) ? owner->name + strlen(record) : owner->name;
	const char *dot = strchr(rest, '.'), *names = dot ? dot + 1 : owner->name;

	return g_strndup(names, strlen(names) - (g_str_has_suffix(names, "[]") ? 2 : 0));
}

struct member_search {
	const char *name;
	const u64 *offset; /* that it must have, or NULL */
	struct member_path path;
	int steps_left;
};

/* An anonymous member or a base class adds nothing to the name, so each has to be tried. */
static bool find_member(struct member_search *search, struct type *record, u64 offset)
{
	struct member_path *path = &search->path;
	size_t count = 0;
	const struct member *members =
		record && path->depth < TYPE_MAX_DEPTH ? type_members(record, &count) : NULL;

	for (size_t i = 0; i < count && --search->steps_left > 0; i++) {
		const struct member *member = &members[i];

		path->steps[path->depth++] = (struct member_step){ record, member, member->offset };
		g_autofree char *name = member_path_name(path);

		if (member->name && g_str_equal(name, search->name) &&
		    (!search->offset || *search->offset == offset + member->offset))
			return true;
		if (g_str_has_prefix(search->name, name) &&
		    find_member(search, type_record_within(member->type), offset + member->offset))
			return true;
		path->depth--;
	}
	return false;
}

GArray *owner_member_paths(const struct owner *owner)
{
	GArray *paths = g_array_new(FALSE, FALSE, sizeof(struct member_path));
	g_autofree char *joined = owner_member_names(owner);
	g_auto(GStrv) names = g_strsplit(joined, "|", 0);

	for (char **name = names; *name; name++) {
		struct member_search search = { *name, names[1] ? NULL : &owner->offset,
						.steps_left = MAX_SEARCH_STEPS };

		if (!find_member(&search, owner->record, 0))
			return g_array_set_size(paths, 0);
		g_array_append_val(paths, search.path);
	}
	return paths;
}

const struct histogram_row *owner_row_named(const struct histogram *uses, const char *name)
{
	for (guint i = 0; i < uses->rows->len; i++) {
		const struct histogram_row *row = uses->rows->pdata[i];

		if (g_str_equal(row->values[OWNER_VALUE_NAME].text, name))
			return row;
	}
	return NULL;
}
