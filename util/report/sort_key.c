// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/sort_key.h"

#include "util/base/error.h"
#include "util/heap/alloc_site.h"
#include "util/profile/data_source.h"

/* Other page sizes are multiples of this, so its pages never straddle theirs. */
#define SMALL_PAGE_SIZE 4096

static struct key_value text(const char *interned)
{
	return (struct key_value){ .text = interned };
}

static struct key_value number(bool is_known, u64 value)
{
	return (struct key_value){ .number = is_known ? value : KEY_NO_NUMBER };
}

static struct key_value key_type(struct session *session, const struct hit *hit)
{
	return (struct key_value){ target_type_name(hit->target), .type = hit->target->type };
}

static struct key_value key_member(struct session *session, const struct hit *hit)
{
	return text(session_member(session, hit->target));
}

static struct key_value key_offset(struct session *session, const struct hit *hit)
{
	const struct type_span *span = &hit->target->access->span;

	return span_is_choice(span) ? number(false, 0) : number(hit->target->type, span->offset);
}

/* "0x8|0x48" for the offsets that @span may have, or "0|1" for their lines. The caller frees it. */
static char *spell_offsets(const struct type_span *span, bool as_lines)
{
	u64 offsets[SPAN_MAX_ALTERNATIVES + 1];
	u32 count = span_offsets(span, offsets);
	GString *list = g_string_new(NULL);

	for (u32 i = 0; i < count; i++) {
		u64 line = offsets[i] / CACHE_LINE_SIZE;

		if (!as_lines)
			g_string_append_printf(list, "%s%#" PRIx64, i ? "|" : "", offsets[i]);
		else if (!i || line != offsets[i - 1] / CACHE_LINE_SIZE)
			g_string_append_printf(list, "%s%" PRIu64, i ? "|" : "", line);
	}
	return g_string_free(list, FALSE);
}

static struct key_value key_typeoff(struct session *session, const struct hit *hit)
{
	struct key_value value = key_type(session, hit);
	const char *member = session_member(session, hit->target);
	g_autofree char *offsets = spell_offsets(&hit->target->access->span, false);

	if (value.type)
		value.text = session_printf(session, "%s +%s (%s)", value.text, offsets,
					    *member ? member : "no field");
	return value;
}

static struct key_value key_typecln(struct session *session, const struct hit *hit)
{
	struct key_value value = key_type(session, hit);
	g_autofree char *lines = spell_offsets(&hit->target->access->span, true);

	if (value.type)
		value.text = session_printf(session, "%s: cache-line %s", value.text, lines);
	return value;
}

/* The global that the data address lies in says more than the pointer that led there. */
static struct key_value key_variable(struct session *session, const struct hit *hit)
{
	return text(hit->global ?: session_variable(session, hit->target));
}

static struct key_value key_owner(struct session *session, const struct hit *hit)
{
	return text(hit->target->owner.name ?: session_intern(session, ""));
}

static struct key_value key_path(struct session *session, const struct hit *hit)
{
	return text(hit->target->path ?: session_intern(session, ""));
}

static struct key_value key_op(struct session *session, const struct hit *hit)
{
	return text(access_op_name(site_op(hit->site)));
}

static struct key_value key_via(struct session *session, const struct hit *hit)
{
	return text(session_intern(session, evidence_name(hit->target->access->via)));
}

static struct key_value key_reason(struct session *session, const struct hit *hit)
{
	return text(session_intern(session, reason_name(hit->target->access->reason)));
}

static struct key_value key_ip(struct session *session, const struct hit *hit)
{
	return number(true, hit->site->address + hit->bias);
}

static struct key_value key_sym(struct session *session, const struct hit *hit)
{
	return text(session_symbol(session, hit->site));
}

static struct key_value key_symoff(struct session *session, const struct hit *hit)
{
	struct site *site = hit->site;
	const struct symbol *symbol =
		site->image ? image_symbol_at(site->image, site->address) : NULL;

	return text(session_printf(session, "%s+0x%" PRIx64, session_symbol(session, site),
				   site->address - (symbol ? symbol->address : 0)));
}

static struct key_value key_srcline(struct session *session, const struct hit *hit)
{
	return text(session_source_line(session, hit->site));
}

static struct key_value key_dso(struct session *session, const struct hit *hit)
{
	return text(session_intern(session, site_dso(hit->site)));
}

static struct key_value key_comm(struct session *session, const struct hit *hit)
{
	return text(hit->comm);
}

static struct key_value key_cgroup(struct session *session, const struct hit *hit)
{
	return text(hit->cgroup ?: session_intern(session, ""));
}

static struct key_value key_pid(struct session *session, const struct hit *hit)
{
	return number(hit->pid != PROFILE_NO_ID, hit->pid);
}

static struct key_value key_tid(struct session *session, const struct hit *hit)
{
	return number(hit->tid != PROFILE_NO_ID, hit->tid);
}

static struct key_value key_cpu(struct session *session, const struct hit *hit)
{
	return number(hit->cpu != PROFILE_NO_ID, hit->cpu);
}

static struct key_value key_mem(struct session *session, const struct hit *hit)
{
	return text(session_intern(session, data_source_level_name(hit->data_source)));
}

static struct key_value key_snoop(struct session *session, const struct hit *hit)
{
	return text(session_intern(session, data_source_snoop_name(hit->data_source)));
}

