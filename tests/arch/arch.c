// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of both architectures: calling conventions, registers, symbols, and unknown bytes. */
#include "arch/arch.h"

#include <elf.h>

#include "tests/support/insn_check.h"
#include "tests/support/unit.h"

/* Each letter stands for a kind of value in the prototypes below. */
static const struct abi_value values[128] = {
	['v'] = { 0 },
	['i'] = { 4, 4, .scalar_count = 1, { { 0, 4 } } },
	['p'] = { 8, 8, .scalar_count = 1, { { 0, 8 } } },
	['d'] = { 8, 8, .scalar_count = 1, { { 0, 8, true } } },
	/* long double; __int128 */
	['e'] = { 16, 16, .scalar_count = 1, { { 0, 16, true } } },
	['w'] = { 16, 16, .scalar_count = 1, { { 0, 16 } } },
	/* Structs: two pointers; a double and a pointer; three floats; a float and an int. */
	['P'] = { 16, 8, true, false, 2, { { 0, 8 }, { 8, 8 } } },
	['M'] = { 16, 8, true, false, 2, { { 0, 8, true }, { 8, 8 } } },
	['F'] = { 12, 4, true, false, 3, { { 0, 4, true }, { 4, 4, true }, { 8, 4, true } } },
	['S'] = { 8, 4, true, false, 2, { { 0, 4, true }, { 4, 4 } } },
	/* Three pointers; three doubles; a packed char and long; a class with a destructor. */
	['B'] = { 24, 8, true, false, 3, { { 0, 8 }, { 8, 8 }, { 16, 8 } } },
	['D'] = { 24, 8, true, false, 3, { { 0, 8, true }, { 8, 8, true }, { 16, 8, true } } },
	['U'] = { 9, 1, true, false, 2, { { 0, 1 }, { 1, 8 } } },
	['N'] = { 8, 8, true, true, 1, { { 0, 8 } } },
};

/* The result comes first. Registers are DWARF's numbers, "@" is the stack, and "&" an address. */
struct prototype {
	const char *letters, *places;
};

static void describe_place(GString *text, const struct abi_place *place)
{
	g_string_append(text, text->len ? " " : "");
	g_string_append(text, place->by_address ? "&" : "");
	if (place->on_stack)
		g_string_append_printf(text, "@%" PRId64, place->stack_offset);
	else if (!place->part_count)
		g_string_append_c(text, '-');
	for (int i = 0; i < place->part_count; i++) {
		u8 reg = place->parts[i].reg;

		g_string_append_printf(text, "%s%c%d", i ? "+" : "", reg < REG_VECTOR ? 'r' : 'v',
				       reg % REG_VECTOR);
	}
}

static void check_prototypes(u16 machine, const struct prototype *prototypes, size_t count)
{
	const struct arch *arch = arch_for_machine(machine);

	for (size_t i = 0; i < count; i++) {
		g_autoptr(GString) text = g_string_new(NULL);
		struct abi_cursor cursor = {};
		struct abi_place place;

		for (const char *letter = prototypes[i].letters; *letter; letter++) {
			(text->len ? arch->place_argument
				   : arch->place_result)(&cursor, &values[(int)*letter], &place);
			describe_place(text, &place);
		}
		assert_string_equal(text->str, prototypes[i].places);
	}
}

static void test_system_v_convention(void **state)
{
	static const struct prototype prototypes[] = {
		{ "ppipppppp", "r0 r5 r4 r1 r2 r8 r9 @0 @8" },
		{ "ddpd", "v0 v0 r5 v1" },
		{ "vddddddddd", "- v0 v1 v2 v3 v4 v5 v6 v7 @0" },
		{ "PP", "r0+r1 r5+r4" },
		{ "MMFS", "v0+r0 v0+r5 v1+v2 r4" },
		{ "Bp", "&r5 r4" },
		{ "vBDUp", "- @0 @24 @48 r5" },
		{ "NN", "&r5 &r4" },
		/* What does not fit leaves the last register to a later argument. */
		{ "vpppppPp", "- r5 r4 r1 r2 r8 @0 r9" },
		{ "eBep", "- @0 @32 r5" },
		{ "vppppppN", "- r5 r4 r1 r2 r8 r9 &@0" },
	};

	check_prototypes(EM_X86_64, prototypes, G_N_ELEMENTS(prototypes));
}

