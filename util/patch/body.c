// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/patch/body.h"

#define ACCESS_KEYWORDS "public protected private"
#define ELSE_KEYWORDS "else elif elifdef elifndef"
#define MAX_HEAD_TOKENS 128

struct parser {
	struct body *body;
	const struct source *source;
	int close, tag;
	const char *access;
	int branch;
	struct source_piece piece; /* the one at hand */
};

int record_keyword_of(const struct source *source, int brace, int *tag)
{
	int keyword = brace - 1;

	*tag = 0;
	if (!token_is(source, brace, "{") || token_at(source, brace)->partner < brace)
		return 0;
	for (; !token_is(source, keyword, RECORD_KEYWORDS); keyword--) {
		const struct token *token = token_at(source, keyword);

		if (keyword < MAX(brace - MAX_HEAD_TOKENS, 1) ||
		    token_is(source, keyword, "; { } = ("))
			return 0;
		if (token->partner && token->partner < keyword)
			keyword = token->partner;
	}
	for (int at = keyword + 1; at < brace && !token_is(source, at, ":");) {
		bool is_call = token_is(source, at + 1, "(");

		/* struct item *find(int key) { */
		if (token_is(source, at, "* & ( > ,") ||
		    (is_call && *tag && !token_is_annotation(source, at)))
			return 0;
		if (token_is_word(source, at) && !is_call &&
		    !(*tag && token_is_annotation(source, at)))
			*tag = at;
		at = token_after_angles(source, token_after(source, at + is_call));
	}
	return token_is(source, keyword - 1, "enum") ? 0 : keyword;
}

static int condition_step(const struct source *source, int at)
{
	if (!token_is_directive(source, at))
		return 0;
	return token_is(source, at + 1, "if ifdef ifndef") - token_is(source, at + 1, "endif");
}

/* The bracket of a method's parameters in the declaration at @first, or 0. */
static int find_parameters(const struct parser *parser, int first, int end)
{
	const struct source *source = parser->source;

	for (int at = first; parser->body->is_cxx && at < end && !token_is(source, at, "; = { :");
	     at = token_after_angles(source, token_after(source, at))) {
		if (token_is(source, at, "operator"))
			return at;
		if (token_is(source, at, "(") && token_is_name(source, at - 1) &&
		    !token_is_annotation(source, at - 1) && !token_is(source, at + 1, "* &"))
			return at;
	}
	return 0;
}

static int end_of_statement(const struct parser *parser, int first)
{
	const struct source *source = parser->source;
	bool is_method = find_parameters(parser, first, parser->close);

	for (int at = first; at < parser->close; at = token_after(source, at)) {
		int next = token_after(source, at);

		if (token_is(source, at, ";"))
			return next;
		/* A macro such as Q_OBJECT needs no semicolon. */
		if (at > first && parser->body->is_cxx && token_is(source, at, ACCESS_KEYWORDS) &&
		    !token_is(source, at - 1, ": , virtual"))
			return at;
		/* The braces of Point() : x{0}, y{0} {} */
		if (is_method && token_is(source, at, "{") &&
		    !token_is(source, next, ", { ; catch"))
			return next;
	}
	return parser->close;
}

/* Read the declarator from @from up to @end, which for the first one includes the type. */
static void read_declarator(const struct source *source, int from, int end,
			    struct source_field *field)
{
	bool has_type = from > field->first;
	int tag;

