// SPDX-License-Identifier: GPL-2.0-or-later
/* An instruction is lowered the same whether or not its form was seen before. */
#include "arch/x86/encoding.h"

#include "tests/support/lowering.h"
#include "tests/support/unit.h"

static char *lowered(const struct arch *arch, struct decoder *decoder, const u8 *code)
{
	struct insn insn;

	arch->lower(decoder, code, 16, 0x1000, &insn);
	return insn_describe(arch, &insn);
}

static void randomise(GRand *random, u8 *code, size_t from)
{
	for (size_t i = from; i < 16; i++)
		code[i] = g_rand_int(random);
}

static void test_other_displacements_and_immediates(void **state)
{
	static const u8 prefixes[] = { 0x48, 0x66, 0x41, 0x0f };
	const struct arch *arch = arch_for_name("x86_64");
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (u32 i = 0; i < 256 * (sizeof(prefixes) + 1); i++) {
		u8 buffer[17] = { prefixes[i / 256 % sizeof(prefixes)], i };
		u8 *code = buffer + (i / 256 == sizeof(prefixes));
		struct encoding encoding;

		randomise(random, code, buffer + 2 - code);
		if (!encoding_parse(&encoding, code, 16) || encoding.form_length == encoding.length)
			continue;
		struct decoder *fresh = arch->decoder_create(), *taught = arch->decoder_create();

		g_free(lowered(arch, taught, code));
		randomise(random, code, encoding.form_length);
		g_autofree char *expected = lowered(arch, fresh, code);
		g_autofree char *found = lowered(arch, taught, code);

		assert_string_equal(found, expected);
		arch->decoder_destroy(fresh);
		arch->decoder_destroy(taught);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_other_displacements_and_immediates),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
