// SPDX-License-Identifier: GPL-2.0-or-later
/* The text of an APX instruction, in AT&T syntax. */
#include <stdlib.h>

#include "arch/x86/apx.h"
#include "arch/x86/x86.h"

static const char *const conditions[16] = { "o", "no", "b", "ae", "e", "ne", "be", "a",
					    "s", "ns", "p", "np", "l", "ge", "le", "g" };

static void append_register(GString *text, u8 reg, u8 width)
{
	static const char *const first_eight[][4] = {
		[RAX] = { "al", "ax", "eax", "rax" },  [RDX] = { "dl", "dx", "edx", "rdx" },
		[RCX] = { "cl", "cx", "ecx", "rcx" },  [RBX] = { "bl", "bx", "ebx", "rbx" },
		[RSI] = { "sil", "si", "esi", "rsi" }, [RDI] = { "dil", "di", "edi", "rdi" },
		[RBP] = { "bpl", "bp", "ebp", "rbp" }, [RSP] = { "spl", "sp", "esp", "rsp" },
	};
	static const char *const suffixes[] = { "b", "w", "d", "" };
	int size = __builtin_ctz(width);

	if (reg < R8)
		g_string_append_printf(text, "%%%s", first_eight[reg][size]);
	else
		g_string_append_printf(text, "%%r%d%s", reg, suffixes[size]);
}

static void append_with_real_registers(GString *text, const struct apx *apx, const char *older)
{
	while (*older) {
		char *end = NULL;
		unsigned long reg =
			g_str_has_prefix(older, "%r") ? strtoul(older + 2, &end, 10) : 0;

		if (reg >= R8 && reg <= R15 && apx->real[reg - R8]) {
			g_string_append_printf(text, "%%r%d", apx->real[reg - R8]);
			older = end;
		} else {
			g_string_append_c(text, *older++);
		}
	}
}

static void append_conditional_compare(GString *text, const struct apx *apx, const char *mnemonic)
{
	static const char *const flags[] = { "cf", "zf", "sf", "of" };
	const char *condition = conditions[apx->condition], *separator = "";

	/* "True" and "false" take the places of the two conditions on parity. */
	if (apx->condition >> 1 == 5)
		condition = apx->condition & 1 ? "f" : "t";
	g_string_append_printf(text, "c%s%s%s {dfv=", strstr(mnemonic, "cmp") ? "cmp" : "test",
			       condition, mnemonic + strlen(mnemonic) - 1);
	for (int i = G_N_ELEMENTS(flags); i--;) {
		if (apx->default_flags & BIT(i)) {
			g_string_append_printf(text, "%s%s", separator, flags[i]);
			separator = ",";
		}
	}
	g_string_append_c(text, '}');
}

static void append_mnemonic(GString *text, const struct apx *apx, const char *older)
{
	const char *condition = conditions[apx->condition], *suffix = older + strlen(older) - 1;

	switch (apx->kind) {
	case APX_PAIRED:
		g_string_append(text, strstr(older, "push") ? "pushp" : "popp");
		break;
	case APX_ZEROES_UPPER:
		if (strstr(older, "set"))
			g_string_append_printf(text, "setzu%s", condition);
		else
			g_string_append_printf(text, "imulzu%s", suffix);
		break;
	case APX_COMPARE_IF:
		append_conditional_compare(text, apx, older);
		break;
	case APX_MOVE_IF:
	case APX_MOVE_TO_RM_IF:
		g_string_append_printf(text, "cfcmov%s%s", condition, suffix);
		break;
	case APX_SWAP_BYTES:
		g_string_append_printf(text, "movbe%s", suffix);
		break;
	case APX_PUSH_TWO:
	case APX_POP_TWO:
		g_string_append_printf(text, "%s2%s", apx->kind == APX_PUSH_TWO ? "push" : "pop",
				       apx->is_wide ? "p" : "");
		break;
	case APX_JUMP_ABSOLUTE:
		g_string_append(text, "jmpabs");
		break;
	default:
		g_string_append(text, older);
	}
}

char *apx_text(const struct apx *apx, const char *older)
{
	GString *text = g_string_new(apx->keeps_flags ? "{nf} " : NULL);
	g_autofree char *mnemonic = g_strndup(older, strcspn(older, " "));

	append_mnemonic(text, apx, mnemonic);
	append_with_real_registers(text, apx, older + strlen(mnemonic));
	/* Capstone 5 shows an empty index, such as (%r20) must have, as a register. */
	g_string_replace(text, ", %riz)", ")", 1);
	if (apx->kind == APX_JUMP_ABSOLUTE) {
		g_string_truncate(text, strcspn(text->str, ","));
	} else if (apx->added_reg != REG_NONE) {
		g_string_append(text, ", ");
		append_register(text, apx->added_reg, apx->width);
	}
	return g_string_free(text, FALSE);
}
