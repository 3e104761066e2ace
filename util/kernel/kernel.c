// SPDX-License-Identifier: GPL-2.0-or-later
/* Making a set of images that can hold kernels and modules. */
#include "util/kernel/kernel.h"

#include <bpf/btf.h>

#include "util/base/error.h"
#include "util/image/build_id_cache.h"
#include "util/kernel/kernel_match.h"
#include "util/kernel/kernel_search.h"
#include "util/kernel/kernel_tables.h"
#include "util/kernel/live_kernel.h"
#include "util/kernel/module.h"
#include "util/kernel/running_kernel.h"

static bool has_btf(struct image *image)
{
	return image_btf(image);
}

static void release(struct image *image)
{
	g_clear_pointer(&image->kernel_edges, g_array_unref);
	g_clear_pointer(&image->patches, g_array_unref);
	btf__free(image->btf);
	live_image_destroy(image->live);
	running_kernel_destroy(image->running);
}

static void load_module(struct image *image)
{
	module_lay_out(image->binary);
	module_relocate(image->binary, MODULE_LOADED_SECTIONS);
	if (image->debug && image->debug != image->binary)
		module_lay_out(image->debug);
}

static bool relocate_debug_info(struct elf_file *file)
{
	return module_relocate(file, MODULE_DEBUG_SECTIONS);
}

static bool module_text(struct image *image, u64 *address, u64 *size)
{
	if (image->live) {
		live_image_extent(image->live, address, size);
	} else if (image->binary) {
		*address = MODULE_TEXT_ADDRESS;
		*size = image->binary->placed_text_size;
	}
	return image->live || image->binary;
}

static const struct kernel_ops kernel_ops = {
	.search = kernel_search,
	.mismatch = kernel_mismatch,
	.has_btf = has_btf,
	.append_edges = kernel_edges_append,
	.release = release,
	.load_module = load_module,
	.relocate_debug_info = relocate_debug_info,
	.module_text = module_text,
	.module_release = module_release,
	.live_open = live_image_open,
	.live_machine = live_image_machine,
	.live_read = live_image_read,
	.live_piece_at = live_image_piece_at,
	.live_add_symbols = live_image_add_symbols,
	.live_import_at = live_image_import_at,
};

static bool check_options(const struct image_options *options, GError **error)
{
	if (options->symfs && !g_file_test(options->symfs, G_FILE_TEST_IS_DIR))
		return error_set(error, "--symfs: %s is not a folder", options->symfs);
	if (!options->vmlinux)
		return true;
	g_autoptr(elf_file_t) file = elf_file_open(options->vmlinux, error);

	if (!file && g_file_test(options->vmlinux, G_FILE_TEST_IS_REGULAR) && error) {
		g_autoptr(GError) cause = g_steal_pointer(error);

		return error_set(error, "%s; -k takes a vmlinux, not a boot image", cause->message);
	}
	if (file && (!elf_file_has_code(file) || !elf_file_contents(file, ".symtab")))
		return error_set(error, "%s lacks code or symbols; -k takes an unstripped vmlinux",
				 options->vmlinux);
	return file;
}

struct image_set *image_set_create(const struct image_options *options, GError **error)
{
	return check_options(options, error) ? image_set_with_ops(options, &kernel_ops) : NULL;
}

static bool check_kernel(struct image *kernel, const char *vmlinux, GError **error)
{
	char recorded[BUILD_ID_TEXT_SIZE], given[BUILD_ID_TEXT_SIZE];
	struct build_id id;

	image_load_files(kernel);
	if (!kernel->wrong_file)
		return true;
	build_id_of_file(vmlinux, &id);
	g_autofree char *other_id = g_strdup_printf(
		"its build id is %s, not %s",
		id.size && !build_id_is_digest(&id) ? build_id_format(&id, given) : "missing",
		build_id_format(&kernel->build_id, recorded));

	return error_set(
		error, "%s is not the kernel that was recorded: %s; give the vmlinux of that build",
		vmlinux, kernel->mismatch ?: other_id);
}

bool image_set_check_vmlinux(struct image_set *set, GError **error)
{
	return !set->vmlinux || !set->kernel || check_kernel(set->kernel, set->vmlinux, error);
}
