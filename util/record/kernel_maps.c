// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/kernel_maps.h"

#include <stdio.h>
#include <sys/mman.h>

#include "util/image/build_id_cache.h"
#include "util/profile/perf_format.h"
#include "util/record/records.h"

struct module {
	char name[64];
	u64 start, size;
};

void kernel_maps_init(struct kernel_maps *maps, const struct host *host)
{
	*maps = (struct kernel_maps){
		.host = host,
		.described = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
}

void kernel_maps_deinit(struct kernel_maps *maps)
{
	g_hash_table_unref(maps->described);
}

static void add_mapping(GByteArray *records, const struct event *tracker, const char *path,
			struct mmap2_record record, const struct build_id *id)
{
	record.header.misc = PERF_RECORD_MISC_KERNEL;
	record.pid = KERNEL_PID;
	record.protection = PROT_READ | PROT_EXEC;
	if (id->size)
		mmap2_set_build_id(&record, id);
	records_add_mmap2(records, tracker, &record, path);
}

/* Returns the symbol at the start. The kernel is slow to list symbols, so this stops when it can.
 */
static const char *find_text(struct kernel_maps *maps)
{
	g_autofree char *path = g_strconcat(maps->host->root, "/proc/kallsyms", NULL);
	FILE *file = fopen(path, "re");
	u64 text = 0, stext = 0, address;
	char line[1024];

	while (file && !maps->text_end && fgets(line, sizeof(line), file)) {
		char *rest;

		address = g_ascii_strtoull(line, &rest, 16);
		if (strlen(rest) < strlen(" T "))
			continue;
		const char *name = rest + strlen(" T ");

		if (g_str_equal(name, "_text\n"))
			text = address;
		else if (g_str_equal(name, "_stext\n") && !(stext = address))
			break;
		else if (g_str_equal(name, "_etext\n"))
			maps->text_end = address;
	}
	if (file)
		fclose(file);
	maps->text_start = maps->text_end ? text ?: stext : 0;
	return text || !stext ? "_text" : "_stext";
}

bool kernel_maps_describe_kernel(struct kernel_maps *maps, const struct event *tracker,
				 GByteArray *records)
{
	g_autofree char *name = g_strconcat(PERF_KERNEL_NAME, find_text(maps), NULL);
	struct mmap2_record record = {
		.start = maps->text_start,
		.size = maps->text_end - maps->text_start,
		.file_offset = maps->text_start,
	};
	struct build_id id;

	build_id_in_sysfs(maps->host->root, NULL, &id);
	add_mapping(records, tracker, name, record, &id);
	return maps->text_start;
}

static int compare_modules(const void *a, const void *b)
{
	const struct module *first = a, *second = b;

	return (first->start > second->start) - (first->start < second->start);
}

/* "veth 40960 0 - Live 0xffffffffc0a51000 (E)" */
static GArray *read_modules(const struct host *host)
{
	GArray *modules = g_array_new(FALSE, FALSE, sizeof(struct module));
	g_autofree char *text = host_read(host, "/proc/modules");

	for (char *rest = text; rest;) {
		struct module module;

		if (sscanf(strsep(&rest, "\n"), "%63s %" SCNu64 " %*s %*s %*s %" SCNx64,
			   module.name, &module.size, &module.start) == 3 &&
		    module.start)
			g_array_append_val(modules, module);
	}
	g_array_sort(modules, compare_modules);
	/* Since Linux 6.4 the size includes data, which lies elsewhere. */
	for (guint i = 0; i + 1 < modules->len; i++) {
		struct module *module = &g_array_index(modules, struct module, i);

		module->size = MIN(module->size, module[1].start - module->start);
	}
	return modules;
}

/* The installed modules' paths by name, from lines such as "kernel/net/a-b.ko.xz: ...". */
static GHashTable *read_module_paths(const struct host *host)
{
	GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree char *release = host_read(host, "/proc/sys/kernel/osrelease");
	g_autofree char *folder = g_strconcat("/lib/modules/", release, NULL);
	g_autofree char *text = host_read(host, "%s/modules.dep", folder);

	for (char *rest = text; rest;) {
		char *line = strsep(&rest, "\n"), *path = strsep(&line, ":");
		char *name = g_strdelimit(g_path_get_basename(path), "-", '_');

		name[strcspn(name, ".")] = '\0';
		g_hash_table_insert(paths, name,
				    g_build_filename(*path == '/' ? "/" : folder, path, NULL));
	}
	return paths;
}

void kernel_maps_describe_modules(struct kernel_maps *maps, const struct event *tracker,
				  GByteArray *records)
{
	g_autoptr(GArray) modules = read_modules(maps->host);
	g_autoptr(GHashTable) paths = NULL;

	for (guint i = 0; i < modules->len; i++) {
		const struct module *module = &g_array_index(modules, struct module, i);
		struct build_id id;

		if (!g_hash_table_add(maps->described,
				      g_strdup_printf("%s %" PRIx64, module->name, module->start)))
			continue;
		g_autofree char *bare_name = g_strdup_printf("[%s]", module->name);

		if (!paths)
			paths = read_module_paths(maps->host);
		build_id_in_sysfs(maps->host->root, module->name, &id);
		add_mapping(records, tracker, g_hash_table_lookup(paths, module->name) ?: bare_name,
			    (struct mmap2_record){ .start = module->start, .size = module->size },
			    &id);
	}
}
