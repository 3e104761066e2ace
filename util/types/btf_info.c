// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/btf_info.h"

#include <bpf/btf.h>

#include "util/kernel/kernel.h"
#include "util/types/type_source.h"

#define AMBIGUOUS UINT32_MAX

struct btf_info {
	struct debug_info debug;
	struct type_source source;
	const struct btf *btf;
	struct type **types; /* by id */
	/* Name -> id, or AMBIGUOUS. libbpf's own look-up reads every type. */
	GHashTable *records, *symbols;
	GHashTable *kernel_symbols; /* in a module, which has only its own in @symbols */
	GHashTable *containers;	    /* struct type -> GArray of struct container; made on demand */
};

#define info_of(pointer, member)                                                                   \
	((struct btf_info *)((char *)(pointer)-offsetof(struct btf_info, member)))

static struct type *type_by_id(struct btf_info *info, u32 id);

static const char *name_at(struct btf_info *info, u32 offset)
{
	const char *name = btf__name_by_offset(info->btf, offset);

	return name && *name ? name : NULL;
}

static struct type *new_qualified(struct btf_info *info, const char *qualifier)
{
	struct type *type = type_source_new(&info->source, TYPE_QUALIFIED);

	type->name = qualifier;
	return type;
}

static struct type *new_named(struct btf_info *info, const struct btf_type *raw,
			      enum type_kind kind, u64 size)
{
	struct type *type = type_source_new(&info->source, kind);

	type->name = name_at(info, raw->name_off);
	type->size = size;
	type->is_declaration = btf_is_fwd(raw);
	type->is_signed = btf_is_int(raw) && btf_int_encoding(raw) & BTF_INT_SIGNED;
	return type;
}

static struct type *new_type(struct btf_info *info, const struct btf_type *raw)
{
	switch (btf_kind(raw)) {
	case BTF_KIND_INT:
		return new_named(info, raw, TYPE_INTEGER, raw->size);
	case BTF_KIND_FLOAT:
		return new_named(info, raw, TYPE_FLOAT, raw->size);
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return new_named(info, raw, TYPE_ENUM, raw->size);
	case BTF_KIND_PTR:
		return new_named(info, raw, TYPE_POINTER, sizeof(u64));
	case BTF_KIND_STRUCT:
		return new_named(info, raw, TYPE_STRUCT, raw->size);
	case BTF_KIND_UNION:
		return new_named(info, raw, TYPE_UNION, raw->size);
	case BTF_KIND_FWD:
		return new_named(info, raw, btf_kflag(raw) ? TYPE_UNION : TYPE_STRUCT, 0);
	case BTF_KIND_TYPEDEF:
		return new_named(info, raw, TYPE_TYPEDEF, 0);
	case BTF_KIND_FUNC_PROTO:
		return new_named(info, raw, TYPE_FUNCTION, 0);
	case BTF_KIND_CONST:
		return new_qualified(info, "const");
	case BTF_KIND_VOLATILE:
		return new_qualified(info, "volatile");
	case BTF_KIND_RESTRICT:
		return new_qualified(info, "__restrict");
	case BTF_KIND_ARRAY:
		return type_source_new_array(&info->source, type_by_id(info, btf_array(raw)->type),
					     btf_array(raw)->nelems);
	case BTF_KIND_TYPE_TAG:
	case BTF_KIND_FUNC:
	case BTF_KIND_VAR:
		return type_by_id(info, raw->type);
	default:
		return info->source.void_type;
	}
}

static struct type *type_by_id(struct btf_info *info, u32 id)
{
	const struct btf_type *raw = btf__type_by_id(info->btf, id);

	if (!raw || info->source.nesting > 4 * TYPE_MAX_DEPTH)
		return info->source.void_type;
	if (!info->types[id]) {
		info->source.nesting++;
		struct type *type = new_type(info, raw);

		info->source.nesting--;
		if (!type->origin[0])
			type->origin[0] = (void *)raw;
		info->types[id] = type;
	}
	return info->types[id];
}

static struct type *named_type(struct btf_info *info, GHashTable *names, const char *name)
{
	u32 id = GPOINTER_TO_UINT(g_hash_table_lookup(names, name));

	return id && id != AMBIGUOUS ? type_by_id(info, id) : NULL;
}

static struct type *load_target(struct type *type)
{
	const struct btf_type *raw = type->origin[0];

	return raw ? type_by_id(info_of(type->source, source), raw->type) : NULL;
}

