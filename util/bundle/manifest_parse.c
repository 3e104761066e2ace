// SPDX-License-Identifier: GPL-2.0-or-later
/* A field that is missing or of the wrong sort is noted and read as zero, to be checked once. */
#include <jansson.h>

#include "util/base/error.h"
#include "util/bundle/manifest.h"

struct parser {
	struct bundle *bundle;
	const char *bad_field; /* the first */
};

static bool require(struct parser *parser, bool is_good, const char *field)
{
	if (!is_good && !parser->bad_field)
		parser->bad_field = field;
	return is_good;
}

static const char *raw_text(struct parser *parser, const json_t *object, const char *field)
{
	const char *text = json_string_value(json_object_get(object, field));

	require(parser, text, field);
	return text ?: "";
}

static const char *take_text(struct parser *parser, const json_t *object, const char *field)
{
	g_autofree char *text = g_uri_unescape_string(raw_text(parser, object, field), NULL);

	require(parser, text, field);
	return bundle_string(parser->bundle, text ?: "");
}

static const char *take_text_if_any(struct parser *parser, const json_t *object, const char *field)
{
	return json_object_get(object, field) ? take_text(parser, object, field) : NULL;
}

static u64 take_hex(struct parser *parser, const json_t *object, const char *field)
{
	guint64 number = 0;

	require(parser,
		g_ascii_string_to_unsigned(raw_text(parser, object, field), 16, 0, UINT64_MAX,
					   &number, NULL),
		field);
	return number;
}

static u64 take_number(struct parser *parser, const json_t *object, const char *field, u64 limit)
{
	const json_t *value = json_object_get(object, field);
	u64 number = json_integer_value(value);

	return require(parser, json_is_integer(value) && number <= limit, field) ? number : 0;
}

static bool take_flag(struct parser *parser, const json_t *object, const char *field)
{
	const json_t *value = json_object_get(object, field);

	require(parser, json_is_boolean(value), field);
	return json_is_true(value);
}

static struct build_id take_id(struct parser *parser, const json_t *object)
{
	const char *text = json_object_get(object, "id") ? raw_text(parser, object, "id") : "";
	struct build_id id = {};

	for (; id.size < BUILD_ID_MAX && g_ascii_isxdigit(text[0]) && g_ascii_isxdigit(text[1]);
	     text += 2)
		id.bytes[id.size++] =
			g_ascii_xdigit_value(text[0]) * 16 + g_ascii_xdigit_value(text[1]);
	require(parser, !*text, "id");
	return id;
}

static void take_each(struct parser *parser, const json_t *object, const char *field,
		      void (*take)(struct parser *, const json_t *, void *), void *into)
{
	const json_t *array = json_object_get(object, field);

	require(parser, json_is_array(array), field);
	for (size_t i = 0; !parser->bad_field && i < json_array_size(array); i++)
		take(parser, json_array_get(array, i), into);
}

static void take_file(struct parser *parser, const json_t *object, void *into)
{
	const char *role_name = raw_text(parser, object, "role");
	enum bundle_role role = 0;

	while (role < BUNDLE_ROLES && !g_str_equal(role_name, bundle_role_name(role)))
		role++;
	if (!require(parser, role < BUNDLE_ROLES, "role") ||
	    !require(parser, parser->bundle->files->len < BUNDLE_MAX_FILES, "files"))
		return;
	struct bundle_file *file =
		bundle_add_file(parser->bundle, role, take_text(parser, object, "path"), NULL);

	/* Only our own form is taken, so even a tar that unpacks the bundle stays in its folder. */
	require(parser, g_str_equal(raw_text(parser, object, "name"), file->name), "name");
	file->size = take_number(parser, object, "size", UINT64_MAX / 2 / BUNDLE_MAX_FILES);
	file->id = take_id(parser, object);
}

static void take_file_of_image(struct parser *parser, const json_t *value, void *into)
{
	const GPtrArray *files = parser->bundle->files;
	u64 index = json_integer_value(value);

	if (require(parser, json_is_integer(value) && index < files->len, "files"))
		g_ptr_array_add(into, files->pdata[index]);
}

