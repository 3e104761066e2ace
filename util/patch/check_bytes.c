// SPDX-License-Identifier: GPL-2.0-or-later
/* Code that treats an object as bytes or as another type: casts, copies, files and sockets. */
#include <stdlib.h>

#include "util/patch/inspection.h"

#define MAX_LOOK_BACK 500 /* tokens */

/* Parts of the names of functions. */
#define BLIND_TO_BYTES                                                                             \
	"alloc free delete destroy sort search new poison prefetch assert cache release munmap"
#define SETTING "memset zero fill"
#define COPYING "memcpy memmove bcopy mempcpy memcmp bcmp"
#define HASHING "crc hash checksum csum digest"
#define EXPORTING "read write send recv ioctl sockopt _user serial " HASHING
#define TAKING_LENGTH "mem bzero bcopy bcmp"
/* Whole names. */
#define NUMBER_TYPES                                                                               \
	"size_t uint8_t uint16_t uint32_t uint64_t int8_t int16_t int32_t int64_t u8 u16 u32 u64"
#define SYSTEM_IO                                                                                  \
	"read write pread pwrite fread fwrite send recv sendto recvfrom ioctl setsockopt "         \
	"getsockopt copy_to_user copy_from_user gzread gzwrite msgsnd msgrcv"

static bool is_in_method(const struct inspection *inspection, const struct source *source, int at)
{
	for (int brace = at; (brace = token_at(source, brace)->parent);) {
		if (is_the_definition(inspection, source, brace))
			return true;
		for (int i = token_is(source, brace, "{") ? statement_start(source, brace) : brace;
		     i < brace; i = token_after(source, i)) {
			if (kinship_at(inspection, source, i) == KIN_SELF &&
			    token_is(source, token_after_angles(source, i + 1), "::"))
				return true;
		}
	}
	return false;
}

/* The word that gives an expression its type: c in &a->b.c[1] + 2. 0 for anything harder. */
static int last_word(const struct source *source, struct phrase phrase)
{
	phrase = phrase_bare(source, phrase);
	while (token_is(source, phrase.first, "& *"))
		phrase.first++;
	phrase.end = token_find_outer(source, phrase.first, phrase.end, "+ -") ?: phrase.end;
	phrase = phrase_bare(source, phrase);
	int at = phrase.end - 1;

	while (token_is(source, at, "]") && token_at(source, at)->partner)
		at = token_at(source, at)->partner - 1;
	return token_is_name(source, at) && path_start(source, at) == phrase.first ? at : 0;
}

/* The last word of the type of the variable that @phrase is, points to or indexes; or 0. */
static int type_of_variable(const struct source *source, struct phrase phrase, bool *is_pointer)
{
	int word = last_word(source, phrase);

	return word && !token_is(source, word - 1, ". ->") ? variable_type(source, word, is_pointer)
							   : 0;
}

enum kinship kinship_of_value(const struct inspection *inspection, const struct source *source,
			      struct phrase phrase)
{
	int word = last_word(source, phrase);
	bool is_pointer;

	if (token_is(source, word, "this"))
		return is_in_method(inspection, source, word) ? KIN_SELF : UNRELATED;
	if (token_is(source, word - 1, ". ->")) {
		enum kinship by_name =
			kinship_in(inspection->pointing_fields, source, word)
				?: kinship_in(inspection->holding_fields, source, word);

		return by_name && is_declared_unrelated(inspection, source, word) ? UNRELATED
										  : by_name;
	}
	int type = type_of_variable(source, phrase, &is_pointer);
	enum kinship kinship = type ? kinship_at(inspection, source, type)
				    : kinship_in(inspection->globals, source, word);

	return kinship == KIN_POINTER ? KIN_SELF : kinship;
}

enum kinship kinship_of_sizeof(const struct inspection *inspection, const struct source *source,
			       int at)
{
	struct phrase operand = { at + 1, sizeof_end(source, at) };
	bool is_pointer = false;

	if (!token_is(source, at, "sizeof"))
		return UNRELATED;
	operand = phrase_bare(source, operand);
	enum kinship kinship = kinship_at(inspection, source, operand.end - 1);

	if (kinship)
		return kinship == KIN_POINTER ? UNRELATED : kinship;
	if (!token_is(source, operand.first, "*") && !token_is(source, operand.end - 1, "]") &&
	    (kinship_in(inspection->pointing_fields, source, operand.end - 1) ||
	     (type_of_variable(source, operand, &is_pointer) && is_pointer &&
	      token_is(source, variable_type(source, operand.end - 1, &is_pointer) + 1, "*"))))
		return UNRELATED;
	return kinship_of_value(inspection, source, operand);
}