static void test_aapcs64_convention(void **state)
{
	static const struct prototype prototypes[] = {
		{ "ppipppppppp", "r0 r0 r1 r2 r3 r4 r5 r6 r7 @0 @8" },
		{ "ddpe", "v0 v0 r0 v1" },
		{ "PPMSU", "r0+r1 r0+r1 r2+r3 r4 r5+r6" },
		{ "DFD", "v0+v1+v2 v0+v1+v2 v3+v4+v5" },
		{ "BpB", "&r8 r0 &r1" },
		{ "NN", "&r8 &r0" },
		{ "vpw", "- r0 r2+r3" },
		/* What does not fit closes the registers of its kind. */
		{ "vpppppppPp", "- r0 r1 r2 r3 r4 r5 r6 @0 @16" },
		{ "vDDDd", "- v0+v1+v2 v3+v4+v5 @0 @24" },
	};

	check_prototypes(EM_AARCH64, prototypes, G_N_ELEMENTS(prototypes));
}

static void test_architectures_and_their_registers(void **state)
{
	const struct arch *x86 = arch_for_name("x86_64"), *arm64 = arch_for_name("aarch64");

	assert_ptr_equal(x86, arch_for_machine(EM_X86_64));
	assert_ptr_equal(arm64, arch_for_machine(EM_AARCH64));
	assert_null(arch_for_machine(EM_RISCV));
	assert_null(arch_for_name("s390x"));

	assert_int_equal(x86->reg_from_dwarf(16), REG_NONE); /* the return address */
	assert_int_equal(x86->reg_from_dwarf(18), REG_VECTOR + 1);
	assert_int_equal(x86->reg_from_dwarf(67), REG_VECTOR + 16);
	assert_int_equal(arm64->reg_from_dwarf(31), arm64->stack_pointer);
	assert_int_equal(arm64->reg_from_dwarf(65), REG_VECTOR + 1);
	assert_int_equal(arm64->reg_from_dwarf(UINT64_MAX), REG_NONE);

	assert_int_equal(x86->perf_reg(1), 3);	/* rdx */
	assert_int_equal(x86->perf_reg(8), 16); /* r8 */
	assert_int_equal(arm64->perf_reg(30), 30);
	assert_int_equal(arm64->perf_reg(REG_VECTOR), -1);

	assert_int_equal(x86->tls_block_offset(20, 8), -24);
	assert_int_equal(arm64->tls_block_offset(20, 8), 16);
	assert_int_equal(arm64->tls_block_offset(20, 64), 64);
}

static void test_special_symbols(void **state)
{
	static const struct {
		const char *name;
		enum symbol_role role;
		u8 reg;
	} cases[] = {
		{ "__x86_indirect_thunk_rbx", ROLE_INDIRECT_THUNK, 3 },
		{ "__llvm_retpoline_r11", ROLE_INDIRECT_THUNK, 11 },
		{ "__x86_indirect_thunk_none", ROLE_NONE, REG_NONE },
		{ "srso_return_thunk", ROLE_RETURN_THUNK, REG_NONE },
		{ "__SCT__cond_resched", ROLE_NONE, REG_NONE },
		{ "__SCT__preempt_schedule", ROLE_KEEPS_REGISTERS, REG_NONE },
		{ "__stack_chk_guard", ROLE_CANARY, REG_NONE },
		{ "schedule", ROLE_NONE, REG_NONE },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct special_symbol symbol =
			arch_for_machine(EM_X86_64)->special_symbol(cases[i].name);

		assert_int_equal(symbol.role, cases[i].role);
		assert_int_equal(symbol.reg, cases[i].reg);
	}
}

/* The buffer is exactly as long as the code, so that the sanitizer sees a read past its end. */
static void test_any_bytes_keep_the_promises(void **state)
{
	const struct arch *arch = arch_for_name(*state);
	struct decoder *decoder = arch->decoder_create();
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 50000; round++) {
		size_t size = g_rand_int_range(random, 1, 17);
		g_autofree u8 *code = g_malloc(size);
		struct insn insn;

		for (size_t i = 0; i < size; i++)
			code[i] = g_rand_int(random);
		arch->lower(decoder, code, size, 0x1000, &insn);
		assert_string_equal(insn_fault(&insn, size) ?: "", "");
	}
	arch->decoder_destroy(decoder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_system_v_convention),
		cmocka_unit_test(test_aapcs64_convention),
		cmocka_unit_test(test_architectures_and_their_registers),
		cmocka_unit_test(test_special_symbols),
		cmocka_unit_test_prestate(test_any_bytes_keep_the_promises, "x86_64"),
		cmocka_unit_test_prestate(test_any_bytes_keep_the_promises, "aarch64"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
