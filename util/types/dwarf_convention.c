// SPDX-License-Identifier: GPL-2.0-or-later
/* The calling convention of a function, from its attribute, its language and its compiler. */
#include "util/types/dwarf_info.h"

/* What libdw 0.188 does not name. */
enum {
	LANG_CXX17 = 0x2a,
	LANG_CXX20 = 0x2b,
	LANG_C17 = 0x2c,
	LANG_CXX23 = 0x3a,
	LANG_C23 = 0x3e,
	CC_LLVM_VECTORCALL = 0xc0,
	CC_LLVM_WIN64 = 0xc1,
	CC_LLVM_SYSV = 0xc2,
	CC_LLVM_AAPCS = 0xc3,
	CC_LLVM_AAPCS_VFP = 0xc4,
	CC_LLVM_PRESERVE_MOST = 0xc9,
	CC_LLVM_PRESERVE_ALL = 0xca,
};

static bool is_of_c_family(u64 language)
{
	switch (language) {
	case 0: /* dwz's partial units */
	case DW_LANG_C:
	case DW_LANG_C89:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case LANG_C17:
	case LANG_C23:
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case LANG_CXX17:
	case LANG_CXX20:
	case LANG_CXX23:
	case DW_LANG_ObjC:
	case DW_LANG_ObjC_plus_plus:
		return true;
	default:
		return false;
	}
}

enum convention die_unit_convention(struct dwarf_info *info, struct die *die)
{
	struct die root;

	if (die_language(info, die) == LANGUAGE_RUST)
		return CONVENTION_OWN_ARGUMENTS;
	if (!die_at(die->unit, die->unit->root, &root))
		return CONVENTION_UNKNOWN;

	const char *producer = die_string(&root, DW_AT_producer) ?: "";
	u64 language = die_number(&root, DW_AT_language, 0);

	/* These two call their language C99, so that debuggers accept it. */
	if (g_str_has_prefix(producer, "zig") || g_str_has_prefix(producer, "odin"))
		return CONVENTION_OWN_ARGUMENTS;
	if (is_of_c_family(language))
		return CONVENTION_C;
	/* Fortran, Ada, gccgo and the like add hidden arguments to C's convention. */
	if (g_str_has_prefix(producer, "GNU ") || language == DW_LANG_Mips_Assembler)
		return CONVENTION_OWN_ARGUMENTS;
	return language == DW_LANG_Go ? CONVENTION_GO : CONVENTION_UNKNOWN;
}

enum convention die_convention(struct dwarf_info *info, struct die *die)
{
	switch (die_number(die, DW_AT_calling_convention, DW_CC_normal)) {
	case DW_CC_normal:
	case DW_CC_program:
	case DW_CC_nocall: /* an optimiser has changed the parameters */
	case CC_LLVM_SYSV:
	case CC_LLVM_AAPCS:
	case CC_LLVM_AAPCS_VFP:
	case CC_LLVM_PRESERVE_MOST:
	case CC_LLVM_PRESERVE_ALL:
		return die_unit_convention(info, die);
	case CC_LLVM_VECTORCALL:
	case CC_LLVM_WIN64:
		return CONVENTION_OWN_ARGUMENTS;
	default:
		return CONVENTION_UNKNOWN;
	}
}

u8 dwarf_type_convention(struct type *type)
{
	struct die die;

	if (!dwarf_type_die(type, &die))
		return CONVENTION_UNKNOWN;
	return die_convention(dwarf_info_of(type->source, source), &die);
}

/* Go has nine registers for results on x86-64, and puts none there that contains an array. */
static bool fits_go_registers(struct type *type, int *registers_left)
{
	size_t count;

	type = type_strip(type);
	if (--*registers_left < 0 || type->kind == TYPE_ARRAY)
		return false;
	if (!type_is_record(type))
		return true;

	const struct member *members = type_members(type, &count);

	for (size_t i = 0; i < count; i++) {
		if (!fits_go_registers(members[i].type, registers_left))
			return false;
	}
	return true;
}

bool die_go_returns_in_registers(struct dwarf_info *info, struct die *die)
{
	bool has_parameters = false;
	int registers_left = 9;

	for_each_child(child, die) {
		if (die_tag(&child) != DW_TAG_formal_parameter)
			continue;
		has_parameters = true;
		if (die_is_go_result(&child) &&
		    !fits_go_registers(dwarf_type_of(info, &child), &registers_left))
			return false;
	}
	/* Functions in assembly list none, and return everything on the stack. */
	return has_parameters;
}
