// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/patch/lexer.h"

#include <string.h>

#define MAX_RAW_DELIMITER 16
#define MAX_TEMPLATE_TOKENS 256

struct lexer {
	const char *text;
	u32 size, at;
	u32 line, counted; /* the line of the byte at @counted */
	GArray *tokens;
	int open;	    /* the innermost open bracket or directive */
	int directive;	    /* the one that is open, or 0 */
	GArray *conditions; /* @open at each #if that has not ended */
};

static bool is_word_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

static struct token *token_of(struct lexer *lexer, int at)
{
	return &g_array_index(lexer->tokens, struct token, at);
}

/* The length of a backslash and the line ending after it, or 0. */
static u32 splice_length(const char *at)
{
	if (*at != '\\')
		return 0;
	return at[1] == '\n' ? 2 : at[1] == '\r' && at[2] == '\n' ? 3 : 0;
}

static u32 end_of(const struct lexer *lexer, u32 from, const char *closer, size_t length)
{
	const char *found = memmem(lexer->text + from, lexer->size - from, closer, length);

	return found ? found + length - lexer->text : lexer->size;
}

/* Skip blanks and comments, up to a token or a line's end. */
static void skip_space(struct lexer *lexer)
{
	while (lexer->at < lexer->size) {
		const char *at = lexer->text + lexer->at;

		if (splice_length(at)) {
			lexer->at += splice_length(at);
		} else if (at[0] == '/' && at[1] == '*') {
			lexer->at = end_of(lexer, lexer->at + 2, "*/", 2);
		} else if (at[0] == '/' && at[1] == '/') {
			while (lexer->at < lexer->size && lexer->text[lexer->at] != '\n')
				lexer->at += splice_length(lexer->text + lexer->at) ?: 1;
		} else if (*at != '\n' && (g_ascii_isspace(*at) || *at == '\v' || !*at)) {
			lexer->at++;
		} else {
			return;
		}
	}
}

/* An apostrophe in the prose of an #error or an #if 0 ends with its line. */
static u32 end_of_quoted(const struct lexer *lexer, u32 at)
{
	char quote = lexer->text[at++];

	while (at < lexer->size && lexer->text[at] != '\n') {
		if (lexer->text[at] == quote)
			return at + 1;
		at += splice_length(lexer->text + at) ?: lexer->text[at] == '\\' ? 2 : 1;
	}
	return MIN(at, lexer->size);
}

/* R"x(...)x", from its first quote. */
static u32 end_of_raw(const struct lexer *lexer, u32 at)
{
	size_t length = strcspn(lexer->text + at + 1, "( \n\"");
	char closer[MAX_RAW_DELIMITER + 2] = ")";

	if (length > MAX_RAW_DELIMITER || lexer->text[at + 1 + length] != '(')
		return end_of_quoted(lexer, at);
	memcpy(closer + 1, lexer->text + at + 1, length);
	closer[length + 1] = '"';
	return end_of(lexer, at + length + 2, closer, length + 2);
}

static u32 end_of_number(const char *text, u32 at)
{
	while (is_word_byte(text[at]) || text[at] == '.' ||
	       (text[at] == '\'' && g_ascii_isxdigit(text[at + 1])) ||
	       ((text[at] == '+' || text[at] == '-') && strchr("eEpP", text[at - 1])))
		at++;
	return at;
}

static bool is_one_of(const char *text, size_t length, const char *choices)
{
	for (const char *choice = choices; *choice;) {
		const char *end = strchrnul(choice, ' ');

		if (*choice == *text && (size_t)(end - choice) == length &&
		    !memcmp(choice, text, length))
			return true;
		choice = end + (*end == ' ');
	}
	return false;
}

/* Angle brackets stay single, since >> may close two lists of template arguments. */
static u32 mark_length(const char *at)
{
	if (!at[1] || !strchr(":>+-=&|#", at[1]))
		return 1;
	return is_one_of(at, 2, ":: -> ++ -- == != <= += -= *= /= %= &= |= ^= && || ##") ? 2 : 1;
}

