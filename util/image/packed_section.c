// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/packed_section.h"

#include <isa-l/igzip_lib.h>
#include <sys/mman.h>

#define CHUNK_SIZE (256 << 10)
/* Going back for a chunk starts from a copy of the inflater, which takes 85 KB. */
#define CHUNKS_PER_CHECKPOINT 16
/* Up to this size, keeping all that is passed costs less than inflating some of it twice. */
#define KEPT_WHOLE_SIZE (16 << 20)

struct packed_section {
	const struct elf_file *file;
	struct cursor stream;
	u8 *bytes;
	u64 size, chunk_count;
	bool *is_loaded; /* for each chunk */

	GMutex lock; /* for what follows, and for writing to @bytes */
	struct inflate_state inflater;
	u64 next_chunk;		/* the one that @inflater gives next */
	u64 passed_chunks;	/* the most that @next_chunk has been */
	GPtrArray *checkpoints; /* struct inflate_state */
	u64 head;		/* the unit whose head is next, or UINT64_MAX */
	u64 sound_chunks;	/* those before any damage that was met */
	bool keeps_all;
	u8 chunk[CHUNK_SIZE];
};

struct packed_section *packed_section_create(const struct elf_file *file, struct cursor stream,
					     u64 size, bool has_units)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (bytes == MAP_FAILED)
		return NULL;
	/* Each head would take a huge page. */
	madvise(bytes, size, MADV_NOHUGEPAGE);
	struct packed_section *section = g_new0(struct packed_section, 1);

	section->file = file;
	section->stream = stream;
	section->bytes = bytes;
	section->size = size;
	section->chunk_count = (size + CHUNK_SIZE - 1) / CHUNK_SIZE;
	section->is_loaded = g_new0(bool, section->chunk_count);
	section->checkpoints = g_ptr_array_new_with_free_func(g_free);
	section->head = has_units ? 0 : UINT64_MAX;
	section->sound_chunks = section->chunk_count;
	section->keeps_all = size <= KEPT_WHOLE_SIZE;
	g_mutex_init(&section->lock);
	isal_inflate_init(&section->inflater);
	section->inflater.crc_flag = ISAL_ZLIB;
	section->inflater.next_in = (u8 *)stream.at;
	return section;
}

void packed_section_destroy(struct packed_section *section)
{
	munmap(section->bytes, section->size);
	g_mutex_clear(&section->lock);
	g_ptr_array_unref(section->checkpoints);
	g_free(section->is_loaded);
	g_free(section);
}

u8 *packed_section_bytes(const struct packed_section *section)
{
	return section->bytes;
}

void packed_section_keep_all(struct packed_section *section)
{
	g_mutex_lock(&section->lock);
	section->keeps_all = true;
	g_mutex_unlock(&section->lock);
}

static u64 chunk_size(const struct packed_section *section, u64 index)
{
	return MIN(CHUNK_SIZE, section->size - index * CHUNK_SIZE);
}

static bool inflate_chunk(struct packed_section *section)
{
	struct inflate_state *inflater = &section->inflater;
	bool is_last = section->next_chunk + 1 == section->chunk_count;
	const u8 *input = inflater->next_in;

	inflater->avail_in = MIN(section->stream.end - input, INT32_MAX);
	inflater->next_out = section->chunk;
	inflater->avail_out = chunk_size(section, section->next_chunk);
	if (isal_inflate(inflater) != ISAL_DECOMP_OK || inflater->avail_out ||
	    (is_last && inflater->block_state != ISAL_BLOCK_FINISH))
		return false;
	/* From further back, since a page that is only partly read stays. */
	input = MAX(input - section->stream.at, CHUNK_SIZE) - CHUNK_SIZE + section->stream.at;
	elf_file_release(section->file, input, inflater->next_in - input);
	return true;
}

