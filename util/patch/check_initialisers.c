// SPDX-License-Identifier: GPL-2.0-or-later
/* Initialisers that give values by position. In C, they can be mended by naming the members. */
#include "util/patch/inspection.h"

#define BY_POSITION "an initialiser gives values by position"

/* An initialiser, or a part of one, that is being read. */
struct reading {
	struct inspection *inspection;
	struct source *source;
	enum kinship kinship; /* of what it initialises */
	u32 dimensions;
	int depth; /* of macros; what is in one may serve other types too, and is never changed */
};

static void check_value(struct reading reading, struct phrase value);
static void check_items(struct reading reading, int from, int end);

void keep_first_fields(struct inspection *inspection, u32 count, const char *reason)
{
	const struct body *body = inspection->body;
	u32 last = 0;

	/* A field that some builds lack, or an unnamed bit-field, may take no value. */
	for (; last + 1 < body->fields->len; last++) {
		const struct source_field *field = body_field(body, last);

		if (field->member && !field->is_conditional && !--count)
			break;
	}
	restraints_freeze(inspection->restraints, 0, body_field(body, last)->piece, reason);
}

static void give_up(const struct reading *reading, int at, const char *why)
{
	refuse(reading->inspection, reason_at(reading->inspection, reading->source, at, "%s", why));
}

/* Whether the macro at @at may expand to several values, or to a designator. */
static bool is_list_macro(const struct inspection *inspection, const struct source *source, int at,
			  int depth)
{
	const GArray *macros = macros_at(inspection, source, at);

	if (token_is(source, at, "__VA_ARGS__"))
		return true;
	for_each_macro(macro, macros)
	{
		if (depth == MAX_MACRO_DEPTH || macro->body == macro->end ||
		    token_is(macro->source, macro->body, ". [") ||
		    token_find_outer(macro->source, macro->body, macro->end, ","))
			return true;
		for (int i = macro->body; i < macro->end; i = token_after(macro->source, i)) {
			if (!token_is(macro->source, i, token_text(source, at)) &&
			    is_list_macro(inspection, macro->source, i, depth + 1))
				return true;
		}
	}
	return false;
}

static bool has_list_macro(const struct reading *reading, struct phrase item)
{
	for (int at = item.first; at < item.end; at = token_after(reading->source, at)) {
		if (is_list_macro(reading->inspection, reading->source, at, 0))
			return true;
	}
	return false;
}

/* Read what the macro at @at expands to, as a whole value or as items of a list. */
static void follow_macro(struct reading reading, int at, bool is_value)
{
	const GArray *macros = macros_at(reading.inspection, reading.source, at);
	const char *name = token_text(reading.source, at);

	if (macros->len && reading.depth++ == MAX_MACRO_DEPTH) {
		give_up(&reading, at, "the macros of an initialiser nest too deeply to follow");
		return;
	}
	if (macros->len && token_is(reading.source, at + 1, "(")) {
		for_each_item(argument, reading.source, at + 1)
		{
			if (token_is(reading.source, argument.first, "{ ="))
				check_value(reading, argument);
		}
	}
	for_each_macro(macro, macros)
	{
		reading.source = macro->source;
		if (token_is(macro->source, macro->body, name) || reading.inspection->refusal)
			continue;
		if (is_value)
			check_value(reading, (struct phrase){ macro->body, macro->end });
		else
			check_items(reading, macro->body, macro->end);
	}
}

/* Take .a.b[1] = from the front of *@item, and return its last member's name, or 0. */
static int take_designators(const struct source *source, struct phrase *item, u32 *count)
{
	int at = item->first, name = 0;

	*count = 0;
	if (token_is_word(source, at) && token_is(source, at + 1, ":")) {
		item->first += 2;
		*count = 1;
		return at;
	}
	for (; at < item->end && token_is(source, at, ". ["); ++*count) {
		name = token_is(source, at, ".") ? at + 1 : name;
		at = token_is(source, at, ".") ? at + 2 : token_after(source, at);
	}
	item->first = at + (*count && token_is(source, at, "="));
	return name;
}

static bool is_zero(const struct source *source, struct phrase item)
{
	return item.end == item.first + 1 && token_is(source, item.first, "0 NULL nullptr false");
}

