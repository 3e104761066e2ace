// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/patch/source_tree.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/base/file.h"

#define MAX_FILE_SIZE (256 << 20)
/* Looking at any entry of a folder counts as reading this much. */
#define ENTRY_BYTES 2048
/* The index has a macro's name twice: as any word, and with these bits of its hash flipped. */
#define DEFINED 0x5bd1e994

/* An open-addressed set of the hashes of a file's words. 0 is an empty slot. */
struct word_set {
	u32 *slots;
	u32 mask, count;
};

struct source_tree {
	GHashTable *files;  /* an interned path -> struct word_set */
	GHashTable *macros; /* an interned name -> GArray of struct macro */
	/* Hashes of a struct's tag, and of a header's base name -> a GSList of interned paths. */
	GHashTable *definers, *includers;
	/* An interned path -> its struct source, for the files in which names were looked up. */
	GHashTable *lexed;
	u64 bytes_left;
};

static bool has_suffix_among(const char *path, const char *const *suffixes)
{
	const char *dot = strrchr(path, '.');

	return dot && g_strv_contains(suffixes, dot + 1);
}

bool source_path_is_assembly(const char *path)
{
	return has_suffix_among(path, (const char *const[]){ "S", "asm", NULL });
}

static bool is_source(const char *path)
{
	static const char *const suffixes[] = { "c",   "h",   "cc",  "cpp", "cxx",  "c++", "C",
						"hh",  "hpp", "hxx", "h++", "H",    "inc", "inl",
						"ipp", "tcc", "tpp", "def", "y",    "yy",  "l",
						"ll",  "cu",  "m",   "mm",  "cppm", NULL };

	return has_suffix_among(path, suffixes) || source_path_is_assembly(path) ||
	       g_str_has_suffix(path, ".h.in") || g_str_has_suffix(path, ".c.in");
}

static char *real_path(const char *path)
{
	char resolved[PATH_MAX];

	return g_strdup(realpath(path, resolved));
}

char *source_tree_top_of(const char *path)
{
	g_autofree char *folder = g_strdup(path);

	for (char *slash; (slash = strrchr(folder, '/')) && slash != folder;) {
		*slash = '\0';
		g_autofree char *git = g_build_filename(folder, ".git", NULL);

		if (g_file_test(git, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&folder);
	}
	return real_path(".") ?: g_strdup(".");
}

char *source_tree_locate(const char *path)
{
	for (const char *rest = path; rest;
	     rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
		if (g_file_test(rest, G_FILE_TEST_IS_REGULAR))
			return real_path(rest);
	}
	return NULL;
}

static char *read_whole(const char *path, u32 *size, GError **error)
{
	int fd = file_open_regular(path, error);
	struct stat status;
	char *text = NULL;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_size <= MAX_FILE_SIZE) {
		*size = status.st_size;
		text = g_malloc(*size + 1);
		text[*size] = '\0';
		if (read(fd, text, *size) != *size)
			g_clear_pointer(&text, g_free);
	}
	close(fd);
	if (!text)
		error_set(error, "cannot read all of %s", path);
	return text;
}

struct source *source_read(const char *path, GError **error)
{
	u32 size;
	g_autofree char *text = read_whole(path, &size, error);

	return text ? source_lex(path, text, size) : NULL;
}

/* Hash the word at *@text, and step past it. The result is odd. */
static u32 take_word(const char **text)
{
	const char *at = *text;
	u32 hash = 0;

	for (; g_ascii_isalnum(*at) || *at == '_'; at++)
		hash = hash * 131 + *at;
	*text = at;
	hash *= 0x9e3779b1;
	return (hash ^ hash >> 15) | 1;
}

static u32 hash_of(const char *word)
{
	return take_word(&word);
}

static u32 *slot_of(const struct word_set *set, u32 hash)
{
	u32 at = hash >> 1;

	while (set->slots[at & set->mask] && set->slots[at & set->mask] != hash)
		at++;
	return &set->slots[at & set->mask];
}

static void word_set_add(struct word_set *set, u32 hash)
{
	u32 *slot = slot_of(set, hash);

	set->count += !*slot;
	*slot = hash;
	if (set->count < set->mask / 4 * 3)
		return;
	struct word_set old = *set;

	set->mask = old.mask * 2 + 1;
	set->slots = g_new0(u32, set->mask + 1);
	for (u32 i = 0; i <= old.mask; i++) {
		if (old.slots[i])
			*slot_of(set, old.slots[i]) = old.slots[i];
	}
	g_free(old.slots);
}

static void word_set_destroy(void *set)
{
	g_free(((struct word_set *)set)->slots);
	g_free(set);
}

static void add_path(GHashTable *table, u32 hash, const char *path)
{
	GSList *paths = g_hash_table_lookup(table, GUINT_TO_POINTER(hash));

	if (paths && paths->data == path)
		return;
	g_hash_table_steal(table, GUINT_TO_POINTER(hash));
	g_hash_table_insert(table, GUINT_TO_POINTER(hash), g_slist_prepend(paths, (void *)path));
}

/* @text follows the word "include". */
static void index_include(struct source_tree *tree, const char *path, const char *text)
{
	text += strspn(text, " \t");
	if (*text != '<' && *text != '"')
		return;
	g_autofree char *header = g_strndup(text + 1, strcspn(text + 1, ">\"\n"));
	const char *slash = strrchr(header, '/');

	add_path(tree->includers, g_str_hash(slash ? slash + 1 : header), path);
}

