// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/unwind_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <unistd.h>

#include "util/base/sorted.h"
#include "util/image/bundled.h"
#include "util/image/go_runtime.h"
#include "util/image/internal.h"

#define LONGEST_INSTRUCTION 15
#define LONGEST_STUB 32
#define ENTRY_CODE_SIZE 128

struct code_range {
	u64 start, size, offset;
};

struct unwind_table {
	const struct arch *arch;
	struct elf_file *file; /* or NULL, and then the bytes come from @fd */
	int fd;
	Elf *elf;
	struct decoder *decoder;
	GArray *code, *stubs; /* struct code_range */
	GArray *go_assembly;  /* NULL for other languages */
	Dwarf_CFI *eh_frame;
	Elf_Data *index; /* .eh_frame_hdr, or NULL */
	u64 index_address, entry;
	bool has_unread_debug_frame;
	Dwarf *dwarf;
	GHashTable *rules[2]; /* by address, for stops and for returns */
};

static void rule_destroy(void *pointer)
{
	struct unwind_rule *rule = pointer;

	g_free(rule->cfa.ops);
	g_free(rule->return_address.ops);
	for (u8 i = 0; i < rule->saved_count; i++)
		g_free(rule->saved[i].ops);
	g_free(rule);
}

static void read_segments(struct unwind_table *table)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(table->elf, i, &segment); i++) {
		struct code_range range = { segment.p_vaddr, segment.p_filesz, segment.p_offset };

		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			g_array_append_val(table->code, range);
	}
}

static void read_sections(struct unwind_table *table)
{
	static const char *const stubs[] = { ".plt", ".plt.sec", ".plt.got", ".iplt", NULL };
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(table->elf, &names))
		return;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(table->elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(table->elf, names, header.sh_name) ?: "";
		u64 head = g_str_equal(name, ".plt") ? table->arch->unwinding->plt_head_size : 0;
		struct code_range range = { header.sh_addr + head, header.sh_size - head };

		if (g_strv_contains(stubs, name) && header.sh_size > head)
			g_array_append_val(table->stubs, range);
		if (g_str_equal(name, ".eh_frame_hdr") && header.sh_type != SHT_NOBITS) {
			table->index = elf_rawdata(section, NULL);
			table->index_address = header.sh_addr;
		}
		if (g_str_equal(name, ".go.buildinfo") && !table->go_assembly)
			table->go_assembly = go_runtime_assembly(table->elf);
		table->has_unread_debug_frame |=
			g_str_equal(name, ".debug_frame") || g_str_equal(name, ".zdebug_frame");
	}
}

static struct unwind_table *table_create(Elf *elf, const struct arch *arch)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_machine != arch->elf_machine ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return NULL;
	struct unwind_table *table = g_new(struct unwind_table, 1);

	*table = (struct unwind_table){
		.arch = arch,
		.elf = elf,
		.entry = header.e_entry,
		.decoder = arch->decoder_create(),
		.code = array_of(struct code_range),
		.stubs = array_of(struct code_range),
		.eh_frame = dwarf_getcfi_elf(elf),
	};
	for (size_t i = 0; i < G_N_ELEMENTS(table->rules); i++)
		table->rules[i] = g_hash_table_new_full(NULL, NULL, NULL, rule_destroy);
	read_segments(table);
	read_sections(table);
	return table;
}

struct unwind_table *unwind_table_of_fd(int fd, const struct arch *arch)
{
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	struct unwind_table *table = table_create(elf, arch);

	if (table)
		table->fd = fd;
	else
		elf_end(elf);
	return table;
}

struct unwind_table *unwind_table_of_file(struct elf_file *file, const struct arch *arch)
{
	struct unwind_table *table = file ? table_create(file->elf, arch) : NULL;

	if (table)
		table->file = file;
	else
		elf_file_close(file);
	return table;
}

/* libdw writes to a file as it reads, so the table cannot share the one that threads are using. */
static struct elf_file *open_twin(const struct elf_file *file)
{
	if (file->bundled)
		return bundled_elf_open(file->bundled, NULL);
	g_autoptr(elf_file_t) twin = file->opened.st_nlink ? elf_file_open(file->path, NULL) : NULL;

