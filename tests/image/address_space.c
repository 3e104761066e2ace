// SPDX-License-Identifier: GPL-2.0-or-later
/* What is mapped where, as processes map, fork, exec and exit. None of the files exists. */
#include "util/image/address_space.h"

#include "tests/support/unit.h"
#include "util/kernel/kernel.h"

#define PAGE UINT64_C(4096)
#define MODULES UINT64_C(0xffffffffc0000000)

struct fixture {
	struct image_set *images;
	struct machine *machine;
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = g_new(struct fixture, 1);

	fixture->images = image_set_create(&(struct image_options){ 0 }, NULL);
	fixture->machine = machine_create(fixture->images);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	machine_destroy(fixture->machine);
	image_set_destroy(fixture->images);
	g_free(fixture);
	return 0;
}

static struct machine *machine_of(void **state)
{
	return ((struct fixture *)*state)->machine;
}

static void map(struct machine *machine, u32 pid, u64 start, u64 size, const char *path)
{
	machine_mmap(machine, &(struct mmap_event){ pid, start >= MODULES, .start = start,
						    .size = size, .path = path });
}

static const char *name_at(struct machine *machine, u32 pid, u64 address)
{
	struct image_place place;

	return machine_find_code(machine, pid, address >= MODULES, address, &place)
		       ? image_name(place.image)
		       : "";
}

static void test_mappings_agree_with_a_table_of_pages(void **state)
{
	enum {
		PROCESSES = 3,
		PAGES = 32
	};
	static const char *const paths[] = { "/absent/a", "/absent/b", "/absent/c" };
	struct page {
		const char *path;
		u64 file_offset;
	} pages[PROCESSES + 1][PAGES] = { 0 };
	struct machine *machine = machine_of(state);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int step = 0; step < 2000; step++) {
		u32 pid = g_rand_int_range(random, 1, PROCESSES + 1), parent = pid % PROCESSES + 1;
		u32 first = g_rand_int_range(random, 0, PAGES), action = g_rand_int(random) % 16;
		u32 count = g_rand_int_range(random, 1, MIN(PAGES - first, 8) + 1);
		struct mmap_event event = { pid,
					    .is_data = action == 2,
					    .start = first * PAGE,
					    .size = count * PAGE,
					    .file_offset = step * PAGE,
					    .path = paths[step % G_N_ELEMENTS(paths)] };

		if (action == 0) {
			machine_fork(machine, pid, pid, parent, parent, true);
			memcpy(pages[pid], pages[parent], sizeof(*pages));
		} else if (action == 1) {
			machine_set_comm(machine, pid, pid, "new", true);
			memset(pages[pid], 0, sizeof(*pages));
		} else {
			machine_mmap(machine, &event);
			for (u32 i = 0; i < count; i++)
				pages[pid][first + i] =
					(struct page){ event.is_data ? NULL : event.path,
						       event.file_offset + i * PAGE };
		}
		for (u32 i = PAGES; i < (PROCESSES + 1) * PAGES; i++) {
			const struct page *page = &pages[i / PAGES][i % PAGES];
			struct image_place place;

			assert_int_equal(machine_find_code(machine, i / PAGES, false,
							   i % PAGES * PAGE + 8, &place),
					 page->path != NULL);
			if (page->path) {
				assert_string_equal(image_path(place.image), page->path);
				assert_int_equal(place.address, page->file_offset + 8);
			}
		}
	}
}

static void test_a_made_up_fork_copies_nothing(void **state)
{
	struct machine *machine = machine_of(state);

	map(machine, 1, PAGE, PAGE, "/absent/init");
	map(machine, 2, 2 * PAGE, PAGE, "/absent/child");
	machine_fork(machine, 2, 2, 1, 1, false);
	assert_string_equal(name_at(machine, 2, PAGE), "");
	assert_string_equal(name_at(machine, 2, 2 * PAGE), "child");
}

static void test_threads_inherit_a_name_and_keep_their_own(void **state)
{
	struct machine *machine = machine_of(state);

	machine_set_comm(machine, 1, 1, "server", false);
	machine_fork(machine, 1, 2, 1, 1, true);
	machine_fork(machine, 1, 3, 1, 1, true);
	machine_set_comm(machine, 1, 3, "worker", false);
	assert_ptr_equal(machine_comm(machine, 1, 2), machine_comm(machine, 1, 1));
	assert_string_equal(machine_comm(machine, 1, 3), "worker");
	assert_string_equal(machine_comm(machine, 0, 0), "swapper");
	assert_string_equal(machine_comm(machine, 9, 9), ":9");
}

static void test_a_process_is_forgotten_long_after_its_last_thread(void **state)
{
	struct machine *machine = machine_of(state);

	map(machine, 1, PAGE, PAGE, "/absent/alone");
	map(machine, 2, PAGE, PAGE, "/absent/threaded");
	machine_fork(machine, 2, 3, 2, 2, true);
	machine_exit(machine, 1, 1);
	machine_exit(machine, 2, 2);
	assert_string_equal(name_at(machine, 1, PAGE), "alone");
	for (u32 pid = 100; pid < 10000; pid++) {
		machine_fork(machine, pid, pid, 99, 99, true);
		machine_exit(machine, pid, pid);
	}
	assert_string_equal(name_at(machine, 1, PAGE), "");
	assert_string_equal(name_at(machine, 2, PAGE), "threaded");
}

static void test_a_module_hides_no_other(void **state)
{
	struct machine *machine = machine_of(state);

	map(machine, -1, MODULES + 2 * PAGE, PAGE, "[second]");
	map(machine, -1, MODULES, 8 * PAGE, "/absent/first-one.ko.xz");
	machine_add_kernel_symbol(machine, MODULES + PAGE, 64, "bpf_prog_1");
	assert_string_equal(name_at(machine, 1, MODULES), "[first_one]");
	assert_string_equal(name_at(machine, 1, MODULES + PAGE), "bpf_prog_1");
	assert_string_equal(name_at(machine, 1, MODULES + 2 * PAGE), "[second]");
	assert_string_equal(name_at(machine, 1, MODULES + 3 * PAGE), "");
}

static void test_each_build_of_a_path_is_an_image(void **state)
{
	struct image_set *images = ((struct fixture *)*state)->images;
	const struct build_id old = { .size = 16, .bytes = { 1 } },
			      new = { .size = 16, .bytes = { 2 } };
	const struct build_id padded = { .size = 20, .bytes = { 1 } };
	struct image *image = image_set_get(images, "/absent/a", &old, IMAGE_USER);

	assert_ptr_equal(image_set_get(images, "/absent/a", &padded, IMAGE_USER), image);
	assert_ptr_not_equal(image_set_get(images, "/absent/a", &new, IMAGE_USER), image);
}

#define machine_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		machine_test(test_mappings_agree_with_a_table_of_pages),
		machine_test(test_a_made_up_fork_copies_nothing),
		machine_test(test_threads_inherit_a_name_and_keep_their_own),
		machine_test(test_a_process_is_forgotten_long_after_its_last_thread),
		machine_test(test_a_module_hides_no_other),
		machine_test(test_each_build_of_a_path_is_an_image),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
