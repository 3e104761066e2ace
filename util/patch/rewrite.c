// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/patch/rewrite.h"

struct rewriter {
	const struct inspection *inspection;
	const struct body *body;
	struct source *source;
	struct edits *edits;
	const char *newline;
	char *indent, *label_indent;
	u32 pads;
};

static bool starts_line(const struct source *source, u32 at)
{
	return !at || source->text[at - 1] == '\n';
}

/* The blanks at the start of the line that holds the token @at. */
static char *indent_of(const struct source *source, int at)
{
	u32 start = token_at(source, at)->start;

	while (!starts_line(source, start))
		start--;
	return g_strndup(source->text + start, strspn(source->text + start, " \t"));
}

static bool is_label(const struct body *body, const struct source_piece *piece)
{
	return body->is_cxx && token_is(body->source, piece->first, "public protected private");
}

static void find_indents(struct rewriter *rewriter)
{
	const struct body *body = rewriter->body;
	int label = body->keyword;

	for (u32 i = 0; i < body->pieces->len; i++)
		label = is_label(body, body_piece(body, i)) ? body_piece(body, i)->first : label;
	rewriter->label_indent = indent_of(body->source, label);
	rewriter->indent = indent_of(body->source, body_field(body, body->fields->len - 1)->first);
}

static void append_piece(const struct rewriter *rewriter, const struct placed_piece *placed,
			 GString *text)
{
	const struct source_piece *piece = body_piece(rewriter->body, placed->piece);
	const struct source *source = rewriter->source;
	u32 start = piece->start, code = token_at(source, piece->first)->start;

	/* A paragraph with a comment above it stays one. */
	if (placed->piece && start > piece[-1].stop &&
	    body_has_comment_above(rewriter->body, placed->piece))
		g_string_append(text, rewriter->newline);
	if (!starts_line(source, start)) {
		g_string_append(text, rewriter->indent);
		start += strspn(source->text + start, " \t");
	}
	g_string_append_len(text, source->text + start, code - start);
	if (placed->alignment)
		g_string_append_printf(text, "alignas(%u) ", placed->alignment);
	g_string_append_len(text, source->text + code, piece->stop - code);
	if (!starts_line(source, piece->stop))
		g_string_append(text, rewriter->newline);
}

static void append_padding(struct rewriter *rewriter, u32 bytes, GString *text)
{
	g_autofree char *name = NULL;

	do {
		g_free(name);
		name = g_strdup_printf("line_padding%u", ++rewriter->pads);
	} while (strstr(rewriter->source->text, name));
	/* Without an initialiser, a constexpr constructor would not compile before C++20. */
	g_string_append_printf(
		text, "%schar %s[%u]%s; /* keeps other threads' writes off this cache line */%s",
		rewriter->indent, name, bytes, rewriter->body->has_constructor ? " = {}" : "",
		rewriter->newline);
}

static void set_access(const struct rewriter *rewriter, const char **access, const char *wanted,
		       GString *text)
{
	if (*access != wanted)
		g_string_append_printf(text, "%s%s:%s", rewriter->label_indent, wanted,
				       rewriter->newline);
	*access = wanted;
}

static const char *access_after(const struct body *body, u32 index)
{
	const struct source_piece *piece = body_piece(body, index);
	const char *access = piece->access;

	for (int at = piece->first; body->is_cxx && at < piece->end;
	     at = token_after(body->source, at)) {
		if (token_is(body->source, at, "public protected private") &&
		    token_is(body->source, at + 1, ":"))
			access = token_text(body->source, at);
	}
	return access;
}

/* Insert the moved pieces from @order[@from] up to @order[@end], after the one before them. */
static void insert_run(struct rewriter *rewriter, const struct placed_piece *order, u32 from,
		       u32 end)
{
	const struct body *body = rewriter->body;
	u32 at = from ? body_piece(body, order[from - 1].piece)->stop : body->inside;
	const char *access =
		from ? access_after(body, order[from - 1].piece) : body_piece(body, 0)->access;
	const struct source_piece *next =
		end < body->pieces->len ? body_piece(body, order[end].piece) : NULL;
	g_autoptr(GString) text = g_string_new(NULL);

	if (from && order[from - 1].padding)
		append_padding(rewriter, order[from - 1].padding, text);
	for (u32 i = from; i < end; i++) {
		set_access(rewriter, &access, body_piece(body, order[i].piece)->access, text);
		append_piece(rewriter, &order[i], text);
		if (order[i].padding)
			append_padding(rewriter, order[i].padding, text);
	}
	if (next && !is_label(body, next))
		set_access(rewriter, &access, next->access, text);
	if (text->len && !starts_line(rewriter->source, at))
		g_string_prepend(text, rewriter->newline);
	if (text->len)
		edits_add(rewriter->edits, rewriter->source, at, at, text->str);
}

static u32 blank_line_at(const struct source *source, u32 at)
{
	size_t blanks = strspn(source->text + at, " \t\r");

	return starts_line(source, at) && source->text[at + blanks] == '\n' ? blanks + 1 : 0;
}

/* Remove the pieces from @first to @last, which touch, and a blank line that would be left over. */
static void remove_run(struct rewriter *rewriter, u32 first, u32 last)
{
	const struct body *body = rewriter->body;
	const struct source *source = rewriter->source;
	u32 start = body_piece(body, first)->start, stop = body_piece(body, last)->stop;
	u32 previous = first ? body_piece(body, first - 1)->stop : body->inside;
	bool ends_paragraph = blank_line_at(source, stop) ||
			      source->text[stop + strspn(source->text + stop, " \t")] == '}';

	if (ends_paragraph && start > previous && starts_line(source, start)) {
		for (start--; !starts_line(source, start);)
			start--;
	}
	/* What stays on the line keeps its ending. */
	edits_add(rewriter->edits, rewriter->source, start, stop,
		  !starts_line(source, start) && starts_line(source, stop) ? rewriter->newline
									   : "");
}

