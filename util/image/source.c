// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/source.h"

#include <dwarf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/image/dwarf_file.h"
#include "util/image/internal.h"
#include "util/image/scopes.h"

#define MAX_SOURCE_SIZE (64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct image_sources {
	struct dwarf_file *file; /* or NULL */
	GHashTable *scopes;	 /* by the unit's key */
	GHashTable *frames;	 /* arrays of struct source_frame, by address */
};

struct source_map {
	GHashTable *images;
	GStringChunk *strings;
	GHashTable *paths; /* by libdw's pointer to a file's name */
	GHashTable *texts; /* by path, an array of lines */
};

static void image_sources_destroy(void *pointer)
{
	struct image_sources *sources = pointer;

	g_hash_table_unref(sources->scopes);
	g_hash_table_unref(sources->frames);
	dwarf_file_close(sources->file);
	g_free(sources);
}

struct source_map *source_map_create(void)
{
	struct source_map *map = g_new(struct source_map, 1);

	map->images = g_hash_table_new_full(NULL, NULL, NULL, image_sources_destroy);
	map->strings = g_string_chunk_new(4096);
	map->paths = g_hash_table_new(NULL, NULL);
	map->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					   (GDestroyNotify)g_ptr_array_unref);
	return map;
}

void source_map_destroy(struct source_map *map)
{
	if (!map)
		return;
	g_hash_table_unref(map->images);
	g_hash_table_unref(map->paths);
	g_hash_table_unref(map->texts);
	g_string_chunk_free(map->strings);
	g_free(map);
}

static struct image_sources *sources_of(struct source_map *map, struct image *image)
{
	struct image_sources *sources = g_hash_table_lookup(map->images, image);

	if (!sources) {
		sources = g_new(struct image_sources, 1);
		sources->file = dwarf_file_open(image);
		sources->scopes = g_hash_table_new_full(NULL, NULL, NULL,
							(GDestroyNotify)scope_index_destroy);
		sources->frames =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
		g_hash_table_insert(map->images, image, sources);
	}
	return sources;
}

static const char *string_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *full_path(struct source_map *map, Dwarf_Die *unit, const char *name)
{
	const char *path = name ? g_hash_table_lookup(map->paths, name) : NULL;

	if (path || !name)
		return path;
	const char *folder = string_attribute(unit, DW_AT_comp_dir) ?: "";
	/* libdw has put the folder there already if the file is directly in it. */
	bool is_whole = g_path_is_absolute(name) ||
			(g_str_has_prefix(name, folder) && name[strlen(folder)] == '/');
	g_autofree char *joined = g_build_filename(is_whole ? "" : folder, name, NULL);

	path = g_string_chunk_insert_const(map->strings, joined);
	g_hash_table_insert(map->paths, (void *)name, (void *)path);
	return path;
}

static struct source_line line_in_unit(struct source_map *map, Dwarf_Die *unit, u64 address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int number;

	if (!row || dwarf_lineno(row, &number))
		return (struct source_line){};
	return (struct source_line){ full_path(map, unit, dwarf_linesrc(row, NULL, NULL)), number };
}

bool source_line_at(struct source_map *map, struct image *image, u64 address,
		    struct source_line *line)
{
	struct dwarf_file *file = sources_of(map, image)->file;
	Dwarf_Die unit;

	*line = (struct source_line){};
	if (file && dwarf_file_unit_at(file, address, &unit))
		*line = line_in_unit(map, &unit, address);
	return line->path && line->number;
}

static struct source_line line_of_call(struct source_map *map, Dwarf_Die *unit, Dwarf_Die *call)
{
	struct source_line line = {};
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word value;

	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &value))
		line.number = value;
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &value) &&
	    !dwarf_getsrcfiles(unit, &files, NULL))
		line.path = full_path(map, unit, dwarf_filesrc(files, value, NULL, NULL));
	return line;
}

static const char *function_name(struct source_map *map, Dwarf_Die *function)
{
	const char *name = string_attribute(function, DW_AT_linkage_name)      ?:
			   string_attribute(function, DW_AT_MIPS_linkage_name) ?:
			   string_attribute(function, DW_AT_name);

	return name ? g_string_chunk_insert_const(map->strings, name) : NULL;
}

static bool strip_to_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
	       !dwarf_peel_type(type, type);
}

