// SPDX-License-Identifier: GPL-2.0-or-later
/* Every instruction of each architecture's C library, against what objdump makes of it. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"
#include "tests/support/insn_check.h"
#include "tests/support/unit.h"

#define FEWEST_INSTRUCTIONS 200000
#define MOST_FAULTS_SHOWN 20

struct listed {
	u8 code[32]; /* with zeroes after it, so that the length is not given away */
	size_t length;
	const char *text;
};

/* objdump writes x86 code as bytes, and arm64 code as one word. */
static bool parse_line(char *line, struct listed *listed)
{
	char *at = strstr(line, ":\t"), *text = at ? strchr(at + 2, '\t') : NULL;

	if (!text)
		return false;
	*listed = (struct listed){ .text = g_strchomp(text + 1) };
	for (at += 2; g_ascii_isxdigit(*at); at++) {
		size_t size = strcspn(at, " ") / 2;
		u32 unit = strtoul(at, &at, 16);

		memcpy(listed->code + listed->length, &unit, size);
		listed->length += size;
	}
	return true;
}

static bool shows_x86_memory(const char *text)
{
	if (strstr(text, "nop") || strstr(text, "lea "))
		return false;
	return strstr(text, "(%") || strstr(text, "(,") || strstr(text, "s:");
}

static const char *x86_fault(const char *text, const struct insn *insn)
{
	const struct mem_operand *mem = insn->mem_count && !insn->mem->is_stack ? insn->mem : NULL;
	const char *operands_end = strstr(text, "  #") ?: text + strlen(text);

	if (shows_x86_memory(text) && !mem)
		return "the memory operand is missing";
	if (!mem || (!g_str_has_prefix(text, "mov") && !g_str_has_prefix(text, "vmov")))
		return NULL;

	/* The destination of a move comes last. */
	const char *last = memrchr(text, ',', operands_end - text);
	bool stores = strchr(last, ')') || strchr(last, ':') || last[1] != '%';

	return mem->direction == (stores ? MEM_STORE : MEM_LOAD) ? NULL : "the direction is wrong";
}

static const char *arm64_fault(const char *text, const struct insn *insn)
{
	const char *address = strstr(text, "[x") ?: strstr(text, "[sp");
	const struct mem_operand *mem = insn->mem;

	if (!address)
		return NULL;
	if (!insn->mem_count)
		return "the memory operand is missing";
	if (mem->base != (address[1] == 's' ? 31 : strtol(address + 2, NULL, 10)))
		return "the base is wrong";
	if ((strstr(address, "]!") || strstr(address, "], ")) && !(insn->written & BIT(mem->base)))
		return "the base is not written back";
	/* The first operand of a copy is its destination. */
	bool stores = text[0] == 's' || g_str_has_prefix(text, "cpy");

	if (!mem->is_prefetch && !(mem->direction & (stores ? MEM_STORE : MEM_LOAD)))
		return "the direction is wrong";

	/* An offset inside the brackets, unless it counts vectors of unknown size. */
	const char *offset = memchr(address, '#', strcspn(address, "]"));

	if (mem->index != REG_NONE || strstr(address, "mul vl") || mem->is_gather)
		return NULL;
	return mem->disp == (offset ? strtol(offset + 1, NULL, 0) : 0) ? NULL
								       : "the offset is wrong";
}

static const char *fault_in(const struct arch *arch, struct decoder *decoder,
			    const struct listed *listed)
{
	struct insn insn;

	arch->lower(decoder, listed->code, sizeof(listed->code), 0x1000, &insn);
	if (insn.length != listed->length)
		return "the length is wrong";
	if (insn.flags & INSN_UNDECODED)
		return "it is not understood";
	return insn_fault(&insn, sizeof(listed->code))
		       ?: (arch->elf_machine == EM_X86_64 ? x86_fault : arm64_fault)(listed->text,
										     &insn);
}

static void test_libc(void **state)
{
	const struct arch *arch = arch_for_name(*state);
	g_autofree char *command = g_strdup_printf(
		"%s-linux-gnu-objdump -dw \"$(%s-linux-gnu-gcc -print-file-name=libc.so.6)\"",
		arch->name, arch->name);
	FILE *listing = popen(command, "r");
	struct decoder *decoder = arch->decoder_create();
	size_t count = 0, faults = 0;
	char line[1024];

	for (struct listed listed; fgets(line, sizeof(line), listing);) {
		if (!parse_line(line, &listed))
			continue;
		const char *fault = fault_in(arch, decoder, &listed);

		count++;
		if (fault && faults++ < MOST_FAULTS_SHOWN)
			print_error("%s: %s\n", line, fault);
	}
	arch->decoder_destroy(decoder);
	assert_int_equal(pclose(listing), 0);
	assert_true(count >= FEWEST_INSTRUCTIONS);
	assert_int_equal(faults, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		{ "test_x86_libc", test_libc, .initial_state = "x86_64" },
		{ "test_arm64_libc", test_libc, .initial_state = "aarch64" },
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
