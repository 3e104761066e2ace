// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/kernel/kcore.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/base/file.h"
#include "util/base/sorted.h"

#define MAX_READ_SIZE (256 << 20)

static bool read_fully(int fd, void *buffer, size_t size, u64 offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pread(fd, (u8 *)buffer + done, size - done, offset + done);

		if (count <= 0)
			return false;
		done += count;
	}
	return true;
}

static bool read_headers(struct kcore *kcore)
{
	Elf64_Ehdr header;

	if (!read_fully(kcore->fd, &header, sizeof(header), 0) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	kcore->machine = header.e_machine;
	g_array_set_size(kcore->segments, header.e_phnum);
	return read_fully(kcore->fd, kcore->segments->data, header.e_phnum * sizeof(Elf64_Phdr),
			  header.e_phoff);
}

struct kcore *kcore_open(const char *path, GError **error)
{
	int fd = file_open_regular(path, error);

	if (fd < 0)
		return NULL;
	struct kcore *kcore = g_new(struct kcore, 1);

	*kcore = (struct kcore){ .fd = fd, .segments = array_of(Elf64_Phdr) };
	if (read_headers(kcore))
		return kcore;
	error_set(error, "%s is not the kernel's memory", path);
	kcore_close(kcore);
	return NULL;
}

void kcore_close(struct kcore *kcore)
{
	if (!kcore)
		return;
	close(kcore->fd);
	g_array_unref(kcore->segments);
	g_free(kcore);
}

u8 *kcore_read(const struct kcore *kcore, u64 address, u64 size)
{
	for (size_t i = 0; size <= MAX_READ_SIZE && i < kcore->segments->len; i++) {
		const Elf64_Phdr *segment = &g_array_index(kcore->segments, Elf64_Phdr, i);
		u64 offset = address - segment->p_vaddr;

		if (segment->p_type != PT_LOAD || offset >= segment->p_filesz ||
		    size > segment->p_filesz - offset)
			continue;
		g_autofree u8 *bytes = g_malloc(size);

		if (read_fully(kcore->fd, bytes, size, segment->p_offset + offset))
			return g_steal_pointer(&bytes);
	}
	return NULL;
}
