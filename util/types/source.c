// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/source.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/image/bundled.h"
#include "util/types/line_table.h"
#include "util/types/scopes.h"

#define MAX_SOURCE_SIZE (64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct image_sources {
	struct die_reader reader; /* its file may be NULL */
	GHashTable *scopes;	  /* by struct die_unit */
	GHashTable *frames;	  /* arrays of struct source_frame, by address */
	GHashTable *texts;	  /* by path, an array of lines */
};

struct source_map {
	GHashTable *images;
	GStringChunk *strings;
	GHashTable *paths; /* by the line table's pointer to a file's name */
};

static void image_sources_destroy(void *pointer)
{
	struct image_sources *sources = pointer;

	g_hash_table_unref(sources->scopes);
	g_hash_table_unref(sources->frames);
	g_hash_table_unref(sources->texts);
	die_reader_deinit(&sources->reader);
	dwarf_file_close(sources->reader.file);
	g_free(sources);
}

struct source_map *source_map_create(void)
{
	struct source_map *map = g_new(struct source_map, 1);

	map->images = g_hash_table_new_full(NULL, NULL, NULL, image_sources_destroy);
	map->strings = g_string_chunk_new(4096);
	map->paths = g_hash_table_new(NULL, NULL);
	return map;
}

void source_map_destroy(struct source_map *map)
{
	if (!map)
		return;
	g_hash_table_unref(map->images);
	g_hash_table_unref(map->paths);
	g_string_chunk_free(map->strings);
	g_free(map);
}

static struct image_sources *sources_of(struct source_map *map, struct image *image)
{
	struct image_sources *sources = g_hash_table_lookup(map->images, image);

	if (!sources) {
		sources = g_new(struct image_sources, 1);
		die_reader_init(&sources->reader, dwarf_file_open(image));
		sources->scopes = g_hash_table_new_full(NULL, NULL, NULL,
							(GDestroyNotify)scope_index_destroy);
		sources->frames =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
		sources->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						       (GDestroyNotify)g_ptr_array_unref);
		g_hash_table_insert(map->images, image, sources);
	}
	return sources;
}

static const char *full_path(struct source_map *map, struct die_unit *unit, const char *name)
{
	const char *path = name ? g_hash_table_lookup(map->paths, name) : NULL;

	if (path || !name)
		return path;
	g_autofree char *joined = unit_file_path(unit, name);

	path = g_string_chunk_insert_const(map->strings, joined);
	g_hash_table_insert(map->paths, (void *)name, (void *)path);
	return path;
}

static struct source_line line_in_unit(struct source_map *map, struct die_unit *unit, u64 address)
{
	u32 number = 0;
	const char *name = unit_line_at(unit, address, &number);

	return (struct source_line){ full_path(map, unit, name), number };
}

static bool find_unit(struct source_map *map, struct image *image, u64 address, struct die *root)
{
	struct die_reader *reader = &sources_of(map, image)->reader;

	return reader->file && die_unit_at(reader, image, address, root);
}

bool source_line_at(struct source_map *map, struct image *image, u64 address,
		    struct source_line *line)
{
	struct die root;

	*line = (struct source_line){};
	if (find_unit(map, image, address, &root))
		*line = line_in_unit(map, root.unit, address);
	return line->path && line->number;
}

static struct source_line line_of_call(struct source_map *map, const struct die *call)
{
	const char *name =
		die_has(call, DW_AT_call_file)
			? unit_file_name(call->unit, die_number(call, DW_AT_call_file, -1))
			: NULL;

	return (struct source_line){ full_path(map, call->unit, name),
				     die_number(call, DW_AT_call_line, 0) };
}

static const char *function_name(struct source_map *map, const struct die *function)
{
	const char *name = die_linkage_name(function);

	return name ? g_string_chunk_insert_const(map->strings, name) : NULL;
}

/* Go on to the type of @die, under any typedefs and qualifiers. False if that is void. */
static bool go_to_type(struct die *die)
{
	for (int i = 0; i < DWARF_MAX_NESTING && die_reference(die, DW_AT_type, die); i++) {
		int tag = die_tag(die);

		if (tag != DW_TAG_typedef && tag != DW_TAG_const_type &&
		    tag != DW_TAG_volatile_type && tag != DW_TAG_restrict_type &&
		    tag != DW_TAG_atomic_type)
			return true;
	}
	return false;
}

static bool returns_void_pointer(struct die function)
{
	return go_to_type(&function) && die_tag(&function) == DW_TAG_pointer_type &&
	       !go_to_type(&function);
}

static void append_frames(struct source_map *map, struct image *image, u64 address, GArray *frames)
{
	struct image_sources *sources = sources_of(map, image);
	struct die root;

	if (!find_unit(map, image, address, &root))
		return;
	struct scope_index *index = g_hash_table_lookup(sources->scopes, root.unit);

	if (!index) {
		index = scope_index_create(&root);
		g_hash_table_insert(sources->scopes, root.unit, index);
	}
	struct source_frame frame = { .line = line_in_unit(map, root.unit, address) };
	struct code_scope *scope = scope_index_at(index, address);

	/* Assembly has lines but no functions. */
	if (!scope && frame.line.path)
		g_array_append_val(frames, frame);
	for (; scope; scope = scope->caller) {
		frame.function = function_name(map, &scope->die);
		frame.returns_void_pointer = returns_void_pointer(scope->die);
		g_array_append_val(frames, frame);
		frame.line = line_of_call(map, &scope->die);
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
static GBytes *read_text(const char *path)
{
	int fd = file_open_regular(path, NULL);
	struct stat status;
	char *text = NULL;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_size && status.st_size <= MAX_SOURCE_SIZE) {
		text = g_malloc(status.st_size);
		if (read(fd, text, status.st_size) != status.st_size)
			g_clear_pointer(&text, g_free);
	}
	close(fd);
	return text ? g_bytes_new_take(text, status.st_size) : NULL;
}

GBytes *source_file_read(struct image *image, const char *path)
{
	const struct bundle_file *bundled = bundled_source(image, path);
	const char *symfs = image_symfs(image);
	g_autofree char *under_symfs = symfs ? g_build_filename(symfs, path, NULL) : NULL;

	if (bundled && bundled->size <= MAX_SOURCE_SIZE)
		return bundle_file_map(bundled);
	return (under_symfs ? read_text(under_symfs) : NULL) ?: read_text(path);
}

static GPtrArray *read_lines(struct source_map *map, struct image *image, const char *path)
{
	g_autoptr(GBytes) content = source_file_read(image, path);
	g_autofree char *text =
		content ? g_strndup(g_bytes_get_data(content, NULL), g_bytes_get_size(content))
			: NULL;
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
	GHashTable *texts = sources_of(map, image)->texts;
	GPtrArray *lines = g_hash_table_lookup(texts, line->path);

	if (!lines) {
		lines = read_lines(map, image, line->path);
		g_hash_table_insert(texts, g_strdup(line->path), lines);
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