static void move_pieces(struct rewriter *rewriter, const struct placed_piece *order)
{
	const struct body *body = rewriter->body;
	u32 count = body->pieces->len;
	g_autofree bool *is_moved = g_new0(bool, count + 1);

	for (u32 i = 0, from = 0; i <= count; i++) {
		if (i < count && order[i].is_moved) {
			is_moved[order[i].piece] = true;
			continue;
		}
		insert_run(rewriter, order, from, i);
		from = i + 1;
		if (i < count && order[i].alignment) {
			u32 at = token_at(body->source, body_piece(body, order[i].piece)->first)
					 ->start;
			g_autofree char *text = g_strdup_printf("alignas(%u) ", order[i].alignment);

			edits_add(rewriter->edits, rewriter->source, at, at, text);
		}
	}
	for (u32 first = 0, last; first < count; first = last + 1) {
		for (last = first;
		     is_moved[last] && is_moved[last + 1] &&
		     body_piece(body, last)->stop == body_piece(body, last + 1)->start;)
			last++;
		if (is_moved[first])
			remove_run(rewriter, first, last);
	}
}

static bool name_values(const struct mend *mend, const struct placed_piece *order,
			struct edits *edits)
{
	const struct listed_field *listed = (const struct listed_field *)mend->listed->data;
	bool is_needed = false;

	for (guint i = 0; i < mend->listed->len; i++) {
		for (u32 j = 0; j <= listed[i].field->piece; j++)
			is_needed |= order[j].piece != j ||
				     (j < listed[i].field->piece && order[j].padding);
	}
	for (guint i = 0; is_needed && i < mend->listed->len; i++) {
		u32 at = token_at(mend->source, listed[i].phrase.first)->start;
		g_autofree char *designator = g_strdup_printf(".%s = ", listed[i].field->name);

		edits_add(edits, mend->source, at, at, designator);
	}
	return is_needed;
}

static int compare_places(const void *left, const void *right, void *context)
{
	const struct source_field *a = ((const struct listed_field *)left)->field;
	const struct source_field *b = ((const struct listed_field *)right)->field;
	const u32 *places = context;

	return (places[a->piece] > places[b->piece]) - (places[a->piece] < places[b->piece])
		       ?: (a > b) - (a < b);
}

/* The order of the list has no effect, but -Wreorder warns unless it is that of the members. */
static bool sort_list(const struct mend *mend, u32 *places, struct edits *edits)
{
	g_autoptr(GArray) sorted = g_array_copy(mend->listed);
	struct source *source = mend->source;
	bool is_needed = false;

	g_array_sort_with_data(sorted, compare_places, places);
	for (guint i = 0; i < sorted->len; i++) {
		struct phrase old = g_array_index(mend->listed, struct listed_field, i).phrase;
		struct phrase new = g_array_index(sorted, struct listed_field, i).phrase;
		u32 start = token_at(source, new.first)->start;
		g_autofree char *text =
			g_strndup(source->text + start, token_at(source, new.end - 1)->end - start);

		if (old.first == new.first)
			continue;
		edits_add(edits, source, token_at(source, old.first)->start,
			  token_at(source, old.end - 1)->end, text);
		is_needed = true;
	}
	return is_needed;
}

u32 rewrite(const struct inspection *inspection, const struct placed_piece *order,
	    struct edits *edits)
{
	const struct body *body = inspection->body;
	struct rewriter rewriter = { inspection, body, body->source, edits,
				     strstr(body->source->text, "\r\n") ? "\r\n" : "\n" };
	g_autofree u32 *places = g_new(u32, body->pieces->len);
	u32 mended = 0;

	find_indents(&rewriter);
	move_pieces(&rewriter, order);
	g_free(rewriter.indent);
	g_free(rewriter.label_indent);
	for (u32 i = 0; i < body->pieces->len; i++)
		places[order[i].piece] = i;
	for (guint i = 0; i < inspection->mends->len; i++) {
		const struct mend *mend = &g_array_index(inspection->mends, struct mend, i);

		mended += mend->is_constructor ? sort_list(mend, places, edits)
					       : name_values(mend, order, edits);
	}
	return mended;
}

char *rewritten_definition(const struct body *body, struct edits *edits)
{
	const struct source *source = body->source;
	int close = token_at(source, body->open)->partner;
	int end = token_find_outer(source, close + 1, source->count + 1, ";") ?: close;
	int first = statement_start(source, body->keyword);
	GString *text = g_string_new(NULL);

	/* Not an access label, nor the end of the function before it. */
	if (!token_is(source, first, "typedef template"))
		first = body->keyword;
	edits_write_range(edits, source, token_at(source, first)->start, token_at(source, end)->end,
			  text);
	return g_string_free(g_string_append_c(text, '\n'), FALSE);
}

bool order_keeps(const struct placed_piece *order, const struct restraints *restraints)
{
	for (u32 i = 0; i < restraints->count; i++) {
		for (u32 j = 0; j < i; j++) {
			if (order[j].piece > order[i].piece &&
			    restraints_between(restraints, order[i].piece, order[j].piece))
				return false;
		}
	}
	return true;
}
