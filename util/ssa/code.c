// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/ssa/code.h"

#include "util/ssa/abi.h"

u32 code_index_from(const struct code *code, u64 address)
{
	u32 low = 0, high = code->count;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (code->addresses[middle] < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

u32 code_index_at(const struct code *code, u64 address)
{
	u32 index = code_index_from(code, address);

	return index < code->count && code->addresses[index] == address ? index : NONE;
}

bool code_runs_on(const struct code *code, u32 index)
{
	return index + 1 < code->count &&
	       code->addresses[index] + code->insns[index].length == code->addresses[index + 1];
}

static void decode_range(struct code *code, struct code_range range, GArray *buffer)
{
	size_t size;
	const u8 *bytes = image_bytes(code->image, range.start, &size);

	size = bytes ? MIN(size, range.end - range.start) : 0;
	for (size_t at = 0; at < size;) {
		struct insn *insn = &g_array_index(g_array_set_size(buffer, buffer->len + 1),
						   struct insn, buffer->len - 1);

		code->arch->lower(code->decoder, bytes + at, size - at, range.start + at, insn);
		at += insn->length;
	}
	image_hidden_edges(code->image, range.start, range.end, code->hidden_edges);
}

/*
 * The debug info often has no prototype for these. If one were taken to return, its values would
 * flow into whatever block the compiler has put next, as after `assert(p)`.
 */
static bool is_known_not_to_return(const char *name)
{
	static const char *const names[] = {
		"abort",
		"__assert_fail",
		"__cxa_bad_cast",
		"__cxa_call_unexpected",
		"__cxa_rethrow",
		"__cxa_throw",
		"__cxa_throw_bad_array_new_length",
		"__clang_call_terminate",
		"__fortify_panic",
		"__stack_chk_fail",
		"_Unwind_Resume",
		"_ZSt9terminatev",
		"do_exit",
		"panic",
		NULL,
	};

	return g_strv_contains(names, name);
}

void code_find_signature(const struct code *code, u32 index, const struct symbol *callee,
			 struct signature *signature)
{
	u64 return_address = code->addresses[index] + code->insns[index].length;
	struct debug_info *kernel = code->kernel_debug;

	if (code->debug &&
	    code->debug->ops->signature(code->debug, callee, return_address, signature))
		return;
	if (kernel && callee && callee->kind == SYMBOL_IMPORT)
		callee = image_symbol_named(kernel->image, callee->name);
	else
		callee = NULL;
	if (!callee || !kernel->ops->signature(kernel, callee, 0, signature))
		*signature = (struct signature){ 0 };
}

/*
 * Against speculation, the kernel compiles `return` as a jump to __x86_return_thunk, and
 * `ops->read(file)` as a call to __x86_indirect_thunk_rax. Turn each into what it stands for.
 */
static void unwrap_thunk(struct insn *insn, struct special_symbol special)
{
	if (special.role == ROLE_RETURN_THUNK && insn->control == CONTROL_JUMP) {
		insn->control = CONTROL_RETURN;
		insn->target = 0;
	} else if (special.role == ROLE_INDIRECT_THUNK && insn->control != CONTROL_BRANCH) {
		insn->target_reg = special.reg;
		insn->target = 0;
	}
}

/*
 * A call in Go may change every register. The write barrier, which the compiler calls for
 * `node.next = other`, keeps all but a few.
 */
static void describe_go_effects(const struct arch *arch, struct call *call)
{
	const char *name = call->callee ? call->callee->name : "";

	if (g_str_has_prefix(name, "runtime.gcWriteBarrier") ||
	    g_str_has_prefix(name, "gcWriteBarrier")) {
		call->results = arch->go_barrier_regs;
		return;
	}
	call->results = arch->all_regs;
	call->arguments = arch->go_argument_regs;
	/*
	 * Results may come back on the stack. But morestack leaves the arguments that a function
	 * has saved there, for it to start again with.
	 */
	call->changes_frame = !call->signature.returns_in_registers &&
			      !g_str_has_prefix(name, "runtime.morestack");
}

static void describe_effects(const struct code *code, struct call *call)
{
	struct type *prototype = call->signature.prototype;
	enum convention convention =
		prototype ? call->signature.convention : code->info->convention;
	const struct arch *arch = code->arch;

	if (convention == CONVENTION_GO) {
		describe_go_effects(arch, call);
	} else if (convention == CONVENTION_UNKNOWN) {
		call->results = call->arguments = arch->all_regs;
	} else {
		/*
		 * In other cases a prototype may lack its result, as that of a function in assembly
		 * does.
		 */
		bool is_described = prototype && (convention == CONVENTION_C ||
						  prototype->language == LANGUAGE_RUST);

		call->results =
			is_described ? abi_result_registers(arch, prototype) : arch->result_regs;
		call->arguments = arch->argument_regs;
	}
}

static struct call *describe_call(struct code *code, u32 index)
{
	struct insn *insn = &code->insns[index];
	const struct symbol *callee =
		insn->target ? image_symbol_at(code->image, insn->target) : NULL;
	struct special_symbol special = { ROLE_NONE };

	if (callee)
		special = code->arch->special_symbol(callee->name);
	unwrap_thunk(insn, special);
	if (insn->control == CONTROL_RETURN)
		return NULL;

	struct call *call = arena_new(code->arena, struct call);

	if (special.role == ROLE_KEEPS_REGISTERS)
		return call;
	if (callee && callee->address == insn->target)
		call->callee = callee;
	code_find_signature(code, index, call->callee, &call->signature);

	struct type *prototype = call->signature.prototype;

	describe_effects(code, call);
	call->never_returns = (prototype && prototype->is_noreturn) ||
			      (call->callee && is_known_not_to_return(call->callee->name));
	return call;
}

static bool leaves_function(const struct code *code, const struct insn *insn)
{
	if (insn->control == CONTROL_JUMP || insn->control == CONTROL_BRANCH)
		return !insn->target || code_index_at(code, insn->target) == NONE;
	return insn->control == CONTROL_CALL;
}

static void assign_scopes(struct code *code)
{
	const GArray *ranges = code->info->scope_ranges;

	/* Parents come first, so the innermost scope is the last to write. */
	for (u32 i = 0; i < ranges->len; i++) {
		const struct scope_range *range = &g_array_index(ranges, struct scope_range, i);

		for (u32 at = code_index_from(code, range->start);
		     at < code->count && code->addresses[at] < range->end; at++)
			code->scopes[at] = range->scope;
	}
}

void code_decode(struct code *code, GArray *buffer)
{
	u64 decoded_to = 0;

	g_array_set_size(buffer, 0);
	g_array_set_size(code->hidden_edges, 0);
	for (u32 i = 0; i < code->info->ranges->len; i++) {
		struct code_range range = g_array_index(code->info->ranges, struct code_range, i);

		if (range.start >= decoded_to)
			decode_range(code, range, buffer);
		decoded_to = MAX(decoded_to, range.end);
	}
	code->insns = (struct insn *)buffer->data;
	code->count = buffer->len;
	code->addresses = code_new_array(code, u64, code->count);
	code->calls = code_new_array(code, struct call *, code->count);
	code->scopes = code_new_array(code, u32, code->count);
	for (u32 i = 0; i < code->count; i++)
		code->addresses[i] = code->insns[i].address;
	code->entry = code_index_at(code, code->info->entry);
	for (u32 i = 0; i < code->count; i++) {
		if (leaves_function(code, &code->insns[i]))
			code->calls[i] = describe_call(code, i);
	}
	assign_scopes(code);
}
