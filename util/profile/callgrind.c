// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Callgrind's output, as the "Callgrind Format Specification" in valgrind's manual has it. The
 * first pass, with no visitor, learns the events and reports damage.
 */
#include "util/base/error.h"
#include "util/base/log.h"
#include "util/base/progress.h"
#include "util/profile/callgrind_syntax.h"
#include "util/profile/reader.h"

#define MAX_LINE_SIZE (1 << 20)
#define MAX_EVENTS 256
#define BOM "\xef\xbb\xbf"

enum name_kind {
	NAME_OBJECT,
	NAME_FILE,
	NAME_FUNCTION,
	NAME_KINDS
};

struct parser {
	struct profile *profile;
	GStringChunk *strings;
	const struct profile_visitor *visitor; /* NULL in the first pass */
	void *context;
	const struct input *input;
	u64 line_number;
	const char *problem; /* ends this input */
	GError *error;	     /* ends the opening */

	GHashTable *names[NAME_KINDS]; /* by the numbers that stand for them */
	GHashTable *descriptions;      /* from "event:" lines, by name */
	const char *command;
	u32 pid, thread;
	bool is_announced;
	bool is_valgrind;
	bool is_valgrind_dump; /* as valgrind wrote it, not as a tool that kept its "creator:" */
	bool expects_totals; /* valgrind ends every part with them */
	bool has_read_costs; /* in this part */

	struct position_format position_format;
	u32 column_count;
	u16 event_of_column[MAX_EVENTS];
	u64 part_sums[MAX_EVENTS]; /* by column */

	struct position position;
	struct code_place place;
	const char *function_file; /* place.file may be that of inlined code */
	struct profile_call call;
	bool has_callee_object, has_callee_file; /* or else they are the caller's */
	bool in_call; /* the next line of numbers has the cost of @call */
};

/* The index of the event called @name, which the first pass adds. -1 if it cannot be had. */
static int find_event(struct parser *parser, const char *name)
{
	struct profile_info *info = &parser->profile->info;

	for (u32 i = 0; i < info->event_count; i++) {
		if (!strcmp(info->events[i].name, name))
			return i;
	}
	if (parser->visitor || info->event_count == MAX_EVENTS)
		return -1;
	*profile_add_event(parser->profile) = (struct profile_event){
		.name = g_strdup(name),
		.kind = EVENT_SIMULATED,
		.is_precise = true,
		.fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD,
	};
	return info->event_count - 1;
}

static void set_events(struct parser *parser, char *text)
{
	parser->column_count = 0;
	memset(parser->part_sums, 0, sizeof(parser->part_sums));
	for (const char *name; !parser->problem && (name = callgrind_take_word(&text));) {
		int event = find_event(parser, name);

		if (event < 0 || parser->column_count == MAX_EVENTS)
			parser->problem =
				"more than the limit of " G_STRINGIFY(MAX_EVENTS) " events";
		else
			parser->event_of_column[parser->column_count++] = event;
	}
}

/* "NAME [= FORMULA] [: LONG NAME]" */
static void define_event(struct parser *parser, char *text)
{
	char *long_name = strchr(text, ':');

	if (!long_name)
		return;
	*long_name++ = 0;
	text[strcspn(text, "= \t")] = 0;
	g_hash_table_insert(parser->descriptions, g_strdup(text), g_strdup(g_strstrip(long_name)));
}

static void check_totals(struct parser *parser, const char *text)
{
	const struct profile_event *events = parser->profile->info.events;
	u64 totals[MAX_EVENTS];
	int count = callgrind_parse_costs(text, totals, parser->column_count);

	parser->expects_totals = false;
	if (count <= 0)
		parser->problem = "totals that are not numbers";
	/* Some writers put the totals in the header, where there is nothing to compare yet. */
	for (int i = 0; !parser->visitor && parser->has_read_costs && i < count; i++) {
		if (totals[i] == parser->part_sums[i])
			continue;
		profile_warn_damage(parser->profile,
				    "%s, line %" PRIu64 ": the total of %s is %" PRIu64 ", but the "
				    "costs add up to %" PRIu64 "; the file was changed or damaged",
				    parser->input->name, parser->line_number,
				    events[parser->event_of_column[i]].name, totals[i],
				    parser->part_sums[i]);
		break;
	}
	memset(parser->part_sums, 0, sizeof(parser->part_sums));
	parser->has_read_costs = false;
}

static void note_part(struct parser *parser, u64 part)
{
	if (!parser->visitor && part > 1 && !parser->column_count &&
	    parser->profile->inputs->len == 1)
		log_note("%s is part %" PRIu64 " of its run; to add the others, name each with -i",
			 parser->input->name, part);
}