/* GCC evaluates { .a = next(), .b = next() } in the order of the members. */
static void keep_order_of_effects(const struct reading *reading, const GArray *listed)
{
	const struct listed_field *all = (const struct listed_field *)listed->data;

	for (guint i = 0; i < listed->len; i++) {
		for (guint j = 0;
		     j < listed->len && phrase_has_effects(reading->source, all[i].phrase); j++) {
			if (i != j && phrase_has_variables(reading->source, all[j].phrase))
				restraints_keep_order(
					reading->inspection->restraints, all[i].field->piece,
					all[j].field->piece,
					reason_at(
						reading->inspection, reading->source,
						all[i].phrase.first,
						"the value for %s has effects that the one for %s may see",
						all[i].field->name ?: "a member",
						all[j].field->name ?: "another"));
		}
	}
}

/* Whether the value at @at is for all of @field, and not for its first part with braces left out.
 */
static bool can_be_named(const struct reading *reading, const struct source_field *field, int at)
{
	const struct body *body = reading->inspection->body;

	if (!field->name || !field->member || field->is_conditional ||
	    body_piece(body, field->piece)->barrier)
		return false;
	struct type *type = type_strip(field->member->type);

	if (type->kind == TYPE_ARRAY && token_at(reading->source, at)->kind == TOKEN_LITERAL)
		return reading->source->text[token_at(reading->source, at)->start] == '"' &&
		       type_strip(type_target(type))->kind == TYPE_INTEGER;
	return token_is(reading->source, at, "{") ||
	       (type->kind != TYPE_ARRAY && !type_is_record(type));
}

static bool may_change(const struct reading *reading, int at)
{
	const struct inspection *inspection = reading->inspection;

	return !reading->depth && !token_directive(reading->source, at) &&
	       !inspection->has_namesake && !is_cxx_source(inspection, reading->source) &&
	       (!inspection->is_seen_by_cxx || g_str_has_suffix(reading->source->path, ".c")) &&
	       path_below(inspection->top, reading->source->path) != reading->source->path;
}

static void check_own_items(struct reading reading, int from, int end)
{
	struct inspection *inspection = reading.inspection;
	const struct body *body = inspection->body;
	const struct source *source = reading.source;
	g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(struct listed_field));
	g_autoptr(GArray) unnamed = g_array_new(FALSE, FALSE, sizeof(struct listed_field));
	/* A macro's items may come anywhere in a list. */
	bool knows_place = token_is(source, from - 1, "{") && !token_find(source, from, end, "#");
	bool can_mend = may_change(&reading, from);
	u32 next = 0, reach = 0, designators;

	for (struct phrase item = { 0 }; list_next(source, from, end, &item);) {
		struct listed_field entry = { NULL, item };
		int name = take_designators(source, &entry.phrase, &designators);

		if (designators) {
			entry.field =
				body_field_named(body, source, item.first + (name != item.first));
			next = entry.field ? entry.field - body_field(body, 0) + 1 : 0;
			knows_place &= entry.field && designators == 1 &&
				       !has_list_macro(&reading, entry.phrase);
		} else if (has_list_macro(&reading, item) &&
			   !token_is(source, item.first, "__VA_ARGS__") &&
			   is_list_macro(inspection, source, item.first, 0)) {
			follow_macro(reading, item.first, false);
			knows_place = false;
		} else if (!knows_place || has_list_macro(&reading, item)) {
			give_up(&reading, item.first, BY_POSITION ", through macros or directives");
			return;
		} else {
			entry.field = next < body->fields->len ? body_field(body, next) : NULL;
			can_mend &= entry.field && can_be_named(&reading, entry.field, item.first);
			next++;
			reach = MAX(reach, next);
			g_array_append_val(unnamed, entry);
		}
		if (entry.field)
			g_array_append_val(listed, entry);
	}
	keep_order_of_effects(&reading, listed);
	/* The first member never moves. */
	if (reach > 1 && can_mend)
		add_mend(inspection, reading.source, false, unnamed);
	else if (reach > 1)
		keep_first_fields(
			inspection, reach,
			reason_at(inspection, source, from,
				  BY_POSITION ", up to %s, and cannot be mended",
				  body_piece_name(
					  body, body_field(body, MIN(reach, body->fields->len) - 1)
							->piece)));
}

/* Whether the token at @at is a brace, or a macro that starts with one. */
static bool opens_braces(const struct inspection *inspection, const struct source *source, int at)
{
	const GArray *macros = macros_at(inspection, source, at);
	const struct macro *macro = macros->len ? &g_array_index(macros, struct macro, 0) : NULL;

	return token_is(source, at, "{") || (macro && token_is(macro->source, macro->body, "{"));
}

