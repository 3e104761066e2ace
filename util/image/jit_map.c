// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/jit_map.h"

#include <stdio.h>
#include <stdlib.h>

#include "util/base/file.h"
#include "util/base/sorted.h"
#include "util/bundle/bundle.h"
#include "util/image/internal.h"

/* An address that has had more names than this gets none. */
#define MAX_NAMES 3

/* Where a function starts or ends. */
struct edge {
	u64 address;
	const char *name; /* interned */
	bool is_start;
};

struct image *jit_map_image(struct image_set *set, u32 pid)
{
	void *known;

	if (g_hash_table_lookup_extended(set->jit_images, GUINT_TO_POINTER(pid), NULL, &known))
		return known;
	g_autofree char *recorded = g_strdup_printf("/tmp/perf-%u.map", pid);
	g_autofree char *path = g_strconcat(set->symfs ?: "", recorded, NULL);
	const struct bundle_file *bundled =
		set->bundle ? bundle_file_at(set->bundle, BUNDLE_JIT_MAP, recorded) : NULL;
	/* A bundle's pids are not this machine's. */
	bool may_be_here = !set->bundle || set->symfs;
	struct image *image = NULL;

	if (bundled || (may_be_here && g_file_test(path, G_FILE_TEST_IS_REGULAR))) {
		image = image_set_add(set, path, IMAGE_USER);
		image->bundled_map = bundled;
		image->is_generated = image->is_jit_map = true;
		g_free(image->name);
		image->name = g_strdup_printf("[JIT] tid %u", pid);
	}
	g_hash_table_insert(set->jit_images, GUINT_TO_POINTER(pid), image);
	return image;
}

/* "7f3a1c0 1a0 void Shop.sell(int)": the start and the size are in hexadecimal. */
static void read_line(char *line, GStringChunk *names, GArray *edges)
{
	char *after_start, *name;
	u64 start = g_ascii_strtoull(line, &after_start, 16);
	u64 size = g_ascii_strtoull(after_start, &name, 16);

	if (!g_ascii_isspace(*name) || !*g_strstrip(name) || !size || size > UINT64_MAX - start)
		return;
	name = g_string_chunk_insert_const(names, name);
	g_array_append_vals(edges, (struct edge[]){ { start, name, true }, { start + size, name } },
			    2);
}

static void read_edges(const struct image *image, GStringChunk *names, GArray *edges)
{
	int fd = image->bundled_map ? bundle_file_copy(image->bundled_map)
				    : file_open_regular(image->path, NULL);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char *line = NULL;
	size_t room = 0;

	if (!file)
		return;
	while (getline(&line, &room, file) > 0)
		read_line(line, names, edges);
	free(line);
	fclose(file);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_piece(struct symbol_table *table, GHashTable *open, u64 start, u64 end)
{
	guint count = g_hash_table_size(open);

	if (!count || count > MAX_NAMES)
		return;
	g_autofree void **names = g_hash_table_get_keys_as_array(open, NULL);

	qsort(names, count, sizeof(*names), compare_names);
	g_autofree char *name = g_strjoinv("|", (char **)names);

	symbol_table_add_verbatim(table, &(struct symbol){ name, start, end - start });
}

/*
 * A compiler reuses the memory of code that it has thrown away, and the map has no times to tell
 * which function a sample met. So bytes that several functions have had are named "a|b".
 */
void jit_map_add_symbols(struct symbol_table *table, const struct image *image)
{
	g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
	g_autoptr(GArray) edges = array_of(struct edge);
	g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL); /* a name -> how often */

	read_edges(image, names, edges);
	sort_by(edges, struct edge, address);
	for (guint i = 0; i + 1 < edges->len; i++) {
		const struct edge *edge = &g_array_index(edges, struct edge, i);
		int count = GPOINTER_TO_INT(g_hash_table_lookup(open, edge->name)) +
			    (edge->is_start ? 1 : -1);

		if (count)
			g_hash_table_insert(open, (void *)edge->name, GINT_TO_POINTER(count));
		else
			g_hash_table_remove(open, edge->name);
		if (edge[1].address > edge->address)
			add_piece(table, open, edge->address, edge[1].address);
	}
}
