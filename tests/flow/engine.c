// SPDX-License-Identifier: GPL-2.0-or-later
/* The engine's way in, on the shapes of tests/programs/shapes. */
#include "util/flow/engine.h"

#include <glib/gstdio.h>

#include "tests/support/unit.h"
#include "util/image/image_set.h"
#include "util/kernel/kernel.h"

struct fixture {
	struct image_set *images;
	struct image *image;
	struct engine *engine;
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = g_new(struct fixture, 1);
	g_autofree char *folder = g_shell_quote(g_getenv("DTP_SOURCE") ?: ".");
	g_autofree char *command = g_strdup_printf(
		"gcc -O2 -g -o shapes %1$s/tests/programs/shapes/flow.c %1$s/tests/programs/shapes/peer.c",
		folder);
	int status;

	assert_true(g_spawn_command_line_sync(command, NULL, NULL, &status, NULL) && !status);
	fixture->images = image_set_create(&(struct image_options){}, NULL);
	fixture->image = image_set_open(fixture->images, "shapes", NULL);
	fixture->engine = engine_create(2);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	engine_destroy(fixture->engine);
	image_set_destroy(fixture->images);
	g_free(fixture);
	return g_unlink("shapes");
}

static u64 address_of(const struct fixture *fixture, const char *name)
{
	return image_symbol_named(fixture->image, name)->address;
}

static const struct function *function_named(const struct fixture *fixture, const char *name)
{
	enum reason reason;

	return engine_function(fixture->engine, fixture->image, address_of(fixture, name), &reason);
}

static void test_instructions_are_found_by_their_exact_ends(void **state)
{
	const struct function *function = function_named(*state, "shape_pointer_chase");
	const struct instruction *first = function->instructions;
	u64 end = first->address + first->length;

	assert_ptr_equal(function_instruction_at(function, function->entry), first);
	assert_ptr_equal(function_instruction_before(function, end), first);
	assert_null(function_instruction_at(function, end - 1));
	assert_null(function_instruction_before(function, end - 1));
	assert_null(function_instruction_before(function, function->entry));
}

static void test_a_cold_part_belongs_to_its_function(void **state)
{
	const struct function *function = function_named(*state, "shape_cold_part.cold");

	assert_int_equal(function->entry, address_of(*state, "shape_cold_part"));
	assert_non_null(function_instruction_at(function, function->entry));
}

static void test_accesses_in_a_loop_have_its_depth(void **state)
{
	const struct function *function = function_named(*state, "shape_list_walk");
	u32 typed = 0;

	assert_int_equal(function->instructions->loop_depth, 0);
	for (u32 i = 0; i < function->count; i++) {
		const struct instruction *instruction = &function->instructions[i];

		if (instruction->access->outcome != OUTCOME_TYPED)
			continue;
		typed++;
		assert_int_equal(instruction->loop_depth, 1);
		assert_string_equal(type_name(instruction->access->span.type), "struct node");
	}
	assert_int_equal(typed, 2);
}

static void test_data_is_a_global_and_no_function(void **state)
{
	struct fixture *fixture = *state;
	u64 job = address_of(fixture, "first_job"), start;
	enum reason reason;
	struct type *type;
	const char *name;

	assert_null(engine_function(fixture->engine, fixture->image, job, &reason));
	assert_int_equal(reason, REASON_NO_FUNCTION);
	assert_true(
		engine_global_at(fixture->engine, fixture->image, job + 9, &name, &start, &type));
	assert_string_equal(name, "first_job");
	assert_int_equal(start, job);
	assert_string_equal(type_name(type), "struct job");
}

static void test_a_type_of_two_units_is_found_once(void **state)
{
	struct fixture *fixture = *state;
	g_autoptr(GPtrArray) types = g_ptr_array_new();

	engine_find_types(fixture->engine, fixture->image, "absent", types);
	engine_find_types(fixture->engine, fixture->image, "point", types);
	assert_int_equal(types->len, 1);
	assert_int_equal(type_size(types->pdata[0]), 24);
}

static void test_every_outcome_evidence_and_reason_has_its_own_name(void **state)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
		assert_true(g_hash_table_add(names, (char *)outcome_name(outcome)));
	for (int via = VIA_NONE + 1; via < VIA_COUNT; via++)
		assert_true(g_hash_table_add(names, (char *)evidence_name(via)));
	for (int reason = REASON_NONE + 1; reason < REASON_COUNT; reason++)
		assert_true(g_hash_table_add(names, (char *)reason_name(reason)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_instructions_are_found_by_their_exact_ends),
		cmocka_unit_test(test_a_cold_part_belongs_to_its_function),
		cmocka_unit_test(test_accesses_in_a_loop_have_its_depth),
		cmocka_unit_test(test_data_is_a_global_and_no_function),
		cmocka_unit_test(test_a_type_of_two_units_is_found_once),
		cmocka_unit_test(test_every_outcome_evidence_and_reason_has_its_own_name),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
