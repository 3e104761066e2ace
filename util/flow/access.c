// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/flow/access.h"

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[OUTCOME_COUNT] = {
		[OUTCOME_UNKNOWN] = "(unknown)",     [OUTCOME_TYPED] = "typed",
		[OUTCOME_NO_ACCESS] = "(no access)", [OUTCOME_STACK] = "(stack operation)",
		[OUTCOME_CANARY] = "(stack canary)", [OUTCOME_INTERRUPTS_OFF] = "(interrupts off)",
		[OUTCOME_IDLE] = "(idle)",
	};

	return names[outcome];
}

const char *evidence_name(enum evidence via)
{
	static const char *const names[VIA_COUNT] = {
		[VIA_NONE] = "",
		[VIA_VARIABLE] = "variable",
		[VIA_PARAMETER] = "parameter",
		[VIA_MEMBER] = "member",
		[VIA_RETURN] = "return value",
		[VIA_GLOBAL] = "global",
		[VIA_THREAD_LOCAL] = "thread-local",
		[VIA_PERCPU] = "per-CPU",
		[VIA_CURRENT] = "current",
		[VIA_PAGE_ARRAY] = "page array",
		[VIA_FRAME] = "stack frame",
		[VIA_LATER_USE] = "use",
		[VIA_CONTAINER] = "container",
		[VIA_CALLER] = "caller",
		[VIA_HEAP_ADDRESS] = "heap address",
		[VIA_GLOBAL_ADDRESS] = "global address",
		[VIA_WATCHED_ADDRESS] = "watched address",
	};

	return names[via];
}

static const struct {
	const char *name, *cure;
} reasons[REASON_COUNT] = {
	[REASON_NONE] = { "" },
	[REASON_NO_MAPPING] = { "the address is in no recorded mapping" },
	[REASON_NOT_A_FILE] = { "generated code, which has no debug info" },
	[REASON_NO_BINARY] = { "the binary was not found",
			       "name a copy of its files with --symfs" },
	[REASON_WRONG_BUILD] = { "the binary has been rebuilt",
				 "record again, or name the old build with --symfs" },
	[REASON_ARCHITECTURE] = { "only x86-64 and arm64 code can be decoded" },
	[REASON_NO_DEBUG_INFO] = { "no debug info",
				   "install the debug package, or rebuild with -g" },
	[REASON_UNREADABLE_DEBUG_INFO] = { "debug info in a form that cannot be read" },
	[REASON_NO_FUNCTION] = { "the address is in no function" },
	[REASON_FUNCTION_UNDESCRIBED] = { "assembly, or a file built without -g" },
	[REASON_TOO_LARGE] = { "the function is too large to analyse" },
	[REASON_UNDECODED] = { "the instruction could not be decoded" },
	[REASON_PATCHED] = { "the code was patched at run time" },
	[REASON_AMBIGUOUS_SKID] = { "several accesses lead to the sampled instruction",
				    "a precise event (PEBS, IBS, SPE) or callgrind can tell which" },
	[REASON_ADDRESS_MISMATCH] = { "the data address contradicts the instruction" },
	[REASON_WATCHED_PART] = { "the watched bytes may be any of several members",
				  "record with 'datatype-prof record --allocs'" },
	[REASON_UNTYPED_POINTER] = { "nothing gives the pointer a type" },
	[REASON_VOID_POINTER] = { "the pointer is a void *" },
	[REASON_INCOMPLETE_TYPE] = { "the type is declared but not defined",
				     "install its library's debug package, or rebuild with -fstandalone-debug or -femit-class-debug-always" },
	[REASON_OUTSIDE_TYPE] = { "the access is outside the pointer's type" },
	[REASON_CONFLICT] = { "the pointer has more than one type" },
	[REASON_FOLDED] = { "identical functions of different types were folded into one",
			    "link without --icf, and compile with -fno-ipa-icf" },
	[REASON_UNTYPED_GLOBAL] = { "a global that the debug info does not describe" },
	[REASON_COMPILER_DATA] = { "a constant, jump table, vtable or GOT entry" },
	[REASON_UNTYPED_FRAME] = { "a temporary on the stack" },
	[REASON_UNUSED_BYTES] = { "a vector load of bytes that are all dropped" },
	[REASON_MANY_MEMBERS] = { "one instruction fills or copies many members" },
};

const char *reason_name(enum reason reason)
{
	return reasons[reason].name;
}

const char *reason_cure(enum reason reason)
{
	return reasons[reason].cure;
}

char *access_variable_name(const struct access *access)
{
	struct type *record = access->source_record;

	if (access->variable || !record || !access->source_member)
		return g_strdup(access->variable ?: "");
	const char *tag = record->name ?: record->typedef_name;

	return tag ? g_strconcat(tag, ".", access->source_member, NULL)
		   : g_strdup(access->source_member);
}