static bool returns_void_pointer(Dwarf_Die *function)
{
	Dwarf_Die pointer, pointee;

	return strip_to_type(function, &pointer) && dwarf_tag(&pointer) == DW_TAG_pointer_type &&
	       !strip_to_type(&pointer, &pointee);
}

static void append_frames(struct source_map *map, struct image *image, u64 address, GArray *frames)
{
	struct image_sources *sources = sources_of(map, image);
	void *key = GSIZE_TO_POINTER(dwarf_unit_key(image, address));
	struct scope_index *index = g_hash_table_lookup(sources->scopes, key);
	Dwarf_Die unit;

	if (!sources->file || !dwarf_file_unit_at(sources->file, address, &unit))
		return;
	if (!index) {
		index = scope_index_create(&unit);
		g_hash_table_insert(sources->scopes, key, index);
	}
	struct source_frame frame = { .line = line_in_unit(map, &unit, address) };
	struct code_scope *scope = scope_index_at(index, address);

	/* Assembly has lines but no functions. */
	if (!scope && frame.line.path)
		g_array_append_val(frames, frame);
	for (; scope; scope = scope->caller) {
		frame.function = function_name(map, &scope->die);
		frame.returns_void_pointer = returns_void_pointer(&scope->die);
		g_array_append_val(frames, frame);
		frame.line = line_of_call(map, &unit, &scope->die);
	}
}

const struct source_frame *source_frames_at(struct source_map *map, struct image *image,
					    u64 address, size_t *count)
{
	GHashTable *cache = sources_of(map, image)->frames;
	GArray *frames = g_hash_table_lookup(cache, GSIZE_TO_POINTER(address));

	if (!frames) {
		frames = g_array_new(false, false, sizeof(struct source_frame));
		append_frames(map, image, address, frames);
		g_hash_table_insert(cache, GSIZE_TO_POINTER(address), frames);
	}
	*count = frames->len;
	return (const struct source_frame *)frames->data;
}

/* Only as many bytes as the file says it has: those of /proc say none, and may block. */
static char *read_text(const char *path)
{
	int fd = file_open_regular(path, NULL);
	struct stat status;
	char *text = NULL;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_size && status.st_size <= MAX_SOURCE_SIZE) {
		text = g_malloc0(status.st_size + 1);
		if (read(fd, text, status.st_size) != status.st_size)
			g_clear_pointer(&text, g_free);
	}
	close(fd);
	return text;
}

static GPtrArray *read_lines(struct source_map *map, const char *symfs, const char *path)
{
	g_autofree char *under_symfs = symfs ? g_build_filename(symfs, path, NULL) : NULL;
	g_autofree char *text = (under_symfs ? read_text(under_symfs) : NULL) ?: read_text(path);
	GPtrArray *lines = g_ptr_array_new();
	const char *at = text ?: "";

	if (g_str_has_prefix(at, BYTE_ORDER_MARK))
		at += strlen(BYTE_ORDER_MARK);
	while (*at) {
		size_t length = strcspn(at, "\r\n");

		g_ptr_array_add(lines, g_string_chunk_insert_len(map->strings, at, length));
		at += length;
		at += *at == '\r';
		at += *at == '\n';
	}
	return lines;
}

const char *source_text(struct source_map *map, struct image *image, const struct source_line *line)
{
	if (!line->path || !line->number)
		return NULL;
	GPtrArray *lines = g_hash_table_lookup(map->texts, line->path);

	if (!lines) {
		lines = read_lines(map, image->set->symfs, line->path);
		g_hash_table_insert(map->texts, g_strdup(line->path), lines);
	}
	return line->number <= lines->len ? lines->pdata[line->number - 1] : NULL;
}

bool source_is_installed(const char *path)
{
	static const char *const patterns[] = {
		"/usr/include/*",
		"/usr/lib*",
		"/usr/local/include/*",
		"/usr/bin/../*",
		"/usr/*-linux-*/include/*",
		"*/include/c++/*",
		"*/sysroot/usr/include/*",
		"/nix/store/*",
		"/rustc/*",
		"/rust/deps/*",
		"*/rustc-*/library/*",
		"*/rustc-*/vendor/*",
		"*/rustlib/src/*",
		"*/.cargo/registry/*",
		"/cargo/registry/*",
		"*/.cargo/git/*",
		"/usr/share/cargo/*",
		"*/pkg/mod/*",
	};

	for (size_t i = 0; path && i < G_N_ELEMENTS(patterns); i++) {
		if (g_pattern_match_simple(patterns[i], path))
			return true;
	}
	return false;
}