static enum token_kind scan(struct lexer *lexer)
{
	const char *text = lexer->text, *first = text + lexer->at;

	if (g_ascii_isdigit(*first) || (*first == '.' && g_ascii_isdigit(first[1]))) {
		lexer->at = end_of_number(text, lexer->at);
		return TOKEN_NUMBER;
	}
	while (is_word_byte(text[lexer->at]))
		lexer->at++;
	size_t length = text + lexer->at - first;

	if (text[lexer->at] == '"' && is_one_of(first, length, "R LR uR UR u8R")) {
		lexer->at = end_of_raw(lexer, lexer->at);
		return TOKEN_LITERAL;
	}
	if (length)
		return TOKEN_WORD;
	if (*first == '"' || *first == '\'') {
		lexer->at = end_of_quoted(lexer, lexer->at);
		return TOKEN_LITERAL;
	}
	lexer->at += mark_length(first);
	return TOKEN_MARK;
}

static int add(struct lexer *lexer, enum token_kind kind, u32 start)
{
	for (; lexer->counted < start; lexer->counted++)
		lexer->line += lexer->text[lexer->counted] == '\n';
	struct token token = { start, lexer->at, lexer->line, 0, lexer->open, kind };

	g_array_append_val(lexer->tokens, token);
	return (int)lexer->tokens->len - 1;
}

static void pair(struct lexer *lexer, int opener, int closer)
{
	token_of(lexer, opener)->partner = closer;
	token_of(lexer, closer)->partner = opener;
	lexer->open = token_of(lexer, closer)->parent = token_of(lexer, opener)->parent;
}

static void match_bracket(struct lexer *lexer, int at)
{
	char mark = lexer->text[token_of(lexer, at)->start];
	char wanted = mark == ')' ? '(' : mark == ']' ? '[' : mark == '}' ? '{' : 0;

	if (mark == '(' || mark == '[' || mark == '{')
		lexer->open = at;
	else if (wanted && lexer->open &&
		 lexer->text[token_of(lexer, lexer->open)->start] == wanted)
		pair(lexer, lexer->open, at);
}

/* The branches of an #if may each open the same brace, so each starts where the first did. */
static void end_directive(struct lexer *lexer)
{
	int end = add(lexer, TOKEN_DIRECTIVE_END, lexer->at);
	const struct token *word = token_of(lexer, lexer->directive + 1);
	const char *name = lexer->text + word->start;
	GArray *conditions = lexer->conditions;
	u32 length = word->end - word->start;

	pair(lexer, lexer->directive, end);
	lexer->directive = 0;
	if (is_one_of(name, length, "if ifdef ifndef"))
		g_array_append_val(conditions, lexer->open);
	else if (conditions->len && is_one_of(name, length, "else elif elifdef elifndef"))
		lexer->open = g_array_index(conditions, int, conditions->len - 1);
	else if (conditions->len && is_one_of(name, length, "endif"))
		g_array_set_size(conditions, conditions->len - 1);
}

static void lex(struct lexer *lexer)
{
	bool starts_line = true;

	for (skip_space(lexer); lexer->at < lexer->size; skip_space(lexer)) {
		u32 start = lexer->at;

		if (lexer->text[start] == '\n') {
			if (lexer->directive)
				end_directive(lexer);
			lexer->at++;
			starts_line = true;
			continue;
		}
		enum token_kind kind = scan(lexer);

		if (starts_line && lexer->text[start] == '#')
			lexer->open = lexer->directive = add(lexer, TOKEN_DIRECTIVE, start);
		else if (kind == TOKEN_MARK)
			match_bracket(lexer, add(lexer, kind, start));
		else
			add(lexer, kind, start);
		starts_line = false;
	}
	if (lexer->directive)
		end_directive(lexer);
}

