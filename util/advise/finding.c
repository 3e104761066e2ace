// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/finding.h"

static void finding_destroy(void *data)
{
	struct finding *finding = data;

	g_free(finding->subject);
	g_free(finding->evidence);
	g_free(finding->cure);
	g_free(finding);
}

GPtrArray *findings_create(void)
{
	return g_ptr_array_new_with_free_func(finding_destroy);
}

struct finding *findings_add(GPtrArray *findings, struct finding finding)
{
	finding.subject = finding.subject ?: g_strdup(type_display_name(finding.type));
	g_ptr_array_add(findings, g_memdup2(&finding, sizeof(finding)));
	return findings->pdata[findings->len - 1];
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->stake < b->stake) - (a->stake > b->stake)
		       ?: (a->percent < b->percent) - (a->percent > b->percent);
}

void findings_sort(GPtrArray *findings)
{
	g_ptr_array_sort(findings, compare_findings);
}

const char *problem_name(enum problem problem)
{
	static const char *const names[] = {
		[PROBLEM_FALSE_SHARING] = "false sharing",
		[PROBLEM_NEIGHBOURS] = "neighbours fight",
		[PROBLEM_TRUE_SHARING] = "true sharing",
		[PROBLEM_SPREAD] = "hot members spread",
		[PROBLEM_CHAIN] = "dependent loads",
		[PROBLEM_SCAN] = "sparse scan",
		[PROBLEM_SIZE] = "wasted space",
		[PROBLEM_NONE] = "leave it alone",
	};

	return names[problem];
}