	/* By now the path may lead to another build, or through a process that has ended. */
	if (twin && twin->opened.st_dev == file->opened.st_dev &&
	    twin->opened.st_ino == file->opened.st_ino)
		return g_steal_pointer(&twin);
	return elf_file_from_memory(file->path, g_memdup2(file->bytes, file->size), file->size,
				    NULL);
}

struct unwind_table *unwind_table_of_image(struct image *image, const struct arch *arch)
{
	if (!image_file(image) || image->is_refused)
		return NULL;
	return unwind_table_of_file(open_twin(image->binary), arch);
}

void unwind_table_destroy(struct unwind_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(table->rules); i++)
		g_hash_table_unref(table->rules[i]);
	dwarf_end(table->dwarf);
	dwarf_cfi_end(table->eh_frame);
	g_clear_pointer(&table->go_assembly, g_array_unref);
	g_array_unref(table->stubs);
	g_array_unref(table->code);
	table->arch->decoder_destroy(table->decoder);
	if (table->file)
		elf_file_close(table->file);
	else
		elf_end(table->elf);
	g_free(table);
}

bool unwind_table_address(const struct unwind_table *table, u64 offset, u64 *address)
{
	for (guint i = 0; i < table->code->len; i++) {
		const struct code_range *range = &g_array_index(table->code, struct code_range, i);

		if (offset - range->offset < range->size) {
			*address = range->start + (offset - range->offset);
			return true;
		}
	}
	return false;
}

static const struct code_range *range_at(const GArray *ranges, u64 address)
{
	for (guint i = 0; i < ranges->len; i++) {
		const struct code_range *range = &g_array_index(ranges, struct code_range, i);

		if (address - range->start < range->size)
			return range;
	}
	return NULL;
}

/* Returns how many bytes there were. */
static size_t read_code(const struct unwind_table *table, u64 address, u8 *bytes, size_t size)
{
	const struct code_range *range = range_at(table->code, address);

	if (!range)
		return 0;
	u64 offset = range->offset + (address - range->start);

	if (!table->file) {
		ssize_t count = pread(table->fd, bytes, size, offset);

		return MAX(count, 0);
	}
	if (offset >= table->file->size)
		return 0;
	size = MIN(size, table->file->size - offset);
	memcpy(bytes, table->file->bytes + offset, size);
	return size;
}

u8 unwind_table_call_length(struct unwind_table *table, u64 address)
{
	u8 code[LONGEST_INSTRUCTION];
	size_t size = read_code(table, address, code, sizeof(code));
	struct insn insn;

	if (!size)
		return 0;
	table->arch->lower(table->decoder, code, size, address, &insn);
	return insn.control == CONTROL_CALL ? insn.length : 0;
}

static void find_call_before(struct unwind_table *table, u64 address, struct unwind_rule *rule)
{
	const struct unwinding *unwinding = table->arch->unwinding;
	u8 code[LONGEST_INSTRUCTION], longest = unwinding->longest_call;

	if (read_code(table, address - longest, code, longest) != longest)
		return;
	for (u8 length = unwinding->shortest_call; length <= longest && !rule->callee; length++) {
		struct insn insn;

		table->arch->lower(table->decoder, code + longest - length, length,
				   address - length, &insn);
		if (insn.control == CONTROL_CALL && insn.length == length) {
			rule->follows_call = true;
			rule->callee = insn.target;
		}
	}
}

u64 unwind_table_function(struct unwind_table *table, u64 address)
{
	/* The version, and the encodings that every linker uses for the three fields. */
	static const u8 usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				    DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const size_t entry_size = 2 * sizeof(s32);

	if (!table->index)
		return 0;
	struct cursor index = cursor_over(table->index->d_buf, table->index->d_size);
	const u8 *head = cursor_take(&index, sizeof(usual) + sizeof(s32));
	size_t low = 0, high = cursor_u32(&index);
	u64 found = 0;

	if (index.overrun || memcmp(head, usual, sizeof(usual)) != 0 ||
	    high > cursor_left(&index) / entry_size)
		return 0;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct cursor entry = cursor_over(index.at + middle * entry_size, entry_size);
		u64 start = table->index_address + cursor_sint(&entry, sizeof(s32));

		if (start > address) {
			high = middle;
		} else {
			found = start;
			low = middle + 1;
		}
	}
	return found;
}

