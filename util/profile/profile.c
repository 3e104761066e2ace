// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/profile.h"

#include <sys/stat.h>

#include "util/base/error.h"
#include "util/base/log.h"
#include "util/bundle/reader.h"
#include "util/profile/alloc_events.h"
#include "util/profile/reader.h"

#define MAX_DAMAGE_WARNINGS 5

static const struct format_reader *reader_for(struct cursor head)
{
	static const struct format_reader *const readers[] = { &perf_reader, &callgrind_reader };

	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
		if (readers[i]->recognises(head))
			return readers[i];
	}
	return NULL;
}

static bool is_recording(struct cursor head)
{
	return bundle_recognises(head) || reader_for(head);
}

static bool refuse_foreign(const char *name, struct cursor head, GError **error)
{
	static const struct {
		const char *magic, *advice;
	} known[] = {
		{ "\177ELF", "it is a program; record it with `datatype-prof record -- PROGRAM`" },
		{ "\x1f\x8b", "it is packed with gzip; unpack it, or pipe `zcat` to `-i -`" },
		{ "\x28\xb5\x2f\xfd",
		  "it is packed with zstd; unpack it, or pipe `zstdcat` to `-i -`" },
		{ "\3757zXZ", "it is packed with xz; unpack it, or pipe `xzcat` to `-i -`" },
		{ "BZh", "it is packed with bzip2; unpack it, or pipe `bzcat` to `-i -`" },
		{ "\xff\xfe", "it is UTF-16 text; convert it with `iconv -f UTF-16 -t UTF-8`" },
		{ "\xfe\xff", "it is UTF-16 text; convert it with `iconv -f UTF-16 -t UTF-8`" },
	};
	const char *advice = "make one with `datatype-prof record`";

	for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
		size_t length = strlen(known[i].magic);

		if (cursor_left(&head) >= length && !memcmp(head.at, known[i].magic, length))
			advice = known[i].advice;
	}
	return error_set(error, "%s is not a perf.data or callgrind file: %s", name, advice);
}

bool profile_add_inputs(struct profile *profile, const GPtrArray *paths, GError **error)
{
	for (guint i = 0; i < paths->len; i++) {
		struct input *input = input_open_regular(paths->pdata[i], error);

		if (!input)
			return false;
		g_ptr_array_add(profile->inputs, input);
	}
	return true;
}

/* `perf record --threads` writes the header to "data", and each thread's records beside it. */
static bool add_folder(struct profile *profile, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) paths = input_list_folder(folder, "^data(\\.[0-9]+)?$");

	if (!paths->len || !g_str_has_suffix(paths->pdata[0], "/data"))
		return error_set(error,
				 "%s is a directory, and not one made by `perf record --threads`; "
				 "name a recording in it",
				 folder);
	return profile_add_inputs(profile, paths, error);
}

/* With --separate-threads, callgrind leaves its file empty and writes FILE[.PART]-THREAD. */
static bool add_thread_files(struct profile *profile, const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *pattern = g_strdup_printf("^\\Q%s\\E(\\.[0-9]+)?-[0-9]{2,3}$", name);
	g_autoptr(GPtrArray) paths = input_list_folder(folder, pattern);

	if (paths->len)
		log_note("%s is empty: reading the %u per-thread files beside it", path,
			 paths->len);
	return profile_add_inputs(profile, paths, error);
}

static bool is_bundle(const struct input *input)
{
	g_autofree u8 *head = g_malloc(BUNDLE_HEAD_SIZE);

	return bundle_recognises(cursor_over(head, input_read(input, 0, head, BUNDLE_HEAD_SIZE)));
}

static bool add_bundle(struct profile *profile, const struct input *packed, GError **error)
{
	struct input *spool = input_create_temporary(packed->name, error);

	if (!spool)
		return false;
	struct bundle *bundle = bundle_read(packed->name, packed->fd, spool->fd, error);

	spool->fd = -1;
	input_destroy(spool);
	profile->info.bundle = bundle;
	for (guint i = 0; bundle && i < bundle->files->len; i++) {
		const struct bundle_file *file = bundle->files->pdata[i];

		if (file->role != BUNDLE_RECORDING)
			continue;
		struct input *input = input_open_part(packed->name, bundle->spool, file->offset,
						      file->size, error);

		if (!input)
			return false;
		g_ptr_array_add(profile->inputs, input);
	}
	return bundle;
}

static bool add_named_inputs(struct profile *profile, const char *path, GError **error)
{
	if (strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_DIR)) {
		profile->info.name = g_strdup(path);
		return add_folder(profile, path, error);
	}
	struct input *input = input_open(path, is_recording, error);

	if (!input)
		return false;
	profile->info.name = g_strdup(input->name);
	if (is_bundle(input)) {
		bool ok = add_bundle(profile, input, error);

		input_destroy(input);
		return ok;
	}
	if (input->size) {
		g_ptr_array_add(profile->inputs, input);
		return true;
	}
	input_destroy(input);
	return add_thread_files(profile, path, error);
}

