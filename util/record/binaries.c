// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/binaries.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/log.h"
#include "util/host/host.h"
#include "util/image/build_id_cache.h"
#include "util/image/cache_ledger.h"
#include "util/image/elf_file.h"
#include "util/image/image_set.h"
#include "util/profile/perf_format.h"
#include "util/record/bytes.h"

#define DELETED_SUFFIX " (deleted)"
/* Descriptors that holding binaries open leaves for other work. */
#define SPARE_FDS 16

struct binary {
	char *path;
	struct build_id id;
	bool in_kernel;
	u32 pid;	    /* of a process that has mapped it */
	int fd;		    /* or -1; once it is kept, this belongs to the thread that copies */
	int debug_fd;	    /* the same for a debug file that only its container has */
	struct stat status; /* of the file when its id was read from it, if it was */
	bool is_kept, describes_classes;
};

struct binaries {
	GHashTable *by_id;    /* owns them; the key is the id and the path */
	GHashTable *by_inode; /* for records without an id; a file that is not ELF gives NULL */
	GPtrArray *kept;
	GThreadPool *copier; /* NULL if nothing is cached */
	rlim_t fd_limit;
	bool has_warned; /* only the copier uses it */
};

static void close_files(struct binary *binary)
{
	if (binary->fd >= 0)
		close(binary->fd);
	if (binary->debug_fd >= 0)
		close(binary->debug_fd);
	binary->fd = binary->debug_fd = -1;
}

static void binary_destroy(void *data)
{
	struct binary *binary = data;

	close_files(binary);
	g_free(binary->path);
	g_free(binary);
}

static char *path_of_fd(int fd)
{
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

static bool build_id_of_fd(int fd, struct build_id *id)
{
	g_autofree char *path = path_of_fd(fd);

	return build_id_of_file(path, id);
}

static bool fd_has_build_id(int fd, const struct build_id *expected)
{
	struct build_id id;

	return build_id_of_fd(fd, &id) && build_id_equal(&id, expected);
}

static bool copy_to_cache(const struct binary *binary, GError **error)
{
	if (g_str_equal(binary->path, VDSO_IMAGE_NAME))
		return build_id_cache_add_vdso(error);
	/* A module's path is only a guess, and the kernel has none. */
	if (binary->in_kernel) {
		if (binary->path[0] == '/')
			build_id_cache_add(binary->path, binary->path, &binary->id, NULL);
		return true;
	}
	if (binary->fd >= 0) {
		g_autofree char *source = path_of_fd(binary->fd);
		g_autofree char *debug = path_of_fd(binary->debug_fd);

		return build_id_cache_add(binary->path, source, &binary->id, error) &&
		       (binary->debug_fd < 0 ||
			build_id_cache_add_debug(debug, &binary->id, error));
	}
	g_autofree char *inside = g_strdup_printf("/proc/%u/root%s", binary->pid, binary->path);

	return build_id_cache_add(binary->path, inside, &binary->id, NULL) ||
	       build_id_cache_add(binary->path, binary->path, &binary->id, error);
}

static void run_copy(void *data, void *context)
{
	struct binaries *binaries = context;
	struct binary *binary = data;
	g_autoptr(GError) error = NULL;

	if (!copy_to_cache(binary, &error) && !binaries->has_warned) {
		log_warning("%s is not in the build-id cache, so reports need the original: %s",
			    binary->path, error->message);
		binaries->has_warned = true;
	}
	close_files(binary);
}

struct binaries *binaries_create(bool use_cache)
{
	struct binaries *binaries = g_new0(struct binaries, 1);
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	binaries->fd_limit = limit.rlim_cur;
	binaries->by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, binary_destroy);
	binaries->by_inode = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	binaries->kept = g_ptr_array_new();
	if (use_cache)
		binaries->copier = g_thread_pool_new(run_copy, binaries, 1, TRUE, NULL);
	return binaries;
}

void binaries_destroy(struct binaries *binaries)
{
	if (!binaries)
		return;
	if (binaries->copier) {
		g_thread_pool_free(binaries->copier, FALSE, TRUE);
		cache_ledger_prune();
	}
	g_ptr_array_unref(binaries->kept);
	g_hash_table_unref(binaries->by_inode);
	g_hash_table_unref(binaries->by_id);
	g_free(binaries);
}

static bool has_build_id(const struct mmap2_record *record)
{
	return record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
}

/* Devices are not compared: overlayfs and btrfs give stat() another than they give the record. */
static bool is_mapped_file(int fd, const struct mmap2_record *record)
{
	struct build_id expected = mmap2_build_id(record);

	if (has_build_id(record))
		return fd_has_build_id(fd, &expected);
	return file_is_inode(fd, record->inode, record->inode_generation);
}