/* The caller frees it. Opening .debug_frame reads all of the DWARF, so that comes last. */
static Dwarf_Frame *frame_at(struct unwind_table *table, u64 address)
{
	Dwarf_Frame *frame;

	if (table->eh_frame && !dwarf_cfi_addrframe(table->eh_frame, address, &frame))
		return frame;
	if (table->has_unread_debug_frame)
		table->dwarf = dwarf_begin_elf(table->elf, DWARF_C_READ, NULL);
	table->has_unread_debug_frame = false;
	if (table->dwarf && !dwarf_cfi_addrframe(dwarf_getcfi(table->dwarf), address, &frame))
		return frame;
	return NULL;
}

static struct unwind_place expression_place(const Dwarf_Op *ops, size_t count, bool is_value)
{
	if (count > UINT8_MAX)
		return (struct unwind_place){};
	struct unwind_place place = {
		.kind = is_value ? UNWIND_COMPUTED : UNWIND_EXPRESSION,
		.op_count = count,
		.ops = g_new(struct unwind_op, count),
	};

	for (size_t i = 0; i < count; i++)
		place.ops[i] = (struct unwind_op){ ops[i].atom, ops[i].number, ops[i].number2 };
	return place;
}

static struct unwind_place register_place(u64 reg, s64 offset)
{
	if (reg >= REG_VECTOR || offset != (s32)offset)
		return (struct unwind_place){};
	return (struct unwind_place){ .kind = UNWIND_IN_REG, .reg = reg, .offset = offset };
}

static struct unwind_place cfa_place(Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return (struct unwind_place){};
	if (count == 1 && ops[0].atom == DW_OP_bregx)
		return register_place(ops[0].number, ops[0].number2);
	return expression_place(ops, count, true);
}

enum register_state {
	REGISTER_SAVED,
	REGISTER_UNCHANGED,
	REGISTER_UNDEFINED,
};

static enum register_state find_register(Dwarf_Frame *frame, int reg, struct unwind_place *place)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	*place = (struct unwind_place){};
	if (dwarf_frame_register(frame, reg, room, &ops, &count))
		return REGISTER_SAVED;
	if (!count)
		return ops ? REGISTER_UNDEFINED : REGISTER_UNCHANGED;
	bool is_value = ops[count - 1].atom == DW_OP_stack_value;
	s64 offset = count == 2 ? ops[1].number : 0;

	if (count == 1 && ops[0].atom == DW_OP_regx)
		*place = register_place(ops[0].number, 0);
	else if (ops[0].atom == DW_OP_call_frame_cfa && offset == (s32)offset &&
		 (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst)))
		*place = (struct unwind_place){ .kind = UNWIND_IN_FRAME, .offset = offset };
	else
		*place = expression_place(ops, count - is_value, is_value);
	return REGISTER_SAVED;
}

/* Whether the instructions before the row of @frame have given stack back. */
static bool is_in_epilogue(struct unwind_table *table, Dwarf_Frame *frame,
			   const struct unwind_place *cfa)
{
	Dwarf_Addr start;

	if (cfa->kind != UNWIND_IN_REG || cfa->reg != table->arch->stack_pointer ||
	    dwarf_frame_info(frame, &start, NULL, NULL) < 0)
		return false;
	Dwarf_Frame *earlier = frame_at(table, start - 1);

	if (!earlier)
		return false;
	struct unwind_place before = cfa_place(earlier);

	free(earlier);
	g_free(before.ops);
	return before.kind != UNWIND_IN_REG || before.reg != cfa->reg ||
	       before.offset > cfa->offset;
}

/*
 * A register that must be preserved and is "undefined" counts as unchanged, since that is libdw
 * 0.188's default for %rbx.
 */
static void add_saved_registers(struct unwind_table *table, Dwarf_Frame *frame,
				struct unwind_rule *rule)
{
	const struct arch *arch = table->arch;

