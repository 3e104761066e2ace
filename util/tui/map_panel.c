// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/map_panel.h"

#include "util/report/line_map.h"

#define LABEL_WIDTH 7
#define RULER_STEP 8
/* A byte from this share on has the top level; each level below has half of the one above. */
#define TOP_LEVEL_PERCENT 32

struct map_panel {
	struct terminal *terminal;
	const struct layout *layout;
	u64 offset, size; /* the marked bytes */
};

static int heat_level(double percent)
{
	int level = HEAT_LEVELS - 1;

	while (level && percent * (1 << (HEAT_LEVELS - 1 - level)) < TOP_LEVEL_PERCENT)
		level--;
	return level;
}

static void draw_byte(const struct map_panel *map, int y, u64 offset, const struct byte_heat *byte)
{
	static const char *const bars[HEAT_LEVELS] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const digits[HEAT_LEVELS] = { "1", "2", "3", "4", "5", "6", "7", "8" };
	bool has_unicode = terminal_has_unicode(map->terminal);
	unsigned int look = STYLE_DIM;
	const char *glyph;

	if (!byte->node)
		return;
	if (byte->percent > 0) {
		glyph = (has_unicode ? bars : digits)[heat_level(byte->percent)];
		look = LOOK_HEAT + heat_level(byte->percent);
	} else if (layout_node_is_hole(byte->node)) {
		glyph = "x";
		look = STYLE_NOTICE;
	} else {
		glyph = offset == byte->node->offset ? ":" : ".";
	}
	terminal_put(map->terminal, y, LABEL_WIDTH + (int)(offset % CACHE_LINE_SIZE),
		     offset - map->offset < map->size ? look | LOOK_MARKED : look, glyph, -1);
}

static void draw_line(const struct map_panel *map, int y, u64 line)
{
	u64 start = line * CACHE_LINE_SIZE;
	bool is_marked = map->size && start < map->offset + map->size &&
			 map->offset < start + CACHE_LINE_SIZE;
	g_autofree char *label =
		g_strdup_printf("%*" PRIu64 "%c", LABEL_WIDTH - 1, line, is_marked ? '>' : ' ');
	struct line_heat heat;

	line_map_read(map->layout, line, &heat);
	terminal_put(map->terminal, y, 0, is_marked ? STYLE_HEADING : STYLE_DIM, label, -1);
	for (int i = 0; i < CACHE_LINE_SIZE; i++)
		draw_byte(map, y, start + i, &heat.bytes[i]);
	g_autofree char *share = g_strdup_printf("%7s", PERCENT_TEXT(heat.percent));

	terminal_put(map->terminal, y, LABEL_WIDTH + CACHE_LINE_SIZE,
		     cell_percent(heat.percent).style, share, -1);
}

/* The marked bytes of the first line show here too, for a terminal without attributes. */
static void draw_ruler(const struct map_panel *map, int y, u64 count)
{
	u64 first = map->offset % CACHE_LINE_SIZE;
	g_autofree char *total = g_strdup_printf(" of %" PRIu64, count);

	terminal_put(map->terminal, y, LABEL_WIDTH - (int)strlen("line "), STYLE_DIM, "line", -1);
	for (u64 i = 0; i < CACHE_LINE_SIZE; i += RULER_STEP) {
		g_autofree char *number = g_strdup_printf("%" PRIu64, i);

		if (!map->size || i + strlen(number) <= first || i >= first + map->size)
			terminal_put(map->terminal, y, LABEL_WIDTH + (int)i, STYLE_DIM, number, -1);
	}
	for (u64 i = first; i < MIN(first + map->size, CACHE_LINE_SIZE); i++)
		terminal_put(map->terminal, y, LABEL_WIDTH + (int)i, STYLE_HEADING, "v", -1);
	if (count)
		terminal_put(map->terminal, y, LABEL_WIDTH + CACHE_LINE_SIZE, STYLE_DIM, total, -1);
}

int map_panel_draw(struct terminal *terminal, int y, int room, const struct layout *layout,
		   u64 offset, u64 size)
{
	struct map_panel map = { terminal, layout, offset, size };
	u64 count = line_map_count(layout), line = offset / CACHE_LINE_SIZE;

	if (room < 2 || !count)
		return 0;
	u64 shown = MIN(count, (u64)room - 1);
	u64 first = MIN(line - MIN(line, shown / 2), count - shown);

	draw_ruler(&map, y, shown < count ? count : 0);
	for (u64 i = 0; i < shown; i++)
		draw_line(&map, y + 1 + (int)i, first + i);
	return 1 + (int)shown;
}
