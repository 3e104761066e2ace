// SPDX-License-Identifier: GPL-2.0-or-later
/* What the definition itself says about its order. */
#include "util/patch/inspection.h"

#define LINE_ALIGNMENT 32

/* As in "must be first", "fields below are zeroed" and "2nd cache line". */
#define PLACE_COMMENT                                                                                      \
	"\\b(must|should|has to|have to|needs? to|keep|leave)\\b[^.;]{0,40}"                               \
	"\\b(first|last|before|after|follow|precede|together|adjacent|next to|contiguous|"                 \
	"at the (end|start|beginning|top)|offset|order|same position)\\b|"                                 \
	"\\b(fields?|members?|everything|anything|elements|entries)\\b[^.;]{0,30}"                         \
	"\\b(below|above|after|before|beyond|past)\\b|"                                                    \
	"\\b(from|up to|below|above) (here\\b|this( (point|member|field|line|one?|down)|\\W*([.,;:]|$)))|" \
	"cache[ -]?lines?\\b|false[ -]sharing|\\b(do not|don't|never) (move|add)|read[ -]mostly"
/* As in "do not reorder", "on-disk format" and "must match struct other". */
#define LAYOUT_COMMENT                                                                               \
	"\\b(do not|don't|never|must not|cannot)\\b[^.;]{0,30}\\b(re-?order|rearrang|order|layout)|" \
	"\\b(order|ordering|layout)\\b[^.;]{0,40}\\b(matters?|important|significant|fixed|must)\\b|" \
	"\\b(must|has to|needs to) (match|mirror|agree)|\\bin sync with\\b|(?-i:\\bABI\\b)|"         \
	"binary compat|\\bon[ -]disk\\b|\\b(file|wire|disk) format\\b|\\bon the wire\\b"

static const char *reason_of(const struct inspection *inspection, u32 piece, const char *clause)
{
	const struct body *body = inspection->body;

	return reason_at(inspection, body->source, body_piece(body, piece)->first,
			 "%s stays, as %s", body_piece_name(body, piece), clause);
}

/* The brace that ends the enum or the method's body that starts at @at, or else @at. */
static int end_of_aside(const struct source *source, int at, int end)
{
	int brace = token_is(source, at, "enum") ? token_find_outer(source, at, end, "{ ; ( ,")
		    : token_is(source, at - 1, ") const noexcept override") ? at
									    : 0;
	int tag;

	return token_is(source, brace, "{") && !record_keyword_of(source, brace, &tag)
		       ? token_after(source, brace) - 1
		       : at;
}

