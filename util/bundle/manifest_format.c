// SPDX-License-Identifier: GPL-2.0-or-later
#include <jansson.h>

#include "util/bundle/manifest.h"

/* A path is any bytes, and JSON takes only UTF-8. NULL stays NULL, which leaves its field out. */
static json_t *text_value(const char *text)
{
	g_autofree char *escaped =
		text ? g_uri_escape_string(text, G_URI_RESERVED_CHARS_GENERIC_DELIMITERS " ()+,;'",
					   false)
		     : NULL;

	return json_string(escaped);
}

/* A kernel's addresses do not fit in JSON's numbers. */
static json_t *hex_value(u64 number)
{
	return json_sprintf("%" PRIx64, number);
}

static json_t *id_value(const struct build_id *id)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (u8 i = 0; i < id->size; i++)
		g_string_append_printf(text, "%02x", id->bytes[i]);
	return id->size ? json_string(text->str) : NULL;
}

static json_t *file_value(const struct bundle_file *file)
{
	return json_pack("{ss ss so sI so*}", "name", file->name, "role",
			 bundle_role_name(file->role), "path", text_value(file->path), "size",
			 (json_int_t)file->size, "id", id_value(&file->id));
}

static json_t *snapshot_value(const struct bundle_snapshot *snapshot)
{
	json_t *sections = json_array(), *pieces = json_array();

	for (guint i = 0; i < snapshot->sections->len; i++) {
		const struct bundle_section *section =
			&g_array_index(snapshot->sections, struct bundle_section, i);

		json_array_append_new(
			sections,
			json_pack("{so so so sb sb}", "name", text_value(section->name), "address",
				  hex_value(section->address), "size", hex_value(section->size),
				  "code", section->is_code, "writable", section->is_writable));
	}
	for (guint i = 0; i < snapshot->pieces->len; i++) {
		const struct bundle_piece *piece =
			&g_array_index(snapshot->pieces, struct bundle_piece, i);

		json_array_append_new(pieces,
				      json_pack("{so so}", "address", hex_value(piece->address),
						"size", hex_value(piece->size)));
	}
	return json_pack("{si so so so so}", "machine", snapshot->machine, "address",
			 hex_value(snapshot->module_address), "size",
			 hex_value(snapshot->module_size), "sections", sections, "pieces", pieces);
}

static json_t *image_value(const struct bundle_image *image)
{
	json_t *files = json_array();

	for (guint i = 0; i < image->files->len; i++) {
		const struct bundle_file *file = image->files->pdata[i];

		json_array_append_new(files, json_integer(file->index));
	}
	return json_pack("{so sb sb so* so so* so* so* so*}", "name", text_value(image->name),
			 "kernel", image->in_kernel, "by_name", image->is_by_name, "id",
			 id_value(&image->id), "files", files, "snapshot",
			 image->snapshot ? snapshot_value(image->snapshot) : NULL, "wrong_file",
			 text_value(image->wrong_file), "mismatch", text_value(image->mismatch),
			 "unusable", text_value(image->unusable_reason));
}

static json_t *doubt_value(const struct bundle_doubt *doubt)
{
	return json_pack("{so so so so so}", "path", text_value(doubt->path), "reason",
			 text_value(doubt->reason), "inode", hex_value(doubt->inode), "generation",
			 hex_value(doubt->generation), "until", hex_value(doubt->until));
}

char *manifest_format(const struct bundle *bundle)
{
	json_t *files = json_array(), *images = json_array(), *doubts = json_array();
	GHashTableIter all_doubts;
	void *doubt;

	for (guint i = 0; i < bundle->files->len; i++)
		json_array_append_new(files, file_value(bundle->files->pdata[i]));
	for (guint i = 0; i < bundle->images->len; i++)
		json_array_append_new(images, image_value(bundle->images->pdata[i]));
	for (g_hash_table_iter_init(&all_doubts, bundle->doubts);
	     g_hash_table_iter_next(&all_doubts, &doubt, NULL);)
		json_array_append_new(doubts, doubt_value(doubt));
	json_auto_t *all = json_pack("{si ss sb so so so}", "version", MANIFEST_VERSION, "writer",
				     "datatype-prof " VERSION, "on_trust", bundle->is_on_trust,
				     "files", files, "images", images, "doubts", doubts);

	return json_dumps(all, JSON_INDENT(1));
}