static int open_if_mapped(const char *path, const struct mmap2_record *record)
{
	int fd = file_open_regular(path, NULL);

	if (fd < 0 || is_mapped_file(fd, record))
		return fd;
	close(fd);
	return -1;
}

/* Without privilege, the only way to a library in a memfd is a descriptor that is still open. */
static int open_memfd(const struct mmap2_record *record)
{
	g_auto(GStrv) names = host_list(&local_host, "/proc/%u/fd", record->pid);
	int fd = -1;

	for (char **name = names; *name && fd < 0; name++) {
		g_autofree char *link = g_strdup_printf("/proc/%u/fd/%s", record->pid, *name);
		g_autofree char *target = g_file_read_link(link, NULL);

		if (target && g_str_has_prefix(target, record->path))
			fd = open_if_mapped(link, record);
	}
	return fd;
}

int open_mapped_file(const struct mmap2_record *record, u32 parent_pid)
{
	char *paths[] = {
		g_strdup_printf("/proc/%u/root%s", record->pid, record->path),
		/* These two lead to a deleted file as well, but the first needs privilege. */
		g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, record->pid,
				record->start, record->start + record->size),
		g_strdup_printf("/proc/%u/exe", record->pid),
		/* The process may have ended. */
		g_strdup_printf("/proc/%u/root%s", parent_pid, record->path),
		g_strdup(record->path),
	};
	int fd = -1;

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		if (fd < 0)
			fd = open_if_mapped(paths[i], record);
		g_free(paths[i]);
	}
	return fd < 0 && g_str_has_prefix(record->path, "/memfd:") ? open_memfd(record) : fd;
}

static bool fd_describes_classes(int fd)
{
	static const char mangled[] = "\0_Z";
	g_autofree char *path = path_of_fd(fd);
	g_autoptr(elf_file_t) file = elf_file_open(path, NULL);
	const struct elf_section *names =
		file && elf_file_has_dwarf(file) ? elf_file_contents(file, ".dynstr") : NULL;

	return names && memmem(names->bytes, names->header.sh_size, mangled, sizeof(mangled) - 1);
}

bool binary_describes_classes(const struct binary *binary)
{
	return binary->describes_classes;
}

static int open_private_debug_file(const struct binary *binary)
{
	char text[BUILD_ID_TEXT_SIZE];

	build_id_format(&binary->id, text);

	g_autofree char *path =
		g_strdup_printf("/usr/lib/debug/.build-id/%.2s/%s.debug", text, text + 2);
	g_autofree char *inside = g_strdup_printf("/proc/%u/root%s", binary->pid, path);

	return g_file_test(path, G_FILE_TEST_EXISTS) ? -1 : file_open_regular(inside, NULL);
}

static void hold_files(const struct binaries *binaries, struct binary *binary,
		       const struct mmap2_record *record, u32 parent_pid)
{
	binary->pid = record->pid;
	binary->fd = open_mapped_file(record, parent_pid);
	if (binary->fd < 0)
		return;
	binary->describes_classes = fd_describes_classes(binary->fd);
	binary->debug_fd = open_private_debug_file(binary);
	if ((rlim_t)binary->fd + SPARE_FDS > binaries->fd_limit)
		close_files(binary);
}

/* @record has its id. */
static struct binary *find_by_id(struct binaries *binaries, struct mmap2_record *record,
				 u32 parent_pid)
{
	struct build_id id = mmap2_build_id(record);
	char text[BUILD_ID_TEXT_SIZE];

	/* The id says which file is meant, and the plain name is the one that users know. */
	if (g_str_has_suffix(record->path, DELETED_SUFFIX))
		memset(record->path + strlen(record->path) - strlen(DELETED_SUFFIX), 0,
		       strlen(DELETED_SUFFIX));
	g_autofree char *key = g_strconcat(build_id_format(&id, text), record->path, NULL);
	struct binary *binary = g_hash_table_lookup(binaries->by_id, key);

	if (!binary) {
		bool is_kernel = g_str_has_prefix(record->path, PERF_KERNEL_NAME);

		binary = g_new(struct binary, 1);
		*binary = (struct binary){
			.path = g_strdup(is_kernel ? PERF_KERNEL_NAME : record->path),
			.id = id,
			.in_kernel = record->pid == KERNEL_PID,
			.fd = -1,
			.debug_fd = -1,
		};
		g_hash_table_insert(binaries->by_id, g_steal_pointer(&key), binary);
	}
	if (binaries->copier && !binary->is_kept && binary->fd < 0 && !binary->in_kernel &&
	    record->path[0] == '/')
		hold_files(binaries, binary, record, parent_pid);
	return binary;
}