/* Whether @type is declared to be a struct or a number, and is not one of ours. */
static bool is_other_type(const struct inspection *inspection, const struct source *source,
			  int type)
{
	return type && !kinship_at(inspection, source, type) &&
	       !token_is(source, type, "void auto");
}

const struct source_field *field_used_at(const struct inspection *inspection,
					 const struct source *source, int at)
{
	const struct source_field *field = body_field_named(inspection->body, source, at);
	bool is_pointer;

	if (!field)
		return NULL;
	if (!token_is(source, at - 1, ". ->"))
		return inspection->body->is_cxx && is_in_method(inspection, source, at) ? field
											: NULL;
	if (is_declared_unrelated(inspection, source, word_before_member(source, at)))
		return NULL;
	int type = type_of_variable(source, (struct phrase){ path_start(source, at), at - 1 },
				    &is_pointer);

	/* Any other name might be a template's parameter, or a smart pointer. */
	return is_other_type(inspection, source, type) &&
			       (token_is(source, type - 1, RECORD_KEYWORDS) ||
				!is_cxx_source(inspection, source))
		       ? NULL
		       : field;
}

/* Whether the word at @at names the type of the first member or base, or of its first, and so on.
 */
static bool is_leading_type(const struct inspection *inspection, const struct source *source,
			    int at)
{
	struct type *type = inspection->type;
	size_t count = 1;

	for (int i = 0; i < TYPE_MAX_DEPTH && count; i++) {
		if (type_is_record(type)) {
			const struct member *members = type_members(type, &count);

			type = count ? members->type : type;
		} else if (type->kind == TYPE_TYPEDEF || type->kind == TYPE_QUALIFIED) {
			type = type_target(type);
		} else {
			break;
		}
		if ((type_is_record(type) || type->kind == TYPE_TYPEDEF) &&
		    type_source_name(type) && type_size(type) > 1 &&
		    token_is(source, at, type_source_name(type)))
			return true;
	}
	return false;
}

static bool is_other_view(const struct inspection *inspection, const struct source *source,
			  int type)
{
	return is_other_type(inspection, source, type) &&
	       !is_leading_type(inspection, source, type);
}

static bool has_offsetof(const struct source *source, struct phrase phrase)
{
	for (int at = phrase.first; at < phrase.end; at++) {
		if (token_has_part(source, at, "offsetof"))
			return true;
	}
	return false;
}

/* text.data(), request->buffer or skb->data. The type of another struct's member is not known. */
static bool is_buffer(const struct inspection *inspection, const struct source *source,
		      struct phrase operand)
{
	int word = last_word(source, operand);

	for (int at = operand.first; at < operand.end; at++) {
		if (token_is(source, at, "data c_str") && token_is(source, at + 1, "("))
			return true;
	}
	return token_is(source, word - 1, ". ->") &&
	       !kinship_of_value(inspection, source, operand) &&
	       (token_has_part(source, word, "buf payload packet bytes") ||
		(token_is(source, word, "data") &&
		 token_has_part(source, word - 2, "skb buf pkt packet")));
}

static void check_cast(struct inspection *inspection, const struct source *source, int at, int type,
		       struct phrase operand)
{
	int call = token_at(source, at)->parent - 1;
	bool is_pointer = false;