static void load_members(struct type *type, GArray *members)
{
	struct btf_info *info = info_of(type->source, source);
	const struct btf_type *raw = type->origin[0];

	for (u32 i = 0; i < btf_vlen(raw); i++) {
		struct member member = { 0 };

		if (btf_is_composite(raw)) {
			member.name = name_at(info, btf_members(raw)[i].name_off);
			member.type = type_by_id(info, btf_members(raw)[i].type);
			member.offset = btf_member_bit_offset(raw, i) / 8;
			member.bit_offset = btf_member_bit_offset(raw, i) % 8;
			member.bit_size = btf_member_bitfield_size(raw, i);
		} else if (btf_is_func_proto(raw) && btf_params(raw)[i].type) {
			member.name = name_at(info, btf_params(raw)[i].name_off);
			member.type = type_by_id(info, btf_params(raw)[i].type);
		} else {
			type->is_variadic = true;
			break;
		}
		g_array_append_val(members, member);
	}
}

static void load_enumerators(struct type *type, GArray *enumerators)
{
	struct btf_info *info = info_of(type->source, source);
	const struct btf_type *raw = type->origin[0];

	for (u32 i = 0; i < btf_vlen(raw); i++) {
		struct enumerator enumerator;

		if (btf_is_enum(raw))
			enumerator = (struct enumerator){ name_at(info, btf_enum(raw)[i].name_off),
							  btf_enum(raw)[i].val };
		else
			enumerator =
				(struct enumerator){ name_at(info, btf_enum64(raw)[i].name_off),
						     (s64)btf_enum64_value(&btf_enum64(raw)[i]) };
		if (enumerator.name)
			g_array_append_val(enumerators, enumerator);
	}
}

static struct type *find_definition(struct type *type)
{
	struct btf_info *info = info_of(type->source, source);

	return type->name ? named_type(info, info->records, type->name) : NULL;
}

static const struct type_source_ops btf_type_ops = {
	.target = load_target,
	.members = load_members,
	.definition = find_definition,
	.enumerators = load_enumerators,
};

/*
 * BTF has names and no addresses. Of the static functions that share a name, pahole may have
 * described any one, so none of them gets a type.
 */
static struct type *type_of_symbol(struct btf_info *info, const struct symbol *symbol,
				   const char *name)
{
	struct image *defining = info->debug.image;
	GHashTable *names = info->symbols;

	if (symbol->kind == SYMBOL_IMPORT) {
		defining = image_kernel(defining);
		names = info->kernel_symbols;
		symbol = defining ? image_symbol_named(defining, symbol->name) : NULL;
	}
	if (!symbol || image_shares_name(defining, symbol))
		return NULL;
	/* A module may use an alias that only the linker knows, such as const_pcpu_hot. */
	const struct symbol *original = image_symbol_at(defining, symbol->address);

	if (!g_hash_table_contains(names, name) && original &&
	    original->address == symbol->address && !image_shares_name(defining, original))
		name = original->name;
	return named_type(info, names, name);
}

static bool find_signature(struct debug_info *debug, const struct symbol *callee,
			   u64 return_address, struct signature *signature)
{
	struct btf_info *info = info_of(debug, debug);

	if (!callee)
		return false;
	g_autofree char *name = g_strndup(callee->name, strcspn(callee->name, "."));
	struct type *prototype = type_of_symbol(info, callee, name);

	/* A suffix marks a copy whose parameters the optimiser has changed. */
	*signature = (struct signature){ prototype, .follows_abi = !strchr(callee->name, '.') };
	return prototype && prototype->kind == TYPE_FUNCTION;
}

static bool find_global(struct debug_info *debug, const struct symbol *symbol,
			struct global *global)
{
	struct btf_info *info = info_of(debug, debug);

	*global = (struct global){ symbol->name, type_of_symbol(info, symbol, symbol->name),
				   symbol->address };
	return global->type && global->type->kind != TYPE_FUNCTION;
}

static struct type *find_struct(struct debug_info *debug, const char *tag)
{
	struct btf_info *info = info_of(debug, debug);

	return named_type(info, info->records, tag);
}

