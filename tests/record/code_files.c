// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder holds a program's file open for just as long as something may map it. */
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tests/support/unit.h"
#include "util/record/code_maps.h"

#define PATH "/proc/self/exe"

static int open_files(void)
{
	g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
	int count = 0;

	while (g_dir_read_name(folder))
		count++;
	return count;
}

static struct code_file *find_own_program(struct code_files *files)
{
	g_autofree struct mmap2_record *record = g_malloc0(sizeof(*record) + sizeof(PATH));
	struct stat status;

	assert_int_equal(stat(PATH, &status), 0);
	record->pid = getpid();
	record->major = major(status.st_dev);
	record->minor = minor(status.st_dev);
	record->inode = status.st_ino;
	memcpy(record->path, PATH, sizeof(PATH));
	return code_files_find(files, record, 0);
}

static void test_a_file_is_closed_once_nothing_maps_it(void **state)
{
	struct code_files *files = code_files_create(arch_for_name("x86_64"));
	struct code_maps *maps = code_maps_create();
	int before = open_files();

	code_maps_apply(maps, &(struct code_change){ CODE_MAPPED, 1, .start = 4096, .size = 4096 });
	code_maps_apply(maps, &(struct code_change){ CODE_MAPPED, 1, .start = 8192, .size = 4096,
						     .file = find_own_program(files) });
	code_maps_apply(maps, &(struct code_change){ CODE_FORKED, 2, .parent_pid = 1 });
	code_maps_apply(maps, &(struct code_change){ CODE_EXECUTED, 1 });
	code_files_end_round(files);
	code_maps_sweep(maps, 1);
	code_files_sweep(files, 1);
	assert_int_equal(open_files(), before + 1);

	/* It is found again while the maps are a round behind. */
	code_maps_apply(maps, &(struct code_change){ CODE_EXECUTED, 2 });
	code_files_end_round(files);
	code_maps_sweep(maps, 2);
	find_own_program(files);
	code_files_sweep(files, 2);
	assert_int_equal(open_files(), before + 1);

	code_files_end_round(files);
	code_maps_sweep(maps, 3);
	code_files_sweep(files, 3);
	assert_int_equal(open_files(), before);
	assert_non_null(find_own_program(files));
	code_maps_destroy(maps);
	code_files_destroy(files);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_file_is_closed_once_nothing_maps_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
