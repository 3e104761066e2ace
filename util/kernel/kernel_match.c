// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/kernel/kernel_match.h"

#include "util/kernel/module.h"

/* Distributions' kernels take under 100 MiB of memory. */
#define MAX_KERNEL_SIZE (256 << 20)

/* The image's own table of symbols is made later, from the file that is chosen here. */
static bool find_symbol(const struct elf_file *file, const char *name, Elf64_Sym *symbol)
{
	const struct elf_section *table =
		elf_file_is_native(file) ? elf_file_contents(file, ".symtab") : NULL;

	for (u64 i = 1; table && elf_section_entry(table, i, symbol, sizeof(*symbol)); i++) {
		if (g_str_equal(elf_file_string(file, table->header.sh_link, symbol->st_name),
				name))
			return true;
	}
	return false;
}

static char *release_of_kernel(const struct elf_file *file)
{
	static const char prefix[] = "Linux version ";
	Elf64_Sym symbol;

	if (!find_symbol(file, "linux_banner", &symbol))
		return NULL;
	const struct elf_section *section = elf_file_section_at_index(file, symbol.st_shndx);
	u64 offset = section ? symbol.st_value - section->header.sh_addr : 0;

	if (!section || !section->bytes || offset >= section->header.sh_size)
		return NULL;
	g_autofree char *banner = g_strndup((const char *)section->bytes + offset,
					    MIN(section->header.sh_size - offset, symbol.st_size));

	if (!g_str_has_prefix(banner, prefix))
		return NULL;
	return g_strndup(banner + strlen(prefix), strcspn(banner + strlen(prefix), " "));
}

enum agreement {
	UNTOLD,
	AGREES,
	DIFFERS,
};

/*
 * A recorder ends the kernel's mapping at one of these symbols. Old versions of perf end it at the
 * first module or at the top of memory, which is far beyond all of them and tells nothing.
 */
static enum agreement compare_size(const struct recorded_kernel *recorded,
				   const struct elf_file *file)
{
	static const char *const ends[] = { "_etext", "_edata", "_end" };
	Elf64_Sym anchor, end;
	enum agreement agreement = UNTOLD;

	if (!recorded->size || recorded->size > MAX_KERNEL_SIZE ||
	    !find_symbol(file, recorded->anchor, &anchor))
		return UNTOLD;
	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		if (!find_symbol(file, ends[i], &end))
			continue;
		if (end.st_value - anchor.st_value == recorded->size)
			return AGREES;
		agreement = DIFFERS;
	}
	return agreement;
}

static bool has_only_wrong_kernel(struct image *module)
{
	struct image *kernel = image_kernel(module);

	return kernel && !image_file(kernel) && kernel->mismatch;
}

char *kernel_mismatch(struct image *image, const struct elf_file *file, bool *is_shown)
{
	bool is_kernel = image->kind == IMAGE_KERNEL;
	const char *recorded = image->recorded.release ?: image->set->release;
	g_autofree char *release = is_kernel ? release_of_kernel(file) : module_release(file);
	enum agreement size = is_kernel ? compare_size(&image->recorded, file) : UNTOLD;

	*is_shown = release && recorded && size == AGREES;
	if (release && recorded && !g_str_equal(release, recorded))
		return g_strdup_printf("it is of Linux %s, not %s", release, recorded);
	if (has_only_wrong_kernel(image))
		return g_strdup("nor is the vmlinux that goes with it");
	if (size == DIFFERS)
		return g_strdup_printf("it does not end %#" PRIx64 " bytes after %s",
				       image->recorded.size, image->recorded.anchor);
	return NULL;
}
