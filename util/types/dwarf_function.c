// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A function's scopes, variables and signature, from its concrete DIE tree. dwarf_getscopes() is
 * slow, and loses its way in code that LTO has inlined.
 */
#include "util/types/dwarf_info.h"

struct describing {
	struct dwarf_info *info;
	struct function_info *function;
	const struct location *frame_base;
};

/* Compilers list the part with the entry first; a cold part may lie before it. */
u64 dwarf_described_entry(const struct die *function)
{
	for_each_range(range, function) {
		if (range.start < range.end)
			return range.start;
	}
	return 0;
}

static bool find_described(struct dwarf_info *info, u64 address, struct die *die)
{
	if (!die_unit_at(&info->reader, info->debug.image, address, die))
		return false;
	struct unit *unit = dwarf_unit(info, die);

	do {
		struct placed_die *placed = placed_die_before(unit->functions, address);

		if (placed && address < placed->end) {
			*die = placed->die;
			return true;
		}
	} while (dwarf_unit_deepen(unit));
	return false;
}

/*
 * With -fpatchable-function-entry, as in the arm64 kernel, gcc starts a function's range after the
 * no-ops at its entry. The symbol covers both, so its last byte is described where its first is
 * not.
 */
static bool find_function(struct dwarf_info *info, u64 address, struct die *die)
{
	if (find_described(info, address, die))
		return true;
	const struct symbol *symbol = image_symbol_at(info->debug.image, address);

	return symbol && symbol->kind == SYMBOL_FUNCTION &&
	       find_described(info, symbol->address + symbol->size - 1, die) &&
	       dwarf_described_entry(die) > address;
}

static void add_variable(struct describing *describing, struct die *die, u32 scope)
{
	struct function_info *function = describing->function;
	struct variable variable = {
		.name = die_name(die),
		.type = dwarf_type_of(describing->info, die),
		.scope = scope,
		.is_parameter = die_tag(die) == DW_TAG_formal_parameter,
		.declaration = { &describing->info->source, { (void *)die->addr, die->unit } },
	};

	dwarf_append_locations(die, function->variables->len, describing->frame_base,
			       function->locations);
	g_array_append_val(function->variables, variable);
}

static void add_call_site(struct dwarf_info *info, struct die *die)
{
	bool is_standard = die_tag(die) == DW_TAG_call_site;
	struct placed_die callee = { 0 };
	struct die_attribute attribute;

	if (!dwarf_formaddr(
		    die_own(die, is_standard ? DW_AT_call_return_pc : DW_AT_low_pc, &attribute),
		    &callee.start) &&
	    die_own(die, is_standard ? DW_AT_call_origin : DW_AT_abstract_origin, &attribute) &&
	    die_follow(&attribute, &callee.die) && die_tag(&callee.die) == DW_TAG_subprogram)
		g_array_append_val(info->callees, callee);
}

static void add_scope(struct describing *describing, struct die *die, u32 parent, int depth);

static void add_children(struct describing *describing, struct die *die, u32 scope, int depth)
{
	if (depth > DWARF_MAX_NESTING)
		return;
	for_each_child(child, die) {
		switch (die_tag(&child)) {
		case DW_TAG_formal_parameter:
		case DW_TAG_variable:
			add_variable(describing, &child, scope);
			break;
		case DW_TAG_GNU_formal_parameter_pack:
			add_children(describing, &child, scope, depth + 1);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_inlined_subroutine:
			add_scope(describing, &child, scope, depth + 1);
			break;
		case DW_TAG_call_site:
		case DW_TAG_GNU_call_site:
			add_call_site(describing->info, &child);
			break;
		}
	}
}

