// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/code_files.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/image/build_id_cache.h"
#include "util/image/image_set.h"
#include "util/image/vdso.h"
#include "util/record/binaries.h"

/* Descriptors that holding files open leaves for other work. */
#define SPARE_FDS 32

struct code_file {
	const struct arch *arch;
	int fd;
	struct stat status; /* when it was opened */
	bool is_read;
	struct unwind_table *table;
	u64 found_in; /* the latest round */
	_Atomic u64 marked_after;
};

struct code_files {
	const struct arch *arch;
	GPtrArray *all;
	GHashTable *latest; /* by build id, or else by inode and path */
	struct code_file vdso;
	rlim_t fd_limit;
	u64 round;
};

static void code_file_destroy(void *pointer)
{
	struct code_file *file = pointer;

	unwind_table_destroy(file->table);
	close(file->fd);
	g_free(file);
}

struct code_files *code_files_create(const struct arch *arch)
{
	struct code_files *files = g_new(struct code_files, 1);
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	*files = (struct code_files){
		.arch = arch,
		.all = g_ptr_array_new_with_free_func(code_file_destroy),
		.latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.vdso = { .is_read = true, .table = unwind_table_of_file(vdso_open(), arch) },
		.fd_limit = limit.rlim_cur,
	};
	return files;
}

void code_files_destroy(struct code_files *files)
{
	unwind_table_destroy(files->vdso.table);
	g_hash_table_unref(files->latest);
	g_ptr_array_unref(files->all);
	g_free(files);
}

/* cp writes a new program into the inode of the old one. */
static bool is_overwritten(const struct code_file *file)
{
	struct stat now;

	return fstat(file->fd, &now) || now.st_size != file->status.st_size ||
	       now.st_mtim.tv_sec != file->status.st_mtim.tv_sec ||
	       now.st_mtim.tv_nsec != file->status.st_mtim.tv_nsec;
}

static char *key_of(const struct mmap2_record *record)
{
	struct build_id id = mmap2_build_id(record);
	char text[BUILD_ID_TEXT_SIZE];

	if (id.size)
		return g_strdup(build_id_format(&id, text));
	return g_strdup_printf("%x:%x %" PRIu64 " %s", record->major, record->minor, record->inode,
			       record->path);
}

static int open_code(const struct mmap2_record *record, u32 parent_pid)
{
	bool is_file = record->path[0] == '/' && (mmap2_build_id(record).size || record->inode);

	return is_file ? open_mapped_file(record, parent_pid) : -1;
}

/* A JIT compiler's memfd or a mapped archive would stay in memory for nothing. */
static bool is_elf(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	       !memcmp(magic, ELFMAG, SELFMAG);
}

struct code_file *code_files_find(struct code_files *files, const struct mmap2_record *record,
				  u32 parent_pid)
{
	/* The record has been given the id of our vdso if it maps the same one. */
	if (g_str_equal(record->path, VDSO_IMAGE_NAME))
		return mmap2_build_id(record).size ? &files->vdso : NULL;
	g_autofree char *key = key_of(record);
	struct code_file *file = g_hash_table_lookup(files->latest, key);

	if (file && !is_overwritten(file)) {
		file->found_in = files->round;
		return file;
	}
	struct code_file opened = { .arch = files->arch,
				    .fd = open_code(record, parent_pid),
				    .found_in = files->round };

	if (opened.fd < 0)
		return NULL;
	if ((rlim_t)opened.fd + SPARE_FDS > files->fd_limit || !is_elf(opened.fd) ||
	    fstat(opened.fd, &opened.status)) {
		close(opened.fd);
		return NULL;
	}
	file = g_memdup2(&opened, sizeof(opened));
	g_ptr_array_add(files->all, file);
	g_hash_table_insert(files->latest, g_steal_pointer(&key), file);
	return file;
}

struct unwind_table *code_file_table(struct code_file *file)
{
	if (!file->is_read && !is_overwritten(file))
		file->table = unwind_table_of_fd(file->fd, file->arch);
	file->is_read = true;
	return file->table;
}

void code_files_end_round(struct code_files *files)
{
	files->round++;
}

void code_file_mark(struct code_file *file, u64 rounds)
{
	file->marked_after = rounds;
}

static gboolean is_unused(void *key, void *value, void *rounds)
{
	const struct code_file *file = value;

	return file->found_in < *(u64 *)rounds && file->marked_after < *(u64 *)rounds;
}

void code_files_sweep(struct code_files *files, u64 rounds)
{
	g_hash_table_foreach_remove(files->latest, is_unused, &rounds);
	for (guint i = files->all->len; i--;) {
		if (is_unused(NULL, files->all->pdata[i], &rounds))
			g_ptr_array_remove_index_fast(files->all, i);
	}
}