static unsigned int abilities_of(const struct profile_event *event)
{
	u64 addresses = PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR;

	return (event->fields & addresses || event->kind == EVENT_WATCHPOINT ? GIVES_ADDRESSES
									     : 0) |
	       (event->fields & PERF_SAMPLE_DATA_SRC ? GIVES_DATA_SOURCES : 0) |
	       (event->fields & PERF_SAMPLE_CGROUP ? GIVES_CGROUPS : 0) |
	       (event->fields & PERF_SAMPLE_CPU ? GIVES_CPUS : 0) |
	       (event->fields & PERF_SAMPLE_CALLCHAIN ? GIVES_CALL_CHAINS : 0) |
	       (event_tells_of_allocations(event) ? GIVES_ALLOCATIONS : 0);
}

static bool start_reader(struct profile *profile, GError **error)
{
	if (!profile_input_size(profile))
		return error_set(error, "%s is empty: nothing was recorded in it; record again",
				 profile->info.name);
	const struct input *first = profile->inputs->pdata[0];
	size_t size = CLAMP(first->size, 1, INPUT_HEAD_SIZE);
	g_autofree u8 *bytes = g_malloc(size);
	struct cursor head = cursor_over(bytes, input_read(first, 0, bytes, size));
	struct stat status;

	if (!fstat(first->fd, &status))
		profile->info.written_at =
			CLAMP(status.st_mtim.tv_sec, 0, UINT32_MAX) * INT64_C(1000000000) +
			status.st_mtim.tv_nsec;
	profile->reader = reader_for(head);
	if (!profile->reader)
		return refuse_foreign(first->name, head, error);
	if (!profile->reader->open(profile, error))
		return false;
	profile->info.gives = profile->reader->gives;
	for (u32 i = 0; i < profile->info.event_count; i++)
		profile->info.gives |= abilities_of(&profile->info.events[i]);
	return true;
}

struct profile *profile_open(const char *path, GError **error)
{
	struct profile *profile = g_new0(struct profile, 1);

	profile->inputs = g_ptr_array_new_with_free_func((GDestroyNotify)input_destroy);
	profile->info.build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	if (!add_named_inputs(profile, path, error) || !start_reader(profile, error))
		g_clear_pointer(&profile, profile_destroy);
	return profile;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	struct profile_info *info = &profile->info;

	if (profile->reader)
		profile->reader->close(profile);
	for (u32 i = 0; i < info->event_count; i++) {
		g_free(info->events[i].name);
		g_free(info->events[i].description);
	}
	g_free(info->events);
	g_free(info->name);
	g_free(info->arch);
	g_free(info->kernel_release);
	g_free(info->host);
	g_free(info->cpu_description);
	g_free(info->command_line);
	g_hash_table_unref(info->build_ids);
	g_clear_pointer(&info->cgroups, g_hash_table_unref);
	g_ptr_array_unref(profile->inputs);
	bundle_destroy(info->bundle);
	g_free(profile);
}

const struct profile_info *profile_info(const struct profile *profile)
{
	return &profile->info;
}

bool profile_read(struct profile *profile, const struct profile_visitor *visitor, void *context,
		  GError **error)
{
	bool ok = profile->reader->read(profile, visitor, context, error);

	profile->was_read = true;
	return ok;
}

static gboolean move_cgroup(void *id, void *path, void *cgroups)
{
	g_hash_table_insert(cgroups, id, path);
	return TRUE;
}

void profile_take_cgroups(struct profile *profile, struct profile *later)
{
	if (!profile->info.cgroups)
		profile->info.cgroups = g_steal_pointer(&later->info.cgroups);
	else if (later->info.cgroups)
		g_hash_table_foreach_steal(later->info.cgroups, move_cgroup, profile->info.cgroups);
}

u64 profile_input_size(const struct profile *profile)
{
	u64 size = 0;

	for (guint i = 0; i < profile->inputs->len; i++)
		size += ((const struct input *)profile->inputs->pdata[i])->size;
	return size;
}

struct profile_event *profile_add_event(struct profile *profile)
{
	struct profile_info *info = &profile->info;

	/* The array is full whenever the count is a power of two. */
	if (!(info->event_count & (info->event_count - 1)))
		info->events =
			g_renew(struct profile_event, info->events, 2 * info->event_count + 1);
	return memset(&info->events[info->event_count++], 0, sizeof(*info->events));
}

void profile_warn_damage(struct profile *profile, const char *format, ...)
{
	va_list arguments;

	profile->info.counts.is_damaged = true;
	if (profile->damage_count > MAX_DAMAGE_WARNINGS)
		return;
	if (profile->damage_count++ == MAX_DAMAGE_WARNINGS) {
		log_warning("%s has more damage, which is not listed", profile->info.name);
		return;
	}
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	log_warning("%s", message);
}
