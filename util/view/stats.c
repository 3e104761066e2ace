// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/stats.h"

#include "util/session/metric.h"

enum {
	STAT_KIND,
	STAT_NAME,
	STAT_COUNT
};

static void add_stat(struct table *table, const char *kind, const char *name, u64 count)
{
	struct row *row = table_add_row(table, NULL);

	row->cells[STAT_KIND] = cell_text(table, STYLE_PLAIN, kind);
	row->cells[STAT_NAME] = cell_text(table, STYLE_PLAIN, name);
	row->cells[STAT_COUNT] = cell_integer(CELL_NUMBER, count);
}

static void add_records(struct table *table, GPtrArray *profiles)
{
	u64 records[PROFILE_RECORD_TYPES] = { 0 }, total = 0;

	for (guint i = 0; i < profiles->len; i++) {
		const struct profile_counts *counts = &profile_info(profiles->pdata[i])->counts;

		total += counts->total_records;
		for (u32 type = 0; type < PROFILE_RECORD_TYPES; type++)
			records[type] += counts->records[type];
	}
	add_stat(table, "record", "TOTAL", total);
	for (u32 type = 0; type < PROFILE_RECORD_TYPES; type++) {
		g_autofree char *number = g_strdup_printf("TYPE_%u", type);

		if (records[type] || type == PERF_RECORD_SAMPLE)
			add_stat(table, "record", profile_record_name(type) ?: number,
				 records[type]);
	}
}

static void add_events(struct table *table, GPtrArray *profiles)
{
	struct metrics metrics;

	metrics_init(&metrics);
	for (guint i = 0; i < profiles->len; i++) {
		const struct profile_info *info = profile_info(profiles->pdata[i]);
		g_autofree u32 *indexes = metrics_add_events(&metrics, info);

		for (u32 j = 0; j < info->event_count; j++)
			metrics_event(&metrics, indexes[j])->total.samples +=
				info->events[j].sample_count;
	}
	for (u32 i = 0; i < metrics.events->len; i++) {
		const struct sampled_event *event = metrics_event(&metrics, i);

		if (event->total.samples)
			add_stat(table, "event", event->name, event->total.samples);
	}
	metrics_deinit(&metrics);
}

/* Scripts written for perf look for "SAMPLE events: N". */
static void write_text(FILE *out, const struct table *table)
{
	fputs("Aggregated stats:\n", out);
	for (guint i = 0; i < table->rows->len; i++) {
		const struct cell *cells = ((struct row *)table->rows->pdata[i])->cells;

		if (g_str_equal(cells[STAT_KIND].text, "record"))
			fprintf(out, "%20s events: %" PRIu64 "\n", cells[STAT_NAME].text,
				cells[STAT_COUNT].number);
		else
			fprintf(out, "%s samples: %" PRIu64 "\n", cells[STAT_NAME].text,
				cells[STAT_COUNT].number);
	}
}

void output_stats(FILE *out, enum format format, GPtrArray *profiles)
{
	g_autoptr(table_t) table = table_create();

	table_add_column(table, "kind", 0);
	table_add_column(table, "name", 0);
	table_add_column(table, "count", COLUMN_RIGHT);
	add_records(table, profiles);
	add_events(table, profiles);
	if (format == FORMAT_TEXT)
		write_text(out, table);
	else
		output_table(out, format, table);
}
