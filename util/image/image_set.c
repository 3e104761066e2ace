// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/image_set.h"

#include <string.h>

#include "util/base/error.h"
#include "util/image/build_id_cache.h"
#include "util/image/bundled.h"
#include "util/image/companions.h"
#include "util/image/internal.h"

static bool is_module(const struct elf_file *file)
{
	return file->header.e_type == ET_REL && elf_file_section(file, ".modinfo");
}

static bool is_kernel(const struct elf_file *file)
{
	return file->header.e_type != ET_REL && elf_file_section(file, ".init.text") &&
	       elf_file_section(file, ".init.data");
}

static GHashTable *table_by_string(GDestroyNotify free_value)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

struct image_set *image_set_with_ops(const struct image_options *options,
				     const struct kernel_ops *kernel_ops)
{
	struct image_set *set = g_new0(struct image_set, 1);

	set->kernel_ops = kernel_ops;
	set->symfs = g_strdup(options->symfs);
	set->vmlinux = g_strdup(options->vmlinux);
	set->images = g_ptr_array_new();
	set->images_by_key = table_by_string(NULL);
	set->expected_ids = table_by_string(g_free);
	set->module_trees = table_by_string((GDestroyNotify)g_hash_table_unref);
	set->load_orders = load_order_table_new();
	set->jit_images = g_hash_table_new(NULL, NULL);
	set->bundled_images = g_ptr_array_new();
	set->names = g_string_chunk_new(4096);
	g_mutex_init(&set->lock);
	return set;
}

void image_set_destroy(struct image_set *set)
{
	if (!set)
		return;
	for (size_t i = 0; i < set->images->len; i++)
		image_destroy(set->images->pdata[i]);
	g_ptr_array_unref(set->images);
	g_hash_table_unref(set->images_by_key);
	g_hash_table_unref(set->expected_ids);
	g_hash_table_unref(set->module_trees);
	g_hash_table_unref(set->load_orders);
	g_hash_table_unref(set->jit_images);
	g_ptr_array_unref(set->bundled_images);
	g_clear_pointer(&set->bundled_kallsyms, g_hash_table_unref);
	g_string_chunk_free(set->names);
	g_mutex_clear(&set->lock);
	provenance_destroy(set->provenance);
	g_free(set->symfs);
	g_free(set->vmlinux);
	g_free(set->release);
	g_free(set);
}

/* The kernel and its modules go by their names, since perf spells their paths in several ways. */
static char *name_of(const char *path, enum image_kind kind)
{
	return kind == IMAGE_USER ? g_strdup(path) : image_name_for_path(path, kind);
}

/* A name alone means one thing in each @bundle, and another on this machine. */
static char *identity_of(const char *path, enum image_kind kind, const struct bundle *bundle)
{
	g_autofree char *name = name_of(path, kind);

	return g_strdup_printf("%p %d %s", (const void *)bundle, kind, name);
}

static char *key_of(const char *identity, const struct build_id *id)
{
	struct build_id trimmed = id ? *id : (struct build_id){};
	char text[BUILD_ID_TEXT_SIZE];

	while (trimmed.size && !trimmed.bytes[trimmed.size - 1])
		trimmed.size--;
	return g_strconcat(build_id_format(&trimmed, text), " ", identity, NULL);
}

void image_set_expect_build_id(struct image_set *set, const char *path, bool in_kernel,
			       const struct build_id *id)
{
	bool names_module = module_path_stem(path) || (path[0] == '[' && !strstr(path, "kernel."));
	enum image_kind kind = !in_kernel ? IMAGE_USER : names_module ? IMAGE_MODULE : IMAGE_KERNEL;

	if (!id->size || g_str_has_prefix(path, "[guest.") ||
	    (kind == IMAGE_KERNEL && g_str_has_prefix(path, "bpf_")))
		return;
	char *identity = identity_of(path, kind, set->bundle);
	g_autofree char *key = key_of(identity, NULL);
	struct image *image = g_hash_table_lookup(set->images_by_key, key);

	/* In a pipe, an id comes after the mapping but before the first sample. */
	if (image && !image->files_once && !image->build_id.size) {
		image->build_id = *id;
		g_autofree char *anywhere = identity_of(path, kind, NULL);

		g_hash_table_insert(set->images_by_key, key_of(anywhere, id), image);
	}
	g_hash_table_insert(set->expected_ids, identity, g_memdup2(id, sizeof(*id)));
}

