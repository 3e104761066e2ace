// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/line_table.h"

#include "util/base/sorted.h"
#include "util/image/leb128.h"

#define MAX_LENGTH_SIZE 12
#define END_OF_SEQUENCE UINT32_MAX

struct source_file {
	const char *name; /* or NULL */
	u64 folder;
	char *joined; /* the two, once they are asked for */
};

struct line_row {
	u64 key; /* see row_key() */
	u32 file, line;
};

struct line_table {
	GArray *folders, *files; /* struct source_file */
	GArray *rows;		 /* by key; NULL until a line is asked for */

	struct cursor program, operand_counts;
	struct form_sizes sizes;
	u8 instruction_size, line_range, first_special;
	s8 line_base;
};

void line_table_destroy(struct line_table *table)
{
	if (!table)
		return;
	for (guint i = 0; i < table->files->len; i++)
		g_free(g_array_index(table->files, struct source_file, i).joined);
	g_array_unref(table->folders);
	g_array_unref(table->files);
	g_clear_pointer(&table->rows, g_array_unref);
	g_free(table);
}

static const char *unit_folder(struct die_unit *unit)
{
	Dwarf_Die root = { .addr = (void *)unit->root, .cu = unit->cu };
	Dwarf_Attribute attribute;

	/* For a split unit, libdw looks in the skeleton too. */
	return dwarf_formstring(dwarf_attr_integrate(&root, DW_AT_comp_dir, &attribute));
}

/* Before DWARF 5, the first folder and file are implied, and an empty name ends each list. */
static void read_old_lists(struct line_table *table, struct die_unit *unit, struct cursor *header)
{
	struct source_file entry = { unit_folder(unit) };

	do
		g_array_append_val(table->folders, entry);
	while (*(entry.name = cursor_string(header)));
	g_array_append_val(table->files, (struct source_file){ 0 });
	while (*(entry.name = cursor_string(header))) {
		entry.folder = cursor_uleb(header);
		cursor_uleb(header); /* its time and size */
		cursor_uleb(header);
		g_array_append_val(table->files, entry);
	}
}

static const char *read_name(struct line_table *table, struct die_unit *unit, u64 form,
			     struct cursor value)
{
	if (form == DW_FORM_line_strp || form == DW_FORM_strp) {
		u64 offset = cursor_uint(&value, table->sizes.offset);

		value = unit->sections[form == DW_FORM_strp ? SECTION_STR : SECTION_LINE_STR];
		cursor_take(&value, offset);
	} else if (form != DW_FORM_string) {
		return NULL;
	}
	const char *name = cursor_string(&value);

	return value.overrun ? NULL : name;
}

static u64 read_folder_number(u64 form, struct cursor value)
{
	return form == DW_FORM_udata ? cursor_uleb(&value)
				     : cursor_uint(&value, form == DW_FORM_data2 ? 2 : 1);
}

static void read_list(struct line_table *table, struct die_unit *unit, struct cursor *header,
		      GArray *list)
{
	u8 field_count = cursor_u8(header);
	const struct cursor formats = *header;

	for (u32 i = 0; i < 2U * field_count; i++)
		cursor_uleb(header);
	for (u64 count = cursor_uleb(header); count; count--) {
		struct cursor format = formats, start = *header;
		struct source_file entry = { 0 };

		for (u8 i = 0; i < field_count; i++) {
			u64 content = cursor_uleb(&format), form = cursor_uleb(&format);

			if (content == DW_LNCT_path)
				entry.name = read_name(table, unit, form, *header);
			else if (content == DW_LNCT_directory_index)
				entry.folder = read_folder_number(form, *header);
			form_skip(header, form, table->sizes);
		}
		if (header->overrun || header->at == start.at)
			return;
		g_array_append_val(list, entry);
	}
}

/* Step over a length, and end @bytes where it does. */
static void cut_to_length(struct cursor *bytes, u64 length)
{
	*bytes = cursor_over(bytes->at, MIN(length, cursor_left(bytes)));
}

static void read_header(struct line_table *table, struct die_unit *unit, struct cursor header)
{
	dwarf_file_load(unit->reader->file, header.at, MAX_LENGTH_SIZE);
	u64 length = cursor_u32(&header);

	table->sizes = unit->abbreviations->sizes;
	table->sizes.offset = length == UINT32_MAX ? sizeof(u64) : sizeof(u32);
	cut_to_length(&header, length == UINT32_MAX ? cursor_u64(&header) : length);
	dwarf_file_load(unit->reader->file, header.at, cursor_left(&header));
	u16 version = cursor_u16(&header);

	if (version < 2 || version > 5)
		return;
	cursor_take(&header, version == 5 ? 2 : 0); /* the sizes of an address and a segment */
	length = cursor_uint(&header, table->sizes.offset);
	table->program = header;
	cursor_take(&table->program, length);
	cut_to_length(&header, length);
	table->instruction_size = cursor_u8(&header);
	cursor_take(&header, version >= 4 ? 2 : 1); /* what VLIW needs, and is_stmt */
	table->line_base = (s8)cursor_u8(&header);
	table->line_range = cursor_u8(&header);
	table->first_special = cursor_u8(&header);
	table->operand_counts = header;
	cursor_take(&header, (u8)(table->first_special - 1));
	if (version < 5) {
		read_old_lists(table, unit, &header);
	} else {
		read_list(table, unit, &header, table->folders);
		read_list(table, unit, &header, table->files);
	}
}

static struct line_table *table_of(struct die_unit *unit)
{
	struct die root;
	u64 offset;

