// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/kernel/running_kernel.h"

#include "util/image/build_id_cache.h"
#include "util/image/search.h"
#include "util/kernel/kallsyms.h"
#include "util/kernel/kcore.h"

static bool runs_under(struct image *image, const char *root)
{
	g_autofree char *module =
		image->kind == IMAGE_MODULE ? module_name_for_path(image->path) : NULL;
	struct build_id id;

	return build_id_in_sysfs(root, module, &id) && build_id_equal(&id, &image->build_id);
}

const char *image_running_root(struct image *image)
{
	if (image->kind == IMAGE_MODULE) {
		struct image *kernel = image_kernel(image);

		if (!kernel)
			return NULL;
		image_load_files(kernel);
		const char *root = image_running_root(kernel);

		return root && runs_under(image, root) ? root : NULL;
	}
	struct roots roots = search_roots(image);

	for (const char **root = roots.folders; *root; root++) {
		if (runs_under(image, *root))
			return *root;
	}
	return NULL;
}

static void load_running(struct image *kernel)
{
	struct running_kernel *running = g_new0(struct running_kernel, 1);
	g_autoptr(GError) error = NULL;

	running->root = image_running_root(kernel);
	kernel->running = running;
	g_autofree char *kallsyms = g_strconcat(running->root, "/proc/kallsyms", NULL);
	g_autofree char *kcore = g_strconcat(running->root, "/proc/kcore", NULL);

	running->kallsyms = kallsyms_read(kallsyms, &error);
	if (!running->kallsyms) {
		running->problem = g_strdup(error->message);
		return;
	}
	running->kcore = kcore_open(kcore, &error);
	if (!running->kcore)
		running->problem = g_strdup_printf(
			"%s (the running kernel's code takes root, CONFIG_PROC_KCORE and no lockdown)",
			error->message);
}

const struct running_kernel *image_running_kernel(struct image *image)
{
	struct image *kernel = image_kernel(image) ?: image;

	if (!image_running_root(image))
		return NULL;
	image_once(kernel, &kernel->running_once, load_running);
	return kernel->running;
}

void running_kernel_destroy(struct running_kernel *running)
{
	if (!running)
		return;
	kallsyms_destroy(running->kallsyms);
	kcore_close(running->kcore);
	g_free(running->problem);
	g_free(running);
}