static void add_scope(struct describing *describing, struct die *die, u32 parent, int depth)
{
	GArray *scopes = describing->function->scopes;
	struct scope_range range = { .scope = scopes->len };
	struct scope scope = { .parent = parent, .frame = range.scope };

	if (die_tag(die) == DW_TAG_lexical_block)
		scope.frame = g_array_index(scopes, struct scope, parent).frame;
	else if (depth)
		scope.result = dwarf_type_of(describing->info, die);
	g_array_append_val(scopes, scope);
	for_each_range(code, die) {
		range.start = code.start;
		range.end = code.end;
		if (range.start < range.end)
			g_array_append_val(describing->function->scope_ranges, range);
	}
	add_children(describing, die, range.scope, depth);
	g_array_index(scopes, struct scope, range.scope).end = scopes->len;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* Where calls arrive at the function whose description starts at @described. */
static u64 true_entry(struct dwarf_info *info, u64 described)
{
	const struct symbol *symbol = image_symbol_at(info->debug.image, described);
	struct die other;

	if (!symbol || symbol->address == described || symbol->kind != SYMBOL_FUNCTION ||
	    find_described(info, symbol->address, &other))
		return described;
	return symbol->address;
}

bool dwarf_describe_function(struct debug_info *debug, u64 address, struct function_info *function)
{
	struct dwarf_info *info = dwarf_info_of(debug, debug);
	struct describing describing = { info, function };
	struct location frame_base;
	struct die die;

	info->unit = NULL;
	g_array_set_size(info->callees, 0);
	if (!find_function(info, address, &die))
		return false;
	info->unit = dwarf_unit(info, &die);
	function->convention = die_unit_convention(info, &die);
	if (dwarf_frame_base(&die, &frame_base))
		describing.frame_base = &frame_base;
	add_scope(&describing, &die, 0, 0);
	placed_dies_sort(info->callees);

	for (u32 i = 0; i < function->scope_ranges->len; i++) {
		struct scope_range *own =
			&g_array_index(function->scope_ranges, struct scope_range, i);
		struct code_range range = { own->start, own->end };

		if (own->scope)
			break;
		if (!i)
			function->entry = range.start = true_entry(info, range.start);
		g_array_append_val(function->ranges, range);
	}
	g_array_sort(function->ranges, compare_ranges);
	dwarf_find_folding(info, &die, function);
	return true;
}

/* Optimisers mark the copies of a function whose parameters they have changed. */
static bool is_altered_copy(const struct symbol *symbol)
{
	const char *suffix = strchr(symbol->name, '.');

	return suffix && (!g_str_has_prefix(suffix, ".lto_priv.") || strchr(suffix + 10, '.'));
}

/*
 * gcc does not mark a function as ms_abi. Without optimisation, it keeps the first parameters in
 * the 32 bytes that the caller leaves above the return address. C's convention has no word there
 * until it runs out of registers, which takes three arguments at least.
 */
static bool is_in_home_area(struct dwarf_info *info, struct die *parameter, u32 index,
			    const struct location *at)
{
	if (index >= 3 || !at->is_lifelong || !at->is_address || at->is_indirect ||
	    at->base != BASE_CFA || at->offset < 0)
		return false;

	struct type *type = type_strip(dwarf_type_of(info, parameter));

	return type->kind == TYPE_POINTER ||
	       (type->kind == TYPE_INTEGER && type->size <= sizeof(u64));
}

static void read_definition(struct dwarf_info *info, struct die *die, const struct symbol *symbol,
			    struct signature *signature)
{
	g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(struct location));
	u64 entry = dwarf_described_entry(die);
	struct location frame_base;
	bool has_frame_base = dwarf_frame_base(die, &frame_base), all_have_locations = true;
	u32 index = 0;

	signature->convention = die_convention(info, die);
	/* The linker gives this suffix to the twin that takes and returns all on the stack. */
	signature->returns_in_registers = signature->convention == CONVENTION_GO &&
					  !g_str_has_suffix(symbol->name, ".abi0") &&
					  die_go_returns_in_registers(info, die);
	signature->prototype = dwarf_type(info, die);
	signature->is_exported = !symbol->is_local && !is_altered_copy(symbol);
	for_each_child(child, die) {
		if (die_tag(&child) != DW_TAG_formal_parameter ||
		    (signature->convention == CONVENTION_GO && die_is_go_result(&child)))
			continue;
		all_have_locations &= die_has(&child, DW_AT_location);
		g_array_set_size(locations, 0);
		dwarf_append_locations(&child, 0, has_frame_base ? &frame_base : NULL, locations);
		for (u32 i = 0; i < locations->len; i++) {
			struct location *at = &g_array_index(locations, struct location, i);

			if (signature->convention == CONVENTION_C &&
			    is_in_home_area(info, &child, index, at))
				signature->convention = CONVENTION_OWN_ARGUMENTS;
			if ((!at->is_lifelong && at->start != entry) || at->is_address ||
			    at->is_indirect || at->offset || at->base != BASE_REGISTER ||
			    signature->register_count == SIGNATURE_MAX_REGISTERS)
				continue;
			signature->registers[signature->register_count++] =
				(struct register_parameter){ dwarf_type_of(info, &child),
							     at->piece_offset, at->reg };
		}
		index++;
	}
	/* clang drops and replaces the parameters of a local function without renaming it. */
	if (signature->convention == CONVENTION_C && !is_altered_copy(symbol) &&
	    die_number(die, DW_AT_calling_convention, DW_CC_normal) != DW_CC_nocall &&
	    (!symbol->is_local || all_have_locations))
		signature->follows_abi = true;
}

