// SPDX-License-Identifier: GPL-2.0-or-later
/* Signs that something outside this build shares the layout: a format, a library's users, a twin.
 */
#include "util/patch/inspection.h"
#include "util/types/type_origin.h"

#define BYTE_ORDER_TYPES "__be16 __be32 __be64 __le16 __le32 __le64 __iomem"
/* Where a build file lists the headers that it installs. */
#define INSTALLING                                                                                 \
	"(?i)^(?!.*(noinst|uninstall|private|internal))(.*(install|include_HEADERS|public_header|\\bcp\\b).*[\\s/(\"'=])"
/* Where CMake or Meson names a folder that it installs whole. */
#define INSTALLING_FOLDER                                                                          \
	"(?i)\\binstall(\\s*\\(\\s*DIRECTORY((?!DESTINATION).)*|_subdir\\s*\\([^,]*)[\\s/\"']"

static bool is_header(const char *path)
{
	return g_regex_match_simple("\\.(h|hh|hpp|hxx|H)$", path, G_REGEX_RAW, 0);
}

/* CMake and Meson continue a command until its parenthesis closes. */
static void join_commands(GString *text)
{
	bool in_comment = false;
	int depth = 0;

	for (char *at = text->str; *at; at++) {
		in_comment = *at == '#' || (in_comment && *at != '\n');
		depth += in_comment ? 0 : (*at == '(') - (*at == ')');
		if (in_comment || (*at == '\n' && depth > 0))
			*at = ' ';
	}
}

