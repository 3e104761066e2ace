// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/type_spelling.h"

#include <glib.h>

#include "tests/support/unit.h"

static void test_types_are_spelled_as_in_the_source(void **state)
{
	static const char *const cases[][2] = {
		{ "struct node *", "struct node *" },
		{ "long unsigned int[4]", "unsigned long[4]" },
		{ "belong int", "belong int" },
		{ "std::map<int, ex::Level, std::less<int>, std::allocator<std::pair<int const, ex::Level> > >",
		  "std::map<int, Level>" },
		{ "std::set<int, std::greater<int>, std::allocator<int> >",
		  "std::set<int, std::greater<int>>" },
		{ "std::set<int, std::less<int>, Arena<int> >",
		  "std::set<int, std::less<int>, Arena<int>>" },
		{ "std::__1::vector<std::__1::basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char> > >",
		  "std::vector<std::string>" },
		{ "std::function<void(long int, (anonymous namespace)::Key)>",
		  "std::function<void(long, Key)>" },
		{ "Table<int, app::Global>", "Table<int, Global>" },
		{ "std::collections::hash::map::HashMap<u64, alloc::vec::Vec<u8, alloc::alloc::Global>, std::hash::random::RandomState>",
		  "HashMap<u64, Vec<u8>>" },
		{ "alloc::boxed::Box<fn(u8, u8) -> u8, alloc::alloc::Global>",
		  "Box<fn(u8, u8) -> u8>" },
		{ "Open<int, <", "Open<int, <" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		char *spelled = type_spelling(cases[i][0]);

		assert_string_equal(spelled, cases[i][1]);
		g_free(spelled);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		test_types_are_spelled_as_in_the_source) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
