// SPDX-License-Identifier: GPL-2.0-or-later
/* C++ constructs members in the order of their declarations, and destroys them in reverse. */
#include "util/patch/inspection.h"
#include "util/types/type_origin.h"

static struct construction *construction_of(const struct inspection *inspection,
					    const struct source_field *field)
{
	return &inspection->constructions[field - body_field(inspection->body, 0)];
}

/*
 * The names of standard types that only hold memory: containers of numbers, pointers, strings, or
 * other such containers. Those of a program's own class, or with its own allocator, run its code.
 */
#define INERT_NAME                                                                                 \
	"^(?<type>(const )?(std::(__\\w+::)?(?:mutex|(basic_string|basic_string_view|char_traits|" \
	"atomic|vector|array|deque|list|forward_list|(unordered_)?(multi)?(map|set)|pair|tuple|"   \
	"optional|bitset|allocator|less|greater|hash|equal_to)<(?&argument)(, (?&argument))* ?>))" \
	"( const)?)$(?(DEFINE)(?<angles><([^<>]|(?&angles))*+>)(?<argument>(?&type)|\\d+[UL]*|"    \
	"([\\w: ]|(?&angles))++\\*+( ?const)?|"                                                    \
	"( ?\\b(const|(un)?signed|char|wchar_t|short|long|int|float|double|bool)\\b)+))"

/* Whether @value has no effects, nor a macro that could hide some. */
static bool is_quiet(const struct inspection *inspection, const struct source *source,
		     struct phrase value)
{
	for (int at = value.first; at < value.end; at++) {
		const GArray *macros = macros_at(inspection, source, at);

		for_each_macro(macro, macros)
		{
			for (int i = macro->body; i < macro->end; i++) {
				if (token_is_name(macro->source, i))
					return false;
			}
		}
	}
	return !phrase_has_effects(source, value);
}

/* point(int x, int y) : x(x), y(y) {}, from the bracket at @open up to @end. */
static bool only_stores(const struct inspection *inspection, const struct source *source, int open,
			int end)
{
	end -= token_is(source, end - 1, ";");
	for_each_item(parameter, source, open)
	{
		int equals = token_find_outer(source, parameter.first, parameter.end, "=");

		if (equals &&
		    !is_quiet(inspection, source, (struct phrase){ equals + 1, parameter.end }))
			return false;
	}
	for (int at = token_after(source, open); at < end; at = token_after(source, at)) {
		struct phrase inside = { at + 1, token_at(source, at)->partner };

		if (token_is(source, at, "( {") && inside.end != end - 1 &&
		    !is_quiet(inspection, source, inside))
			return false;
	}
	return token_is(source, end - 1, "default delete") || token_is(source, end - 2, "{");
}

/* Whether the constructor with the parameters at @open cannot be called without arguments. */
static bool needs_arguments(const struct source *source, int open)
{
	int close = token_at(source, open)->partner;

	return close > open + 1 && !token_is(source, close - 1, "void") &&
	       !token_find(source, open, close, "= . ...");
}

/*
 * Debug info does not tell whether a constructor or an initialiser does anything; the source does.
 * *@by_default says that the object gets no arguments, and stays so if its members get none either.
 */
static bool has_quiet_source(const struct inspection *inspection, struct type *type,
			     bool *by_default)
{
	bool gets_arguments = !*by_default;
	int line;
	g_autofree char *name = type_source_name(type) ? type_source_path(type, &line) : NULL;
	g_autofree char *path = name ? source_tree_locate(name) : NULL;
	g_autoptr(source_t) source = path ? source_read(path, NULL) : NULL;
	g_autoptr(body_t) body =
		source ? body_match(inspection->tree, source, line, type, NULL) : NULL;

	for (u32 i = 0; body && i < body->fields->len; i++) {
		const struct source_field *field = body_field(body, i);

		if (!field->member || !field->name ||
		    !is_quiet(inspection, source,
			      (struct phrase){ field->value + 1, field->value_end }))
			return false;
		*by_default &= field->value == field->value_end;
	}
	for (u32 i = 0; body && i < body->pieces->len; i++) {
		const struct source_piece *piece = body_piece(body, i);

		for (int at = piece->first; at < piece->end; at = token_after(source, at)) {
			if (piece->barrier)
				return false;
			if (!token_is(source, at, type_source_name(type)) ||
			    !token_is(source, at + 1, "(") ||
			    (!gets_arguments && needs_arguments(source, at + 1) &&
			     !piece->is_conditional))
				continue;
			if (piece->is_conditional ||
			    !only_stores(inspection, source, at + 1, piece->end))
				return false;
			/* Its list may give arguments to a member, or to another constructor. */
			if (!gets_arguments && token_find_outer(source, at, piece->end, ":")) {
				*by_default = false;
				return has_quiet_source(inspection, type, by_default);
			}
		}
	}
	return body;
}