static bool has_entry(const GString *text, const char *before, const char *name, const char *after)
{
	g_autofree char *escaped = g_regex_escape_string(name, -1);
	g_autofree char *pattern = g_strconcat(before, escaped, after, NULL);

	return g_regex_match_simple(pattern, text->str, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* Whether the build file at @path installs @header, which is relative to it. */
static bool file_installs(const char *path, const char *header)
{
	g_autoptr(source_t) file = source_read(path, NULL);
	g_autoptr(GString) text = g_string_new(file ? file->text : "");
	g_auto(GStrv) parts = g_strsplit(header, "/", -1);
	char **part = parts;

	/* Line by line first: a "private" elsewhere in its command says nothing of this header. */
	g_string_replace(text, "\\\n", " ", 0);
	if (has_entry(text, INSTALLING, parts[g_strv_length(parts) - 1], "\\b"))
		return true;
	if (!strstr(strrchr(path, '/'), "Makefile"))
		join_commands(text);
	for (; part[1]; part++) {
		if (has_entry(text, INSTALLING_FOLDER, *part, "/?[\\s\"']"))
			return true;
	}
	return has_entry(text, INSTALLING, *part, "\\b") ||
	       (part > parts ? has_entry(text, INSTALLING, part[-1], "/\\*\\.h")
			     : has_entry(text, INSTALLING, "", "(?<!/)\\*\\.h"));
}

/* The build file that installs @header, from its folder up to the top; or NULL. */
static char *find_installer(const char *top, const char *header)
{
	static const char *const files[] = { "Makefile.am", "Makefile", "CMakeLists.txt",
					     "meson.build" };
	g_autofree char *folder = g_strdup(header);

	while (path_below(top, folder) != folder) {
		*strrchr(folder, '/') = '\0';
		for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
			g_autofree char *path = g_strconcat(folder, "/", files[i], NULL);

			if (file_installs(path, header + strlen(folder) + 1))
				return g_steal_pointer(&path);
		}
	}
	return NULL;
}

static void check_header(struct inspection *inspection)
{
	const struct body *body = inspection->body;
	const char *path = body->source->path, *image = image_name(type_image(inspection->type));
	g_autofree char *installer = find_installer(inspection->top, path);

	if (installer)
		inspection->abi = reason_at(
			inspection, body->source, body->keyword,
			"%s installs this header, so other programs are built with its layout",
			path_below(inspection->top, installer));
	else if (g_regex_match_simple("\\.so(\\.[0-9.]+)?$", image, G_REGEX_RAW, 0) &&
		 !g_regex_match_simple("priv|intern|impl|detail|int\\.h",
				       path_below(inspection->top, path), G_REGEX_RAW, 0))
		inspection->abi = reason_at(
			inspection, body->source, body->keyword,
			"it is in a header of a shared library, so its layout may be an ABI");
}

void check_interface(struct inspection *inspection)
{
	const struct body *body = inspection->body;
	const struct source *source = body->source;
	int close = token_at(source, body->open)->partner;
	int end = token_find_outer(source, close + 1, source->count + 1, ";") ?: close;

	if (is_header(source->path))
		check_header(inspection);
	for (int at = body->keyword; at < end; at = at == body->open ? close : at + 1) {
		if (token_has_part(source, at, "packed scalar_storage_order") &&
		    kinship_at(inspection, source, at) != KIN_SELF)
			refuse(inspection,
			       reason_at(
				       inspection, source, at,
				       "it is packed, as a file format, a protocol or hardware asks"));
	}
	int pack = 0;

	for (int at = 1; at < body->open; at++) {
		if (token_is(source, at, "pack") && token_is(source, at - 1, "pragma"))
			pack = token_is(source, at + 2, "pop )") ? 0 : at;
	}
	if (pack)
		refuse(inspection,
		       reason_at(inspection, source, pack,
				 "it is packed, as a file format, a protocol or hardware asks"));
	u32 ordered = 0;

	/* A few such members are copies of a packet's, but most of them are the packet. */
	for (u32 i = 0; i < body->fields->len; i++)
		ordered += token_find_outer(source, body_field(body, i)->first,
					    body_field(body, i)->end, BYTE_ORDER_TYPES) &&
			   !body_field(body, i)->is_pointer;
	if (ordered * 3 > body->fields->len)
		refuse(inspection,
		       reason_at(inspection, source, body->keyword,
				 "its members have a fixed byte order, as those of a format do"));
}

static bool fields_alike(const struct body *a, const struct body *b, u32 index)
{
	const struct source_field *one = body_field(a, index), *other = body_field(b, index);

	if (one->name || other->name)
		return one->name == other->name;
	return token_text(a->source, one->first) == token_text(b->source, other->first);
}

static bool has_own_name(const struct inspection *inspection, const struct source *source,
			 int brace, int tag)
{
	int after = token_after(source, brace);

	return kinship_in(inspection->tags, source, tag) == KIN_SELF ||
	       (kinship_in(inspection->names, source, after) == KIN_SELF &&
		token_find(source, statement_start(source, brace), brace, "typedef"));
}

/*
 * C's inheritance: code casts between structs that start alike, often through a void pointer.
 *
 *	struct object { int kind; int references; };
 *	struct string { int kind; int references; char *text; };
 */
static void compare_with(struct inspection *inspection, struct source *source, int brace, int tag)
{
	const struct body *body = inspection->body;
	g_autoptr(body_t) other = body_parse(source, brace, is_cxx_source(inspection, source));
	bool is_namesake = has_own_name(inspection, source, brace, tag);
	u32 common = 0;

	inspection->has_namesake |= is_namesake;
	if (!other)
		return;
	while (common < MIN(body->fields->len, other->fields->len) &&
	       fields_alike(body, other, common))
		common++;
	if (common == body->fields->len && is_namesake)
		refuse(inspection, reason_at(inspection, source, brace, "it is also defined here"));
	else if (common > 1)
		restraints_freeze(
			inspection->restraints, 0, body_field(body, common - 1)->piece,
			reason_at(
				inspection, source, brace,
				"%s starts with the same members, up to %s, and code may cast between them",
				tag ? token_text(source, tag) : "a struct",
				body_piece_name(body, body_field(body, common - 1)->piece)));
}

/* Assembly has offsets as numbers, and at best names the struct in a comment. */
static void check_assembly(struct inspection *inspection, const struct source *source)
{
	const char *name = type_source_name(inspection->type);
	g_autofree char *escaped = g_regex_escape_string(name, -1);
	g_autofree char *pattern = g_strdup_printf(
		"\\b%s%s\\b", inspection->type->name && !inspection->body->is_cxx ? "struct " : "",
		escaped);

	if (g_regex_match_simple(pattern, source->text, G_REGEX_RAW, 0))
		refuse(inspection,
		       reason_at(inspection, source, 1,
				 "this assembly file speaks of %s, and may know its offsets",
				 name));
}

bool check_lookalikes(struct inspection *inspection, GError **error)
{
	const struct body *body = inspection->body;
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
	const char *first = body_piece_name(body, body_field(body, 0)->piece);

	source_tree_find(inspection->tree, type_source_name(inspection->type), NULL, found);
	if (body->fields->len > 1)
		source_tree_find(inspection->tree, first, body_field(body, 1)->name, found);
	g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(found), (GCompareFunc)strcmp);

	for (const GList *path = paths; path; path = path->next) {
		if (is_system_path(path->data))
			continue;
		g_autoptr(source_t) source = source_read(path->data, error);

		if (!source)
			return false;
		if (source_path_is_assembly(source->path)) {
			check_assembly(inspection, source);
			continue;
		}
		for (int at = 1, tag; at <= source->count; at++) {
			if (token_is(source, record_keyword_of(source, at, &tag), "struct class") &&
			    !is_the_definition(inspection, source, at))
				compare_with(inspection, source, at, tag);
		}
	}
	return true;
}
