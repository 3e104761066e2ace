// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/support/lowering.h"

#include <elf.h>
#include <glib/gstdio.h>
#include <libelf.h>
#include <unistd.h>

#include "tests/support/insn_check.h"
#include "tests/support/unit.h"

#define CASE_ADDRESS 0x1000
#define SLOT_BYTES 32

struct description {
	const struct arch *arch;
	GString *text;
};

static void start_clause(struct description *out, const char *word)
{
	g_string_append_printf(out->text, "%s%s", out->text->len ? "; " : "", word);
}

static void add_register(struct description *out, const char *before, u8 reg)
{
	static const char *const x86[] = { "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp" };
	bool is_x86 = out->arch->elf_machine == EM_X86_64;

	if (reg == REG_NONE)
		return;
	g_string_append(out->text, before);
	if (reg >= REG_TEMP)
		g_string_append_printf(out->text, "t%d", reg - REG_TEMP);
	else if (reg >= REG_VECTOR)
		g_string_append_printf(out->text, "v%d", reg - REG_VECTOR);
	else if (is_x86 && reg < G_N_ELEMENTS(x86))
		g_string_append(out->text, x86[reg]);
	else if (reg == out->arch->stack_pointer)
		g_string_append(out->text, "sp");
	else
		g_string_append_printf(out->text, "%c%d", is_x86 ? 'r' : 'x', reg);
}

static void add_number(struct description *out, const char *plus, s64 number)
{
	u64 magnitude = number < 0 ? -(u64)number : (u64)number;

	g_string_append_printf(out->text, magnitude < 256 ? "%s%" PRIu64 : "%s%#" PRIx64,
			       number < 0 ? "-" : plus, magnitude);
}

static void add_sum(struct description *out, u8 a, u8 b, const char *extend, s64 scale, s64 number)
{
	add_register(out, "", a);
	add_register(out, a == REG_NONE ? "" : "+", b);
	g_string_append(out->text, extend);
	if (b != REG_NONE && scale != 1)
		g_string_append_printf(out->text, "*%" PRId64, scale);
	if (a == REG_NONE && b == REG_NONE)
		add_number(out, "", number);
	else if (number)
		add_number(out, "+", number);
}

static void add_word_if(struct description *out, bool condition, const char *word)
{
	if (condition)
		g_string_append_printf(out->text, " %s", word);
}

static const char *const segments[] = { "", "thread:", "percpu:", "current:" };

static void describe_memory(struct description *out, const struct mem_operand *mem)
{
	static const char *const directions[] = { "", "r", "w", "rw" };
	static const char *const extends[] = { "", ".u32", ".s32" };

	start_clause(out, directions[mem->direction & (MEM_LOAD | MEM_STORE)]);
	g_string_append_printf(out->text, "%d[%s%s", mem->width, segments[mem->segment],
			       mem->is_address ? "@" : "");
	add_sum(out, mem->base, mem->index, extends[mem->extend], mem->scale, mem->disp);
	g_string_append_c(out->text, ']');
	add_word_if(out, mem->direction & MEM_ATOMIC, "atomic");
	add_word_if(out, mem->class == CLASS_FLOAT, "float");
	add_word_if(out, mem->class == CLASS_BYTES, "bytes");
	add_word_if(out, mem->is_stack, "stack");
	add_word_if(out, mem->is_pair, "pair");
	add_word_if(out, mem->is_repeated, "repeated");
	add_word_if(out, mem->is_prefetch, "prefetch");
	add_word_if(out, mem->is_gather, "gather");
	if (mem->bits)
		g_string_append_printf(out->text, " bits %#" PRIx64, mem->bits);
}

static void add_place(struct description *out, const struct op *op)
{
	g_string_append_printf(out->text, "m%d", op->operand);
	if (op->imm)
		add_number(out, "+", op->imm);
}

static void add_inputs(struct description *out, const struct op *op, const char *operator)
{
	add_register(out, "", op->a);
	g_string_append(out->text, operator);
	if (op->b == REG_NONE)
		add_number(out, "", op->imm);
	add_register(out, "", op->b);
}

static void describe_value(struct description *out, const struct op *op)
{
	static const char *const operators[] = {
		[OP_AND] = "&",	      [OP_OR] = "|",	     [OP_SHIFT_RIGHT] = ">>",
		[OP_SELECT] = " or ", [OP_COMPARE] = " vs ", [OP_MULTIPLY] = "*",
	};

	switch (op->kind) {
	case OP_CLOBBER:
		add_register(out, "?", op->a);
		add_register(out, ",", op->b);
		g_string_append(out->text, op->a == REG_NONE ? "?" : "");
		break;
	case OP_ADDRESS:
		add_number(out, "@", op->imm);
		break;
	case OP_ADD:
		add_sum(out, op->a, op->b, "", op->scale, op->imm);
		break;
	case OP_SEGMENT:
		g_string_append(out->text, segments[op->imm]);
		break;
	case OP_LOAD:
		add_place(out, op);
		break;
	case OP_STORE:
		add_place(out, op);
		g_string_append(out->text, op->a == REG_NONE ? "=?" : "");
		add_register(out, "=", op->a);
		break;
	default:
		add_inputs(out, op, operators[op->kind]);
	}
}

