// SPDX-License-Identifier: GPL-2.0-or-later
/* It follows the "Callgrind Format Specification" in valgrind's manual. */
#include "util/profile/callgrind_parser.h"

#include "util/base/error.h"
#include "util/base/log.h"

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
		/* pprof writes a timer's samples, and names them with their unit: "cpu(ms)". */
		.is_precise = !g_str_has_suffix(name, ")"),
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

/* A command does not quote its words, so only the file system can tell a path with blanks. */
static char *program_of(const char *command)
{
	size_t first = strcspn(command, " ");

	for (size_t end = first; end < PATH_MAX; end += 1 + strcspn(command + end + 1, " ")) {
		g_autofree char *path = g_strndup(command, end);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&path);
		if (!command[end])
			break;
	}
	return g_strndup(command, first);
}

static void announce_thread(struct parser *parser)
{
	parser->is_announced = true;
	if (!parser->visitor->comm || !parser->command)
		return;
	g_autofree char *program = program_of(parser->command);
	g_autofree char *name = g_path_get_basename(program);

	parser->visitor->comm(parser->context, &(struct profile_comm){ .pid = parser->pid,
								       .tid = current_tid(parser),
								       .name = name });
}

/* pprof gives each caller a line of zeroes, at an address that is inside an instruction. */
static bool has_cost(const u64 *columns, int count)
{
	while (count && !columns[count - 1])
		count--;
	return count;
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
	} else if (!parser->in_call && has_cost(columns, count) && visitor->cost) {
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
	info->counts.samples += has_cost(columns, count);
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
	parser->has_read_costs |= !parser->in_call;
	if (parser->visitor)
		deliver(parser, columns, count);
	else if (!parser->in_call)
		add_up(parser, columns, count);
	parser->in_call = false;
}

void callgrind_parse_line(struct parser *parser, char *line)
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
