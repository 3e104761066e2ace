// SPDX-License-Identifier: GPL-2.0-or-later
/* Code that works out where members are: offsetof, sizeof, and arithmetic on their addresses. */
#include "util/patch/inspection.h"

#define ASSERTING "assert build_bug"

static bool is_asserted(const struct source *source, int first, int end)
{
	for (int at = first; (at = token_at(source, at)->parent);) {
		if (token_is(source, at, "(") && token_has_part(source, at - 1, ASSERTING))
			return true;
	}
	return token_is(source, first - 1, "== !=") || token_is(source, end, "== != %");
}

/* The piece that declares the word at @at, also inside an anonymous member; or -1. */
static int piece_declaring(const struct body *body, const struct source *source, int at)
{
	const struct source_field *field = body_field_named(body, source, at);

	for (u32 i = 0; !field && token_is_name(source, at) && i < body->fields->len; i++) {
		const struct source_field *other = body_field(body, i);

		if (!other->name &&
		    token_find(body->source, other->first, other->end, token_text(source, at)))
			field = other;
	}
	return field ? (int)field->piece : -1;
}

static void keep_offset(struct inspection *inspection, const struct source *source, int name,
			bool is_exact)
{
	int piece = piece_declaring(inspection->body, source, name);

	if (piece >= 0 && is_exact)
		restraints_freeze(inspection->restraints, 0, piece,
				  reason_at(inspection, source, name,
					    "the offset of %s is asserted",
					    token_text(source, name)));
	else if (piece >= 0)
		restraints_bar(inspection->restraints, piece,
			       reason_at(inspection, source, name,
					 "the offset of %s may bound a range",
					 token_text(source, name)));
}

/* #define AT(member) offsetof(struct item, member) */
static void keep_offsets_through(struct inspection *inspection, const struct source *source, int at)
{
	int directive = token_directive(source, at);
	const char *macro = token_text(source, directive + 2);
	g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
	GHashTableIter iterator;
	bool is_found = false;
	void *path;

	if (directive && !token_find(source, directive, token_after(source, directive), "##"))
		source_tree_find(inspection->tree, macro, NULL, paths);
	g_hash_table_iter_init(&iterator, paths);
	while (g_hash_table_iter_next(&iterator, &path, NULL)) {
		g_autoptr(source_t) user = source_read(path, NULL);

		for (int use = 1; user && (use = token_find(user, use, user->count, macro));
		     use++) {
			for (int i = use + 2; i < token_after(user, use + 1); i++) {
				is_found |= piece_declaring(inspection->body, user, i) >= 0;
				keep_offset(inspection, user, i,
					    is_asserted(user, use, token_after(user, use + 1)) ||
						    is_asserted(source, at, at + 2));
			}
		}
	}
	if (!is_found)
		refuse(inspection, reason_at(inspection, source, at,
					     "it takes the offset of a member that macros name"));
}

static void keep_asserted_size(struct inspection *inspection, const struct source *source, int at)
{
	keep_size(inspection, reason_at(inspection, source, at, "an assertion rests on its size"));
}

static void check_offsetof(struct inspection *inspection, const struct source *source, int at)
{
	int close = token_at(source, at + 1)->partner,
	    comma = token_find_outer(source, at + 2, close, ",");
	enum kinship kinship = kinship_at(inspection, source, comma - 1);
	bool is_exact = is_asserted(source, at, close + 1);
	int start = statement_start(source, at), name = comma + 1;

	if (token_is(source, at + 2, TYPEOF_KEYWORDS))
		kinship = kinship_of_value(inspection, source, (struct phrase){ at + 3, comma });
	if (kinship == KIN_HOLDER && is_exact)
		keep_asserted_size(inspection, source, at);
	if (kinship == KIN_HOLDER && token_is(source, close - 2, "."))
		keep_offset(inspection, source, close - 1, is_exact);
	if (!comma || kinship != KIN_SELF)
		return;
	/* (char *)link - offsetof(struct item, link) finds the object in any order. */
	if (!is_exact && token_is(source, at - 1, "-") && token_is(source, close + 1, ") ;") &&
	    pointer_cast_at(source, start, &(struct phrase){ 0 }))
		return;
	if (piece_declaring(inspection->body, source, name) < 0)
		keep_offsets_through(inspection, source, name);
	keep_offset(inspection, source, name, is_exact);
}

