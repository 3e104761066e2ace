// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/moved_text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/host/host.h"
#include "util/image/digest.h"
#include "util/record/tasks.h"

/* Rings are read one after another, so the file's own mapping may come a round after its copy. */
#define ROUNDS_TO_WAIT 2
/* Memory that is mapped writable and executable is filled after its only record. */
#define ROUNDS_TO_RETRY 100
#define CHUNK_BYTES (64 << 10)

struct moved_text {
	GHashTable *suspects; /* GBytes of a record -> the rounds that it has been here */
};

struct round {
	const struct event *tracker;
	had_code_function *had_code;
	void *context;
	GByteArray *records;
	GHashTable *mappings; /* a pid -> what tasks_read_mappings() gave */
};

/* A file that the suspect may be a part of. */
struct origin {
	const struct mmap2_record *suspect;
	struct elf_file *file;
	const char *path;
};

struct moved_text *moved_text_create(void)
{
	struct moved_text *moved = g_new(struct moved_text, 1);

	moved->suspects = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						(GDestroyNotify)g_bytes_unref, g_free);
	return moved;
}

void moved_text_destroy(struct moved_text *moved)
{
	g_hash_table_unref(moved->suspects);
	g_free(moved);
}

/* Shared memory, a memfd and hugetlbfs all show as files that have been deleted. */
bool moved_text_may_be_in(const char *path)
{
	return g_str_has_prefix(path, "//anon") || g_str_has_prefix(path, "[anon") ||
	       g_str_has_suffix(path, " (deleted)");
}

void moved_text_suspect(struct moved_text *moved, const struct mmap2_record *record)
{
	if (record->pid != KERNEL_PID && !(record->header.misc & PERF_RECORD_MISC_MMAP_DATA) &&
	    moved_text_may_be_in(record->path))
		g_hash_table_insert(moved->suspects, g_bytes_new(record, record->header.size),
				    g_new0(unsigned int, 1));
}

static bool memory_holds(u32 pid, u64 address, const u8 *bytes, u64 size)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/mem", pid);
	g_autofree u8 *chunk = g_malloc(CHUNK_BYTES);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	u64 done = 0;

	if (fd < 0)
		return false;
	while (done < size) {
		ssize_t count = pread(fd, chunk, MIN(size - done, CHUNK_BYTES), address + done);

		if (count <= 0 || memcmp(chunk, bytes + done, count) != 0)
			break;
		done += count;
	}
	close(fd);
	return done == size;
}

static bool try_segment(struct round *round, const struct origin *origin, const GElf_Phdr *segment,
			u64 bias)
{
	const struct mmap2_record *suspect = origin->suspect;
	const struct elf_file *file = origin->file;
	u64 start = MAX(suspect->start, bias + segment->p_vaddr);
	u64 end = MIN(suspect->start + suspect->size, bias + segment->p_vaddr + segment->p_filesz);
	u64 offset = start - bias - segment->p_vaddr + segment->p_offset;

	if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || start >= end ||
	    offset > file->size || end - start > file->size - offset ||
	    !memory_holds(suspect->pid, start, file->bytes + offset, end - start))
		return false;
	u64 slack = MIN(start % getpagesize(), offset);
	struct build_id id = elf_file_identity(file);
	struct mmap2_record record = {
		.header.misc = PERF_RECORD_MISC_USER,
		.pid = suspect->pid,
		.tid = suspect->tid,
		.start = start - slack,
		.size = end - start + slack,
		.file_offset = offset - slack,
		.protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};

	mmap2_set_build_id(&record, &id);
	records_add_mmap2_at(round->records, round->tracker, &record, origin->path,
			     record_time(&suspect->header, round->tracker));
	return true;
}

static bool try_bias(struct round *round, const struct origin *origin, u64 bias)
{
	bool is_found = false;

	for (size_t i = 0; i < origin->file->segment_count; i++)
		is_found |= try_segment(round, origin, &origin->file->segments[i], bias);
	return is_found;
}