static void take_range(struct parser *parser, const json_t *object, u64 *address, u64 *size)
{
	*address = take_hex(parser, object, "address");
	*size = take_hex(parser, object, "size");
	require(parser, *size <= UINT64_MAX - *address, "size");
}

static void take_section(struct parser *parser, const json_t *object, void *into)
{
	struct bundle_section section = {
		.name = take_text(parser, object, "name"),
		.is_code = take_flag(parser, object, "code"),
		.is_writable = take_flag(parser, object, "writable"),
	};

	take_range(parser, object, &section.address, &section.size);
	g_array_append_val(into, section);
}

static void take_piece(struct parser *parser, const json_t *object, void *into)
{
	const struct bundle_image *image = into;
	const struct bundle_file *code = bundle_image_file(image, BUNDLE_CODE);
	GArray *pieces = image->snapshot->pieces;
	struct bundle_piece before = {}, piece;

	if (pieces->len)
		before = g_array_index(pieces, struct bundle_piece, pieces->len - 1);
	take_range(parser, object, &piece.address, &piece.size);
	piece.offset = before.offset + before.size;
	require(parser,
		code && piece.size && piece.size <= code->size - piece.offset &&
			piece.address >= before.address + before.size,
		"pieces");
	g_array_append_val(pieces, piece);
}

static void take_snapshot(struct parser *parser, const json_t *object, struct bundle_image *image)
{
	struct bundle_snapshot *snapshot = bundle_add_snapshot(image);

	require(parser, image->in_kernel && bundle_image_file(image, BUNDLE_KALLSYMS), "snapshot");
	snapshot->machine = take_number(parser, object, "machine", UINT16_MAX);
	take_range(parser, object, &snapshot->module_address, &snapshot->module_size);
	take_each(parser, object, "sections", take_section, snapshot->sections);
	take_each(parser, object, "pieces", take_piece, image);
}

static void take_image(struct parser *parser, const json_t *object, void *into)
{
	const json_t *snapshot = json_object_get(object, "snapshot");
	struct bundle_image *image = bundle_add_image(
		parser->bundle, take_text(parser, object, "name"),
		take_flag(parser, object, "kernel"), take_flag(parser, object, "by_name"));

	image->id = take_id(parser, object);
	image->wrong_file = take_text_if_any(parser, object, "wrong_file");
	image->mismatch = take_text_if_any(parser, object, "mismatch");
	image->unusable_reason = take_text_if_any(parser, object, "unusable");
	take_each(parser, object, "files", take_file_of_image, image->files);
	if (snapshot)
		take_snapshot(parser, snapshot, image);
}

static void take_doubt(struct parser *parser, const json_t *object, void *into)
{
	struct bundle_doubt doubt = {
		.path = take_text(parser, object, "path"),
		.reason = take_text(parser, object, "reason"),
		.inode = take_hex(parser, object, "inode"),
		.generation = take_hex(parser, object, "generation"),
		.until = take_hex(parser, object, "until"),
	};

	bundle_add_doubt(parser->bundle, &doubt);
}

bool manifest_parse(struct bundle *bundle, const char *text, size_t size, GError **error)
{
	json_auto_t *all = json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL);
	struct parser parser = { bundle };

	if (!all)
		return error_set(error, "%s is damaged: its manifest is not JSON; copy it again",
				 bundle->name);
	u64 version = take_number(&parser, all, "version", INT64_MAX);

	if (version > MANIFEST_VERSION)
		return error_set(error,
				 "%s is a bundle of version %" PRIu64
				 ", and this program reads up to %d; use a newer datatype-prof",
				 bundle->name, version, MANIFEST_VERSION);
	require(&parser, version, "version");
	bundle->is_on_trust = take_flag(&parser, all, "on_trust");
	take_each(&parser, all, "files", take_file, NULL);
	take_each(&parser, all, "images", take_image, NULL);
	take_each(&parser, all, "doubts", take_doubt, NULL);
	return !parser.bad_field ||
	       error_set(error, "%s is damaged: \"%s\" in its manifest is wrong; copy it again",
			 bundle->name, parser.bad_field);
}
