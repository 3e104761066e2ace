// SPDX-License-Identifier: GPL-2.0-or-later
/* The format is the "Callgrind Format Specification" in valgrind's manual. */
#include "util/base/text.h"
#include "util/export/export.h"
#include "util/view/cells.h"

#define NO_NAME "???"

/* A function at one depth of recursion, or a member. */
struct routine {
	const char *name, *object, *file; /* the first is interned; the others may be NULL */
	u32 line;
	u64 last_stack;		/* the serial of the last one that it was on */
	struct routine *deeper; /* its next run on that stack */
};

/* Each kind of name is spelled once, and after that goes by its number. */
enum name_kind {
	NAME_OBJECT,
	NAME_FILE,
	NAME_FUNCTION,
	NAME_KINDS,
};

struct exporter {
	FILE *out;
	struct session *session;
	GPtrArray *routines;
	GHashTable *outermost;	   /* a set of routines, by name and object */
	GHashTable *leaves;	   /* by target */
	struct histogram *members; /* by routine */
	struct histogram *calls;   /* by caller, callee and line */
	u64 serial;

	GArray *counters; /* the one for each column */
	GHashTable *numbers[NAME_KINDS];
};

static guint routine_hash(const void *key)
{
	return g_direct_hash(((const struct routine *)key)->name);
}

static gboolean routine_equal(const void *left, const void *right)
{
	const struct routine *a = left, *b = right;

	return a->name == b->name && a->object == b->object;
}

static struct routine *add_routine(struct exporter *exporter, struct routine model)
{
	struct routine *routine = g_memdup2(&model, sizeof(model));

	g_ptr_array_add(exporter->routines, routine);
	return routine;
}

static struct routine *find_routine(struct exporter *exporter, struct routine model)
{
	struct routine *routine = g_hash_table_lookup(exporter->outermost, &model);

	if (!routine)
		g_hash_table_add(exporter->outermost, routine = add_routine(exporter, model));
	if (!routine->file) {
		routine->file = model.file;
		routine->line = model.line;
	}
	return routine;
}

/* As valgrind does, call the second run of "f" on a stack "f'2", so that no cost counts twice. */
static struct routine *routine_of_frame(struct exporter *exporter, const struct call_frame *frame)
{
	struct routine model = { frame->function, frame->image ? image_path(frame->image) : NULL,
				 frame->line.path, frame->line.number };
	struct routine *routine = find_routine(exporter, model);

	for (u32 run = 2; routine->last_stack == exporter->serial; run++) {
		if (!routine->deeper) {
			model.name =
				session_printf(exporter->session, "%s'%u", frame->function, run);
			model.file = routine->file;
			routine->deeper = add_routine(exporter, model);
		}
		routine = routine->deeper;
	}
	routine->last_stack = exporter->serial;
	return routine;
}

static struct routine *routine_of_target(struct exporter *exporter, struct target *target)
{
	struct routine *routine = g_hash_table_lookup(exporter->leaves, target);

	if (routine)
		return routine;
	g_autofree char *name = member_full_name(target_type_name(target),
						 session_member(exporter->session, target));
	struct routine model = { session_intern(exporter->session, name) };
	int line;

	if (target->type && type_location(target->type, &model.file, &line))
		model.line = line;
	routine = find_routine(exporter, model);
	g_hash_table_insert(exporter->leaves, target, routine);
	return routine;
}

static void add_call(struct exporter *exporter, const struct routine *caller,
		     const struct call_frame *frame, const struct routine *callee,
		     const struct hit *hit)
{
	/* A line means nothing in another file than the function's. */
	u32 line = frame->line.path == caller->file ? frame->line.number : 0;
	struct key_value key[] = { { .data = caller }, { .data = callee }, { .number = line } };

	histogram_charge(exporter->calls, histogram_row(exporter->calls, key), hit);
}

static void add_stack(const struct hit *hit, const struct histogram_row *group,
		      const struct call_stack *stack, void *context)
{
	struct exporter *exporter = context;
	const struct routine *caller = NULL, *leaf = routine_of_target(exporter, hit->target);

	exporter->serial++;
	for (u32 i = stack->count; i--;) {
		if (caller && stack->frames[i]->function == stack->frames[i + 1]->function)
			continue;
		const struct routine *callee = routine_of_frame(exporter, stack->frames[i]);

		if (caller)
			add_call(exporter, caller, stack->frames[i + 1], callee, hit);
		caller = callee;
	}
	if (caller)
		add_call(exporter, caller, stack->frames[0], leaf, hit);
	histogram_charge(exporter->members,
			 histogram_row(exporter->members, &(struct key_value){ .data = leaf }),
			 hit);
}

static void write_text(FILE *out, const char *before, const char *text)
{
	g_autofree char *printable = text_printable(text);

	fprintf(out, "%s%s\n", before, printable);
}

static void write_name(struct exporter *exporter, const char *key, enum name_kind kind,
		       const char *name)
{
	GHashTable *numbers = exporter->numbers[kind];

	name = name && *name ? name : NO_NAME;
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));

	if (number) {
		fprintf(exporter->out, "%s=(%u)\n", key, number);
		return;
	}
	number = g_hash_table_size(numbers) + 1;
	g_hash_table_insert(numbers, (char *)name, GUINT_TO_POINTER(number));
	fprintf(exporter->out, "%s=(%u)", key, number);
	write_text(exporter->out, " ", name);
}