	field->value = field->value_end = end;
	for (int at = from; at < end; at = token_after_angles(source, token_after(source, at))) {
		bool is_call = token_is(source, at + 1, "(") && !token_is(source, at + 2, "* &");

		if (token_is(source, at, "=") || (token_is(source, at, "{") && field->name_token &&
						  !record_keyword_of(source, at, &tag))) {
			field->value = at;
			return;
		}
		if (token_is(source, at, ":")) {
			field->is_bit_field = true;
			field->value = token_find_outer(source, at, end, "= {") ?: end;
			return;
		}
		if (token_is(source, at, "(") && token_is(source, at + 1, "* &")) {
			int name = at + 1;

			while (name < end && !token_is_name(source, name))
				name++;
			field->name_token = name < end ? name : 0;
			field->is_pointer = true;
			field->is_array = token_is(source, name + 1, "[");
		} else if (token_is(source, at, "* & &&")) {
			field->is_pointer = true;
			field->name_token = 0;
		} else if (token_is(source, at, "[") && !token_is(source, at + 1, "[")) {
			field->is_array |= field->name_token == at - 1;
		} else if (token_is(source, at, ARITHMETIC_KEYWORDS " void { " TYPEOF_KEYWORDS)) {
			has_type = true;
			field->name_token = 0;
		} else if (token_is_name(source, at) && is_call) {
			/* TAILQ_ENTRY(item) link; */
			has_type |= !token_is_annotation(source, at);
		} else if (token_is_name(source, at) && !token_is(source, at + 1, "::")) {
			/* In "int count PACKED", what follows the name is a macro. */
			if (has_type &&
			    (!field->name_token || token_is_annotation(source, field->name_token)))
				field->name_token = at;
			has_type = true;
		}
	}
}

static void add_fields(struct parser *parser, int first, int end)
{
	const struct source *source = parser->source;
	int last = end - token_is(source, end - 1, ";");

	for (int from = first, at = first; from < last; from = ++at) {
		struct source_field field = { .first = first,
					      .end = end,
					      .piece = parser->body->pieces->len,
					      .is_conditional = parser->piece.is_conditional ||
								parser->branch };

		while (at < last && !token_is(source, at, ","))
			at = token_after_angles(source, token_after(source, at));
		read_declarator(source, from, MIN(at, last), &field);
		field.name = field.name_token ? token_text(source, field.name_token) : NULL;
		g_array_append_val(parser->body->fields, field);
		parser->piece.has_fields = true;
	}
}

/* Whether the statement only defines or declares a type: struct inner { ... }; */
static bool is_type_alone(const struct source *source, int first, int end)
{
	int tag;

	if (!token_is(source, first, RECORD_KEYWORDS " enum"))
		return false;
	if (!token_is(source, end - 2, "}"))
		return end - first == 3;
	return !record_keyword_of(source, token_at(source, end - 2)->partner, &tag) || tag;
}

static int read_statement(struct parser *parser, int first)
{
	const struct source *source = parser->source;
	int end = end_of_statement(parser, first), parameters = find_parameters(parser, first, end);

	for (int at = first; at < end; at = token_after(source, at)) {
		if (token_is_directive(source, at))
			parser->piece.barrier = "a directive stands inside its declaration";
	}
	if (parameters) {
		bool constructs =
			token_is(source, parameters - 1, token_text(source, parser->tag)) &&
			!token_is(source, parameters - 2, "~") &&
			!token_is(source, end - 2, "default delete");

		parser->body->has_virtual |= token_find(source, first, parameters, "virtual") != 0;
		parser->body->has_constructor |= constructs && !parser->piece.is_conditional;
		parser->body->has_distant_constructor |=
			constructs && !token_find_outer(source, parameters, end, "{");
		/* It has no type before it: DECLARE_PROPERTIES(Widget) */
		if (parameters == first + 1 && token_is_name(source, first) &&
		    token_text(source, first) != token_text(source, parser->tag) &&
		    !token_is(source, first, "static_assert"))
			add_fields(parser, first, end);
	} else if (!token_find_outer(source, first, end,
				     "static typedef _Static_assert static_assert") &&
		   !(parser->body->is_cxx && token_is(source, first, "using friend template")) &&
		   !is_type_alone(source, first, end)) {
		add_fields(parser, first, end);
	}
	return end;
}

static bool holds_most_members(const struct parser *parser, int directive)
{
	const struct source *source = parser->source;
	int depth = 0, balance = 0;

	for (int at = parser->body->open + 1; at < parser->close; at = token_after(source, at)) {
		depth += at == directive || depth ? condition_step(source, at) : 0;
		balance += !token_is(source, at, ";") ? 0 : depth ? 1 : -1;
	}
	return balance > 0;
}

/* Whether the directive at @at starts, goes on with or ends a block that is opened. */
static bool changes_branch(const struct parser *parser, int at)
{
	const struct source *source = parser->source;

	if (parser->body->is_cxx || !token_is_directive(source, at))
		return false;
	return parser->branch ? token_is(source, at + 1, ELSE_KEYWORDS " endif")
			      : condition_step(source, at) > 0 && holds_most_members(parser, at);
}