static void parse_header(struct parser *parser, const char *key, char *value)
{
	u64 number = g_ascii_strtoull(value, NULL, 10);

	if (!strcmp(key, "events")) {
		set_events(parser, value);
	} else if (!strcmp(key, "event")) {
		define_event(parser, value);
	} else if (!strcmp(key, "positions")) {
		if (!callgrind_parse_position_format(value, &parser->position_format))
			parser->problem = "positions of an unknown kind";
	} else if (!strcmp(key, "totals")) {
		check_totals(parser, value);
	} else if (!strcmp(key, "summary")) {
		/* It may be more than the costs, so it cannot be checked. */
		parser->expects_totals = parser->is_valgrind && !parser->has_read_costs;
	} else if (!strcmp(key, "creator")) {
		parser->is_valgrind = g_str_has_prefix(value, "callgrind-");
	} else if (!strcmp(key, "desc")) {
		parser->is_valgrind_dump |= g_str_has_prefix(value, "Timerange: Basic block");
	} else if (!strcmp(key, "cmd")) {
		parser->command = g_string_chunk_insert_const(parser->strings, value);
	} else if (!strcmp(key, "pid")) {
		parser->pid = number;
		parser->is_announced = false;
	} else if (!strcmp(key, "thread")) {
		parser->thread = number;
		parser->is_announced = false;
	} else if (!strcmp(key, "part")) {
		note_part(parser, number);
	} else if (!strcmp(key, "version") && number > 1) {
		parser->problem = "a version of the format that is newer than 1";
	}
}

/* "(NUMBER) NAME" defines a number, "(NUMBER)" uses it, and anything else is the name itself. */
static const char *parse_name(struct parser *parser, enum name_kind kind, const char *text)
{
	const char *name = text + 1;
	u64 number;
	bool has_number = *text == '(' && callgrind_take_number(&name, &number) && *name == ')';

	name = has_number ? callgrind_skip_blanks(name + 1) : text;
	if (has_number && !*name) {
		name = g_hash_table_lookup(parser->names[kind], GSIZE_TO_POINTER(number));
		/* With --mangle-names=no, valgrind itself leaves some files undefined. */
		if (!name && kind != NAME_FILE)
			parser->problem = "a name's number that was never defined";
	} else {
		name = g_string_chunk_insert_const(parser->strings, name);
		if (has_number)
			g_hash_table_insert(parser->names[kind], GSIZE_TO_POINTER(number),
					    (char *)name);
	}
	return name && *name && strcmp(name, "???") != 0 ? name : NULL;
}

/* Blanks after a path are an editor's, unless the file is really called so. */
static const char *parse_object(struct parser *parser, char *text)
{
	const char *path = strchr(text, '/');

	if (!path || !g_ascii_isspace(path[strlen(path) - 1]) ||
	    !g_file_test(path, G_FILE_TEST_EXISTS))
		g_strchomp(text);
	return parse_name(parser, NAME_OBJECT, text);
}

static void start_call(struct parser *parser, const char *text)
{
	struct profile_call *call = &parser->call;
	struct position target = parser->position;

	if (!callgrind_take_number(&text, &call->count) ||
	    !callgrind_take_position(&text, &parser->position_format, &target)) {
		parser->problem = "a call that cannot be read";
		return;
	}
	call->callee.address = target.address;
	call->callee.line = target.line;
	if (!parser->has_callee_object)
		call->callee.object = parser->place.object;
	if (!parser->has_callee_file)
		call->callee.file = parser->place.file;
	parser->has_callee_object = parser->has_callee_file = false;
	parser->in_call = true;
}

static void parse_specification(struct parser *parser, const char *key, char *value)
{
	struct code_place *place = &parser->place, *callee = &parser->call.callee;

	if (!g_str_has_suffix(key, "ob"))
		g_strchomp(value);
	if (!strcmp(key, "calls")) {
		start_call(parser, value);
	} else if (!strcmp(key, "cfn")) {
		callee->function = parse_name(parser, NAME_FUNCTION, value);
	} else if (!strcmp(key, "cfi") || !strcmp(key, "cfl")) {
		callee->file = parse_name(parser, NAME_FILE, value);
		parser->has_callee_file = true;
	} else if (!strcmp(key, "cob")) {
		callee->object = parse_object(parser, value);
		parser->has_callee_object = true;
	} else if (!strcmp(key, "fn")) {
		place->function = parse_name(parser, NAME_FUNCTION, value);
		place->file = parser->function_file;
	} else if (!strcmp(key, "fl")) {
		place->file = parser->function_file = parse_name(parser, NAME_FILE, value);
	} else if (!strcmp(key, "fi") || !strcmp(key, "fe")) {
		place->file = parse_name(parser, NAME_FILE, value);
	} else if (!strcmp(key, "ob")) {
		place->object = parse_object(parser, value);
	} else if (!strcmp(key, "jfi")) {
		/* Jumps cost nothing, but their lines may define names. */
		parse_name(parser, NAME_FILE, value);
	} else if (!strcmp(key, "jfn") || !strcmp(key, "frfn")) {
		parse_name(parser, NAME_FUNCTION, value);
	}
}