struct source *source_lex(const char *path, const char *text, u32 size)
{
	struct source *source = g_rc_box_new0(struct source);
	g_autoptr(GArray) conditions = g_array_new(FALSE, FALSE, sizeof(int));

	source->path = g_strdup(path);
	source->text = g_string_free(g_string_new_len(text, size), FALSE);
	source->size = size;
	struct lexer lexer = { source->text, size, .conditions = conditions,
			       .tokens = g_array_new(FALSE, FALSE, sizeof(struct token)) };

	add(&lexer, TOKEN_NONE, 0);
	lexer.line = 1;
	lexer.at = g_str_has_prefix(source->text, "\xef\xbb\xbf") ? 3 : 0;
	lex(&lexer);
	source->count = (int)lexer.tokens->len - 1;
	source->tokens = (struct token *)g_array_free(lexer.tokens, FALSE);
	return source;
}

struct source *source_ref(struct source *source)
{
	return g_rc_box_acquire(source);
}

static void source_clear(void *data)
{
	struct source *source = data;

	g_free(source->path);
	g_free(source->text);
	g_free(source->tokens);
}

void source_destroy(struct source *source)
{
	if (source)
		g_rc_box_release_full(source, source_clear);
}

bool token_is(const struct source *source, int at, const char *choices)
{
	const struct token *token = token_at(source, at);

	return token->end > token->start &&
	       is_one_of(source->text + token->start, token->end - token->start, choices);
}

int token_find(const struct source *source, int from, int end, const char *choices)
{
	for (int at = from; at < end; at++) {
		if (token_is(source, at, choices))
			return at;
	}
	return 0;
}

int token_find_outer(const struct source *source, int from, int end, const char *choices)
{
	for (int at = from; at < end; at = token_after(source, at)) {
		if (token_is(source, at, choices))
			return at;
	}
	return 0;
}

int token_after(const struct source *source, int at)
{
	return MAX(token_at(source, at)->partner, at) + 1;
}

int token_after_angles(const struct source *source, int start)
{
	int depth = 0;

	if (!token_is(source, start, "<"))
		return start;
	for (int at = start; at < start + MAX_TEMPLATE_TOKENS && !token_is(source, at, "; { } ) ]");
	     at = token_after(source, at)) {
		depth += token_is(source, at, "<") - token_is(source, at, ">");
		if (!depth)
			return at + 1;
	}
	return start;
}

const char *token_text(const struct source *source, int at)
{
	const struct token *token = token_at(source, at);
	g_autofree char *text = g_strndup(source->text + token->start, token->end - token->start);

	return g_intern_string(text);
}

bool token_is_name(const struct source *source, int at)
{
	return token_is_word(source, at) &&
	       !token_is(source, at,
			 ARITHMETIC_KEYWORDS
			 " " QUALIFIER_KEYWORDS " " RECORD_KEYWORDS " " TYPEOF_KEYWORDS
			 " " ATTRIBUTE_KEYWORDS
			 " void enum static extern typedef inline register auto"
			 " constexpr sizeof alignof _Alignof return if else for"
			 " while do switch case goto true false nullptr _Complex"
			 " __extension__");
}

bool token_is_annotation(const struct source *source, int at)
{
	return token_is(source, at, ATTRIBUTE_KEYWORDS " final") ||
	       (token_is_word(source, at) &&
		!strncmp(source->text + token_at(source, at)->start, "__", 2));
}

bool token_has_part(const struct source *source, int at, const char *parts)
{
	const struct token *token = token_at(source, at);

	for (size_t length; *parts; parts += length + (parts[length] == ' ')) {
		length = strcspn(parts, " ");
		for (u32 i = token->start; i + length <= token->end; i++) {
			if (!g_ascii_strncasecmp(source->text + i, parts, length))
				return true;
		}
	}
	return false;
}

int token_directive(const struct source *source, int at)
{
	while (at && !token_is_directive(source, at))
		at = token_at(source, at)->parent;
	return at;
}
