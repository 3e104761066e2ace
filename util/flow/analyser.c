// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/flow/analyser.h"

#include "util/flow/coroutine.h"
#include "util/flow/explain.h"
#include "util/flow/resolve.h"

/* A switch inside a case may show only once the outer table is known. */
#define MAX_TABLE_ROUNDS 3

struct decoding {
	const struct arch *arch;
	struct decoder *decoder;
};

struct analyser {
	struct debug_set *debug_infos;
	struct decoding decoding;
	struct image *image;
	struct function_info info;
	struct obstack arena;
	struct ssa ssa;
	GArray *insns, *hidden_edges;
};

struct analyser *analyser_create(struct name_indexes *indexes)
{
	struct analyser *analyser = g_new0(struct analyser, 1);

	analyser->debug_infos = debug_set_create(indexes);
	analyser->insns = g_array_new(FALSE, FALSE, sizeof(struct insn));
	analyser->hidden_edges = g_array_new(FALSE, FALSE, sizeof(struct hidden_edge));
	function_info_init(&analyser->info);
	arena_init(&analyser->arena);
	ssa_init(&analyser->ssa);
	return analyser;
}

static void set_arch(struct decoding *decoding, const struct arch *arch)
{
	if (decoding->arch == arch)
		return;
	if (decoding->arch)
		decoding->arch->decoder_destroy(decoding->decoder);
	*decoding = (struct decoding){ arch, arch ? arch->decoder_create() : NULL };
}

void analyser_destroy(struct analyser *analyser)
{
	if (!analyser)
		return;
	set_arch(&analyser->decoding, NULL);
	ssa_deinit(&analyser->ssa);
	arena_deinit(&analyser->arena);
	function_info_deinit(&analyser->info);
	g_array_unref(analyser->hidden_edges);
	g_array_unref(analyser->insns);
	debug_set_destroy(analyser->debug_infos);
	g_free(analyser);
}

struct debug_info *analyser_debug_info(struct analyser *analyser, struct image *image)
{
	return image ? debug_set_get(analyser->debug_infos, image) : NULL;
}

static void add_range(GArray *ranges, const struct symbol *symbol)
{
	struct code_range range = { symbol->address, symbol->address + symbol->size };

	g_array_insert_val(ranges,
			   ranges->len && range.start > ((struct code_range *)ranges->data)->start,
			   range);
}

/* Without DWARF, only its name ties a cold part to its function. */
static void describe_by_symbols(struct image *image, const struct symbol *symbol,
				struct function_info *info)
{
	bool is_cold = g_str_has_suffix(symbol->name, ".cold");
	g_autofree char *name =
		is_cold ? g_strndup(symbol->name, strlen(symbol->name) - strlen(".cold"))
			: g_strconcat(symbol->name, ".cold", NULL);
	const struct symbol *other = image_symbol_named(image, name);

	/* A name that several functions have ties nothing. */
	if (other && image_symbol_named(image, symbol->name) != symbol)
		other = NULL;
	add_range(info->ranges, symbol);
	if (other)
		add_range(info->ranges, other);
	info->entry = is_cold && other ? other->address : symbol->address;
}

u64 analyser_select(struct analyser *analyser, struct image *image, const struct symbol *symbol)
{
	struct debug_info *debug = analyser_debug_info(analyser, image);

	analyser->image = image;
	function_info_clear(&analyser->info);
	if (!debug || !debug->ops->function ||
	    !debug->ops->function(debug, symbol->address, &analyser->info))
		describe_by_symbols(image, symbol, &analyser->info);
	return analyser->info.entry;
}

static bool is_too_large(const struct function_info *info)
{
	u64 size = 0;

	for (u32 i = 0; i < info->ranges->len && size <= CODE_MAX_BYTES; i++) {
		const struct code_range *range = &g_array_index(info->ranges, struct code_range, i);

		size += MIN(range->end - range->start, CODE_MAX_BYTES + 1);
	}
	return size > CODE_MAX_BYTES;
}

static bool build_ssa(struct ssa *ssa, struct cfg *cfg, const struct code *code)
{
	g_autoptr(GArray) tables = jump_tables_new();
	int round = 0;

	do {
		cfg_build(cfg, code, tables);
		if (!ssa_run(ssa, cfg))
			return false;
	} while (round++ < MAX_TABLE_ROUNDS && ssa_find_jump_tables(ssa, tables));
	cfg_find_structure(cfg);
	ssa_find_strides(ssa);
	return true;
}