void image_set_expect_release(struct image_set *set, const char *release)
{
	g_free(set->release);
	set->release = release && release[0] ? g_strdup(release) : NULL;
}

void image_set_expect_origin(struct image_set *set, const struct recording_origin *origin)
{
	provenance_destroy(set->provenance);
	set->provenance = provenance_create(origin);
}

void image_set_begin_recording(struct image_set *set, const struct bundle *bundle)
{
	if (bundle != set->bundle)
		g_hash_table_remove_all(set->jit_images);
	set->bundle = bundle;
}

void image_set_expect_running(struct image_set *set)
{
	set->is_running = true;
}

struct image *image_set_add(struct image_set *set, const char *path, enum image_kind kind)
{
	struct image *image = image_create(set, path, kind);

	image->index = set->images->len;
	image->kernel = set->kernel;
	g_ptr_array_add(set->images, image);
	return image;
}

/* Takes @key over. */
static struct image *find_or_add(struct image_set *set, char *key, const char *path,
				 enum image_kind kind)
{
	struct image *image =
		g_hash_table_lookup(set->images_by_key, key) ?: image_set_add(set, path, kind);

	g_hash_table_insert(set->images_by_key, key, image);
	return image;
}

/* With --symfs, the user has said which files are the recorded ones. */
static const char *doubt_of(struct image_set *set, const char *path, const struct build_id *id,
			    const struct file_trace *trace)
{
	if (set->bundle) {
		const struct bundle_doubt *known =
			bundle_doubt_of(set->bundle, path, trace->inode, trace->generation);

		return known && trace->mapped_at <= known->until && (!id || trace->has_late_id)
			       ? known->reason
			       : NULL;
	}
	if (!set->provenance || set->symfs || path_is_generated(path, IMAGE_USER))
		return NULL;
	if (id)
		return trace->has_late_id ? provenance_doubt_late_id(set->provenance, path, trace)
					  : NULL;
	return provenance_doubt(set->provenance, path, trace);
}

/* Only this machine can tell, so a bundle carries the answer. */
static void export_doubt(struct image_set *set, const char *path, const struct file_trace *trace,
			 const char *reason)
{
	if (set->export)
		bundle_add_doubt(set->export,
				 &(struct bundle_doubt){ path, reason, trace->inode,
							 trace->generation, trace->mapped_at });
}

static void go_by_name(struct image *image)
{
	const struct bundle *bundle = image->set->bundle;
	g_autofree char *name = name_of(image->path, image->kind);

	image->is_by_name = true;
	image->is_sealed = bundle;
	image->bundled =
		bundle ? bundle_image_named(bundle, name, image->kind != IMAGE_USER) : NULL;
}

static struct image *get_image(struct image_set *set, const char *path, const struct build_id *id,
			       enum image_kind kind, const struct file_trace *trace)
{
	g_autofree char *identity = identity_of(path, kind, set->bundle);
	size_t count = set->images->len;
	bool has_own_id = id && id->size;

	if (!has_own_id)
		id = g_hash_table_lookup(set->expected_ids, identity);
	const char *doubt = kind == IMAGE_USER ? doubt_of(set, path, id, trace) : NULL;

	/* A program that was rebuilt during the recording has two images, and one is usable. */
	if (doubt) {
		struct image *doubted =
			find_or_add(set, g_strconcat("doubted ", identity, NULL), path, kind);

		if (doubted->index == count) {
			doubted->doubt = set->symfs ? NULL : doubt;
			doubted->is_sealed = set->bundle;
		}
		export_doubt(set, path, trace, doubt);
		return doubted;
	}
	/* With an id, it is the same image whichever input names it. */
	g_autofree char *anywhere = id ? identity_of(path, kind, NULL) : NULL;
	struct image *image = find_or_add(set, key_of(anywhere ?: identity, id), path, kind);

