// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/html.h"

#include "util/base/error.h"
#include "util/view/html_data.h"
#include "util/view/output.h"

/* Of the data. With the rest, the page stays under 5 MB, which mail and review tools accept. */
#define DATA_LIMIT 4500000
#define MARK "@@"

/* The assembler reads the files; scripts/html.mk tells make of them. */
#define EMBED(name, directives)                                                                    \
	__asm__(".pushsection .rodata\n" #name ":\n" directives ".byte 0\n.popsection");           \
	extern const char(name)[] __attribute__((visibility("hidden")))
#define CONTENT(file) ".incbin \"util/view/html/" file "\"\n"

EMBED(html_page, CONTENT("page.html"));
EMBED(html_style, CONTENT("page.css"));
EMBED(html_script, CONTENT("elements.js") CONTENT("heat_map.js") CONTENT("type_pane.js")
			   CONTENT("type_list.js") CONTENT("owner_list.js") CONTENT("page.js"));

/* For a viewer that runs no scripts: the text report, as markup. */
static char *plain_report(struct session *session, const struct metric *metric, GError **error)
{
	g_autoptr(summary_t) summary = summary_create(session);
	g_autoptr(table_t) table = html_overview(session, metric, NULL);
	g_autofree char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream) {
		error_set(error, "there is no memory for the page");
		return NULL;
	}
	view_add_summary(table, session, summary);
	output_table(stream, FORMAT_TEXT, table);
	fclose(stream);
	return g_markup_escape_text(text, -1);
}

bool html_write(FILE *out, const struct analyses *analyses, const struct histogram_order *order,
		GError **error)
{
	json_auto_t *report = html_report(analyses, order, DATA_LIMIT);
	g_autofree char *plain = plain_report(analyses->session, order->metric, error);

	if (!plain)
		return false;
	g_autofree char *data = html_dump(report);
	g_auto(GStrv) parts = g_strsplit(html_page, MARK, -1);
	const char *const fillings[][2] = {
		{ "style", html_style },
		{ "script", html_script },
		{ "data", data },
		{ "plain", plain },
	};

	/* Between two marks stands the name of what goes there. */
	for (guint i = 0; parts[i]; i++) {
		const char *text = parts[i];

		for (size_t j = 0; i % 2 && j < G_N_ELEMENTS(fillings); j++)
			text = g_str_equal(parts[i], fillings[j][0]) ? fillings[j][1] : text;
		fputs(text, out);
	}
	return true;
}