/* The first match of @pattern in the comments from the byte @start up to the token @end. */
static char *find_in_comments(const struct source *source, u32 start, int first, int end, u32 stop,
			      const GRegex *pattern)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (int at = first; at <= end; at++) {
		for (u32 i = start; i < (at < end ? token_at(source, at)->start : stop); i++) {
			if (!strchr("*/ \t\r\n", source->text[i]))
				g_string_append_c(text, source->text[i]);
			else if (text->len && text->str[text->len - 1] != ' ')
				g_string_append_c(text, ' ');
		}
		/* "The order is important" says nothing of members, if it is about enumerators. */
		at = at < end ? end_of_aside(source, at, end) : at;
		start = token_at(source, at)->end;
	}
	return g_regex_match(pattern, text->str, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

static void check_comments(struct inspection *inspection)
{
	const struct body *body = inspection->body;
	const struct source *source = body->source;
	g_autoptr(GRegex) place =
		g_regex_new(PLACE_COMMENT, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) layout =
		g_regex_new(LAYOUT_COMMENT, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	int head = statement_start(source, body->keyword),
	    close = token_at(source, body->open)->partner;
	g_autofree char *words = find_in_comments(source, token_at(source, head - 1)->end, head,
						  close, token_at(source, close)->start, layout);
	u32 start = body->inside;

	if (words)
		refuse(inspection, reason_at(inspection, source, body->keyword,
					     "a comment on it says \"%s\"", words));
	for (u32 i = 0; i < body->pieces->len; i++) {
		const struct source_piece *piece = body_piece(body, i);
		g_autofree char *said = find_in_comments(source, start, piece->first, piece->end,
							 piece->stop, place);
		g_autofree char *clause =
			g_strdup_printf("a comment there says \"%s\"", said ?: "");
		bool binds_neighbours =
			said &&
			g_regex_match_simple("together|adjacent|next to|contig|follow|preced", said,
					     G_REGEX_CASELESS | G_REGEX_RAW, 0);
		u32 last = i;

		/* Such a comment is about its paragraph, and about what comes just before. */
		while (binds_neighbours && last + 1 < body->pieces->len &&
		       body_piece(body, last + 1)->start == body_piece(body, last)->stop)
			last++;
		if (said)
			restraints_freeze(inspection->restraints, i - (binds_neighbours && i), last,
					  reason_of(inspection, i, clause));
		start = piece->stop;
	}
}

static const char *barrier_of_field(const struct source *source, const struct source_field *field)
{
	const struct member *member = field->member;
	int name = field->name_token;

	if (member ? !member->size : field->is_array && token_is(source, name + 2, "] 0"))
		return "it has no size, and marks a place";
	if (member && type_is_open_ended(member->type))
		return "it ends in a flexible array";
	if (member && type_alignment(member->type) >= LINE_ALIGNMENT)
		return "its alignment starts a group";
	for (int at = field->first; at < field->end; at++) {
		if (at != name && token_has_part(source, at, "cacheline cache_line cache_aligned"))
			return "it starts a cache line";
		if (token_is(source, at, "no_unique_address"))
			return "it may share its bytes";
	}
	if (member && member->alignment >= LINE_ALIGNMENT)
		return "its alignment starts a group";
	if (field->is_array && !field->is_pointer &&
	    (token_has_part(source, name, "padding") || token_is(source, name, "pad _pad __pad") ||
	     g_regex_match_simple("^_*pad_?[0-9]*_*$|_pad[0-9]*$", field->name, G_REGEX_RAW, 0)))
		return "it is padding that keeps its neighbours apart";
	return NULL;
}

/* Whether the statement at @piece gives the name at @at a meaning that later ones may rest on. */
static bool declares(const struct body *body, const struct source_piece *piece, int at)
{
	const struct source *source = body->source;
	int parent = token_at(source, at)->parent, start = statement_start(source, at), tag;

	if (token_is_directive(source, parent))
		return token_is(source, at - 1, "define undef");
	if (token_is(source, at - 1, RECORD_KEYWORDS " enum") &&
	    token_is(source, at + 1, "{ ; : final"))
		return true;
	/* struct alignas(8) name { */
	if (token_is(source, at + 1, "{ : final") &&
	    record_keyword_of(source, token_find_outer(source, at, piece->end, "{"), &tag) &&
	    tag == at)
		return true;
	if (token_is(source, parent, "{") && parent != body->open &&
	    token_is(source, at - 1, "{ ,"))
		return token_find(source, MAX(parent - 6, piece->first), parent, "enum");
	if (!body->is_cxx || (parent != body->open && !token_is(source, at - 1, "*")))
		return false;
	return token_is(source, at - 1, "using") ||
	       (token_is(source, start, "using") && token_is(source, at - 1, "::") &&
		token_is(source, at + 1, "; ,") && !token_find(source, start, at, "=")) ||
	       (token_is(source, at + 1, "; , = [ { ( )") &&
		token_find_outer(source,
				 parent == body->open ? start : statement_start(source, parent), at,
				 "typedef static constexpr"));
}

/* Methods' bodies see the whole class, so only what lies outside them depends on the order. */
static bool mentions(const struct body *body, const struct source_piece *piece, const char *name)
{
	const struct source *source = body->source;

	for (int at = piece->first; at < piece->end; at++) {
		if (!piece->has_fields && token_is(source, at, "{") &&
		    token_is(source, at - 1, ") const noexcept override"))
			at = token_after(source, at) - 1;
		else if (token_is(source, at, name))
			return true;
	}
	return false;
}

static void keep_after_declaration(struct inspection *inspection, u32 piece, int name)
{
	const struct body *body = inspection->body;
	const char *text = token_text(body->source, name);
	bool is_macro = token_directive(body->source, name);

	for (u32 i = 0; i < body->pieces->len; i++) {
		const struct source_piece *user = body_piece(body, i);
		bool may_use = mentions(body, user, text);

		/* char name[LENGTH], where LENGTH is a macro that expands to an enumerator. */
		for (int at = user->first; at < user->end && !may_use && user->has_fields; at++) {
			const GArray *macros = macros_at(inspection, body->source, at);

			for_each_macro(macro, macros) may_use |=
				token_find(macro->source, macro->body, macro->end, text) != 0;
		}
		if (may_use || (is_macro && token_find(body->source, user->first, user->end, text)))
			restraints_keep_order(inspection->restraints, piece, i,
					      reason_at(inspection, body->source, user->first,
							"%s needs the declaration of %s",
							body_piece_name(body, i), text));
	}
}

static void check_declarations(struct inspection *inspection, u32 index)
{
	const struct body *body = inspection->body;
	const struct source_piece *piece = body_piece(body, index);
	const struct source *source = body->source;

	for (int at = piece->first; at < piece->end; at++) {
		if (token_is_name(source, at) && declares(body, piece, at))
			keep_after_declaration(inspection, index, at);
		if (token_is(source, at, "__LINE__ __COUNTER__"))
			restraints_bar(inspection->restraints, index,
				       reason_of(inspection, index, "it depends on its line"));
		if (!token_is(source, at, "sizeof alignof noexcept " TYPEOF_KEYWORDS))
			continue;
		for (int inner = at + 1; inner < token_after(source, at + 1); inner++) {
			const struct source_field *field = body_field_named(body, source, inner);

			if (field)
				restraints_keep_order(inspection->restraints, index, field->piece,
						      reason_at(inspection, source, at,
								"%s needs the declaration of %s",
								body_piece_name(body, index),
								field->name));
		}
	}
}

static void check_ends(struct inspection *inspection)
{
	const struct body *body = inspection->body;
	const struct source_field *first = body_field(body, 0),
				  *last = body_field(body, body->fields->len - 1);

	/* Nothing in the source need show it: *(int *)object, where object is a void pointer. */
	for (u32 i = 0; first->is_conditional && i < body->fields->len; i++)
		first = body_field(body, i);
	for (u32 i = 0; i < body->fields->len && body_field(body, i) <= first; i++)
		restraints_freeze(
			inspection->restraints, body_field(body, i)->piece,
			body_field(body, i)->piece,
			reason_of(inspection, body_field(body, i)->piece,
				  "a pointer to the first member may stand for the whole"));
	inspection->restraints->joints[first->piece] = "it is the first member";
	for (; last > first && last->is_conditional && !last->member; last--)
		;
	/* char text[1], or any other length, with malloc(sizeof(struct string) + length). */
	struct type *type = last->member ? type_strip(last->member->type) : NULL;
	size_t count;

	while (type && type_is_record(type) && type_members(type, &count) && count)
		type = type_strip(type_members(type, &count)[count - 1].type);
	if (last->is_array || (type && type->kind == TYPE_ARRAY && type->count <= 1))
		restraints_freeze(
			inspection->restraints, last->piece, body->pieces->len - 1,
			reason_of(inspection, last->piece,
				  "an array in last place may be allocated at another length"));
}

void check_definition(struct inspection *inspection)
{
	const struct body *body = inspection->body;

	check_ends(inspection);
	for (u32 i = 0; i < body->fields->len; i++) {
		const struct source_field *field = body_field(body, i);
		const char *barrier = barrier_of_field(body->source, field);

		if (barrier)
			restraints_bar(inspection->restraints, field->piece,
				       reason_of(inspection, field->piece, barrier));
	}
	check_pieces(inspection);
	check_comments(inspection);
}

void check_pieces(struct inspection *inspection)
{
	const struct body *body = inspection->body;

	for (u32 i = 0; i < body->pieces->len; i++) {
		if (body_piece(body, i)->barrier)
			restraints_bar(inspection->restraints, i,
				       reason_of(inspection, i, body_piece(body, i)->barrier));
		check_declarations(inspection, i);
	}
}