/* Whether making and destroying one does nothing that other code can see. */
static bool is_inert(const struct inspection *inspection, struct type *type, int depth,
		     bool by_default)
{
	size_t count;

	type = type_complete(type_element(type));
	if (!type_is_record(type))
		return true;
	if (g_regex_match_simple("^std::(__\\w+::)?atomic<|^std::(__\\w+::)?basic_string_view<",
				 type_name(type), G_REGEX_RAW, 0) ||
	    g_regex_match_simple(INERT_NAME, type_name(type), G_REGEX_RAW, 0))
		return true;
	const struct member *members = type_members(type, &count);
	const char *file;
	int line;

	if (type->is_nontrivial || depth == TYPE_MAX_DEPTH || !type_location(type, &file, &line) ||
	    strstr(file, "/c++/") ||
	    !(is_system_path(file) || has_quiet_source(inspection, type, &by_default)))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!is_inert(inspection, members[i].type, depth + 1,
			      by_default && !is_system_path(file)))
			return false;
	}
	return true;
}

/* union { long number; char *text; }, with no initialisers or methods. */
static bool is_plain_unnamed(const struct inspection *inspection, const struct source_field *field)
{
	const struct source *source = inspection->body->source;
	struct type *type = type_element(field->member->type);
	int brace = field->first + 1;
	size_t count;

	if (!token_is(source, field->first, RECORD_KEYWORDS) || !token_is(source, brace, "{") ||
	    !type_is_record(type) ||
	    token_find(source, brace + 1, token_at(source, brace)->partner, "= ( {"))
		return false;
	const struct member *members = type_members(type, &count);

	for (size_t i = 0; i < count; i++) {
		if (!is_inert(inspection, members[i].type, 1, false))
			return false;
	}
	return true;
}

static bool field_is_inert(const struct inspection *inspection, const struct source_field *field)
{
	const struct source *source = inspection->body->source;

	if (field->member)
		return is_plain_unnamed(inspection, field) ||
		       is_inert(inspection, field->member->type, 0,
				!construction_of(inspection, field)->has_arguments);
	return field->is_pointer ||
	       token_find_outer(source, field->first, field->end, ARITHMETIC_KEYWORDS);
}

static bool is_method(const struct body *body, const struct source *source, int at)
{
	for (u32 i = 0; i < body->pieces->len; i++) {
		const struct source_piece *piece = body_piece(body, i);
		int name = token_find_outer(body->source, piece->first, piece->end,
					    token_text(source, at));

		if (name && token_is(body->source, name + 1, "( <") &&
		    !token_find_outer(body->source, piece->first, name, "static"))
			return true;
	}
	return false;
}

static bool is_number(const struct source_field *field)
{
	struct type *type = field->member ? type_strip(field->member->type) : NULL;

	return type &&
	       (type->kind == TYPE_INTEGER || type->kind == TYPE_FLOAT || type->kind == TYPE_ENUM);
}

/* One initialiser of @field. @parameters is the constructor's bracket, or 0. */
struct initialising {
	struct inspection *inspection;
	const struct source_field *field;
	const struct source *source;
	int at, parameters;
};

static bool is_parameter(const struct initialising *site, const struct source *source, int at)
{
	const struct source *home = site->source;
	int name = token_find(home, site->parameters, token_at(home, site->parameters)->partner,
			      token_text(source, at));

	return name && token_is(home, name + 1, ", ) =") && !token_is(home, name - 1, "( , =");
}

static void read_value(const struct initialising *site, const struct source *source,
		       struct phrase value, int depth)
{
	struct inspection *inspection = site->inspection;
	const struct source_field *field = site->field;
	const char *name = field->name ?: "a member";
	struct construction *construction = construction_of(inspection, field);

