// SPDX-License-Identifier: GPL-2.0-or-later
/* Deal functions out to threads, a unit at a time, and keep the results. */
#include "util/flow/engine.h"

#include <elf.h>

#include "util/base/progress.h"
#include "util/flow/analyser.h"
#include "util/image/dwarf_file.h"

#define MAX_JOBS 256
/* A unit with more code than this is shared between threads, which each then read its types. */
#define BATCH_BYTES (96 << 10)
/* A sweep starts afresh after this many batches, since libdw's caches only grow. */
#define BATCHES_BEFORE_RESET 64

struct engine {
	unsigned int jobs;
	struct analyser **analysers; /* one for each job; the first also serves the caller */
	struct name_indexes *indexes;
	GHashTable *functions; /* struct symbol -> struct function, or NULL if too large */
	GPtrArray *owned;
};

struct task {
	struct image *image;
	const struct symbol *symbol;
	u64 unit;
	struct function *function;
};

struct work {
	struct engine *engine;
	GArray *tasks;
	u64 bytes; /* of their code */
	struct progress *progress;
	GMutex lock; /* for the rest, and for @visit */
	u32 next_task, next_analyser;
	void (*visit)(const struct function *function, void *context); /* NULL to keep them */
	void *context;
};

struct engine *engine_create(unsigned int jobs)
{
	struct engine *engine = g_new(struct engine, 1);

	engine->jobs = MIN(jobs ?: g_get_num_processors(), MAX_JOBS);
	engine->indexes = name_indexes_create();
	engine->functions = g_hash_table_new(NULL, NULL);
	engine->owned = g_ptr_array_new_with_free_func((GDestroyNotify)function_destroy);
	engine->analysers = g_new(struct analyser *, engine->jobs);
	for (unsigned int i = 0; i < engine->jobs; i++)
		engine->analysers[i] = analyser_create(engine->indexes);
	return engine;
}

void engine_destroy(struct engine *engine)
{
	if (!engine)
		return;
	g_ptr_array_unref(engine->owned);
	g_hash_table_destroy(engine->functions);
	for (unsigned int i = 0; i < engine->jobs; i++)
		analyser_destroy(engine->analysers[i]);
	g_free(engine->analysers);
	name_indexes_destroy(engine->indexes);
	g_free(engine);
}

static enum reason why_no_code(struct image *image)
{
	switch (image_state(image)) {
	case IMAGE_NOT_A_FILE:
		return REASON_NOT_A_FILE;
	case IMAGE_NOT_FOUND:
		return REASON_NO_BINARY;
	case IMAGE_WRONG_BUILD:
		return REASON_WRONG_BUILD;
	default:
		if (!image_machine(image) && image_kind(image) != IMAGE_USER)
			return REASON_NO_DEBUG_INFO;
		return arch_for_machine(image_machine(image)) ? REASON_NONE : REASON_ARCHITECTURE;
	}
}

static const struct symbol *code_symbol_at(struct image *image, u64 address, enum reason *reason)
{
	*reason = image ? why_no_code(image) : REASON_NO_MAPPING;
	if (*reason)
		return NULL;

	const struct symbol *symbol = image_extent_at(image, address);
	size_t size;

	if (symbol && (symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_PLT) &&
	    image_bytes(image, symbol->address, &size))
		return symbol;
	*reason = image_state(image) == IMAGE_NO_DEBUG_INFO	      ? REASON_NO_DEBUG_INFO
		  : image_state(image) == IMAGE_UNREADABLE_DEBUG_INFO ? REASON_UNREADABLE_DEBUG_INFO
								      : REASON_NO_FUNCTION;
	return NULL;
}

