// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/vdso.h"

#include <sys/auxv.h>

#include "util/image/image_set.h"

struct elf_file *vdso_open(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;
	/* The whole file is mapped, and its section headers come last. */
	size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);

	return elf_file_from_memory(VDSO_IMAGE_NAME, g_memdup2(header, size), size, NULL);
}