	if (kinship_at(inspection, source, type) == KIN_SELF) {
		int from = type_of_variable(source, operand, &is_pointer);

		if (is_pointer && is_other_view(inspection, source, from) &&
		    !has_offsetof(source, operand))
			refuse(inspection, reason_at(inspection, source, at,
						     "a cast lays it over data of type %s",
						     token_text(source, from)));
		if (is_buffer(inspection, source, operand))
			refuse(inspection,
			       reason_at(inspection, source, at, "a cast lays it over a buffer"));
		if (token_at(source, phrase_bare(source, operand).first)->kind == TOKEN_NUMBER &&
		    !token_is(source, phrase_bare(source, operand).first, "0 1"))
			refuse(inspection,
			       reason_at(inspection, source, at,
					 "a cast lays it over a fixed address, as for hardware"));
		return;
	}
	if (kinship_of_value(inspection, source, operand) != KIN_SELF ||
	    !is_other_view(inspection, source, type))
		return;
	/* (char *)p + sizeof(*p) is what follows it, and the checks of offsetof() see to the rest.
	 */
	if (token_is(source, operand.end, "+ -") &&
	    (token_is(source, operand.end + 1, "sizeof") ||
	     token_has_part(source, operand.end + 1, "offsetof")))
		return;
	if (token_is(source, operand.end, ", )") && !token_is(source, at - 1, "-") &&
	    token_has_part(source, call, BLIND_TO_BYTES " " SETTING " " COPYING))
		return;
	/* (struct trailer *)(p + 1) */
	if (token_is(source, operand.end - 3, "+") && token_is(source, operand.end - 2, "1") &&
	    !token_is(source, operand.end, "-"))
		return;
	refuse(inspection, reason_at(inspection, source, at, "a cast reads it as %s",
				     token_text(source, type)));
}

/* The arguments of the call at @open that say how many bytes it takes. */
static struct phrase length_of(const struct source *source, int open)
{
	bool has_count = token_is(source, open - 1, "fread fwrite");
	bool is_third = has_count || token_has_part(source, open - 1, "send recv pread pwrite");
	struct phrase length = { 0 };
	u32 index = 0;

	for_each_item(argument, source, open)
	{
		if (!is_third || index <= 2)
			length = (struct phrase){ has_count && index == 2 ? length.first
									  : argument.first,
						  argument.end };
		index++;
	}
	return length;
}

/* Whether a sizeof whose operand ends in @word gives no more than the size of @field. */
static bool measures_within(const struct body *body, const struct source *source, int word,
			    const struct source_field *field)
{
	const struct source_field *other = body_field_named(body, source, word);

	if (other && other != field)
		return other->member && field->member && other->member->size <= field->member->size;
	return field->is_array ||
	       token_find(body->source, field->first, field->end, token_text(source, word));
}

/* Whether @length is a macro that stands for a number over @size, however it is defined. */
static bool is_macro_over(const struct inspection *inspection, const struct source *source,
			  struct phrase length, u64 size)
{
	const GArray *macros = macros_at(inspection, source, length.first);

	for_each_macro(macro, macros)
	{
		struct phrase value =
			phrase_bare(macro->source, (struct phrase){ macro->body, macro->end });

		if (value.end != value.first + 1 ||
		    strtoull(token_text(macro->source, value.first), NULL, 0) <= size)
			return false;
	}
	return macros->len && length.end == length.first + 1;
}

/* Whether so many bytes as @length says lie within @field. */
static bool stays_within(const struct inspection *inspection, const struct source *source,
			 struct phrase length, const struct source_field *field)
{
	u64 size = field->member ? field->member->size : 0, product = 1;
	bool is_sized = false, is_open = size && is_macro_over(inspection, source, length, size);

	for (int at = length.first; at < length.end; at++) {
		if (token_is(source, at, "sizeof")) {
			int end = sizeof_end(source, at),
			    word = end - 1 - token_is(source, end - 1, ")");

			is_open |= is_sized || kinship_of_sizeof(inspection, source, at) ||
				   !measures_within(inspection->body, source, word, field);
			is_sized = true;
			at = end - 1;
		} else if (token_at(source, at)->kind == TOKEN_NUMBER) {
			product *= strtoull(token_text(source, at), NULL, 0) ?: 1;
		} else if (!field->is_array && !token_is(source, at, ", * ( )")) {
			is_open = true;
		} else {
			is_open |= token_has_part(source, at, "offsetof");
		}
	}
	if (is_sized && field->is_array && field->member)
		return !is_open && product <= type_strip(field->member->type)->count;
	return !is_open && (is_sized ? product == 1 : product <= size || !field->member);
}

/* memset(&p->first, 0, 3 * sizeof(int)) */
static void check_range(struct inspection *inspection, const struct source *source, int open,
			struct phrase argument, struct phrase length)
{
	argument = phrase_bare(source, argument);
	int word = last_word(source, argument);
	const struct source_field *field = field_used_at(inspection, source, word);

	if (!field || (field->is_pointer && !field->is_array && word + 1 < argument.end) ||
	    (!field->is_array && !token_is(source, argument.first, "&")) ||
	    stays_within(inspection, source, length, field))
		return;
	restraints_freeze(inspection->restraints, field->piece, inspection->restraints->count - 1,
			  reason_at(inspection, source, open,
				    "%s() may reach from %s into the members after it",
				    token_text(source, open - 1), field->name));
}

