// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/definition.h"

#include "util/base/text.h"

/* What type_declare() writes for a type without a name. */
#define NO_NAME "{...}"
#define COMMENT_COLUMN 40
#define TAB_WIDTH 8
/* Pointers can lead from one type without a name to another without end. */
#define MAX_NESTED_BODIES 4096

struct writer {
	GString *text;
	int bodies_left;
	bool is_exact;
};

static void write_members(struct writer *writer, const struct arrangement *arrangement,
			  char *const *comments, int depth);

char *member_label(const struct member *member)
{
	struct type *record = type_element(member->type);
	const struct member *inner = member;
	size_t count = 1;

	if (member->name || member->is_base || !type_is_record(record))
		return g_strdup(member->name ?: type_name(member->type));
	while (!inner->name && count && type_is_record(type_element(inner->type))) {
		const struct member *members = type_members(type_element(inner->type), &count);

		inner = count ? members : inner;
	}
	return g_strdup_printf("(%s of %s)", record->kind == TYPE_UNION ? "union" : "struct",
			       inner->name ?: "nothing");
}

static void append_printable(GString *text, const char *untrusted)
{
	g_autofree char *printable = text_printable(untrusted);

	g_string_append(text, printable);
}

static void indent(GString *text, int depth)
{
	while (depth--)
		g_string_append_c(text, '\t');
}

static void append_alignment(GString *text, u32 alignment)
{
	if (alignment)
		g_string_append_printf(text, " __attribute__((aligned(%u)))", alignment);
}

static void write_body(struct writer *writer, const struct arrangement *arrangement,
		       char *const *comments, int depth)
{
	const struct layout_rules *rules = arrangement->rules;
	u32 implied = rules->member_alignment;

	for (u32 i = 0; i < rules->chunk_count; i++)
		implied = MAX(implied, arrangement->requested[i]);
	g_string_append(writer->text, "{\n");
	write_members(writer, arrangement, comments, depth + 1);
	indent(writer->text, depth);
	g_string_append(writer->text, rules->pack == 1 ? "} __attribute__((packed))" : "}");
	append_alignment(writer->text,
			 arrangement->alignment > implied ? arrangement->alignment : 0);
}

/* The type that a declaration starts with. */
static struct type *specifier_of(struct type *type)
{
	for (int i = 0; i < TYPE_MAX_DEPTH; i++) {
		if (type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY &&
		    type->kind != TYPE_FUNCTION && type->kind != TYPE_QUALIFIED)
			break;
		type = type_target(type);
	}
	return type;
}

static void write_enumerators(GString *text, struct type *type)
{
	g_autoptr(GArray) enumerators = type_enumerators(type);
	s64 next = 0;

	g_string_append(text, "{ ");
	for (guint i = 0; i < enumerators->len; i++) {
		struct enumerator enumerator = g_array_index(enumerators, struct enumerator, i);

		append_printable(g_string_append(text, i ? ", " : ""), enumerator.name);
		if (enumerator.value != next)
			g_string_append_printf(text, " = %" PRId64, enumerator.value);
		next = (s64)((u64)enumerator.value + 1);
	}
	g_string_append(text, type->size < sizeof(int) ? " } __attribute__((packed))" : " }");
}

/* Replace the first @old, if there is one. */
static void respell(GString *text, const char *old, const char *new)
{
	g_string_replace(text, old, new, 1);
}

static void write_declaration(struct writer *writer, const struct member *member, bool is_last,
			      int depth)
{
	g_autofree char *plain = type_declare(member->type, member->name);
	g_autoptr(GString) declaration = g_string_new(NULL);
	struct type *specifier = specifier_of(member->type);

	/* Some compilers leave the width out of the name. */
	if (type_is_bit_int(specifier) && !strchr(specifier->name, '('))
		writer->is_exact = false;
	append_printable(declaration, plain);
	if (specifier->is_complex && specifier->kind == TYPE_FLOAT && specifier->name)
		respell(declaration, specifier->name,
			specifier->size == 8	? "_Complex float"
			: specifier->size == 16 ? "_Complex double"
						: "_Complex long double");
	/* Only the last may be flexible; debug info does not tell that from a length of 0. */
	if (!is_last && !member->size && type_strip(member->type)->kind == TYPE_ARRAY)
		respell(declaration, "[]", "[0]");
	const char *body = specifier->name ? NULL : strstr(declaration->str, NO_NAME);

	if (!body || --writer->bodies_left < 0 || depth > TYPE_MAX_DEPTH) {
		g_string_append(writer->text, declaration->str);
		return;
	}
	g_string_append_len(writer->text, declaration->str, body - declaration->str);
	if (type_is_record(specifier)) {
		g_autoptr(layout_rules_t) rules = layout_rules_create(specifier);
		g_autoptr(arrangement_t) arrangement = arrangement_as_declared(rules);

		write_body(writer, arrangement, NULL, depth);
	} else {
		write_enumerators(writer->text, specifier);
	}
	g_string_append(writer->text, body + strlen(NO_NAME));
}