static u32 current_tid(const struct parser *parser)
{
	return parser->thread ?: parser->pid;
}

static void announce_thread(struct parser *parser)
{
	parser->is_announced = true;
	if (!parser->visitor->comm || !parser->command)
		return;
	g_autofree char *program = g_strndup(parser->command, strcspn(parser->command, " "));
	g_autofree char *name = g_path_get_basename(program);

	parser->visitor->comm(parser->context, &(struct profile_comm){ .pid = parser->pid,
								       .tid = current_tid(parser),
								       .name = name });
}

static void deliver(struct parser *parser, const u64 *columns, int count)
{
	const struct profile_visitor *visitor = parser->visitor;
	u64 values[MAX_EVENTS];

	memset(values, 0, parser->profile->info.event_count * sizeof(*values));
	for (int i = 0; i < count; i++)
		values[parser->event_of_column[i]] += columns[i];
	if (!parser->is_announced)
		announce_thread(parser);
	if (parser->in_call && visitor->call) {
		struct profile_call call = parser->call;

		call.pid = parser->pid;
		call.tid = current_tid(parser);
		call.site = parser->place;
		call.inclusive = values;
		visitor->call(parser->context, &call);
	} else if (!parser->in_call && count && visitor->cost) {
		visitor->cost(parser->context,
			      &(struct profile_cost){ parser->pid, current_tid(parser),
						      parser->place, values });
	}
}

static void add_up(struct parser *parser, const u64 *columns, int count)
{
	struct profile_info *info = &parser->profile->info;

	for (int i = 0; i < count; i++) {
		parser->part_sums[i] += columns[i];
		info->events[parser->event_of_column[i]].sample_count += columns[i];
	}
	info->counts.samples += count > 0;
	parser->has_read_costs = true;
}

static void parse_cost_line(struct parser *parser, const char *text)
{
	struct position position = parser->position;
	u64 columns[MAX_EVENTS];
	int count = -1;

	if (!parser->column_count) {
		parser->problem = "costs before any \"events:\" line";
		return;
	}
	if (!parser->position_format.has_address) {
		error_set(&parser->error,
			  "%s has no instruction addresses; run `valgrind --tool=callgrind "
			  "--dump-instr=yes --cache-sim=yes` to get them",
			  parser->input->name);
		return;
	}
	if (callgrind_take_position(&text, &parser->position_format, &position))
		count = callgrind_parse_costs(text, columns, parser->column_count);
	if (count < 0) {
		parser->problem = "costs that cannot be read";
		return;
	}
	/*
	 * Against its own specification, valgrind does not make the site of a call or a jump the
	 * base of the next position. It shows where a site has no own costs in this part.
	 */
	if (!parser->is_valgrind_dump || (count && !parser->in_call))
		parser->position = position;
	parser->place.address = position.address;
	parser->place.line = position.line;
	if (parser->visitor)
		deliver(parser, columns, count);
	else if (!parser->in_call)
		add_up(parser, columns, count);
	parser->in_call = false;
}

static void parse_line(struct parser *parser, char *line)
{
	if (g_str_has_prefix(line, BOM))
		line += strlen(BOM);
	line = (char *)callgrind_skip_blanks(line);
	if (!*line || *line == '#')
		return;
	if (g_ascii_isdigit(*line) || strchr("+-*", *line)) {
		parse_cost_line(parser, line);
		return;
	}
	char *separator = line;

	while (g_ascii_isalnum(*separator) || *separator == '_')
		separator++;
	char mark = *separator;

	if (mark != ':' && mark != '=') {
		parser->problem = "a line that is not in callgrind's format";
		return;
	}
	*separator = 0;
	if (parser->in_call)
		parser->problem = "a call without its cost";
	else if (mark == ':')
		parse_header(parser, line, g_strstrip(separator + 1));
	else
		parse_specification(parser, line, g_strchug(separator + 1));
}