	for (int reg = 0; reg < REG_VECTOR; reg++) {
		struct unwind_place *place = &rule->saved[rule->saved_count];

		if (reg == arch->stack_pointer || arch->perf_reg(reg) < 0 ||
		    !(rule->is_signal_frame || arch->unwinding->kept_regs & BIT(reg)) ||
		    find_register(frame, reg, place) != REGISTER_SAVED)
			continue;
		/* On x86, compilers go on naming the slot of a register that has been popped. */
		if (place->kind == UNWIND_IN_FRAME && (s64)rule->cfa.offset + place->offset < 0 &&
		    is_in_epilogue(table, frame, &rule->cfa))
			continue;
		place->restores = reg;
		rule->saved_count++;
	}
}

static void read_frame(struct unwind_table *table, Dwarf_Frame *frame, struct unwind_rule *rule)
{
	int column = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);

	if (column < 0)
		return;
	enum register_state state = find_register(frame, column, &rule->return_address);

	if (state == REGISTER_UNCHANGED && column == table->arch->unwinding->link_reg)
		rule->return_address = register_place(column, 0);
	rule->is_outermost = state == REGISTER_UNDEFINED;
	/*
	 * Only an expression can reach the interrupted address in the signal's context. The arm64
	 * vdso of older kernels names a frame record, which would skip the interrupted function.
	 */
	if (rule->is_signal_frame && rule->return_address.kind != UNWIND_EXPRESSION)
		return;
	rule->cfa = cfa_place(frame);
	add_saved_registers(table, frame, rule);
}

/* Only GNU ld on x86 describes its PLT. Until a stub has jumped, it has touched no stack. */
static bool is_in_stub(const struct unwind_table *table, u64 address)
{
	const struct arch *arch = table->arch;
	const struct code_range *stubs = range_at(table->stubs, address);

	for (u64 back = 0; stubs && back <= MIN(arch->unwinding->stub_tail, address - stubs->start);
	     back += arch->linking->stub_alignment) {
		u8 bytes[LONGEST_STUB];
		struct cursor code =
			cursor_over(bytes, read_code(table, address - back, bytes, sizeof(bytes)));

		if (arch->linking->stub_slot(&code, address - back))
			return true;
	}
	return false;
}

static bool is_go_assembly(const struct unwind_table *table, u64 address)
{
	const struct symbol *symbol =
		table->go_assembly ? last_up_to(table->go_assembly, struct symbol, address, address)
				   : NULL;

	return symbol && address - symbol->address < symbol->size;
}

static void describe_entry(const struct arch *arch, struct unwind_rule *rule)
{
	rule->cfa = register_place(arch->stack_pointer, arch->entry_stack_bytes);
	if (arch->unwinding->link_reg != REG_NONE)
		rule->return_address = register_place(arch->unwinding->link_reg, 0);
	else
		rule->return_address = (struct unwind_place){ .kind = UNWIND_IN_FRAME,
							      .offset = -arch->entry_stack_bytes };
}

static size_t rule_size(size_t saved_count)
{
	return sizeof(struct unwind_rule) + saved_count * sizeof(struct unwind_place);
}

static struct unwind_rule *make_rule(struct unwind_table *table, u64 address, bool is_return)
{
	g_autofree struct unwind_rule *rule = g_malloc0(rule_size(REG_VECTOR));
	bool is_stub = !is_return && is_in_stub(table, address);
	/* A call that never returns may be the last instruction of its function. */
	Dwarf_Frame *frame = is_stub ? NULL : frame_at(table, address - is_return);

	if (is_stub)
		describe_entry(table->arch, rule);
	if (frame)
		read_frame(table, frame, rule);
	/* On x86 the dynamic loader's entry, which calls the constructors, has no FDE to say this.
	 */
	else if (is_return && table->entry && address - table->entry < ENTRY_CODE_SIZE)
		rule->is_outermost = true;
	rule->is_outermost |= is_go_assembly(table, address - is_return);
	free(frame);
	if (is_return)
		find_call_before(table, address, rule);
	return g_memdup2(rule, rule_size(rule->saved_count));
}

const struct unwind_rule *unwind_table_rule(struct unwind_table *table, u64 address, bool is_return)
{
	GHashTable *rules = table->rules[is_return];
	struct unwind_rule *rule = g_hash_table_lookup(rules, GSIZE_TO_POINTER(address));

	if (!rule) {
		rule = make_rule(table, address, is_return);
		g_hash_table_insert(rules, GSIZE_TO_POINTER(address), rule);
	}
	return rule;
}