static void end_line(GString *text, const char *comment, int depth)
{
	const char *line = strrchr(text->str, '\n') + 1;
	int column = text_width(line + depth) + depth * TAB_WIDTH;

	if (comment) {
		g_autoptr(GString) safe = g_string_new(NULL);

		append_printable(safe, comment);
		g_string_replace(safe, "*/", "* /", 0);
		g_string_append_printf(text, "%*s/* %s */", MAX(COMMENT_COLUMN - column, 1), "",
				       safe->str);
	}
	g_string_append_c(text, '\n');
}

static void write_gap(GString *text, u64 size, u32 bits, int depth)
{
	static const char *const units[] = {
		[1] = "char", [2] = "short", [4] = "int", [8] = "long"
	};

	indent(text, depth);
	g_string_append_printf(text, "unsigned %s :%u;\n",
			       size < G_N_ELEMENTS(units) && units[size] ? units[size] : "__int128",
			       bits);
}

static void write_members(struct writer *writer, const struct arrangement *arrangement,
			  char *const *comments, int depth)
{
	const struct layout_rules *rules = arrangement->rules;
	bool follows_bits = false;

	for (u32 i = rules->fixed_count; i < arrangement->count; i++) {
		const struct chunk *chunk = &rules->chunks[arrangement->order[i]];
		u32 added = arrangement->requested[arrangement->order[i]];

		/* Writes to bit-fields that touch would race. */
		if (follows_bits && rules->members[chunk->first].bit_size)
			write_gap(writer->text, 1, 0, depth);
		for (u32 j = chunk->first; j < chunk->first + chunk->count; j++, added = 0) {
			const struct member *member = &rules->members[j];
			const struct slot *slot = &rules->slots[j];
			u32 alignment = MAX(added, slot->requested);

			if (slot->gap_unit)
				write_gap(writer->text, slot->gap_unit, 0, depth);
			if (slot->gap_bits)
				write_gap(writer->text, type_size(member->type), slot->gap_bits,
					  depth);
			indent(writer->text, depth);
			/* After a member without a name, the attribute would be its type's. */
			if (alignment && !member->name)
				g_string_append_printf(writer->text, "_Alignas(%u) ", alignment);
			write_declaration(writer, member, depth == 1 && i + 1 == arrangement->count,
					  depth);
			if (member->bit_size)
				g_string_append_printf(writer->text, ":%u", member->bit_size);
			append_alignment(writer->text, member->name ? alignment : 0);
			end_line(g_string_append_c(writer->text, ';'),
				 comments ? comments[j] : NULL, depth);
			follows_bits = member->bit_size;
		}
	}
}

char *definition_of(const struct arrangement *arrangement, char *const *comments)
{
	const struct layout_rules *rules = arrangement->rules;
	struct writer writer = { g_string_new(NULL), MAX_NESTED_BODIES,
				 rules->type->language == LANGUAGE_C };
	struct type *type = rules->type;

	if (rules->pack > 1)
		g_string_append_printf(writer.text, "#pragma pack(push, %u)\n", rules->pack);
	g_string_append(writer.text,
			!type->name && type->typedef_name ? "typedef struct " : "struct ");
	if (type->name) {
		append_printable(writer.text, type->name);
		g_string_append_c(writer.text, ' ');
	}
	write_body(&writer, arrangement, comments, 0);
	if (!type->name && type->typedef_name)
		append_printable(g_string_append_c(writer.text, ' '), type->typedef_name);
	g_string_append(writer.text, rules->pack > 1 ? ";\n#pragma pack(pop)\n" : ";\n");
	return g_string_free(writer.text, !writer.is_exact);
}
