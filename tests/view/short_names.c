// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/short_names.h"

#include "tests/support/unit.h"
#include "util/base/cxx_name.h"
#include "util/view/render.h"

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
#define MAP(value)                                                                                 \
	"std::map<int, " value ", std::less<int>, std::allocator<std::pair<int const, " value      \
	" > > >"
#define CACHE(value, side)                                                                         \
	"firm::engine::LevelCache<" STRING ", " MAP(value) ", firm::engine::" side ">"

static void test_names_are_spelled_as_in_the_source(void **state)
{
	static const char *const cases[][2] = {
		{ "struct node *", "struct node *" },
		{ MAP("ex::Level"), "std::map<int, Level>" },
		{ CACHE("long int", "Buy") "::find",
		  "LevelCache<std::string, std::map<int, long>, Buy>::find" },
		{ "Box<basic_string<char, char_traits<char>, allocator<char> > >.item",
		  "Box<string>.item" },
		{ "std::set<int, std::less<void>, std::allocator<int> >",
		  "std::set<int, std::less<void>>" },
		{ "std::set<int, std::less<int>, Arena<int> >",
		  "std::set<int, std::less<int>, Arena<int>>" },
		{ "std::tuple<int, std::less<int> >", "std::tuple<int, std::less<int>>" },
		{ "std::__1::vector<" STRING " const*>", "std::vector<const std::string*>" },
		{ "Box<char* const>", "Box<char* const>" },
		{ "std::function<void(long int, (anonymous namespace)::Key)>",
		  "std::function<void(long, Key)>" },
		{ "Table<int, app::Global>", "Table<int, Global>" },
		{ "std::collections::hash::map::HashMap<u64, alloc::vec::Vec<u8, alloc::alloc::Global>, std::hash::random::RandomState>",
		  "HashMap<u64, Vec<u8>>" },
		{ "alloc::boxed::Box<fn(u8, u8) -> u8, alloc::alloc::Global>",
		  "Box<fn(u8, u8) -> u8>" },
		{ "a::b::Parser::operator<< <int>", "Parser::operator<< <int>" },
		{ "shop::Book", "shop::Book" },
		{ "Open<int, <", "Open<int, <" },
		{ "<0.1% a -> b <- c; --watch='Box<a::B >'",
		  "<0.1% a -> b <- c; --watch='Box<a::B >'" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(short_names_t) names = short_names_create();

		short_names_add(names, cases[i][0], 1);
		g_autofree char *spelled = short_names_spell(names, cases[i][0]);

		assert_string_equal(spelled, cases[i][1]);
	}
}

static const char *const rivals[] = {
	CACHE("double", "Buy"),
	CACHE("double", "Sell"),
	CACHE(STRING, "Sell"),
	"std::vector<std::pair<" STRING ", " MAP("float") " > >",
	"std::vector<std::pair<" STRING ", " MAP("double") " > >",
	"std::vector<north::io::Packet>",
	"std::vector<south::io::Packet>",
	"north::io::Packet",
	"south::io::Packet",
};

static void test_a_short_name_stands_for_its_own_type_alone(void **state)
{
	g_autoptr(short_names_t) names = short_names_create();

	for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++)
		short_names_add(names, rivals[i], 1);
	for (int width = 1; width < 90; width += 4) {
		for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++) {
			g_autofree char *spelled = short_names_spell(names, rivals[i]);
			g_autofree char *elided = short_names_elide(names, spelled, width);
			g_autofree char *cut = short_names_fit(names, spelled, MAX(width, 16));

			assert_true(cxx_name_matches(rivals[i], cut, ""));
			for (size_t j = 0; j < G_N_ELEMENTS(rivals); j++)
				assert_int_equal(cxx_name_matches(rivals[j], elided, ""), i == j);
		}
	}
}

static void test_a_word_deep_in_the_last_argument_tells_rivals_apart(void **state)
{
	static const char *const pairs[] = {
		"std::pair<Key, std::vector<std::pair<Key, std::map<int, double>>>>",
		"std::pair<Key, std::vector<std::pair<Key, std::map<int, float>>>>",
		"std::pair<Key, std::deque<std::pair<Key, std::map<int, double>>>>",
	};
	g_autoptr(short_names_t) names = short_names_create();

	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		short_names_add(names, pairs[i], 1);
	g_autofree char *elided = short_names_elide(names, pairs[0], 45);

	assert_string_equal(elided, "std::pair<..., std::vector<...double...>>");
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		assert_int_equal(cxx_name_matches(pairs[i], elided, ""), i == 0);
}

static void test_a_gap_stays_in_its_brackets(void **state)
{
	assert_true(cxx_name_matches("a::Box<int>::get.isra.0", "Box<...>::get", "."));
	assert_false(cxx_name_matches("Box<int>::Part<int>", "Box<...>", ""));
	assert_false(cxx_name_matches("Box<Pair<int, Sell>, Buy>", "Box<..., Sell...>", ""));
	assert_false(cxx_name_matches("ToolBox<int>", "Box<int>", ""));
	assert_false(cxx_name_matches("Pool::free", "free", ""));
}

static void test_no_two_rows_look_the_same_at_any_width(void **state)
{
	g_autoptr(table_t) table = table_create();

	table_add_column(table, "type", COLUMN_NAMES);
	for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++)
		table_add_row(table, NULL)->cells[0] = cell_text(table, STYLE_NAME, rivals[i]);
	table_add_row(table, NULL)->cells[0] =
		cell_text(table, STYLE_NAME, "std::basic_string<char>");
	table_add_row(table, NULL)->cells[0] = cell_text(table, STYLE_NAME, STRING);
	for (int width = 12; width < 100; width += 3) {
		g_autoptr(rendering_t) rendering = rendering_create(table, width);
		g_autoptr(GHashTable) seen =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

		for (guint i = 0; i < table->rows->len; i++)
			assert_true(g_hash_table_add(
				seen,
				g_strdup(render_row(rendering, table->rows->pdata[i])->text->str)));
	}
}

static void test_source_stays_as_it_is(void **state)
{
	g_autoptr(table_t) table = table_create();
	g_autoptr(rendering_t) rendering = rendering_create(table, 0);

	assert_string_equal(
		render_sentence(rendering, cell_with_source(table, STYLE_PLAIN, "Box<a::B > ",
							    "Box<a::B > b;")),
		"Box<B> Box<a::B > b;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_names_are_spelled_as_in_the_source),
		cmocka_unit_test(test_a_short_name_stands_for_its_own_type_alone),
		cmocka_unit_test(test_a_word_deep_in_the_last_argument_tells_rivals_apart),
		cmocka_unit_test(test_a_gap_stays_in_its_brackets),
		cmocka_unit_test(test_no_two_rows_look_the_same_at_any_width),
		cmocka_unit_test(test_source_stays_as_it_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