/* The items of an array, or of a struct that holds one. */
static void check_outer_items(struct reading reading, int from, int end)
{
	struct inspection *inspection = reading.inspection;
	const struct source *source = reading.source;
	g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(struct listed_field));

	for (struct phrase item = { 0 }; list_next(source, from, end, &item);) {
		struct listed_field entry = { NULL, item };
		struct reading inner = reading;
		u32 designators;
		int name = take_designators(source, &entry.phrase, &designators),
		    first = entry.phrase.first;

		inner.dimensions -= MIN(inner.dimensions, MAX(designators, 1));
		entry.field = body_field_named(inspection->body, source, name);
		if (entry.field)
			g_array_append_val(listed, entry);
		if (name) {
			inner.kinship = KIN_HOLDER;
			if (kinship_in(inspection->holding_fields, source, name))
				check_value(inner, entry.phrase);
		} else if (is_list_macro(inspection, source, first, 0) &&
			   !token_is(source, first, "__VA_ARGS__")) {
			follow_macro(reading, first, false);
		} else if (opens_braces(inspection, source, first)) {
			check_value(inner, entry.phrase);
		} else if (!is_zero(source, entry.phrase) &&
			   !(token_is(source, first, "(") &&
			     token_is(source, token_after(source, first), "{")) &&
			   !(reading.kinship == KIN_SELF &&
			     kinship_of_value(inspection, source, entry.phrase) == KIN_SELF &&
			     entry.phrase.end == first + 1)) {
			give_up(&reading, first,
				reading.kinship == KIN_SELF
					? BY_POSITION ", without braces around each element"
					: BY_POSITION " to something that holds one");
		}
	}
	keep_order_of_effects(&reading, listed);
}

static void check_items(struct reading reading, int from, int end)
{
	for (int at = from; at < end; at++) {
		if (token_is_directive(reading.source, at) &&
		    token_is(reading.source, at + 1, "include embed"))
			give_up(&reading, at, "an initialiser takes its values from another file");
	}
	if (reading.kinship == KIN_SELF && !reading.dimensions)
		check_own_items(reading, from, end);
	else
		check_outer_items(reading, from, end);
}

static void check_value(struct reading reading, struct phrase value)
{
	const struct source *source = reading.source;
	int at = value.first + token_is(source, value.first, "="), nesting = 0;

	for (int parent = at; parent; parent = token_at(source, parent)->parent)
		nesting++;
	if (nesting > TYPE_MAX_DEPTH) {
		give_up(&reading, at, "an initialiser nests too deeply to follow");
	} else if (token_is_directive(source, at)) {
		/* Each branch of an #if may have a value of its own. */
		for (; at < value.end; at = token_after(source, at)) {
			if (!token_is_directive(source, at) && !token_is(source, at, "="))
				check_value(reading,
					    (struct phrase){ at, token_after(source, at) });
		}
	} else if (token_is(source, at, "{") && !token_at(source, at)->partner) {
		give_up(&reading, at, "the braces of an initialiser do not match");
	} else if (token_is(source, at, "{")) {
		struct phrase rest = { token_after(source, at), value.end };

		check_items(reading, at + 1, token_at(source, at)->partner);
		if (rest.first < rest.end && token_is_directive(source, rest.first))
			check_value(reading, rest);
	} else {
		follow_macro(reading, at, true);
	}
}

static void check_type(struct reading reading, int type);

/* NEW(struct point, 1, 2), where NEW(type, ...) has (type){ __VA_ARGS__ } in it. */
static void check_macro_argument(struct reading reading, int type, int open)
{
	const GArray *macros = macros_at(reading.inspection, reading.source, open - 1);
	u32 place = 0;

	for_each_item(argument, reading.source, open) place += argument.end <= type;
	if (reading.depth++ == MAX_MACRO_DEPTH / 2)
		return;
	for_each_macro(macro, macros)
	{
		u32 index = 0;

		reading.source = macro->source;
		for_each_item(parameter, macro->source, macro->parameters)
		{
			const char *name = token_text(macro->source, parameter.first);

			for (int at = macro->body;
			     index == place &&
			     (at = token_find(macro->source, at, macro->end, name));
			     at++)
				check_type(reading, at);
			index++;
		}
	}
}

/* What follows the brackets around a type: (struct point){ 1, 2 }, or PER_CPU(struct point, p) = */
static void check_bracket(struct reading reading, int type, int open)
{
	const struct source *source = reading.source;
	int after = token_after(source, open);
	bool is_argument = token_is_name(source, open - 1) && !token_is(source, open - 2, "define");

	if (is_argument)
		check_macro_argument(reading, type, open);
	while (is_argument && (token_is_annotation(source, after) || token_is(source, after, "[")))
		after = token_after(source, after + token_is(source, after + 1, "("));
	if (is_argument && token_is(source, after, "=")) {
		reading.kinship = KIN_HOLDER;
		check_value(reading, (struct phrase){ after + 1, token_after(source, after + 1) });
	} else if (!is_argument && !token_is(source, open - 1, "if while for switch ]") &&
		   !token_find_outer(source, after + 1, token_at(source, after)->partner, ";") &&
		   (token_is(source, after, "{") || token_is_name(source, after))) {
		check_value(reading, (struct phrase){ after, token_after(source, after) });
	}
}

