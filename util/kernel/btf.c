// SPDX-License-Identifier: GPL-2.0-or-later
/* Loading the BTF of a kernel or a module, from its file or from the running kernel. */
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/log.h"
#include "util/image/bundled.h"
#include "util/kernel/kernel.h"
#include "util/kernel/running_kernel.h"

/* libbpf declares btf__new_split() but exports it only from 1.4, so go by way of a file. */
static struct btf *parse_bytes(const void *bytes, size_t size, struct btf *base)
{
	int fd = memfd_create("btf", MFD_CLOEXEC);
	struct btf *btf = NULL;

	if (fd < 0)
		return NULL;
	g_autofree char *path = file_path_of_descriptor(fd);

	if (write(fd, bytes, size) == (ssize_t)size)
		btf = btf__parse_raw_split(path, base);
	close(fd);
	return btf;
}

static struct btf *btf_in_file(const struct elf_file *file, struct btf *base)
{
	const struct elf_section *section = file ? elf_file_contents(file, ".BTF") : NULL;

	/* With .BTF.base, the kernel's types get their numbers only as the module loads. */
	if (!section || section->header.sh_size > UINT32_MAX || elf_file_section(file, ".BTF.base"))
		return NULL;
	return base ? parse_bytes(section->bytes, section->header.sh_size, base)
		    : btf__new(section->bytes, section->header.sh_size);
}

static struct btf *btf_in_bundle(struct image *image, struct btf *base)
{
	const struct bundle_file *file = bundled_file(image, BUNDLE_BTF);
	g_autoptr(GBytes) content = file ? bundle_file_map(file) : NULL;
	struct btf *btf =
		content ? parse_bytes(g_bytes_get_data(content, NULL), file->size, base) : NULL;

	if (btf)
		image->btf_path = g_strdup(file->path);
	return btf;
}

static struct btf *btf_in_sysfs(struct image *image, struct btf *base)
{
	const char *root = image_running_root(image);

	if (!root)
		return NULL;
	g_autofree char *name = base ? module_name_for_path(image->path) : g_strdup("vmlinux");
	g_autofree char *path = g_strconcat(root, "/sys/kernel/btf/", name, NULL);
	struct btf *btf = btf__parse_raw_split(path, base);

	if (btf)
		image->btf_path = g_steal_pointer(&path);
	else
		log_debug("cannot read %s: %s", path, g_strerror(errno));
	return btf;
}

static void load_btf(struct image *image)
{
	struct image *kernel = image_kernel(image);
	struct btf *base = kernel ? (struct btf *)image_btf(kernel) : NULL;

	if (image->kind == IMAGE_USER || (image->kind == IMAGE_MODULE && !base))
		return;
	libbpf_set_print(NULL);
	image_load_files(image);
	image->btf = btf_in_file(image->binary, base) ?: btf_in_bundle(image, base) ?: btf_in_sysfs(image, base);
}

const struct btf *image_btf(struct image *image)
{
	image_once(image, &image->btf_once, load_btf);
	return image->btf;
}
