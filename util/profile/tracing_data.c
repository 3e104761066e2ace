// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/tracing_data.h"

#include <event-parse.h>
#include <glib.h>

#define MAGIC "\x17\x08\x44tracing"
#define MAX_FORMAT_SIZE 65536
#define WORD "(?!__attribute__)[A-Za-z_][A-Za-z0-9_]*"
/* "field:const void * ptr;", "field:char comm[16];" or "field:__data_loc char[] name;" */
#define FIELD_LINE                                                                                 \
	"^\tfield:(" WORD " ){0,6}" WORD "( \\*{1,3} " WORD "| " WORD                              \
	"(\\[\\d{1,5}\\])?|\\[\\] " WORD ");"                                                      \
	"\toffset:\\d{1,5};\tsize:\\d{1,5};(\tsigned:[01];)?\n"

struct tracepoint {
	char *system, *name;
	char *text; /* until it has been parsed */
	struct tep_event *format;
};

struct tracing_data {
	GHashTable *by_id;
	struct tep_handle *tep;
};

static void tracepoint_destroy(void *data)
{
	struct tracepoint *tracepoint = data;

	g_free(tracepoint->system);
	g_free(tracepoint->name);
	g_free(tracepoint->text);
	g_free(tracepoint);
}

struct tracing_data *tracing_data_create(void)
{
	struct tracing_data *tracing = g_new0(struct tracing_data, 1);

	tracing->by_id = g_hash_table_new_full(NULL, NULL, NULL, tracepoint_destroy);
	tracing->tep = tep_alloc();
	return tracing;
}

void tracing_data_destroy(struct tracing_data *tracing)
{
	g_hash_table_unref(tracing->by_id);
	tep_free(tracing->tep);
	g_free(tracing);
}

static struct cursor take_file(struct cursor *content)
{
	u64 size = cursor_u64(content);
	const void *bytes = cursor_take(content, size);

	return cursor_over(bytes, bytes ? size : 0);
}

/* A format starts "name: NAME\nID: NUMBER\n". */
static void add_format(struct tracing_data *tracing, const char *system, struct cursor file)
{
	if (!cursor_left(&file))
		return;
	g_autofree char *text =
		g_strndup((const char *)file.at, MIN(cursor_left(&file), MAX_FORMAT_SIZE));
	const char *id_line = strstr(text, "\nID: ");

	if (!g_str_has_prefix(text, "name: ") || !id_line)
		return;
	const char *name = text + strlen("name: ");
	u64 id = g_ascii_strtoull(id_line + strlen("\nID: "), NULL, 10);
	struct tracepoint *tracepoint = g_new0(struct tracepoint, 1);

	tracepoint->system = g_strndup(system, NAME_MAX);
	tracepoint->name =
		g_strdup_printf("%s:%.*s", tracepoint->system, (int)(id_line - name), name);
	tracepoint->text = g_steal_pointer(&text);
	g_hash_table_insert(tracing->by_id, GSIZE_TO_POINTER(id), tracepoint);
}

static void add_system(struct tracing_data *tracing, const char *system, struct cursor *content)
{
	for (u32 count = cursor_u32(content); count && !content->overrun; count--)
		add_format(tracing, system, take_file(content));
}

bool tracing_data_add(struct tracing_data *tracing, struct cursor content)
{
	const void *magic = cursor_take(&content, strlen(MAGIC));

	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)) != 0)
		return false;
	cursor_string(&content);  /* version */
	cursor_take(&content, 1); /* byte order */
	tep_set_long_size(tracing->tep, cursor_u8(&content) == 4 ? 4 : 8);
	cursor_take(&content, sizeof(u32)); /* page size */
	/* header_page and header_event describe ftrace's own rings. */
	for (int i = 0; i < 2; i++) {
		cursor_string(&content);
		take_file(&content);
	}
	add_system(tracing, "ftrace", &content);
	for (u32 count = cursor_u32(&content); count && !content.overrun; count--)
		add_system(tracing, cursor_string(&content), &content);
	return !content.overrun;
}

const char *tracing_data_name(const struct tracing_data *tracing, u64 id)
{
	struct tracepoint *tracepoint = g_hash_table_lookup(tracing->by_id, GSIZE_TO_POINTER(id));

	return tracepoint ? tracepoint->name : NULL;
}

/*
 * libtraceevent is not made for damaged text, and often fails on the C of a print format, which we
 * never use. So it gets a format made anew, of the fields that have the usual form.
 */
static char *plain_format(const char *text, u64 id)
{
	g_autoptr(GRegex) regex = g_regex_new(FIELD_LINE, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GString) common = g_string_new(NULL), own = g_string_new(NULL);
	g_autoptr(GMatchInfo) match = NULL;
	const char *name = text + strlen("name: ");
	g_autofree char *word = g_strndup(name, strcspn(name, "\n"));

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *line = g_match_info_fetch(match, 0);

		g_string_append(strstr(line, " common_") ? common : own, line);
	}
	g_strcanon(word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
	return g_strdup_printf("name: %s\nID: %" PRIu64 "\nformat:\n%s\n%s\nprint fmt: \"\"\n",
			       *word ? word : "_", id, common->str, own->str);
}

struct tep_event *tracing_data_format(struct tracing_data *tracing, u64 id)
{
	struct tracepoint *tracepoint = g_hash_table_lookup(tracing->by_id, GSIZE_TO_POINTER(id));

	if (!tracepoint || !tracepoint->text)
		return tracepoint ? tracepoint->format : NULL;
	g_autofree char *text = plain_format(tracepoint->text, id);

	g_clear_pointer(&tracepoint->text, g_free);
	if (tep_parse_format(tracing->tep, &tracepoint->format, text, strlen(text),
			     tracepoint->system))
		tracepoint->format = NULL;
	return tracepoint->format;
}