static void describe_op(struct description *out, const struct op *op)
{
	start_clause(out, "");
	add_register(out, "", op->dst);
	g_string_append(out->text, op->dst == REG_NONE ? "" : "=");
	describe_value(out, op);
	if (op->width != 8 || op->is_signed)
		g_string_append_printf(out->text, "/%s%d", op->is_signed ? "s" : "", op->width);
}

static void describe_control(struct description *out, const struct insn *insn)
{
	static const char *const controls[] = { "", "jump", "branch", "call", "return", "trap" };
	static const char *const conditions[] = { "", " ==", " !=", " >", " >=", " <", " <=" };

	if (insn->control == CONTROL_NEXT)
		return;
	start_clause(out, controls[insn->control]);
	g_string_append(out->text, conditions[insn->condition]);
	add_register(out, " ", insn->target_reg);
	if (insn->target)
		add_number(out, " ", insn->target);
}

char *insn_describe(const struct arch *arch, const struct insn *insn)
{
	static const char *const flags[] = { "undecoded",  "nop",  "flags",
					     "interrupts", "late", "fuses" };
	struct description out = { arch, g_string_new(NULL) };

	for (int i = 0; i < insn->mem_count; i++)
		describe_memory(&out, &insn->mem[i]);
	for (int i = 0; i < insn->op_count; i++)
		describe_op(&out, &insn->ops[i]);
	describe_control(&out, insn);
	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
		if (insn->flags & BIT(i))
			start_clause(&out, flags[i]);
	}
	return g_string_free(out.text, FALSE);
}

/* An object file with a slot for each case: the instruction, and its length at the end. */
static char *assemble(const struct arch *arch, const struct lowering *cases, size_t count,
		      gsize *size)
{
	g_autoptr(GString) source = g_string_new(NULL);
	g_autofree char *path = NULL;
	char *object;
	int status;

	if (arch->elf_machine == EM_AARCH64)
		g_string_append(source, ".arch armv8.8-a+sve+sve2+memtag+ls64+crypto+fp16\n");
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(source, "1: %s\n2: .org 1b + %d\n.byte 2b - 1b\n",
				       cases[i].assembly, SLOT_BYTES - 1);
	close(g_file_open_tmp("lowering-XXXXXX.s", &path, NULL));
	assert_true(g_file_set_contents(path, source->str, -1, NULL));

	g_autofree char *output = g_strconcat(path, ".o", NULL);
	g_autofree char *target = g_strconcat("--target=", arch->name, "-linux-gnu", NULL);
	char *command[] = { "clang", target, "-c", path, "-o", output, NULL };

	assert_true(g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
				 &status, NULL));
	g_unlink(path);
	assert_int_equal(status, 0);
	assert_true(g_file_get_contents(output, &object, size, NULL));
	g_unlink(output);
	return object;
}

static const u8 *find_text(char *object, size_t size)
{
	elf_version(EV_CURRENT);

	Elf *elf = elf_memory(object, size);
	Elf_Scn *section = elf_nextscn(elf, NULL);

	while (!(elf64_getshdr(section)->sh_flags & SHF_EXECINSTR))
		section = elf_nextscn(elf, section);

	const u8 *text = (const u8 *)object + elf64_getshdr(section)->sh_offset;

	elf_end(elf);
	return text;
}

static bool lowers_as_expected(const struct arch *arch, struct decoder *decoder, const u8 *slot,
			       const struct lowering *lowering)
{
	struct insn insn;

	arch->lower(decoder, slot, SLOT_BYTES, CASE_ADDRESS, &insn);

	g_autofree char *actual = insn_describe(arch, &insn);
	const char *fault = insn_fault(&insn, SLOT_BYTES);

	if (insn.length != slot[SLOT_BYTES - 1])
		fault = "the length is wrong";
	if (!fault && g_str_equal(actual, lowering->expected))
		return true;
	print_error("%s: %s\n  expected %s\n  got      %s\n", lowering->assembly, fault ?: "",
		    lowering->expected, actual);
	return false;
}

void check_lowerings(const char *arch_name, const struct lowering *cases, size_t count)
{
	const struct arch *arch = arch_for_name(arch_name);
	gsize size;
	g_autofree char *object = assemble(arch, cases, count, &size);
	const u8 *text = find_text(object, size);
	struct decoder *decoder = arch->decoder_create();
	size_t failures = 0;

	for (size_t i = 0; i < count; i++)
		failures += !lowers_as_expected(arch, decoder, text + i * SLOT_BYTES, &cases[i]);
	arch->decoder_destroy(decoder);
	assert_int_equal(failures, 0);
}