/* Read the piece at @at, and return the token after it, or 0. */
static int read_piece(struct parser *parser, int at)
{
	const struct source *source = parser->source;
	int depth = 0;

	if (changes_branch(parser, at)) {
		parser->branch = condition_step(source, at) < 0 ? 0 : at;
		parser->piece = (struct source_piece){ at, token_after(source, at),
						       .branch = parser->branch };
		return parser->piece.end;
	}
	parser->piece = (struct source_piece){ .first = at,
					       .access = parser->access,
					       .branch = parser->branch,
					       .is_conditional = condition_step(source, at) > 0 };
	do {
		int next = token_after(source, at);

		if (token_is_directive(source, at)) {
			if (!depth && token_is(source, at + 1, ELSE_KEYWORDS))
				return 0;
			if (token_is(source, at + 1, "pragma include include_next"))
				parser->piece.barrier = "its directive may change what follows";
		} else if (parser->body->is_cxx && token_is(source, at, ACCESS_KEYWORDS) &&
			   token_is(source, at + 1, ":")) {
			parser->access = token_text(source, at);
			next = at + 2;
			if (depth)
				parser->piece.barrier = "it has an access label inside an #if";
		} else {
			next = read_statement(parser, at);
		}
		for (; at < next; at++)
			depth += condition_step(source, at);
	} while (depth > 0 && at < parser->close);
	parser->piece.end = at;
	return depth || at > parser->close ? 0 : at;
}

/* The end of the comment at @at, or @at if there is none. */
static u32 after_comment(const struct source *source, u32 at)
{
	const char *text = source->text + at;

	if (!strncmp(text, "/*", 2))
		return strstr(text + 2, "*/") ? strstr(text + 2, "*/") + 2 - source->text : at;
	if (strncmp(text, "//", 2) != 0)
		return at;
	for (text = strchrnul(text, '\n');
	     *text && (text[-1] == '\\' || (text[-1] == '\r' && text[-2] == '\\'));)
		text = strchrnul(text + 1, '\n');
	return text - source->text;
}

static u32 after_blanks(const struct source *source, u32 at)
{
	return at + strspn(source->text + at, " \t\r");
}

/* The start of the next line, if only comments come before it; else 0. */
static u32 after_rest_of_line(const struct source *source, u32 at)
{
	for (at = after_blanks(source, at); after_comment(source, at) > at;)
		at = after_blanks(source, after_comment(source, at));
	return source->text[at] == '\n' ? at + 1 : 0;
}

static u32 column_of(const struct source *source, u32 at)
{
	u32 start = at, column = 0;

	while (start && source->text[start - 1] != '\n')
		start--;
	for (; start < at; start++)
		column = source->text[start] == '\t' ? (column | 7) + 1 : column + 1;
	return column;
}

/* A comment on the next lines is still this piece's if it is indented further than both pieces. */
static u32 find_stop(const struct source *source, int first, int end)
{
	u32 stop = after_rest_of_line(source, token_at(source, end - 1)->end);
	u32 margin = MAX(column_of(source, token_at(source, first)->start),
			 column_of(source, token_at(source, end)->start));

	if (!stop)
		return token_at(source, end - 1)->end;
	while (!token_is_directive(source, first)) {
		u32 at = after_blanks(source, stop), next = after_rest_of_line(source, at);

		if (after_comment(source, at) == at || !next || column_of(source, at) <= margin)
			break;
		stop = next;
	}
	return stop;
}

/* The comments directly above a piece are its own. A blank line ends them. */
static u32 find_start(const struct source *source, u32 from)
{
	u32 start = from;

	for (u32 next; (next = after_rest_of_line(source, from)); from = next) {
		if (after_blanks(source, from) + 1 == next)
			start = next;
	}
	return start;
}

static void find_extents(struct body *body)
{
	const struct source *source = body->source;
	u32 at = token_at(source, body->open)->end;

	at = body->inside = after_rest_of_line(source, at) ?: at;
	for (guint i = 0; i < body->pieces->len; i++) {
		struct source_piece *piece = body_piece(body, i);

		piece->start = find_start(source, at);
		at = piece->stop = find_stop(source, piece->first, piece->end);
	}
}

