// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/watch_turns.h"

#include <string.h>

#include "util/base/cursor.h"

#define UNFINISHED UINT64_MAX

/* A turn's entry is written when it is over, so its hits come first. */
struct early_hit {
	struct watch_tag tag;
	u32 cpu;
	u64 time;
};

struct reading {
	const struct profile_info *info;
	struct watch_turns *log;
	GArray *hits;
};

static bool take(struct cursor *cursor, void *entry, size_t size)
{
	const void *bytes = cursor_take(cursor, size);

	if (!cursor->overrun)
		memcpy(entry, bytes, size);
	return !cursor->overrun;
}

static char *take_text(struct cursor *cursor)
{
	char *text = g_strndup((const char *)cursor->at, cursor_left(cursor));

	cursor_take(cursor, MIN(strlen(text) + 1, cursor_left(cursor)));
	return text;
}

static void read_subject(struct watch_turns *log, struct cursor cursor)
{
	struct logged_subject subject;

	if (!take(&cursor, &subject.entry, sizeof(subject.entry)) ||
	    subject.entry.id != log->subjects->len)
		return;
	subject.name = take_text(&cursor);
	subject.path = take_text(&cursor);
	g_array_append_val(log->subjects, subject);
}

static void read_instance(struct watch_turns *log, struct cursor cursor)
{
	struct watch_instance_entry entry;

	if (take(&cursor, &entry, sizeof(entry)) && entry.id == log->instances->len &&
	    entry.subject < log->subjects->len)
		g_array_append_val(log->instances,
				   ((struct logged_instance){ entry.subject, entry.count,
							      entry.clock, UNFINISHED }));
}

static void read_end(struct watch_turns *log, struct cursor cursor)
{
	struct watch_end_entry entry;

	if (take(&cursor, &entry, sizeof(entry)) && entry.instance < log->instances->len)
		g_array_index(log->instances, struct logged_instance, entry.instance).end =
			entry.clock;
}

static void read_turn(struct watch_turns *log, struct cursor cursor)
{
	struct watch_turn_entry entry;
	struct watch_exposure exposure;

	if (!take(&cursor, &entry, sizeof(entry)) || entry.id != log->turns->len ||
	    entry.aim_count > WATCH_MAX_AIMS)
		return;
	struct logged_turn turn = { entry.clock, MAX(entry.hit_cost, 1), entry.aim_count,
				    .first_part = log->parts->len };

	for (u32 i = 0; i < turn.aim_count; i++) {
		if (!take(&cursor, &turn.aims[i], sizeof(*turn.aims)) ||
		    turn.aims[i].instance >= log->instances->len)
			return;
	}
	for (; turn.part_count < entry.exposure_count && take(&cursor, &exposure, sizeof(exposure));
	     turn.part_count++)
		g_array_append_val(log->parts,
				   ((struct turn_part){ exposure.cpu, exposure.nanoseconds }));
	g_array_append_val(log->turns, turn);
}

static void on_sample(void *context, const struct profile_sample *sample)
{
	static void (*const readers[])(struct watch_turns *, struct cursor) = {
		[WATCH_ENTRY_SUBJECT] = read_subject,
		[WATCH_ENTRY_INSTANCE] = read_instance,
		[WATCH_ENTRY_END] = read_end,
		[WATCH_ENTRY_TURN] = read_turn,
	};
	struct reading *reading = context;
	const struct profile_event *event = &reading->info->events[sample->event];
	struct early_hit hit = { .cpu = sample->cpu, .time = sample->time };
	u32 kind;

	if (sample->raw_size < sizeof(hit.tag))
		return;
	memcpy(&kind, sample->raw, sizeof(kind));
	memcpy(&hit.tag, sample->raw, sizeof(hit.tag));
	if (event_has_watch_tags(event))
		g_array_append_val(reading->hits, hit);
	else if (event_has_watch_log(event) && kind && kind < G_N_ELEMENTS(readers))
		readers[kind](reading->log, cursor_over(sample->raw, sample->raw_size));
}

static bool find_part(const struct watch_turns *log, struct watch_tag tag, u32 cpu, u32 *index)
{
	if (tag.turn >= log->turns->len || tag.aim >= watch_turn_at(log, tag.turn)->aim_count)
		return false;
	const struct logged_turn *turn = watch_turn_at(log, tag.turn);

	for (*index = turn->first_part; *index < turn->first_part + turn->part_count; ++*index) {
		if (watch_part_at(log, *index)->cpu == cpu)
			return true;
	}
	return false;
}

bool watch_turns_place(const struct watch_turns *log, const struct profile_sample *hit,
		       struct watch_tag *tag, u32 *part)
{
	if (hit->raw_size < sizeof(*tag))
		return false;
	memcpy(tag, hit->raw, sizeof(*tag));
	return find_part(log, *tag, hit->cpu, part);
}

static void count_hit(struct watch_turns *log, const struct early_hit *hit)
{
	u32 index;

	if (!find_part(log, hit->tag, hit->cpu, &index))
		return;
	struct turn_part *part = watch_part_at(log, index);

	part->hits[hit->tag.aim]++;
	part->traps += !part->traps || (double)(hit->time - part->last_time) >
					       watch_turn_at(log, hit->tag.turn)->hit_cost / 3;
	part->last_time = hit->time;
}

static void subject_clear(void *data)
{
	struct logged_subject *subject = data;

	g_free(subject->name);
	g_free(subject->path);
}

struct watch_turns *watch_turns_read(struct profile *profile)
{
	const struct profile_info *info = profile_info(profile);
	bool has_log = false;

	for (u32 i = 0; i < info->event_count; i++)
		has_log |= event_has_watch_log(&info->events[i]);
	if (!has_log)
		return NULL;
	struct watch_turns *log = g_new(struct watch_turns, 1);
	g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(struct early_hit));

	*log = (struct watch_turns){
		g_array_new(FALSE, FALSE, sizeof(struct logged_subject)),
		g_array_new(FALSE, FALSE, sizeof(struct logged_instance)),
		g_array_new(FALSE, FALSE, sizeof(struct logged_turn)),
		g_array_new(FALSE, FALSE, sizeof(struct turn_part)),
	};
	g_array_set_clear_func(log->subjects, subject_clear);
	/* If this fails, so does the pass that follows, which says why. */
	profile_read(profile, &(struct profile_visitor){ .sample = on_sample },
		     &(struct reading){ info, log, hits }, NULL);
	for (guint i = 0; i < hits->len; i++)
		count_hit(log, &g_array_index(hits, struct early_hit, i));
	/* A recorder that is killed ends no instance. */
	for (guint i = 0; log->turns->len && i < log->instances->len; i++) {
		struct logged_instance *instance =
			&g_array_index(log->instances, struct logged_instance, i);

		if (instance->end == UNFINISHED)
			instance->end = watch_turn_at(log, log->turns->len - 1)->clock;
	}
	return log;
}

void watch_turns_destroy(struct watch_turns *log)
{
	if (!log)
		return;
	g_array_unref(log->subjects);
	g_array_unref(log->instances);
	g_array_unref(log->turns);
	g_array_unref(log->parts);
	g_free(log);
}
