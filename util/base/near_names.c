// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/near_names.h"

#include <string.h>

#define MAX_SUGGESTIONS 4
/* Only so much of a name is compared. */
#define MAX_COMPARED 128

/* The fewest letters to add, drop, change or swap that turn one into the other. */
static int edit_distance(const char *a, const char *b)
{
	int a_length = (int)strnlen(a, MAX_COMPARED), b_length = (int)strnlen(b, MAX_COMPARED);
	int rows[3][MAX_COMPARED + 1] = { 0 };

	for (int i = 0; i <= a_length; i++) {
		int *row = rows[i % 3], *above = rows[(i + 2) % 3], *higher = rows[(i + 1) % 3];

		for (int j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], higher[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

/* From 0 for a difference in case alone to @limit for a mere part of the name; or beyond. */
static int remoteness(const char *folded_wanted, const char *name, int limit)
{
	g_autofree char *folded = g_ascii_strdown(name, -1);
	int distance = edit_distance(folded_wanted, folded);

	if (distance < limit)
		return distance;
	return strlen(folded_wanted) > 2 && strstr(folded, folded_wanted) ? limit : limit + 1;
}

char *near_names_hint(const char *wanted, const GPtrArray *names)
{
	g_autofree char *folded = g_ascii_strdown(wanted, -1);
	g_autofree int *scores = g_new(int, names->len);
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	int limit = (int)MIN(strlen(wanted) / 4, 3) + 2;

	for (guint i = 0; i < names->len; i++)
		scores[i] = remoteness(folded, names->pdata[i], limit);
	for (int score = 0; score <= limit; score++) {
		for (guint i = 0; i < names->len && chosen->len < MAX_SUGGESTIONS; i++) {
			if (scores[i] == score &&
			    !g_ptr_array_find_with_equal_func(chosen, names->pdata[i], g_str_equal,
							      NULL))
				g_ptr_array_add(chosen, names->pdata[i]);
		}
	}
	if (!chosen->len)
		return NULL;
	GString *hint = g_string_new("; did you mean ");

	for (guint i = 0; i < chosen->len; i++) {
		if (i)
			g_string_append(hint, i + 1 < chosen->len ? ", " : " or ");
		g_string_append(hint, chosen->pdata[i]);
	}
	return g_string_free(g_string_append_c(hint, '?'), FALSE);
}