static bool is_code(const struct mmap2_record *record)
{
	return !(record->header.misc & PERF_RECORD_MISC_MMAP_DATA);
}

/* cp writes a new program into the inode of the old one. */
static bool is_overwritten(const struct binary *binary, int fd)
{
	struct stat now;

	return !fstat(fd, &now) && (now.st_size != binary->status.st_size ||
				    now.st_mtim.tv_sec != binary->status.st_mtim.tv_sec ||
				    now.st_mtim.tv_nsec != binary->status.st_mtim.tv_nsec);
}

/*
 * The kernel gives no id before Linux 5.12, nor when the file's first page is not in memory. Other
 * files than those that hold code are never opened.
 */
static void read_missing_id(struct binaries *binaries, struct mmap2_record *record, u32 parent_pid)
{
	struct build_id id;

	/* A 32-bit process, whose addresses are all low, has another vdso than ours. */
	if (g_str_equal(record->path, VDSO_IMAGE_NAME) && record->start > UINT32_MAX &&
	    build_id_of_vdso(&id))
		mmap2_set_build_id(record, &id);
	if (has_build_id(record) || !record->inode)
		return;

	g_autofree char *key =
		g_strdup_printf("%x:%x %" PRIu64 " %" PRIu64 " %s", record->major, record->minor,
				record->inode, record->inode_generation, record->path);
	struct binary *binary = NULL;

	if (g_hash_table_lookup_extended(binaries->by_inode, key, NULL, (void **)&binary) &&
	    !binary)
		return;
	int fd = is_code(record) ? open_mapped_file(record, parent_pid) : -1;

	if (binary && (fd < 0 || !is_overwritten(binary, fd))) {
		mmap2_set_build_id(record, &binary->id);
	} else if (fd >= 0) {
		binary = NULL;
		if (build_id_of_fd(fd, &id)) {
			mmap2_set_build_id(record, &id);
			binary = find_by_id(binaries, record, parent_pid);
			fstat(fd, &binary->status);
		}
		g_hash_table_insert(binaries->by_inode, g_steal_pointer(&key), binary);
	}
	if (fd >= 0)
		close(fd);
}

/*
 * Text that is moved to a memfd or to hugetlbfs may start with the file's headers, and so with its
 * build id. Such a copy must not stand for the whole file, least of all in the cache.
 */
static bool maps_part_of_binary(const struct mmap2_record *record, u32 parent_pid)
{
	int fd = is_code(record) && g_str_has_suffix(record->path, DELETED_SUFFIX)
			 ? open_mapped_file(record, parent_pid)
			 : -1;
	Elf64_Ehdr header;
	struct stat status;

	if (fd < 0)
		return false;
	bool is_part = pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
		       header.e_ident[EI_CLASS] == ELFCLASS64 && !fstat(fd, &status) &&
		       header.e_shoff >= (u64)status.st_size;

	close(fd);
	return is_part;
}

struct binary *binaries_identify(struct binaries *binaries, struct mmap2_record *record,
				 u32 parent_pid)
{
	if (maps_part_of_binary(record, parent_pid)) {
		mmap2_set_build_id(record, &(struct build_id){});
		record->header.misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;
		return NULL;
	}
	if (!has_build_id(record))
		read_missing_id(binaries, record, parent_pid);
	if (!has_build_id(record) || !mmap2_build_id(record).size)
		return NULL;
	struct binary *binary = find_by_id(binaries, record, parent_pid);

	return is_code(record) ? binary : NULL;
}

void binaries_keep(struct binaries *binaries, struct binary *binary)
{
	if (binary->is_kept)
		return;
	binary->is_kept = true;
	g_ptr_array_add(binaries->kept, binary);
	if (binaries->copier)
		g_thread_pool_push(binaries->copier, binary, NULL);
}

GByteArray *binaries_describe_kept(const struct binaries *binaries)
{
	GByteArray *table = g_byte_array_new();

	for (guint i = 0; i < binaries->kept->len; i++) {
		const struct binary *binary = binaries->kept->pdata[i];
		struct perf_record_build_id entry = { .pid = -1, .size = binary->id.size };
		size_t start = table->len;

		/* perf would take it for a build id, and refuse the file for not having it. */
		if (build_id_is_digest(&binary->id))
			continue;
		entry.header.misc =
			PERF_RECORD_MISC_BUILD_ID_SIZE |
			(binary->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
		memcpy(entry.bytes, binary->id.bytes, binary->id.size);
		bytes_add(table, &entry, sizeof(entry));
		bytes_add_text(table, binary->path, PERF_STRING_ALIGN);
		bytes_end_record(table, start);
	}
	return table;
}