	construction->has_arguments |= value.first < value.end;
	if (phrase_has_effects(source, value))
		construction->effects = construction->effects
						?: reason_at(inspection, site->source, site->at,
							     "initialising %s", name);
	if (phrase_has_variables(source, value))
		construction->variables = name;
	for (int at = value.first; at < value.end; at++) {
		const struct source_field *used = body_field_holding(inspection->body, source, at);
		const GArray *macros = macros_at(inspection, source, at);

		if (token_is(source, at - 1, ". ->") || (used == field && !field->name) ||
		    (token_is_word(source, at) && is_parameter(site, source, at)))
			continue;
		if (used && is_number(used) && !token_is(source, at - 1, "&"))
			restraints_keep_order(inspection->restraints, field->piece, used->piece,
					      reason_at(inspection, site->source, site->at,
							"%s is initialised from %s", name,
							used->name));
		/* A pointer, an object or a method can lead to any other member. */
		else if (used || token_is(source, at, "this") ||
			 (macros->len && depth == MAX_MACRO_DEPTH) ||
			 (token_is_name(source, at) && is_method(inspection->body, source, at)) ||
			 (token_is(source, at, "[") && token_is(source, at + 1, "& =")))
			restraints_bar(
				inspection->restraints, field->piece,
				reason_at(inspection, site->source, site->at,
					  "%s is initialised with %s, which may lead to any member",
					  name, token_text(source, at)));
		for_each_macro(macro, macros)
		{
			if (depth < MAX_MACRO_DEPTH &&
			    !token_is(macro->source, macro->body, token_text(source, at)))
				read_value(site, macro->source,
					   (struct phrase){ macro->body, macro->end }, depth + 1);
		}
	}
}

/* The brace of the body that follows the list at @colon, or 0 if that is no constructor's list. */
static int end_of_list(const struct source *source, int colon)
{
	for (int at = colon + 1; at <= source->count && !token_is(source, at, "; ) }");
	     at = token_after_angles(source, token_after(source, at))) {
		if (token_is(source, at, "{") && !token_is_word(source, at - 1) &&
		    !token_is(source, at - 1, ">"))
			return at;
	}
	return 0;
}

static bool has_comment(const struct source *source, int from, int end)
{
	for (int at = from; at < end; at++) {
		u32 start = token_at(source, at)->end;

		if (memchr(source->text + start, '/', token_at(source, at + 1)->start - start))
			return true;
	}
	return false;
}

/*
 * The value at @site, in the list from @colon up to @end. std::move(name) or std::move(other.name)
 * has no effect that matters if nothing else there can see what it empties.
 */
static struct phrase without_move(const struct initialising *site, int colon, int end)
{
	const struct source *source = site->source;
	struct phrase value = { site->at + 2, token_at(source, site->at + 1)->partner };
	int open = value.first + 3, name = open + 1, close = value.end - 1;
	bool is_part = close == name + 3 && token_is(source, name + 1, ".");

	if (!token_is(source, value.first, "std") || !token_is(source, open - 1, "move") ||
	    token_at(source, open)->partner != close || !(is_part || close == name + 1) ||
	    !is_parameter(site, source, name))
		return value;
	for (int at = colon; (at = token_find(source, at, end, token_text(source, name))); at++) {
		if (at != name && token_at(source, at)->parent != token_at(source, colon)->parent &&
		    !(is_part && token_is(source, at + 1, ".") && !token_is(source, at + 3, "(") &&
		      !token_is(source, at + 2, token_text(source, name + 2))))
			return value;
	}
	return (struct phrase){ name, close };
}

static void check_list(struct inspection *inspection, struct source *source, int parameters,
		       int colon)
{
	g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(struct listed_field));
	int end = end_of_list(source, colon);
	bool can_mend = !inspection->has_namesake && !token_directive(source, colon) &&
			path_below(inspection->top, source->path) != source->path &&
			!token_find(source, colon, end, "#") && !has_comment(source, colon, end);

	for (int at = colon + 1; at < end;
	     at = token_after_angles(source, token_after(source, at))) {
		const struct source_field *field = body_field_holding(inspection->body, source, at);
		struct listed_field entry = { field, { at, token_after(source, at + 1) } };
		struct initialising site = { inspection, field, source, at, parameters };

		if (!token_is(source, at + 1, "( {") || !token_is_name(source, at))
			continue;
		/* A macro, or a member that one declares. Bases come before all members. */
		if (!field && (listed->len || macros_at(inspection, source, at)->len))
			refuse(inspection,
			       reason_at(inspection, source, at,
					 "what a constructor does with %s cannot be followed",
					 token_text(source, at)));
		if (!field)
			continue;
		read_value(&site, source, without_move(&site, colon, end), 0);
		g_array_append_val(listed, entry);
	}
	if (can_mend)
		add_mend(inspection, source, true, listed);
	for (guint i = 1; !can_mend && i < listed->len; i++) {
		const struct listed_field *entry = &g_array_index(listed, struct listed_field, i);

		restraints_keep_order(
			inspection->restraints, entry[-1].field->piece, entry->field->piece,
			reason_at(inspection, source, entry->phrase.first,
				  "a constructor lists %s before %s, and cannot be mended",
				  token_text(source, entry[-1].phrase.first),
				  token_text(source, entry->phrase.first)));
	}
}

