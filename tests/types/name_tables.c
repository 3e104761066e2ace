// SPDX-License-Identifier: GPL-2.0-or-later
/* The indexes that clang and lld write lead to the unit that defines a name, and to no other. */
#include "util/types/name_tables.h"

#include <glib/gstdio.h>

#include "tests/support/unit.h"
#include "util/kernel/kernel.h"

static const char script[] =
	"echo 'struct First { long a; } first; int main() {}' >one.cc;"
	"echo 'namespace net { struct Queue { long depth; } queue; }"
	"      extern \"C\" long home() { return net::queue.depth; }' >two.cc;"
	"clang -O1 -fuse-ld=lld -rdynamic $0 one.cc two.cc -o program; rm one.cc two.cc";

static void assert_only_unit(GArray *units, u64 unit)
{
	assert_int_equal(units->len, 1);
	assert_int_equal(g_array_index(units, u64, 0), unit);
	g_array_unref(units);
}

static void check_index(const char *flags)
{
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	g_autofree char *path = g_build_filename(folder, "program", NULL);
	g_autoptr(image_set_t) set = image_set_create(&(struct image_options){ 0 }, NULL);

	assert_true(g_spawn_sync(folder,
				 (char *[]){ "sh", "-c", (char *)script, (char *)flags, NULL },
				 NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));
	struct image *image = image_set_open(set, path, NULL);

	assert_non_null(image);
	struct dwarf_file *file = dwarf_file_open(image);
	u64 home = dwarf_unit_key(image, image_symbol_named(image, "home")->address) - 1;
	GArray *units = units_by_name(file, "Absent", "net::Absent");

	assert_int_not_equal(home, 0);
	assert_int_equal(units->len, 0);
	units_by_address(file, image_symbol_named(image, "_ZN3net5queueE")->address, units);
	assert_only_unit(units, home);
	assert_only_unit(units_by_name(file, "First", "First"), 0);
	assert_only_unit(units_by_name(file, "Queue", "net::Queue"), home);
	assert_only_unit(units_by_name(file, "_ZN3net5queueE", "net::queue"), home);
	dwarf_file_close(file);
	g_remove(path);
	g_remove(folder);
}

static void test_debug_names(void **state)
{
	check_index("-gdwarf-5 -gpubnames");
}

static void test_one_table_for_several_units(void **state)
{
	check_index("-gdwarf-5 -gpubnames -flto");
}

static void test_gdb_index(void **state)
{
	check_index("-gdwarf-5 -ggnu-pubnames -Wl,--gdb-index");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_debug_names),
		cmocka_unit_test(test_one_table_for_several_units),
		cmocka_unit_test(test_gdb_index),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
