// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/near_names.h"

#include "tests/support/unit.h"

static void check_hint(const char *wanted, const char *expected)
{
	char *known[] = {
		"sk_buff_head", "sock", "sk_buff", "rq", "cfs_rq", "sk_buff", "PyObject"
	};
	GPtrArray names = { (void **)known, G_N_ELEMENTS(known) };
	g_autofree char *hint = near_names_hint(wanted, &names);

	assert_string_equal(hint ?: "", expected);
}

static void test_hints(void **state)
{
	check_hint("skbuff", "; did you mean sk_buff?");
	check_hint("sk_buf", "; did you mean sk_buff or sk_buff_head?");
	check_hint("pyobject", "; did you mean PyObject?");
	check_hint("scok", "; did you mean sock?");
	check_hint("dentry", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_hints) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