/* The values in DECLARE(origin) = { 1, 2 } and DEFINE(origin, { 1, 2 }), wherever they are. */
static void check_macro_uses(struct reading reading, const char *macro)
{
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);

	source_tree_find(reading.inspection->tree, macro, NULL, found);
	g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(found), (GCompareFunc)strcmp);

	reading.kinship = KIN_HOLDER;
	reading.depth++;
	for (const GList *path = paths; path; path = path->next) {
		g_autoptr(source_t) user = source_read(path->data, NULL);

		reading.source = user;
		for (int at = 1; user && (at = token_find(user, at, user->count, macro)); at++) {
			int after = token_after(user, at + token_is(user, at + 1, "("));

			if (token_is(user, after, "="))
				check_value(reading,
					    (struct phrase){ after, token_after(user, after + 1) });
			for (int i = at + 2; i < after; i = token_after(user, i)) {
				if (token_is(user, i, "{"))
					check_value(reading,
						    (struct phrase){ i, token_after(user, i) });
			}
		}
	}
}

/* A value that a macro supplies, or that the user of the macro around the declarator does. */
static void check_hidden_value(struct reading reading, const struct declarator *declarator)
{
	const struct source *source = reading.source;
	int directive = token_at(source, declarator->name)->parent, value = declarator->value + 1;

	/* EXTERN struct point origin INIT(= { 1, 2 }); */
	for (int at = declarator->name + 1; !declarator->value && at < declarator->end;
	     at = token_after(source, at))
		follow_macro(reading, at, true);
	if (!token_is_directive(source, directive) || !token_is(source, directive + 1, "define"))
		return;
	if (declarator->value
		    ? token_is(source, value, "__VA_ARGS__") ||
			      (token_is_name(source, value) &&
			       token_find(source, directive + 3, token_after(source, directive + 3),
					  token_text(source, value)))
		    : declarator->end == token_at(source, directive)->partner)
		check_macro_uses(reading, token_text(source, directive + 2));
}

static void check_type(struct reading reading, int type)
{
	const struct source *source = reading.source;
	int parent = token_at(source, type)->parent;

	for_each_declarator(declarator, source, type)
	{
		int value = declarator.value + token_is(source, declarator.value, "=");

		reading.dimensions = declarator.dimensions;
		if (declarator.is_pointer || token_is(source, declarator.value, "("))
			continue;
		if (declarator.value &&
		    !token_find_outer(source, value + 1, token_at(source, value)->partner, ";"))
			check_value(reading, (struct phrase){ value, declarator.end });
		else if (!declarator.name && token_is(source, parent, "("))
			check_bracket(reading, type, parent);
		if (declarator.name)
			check_hidden_value(reading, &declarator);
	}
}

/* struct { struct point corner; } box = { { 1, 2 } }; */
static void check_unnamed_holders(struct reading reading, int type)
{
	const struct source *source = reading.source;
	struct declarator declarator = { 0 };
	int tag;

	declarator_next(source, type, &declarator);
	reading.kinship = KIN_HOLDER;
	for (int brace = token_at(source, type)->parent;
	     !declarator.is_pointer && record_keyword_of(source, brace, &tag) && !tag;
	     brace = token_at(source, brace)->parent)
		check_type(reading, token_at(source, brace)->partner);
}

void check_initialisers(struct inspection *inspection, struct source *source)
{
	bool is_aggregate = !inspection->body->has_constructor && !inspection->body->has_virtual;

	for (int at = 1; at <= source->count && is_aggregate; at++) {
		struct reading reading = { inspection, source, kinship_at(inspection, source, at) };

		if (reading.kinship == KIN_SELF || reading.kinship == KIN_HOLDER) {
			check_type(reading, at);
			check_unnamed_holders(reading, at);
		} else if (token_is(source, at, TYPEOF_KEYWORDS) && token_is(source, at + 1, "(")) {
			int close = token_at(source, at + 1)->partner;

			reading.kinship =
				kinship_at(inspection, source, close - 1)
					?: kinship_of_value(inspection, source,
							    (struct phrase){ at + 2, close });
			reading.depth = 1;
			if (close && reading.kinship)
				check_type(reading, close);
		}
	}
}