static void check_comparison(struct inspection *inspection, const struct source *source, int at)
{
	int end = token_find_outer(source, at, source->count + 1, "; {");
	bool is_ours = is_the_definition(inspection, source, token_at(source, at)->parent);

	for (int i = at; i < end; i++)
		is_ours |= kinship_at(inspection, source, i) == KIN_SELF;
	if (!is_ours || !token_is(source, end - 1, "default"))
		return;
	if (token_is(source, at + 1, "=="))
		keep_size(inspection,
			  reason_at(inspection, source, at,
				    "its default operator== would compare padding too"));
	else
		refuse(inspection,
		       reason_at(inspection, source, at,
				 "its default operator<=> compares the members in their order"));
}

void check_constructors(struct inspection *inspection, struct source *source)
{
	for (int at = 1; at <= source->count; at++) {
		if (token_is(source, at, "operator") &&
		    (token_is(source, at + 1, "==") ||
		     (token_is(source, at + 1, "<=") && token_is(source, at + 2, ">"))))
			check_comparison(inspection, source, at);
		if (!token_is(source, at + 1, "(") ||
		    kinship_at(inspection, source, at) != KIN_SELF ||
		    token_is(source, at - 1, "? case"))
			continue;
		int colon = token_find_outer(source, at + 1, source->count + 1, ": ; { } ) , ? =");

		if (token_is(source, colon, ":"))
			check_list(inspection, source, at + 1, colon);
	}
}

static void keep_order_of_effects(struct inspection *inspection, const struct source_field *field)
{
	const struct body *body = inspection->body;
	const char *effects = construction_of(inspection, field)->effects;

	for (u32 i = 0; effects && i < body->fields->len; i++) {
		const struct source_field *other = body_field(body, i);
		const struct construction *construction = construction_of(inspection, other);
		g_autofree char *reason =
			g_strdup_printf("%s may have effects, so it keeps its order with %s",
					effects, body_piece_name(body, other->piece));

		if (construction->effects || construction->variables)
			restraints_keep_order(inspection->restraints, field->piece, other->piece,
					      g_intern_string(reason));
	}
}

/* Its constructor may read variables, even if it changes none. */
static bool has_own_class(const struct source_field *field)
{
	struct type *type = field->member ? type_complete(type_element(field->member->type)) : NULL;
	const char *file;
	int line;

	return type && type_is_record(type) && !g_str_has_prefix(type_name(type), "std::") &&
	       !(type_location(type, &file, &line) && is_system_path(file));
}

/* Whether destroying it may run any code. Of a class that is only declared, nothing is known. */
static bool has_destructor(const struct source_field *field)
{
	struct type *type = field->member ? type_complete(type_element(field->member->type)) : NULL;
	size_t count = 0;

	if (!type || !type_is_record(type))
		return !type && !field->is_pointer;
	type_members(type, &count);
	return type->is_nontrivial || !count;
}

/* A thread that is joined by its destructor may use the queue before it until then. */
static void keep_alive_for(struct inspection *inspection, const struct source_field *user)
{
	const struct body *body = inspection->body;

	for (const struct source_field *field = body_field(body, 0); field < user; field++) {
		if (has_destructor(field))
			restraints_keep_order(
				inspection->restraints, field->piece, user->piece,
				reason_at(inspection, body->source, user->first,
					  "destroying %s may use %s, which must outlive it",
					  body_piece_name(body, user->piece),
					  body_piece_name(body, field->piece)));
	}
}

void check_construction(struct inspection *inspection)
{
	const struct body *body = inspection->body;
	const struct source *source = body->source;

	for (u32 i = 0; i < body->fields->len; i++) {
		const struct source_field *field = body_field(body, i);
		struct initialising site = { inspection, field, source, field->first };
		struct construction *construction = construction_of(inspection, field);
		struct phrase value = { field->value + 1, field->value_end };

		/* Those within an anonymous struct or union. */
		if (!field->name && token_find(source, field->first, field->end, "="))
			value = (struct phrase){
				token_find(source, field->first, field->end, "=") + 1, field->end
			};
		read_value(&site, source, value, 0);
		if (!field_is_inert(inspection, field)) {
			construction->effects = reason_at(inspection, source, field->first,
							  "constructing or destroying %s",
							  body_piece_name(body, field->piece));
			construction->is_active = true;
		} else if (has_own_class(field)) {
			construction->variables = body_piece_name(body, field->piece);
		}
	}
	for (u32 i = 0; i < body->fields->len; i++)
		keep_order_of_effects(inspection, body_field(body, i));
	for (u32 i = 0; i < body->fields->len; i++) {
		if (inspection->constructions[i].is_active && has_destructor(body_field(body, i)))
			keep_alive_for(inspection, body_field(body, i));
	}
}