static const GArray *find_containers(struct debug_info *debug, struct type *inner)
{
	struct btf_info *info = info_of(debug, debug);

	if (info->containers)
		return g_hash_table_lookup(info->containers, inner);
	info->containers = container_table_new();
	for (u32 id = 1; id < btf__type_cnt(info->btf); id++) {
		const struct btf_type *raw = btf__type_by_id(info->btf, id);

		for (u32 i = 0; btf_is_composite(raw) && i < btf_vlen(raw); i++) {
			int member = btf__resolve_type(info->btf, btf_members(raw)[i].type);

			if (member > 0 && btf_is_composite(btf__type_by_id(info->btf, member)))
				container_table_add(info->containers, type_by_id(info, member),
						    type_by_id(info, id),
						    btf_member_bit_offset(raw, i) / 8);
		}
	}
	return g_hash_table_lookup(info->containers, inner);
}

static void find_types(struct debug_info *debug, const char *name, GPtrArray *types)
{
	struct btf_info *info = info_of(debug, debug);
	const char *tag = strchr(name, ' ') ? strchr(name, ' ') + 1 : name;

	for (u32 id = 1; id < btf__type_cnt(info->btf); id++) {
		const struct btf_type *raw = btf__type_by_id(info->btf, id);

		if ((!btf_is_composite(raw) && !btf_is_typedef(raw)) ||
		    g_strcmp0(name_at(info, raw->name_off), tag))
			continue;
		struct type *type = type_complete(type_strip(type_by_id(info, id)));

		if (type_is_record(type) && !type->is_declaration)
			g_ptr_array_add(types, type);
	}
}

static void close_info(struct debug_info *debug)
{
	struct btf_info *info = info_of(debug, debug);

	g_hash_table_destroy(info->records);
	g_hash_table_destroy(info->symbols);
	g_hash_table_destroy(info->kernel_symbols);
	g_clear_pointer(&info->containers, g_hash_table_destroy);
	type_source_deinit(&info->source);
	g_free(info->types);
	g_free(info);
}

static const struct debug_info_ops btf_ops = {
	.close = close_info,
	.signature = find_signature,
	.global = find_global,
	.local_struct = find_struct,
	.containers = find_containers,
	.find_types = find_types,
};

/* A module's types are numbered after the kernel's. */
static u32 first_own_id(const struct btf_info *info)
{
	const struct btf *base = btf__base_btf(info->btf);

	return base ? btf__type_cnt(base) : 0;
}

/* A module may have its own copy of a kernel's struct, which pahole failed to merge. */
static bool is_same_record(const struct btf_type *a, const struct btf_type *b)
{
	return btf_is_composite(a) && a->info == b->info && a->size == b->size;
}

static void add_name(struct btf_info *info, GHashTable *names, const char *name, u32 id)
{
	u32 known = GPOINTER_TO_UINT(g_hash_table_lookup(names, name));
	bool is_copy =
		known && known < first_own_id(info) && id >= first_own_id(info) &&
		is_same_record(btf__type_by_id(info->btf, known), btf__type_by_id(info->btf, id));

	g_hash_table_insert(names, (void *)name,
			    GUINT_TO_POINTER(!known || is_copy ? id : AMBIGUOUS));
}

static void index_name(struct btf_info *info, u32 id)
{
	const struct btf_type *raw = btf__type_by_id(info->btf, id);
	const char *name = name_at(info, raw->name_off);

	if (!name)
		return;
	if (btf_is_typedef(raw)) {
		const struct btf_type *target = btf__type_by_id(info->btf, raw->type);

		if (target && btf_is_composite(target) &&
		    !type_by_id(info, raw->type)->typedef_name)
			type_by_id(info, raw->type)->typedef_name = name;
	} else if (btf_is_composite(raw)) {
		add_name(info, info->records, name, id);
	} else if (btf_is_func(raw) || btf_is_var(raw)) {
		add_name(info, id < first_own_id(info) ? info->kernel_symbols : info->symbols, name,
			 id);
	}
}

struct debug_info *btf_info_open(struct image *image)
{
	struct btf_info *info = g_new0(struct btf_info, 1);

	info->debug = (struct debug_info){ &btf_ops, image };
	info->btf = image_btf(image);
	info->types = g_new0(struct type *, btf__type_cnt(info->btf));
	info->records = g_hash_table_new(g_str_hash, g_str_equal);
	info->symbols = g_hash_table_new(g_str_hash, g_str_equal);
	info->kernel_symbols = g_hash_table_new(g_str_hash, g_str_equal);
	type_source_init(&info->source, &btf_type_ops);
	for (u32 id = 1; id < btf__type_cnt(info->btf); id++)
		index_name(info, id);
	return &info->debug;
}