/* CACHELINE_ASSERT_GROUP_MEMBER(struct sock, rx, sk_drops), or memset_after(p, 0, name) */
static void check_macro_call(struct inspection *inspection, const struct source *source, int at)
{
	bool is_ours = token_is(source, at, "memset_after memset_startat");

	for_each_item(argument, source, at + 1) is_ours |=
		kinship_at(inspection, source, argument.end - 1) == KIN_SELF;
	for_each_item(argument, source, at + 1)
	{
		if (is_ours && argument.end == argument.first + 1)
			keep_offset(inspection, source, argument.first,
				    token_has_part(source, at, ASSERTING));
	}
}

static void check_sizeof(struct inspection *inspection, const struct source *source, int at)
{
	const struct body *body = inspection->body;
	int end = sizeof_end(source, at);
	bool is_fixed = is_asserted(source, at, end);
	u32 last = body_field(body, body->fields->len - 1)->piece;

	if (!is_fixed && !token_is(source, end, "+ -") && !token_is(source, at - 1, "+"))
		return;
	enum kinship kinship = kinship_of_sizeof(inspection, source, at);

	if (kinship && is_fixed)
		keep_asserted_size(inspection, source, at);
	if (kinship != KIN_SELF || is_fixed)
		return;
	restraints_freeze(inspection->restraints, last, body->pieces->len - 1,
			  reason_at(inspection, source, at,
				    "%s stays last, as it may reach past the size",
				    body_piece_name(body, last)));
	/* memset(p, 0, sizeof(*p) - 2 * sizeof(int)) spares the last members. */
	if (token_is(source, end, "-") && !token_has_part(source, end + 1, "offsetof") &&
	    !(token_is(source, end + 1, "1") && body_field(body, body->fields->len - 1)->is_array))
		refuse(inspection, reason_at(inspection, source, at,
					     "a range of its bytes is counted back from its size"));
}

/* int *values = &p->first; values[2] = 0; */
static bool is_stepped(const struct source *source, int pointer)
{
	const char *name = token_text(source, pointer);
	int block = token_at(source, pointer)->parent;

	if (token_is(source, block, "("))
		block = token_at(source, block)->parent;
	for (int at = pointer + 1;
	     (at = token_find(source, at, token_at(source, block)->partner, name)); at++) {
		if ((token_is(source, at + 1, "[ ++ -- += -=") &&
		     !token_is(source, at - 1, ". ->")) ||
		    (token_is(source, at + 1, "+ -") && !token_is(source, at - 1, "* . ->")) ||
		    (token_is(source, at - 1, "++ --") && !token_is(source, at + 1, "->")))
			return true;
	}
	return false;
}

static bool is_unary(const struct source *source, int at)
{
	int open = token_at(source, at - 1)->partner;

	if (token_is(source, at - 1, ")"))
		return token_is(source, at - 2, "* long uintptr_t intptr_t size_t") && open;
	return token_is(source, at - 1, "return") ||
	       (token_at(source, at - 1)->kind == TOKEN_MARK && !token_is(source, at - 1, "]"));
}