/* Whether @length is made of numbers and the sizes of numbers or members, and so not of the whole.
 */
static bool is_fixed_length(const struct inspection *inspection, const struct source *source,
			    struct phrase length, int depth)
{
	for (int at = length.first; at < length.end; at++) {
		const GArray *macros = macros_at(inspection, source, at);
		bool is_fixed = !token_is_word(source, at);

		if (token_is(source, at, "sizeof")) {
			at = sizeof_end(source, at) - 1;
			int word = at - token_is(source, at, ")");
			const struct source_field *field = field_used_at(inspection, source, word);

			is_fixed = token_is(source, word, ARITHMETIC_KEYWORDS " " NUMBER_TYPES) ||
				   (field && !field->is_pointer);
		}
		for_each_macro(macro, macros) is_fixed |=
			depth < MAX_MACRO_DEPTH / 2 &&
			is_fixed_length(inspection, macro->source,
					(struct phrase){ macro->body, macro->end }, depth + 1);
		if (!is_fixed)
			return false;
	}
	return length.first < length.end;
}

/* #define CLEAR(start, length) memset(start, 0, length) */
static bool wraps_memory_call(const struct inspection *inspection, const struct source *source,
			      int at)
{
	const GArray *macros = macros_at(inspection, source, at);

	for_each_macro(macro, macros)
	{
		if (token_find(macro->source, macro->body, macro->end, "memset bzero " COPYING))
			return true;
	}
	return false;
}

/* hash(&p->source, 2 * sizeof(int), seed). A member that is a struct is rather the hash table. */
static void check_exported_ranges(struct inspection *inspection, const struct source *source,
				  int open)
{
	struct phrase previous = { 0 };

	for_each_item(argument, source, open)
	{
		const struct source_field *field =
			field_used_at(inspection, source, last_word(source, previous));

		/* The number in write_register(&p->mode, 255) is no length. */
		if (field && field->member && !type_is_record(type_element(field->member->type)) &&
		    is_fixed_length(inspection, source, argument, 0) &&
		    (token_has_part(source, open - 1, HASHING) ||
		     (token_has_part(source, open - 1, EXPORTING) &&
		      token_find(source, argument.first, argument.end, "sizeof")) ||
		     wraps_memory_call(inspection, source, open - 1)))
			check_range(inspection, source, open, previous, argument);
		previous = argument;
	}
}

static bool is_test_of_equality(const struct source *source, int open)
{
	return token_is(source, open - 2, "!") ||
	       token_is(source, token_after(source, open), "== !=");
}

/* The first token of what the block last assigned to the argument at @at, or else @at. */
static int value_of(const struct source *source, int at)
{
	int top = at;

	if (!token_is_name(source, at) || !token_is(source, at - 1, "( ,") ||
	    !token_is(source, at + 1, ", )"))
		return at;
	while (token_at(source, top)->parent)
		top = token_at(source, top)->parent;
	const char *name = token_text(source, at);

	for (int i = at - 1; i > MAX(top, at - MAX_LOOK_BACK); i--) {
		if (token_is(source, i, name) && token_is(source, i + 1, "=") &&
		    !token_is(source, i - 1, ". ->"))
			return i + 2;
	}
	return at;
}

/* memcpy(all, old, count * sizeof(struct item *)) */
static bool counts_pointers(const struct inspection *inspection, const struct source *source,
			    int open)
{
	int size = token_find(source, open, token_at(source, open)->partner, "sizeof");

	return size && token_is(source, sizeof_end(source, size) - 2, "*") &&
	       kinship_at(inspection, source, sizeof_end(source, size) - 3);
}