	/* The id that is expected of a program is this machine's knowledge, not the recording's. */
	if (image->index == count && (kind == IMAGE_USER ? !has_own_id : !id))
		go_by_name(image);
	if (id && image->index == count) {
		image->build_id = *id;
		/* With a build id, a memfd holds a program or a library, and not a JIT's code. */
		if (g_str_has_prefix(path, "/memfd:"))
			image->is_generated = false;
	}
	if (kind == IMAGE_KERNEL)
		set->kernel = image;
	return image;
}

struct image *image_set_get(struct image_set *set, const char *path, const struct build_id *id,
			    enum image_kind kind)
{
	return get_image(set, path, id, kind, &(struct file_trace){});
}

struct image *image_set_get_mapped(struct image_set *set, const char *path,
				   const struct build_id *id, const struct file_trace *trace)
{
	return get_image(set, path, id, IMAGE_USER, trace);
}

struct image *image_set_get_kernel(struct image_set *set, const struct build_id *id,
				   const char *anchor, u64 size)
{
	struct image *image = image_set_get(set, KERNEL_IMAGE_NAME, id, IMAGE_KERNEL);
	struct recorded_kernel recorded = {
		set->release ? g_string_chunk_insert_const(set->names, set->release) : NULL,
		g_string_chunk_insert_const(set->names, anchor), size
	};
	bool has_id = (id && id->size) || (image->build_id.size && image->proof == PROOF_BUILD_ID);

	/* Recordings that are merged may be of different kernels, with no ids to part them. */
	if (!has_id && image->recorded.anchor &&
	    (image->recorded.release != recorded.release || image->recorded.size != size))
		image = find_or_add(
			set, g_strdup_printf("kernel %" PRIu64 " %s", size, set->release ?: ""),
			KERNEL_IMAGE_NAME, IMAGE_KERNEL);
	image->recorded = recorded;
	return set->kernel = image;
}

struct image *image_set_get_generated(struct image_set *set, const char *name, u64 size)
{
	struct image *image = find_or_add(set, g_strdup_printf("code %" PRIu64 " %s", size, name),
					  name, IMAGE_MODULE);

	image->is_generated = true;
	image->generated_size = size;
	return image;
}

struct image *image_set_get_hidden_kernel(struct image_set *set)
{
	struct image *image = find_or_add(set, g_strdup("hidden"), KERNEL_IMAGE_NAME, IMAGE_KERNEL);

	image->has_hidden_addresses = true;
	return image;
}

/* With no recording to tell, a module's kernel is the one of -k, or of the module's release. */
static void add_kernel_of(struct image_set *set, const struct elf_file *module)
{
	if (!set->release)
		set->release = set->kernel_ops->module_release(module);
	image_set_get(set, KERNEL_IMAGE_NAME, NULL, IMAGE_KERNEL)->trusts_release = true;
}

struct image *image_set_open(struct image_set *set, const char *path, GError **error)
{
	g_autoptr(elf_file_t) file = elf_file_open(path, error);

	if (!file)
		return NULL;
	if (!elf_file_has_code(file)) {
		error_set(error, "%s has no code; if it is a debug file, name its program", path);
		return NULL;
	}
	enum image_kind kind = is_module(file)	 ? IMAGE_MODULE
			       : is_kernel(file) ? IMAGE_KERNEL
						 : IMAGE_USER;

	if (kind == IMAGE_MODULE && !set->kernel)
		add_kernel_of(set, file);
	struct image *image = image_set_add(set, path, kind);

	image->is_generated = false;
	image->trusts_release = true;
	image->build_id = file->build_id;
	image->named_file = g_steal_pointer(&file);
	if (kind == IMAGE_KERNEL)
		set->kernel = image;
	return image;
}

size_t image_set_count(const struct image_set *set)
{
	return set->images->len;
}

struct image *image_set_at(const struct image_set *set, size_t index)
{
	return set->images->pdata[index];
}