/* Copy the line at @offset into @line, and return its size in the file. 0 at the end. */
static size_t read_line(struct parser *parser, struct window *window, u64 offset, GString *line)
{
	struct cursor bytes = window_at(window, offset, 1);
	const u8 *end = cursor_left(&bytes) ? memchr(bytes.at, '\n', cursor_left(&bytes)) : NULL;

	if (!end) {
		bytes = window_at(window, offset, MAX_LINE_SIZE);
		end = cursor_left(&bytes) ? memchr(bytes.at, '\n', cursor_left(&bytes)) : NULL;
	}
	size_t length = (end ?: bytes.end) - bytes.at;

	g_string_append_len(g_string_truncate(line, 0), (const char *)bytes.at, length);
	while (line->len && line->str[line->len - 1] == '\r')
		g_string_truncate(line, line->len - 1);
	if (length >= MAX_LINE_SIZE)
		parser->problem = "a line longer than the limit of 1 MiB";
	else if (strlen(line->str) != line->len)
		parser->problem = "bytes that are not text";
	/* Without the totals after it, a last line with no end may have lost digits. */
	else if (!end && length && parser->expects_totals &&
		 !g_str_has_prefix(line->str, "totals:"))
		parser->problem = "a line that is cut short";
	return length + !!end;
}

static void parse_lines(struct parser *parser, struct progress *progress)
{
	g_autoptr(GString) line = g_string_new(NULL);
	struct window window = { parser->input };

	for (u64 offset = 0, size; !parser->problem && !parser->error; offset += size) {
		size = read_line(parser, &window, offset, line);
		if (!size)
			break;
		parser->line_number++;
		if (!parser->problem)
			parse_line(parser, line->str);
		progress_advance(progress, size);
	}
	window_clear(&window);
}

static void finish_first_pass(struct parser *parser)
{
	struct profile_info *info = &parser->profile->info;

	if (parser->error)
		return;
	if (parser->problem && !info->counts.samples)
		error_set(&parser->error, "%s, line %" PRIu64 ": %s; copy or make the file again",
			  parser->input->name, parser->line_number, parser->problem);
	else if (parser->problem)
		profile_warn_damage(parser->profile,
				    "%s, line %" PRIu64 ": %s; only what comes before it is used",
				    parser->input->name, parser->line_number, parser->problem);
	else if (parser->expects_totals || parser->in_call)
		profile_warn_damage(parser->profile,
				    "%s is truncated after line %" PRIu64 ": costs may be missing",
				    parser->input->name, parser->line_number);
	if (!info->command_line)
		info->command_line = g_strdup(parser->command);
	for (u32 i = 0; i < info->event_count; i++) {
		struct profile_event *event = &info->events[i];

		if (!event->description)
			event->description =
				g_strdup(g_hash_table_lookup(parser->descriptions, event->name)
						 ?: callgrind_describe_event(event->name));
	}
}

static bool callgrind_read(struct profile *profile, const struct profile_visitor *visitor,
			   void *context, GError **error)
{
	struct progress *progress = progress_create("Reading costs", profile_input_size(profile));
	GError *failure = NULL;

	for (guint i = 0; !failure && i < profile->inputs->len; i++) {
		struct parser parser = {
			.profile = profile,
			.strings = profile->state,
			.visitor = visitor,
			.context = context,
			.input = profile->inputs->pdata[i],
			.descriptions =
				g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		};

		for (int kind = 0; kind < NAME_KINDS; kind++)
			parser.names[kind] = g_hash_table_new(NULL, NULL);
		parse_lines(&parser, progress);
		if (!visitor)
			finish_first_pass(&parser);
		for (int kind = 0; kind < NAME_KINDS; kind++)
			g_hash_table_unref(parser.names[kind]);
		g_hash_table_unref(parser.descriptions);
		failure = parser.error;
	}
	progress_destroy(progress);
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

static bool callgrind_recognises(struct cursor head)
{
	g_autofree char *text = g_strndup((const char *)head.at, cursor_left(&head));

	return text &&
	       g_regex_match_simple("^(" BOM ")?(# callgrind format|events:|creator: callgrind)",
				    text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static bool callgrind_open(struct profile *profile, GError **error)
{
	profile->state = g_string_chunk_new(65536);
	if (!callgrind_read(profile, NULL, NULL, error))
		return false;
	if (!profile->info.event_count)
		return error_set(error,
				 "%s is truncated: it has no \"events:\" line; make it again",
				 profile->info.name);
	return true;
}

static void callgrind_close(struct profile *profile)
{
	g_string_chunk_free(profile->state);
}

const struct reader callgrind_reader = { PROFILE_CALLGRIND, callgrind_recognises, callgrind_open,
					 callgrind_read, callgrind_close };
