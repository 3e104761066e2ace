// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/missed_programs.h"

#define NAMES_SHOWN 5

static const struct {
	const char *name, *explanation;
} causes[ALLOC_MISS_COUNT] = {
	[ALLOC_MISS_NOT_LOADED] = { "not loaded",
				    "a program that is static or 32-bit, has lost LD_PRELOAD, or may not read the library does not load it" },
	[ALLOC_MISS_CUT_OFF] = { "cut off",
				 "another user or namespace, a seccomp filter or a very low ulimit -v keeps the library from the recorder; record from inside" },
	[ALLOC_MISS_PRIVILEGED] = { "privileged",
				    "a set-user-ID or set-group-ID program does not load the library; record as its owner" },
	[ALLOC_MISS_NAMESPACE] = { "namespace",
				   "ids or times are not known in another pid or time namespace, or in a child that fork() did not make; record from inside it" },
	[ALLOC_MISS_LIBC] = { "libc", "recording needs glibc 2.35 or later as the C library" },
	[ALLOC_MISS_SANITIZER] = { "sanitizer", "a sanitizer has the heap; build without it" },
	[ALLOC_MISS_OWN_MALLOC] = { "own malloc",
				    "a malloc in the executable, or earlier in LD_PRELOAD, is seen only if it calls the next; link the allocator as a shared library" },
	[ALLOC_MISS_PROTECTED] = { "protected",
				   "a security policy forbids hooking the allocator's own functions" },
	[ALLOC_MISS_SECCOMP] = { "seccomp",
				 "recording ends where a seccomp filter begins; turn the sandbox off" },
	[ALLOC_MISS_ADDRESS_SPACE] = { "address space",
				       "there was no room to map a thread's ring; raise ulimit -v" },
	[ALLOC_MISS_STALLED] = { "stalled",
				 "the recorder was stopped or blocked for seconds, and the program went on without it" },
};

static int compare_names(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

void missed_programs_add(struct missed_programs *missed, enum alloc_miss miss, const char *name)
{
	char *key = g_utf8_make_valid(*name ? name : "[unknown]", -1);

	for (char *at = key; *at; at++)
		*at = g_ascii_iscntrl(*at) ? '?' : *at;
	if (!missed->counts[miss])
		missed->counts[miss] = g_tree_new_full(compare_names, NULL, g_free, NULL);
	gsize count = GPOINTER_TO_SIZE(g_tree_lookup(missed->counts[miss], key));

	g_tree_insert(missed->counts[miss], key, GSIZE_TO_POINTER(count + 1));
	missed->total++;
}

void missed_programs_clear(struct missed_programs *missed)
{
	for (size_t i = 0; i < ALLOC_MISS_COUNT; i++)
		g_clear_pointer(&missed->counts[i], g_tree_unref);
	missed->total = 0;
}

static char *describe_cause(GTree *counts, enum alloc_miss miss)
{
	GString *text = g_string_new(ALLOC_MISS_IS_MIDWAY(miss) ? "missed the later allocations of"
								: "missed the allocations of");
	GTreeNode *node = g_tree_node_first(counts);

	for (int i = 0; node && i < NAMES_SHOWN; i++, node = g_tree_node_next(node)) {
		gsize count = GPOINTER_TO_SIZE(g_tree_node_value(node));

		g_string_append_printf(text, "%s %s", i ? "," : "", (char *)g_tree_node_key(node));
		if (count > 1)
			g_string_append_printf(text, " (%zu processes)", count);
	}
	if (node)
		g_string_append_printf(text, " and %d more", g_tree_nnodes(counts) - NAMES_SHOWN);
	g_string_append_printf(text, ": %s", causes[miss].explanation);
	return g_string_free(text, FALSE);
}

char **missed_programs_describe(const struct missed_programs *missed)
{
	char **sentences = g_new0(char *, ALLOC_MISS_COUNT + 1), **next = sentences;

	for (size_t i = 0; i < ALLOC_MISS_COUNT; i++) {
		if (missed->counts[i])
			*next++ = describe_cause(missed->counts[i], i);
	}
	return sentences;
}

const char *alloc_miss_name(enum alloc_miss miss)
{
	return causes[miss].name;
}
