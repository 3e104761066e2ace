// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/fights.h"

#include "util/types/locks.h"

static enum problem problem_of(const struct sharing_pair *pair)
{
	/* Parting a lock from its data would only make two lines move. */
	if (pair->is_true || pair->is_together)
		return PROBLEM_TRUE_SHARING;
	return pair->scope == SHARING_ELEMENTS || pair->scope == SHARING_NEIGHBOURS
		       ? PROBLEM_NEIGHBOURS
		       : PROBLEM_FALSE_SHARING;
}

static char *name_of(struct session *session, const struct sharing_side *side)
{
	if (!side->type)
		return g_strdup_printf("untyped data of %s",
				       session_symbol(session, sharing_user_at(side, 0)->site));
	return member_display_name(side->type, side->type_text, side->member, side->variable);
}

static char *describe_side(struct session *session, const struct sharing_side *side)
{
	const char *function = session_symbol(session, sharing_user_at(side, 0)->site);
	g_autofree char *name = name_of(session, side);

	return g_strdup_printf("%s %s %s", function, side->writes ? "writes" : "reads", name);
}

static char *describe(struct session *session, const struct sharing_pair *pair)
{
	g_autofree char *first = describe_side(session, &pair->sides[0]);
	g_autofree char *second = describe_side(session, &pair->sides[1]);
	bool is_apart = pair->element || pair->scope == SHARING_ELEMENTS;

	return g_strdup_printf("%s while on another CPU %s%s (%s)", first, second,
			       pair->is_true ? ""
			       : is_apart    ? ", in another element on the same line"
					     : ", on the same line",
			       sharing_pair_is_observed(pair) ? "observed" : "inferred");
}

static bool is_over_lock(const struct sharing_pair *pair)
{
	struct type *type = sharing_user_at(&pair->sides[0], 0)->target->type;

	return pair->is_together || (type && type_is_lock(type));
}

static char *prescribe(const struct sharing *sharing, const struct sharing_pair *pair)
{
	const struct sharing_side *writer = &pair->sides[!pair->sides[0].writes];
	g_autofree char *name = name_of(sharing->session, writer);
	const char *agent = pair->in_kernel ? "CPU" : "thread";
	u32 line_size = sharing->options.line_size;

	if (problem_of(pair) == PROBLEM_TRUE_SHARING && is_over_lock(pair))
		return g_strdup_printf(
			"no layout helps: split the data between the %ss, or change it less often",
			agent);
	if (pair->is_true)
		return g_strdup_printf(
			"no layout helps: give each %s its own %s, or write it less often", agent,
			name);
	if (pair->element)
		return g_strdup_printf("align %s to %u bytes, so that each has lines of its own",
				       type_display_name(pair->element), line_size);
	if (pair->scope == SHARING_ELEMENTS)
		return g_strdup_printf(
			"pad each element of %s to %u bytes, or give each %s a run of whole lines",
			name, line_size, agent);
	if (pair->scope == SHARING_OBJECT)
		return g_strdup_printf(
			"separate them: put what each %s writes, such as %s, on lines of its own",
			agent, name);
	return g_strdup_printf("align and pad the object that holds %s to %u bytes", name,
			       line_size);
}

static struct finding subject_of(struct session *session, const struct sharing_pair *pair)
{
	const struct sharing_side *side = &pair->sides[0];
	struct finding finding = { problem_of(pair), pair->element ?: side->type };

	if (finding.type && type_is_record(finding.type)) {
		finding.holder = side->type != finding.type ? side->type : NULL;
	} else {
		finding.type = NULL;
		finding.subject = name_of(session, side);
	}
	return finding;
}

GPtrArray *findings_of_fights(const struct sharing *sharing)
{
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) others = g_hash_table_new(NULL, NULL);
	GPtrArray *findings = findings_create();

	/* The costliest pair comes first, and speaks for the rest. */
	for (guint i = 0; i < sharing->pairs->len; i++) {
		const struct sharing_pair *pair = sharing->pairs->pdata[i];
		struct finding new = subject_of(sharing->session, pair);
		char *key = g_strdup_printf("%d %p %s", new.problem, new.type,
					    new.type ? "" : new.subject);
		struct finding *finding = g_hash_table_lookup(known, key);

		if (finding) {
			guint count = GPOINTER_TO_UINT(g_hash_table_lookup(others, finding));

			g_hash_table_insert(others, finding, GUINT_TO_POINTER(count + 1));
			g_free(new.subject);
		} else {
			new.evidence = describe(sharing->session, pair);
			new.cure = prescribe(sharing, pair);
			finding = findings_add(findings, new);
		}
		g_hash_table_insert(known, key, finding);
		finding->stake += pair->cost;
	}
	for (guint i = 0; i < findings->len; i++) {
		struct finding *finding = findings->pdata[i];
		guint count = GPOINTER_TO_UINT(g_hash_table_lookup(others, finding));
		g_autofree char *first = count ? finding->evidence : NULL;

		if (count)
			finding->evidence = g_strdup_printf("%s; and %u more pair%s", first, count,
							    count == 1 ? "" : "s");
	}
	return findings;
}
