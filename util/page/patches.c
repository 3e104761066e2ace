// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/page/patches.h"

#include "util/advise/patch.h"
#include "util/base/log.h"
#include "util/base/text.h"

#define MAX_PATCHES 5
#define MAX_SOURCE_BYTES (32 << 20)

/* Tabs and the ends of lines stay. */
static json_t *printable_lines(const char *text)
{
	g_autoptr(GString) result = g_string_new(NULL);

	while (*text) {
		size_t length = strcspn(text, "\t\n");
		g_autofree char *run = g_strndup(text, length);
		g_autofree char *printable = text_printable(run);

		g_string_append(result, printable);
		text += length;
		if (*text)
			g_string_append_c(result, *text++);
	}
	return json_string(result->str);
}

/* "bytes" is what is saved, since a source need not be printable, or even UTF-8. */
static json_t *offer(struct subjects *subjects, const struct advice *advice,
		     struct source_trees *trees)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(patch_t) patch =
		patch_create(advice, trees, &(struct patch_options){ 0 }, &error);

	if (!patch)
		return json_pack("{so}", "refusal",
				 document_text(subjects->document, error->message, TEXT_OTHER));
	g_autofree char *text = patch_text(patch);
	g_autofree char *bytes = g_base64_encode((const guchar *)text, strlen(text));

	return json_pack("{s{so ss}}", "patch", "text", printable_lines(text), "bytes", bytes);
}

void patches_add(struct subjects *subjects, json_t *types)
{
	g_autoptr(source_trees_t) trees = source_trees_create(MAX_SOURCE_BYTES);
	u32 tried = 0, added = 0;

	for (guint i = 0; i < subjects->ranking->len && tried < MAX_PATCHES; i++) {
		const struct advice *advice = subjects->ranking->pdata[i];
		json_auto_t *index = subjects_type_index(subjects, advice->type);
		json_t *entry = index ? json_array_get(types, json_integer_value(index)) : NULL;
		json_t *details = json_object_get(entry, "details");

		if (advice->verdict != VERDICT_REORDER || !details)
			continue;
		json_auto_t *result = offer(subjects, advice, trees);

		tried++;
		if (!document_admits(subjects->document, result))
			continue;
		json_object_update(details, result);
		added += !!json_object_get(result, "patch");
	}
	if (added)
		log_note(
			"the page has %u patch%s, with lines of your source; --no-source leaves them out",
			added, added == 1 ? "" : "es");
}
