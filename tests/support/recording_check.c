// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/support/recording_check.h"

#include <sys/mman.h>
#include <unistd.h>

#include "util/base/hash.h"
#include "util/base/log.h"

struct digest {
	const struct profile_info *info;
	u64 hash, samples;
};

/* A word at a time: under a fuzzer, each turn of a loop is costly. */
static void add_bytes(struct digest *digest, const void *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(u64)) {
		u64 word = 0;

		memcpy(&word, (const u8 *)bytes + at, MIN(size - at, sizeof(word)));
		digest->hash = hash_mix(digest->hash, word);
	}
}

static void add_text(struct digest *digest, const char *text)
{
	add_bytes(digest, text, text ? strlen(text) : 0);
}

static void on_sample(void *context, const struct profile_sample *sample)
{
	struct digest *digest = context;

	g_assert(sample->event < digest->info->event_count && sample->period);
	digest->samples++;
	digest->hash = hash_mix(hash_mix(digest->hash, sample->ip), sample->time + sample->tid);
	add_text(digest, profile_cgroup_path(digest->info, sample->cgroup));
	add_bytes(digest, sample->callchain, sample->callchain_length * sizeof(u64));
	add_bytes(digest, sample->raw, sample->raw_size);
	add_bytes(digest, sample->regs.values,
		  __builtin_popcountll(sample->regs.mask) * sizeof(u64));
}

static void on_mmap(void *context, const struct profile_mmap *map)
{
	add_text(context, map->path);
	add_bytes(context, map->build_id.bytes, map->build_id.size);
}

static void on_comm(void *context, const struct profile_comm *comm)
{
	add_text(context, comm->name);
}

static void add_costs(struct digest *digest, const struct code_place *place, const u64 *values)
{
	add_text(digest, place->object);
	add_text(digest, place->function);
	add_text(digest, place->file);
	add_bytes(digest, values, digest->info->event_count * sizeof(u64));
}

static void on_cost(void *context, const struct profile_cost *cost)
{
	((struct digest *)context)->samples++;
	add_costs(context, &cost->place, cost->values);
}

static void on_call(void *context, const struct profile_call *call)
{
	add_costs(context, &call->callee, call->inclusive);
}

static u64 read_all(struct profile *profile)
{
	static const struct profile_visitor visitor = {
		.sample = on_sample,
		.mmap = on_mmap,
		.comm = on_comm,
		.cost = on_cost,
		.call = on_call,
	};
	struct digest digest = { profile_info(profile) };
	g_autoptr(GError) error = NULL;

	profile_read(profile, &visitor, &digest, &error);
	g_assert_no_error(error);
	g_assert(digest.samples == digest.info->counts.samples);
	for (u32 i = 0; i < digest.info->event_count; i++) {
		add_text(&digest, digest.info->events[i].name);
		profile_tracepoint_format(profile, i);
	}
	return digest.hash;
}

bool recording_check(const void *bytes, size_t size, void (*go_on)(char *path),
		     struct profile_counts *counts)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autoptr(GError) error = NULL;
	ssize_t written = write(fd, bytes, size);
	struct profile *profile = profile_open(path, &error);

	g_assert(written == (ssize_t)size && !profile != !error);
	if (profile) {
		u64 first = read_all(profile), second = go_on ? read_all(profile) : first;

		g_assert(first == second);
		*counts = profile_info(profile)->counts;
		profile_destroy(profile);
		if (go_on)
			go_on(path);
	} else {
		log_warning("%s", error->message);
	}
	close(fd);
	return !error;
}