	if (unit->lines)
		return unit->lines;
	unit->lines = g_new0(struct line_table, 1);
	unit->lines->folders = array_of(struct source_file);
	unit->lines->files = array_of(struct source_file);
	if (die_at(unit, unit->root, &root) &&
	    die_section_offset(&root, DW_AT_stmt_list, &offset)) {
		struct cursor header = unit->sections[SECTION_LINE];

		cursor_take(&header, offset);
		read_header(unit->lines, unit, header);
	}
	return unit->lines;
}

/* A split unit's files may be listed in its own file, a package or the main one. libdw knows. */
static Dwarf_Files *files_of_split_unit(struct die_unit *unit, size_t *count)
{
	Dwarf_Die root = { .addr = (void *)unit->root, .cu = unit->cu };
	Dwarf_Files *files;

	return dwarf_getsrcfiles(&root, &files, count) ? NULL : files;
}

u64 unit_file_count(struct die_unit *unit)
{
	size_t count;

	if (unit->is_split)
		return files_of_split_unit(unit, &count) ? count : 0;
	return table_of(unit)->files->len;
}

const char *unit_file_name(struct die_unit *unit, u64 number)
{
	if (unit->is_split)
		return dwarf_filesrc(files_of_split_unit(unit, NULL), number, NULL, NULL);
	struct line_table *table = table_of(unit);

	if (number >= table->files->len)
		return NULL;
	struct source_file *file = &g_array_index(table->files, struct source_file, number);
	const char *folder =
		file->folder < table->folders->len
			? g_array_index(table->folders, struct source_file, file->folder).name
			: NULL;

	if (!file->name || !folder || g_path_is_absolute(file->name))
		return file->name;
	if (!file->joined)
		file->joined = g_strconcat(folder, "/", file->name, NULL);
	return file->joined;
}

char *unit_file_path(struct die_unit *unit, const char *name)
{
	const char *folder = unit_folder(unit) ?: "";
	/* The folder is there already if the file is directly in it. */
	bool is_whole = g_path_is_absolute(name) ||
			(g_str_has_prefix(name, folder) && name[strlen(folder)] == '/');

	return g_build_filename(is_whole ? "" : folder, name, NULL);
}

/* One sequence may start where another ends, and must then come after that end. */
static u64 row_key(u64 address, bool is_end)
{
	return address << 1 | !is_end;
}

/* The registers of the machine that runs a line program. */
struct line_state {
	u64 address;
	u32 file, line;
	guint first_row; /* of the sequence */
};

static void add_row(GArray *rows, struct line_state *state, bool is_end)
{
	struct line_row row = { row_key(state->address, is_end),
				is_end ? END_OF_SEQUENCE : state->file, state->line };

	/* Of the rows at one address, only the last describes the instruction. */
	if (rows->len > state->first_row &&
	    g_array_index(rows, struct line_row, rows->len - 1).key ==
		    row_key(state->address, false))
		g_array_index(rows, struct line_row, rows->len - 1) = row;
	else
		g_array_append_val(rows, row);
	if (is_end)
		*state = (struct line_state){ 0, 1, 1, rows->len };
}

static void run_extended(struct line_table *table, struct line_state *state)
{
	u64 length = cursor_uleb(&table->program);
	const u8 *bytes = cursor_take(&table->program, length);
	struct cursor operands = cursor_over(bytes, table->program.overrun ? 0 : length);
	u8 opcode = cursor_u8(&operands);

	if (opcode == DW_LNE_end_sequence)
		add_row(table->rows, state, true);
	else if (opcode == DW_LNE_set_address)
		state->address = cursor_uint(&operands, MIN(cursor_left(&operands), sizeof(u64)));
}

static u64 special_advance(const struct line_table *table, u8 opcode)
{
	return (u64)(opcode - table->first_special) / table->line_range * table->instruction_size;
}

static void run_standard(struct line_table *table, struct line_state *state, u8 opcode)
{
	struct cursor *program = &table->program, counts = table->operand_counts;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(table->rows, state, false);
		break;
	case DW_LNS_advance_pc:
		state->address += cursor_uleb(program) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		state->line += cursor_sleb(program);
		break;
	case DW_LNS_set_file:
		state->file = cursor_uleb(program);
		break;
	case DW_LNS_const_add_pc:
		state->address += special_advance(table, UINT8_MAX);
		break;
	case DW_LNS_fixed_advance_pc:
		state->address += cursor_u16(program);
		break;
	default:
		cursor_take(&counts, opcode - 1);
		for (u8 count = cursor_u8(&counts); count; count--)
			cursor_uleb(program);
	}
}

static void run_program(struct line_table *table)
{
	struct line_state state = { 0, 1, 1 };

	table->rows = array_of(struct line_row);
	while (table->line_range && cursor_left(&table->program)) {
		u8 opcode = cursor_u8(&table->program);

		if (!opcode) {
			run_extended(table, &state);
		} else if (opcode < table->first_special) {
			run_standard(table, &state, opcode);
		} else {
			state.address += special_advance(table, opcode);
			state.line += table->line_base +
				      (opcode - table->first_special) % table->line_range;
			add_row(table->rows, &state, false);
		}
	}
	/* A sequence without an end would claim all the code after it. */
	g_array_set_size(table->rows, state.first_row);
	sort_by(table->rows, struct line_row, key);
}

const char *unit_line_at(struct die_unit *unit, u64 address, u32 *line)
{
	unit = unit->skeleton ?: unit;
	struct line_table *table = table_of(unit);

	if (!table->rows)
		run_program(table);
	const struct line_row *row =
		last_up_to(table->rows, struct line_row, key, row_key(address, false));

	if (!row || row->file == END_OF_SEQUENCE)
		return NULL;
	*line = row->line;
	return unit_file_name(unit, row->file);
}
