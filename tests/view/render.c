// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/render.h"

#include "tests/support/unit.h"
#include "util/base/text.h"

#define LONG_TYPE "std::unordered_map<std::basic_string<char>, std::vector<geo::Point>>"

static struct table *table_of_names(const char *name, unsigned int flags)
{
	struct table *table = table_create();

	table_add_column(table, "share", COLUMN_RIGHT);
	table_add_column(table, "name", COLUMN_NAMES | COLUMN_INDENTED | flags);
	table_add_column(table, "empty", 0);
	table_add_column(table, "note", COLUMN_OPTIONAL);
	struct row *row = table_add_row(table, NULL);

	row->cells[0] = cell_percent(12.34);
	row->cells[1] = cell_text(table, STYLE_NAME, name);
	row->cells[3] = cell_text(table, STYLE_PLAIN, "spare");
	table_add_caption(table, ROW_RULE, cell_text(table, STYLE_DIM, name));
	return table;
}

static void test_cells_line_up_and_keep_their_styles(void **state)
{
	g_autoptr(table_t) table = table_of_names("a\033b", 0);
	g_autoptr(rendering_t) rendering = rendering_create(table, 0);

	assert_string_equal(render_titles(rendering)->text->str, " share  name    note");
	const struct styled_line *line = render_row(rendering, table->rows->pdata[0]);

	assert_string_equal(line->text->str, " 12.3%  a\\x1bb  spare");
	assert_int_equal(line->styles->len, line->text->len);
	assert_int_equal(line->styles->str[1], STYLE_HOT);
	assert_int_equal(line->styles->str[8], STYLE_NAME);
}

static void test_no_line_is_wider_than_asked(void **state)
{
	g_autoptr(table_t) table = table_of_names(LONG_TYPE "::\u5bbd\u5b57\u7b26", 0);

	for (int width = 1; width < 120; width++) {
		g_autoptr(rendering_t) rendering = rendering_create(table, width);

		for (guint i = 0; i < table->rows->len; i++) {
			const char *text = render_row(rendering, table->rows->pdata[i])->text->str;

			assert_true(g_utf8_validate(text, -1, NULL));
			assert_in_range(text_width(text), 1, width);
		}
	}
}

static void test_a_declaration_keeps_its_name(void **state)
{
	g_autoptr(table_t) table = table_of_names(LONG_TYPE " by_name", COLUMN_DECLARATIONS);
	g_autoptr(rendering_t) rendering = rendering_create(table, 30);

	assert_true(g_str_has_suffix(render_row(rendering, table->rows->pdata[0])->text->str,
				     " by_name"));
}

static void test_figures_for_people_and_programs(void **state)
{
	char buffer[CELL_BUFFER_SIZE];

	assert_string_equal(COUNT_TEXT(UINT64_MAX), "18,446,744,073,709,551,615");
	assert_string_equal(COUNT_TEXT(0), "0");
	assert_string_equal(PERCENT_TEXT(0), ".");
	assert_string_equal(PERCENT_TEXT(0.01), "<0.1%");
	assert_string_equal(cell_format(cell_integer(CELL_COUNT, 1000), FOR_PROGRAMS, buffer),
			    "1000");
	assert_string_equal(cell_format(cell_percent(100), FOR_PROGRAMS, buffer), "100.0");
}

static void test_paragraphs_break_at_spaces(void **state)
{
	g_auto(GStrv) lines = render_paragraph("one two three four", 9);
	g_autofree char *joined = g_strjoinv("|", lines);

	assert_string_equal(joined, "one two|  three|  four");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_cells_line_up_and_keep_their_styles),
		cmocka_unit_test(test_no_line_is_wider_than_asked),
		cmocka_unit_test(test_a_declaration_keeps_its_name),
		cmocka_unit_test(test_figures_for_people_and_programs),
		cmocka_unit_test(test_paragraphs_break_at_spaces),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