static struct key_value key_tlb(struct session *session, const struct hit *hit)
{
	return text(session_intern(session, data_source_tlb_name(hit->data_source)));
}

static struct key_value key_region(struct session *session, const struct hit *hit)
{
	return text(session_intern(session, data_source_region_name(hit->data_source)));
}

static struct key_value key_locked(struct session *session, const struct hit *hit)
{
	return text(session_intern(session, data_source_lock_name(hit->data_source)));
}

static struct key_value key_blocked(struct session *session, const struct hit *hit)
{
	return text(session_intern(session, data_source_block_name(hit->data_source)));
}

static struct key_value key_dcacheline(struct session *session, const struct hit *hit)
{
	return number(hit->data_address, hit->data_address - hit->data_address % CACHE_LINE_SIZE);
}

static struct key_value key_page(struct session *session, const struct hit *hit)
{
	return number(hit->data_address, hit->data_address - hit->data_address % SMALL_PAGE_SIZE);
}

static struct key_value key_alloc(struct session *session, const struct hit *hit)
{
	return text(hit->origin->name);
}

static const struct sort_key all_keys[] = {
	{ "owner", KEY_TEXT, HIT_OWNER, key_owner },
	{ "path", KEY_TEXT, HIT_PATH, key_path },
	{ "type", KEY_TYPE, 0, key_type },
	{ "member", KEY_TEXT, 0, key_member },
	{ "offset", KEY_NUMBER, 0, key_offset },
	{ "typeoff", KEY_TYPE, 0, key_typeoff },
	{ "typecln", KEY_TYPE, 0, key_typecln },
	{ "variable", KEY_TEXT, HIT_GLOBAL, key_variable },
	{ "op", KEY_TEXT, 0, key_op },
	{ "via", KEY_TEXT, 0, key_via },
	{ "reason", KEY_TEXT, 0, key_reason },
	{ "ip", KEY_ADDRESS, HIT_IP, key_ip },
	{ "sym", KEY_TEXT, 0, key_sym },
	{ "symoff", KEY_TEXT, 0, key_symoff },
	{ "srcline", KEY_TEXT, 0, key_srcline },
	{ "dso", KEY_TEXT, 0, key_dso },
	{ "comm", KEY_TEXT, HIT_THREAD, key_comm },
	{ "pid", KEY_NUMBER, HIT_THREAD, key_pid },
	{ "tid", KEY_NUMBER, HIT_THREAD, key_tid },
	{ "cgroup", KEY_TEXT, HIT_CGROUP, key_cgroup },
	{ "cpu", KEY_NUMBER, HIT_CPU, key_cpu },
	{ "mem", KEY_TEXT, HIT_DATA_SOURCE, key_mem },
	{ "snoop", KEY_TEXT, HIT_DATA_SOURCE, key_snoop },
	{ "tlb", KEY_TEXT, HIT_DATA_SOURCE, key_tlb },
	{ "region", KEY_TEXT, HIT_DATA_SOURCE, key_region },
	{ "locked", KEY_TEXT, HIT_DATA_SOURCE, key_locked },
	{ "blocked", KEY_TEXT, HIT_DATA_SOURCE, key_blocked },
	{ "dcacheline", KEY_ADDRESS, HIT_DATA_LINE, key_dcacheline },
	{ "page", KEY_ADDRESS, HIT_DATA_LINE, key_page },
	{ "alloc", KEY_TEXT, HIT_ORIGIN, key_alloc },
};

char *sort_key_names(void)
{
	GString *names = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(all_keys); i++)
		g_string_append_printf(names, "%s%s", i ? " " : "", all_keys[i].name);
	return g_string_free(names, FALSE);
}

static const struct sort_key *key_named(const char *name)
{
	if (g_str_equal(name, "symbol")) /* perf's long spelling */
		name = "sym";
	for (size_t i = 0; i < G_N_ELEMENTS(all_keys); i++) {
		if (g_str_equal(all_keys[i].name, name))
			return &all_keys[i];
	}
	return NULL;
}

bool sort_keys_parse(struct sort_keys *keys, const char *names, GError **error)
{
	g_auto(GStrv) list = g_strsplit(names, ",", -1);

	if (!*list)
		return error_usage(error, "--sort needs at least one key");
	for (char **name = list; *name; name++) {
		const struct sort_key *key = key_named(g_strstrip(*name));

		if (!key) {
			g_autofree char *known = sort_key_names();

			return error_usage(error, "'%s' is not a sort key; the keys are: %s", *name,
					   known);
		}
		if (sort_keys_find(keys, key->name) < 0)
			keys->at[keys->count++] = key;
	}
	return true;
}

int sort_keys_find(const struct sort_keys *keys, const char *name)
{
	for (u32 i = 0; i < keys->count; i++) {
		if (g_str_equal(keys->at[i]->name, name))
			return (int)i;
	}
	return -1;
}

unsigned int sort_keys_fields(const struct sort_keys *keys)
{
	unsigned int fields = 0;

	for (u32 i = 0; i < keys->count; i++)
		fields |= keys->at[i]->fields;
	return fields;
}

int key_value_compare(const struct key_value *a, const struct key_value *b)
{
	if (a->text || b->text)
		return g_strcmp0(a->text, b->text);
	return (a->number > b->number) - (a->number < b->number);
}
