// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/live/live.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/kernel/kernel.h"
#include "util/live/decay.h"
#include "util/live/overwritten.h"
#include "util/session/pass.h"
#include "util/session/rebuilt.h"

/* By then, a session has met most of what runs. It may grow by half of that, or by this much. */
#define WARM_UP_SECONDS (FEED_SECONDS + 10)
#define LEAST_GROWTH (24 << 20)

struct live *live_create(const struct live_options *options, GError **error)
{
	struct feed *feed = feed_create(options->plan, &options->recorder, error);

	return feed ? g_memdup2(&(struct live){ *options, .feed = feed }, sizeof(struct live))
		    : NULL;
}

void live_forget(struct live *live)
{
	g_clear_pointer(&live->decay, decay_destroy);
	g_clear_pointer(&live->pass, pass_destroy);
	g_clear_pointer(&live->session, session_destroy);
	live->read_count = live->warm_size = 0;
	live->has_misjudged_event = false;
}

void live_destroy(struct live *live)
{
	if (!live)
		return;
	feed_destroy(live->feed);
	live_forget(live);
	live_pause(live, false);
	g_free(live);
}

void live_pause(struct live *live, bool pauses)
{
	g_clear_pointer(&live->paused, g_byte_array_unref);
	live->paused = pauses ? feed_copy(live->feed) : NULL;
}

static bool open_session(struct live *live, char *path, GError **error)
{
	struct session_options options = live->options.session;

	overwritten_watch();
	options.inputs = (char *[]){ path, NULL };
	struct session *session = live->session = session_open(&options, error);

	if (!session)
		return false;
	session_keep(session, live->options.fields);
	image_set_expect_running(session->images);
	live->opened_at = g_get_monotonic_time();
	live->decay = decay_create(session);
	live->pass = pass_create(session, 0);
	build_check_begin(session->builds, profile_info(session->inputs[0].profile));
	return profile_read(session->inputs[0].profile, &pass_visitor, live->pass, error) &&
	       image_set_check_vmlinux(session->images, error);
}

static bool read_more(struct live *live, const char *path, GError **error)
{
	const struct profile_info *first = profile_info(live->session->inputs[0].profile);
	struct profile *profile = profile_open(path, error);

	if (!profile)
		return false;
	profile_take_cgroups(live->session->inputs[0].profile, profile);
	/* Only its samples tell a memory event, and it may have had none at first. */
	for (u32 i = 0; i < first->event_count; i++)
		live->has_misjudged_event |=
			profile_info(profile)->events[i].kind == EVENT_MEMORY &&
			first->events[i].kind != EVENT_MEMORY;
	bool ok = profile_read(profile, &pass_visitor, live->pass, error);

	profile_destroy(profile);
	return ok;
}

static bool write_news(struct live *live, const struct destination *file, GError **error)
{
	struct recent_gaps ignored = { 0 };
	g_autoptr(GByteArray) records = feed_take(live->feed,
						  (live->paused ? 0 : RECENT_SAMPLES) |
							  (live->session ? 0 : RECENT_BACKDROP),
						  live->paused ? &ignored : &live->gaps);

	return feed_write(live->feed, records, file, error);
}

static bool push_news(struct live *live, GError **error)
{
	struct destination file = { memfd_create("samples", MFD_CLOEXEC), .name = "memory" };

	if (file.fd < 0)
		return error_set(error, "cannot hold the samples: %s", g_strerror(errno));
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file.fd);
	bool ok = write_news(live, &file, error) &&
		  (live->session ? read_more(live, path, error) : open_session(live, path, error));

	close(file.fd);
	return ok;
}

bool live_read(struct live *live, GError **error)
{
	double share = live->zeroes ? 0 : 1 - 1.0 / LIVE_DECAY;

	if (live->session && !live->paused) {
		decay_run(live->decay, share);
		live->gaps =
			(struct recent_gaps){ live->gaps.lost * share, live->gaps.skipped * share };
	}
	if (!push_news(live, error))
		return false;
	/* There is no last flush, at which to refuse a kernel that nothing proves. */
	live->read_count++;
	pass_flush(live->pass, !(live->read_count & (live->read_count - 1)));
	/* Else the largest batch so far, in each thread, would stay resident. */
	malloc_trim(0);
	return true;
}

static size_t resident_size(void)
{
	g_autofree char *sizes = host_read(&local_host, "/proc/self/statm");
	const char *second = sizes ? strchr(sizes, ' ') : NULL;

	return second ? g_ascii_strtoull(second, NULL, 10) * getpagesize() : 0;
}

bool live_has_lost_file(const struct live *live)
{
	return live->session && overwritten_any(live->session->images);
}

bool live_is_worn(struct live *live)
{
	if (live->paused || !live->session)
		return false;
	if (live->has_misjudged_event || live_has_lost_file(live))
		return true;
	size_t size = resident_size();

	if (!live->warm_size ||
	    g_get_monotonic_time() - live->opened_at < WARM_UP_SECONDS * G_USEC_PER_SEC)
		live->warm_size = size;
	return size > live->warm_size + MAX(live->warm_size / 2, LEAST_GROWTH);
}

static char *unused_name(void)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *stem = g_date_time_format(now, "perf.data.%Y%m%d-%H%M%S");
	char *name = g_strdup(stem);

	for (int number = 2; g_file_test(name, G_FILE_TEST_EXISTS); number++) {
		g_free(name);
		name = g_strdup_printf("%s-%d", stem, number);
	}
	return name;
}

char *live_save(struct live *live, GError **error)
{
	g_autofree char *path = g_strdup(live->options.save_path) ?: unused_name();
	g_autoptr(GByteArray) records =
		live->paused ? g_byte_array_ref(live->paused) : feed_copy(live->feed);
	struct destination file;
	bool ok = destination_open(&file, path, error) &&
		  feed_write(live->feed, records, &file, error) &&
		  destination_publish(&file, error);

	destination_close(&file);
	return ok ? g_steal_pointer(&path) : NULL;
}

char *live_describe_gaps(const struct live *live)
{
	if (live->gaps.lost)
		return g_strdup_printf("%" PRIu64 " samples or other records were lost; "
				       "lower -F, or raise -m",
				       live->gaps.lost);
	if (live->gaps.skipped)
		return g_strdup_printf("%" PRIu64 " samples came faster than they were read, and "
				       "are left out; lower -F or -d",
				       live->gaps.skipped);
	return NULL;
}
