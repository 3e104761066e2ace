// SPDX-License-Identifier: GPL-2.0-or-later
/* The type model: identity, names, and the way from bytes to members. */
#include "tests/support/unit.h"
#include "util/types/member_path.h"
#include "util/types/type_table.h"

#define OF(kind_, target_, ...)                                                                    \
	(&(struct type){ .kind = (kind_), .target = (target_), __VA_ARGS__ })
#define POINTER(target) OF(TYPE_POINTER, target, .size = 8)
#define CONST(target) OF(TYPE_QUALIFIED, target, .name = "const")
#define ARRAY(target, count_, size_) OF(TYPE_ARRAY, target, .count = (count_), .size = (size_))
#define MEMBERS(...)                                                                               \
	.members = (struct member[]){ __VA_ARGS__ },                                               \
	.member_count = G_N_ELEMENTS(((struct member[]){ __VA_ARGS__ }))
#define RECORD(kind_, name_, size_, ...)                                                           \
	{                                                                                          \
		.kind = (kind_), .name = (name_), .size = (size_), MEMBERS(__VA_ARGS__)            \
	}

static struct type char_type = { "char", 1, .kind = TYPE_INTEGER };
static struct type int_type = { "int", 4, .kind = TYPE_INTEGER };
static struct type long_type = { "long", 8, .kind = TYPE_INTEGER };
static struct type double_type = { "double", 8, .kind = TYPE_FLOAT };
static struct type point =
	RECORD(TYPE_STRUCT, "point", 16, { "x", &long_type, 0, 8 }, { "y", &long_type, 8, 8 });
static struct type payload =
	RECORD(TYPE_UNION, NULL, 8, { "integer", &long_type, 0, 8 }, { "real", &double_type, 0, 8 },
	       { "byte", &char_type, 0, 1 }, { "where", POINTER(&point), 0, 8 });
static struct member shape_members[] = {
	{ "ready", &int_type, 0, 1, .bit_size = 1 },
	{ "mode", &int_type, 0, 1, .bit_size = 3, .bit_offset = 1 },
	{ "origin", &point, 8, 16 },
	{ "corners", ARRAY(&point, 4, 64), 24, 64 },
	{ NULL, &payload, 88, 8 },
	{ "tail", ARRAY(&int_type, 0, 0), 96, 0 },
};
static struct type shape = { "shape",
			     96,
			     .kind = TYPE_STRUCT,
			     .is_open_ended = true,
			     .members = shape_members,
			     .member_count = G_N_ELEMENTS(shape_members) };

static void test_bytes_lead_to_members(void **state)
{
	const struct {
		struct type_span span;
		const char *name;
		enum fit fit;
	} cases[] = {
		{ { &shape, 16, .width = 8 }, "origin.y", FIT_EXACT },
		{ { &shape, 20, .width = 4 }, "origin.y", FIT_PART },
		{ { &shape, 8, .width = 16 }, "origin.x", FIT_SEVERAL },
		{ { &shape, 4, .width = 4 }, "", FIT_NONE },
		{ { &shape, 64, .width = 8 }, "corners[].y", FIT_EXACT },
		{ { &shape, 0, .width = 1 }, "ready|mode", FIT_EXACT },
		{ { &shape, 0, .width = 1, .bits = 0xe }, "mode", FIT_EXACT },
		{ { &shape, 88, .width = 8 }, "integer|real|where", FIT_EXACT },
		{ { &shape, 88, .width = 8, .is_float = true }, "real", FIT_EXACT },
		{ { &shape, 88, .width = 8, .pointee = &point }, "where", FIT_EXACT },
		{ { &shape, 88, .width = 1 }, "byte", FIT_EXACT },
		{ { &shape, 4000, .width = 4 }, "tail", FIT_EXACT },
		{ { &point, 16, .width = 8 }, "", FIT_NONE },
		{ { &long_type, 0, .width = 8 }, "", FIT_EXACT },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = span_member_name(&cases[i].span);
		struct span_match match;

		span_match(&cases[i].span, &match);
		assert_string_equal(name, cases[i].name);
		assert_int_equal(match.fit, cases[i].fit);
	}
}

static void test_a_wide_access_has_every_member_that_it_covers(void **state)
{
	g_autoptr(GArray) paths = span_members(&(struct type_span){ &shape, 16, .width = 16 });
	const struct member_path *path = (const struct member_path *)paths->data;

	assert_int_equal(paths->len, 2);
	g_autofree char *first = member_path_name(&path[0]), *second = member_path_name(&path[1]);

	assert_string_equal(first, "origin.y");
	assert_string_equal(second, "corners[].x");
	assert_int_not_equal(path[0].group, path[1].group);
}