/* Words in comments count too: that is quicker than lexing, and only adds files to look at. */
static void index_words(struct source_tree *tree, const char *path, const char *text, u32 size)
{
	struct word_set *set = g_new(struct word_set, 1);
	u32 define = hash_of("define"), include = hash_of("include"), import = hash_of("import");
	u32 structure = hash_of("struct"), overlay = hash_of("union"), previous = 0;

	*set = (struct word_set){ g_new0(u32, 256), 255 };
	for (const char *at = text; at < text + size; at++) {
		if (!g_ascii_isalnum(*at) && *at != '_')
			continue;
		u32 hash = take_word(&at);

		word_set_add(set, hash);
		if (previous == define)
			word_set_add(set, hash ^ DEFINED);
		if ((previous == structure || previous == overlay) &&
		    at[strspn(at, " \t\r\n")] == '{')
			add_path(tree->definers, hash, path);
		if (hash == include || hash == import)
			index_include(tree, path, at);
		previous = hash;
	}
	g_hash_table_insert(tree->files, (void *)path, set);
}

static bool spend(struct source_tree *tree, u64 bytes, GError **error)
{
	if (bytes > tree->bytes_left)
		return error_set(error,
				 "the sources are too large to check here; run advise --patch");
	tree->bytes_left -= bytes;
	return true;
}

bool source_tree_add(struct source_tree *tree, const char *path, GError **error)
{
	u32 size;

	if (g_hash_table_contains(tree->files, path))
		return true;
	g_autofree char *text = read_whole(path, &size, error);

	if (!text)
		return false;
	if (!spend(tree, size, error))
		return false;
	index_words(tree, g_intern_string(path), text, size);
	g_hash_table_remove_all(tree->macros);
	return true;
}

/* Symbolic links are not followed: what the compiler read through one is added by its name. */
static bool add_folder(struct source_tree *tree, const char *folder, GError **error)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, error);

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		struct stat status;

		if (!spend(tree, ENTRY_BYTES, error))
			return false;
		if (*name == '.' || lstat(path, &status))
			continue;
		if (S_ISDIR(status.st_mode) && !add_folder(tree, path, error))
			return false;
		if (S_ISREG(status.st_mode) && is_source(name) &&
		    !source_tree_add(tree, path, error))
			return false;
	}
	return entries;
}

struct source_tree *source_tree_create(const char *top, u64 max_bytes, GError **error)
{
	g_autoptr(source_tree_t) tree = g_new(struct source_tree, 1);
	g_autoptr(GError) cause = NULL;

	tree->files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, word_set_destroy);
	tree->definers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
	tree->includers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
	tree->macros = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	tree->lexed = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)source_destroy);
	tree->bytes_left = max_bytes;
	if (!top || add_folder(tree, top, &cause))
		return g_steal_pointer(&tree);
	error_set(error, "%s", cause->message);
	return NULL;
}

void source_tree_destroy(struct source_tree *tree)
{
	if (!tree)
		return;
	g_hash_table_unref(tree->files);
	g_hash_table_unref(tree->macros);
	g_hash_table_unref(tree->definers);
	g_hash_table_unref(tree->includers);
	g_hash_table_unref(tree->lexed);
	g_free(tree);
}

static void find_hashes(const struct source_tree *tree, u32 hash, u32 other, GHashTable *paths)
{
	GHashTableIter iterator;
	void *path, *words;

	g_hash_table_iter_init(&iterator, tree->files);
	while (g_hash_table_iter_next(&iterator, &path, &words)) {
		if (*slot_of(words, hash) && *slot_of(words, other))
			g_hash_table_add(paths, path);
	}
}

void source_tree_find(const struct source_tree *tree, const char *word, const char *other,
		      GHashTable *paths)
{
	find_hashes(tree, hash_of(word), hash_of(other ?: word), paths);
}

const GSList *source_tree_definers(const struct source_tree *tree, const char *tag)
{
	return g_hash_table_lookup(tree->definers, GUINT_TO_POINTER(hash_of(tag)));
}

const GSList *source_tree_includers(const struct source_tree *tree, const char *header)
{
	return g_hash_table_lookup(tree->includers,
				   GUINT_TO_POINTER(g_str_hash(strrchr(header, '/') + 1)));
}

struct source *source_tree_lexed(struct source_tree *tree, const char *path)
{
	struct source *source = g_hash_table_lookup(tree->lexed, path);

	if (!source && (source = source_read(path, NULL)))
		g_hash_table_insert(tree->lexed, (void *)path, source);
	return source;
}

static void macro_clear(void *macro)
{
	source_destroy(((struct macro *)macro)->source);
}

static void add_macros(GArray *macros, struct source *source, const char *name)
{
	for (int at = 1; at <= source->count; at++) {
		if (!token_is_directive(source, at) || !token_is(source, at + 1, "define") ||
		    !token_is(source, at + 2, name))
			continue;
		bool has_parameters = source->text[token_at(source, at + 2)->end] == '(';
		struct macro macro = { source_ref(source), has_parameters ? at + 3 : 0,
				       has_parameters ? token_after(source, at + 3) : at + 3,
				       token_at(source, at)->partner };

		g_array_append_val(macros, macro);
	}
}

const GArray *source_tree_macros(struct source_tree *tree, const char *name)
{
	GArray *macros = g_hash_table_lookup(tree->macros, g_intern_string(name));

	if (macros)
		return macros;
	g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);

	find_hashes(tree, hash_of(name) ^ DEFINED, hash_of(name), paths);
	g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(paths), (GCompareFunc)strcmp);

	macros = g_array_new(FALSE, FALSE, sizeof(struct macro));
	g_array_set_clear_func(macros, macro_clear);
	for (const GList *path = sorted; path; path = path->next) {
		struct source *source = source_tree_lexed(tree, path->data);

		if (source)
			add_macros(macros, source, name);
	}
	g_hash_table_insert(tree->macros, (void *)g_intern_string(name), macros);
	return macros;
}
