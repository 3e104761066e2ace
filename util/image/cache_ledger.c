// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * CACHE/.datatype-prof/ID has a line for each file that we have put in that entry, and is dated
 * when a recording last needed it. It is emptied when the entry is dropped.
 */
#include "util/image/cache_ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/log.h"
#include "util/image/build_id_cache.h"

#define LIMIT_VARIABLE "DATATYPE_PROF_CACHE_MB"
#define DEFAULT_LIMIT_MB 256
#define MB 1000000
/* How long a report can still say that a binary was dropped. */
#define SECONDS_TO_REMEMBER (INT64_C(366) * 24 * 3600)

struct entry {
	struct build_id id;
	struct timespec used_at;
	u64 size;
};

static char *ledger_path(const char *name)
{
	g_autofree char *cache = build_id_cache_folder();

	return g_build_filename(cache, ".datatype-prof", name, NULL);
}

static char *page_of(const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];

	return ledger_path(build_id_format(id, text));
}

static int open_locks(void)
{
	g_autofree char *folder = ledger_path(NULL), *path = ledger_path("locks");

	g_mkdir_with_parents(folder, 0755);
	return open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
}

/* Each id has a byte of one file, so that one descriptor holds any number of entries. */
static bool lock_entry(int fd, int command, short type, const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];
	struct flock lock = { .l_type = type,
			      .l_start = g_str_hash(build_id_format(id, text)),
			      .l_len = 1 };

	return !TEMP_FAILURE_RETRY(fcntl(fd, command, &lock));
}

void cache_ledger_hold(const struct build_id *id)
{
	/* The locks belong to the process, and go with it however it ends. */
	static int locks = -1;
	g_autofree char *page = page_of(id);

	if (locks < 0)
		locks = open_locks();
	lock_entry(locks, F_OFD_SETLKW, F_RDLCK, id);
	utimensat(AT_FDCWD, page, NULL, AT_SYMLINK_NOFOLLOW);
}

static char *describe_file(const char *name, const struct stat *file)
{
	return g_strdup_printf("%s %" PRIu64 " %" PRIu64 " %" PRId64 "\n", name, (u64)file->st_ino,
			       (u64)file->st_size, (s64)file->st_mtime);
}

bool cache_ledger_add(const struct build_id *id, const char *name, int fd)
{
	g_autofree char *path = page_of(id);
	struct stat file;

	if (fstat(fd, &file))
		return false;
	g_autofree char *line = describe_file(name, &file);
	int page = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (page < 0)
		return false;
	bool is_written = write(page, line, strlen(line)) == (ssize_t)strlen(line);

	return !close(page) && is_written;
}

/*
 * The files of the entry, if all of them are ours; else NULL. When perf needs a binary that we have
 * copied, it keeps our copy and adds a file of its own, "probes". From then on the entry is perf's.
 */
static GPtrArray *list_own_files(const struct build_id *id, u64 *size)
{
	g_autofree char *page = page_of(id), *folder = build_id_cache_path(id, NULL), *lines = NULL;
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

	*size = 0;
	if (!listing || !g_file_get_contents(page, &lines, NULL, NULL))
		return NULL;
	for (const char *name; (name = g_dir_read_name(listing));) {
		char *path = g_build_filename(folder, name, NULL);
		struct stat file;

		g_ptr_array_add(paths, path);
		if (lstat(path, &file) || file.st_nlink > 1)
			return NULL;
		g_autofree char *line = describe_file(name, &file);

		if (!strstr(lines, line))
			return NULL;
		*size += file.st_size;
	}
	return g_steal_pointer(&paths);
}

static int compare_use(const void *left, const void *right)
{
	const struct timespec *a = &((const struct entry *)left)->used_at;
	const struct timespec *b = &((const struct entry *)right)->used_at;

	if (a->tv_sec != b->tv_sec)
		return a->tv_sec < b->tv_sec ? -1 : 1;
	return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

static bool parse_id(const char *text, struct build_id *id)
{
	*id = (struct build_id){};
	for (; id->size < BUILD_ID_MAX && g_ascii_isxdigit(text[0]) && g_ascii_isxdigit(text[1]);
	     text += 2)
		id->bytes[id->size++] =
			g_ascii_xdigit_value(text[0]) << 4 | g_ascii_xdigit_value(text[1]);
	return id->size >= 2 && !*text;
}

/* Oldest first. Old pages of entries that are gone, or are ours no more, are removed. */
static GArray *list_entries(u64 *total)
{
	GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	g_autofree char *folder = ledger_path(NULL);
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *page = ledger_path(name);
		struct entry entry;
		struct stat status;

		if (!parse_id(name, &entry.id) || lstat(page, &status) || !S_ISREG(status.st_mode))
			continue;
		g_autoptr(GPtrArray) files =
			status.st_size ? list_own_files(&entry.id, &entry.size) : NULL;

		entry.used_at = status.st_mtim;
		if (files) {
			g_array_append_val(entries, entry);
			*total += entry.size;
		} else if (time(NULL) - status.st_mtime > SECONDS_TO_REMEMBER) {
			unlink(page);
		}
	}
	g_array_sort(entries, compare_use);
	return entries;
}

/* An entry lies below folders that are named after its binary's path. */
static void remove_empty_folders(char *folder)
{
	g_autofree char *named = build_id_cache_folder(), *cache = realpath(named, NULL);

	while (cache && g_str_has_prefix(folder, cache) && folder[strlen(cache)] == '/' &&
	       !rmdir(folder))
		*strrchr(folder, '/') = '\0';
}

static bool drop_entry(const struct build_id *id)
{
	g_autofree char *page = page_of(id), *link = build_id_cache_path(id, NULL);
	g_autofree char *folder = realpath(link, NULL);
	g_autoptr(GPtrArray) files = list_own_files(id, &(u64){ 0 });

	if (!files || !folder)
		return false;
	for (guint i = 0; i < files->len; i++) {
		if (unlink(files->pdata[i]))
			return false;
	}
	unlink(link);
	remove_empty_folders(folder);
	return !truncate(page, 0);
}

static u64 read_limit(void)
{
	const char *text = getenv(LIMIT_VARIABLE);
	u64 megabytes = DEFAULT_LIMIT_MB;

	if (!text || !*text ||
	    g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &megabytes, NULL))
		return megabytes * MB;
	log_warning(LIMIT_VARIABLE
		    " is a number of megabytes, not '%s'; the build-id cache is left as it is",
		    text);
	return UINT64_MAX;
}

void cache_ledger_prune(void)
{
	u64 limit = read_limit(), total = 0;
	g_autoptr(GArray) entries = list_entries(&total);
	int locks = total > limit ? open_locks() : -1;
	unsigned int dropped = 0;

	if (locks < 0)
		return;
	for (guint i = 0; i < entries->len && total > limit; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);

		if (lock_entry(locks, F_OFD_SETLK, F_WRLCK, &entry->id) && drop_entry(&entry->id)) {
			total -= entry->size;
			dropped++;
		}
	}
	close(locks);
	if (dropped)
		log_note(
			"dropped %u %s of older recordings from the build-id cache, to keep it to %" PRIu64
			" MB (" LIMIT_VARIABLE ")",
			dropped, dropped == 1 ? "binary" : "binaries", limit / MB);
}

bool cache_ledger_has_dropped(const struct build_id *id)
{
	g_autofree char *page = page_of(id);
	struct stat status;

	return id->size && !lstat(page, &status) && S_ISREG(status.st_mode) && !status.st_size;
}