static void test_what_lies_inside_what(void **state)
{
	struct type_span span;

	assert_true(type_embeds(&shape, 16, &point, 8));
	assert_true(type_embeds(&shape, 40, &point, 0));
	assert_false(type_embeds(&shape, 16, &point, 0));
	assert_true(type_has_array_at(&shape, 32, 16));
	assert_false(type_has_array_at(&shape, 32, 24));
	assert_false(type_has_array_at(&shape, 16, 16));

	assert_true(span_in_object(ARRAY(&point, 4, 64), 40, 8, &span));
	assert_ptr_equal(span.type, &point);
	assert_int_equal(span.offset, 8);
	assert_false(span_in_object(ARRAY(&point, 4, 64), 64, 8, &span));
}

static void test_the_same_name_and_layout_are_one_type(void **state)
{
	struct type alias = { "s64", .kind = TYPE_TYPEDEF, .target = &long_type };
	struct type copy =
		RECORD(TYPE_STRUCT, "point", 16, { "x", &alias, 0, 8 }, { "y", &alias, 8, 8 });
	struct type in_cxx = copy, renamed = copy;
	struct type reordered =
		RECORD(TYPE_STRUCT, "point", 16, { "y", &alias, 0, 8 }, { "x", &alias, 8, 8 });
	struct type_table *table = type_table_create();

	in_cxx.language = LANGUAGE_CXX;
	renamed.name = "size";
	assert_ptr_equal(type_table_intern(table, &point), &point);
	assert_ptr_equal(type_table_intern(table, &copy), &point);
	assert_ptr_equal(type_table_intern(table, &in_cxx), &point);
	assert_ptr_equal(type_table_intern(table, &renamed), &renamed);
	assert_ptr_equal(type_table_intern(table, &reordered), &reordered);
	type_table_destroy(table);
}

static void test_types_are_spelled_as_in_source(void **state)
{
	struct type function = { .kind = TYPE_FUNCTION,
				 .target = &long_type,
				 .is_variadic = true,
				 MEMBERS({ NULL, POINTER(CONST(&char_type)) }) };
	const struct {
		struct type *type;
		const char *declaration;
	} cases[] = {
		{ POINTER(&point), "struct point *it" },
		{ CONST(POINTER(CONST(&char_type))), "const char *const it" },
		{ ARRAY(ARRAY(&int_type, 3, 12), 2, 24), "int it[2][3]" },
		{ ARRAY(POINTER(&int_type), 0, 0), "int *it[]" },
		{ POINTER(ARRAY(&int_type, 3, 12)), "int (*it)[3]" },
		{ POINTER(&function), "long (*it)(const char *, ...)" },
		{ OF(TYPE_POINTER, &int_type, .is_rvalue_reference = true), "int &&it" },
		{ &payload, "union {...} it" },
		{ OF(TYPE_STRUCT, NULL, .typedef_name = "extent_t"), "extent_t it" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *declaration = type_declare(cases[i].type, "it");

		assert_string_equal(declaration, cases[i].declaration);
	}
}

static void test_an_endless_declarator_is_cut(void **state)
{
	struct type pointer = { .kind = TYPE_POINTER, .target = &pointer };

	assert_true(g_str_has_prefix(type_name(&pointer), "... ***"));
}

static void test_a_packed_struct_is_told_by_its_offsets(void **state)
{
	struct type packed = RECORD(TYPE_STRUCT, "header", 9, { "kind", &char_type, 0, 1 },
				    { "length", &long_type, 1, 8 });

	assert_int_equal(type_alignment(&packed), 1);
	assert_int_equal(type_alignment(&shape), 8);
	assert_int_equal(type_alignment(ARRAY(&int_type, 4, 16)), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_bytes_lead_to_members),
		cmocka_unit_test(test_a_wide_access_has_every_member_that_it_covers),
		cmocka_unit_test(test_what_lies_inside_what),
		cmocka_unit_test(test_the_same_name_and_layout_are_one_type),
		cmocka_unit_test(test_types_are_spelled_as_in_source),
		cmocka_unit_test(test_an_endless_declarator_is_cut),
		cmocka_unit_test(test_a_packed_struct_is_told_by_its_offsets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