static void add_task(struct work *work, struct image *image, const struct symbol *symbol)
{
	struct task task = { image, symbol };

	if (image_state(image) == IMAGE_HAS_DWARF)
		task.unit = dwarf_unit_key(image, symbol->address);
	g_array_append_val(work->tasks, task);
	work->bytes += symbol->size;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct task *a = left, *b = right;

	if (a->image != b->image)
		return a->image < b->image ? -1 : 1;
	if (a->unit != b->unit)
		return a->unit < b->unit ? -1 : 1;
	return (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

/* The next tasks of one unit; *@end is where they end. NULL when there are none. */
static struct task *take_batch(struct work *work, struct task **end)
{
	struct task *tasks = (struct task *)work->tasks->data;
	u64 bytes = 0;

	g_mutex_lock(&work->lock);
	u32 first = work->next_task, next = first;

	while (next < work->tasks->len && bytes < BATCH_BYTES &&
	       tasks[next].image == tasks[first].image && tasks[next].unit == tasks[first].unit)
		bytes += tasks[next++].symbol->size;
	work->next_task = next;
	g_mutex_unlock(&work->lock);
	if (next == first)
		return NULL;
	*end = tasks + next;
	return tasks + first;
}

static void run_task(struct work *work, struct analyser *analyser, struct task *task)
{
	u64 entry = analyser_select(analyser, task->image, task->symbol);

	if (!work->visit) {
		task->function = analyser_run(analyser, true);
		if (task->function)
			task->function->symbol = task->symbol;
		return;
	}
	/* A cold part, or a label inside a function, is visited with its entry. */
	struct function *function =
		entry == task->symbol->address ? analyser_run(analyser, false) : NULL;

	if (!function)
		return;
	g_mutex_lock(&work->lock);
	work->visit(function, work->context);
	g_mutex_unlock(&work->lock);
	function_destroy(function);
}

static void *run_batches(void *argument)
{
	struct work *work = argument;
	struct analyser *analyser =
		work->engine->analysers[g_atomic_int_add(&work->next_analyser, 1)];
	struct analyser *scratch = NULL;
	struct task *task, *end;

	for (u32 batch = 0; (task = take_batch(work, &end)); batch++) {
		if (work->visit && batch % BATCHES_BEFORE_RESET == 0) {
			analyser_destroy(scratch);
			analyser = scratch = analyser_create(work->engine->indexes);
		}
		for (; task < end; task++) {
			run_task(work, analyser, task);
			progress_advance(work->progress, 1);
		}
	}
	analyser_destroy(scratch);
	return NULL;
}

/* @tasks are in order. */
static void announce_units(const struct task *tasks, u32 count)
{
	for (u32 i = 0, units = 0; i < count; i++) {
		bool is_new_image = !i || tasks[i].image != tasks[i - 1].image;

		if (is_new_image)
			units = 0;
		if (tasks[i].unit && (is_new_image || tasks[i].unit != tasks[i - 1].unit))
			dwarf_expect_units(tasks[i].image, ++units);
	}
}

static void run_work(struct work *work)
{
	/* Each thread has to open the debug info, which is not worth it for less than a batch. */
	unsigned int extra = MIN(work->engine->jobs - 1, work->bytes / BATCH_BYTES);
	GThread *threads[MAX_JOBS];

	g_array_sort(work->tasks, compare_tasks);
	announce_units((struct task *)work->tasks->data, work->tasks->len);
	g_mutex_init(&work->lock);
	if (work->tasks->len > 1)
		work->progress = progress_create("Typing functions", work->tasks->len);
	/* If a thread cannot be had, the others do its share. */
	for (unsigned int i = 0; i < extra; i++)
		threads[i] = g_thread_try_new("analyse", run_batches, work, NULL);
	run_batches(work);
	for (unsigned int i = 0; i < extra; i++) {
		if (threads[i])
			g_thread_join(threads[i]);
	}
	progress_destroy(work->progress);
	g_mutex_clear(&work->lock);
}

void engine_prepare(struct engine *engine, const struct code_address *addresses, size_t count)
{
	g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(struct task));
	struct work work = { engine, tasks };
	enum reason reason;

	for (size_t i = 0; i < count; i++) {
		const struct symbol *symbol =
			code_symbol_at(addresses[i].image, addresses[i].address, &reason);

		if (symbol && !g_hash_table_contains(engine->functions, symbol)) {
			g_hash_table_insert(engine->functions, (void *)symbol, NULL);
			add_task(&work, addresses[i].image, symbol);
		}
	}
	run_work(&work);
	for (u32 i = 0; i < tasks->len; i++) {
		const struct task *task = &g_array_index(tasks, struct task, i);

		g_hash_table_insert(engine->functions, (void *)task->symbol, task->function);
		g_ptr_array_add(engine->owned, task->function);
	}
}

const struct function *engine_function(struct engine *engine, struct image *image, u64 address,
				       enum reason *reason)
{
	const struct symbol *symbol = code_symbol_at(image, address, reason);

	if (!symbol)
		return NULL;
	if (!g_hash_table_contains(engine->functions, symbol))
		engine_prepare(engine, &(struct code_address){ image, address }, 1);

	const struct function *function = g_hash_table_lookup(engine->functions, symbol);

	*reason = function ? REASON_NONE : REASON_TOO_LARGE;
	return function;
}

struct explanation *engine_explain(struct engine *engine, const struct function *function)
{
	analyser_select(engine->analysers[0], function->image, function->symbol);
	return analyser_explain(engine->analysers[0]);
}

void engine_sweep(struct engine *engine, struct image *image,
		  void (*visit)(const struct function *function, void *context), void *context)
{
	g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(struct task));
	struct work work = { engine, tasks, .visit = visit, .context = context };
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);
	enum reason reason;

	for (size_t i = 0; i < count; i++) {
		if (symbols[i].kind == SYMBOL_FUNCTION &&
		    code_symbol_at(image, symbols[i].address, &reason) == &symbols[i])
			add_task(&work, image, &symbols[i]);
	}
	run_work(&work);
}

static struct debug_info *debug_info_of(struct engine *engine, struct image *image)
{
	return analyser_debug_info(engine->analysers[0], image);
}

bool engine_global_at(struct engine *engine, struct image *image, u64 address, const char **name,
		      u64 *start, struct type **type)
{
	const struct symbol *symbol = image_symbol_at(image, address);
	struct debug_info *debug = debug_info_of(engine, image);
	struct global global;

	if (!symbol || symbol->kind != SYMBOL_OBJECT || !debug)
		return false;
	/* Leave the last function's unit, whose statics could hide the global. */
	if (debug->ops->function) {
		struct function_info none;

		function_info_init(&none);
		debug->ops->function(debug, address, &none);
		function_info_deinit(&none);
	}
	if (!debug->ops->global(debug, symbol, &global))
		return false;
	*name = global.name ?: symbol->name;
	*start = global.address;
	*type = global.type;
	return true;
}

void engine_find_types(struct engine *engine, struct image *image, const char *name,
		       GPtrArray *types)
{
	struct debug_info *debug = debug_info_of(engine, image);
	g_autoptr(GPtrArray) found = g_ptr_array_new();

	if (debug)
		debug->ops->find_types(debug, name, found);
	for (u32 i = 0; i < found->len; i++) {
		bool is_new = true;

		for (u32 j = 0; j < types->len && is_new; j++)
			is_new = !type_same(types->pdata[j], found->pdata[i]);
		if (is_new)
			g_ptr_array_add(types, found->pdata[i]);
	}
}