struct body *body_parse(struct source *source, int brace, bool is_cxx)
{
	g_autoptr(body_t) body = g_new0(struct body, 1);
	struct parser parser = { body, source, token_at(source, brace)->partner };

	body->source = source_ref(source);
	body->is_cxx = is_cxx;
	body->open = brace;
	body->keyword = record_keyword_of(source, brace, &parser.tag);
	body->pieces = g_array_new(FALSE, FALSE, sizeof(struct source_piece));
	body->fields = g_array_new(FALSE, FALSE, sizeof(struct source_field));
	if (is_cxx)
		parser.access = g_intern_string(
			token_is(source, body->keyword, "class") ? "private" : "public");
	for (int at = brace + 1; at < parser.close;) {
		at = read_piece(&parser, at);
		if (!at)
			return NULL;
		g_array_append_val(body->pieces, parser.piece);
	}
	if (parser.branch)
		return NULL;
	find_extents(body);
	return g_steal_pointer(&body);
}

void body_destroy(struct body *body)
{
	if (!body)
		return;
	source_destroy(body->source);
	g_array_unref(body->pieces);
	g_array_unref(body->fields);
	g_free(body);
}

void body_join(struct body *body, u32 first, u32 last)
{
	struct source_piece *joined = body_piece(body, first);

	for (u32 i = first + 1; i <= last; i++) {
		const struct source_piece *piece = body_piece(body, i);

		joined->end = piece->end;
		joined->stop = piece->stop;
		joined->is_conditional &= piece->is_conditional;
		joined->barrier = joined->barrier ?: piece->barrier;
		if (!joined->member_count)
			joined->first_member = piece->first_member;
		joined->member_count += piece->member_count;
		if (!piece->has_fields)
			joined->barrier = "other declarations stand among its bit-fields";
	}
	g_array_remove_range(body->pieces, first + 1, last - first);
	for (guint i = 0; i < body->fields->len; i++) {
		u32 *piece = &body_field(body, i)->piece;

		*piece = *piece > last ? *piece - (last - first) : MIN(*piece, first);
	}
}

const struct source_field *body_field_named(const struct body *body, const struct source *source,
					    int at)
{
	for (guint i = 0; token_is_word(source, at) && i < body->fields->len; i++) {
		if (body_field(body, i)->name && token_is(source, at, body_field(body, i)->name))
			return body_field(body, i);
	}
	return NULL;
}

static bool has_inner_member(const struct source *source, const struct source_field *field,
			     const char *name)
{
	if (field->name || !token_find_outer(source, field->first, field->end, "{"))
		return false;
	for (int at = field->first; (at = token_find(source, at, field->end, name)); at++) {
		if (token_is(source, at + 1, "; , : = [ { )") ||
		    token_is_annotation(source, at + 1))
			return true;
	}
	return false;
}

const struct source_field *body_field_holding(const struct body *body, const struct source *source,
					      int at)
{
	const struct source_field *field = body_field_named(body, source, at);

	for (guint i = 0; !field && token_is_name(source, at) && i < body->fields->len; i++) {
		if (has_inner_member(body->source, body_field(body, i), token_text(source, at)))
			field = body_field(body, i);
	}
	return field;
}

bool body_has_comment_above(const struct body *body, u32 piece)
{
	u32 start = body_piece(body, piece)->start;

	return memchr(body->source->text + start, '/',
		      token_at(body->source, body_piece(body, piece)->first)->start - start);
}

const char *body_piece_name(const struct body *body, u32 piece)
{
	int at = body_piece(body, piece)->first, end = body_piece(body, piece)->end;

	for (guint i = 0; i < body->fields->len; i++) {
		if (body_field(body, i)->piece == piece && body_field(body, i)->name)
			return body_field(body, i)->name;
	}
	/* An anonymous union goes by a member of its own. */
	int semicolon = token_find(body->source, at, end, ";");

	if (token_is_name(body->source, semicolon - 1))
		return token_text(body->source, semicolon - 1);
	while (at + 1 < end && !token_is_name(body->source, at))
		at++;
	return token_text(body->source, at);
}