static void check_address(struct inspection *inspection, const struct source *source, int name)
{
	const struct source *home = inspection->body->source;
	struct phrase whole = { path_start(source, name) - 1, name + 1 }, operand;
	int cast = 0;

	if (!token_is(source, whole.first, "&") || !is_unary(source, whole.first) ||
	    token_is(source, name + 1, ". -> [ (") ||
	    !body_field_named(inspection->body, source, name))
		return;
	for (;;) {
		if (token_is(source, whole.first - 1, ")") &&
		    token_at(source, whole.first - 1)->partner &&
		    !token_is(source, token_at(source, whole.first - 1)->partner - 1,
			      "if while for")) {
			whole.first = token_at(source, whole.first - 1)->partner;
			cast = pointer_cast_at(source, whole.first, &operand) ?: cast;
		} else if (token_is(source, whole.first - 1, "(") &&
			   token_is(source, whole.end, ")") &&
			   (!token_is_word(source, whole.first - 2) ||
			    token_is(source, whole.first - 2, "return"))) {
			whole = (struct phrase){ whole.first - 1, whole.end + 1 };
		} else {
			break;
		}
	}
	bool is_loaded = token_is(source, whole.first - 1, "*");
	bool steps =
		(!is_loaded && token_is(source, whole.end, "+")) ||
		token_is(source, whole.end, "[") ||
		(token_is(source, whole.first - 1, "=") && token_is_name(source, whole.first - 2) &&
		 is_stepped(source, whole.first - 2));
	bool bounds =
		!is_loaded &&
		(token_is(source, whole.end, "- < > <=") ||
		 token_is(source, whole.first - 1, "- < > <=") ||
		 (token_is(source, whole.first - 1, "=") &&
		  token_is(source, whole.first - 2, ">")) ||
		 (token_is(source, whole.first - 1, "!=") && is_stepped(source, whole.first - 2)));
	const struct source_field *field =
		steps || bounds || cast ? field_used_at(inspection, source, name) : NULL;

	if (!field)
		return;
	/* *(u64 *)&p->low reads two members at once. */
	steps |= cast && !token_is(source, cast, "void char") && !field->is_pointer &&
		 !token_find(home, field->first, field->end, token_text(source, cast));
	const char *reason =
		reason_at(inspection, source, name,
			  "the address of %s is used to reach other members", field->name);

	if (token_is(source, whole.end, "-") &&
	    token_at(source, whole.end + 1)->kind == TOKEN_NUMBER)
		restraints_freeze(inspection->restraints, 0, field->piece, reason);
	if (steps)
		restraints_freeze(inspection->restraints, field->piece,
				  inspection->restraints->count - 1, reason);
	else if (bounds || token_find(source, path_start(source, name), name, "0 NULL"))
		restraints_bar(inspection->restraints, field->piece, reason);
}

/* p->last - p->first, where arrays stand for their addresses. @name is before the minus. */
static void check_distance(struct inspection *inspection, const struct source *source, int name)
{
	int other = name + 2;

	if (token_is(source, other, "("))
		other = token_after(source, other);
	while (token_is(source, other + 1, ". ->"))
		other += 2;
	const struct source_field *ends[] = { field_used_at(inspection, source, name),
					      field_used_at(inspection, source, other) };

	if (!ends[0] || !ends[1] || !ends[0]->is_array || !ends[1]->is_array ||
	    ends[0] == ends[1] || token_is(source, other + 1, "["))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
		restraints_bar(inspection->restraints, ends[i]->piece,
			       reason_at(inspection, source, name,
					 "the address of %s is used to reach other members",
					 ends[i]->name));
}

void check_offsets(struct inspection *inspection, const struct source *source)
{
	for (int at = 1; at <= source->count && !inspection->refusal; at++) {
		if (!token_is_word(source, at))
			continue;
		if (token_is(source, at + 1, "-"))
			check_distance(inspection, source, at);
		if (token_is(source, at, "sizeof"))
			check_sizeof(inspection, source, at);
		else if (!token_is(source, at + 1, "("))
			check_address(inspection, source, at);
		else if (token_has_part(source, at, "offsetof offset_of struct_offset"))
			check_offsetof(inspection, source, at);
		else if (token_has_part(source, at, ASSERTING " memset_ offset"))
			check_macro_call(inspection, source, at);
	}
}