/* What is done with the claims on a function, before they are dropped. */
typedef void inference_user(struct inference *inference, const struct signature *signature,
			    void *context);

static void analyse(struct analyser *analyser, GArray *saved_pointers, inference_user *use,
		    void *context)
{
	struct image *image = analyser->image;
	const struct symbol *symbol = image_symbol_at(image, analyser->info.entry);
	struct signature signature = { 0 };
	struct inference inference;
	struct cfg cfg;

	if (is_too_large(&analyser->info))
		return;
	set_arch(&analyser->decoding, arch_for_machine(image_machine(image)));

	void *mark = obstack_alloc(&analyser->arena, 1);
	struct code code = {
		.image = image,
		.arch = analyser->decoding.arch,
		.decoder = analyser->decoding.decoder,
		.debug = analyser_debug_info(analyser, image),
		.kernel_debug = analyser_debug_info(analyser, image_kernel(image)),
		.info = &analyser->info,
		.arena = &analyser->arena,
		.is_kernel = image_kind(image) != IMAGE_USER,
		.hidden_edges = analyser->hidden_edges,
		.saved_pointers = saved_pointers,
	};

	code_decode(&code, analyser->insns);
	if (code.entry != NONE && build_ssa(&analyser->ssa, &cfg, &code)) {
		if (!code.debug || !symbol ||
		    !code.debug->ops->signature(code.debug, symbol, 0, &signature))
			signature.prototype = NULL;
		inference_run(&inference, &analyser->ssa, &signature);
		use(&inference, &signature, context);
		inference_deinit(&inference);
	}
	obstack_free(&analyser->arena, mark);
}

static void make_function(struct inference *inference, const struct signature *signature,
			  void *context)
{
	const struct code *code = inference->code;
	struct function *function = g_new(struct function, 1);

	*function = (struct function){ code->image, code->arch, code->info->entry };
	resolve_function(inference, function);
	resolve_results(inference, signature, function);
	resolve_skid(inference->cfg, function);
	*(struct function **)context = function;
}

static void make_explanation(struct inference *inference, const struct signature *signature,
			     void *context)
{
	struct function *function;

	inference->explanation = explanation_create(inference->code->count);
	make_function(inference, signature, &function);
	function_destroy(function);
	*(struct explanation **)context = inference->explanation;
}

static void make_function_with_paths(struct inference *inference, const struct signature *signature,
				     void *context)
{
	struct function **function = context;

	make_function(inference, signature, function);
	resolve_paths(inference, *function);
	/* rustc merges functions with the same code, and keeps no symbol for the one it drops. */
	(*function)->may_be_merged =
		inference->code->info->folding ||
		(signature->prototype && signature->prototype->language == LANGUAGE_RUST);
}

struct coroutine {
	const struct symbol *body;
	GArray *saved_pointers;
};

static void read_ramp(struct inference *inference, const struct signature *signature, void *context)
{
	const struct coroutine *coroutine = context;

	coroutine_read_ramp(inference, coroutine->body, coroutine->saved_pointers);
}

static void analyse_selected(struct analyser *analyser, inference_user *use, void *context)
{
	struct image *image = analyser->image;
	const struct symbol *symbol = image_symbol_at(image, analyser->info.entry);
	const struct symbol *ramp = symbol ? coroutine_ramp(image, symbol) : NULL;
	g_autoptr(GArray) saved_pointers = NULL;

	if (ramp) {
		saved_pointers = g_array_new(FALSE, FALSE, sizeof(struct saved_pointer));
		analyser_select(analyser, image, ramp);
		analyse(analyser, NULL, read_ramp, &(struct coroutine){ symbol, saved_pointers });
		analyser_select(analyser, image, symbol);
	}
	analyse(analyser, saved_pointers, use, context);
}

struct function *analyser_run(struct analyser *analyser, bool wants_paths)
{
	struct function *function = NULL;

	analyse_selected(analyser, wants_paths ? make_function_with_paths : make_function,
			 &function);
	return function;
}

struct explanation *analyser_explain(struct analyser *analyser)
{
	struct explanation *explanation = NULL;

	analyse_selected(analyser, make_explanation, &explanation);
	return explanation;
}
