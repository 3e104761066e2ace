// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/host/cpu_mask.h"

#include <glib.h>

static bool parse_cpu(const char *text, guint64 least, guint64 *cpu)
{
	return g_ascii_string_to_unsigned(text, 10, least, CPU_MASK_SIZE - 1, cpu, NULL);
}

bool cpu_mask_parse(const char *text, struct cpu_mask *mask)
{
	g_auto(GStrv) ranges = g_strsplit(text, ",", -1);

	*mask = (struct cpu_mask){};
	for (char **range = ranges; *range; range++) {
		char *dash = strchr(*range, '-');
		guint64 first, last;

		if (dash)
			*dash = '\0';
		if (!parse_cpu(*range, 0, &first) ||
		    !parse_cpu(dash ? dash + 1 : *range, first, &last))
			return false;
		for (u64 cpu = first; cpu <= last; cpu++)
			mask->words[cpu / 64] |= BIT(cpu % 64);
	}
	return true;
}

char *cpu_mask_format(const struct cpu_mask *mask)
{
	GString *text = g_string_new(NULL);

	for (int first = cpu_mask_next(mask, 0); first >= 0;) {
		int last = first;

		while (cpu_mask_next(mask, last + 1) == last + 1)
			last++;
		g_string_append_printf(text, "%s%d", text->len ? "," : "", first);
		if (last > first)
			g_string_append_printf(text, "-%d", last);
		first = cpu_mask_next(mask, last + 1);
	}
	return g_string_free(text, FALSE);
}

int cpu_mask_next(const struct cpu_mask *mask, int from)
{
	for (int cpu = from; cpu < CPU_MASK_SIZE; cpu = (cpu | 63) + 1) {
		u64 rest = mask->words[cpu / 64] >> (cpu % 64);

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}

unsigned int cpu_mask_count(const struct cpu_mask *mask)
{
	unsigned int count = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(mask->words); i++)
		count += __builtin_popcountll(mask->words[i]);
	return count;
}

void cpu_mask_intersect(struct cpu_mask *mask, const struct cpu_mask *other)
{
	for (size_t i = 0; i < G_N_ELEMENTS(mask->words); i++)
		mask->words[i] &= other->words[i];
}

bool cpu_mask_covers(const struct cpu_mask *mask, const struct cpu_mask *part)
{
	for (size_t i = 0; i < G_N_ELEMENTS(mask->words); i++) {
		if (part->words[i] & ~mask->words[i])
			return false;
	}
	return true;
}