/* All of a program may have been moved, its data too, but the kernel remembers its entry point. */
static bool try_program(struct round *round, const struct mmap2_record *suspect)
{
	g_autofree char *link = g_strdup_printf("/proc/%u/exe", suspect->pid);
	g_autofree char *vector_path = g_strdup_printf("/proc/%u/auxv", suspect->pid);
	g_autofree char *path = g_file_read_link(link, NULL);
	g_autoptr(elf_file_t) file = elf_file_open(link, NULL);
	g_autofree Elf64_auxv_t *vector = NULL;
	size_t size;

	if (!path || !file || !g_file_get_contents(vector_path, (char **)&vector, &size, NULL))
		return false;
	for (size_t i = 0; i < size / sizeof(*vector); i++) {
		if (vector[i].a_type == AT_ENTRY)
			return try_bias(round, &(struct origin){ suspect, file, path },
					vector[i].a_un.a_val - file->header.e_entry);
	}
	return false;
}

/* A library's headers or data are still mapped from its file, beside the code that was moved. */
static bool try_neighbour(struct round *round, const struct mmap2_record *suspect,
			  const struct mmap2_record *mapping)
{
	g_autofree char *path =
		mapping ? g_strdup_printf("/proc/%u/root%s", suspect->pid, mapping->path) : NULL;
	g_autoptr(elf_file_t) file = path ? elf_file_open(path, NULL) : NULL;

	for (size_t i = 0; file && i < file->segment_count; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		struct origin origin = { suspect, file, mapping->path };

		if (segment->p_type == PT_LOAD &&
		    mapping->file_offset < segment->p_offset + segment->p_filesz &&
		    segment->p_offset < mapping->file_offset + mapping->size &&
		    try_bias(round, &origin,
			     mapping->start - mapping->file_offset + segment->p_offset -
				     segment->p_vaddr))
			return true;
	}
	return false;
}

static bool try_libraries(struct round *round, const struct mmap2_record *suspect)
{
	GPtrArray *mappings = g_hash_table_lookup(round->mappings, GUINT_TO_POINTER(suspect->pid));
	const struct mmap2_record *before = NULL, *after = NULL;

	if (!mappings) {
		mappings = tasks_read_mappings(suspect->pid, suspect->tid);
		g_hash_table_insert(round->mappings, GUINT_TO_POINTER(suspect->pid), mappings);
	}
	for (guint i = 0; i < mappings->len && !after; i++) {
		const struct mmap2_record *mapping = mappings->pdata[i];

		if (mapping->inode && !moved_text_may_be_in(mapping->path))
			*(mapping->start < suspect->start ? &before : &after) = mapping;
	}
	return try_neighbour(round, suspect, before) || try_neighbour(round, suspect, after);
}

/* True when there is no more to be done for the suspect. */
static gboolean examine(void *key, void *value, void *context)
{
	const struct mmap2_record *suspect = g_bytes_get_data(key, NULL);
	struct round *round = context;
	unsigned int *rounds = value;
	/* A mapping from before the recording has no time, and no record of what it replaced. */
	bool is_old = !record_time(&suspect->header, round->tracker);

	++*rounds;
	/* A JIT compiler maps memory all the time, and is not to be slowed by reads of /proc. */
	if (!is_old && !round->had_code(suspect, round->context))
		return *rounds >= ROUNDS_TO_WAIT;
	return try_program(round, suspect) || try_libraries(round, suspect) || is_old ||
	       *rounds >= ROUNDS_TO_RETRY;
}

void moved_text_describe(struct moved_text *moved, const struct event *tracker,
			 had_code_function *had_code, void *context, GByteArray *records)
{
	g_autoptr(GHashTable) mappings =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	struct round round = { tracker, had_code, context, records, mappings };

	g_hash_table_foreach_remove(moved->suspects, examine, &round);
}