static void check_call(struct inspection *inspection, const struct source *source, int open)
{
	int name = open - 1, close = token_at(source, open)->partner;
	bool copies = token_has_part(source, name, COPYING),
	     sets = token_has_part(source, name, SETTING);
	bool is_io = token_is(source, name, SYSTEM_IO), has_size = false, has_own_size = false;
	bool exports = token_has_part(source, name, EXPORTING);
	u32 objects = 0, own = 0, index = 0;

	for (int at = open + 1; at < close; at = token_after(source, at)) {
		enum kinship kinship =
			kinship_of_sizeof(inspection, source, exports ? value_of(source, at) : at);

		has_size |= kinship != UNRELATED;
		has_own_size |= kinship == KIN_SELF;
	}
	if (!is_io && !copies && !sets)
		check_exported_ranges(inspection, source, open);
	if (!has_size && !copies && !sets && !is_io)
		return;
	for_each_item(argument, source, open)
	{
		enum kinship kinship = kinship_of_value(inspection, source, argument);

		objects += kinship != UNRELATED;
		own += kinship == KIN_SELF;
		if ((copies && index < 2) || (sets && !index && list_length(source, open) > 1) ||
		    (is_io && index == !token_is(source, name, "fread fwrite")))
			check_range(inspection, source, open, argument, length_of(source, open));
		index++;
	}
	const char *what = NULL;

	if (token_has_part(source, name, "memcmp bcmp") && (objects || has_size))
		keep_size(inspection,
			  reason_at(inspection, source, name, "%s() would compare new padding too",
				    token_text(source, name)));
	if (token_is(source, name, "mmap") && has_size &&
	    !token_find(source, open, close, "MAP_ANONYMOUS MAP_ANON"))
		what = "maps it from a file";
	else if (token_has_part(source, name, "memcmp") && (own || has_own_size) &&
		 !is_test_of_equality(source, open))
		what = "orders objects by their bytes";
	else if (copies && objects < 2 && (has_own_size || own) &&
		 !counts_pointers(inspection, source, open))
		what = "copies its bytes to or from something that may be of another type";
	else if ((copies || sets) && own && token_has_part(source, name, TAKING_LENGTH) &&
		 is_fixed_length(inspection, source, length_of(source, open), 0))
		what = "works on a fixed number of its bytes";
	else if (copies || sets || (token_has_part(source, name, BLIND_TO_BYTES) && !exports))
		return;
	else if ((is_io && objects) || (has_size && exports) || (has_own_size && own))
		what = "takes its bytes, so a file, a protocol or another program may share its layout";
	if (what)
		refuse(inspection, reason_at(inspection, source, name, "%s() %s",
					     token_text(source, name), what));
}

/* struct header *header = mmap(...); */
static void check_mapping(struct inspection *inspection, const struct source *source, int call)
{
	int start = statement_start(source, call);
	int equals = token_find_outer(source, start, call, "=");
	bool is_ours = kinship_of_value(inspection, source, (struct phrase){ start, equals });

	for (int at = start; at < call; at++)
		is_ours |= kinship_at(inspection, source, at) != UNRELATED;
	if (is_ours &&
	    !token_find(source, call, token_after(source, call + 1), "MAP_ANONYMOUS MAP_ANON"))
		refuse(inspection,
		       reason_at(inspection, source, call, "%s() maps it from a file or a device",
				 token_text(source, call)));
}

/* struct iovec part = { object, sizeof(*object) }; */
static void check_size_in_data(struct inspection *inspection, const struct source *source, int at)
{
	bool is_length = token_is(source, at - 1, "=") && token_is(source, at - 2, "iov_len");
	int parent = token_at(source, at)->parent;

	if (token_is(source, parent, "{") && token_is(source, at - 1, ","))
		is_length =
			kinship_of_value(inspection, source, (struct phrase){ parent + 1, at - 1 });
	if (is_length && kinship_of_sizeof(inspection, source, at))
		refuse(inspection,
		       reason_at(inspection, source, at, "its bytes are passed on as a buffer"));
}

void check_bytes(struct inspection *inspection, const struct source *source)
{
	for (int at = 1; at <= source->count && !inspection->refusal; at++) {
		struct phrase operand;
		int type = pointer_cast_at(source, at, &operand);

		if (type)
			check_cast(inspection, source, at, type, operand);
		else if (token_is(source, at, "(") && token_is_name(source, at - 1))
			check_call(inspection, source, at);
		else if (token_is(source, at, "sizeof"))
			check_size_in_data(inspection, source, at);
		else if (token_is(source, at, "mmap mmap64 shmat ioremap") &&
			 token_is(source, at + 1, "("))
			check_mapping(inspection, source, at);
		else if (token_is(source, at, "__iomem __user bit_cast") &&
			 (kinship_at(inspection, source, at - 1) ||
			  kinship_at(inspection, source, at + 2)))
			refuse(inspection, reason_at(inspection, source, at,
						     "%s shares its layout with something else",
						     token_text(source, at)));
	}
}
