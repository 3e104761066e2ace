// SPDX-License-Identifier: GPL-2.0-or-later
/* util/base: untrusted bytes, text and paths, and messages. */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "tests/support/unit.h"
#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/log.h"
#include "util/base/text.h"

static void test_a_cursor_reads_little_endian(void **state)
{
	struct cursor cursor = cursor_over("\x01\x02\x03\xfe\xffname\0", 10);

	assert_int_equal(cursor_uint(&cursor, 3), 0x030201);
	assert_int_equal(cursor_sint(&cursor, 2), -2);
	assert_string_equal(cursor_string(&cursor), "name");
	assert_int_equal(cursor_left(&cursor), 0);
	assert_false(cursor.overrun);
}

static void test_a_cursor_stops_at_the_end(void **state)
{
	struct cursor number = cursor_over("abc", 3), string = number, huge = number;
	struct cursor empty = cursor_over(NULL, 0);

	assert_int_equal(cursor_u32(&number), 0);
	assert_int_equal(cursor_u8(&number), 0);
	assert_string_equal(cursor_string(&string), "");
	assert_null(cursor_take(&huge, UINT64_MAX));
	assert_string_equal(cursor_string(&empty), "");
	assert_true(number.overrun && string.overrun && huge.overrun && empty.overrun);
}

static void test_names_become_plain_text(void **state)
{
	static const struct {
		const char *name, *printable;
		int width;
	} cases[] = {
		{ "größe", "größe", 5 },	  { "名前", "名前", 4 },
		{ "e\u0301", "e\u0301", 1 },	  { "\033[2J\n", "\\x1b[2J\\x0a", 11 },
		{ "\xc2\x9b", "\\x9b", 4 },	  /* a control sequence in one character */
		{ "\xe2\x80\x8f", "\\u200f", 6 }, /* right to left */
		{ "a\xff", "a\ufffd", 2 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *printable = text_printable(cases[i].name);

		assert_string_equal(printable, cases[i].printable);
		assert_int_equal(text_width(printable), cases[i].width);
	}
}

static void assert_refused(const char *path, const char *words)
{
	g_autoptr(GError) error = NULL;

	assert_int_equal(file_open_regular(path, &error), -1);
	assert_non_null(strstr(error->message, path));
	assert_non_null(strstr(error->message, words));
}

static void test_only_a_regular_file_is_opened(void **state)
{
	assert_true(g_file_set_contents("plain", "x", -1, NULL));
	assert_int_equal(close(file_open_regular("plain", NULL)), 0);
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_refused("fifo", "not a regular file");
	assert_refused(".", "not a regular file");
	assert_refused("absent", "No such file");
	g_unlink("plain");
	g_unlink("fifo");
}

static void test_messages_up_to_the_level_are_one_line_each(void **state)
{
	int saved = dup(STDERR_FILENO), file = g_creat("messages", 0600);
	g_autofree char *messages = NULL;

	dup2(file, STDERR_FILENO);
	enum log_level before = log_set_level(LOG_LEVEL_WARNING);

	log_note("dropped");
	log_warning("%s", "two\nlines");
	log_set_level(before);
	log_note("kept");
	dup2(saved, STDERR_FILENO);
	close(saved);
	close(file);

	assert_true(g_file_get_contents("messages", &messages, NULL, NULL));
	g_unlink("messages");
	assert_string_equal(messages,
			    "datatype-prof: warning: two\\x0alines\ndatatype-prof: kept\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_cursor_reads_little_endian),
		cmocka_unit_test(test_a_cursor_stops_at_the_end),
		cmocka_unit_test(test_names_become_plain_text),
		cmocka_unit_test(test_only_a_regular_file_is_opened),
		cmocka_unit_test(test_messages_up_to_the_level_are_one_line_each),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