static void write_routine(struct exporter *exporter, const struct routine *routine, bool is_callee)
{
	write_name(exporter, is_callee ? "cob" : "ob", NAME_OBJECT, routine->object);
	write_name(exporter, is_callee ? "cfi" : "fl", NAME_FILE, routine->file);
	write_name(exporter, is_callee ? "cfn" : "fn", NAME_FUNCTION, routine->name);
}

static void write_costs(struct exporter *exporter, const u64 *counters)
{
	const struct metrics *metrics = &exporter->session->metrics;

	for (guint i = 0; i < exporter->counters->len; i++) {
		u32 counter = g_array_index(exporter->counters, u32, i);
		u64 grain = counter == COUNTER_WEIGHT ? metrics->grain : 1;

		fprintf(exporter->out, " %" PRIu64,
			counter_figure(metrics, counter, counters[counter]) / grain);
	}
	putc('\n', exporter->out);
}

static void add_column(struct exporter *exporter, GString *names, const char *name,
		       const char *description, u32 counter)
{
	g_autoptr(GString) word = g_string_new(g_ascii_isalpha(*name) ? " " : " e");

	for (const char *at = name; *at; at++)
		g_string_append_c(word, g_ascii_isalnum(*at) ? *at : '_');
	g_string_append_c(word, ' ');
	while (strstr(names->str, word->str))
		g_string_insert_c(word, (gssize)word->len - 1, '_');
	g_string_append(names, word->str + 1);
	fprintf(exporter->out, "event:%s", word->str);
	write_text(exporter->out, ": ", description ?: name);
	g_array_append_val(exporter->counters, counter);
}

static void write_header(struct exporter *exporter)
{
	const struct metrics *metrics = &exporter->session->metrics;
	const struct profile_info *info = profile_info(exporter->session->inputs[0].profile);
	g_autoptr(GString) names = g_string_new(" ");

	fputs("# callgrind format\nversion: 1\ncreator: datatype-prof " VERSION "\n",
	      exporter->out);
	write_text(exporter->out, "cmd: ", info->command_line ?: info->name);
	fputs("positions: line\n", exporter->out);
	if (!(info->gives & GIVES_EXACT_COUNTS)) {
		/* Viewers show the first event, so that must be in proportion to the weight. */
		if (!metrics->has_equal_samples)
			add_column(exporter, names, "weight", metrics_weight_name(metrics),
				   COUNTER_WEIGHT);
		add_column(exporter, names, "samples", NULL, COUNTER_SAMPLES);
		add_column(exporter, names, "period", "sum of the samples' periods",
			   COUNTER_PERIOD);
	}
	for (u32 i = METRIC_INDEX_PERCENT + 1; i < metrics->list->len; i++) {
		const struct metric *metric = metrics_at(metrics, i);

		if (metric->kind == METRIC_COUNT)
			add_column(exporter, names, metric->name,
				   metric->event ? metric->event->description : NULL,
				   metric->counter);
	}
	fprintf(exporter->out, "events:%s\nsummary:", g_strchomp(names->str));
	write_costs(exporter, exporter->members->totals);
}

static void write_body(struct exporter *exporter)
{
	const struct routine *current = NULL;

	for (guint i = 0; i < exporter->members->rows->len; i++) {
		const struct histogram_row *row = exporter->members->rows->pdata[i];
		const struct routine *member = row->values[0].data;

		putc('\n', exporter->out);
		write_routine(exporter, member, false);
		fprintf(exporter->out, "%u", member->line);
		write_costs(exporter, row->counters);
	}
	for (guint i = 0; i < exporter->calls->rows->len; i++) {
		const struct histogram_row *row = exporter->calls->rows->pdata[i];
		const struct routine *callee = row->values[1].data;

		if (row->values[0].data != current) {
			current = row->values[0].data;
			putc('\n', exporter->out);
			write_routine(exporter, current, false);
		}
		write_routine(exporter, callee, true);
		/* Readers drop a call that was made no times. */
		fprintf(exporter->out, "calls=%" PRIu64 " %u\n%" PRIu64,
			MAX(row->counters[COUNTER_SAMPLES], 1), callee->line,
			row->values[2].number);
		write_costs(exporter, row->counters);
	}
	fputs("\ntotals:", exporter->out);
	write_costs(exporter, exporter->members->totals);
}

void export_callgrind(FILE *out, struct call_graph *graph)
{
	static const struct sort_key part = { "part", KEY_NUMBER };
	struct session *session = graph->session;
	g_autoptr(GPtrArray) routines = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) outermost = g_hash_table_new(routine_hash, routine_equal);
	g_autoptr(GHashTable) leaves = g_hash_table_new(NULL, NULL);
	g_autoptr(histogram_t) members =
		histogram_create(session, &(struct sort_keys){ 1, { &part } });
	g_autoptr(histogram_t) calls =
		histogram_create(session, &(struct sort_keys){ 3, { &part, &part, &part } });
	g_autoptr(GArray) counters = g_array_new(FALSE, FALSE, sizeof(u32));
	struct exporter exporter = { out,    session, routines, outermost,
				     leaves, members, calls,	.counters = counters };

	call_graph_visit(graph, &(struct stack_visitor){ .visit = add_stack }, &exporter);
	for (int kind = 0; kind < NAME_KINDS; kind++)
		exporter.numbers[kind] = g_hash_table_new(g_str_hash, g_str_equal);
	write_header(&exporter);
	write_body(&exporter);
	for (int kind = 0; kind < NAME_KINDS; kind++)
		g_hash_table_unref(exporter.numbers[kind]);
}