static bool signature_of_definition(struct dwarf_info *info, const struct symbol *symbol,
				    struct signature *signature)
{
	struct die die;

	if (symbol->kind != SYMBOL_FUNCTION || !find_function(info, symbol->address, &die))
		return false;
	struct signature *known = g_hash_table_lookup(info->signatures, symbol);

	if (!known) {
		known = arena_new(&info->source.arena, struct signature);
		read_definition(info, &die, symbol, known);
		g_hash_table_insert(info->signatures, (void *)symbol, known);
	}
	*signature = *known;
	return true;
}

static bool find_declaration(struct dwarf_info *info, const struct symbol *callee,
			     u64 return_address, struct die *die)
{
	struct placed_die *site = placed_die_before(info->callees, return_address);

	if (site && site->start == return_address)
		*die = site->die;
	else if (!info->unit || !callee ||
		 !dwarf_unit_symbol(info->unit, DW_TAG_subprogram, callee->name, die))
		return false;
	/* gcc declares its built-ins with a name alone, which would read as "returns void". */
	return die->abbreviation->has_children || die_inherits(die, DW_AT_type) ||
	       die_inherits(die, DW_AT_prototyped) || die_inherits(die, DW_AT_noreturn);
}

bool dwarf_signature(struct debug_info *debug, const struct symbol *callee, u64 return_address,
		     struct signature *signature)
{
	struct dwarf_info *info = dwarf_info_of(debug, debug);
	struct die die;

	/* A shared library calls even its own functions through the PLT. */
	if (callee && callee->kind == SYMBOL_PLT)
		callee = image_symbol_named(debug->image, callee->name) ?: callee;

	bool is_declared = find_declaration(info, callee, return_address, &die);
	bool may_be_altered =
		callee && callee->kind != SYMBOL_PLT && (callee->is_local || !return_address);

	/*
	 * A declaration is at hand, where a definition may mean reading another unit. It is also
	 * the one that this caller meant, if the linker has folded functions with the same code.
	 */
	if (is_declared && die_has(&die, DW_AT_declaration) && return_address)
		may_be_altered = callee && is_altered_copy(callee);
	if (callee && (may_be_altered || !is_declared) &&
	    signature_of_definition(info, callee, signature))
		return true;
	if (!is_declared)
		return false;
	*signature = (struct signature){ .prototype = dwarf_type(info, &die),
					 .convention = die_convention(info, &die) };
	signature->follows_abi = !may_be_altered && signature->convention == CONVENTION_C;
	return true;
}