/* Where the unit after the one at @head starts, or UINT64_MAX. */
static u64 unit_end(const struct packed_section *section, u64 head)
{
	struct cursor unit = cursor_over(section->bytes + head, section->size - head);
	u64 length = cursor_u32(&unit);

	if (length == UINT32_MAX)
		length = cursor_u64(&unit);
	return cursor_take(&unit, length) && length ? (u64)(unit.at - section->bytes) : UINT64_MAX;
}

/* Copy the heads out of the chunk at [@start, @end). One may have begun in the chunk before. */
static void keep_heads(struct packed_section *section, u64 start, u64 end)
{
	while (section->head < end) {
		u64 from = MAX(section->head, start);
		u64 to = MIN(section->head + UNIT_HEAD_SIZE, section->size);

		if (from < MIN(to, end))
			memcpy(section->bytes + from, section->chunk + (from - start),
			       MIN(to, end) - from);
		if (to > end)
			return;
		section->head = unit_end(section, section->head);
	}
}

/* Inflate the next chunk. Others may be reading the heads, so no other bytes ever stand there. */
static bool advance(struct packed_section *section, bool is_wanted)
{
	u64 index = section->next_chunk, start = index * CHUNK_SIZE;
	u64 size = chunk_size(section, index);

	if (index == (u64)section->checkpoints->len * CHUNKS_PER_CHECKPOINT)
		g_ptr_array_add(section->checkpoints,
				g_memdup2(&section->inflater, sizeof(section->inflater)));
	if (!inflate_chunk(section))
		return false;
	if ((is_wanted || section->keeps_all) && !section->is_loaded[index]) {
		madvise(section->bytes + start, size, MADV_POPULATE_WRITE);
		memcpy(section->bytes + start, section->chunk, size);
		__atomic_store_n(&section->is_loaded[index], true, __ATOMIC_RELEASE);
	}
	if (section->next_chunk++ == section->passed_chunks) {
		keep_heads(section, start, start + size);
		__atomic_store_n(&section->passed_chunks, section->next_chunk, __ATOMIC_RELEASE);
	}
	return true;
}

static bool inflate_through(struct packed_section *section, u64 index, bool is_wanted)
{
	u64 checkpoint = MIN(index / CHUNKS_PER_CHECKPOINT + 1, section->checkpoints->len);

	if (index >= section->sound_chunks)
		return false;
	if (checkpoint-- && (section->next_chunk > index ||
			     section->next_chunk < checkpoint * CHUNKS_PER_CHECKPOINT)) {
		section->inflater =
			*(struct inflate_state *)section->checkpoints->pdata[checkpoint];
		section->next_chunk = checkpoint * CHUNKS_PER_CHECKPOINT;
	}
	while (section->next_chunk <= index) {
		if (!advance(section, is_wanted && section->next_chunk == index)) {
			section->sound_chunks = section->next_chunk;
			return false;
		}
	}
	return true;
}

static bool has_chunk(struct packed_section *section, u64 index, bool is_wanted)
{
	return is_wanted ? __atomic_load_n(&section->is_loaded[index], __ATOMIC_ACQUIRE)
			 : __atomic_load_n(&section->passed_chunks, __ATOMIC_ACQUIRE) > index;
}

static bool get_chunk(struct packed_section *section, u64 index, bool is_wanted)
{
	if (has_chunk(section, index, is_wanted))
		return true;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&section->lock);

	return has_chunk(section, index, is_wanted) || inflate_through(section, index, is_wanted);
}

bool packed_section_load(struct packed_section *section, u64 offset, u64 size)
{
	u64 end = offset < section->size ? offset + MIN(size, section->size - offset) : 0;

	for (u64 index = offset / CHUNK_SIZE; index * CHUNK_SIZE < end; index++) {
		if (!get_chunk(section, index, true))
			return false;
	}
	return true;
}

bool packed_section_load_heads(struct packed_section *section, u64 offset)
{
	u64 last = MIN(MIN(offset, section->size) + UNIT_HEAD_SIZE, section->size - 1);

	return get_chunk(section, last / CHUNK_SIZE, false);
}
