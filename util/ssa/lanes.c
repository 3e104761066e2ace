// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Build the graph of a function's vectors. A place is a vector or mask register, or a stack slot
 * that vectors are spilled to. A place that is read before its block has written it gets a join,
 * and the joins that turn out to have one input are dropped afterwards.
 */
#include "util/ssa/lanes.h"

#include "util/ssa/abi.h"

#define MIN_VECTOR_BYTES 16
#define MAX_SPILLS 128
#define MAX_BLOCK_PLACES BIT(20)
#define MAX_JOIN_ROUNDS 16
#define FIRST_SPILL LANE_MEMORY

struct spill {
	s64 offset; /* from the CFA */
	u32 width;
	bool is_loaded, is_object;
};

struct builder {
	struct lanes *lanes;
	const struct code *code;
	const struct ssa *ssa;
	GPtrArray *nodes, *joins;
	struct vector_node *unknown;
	struct spill spills[MAX_SPILLS];
	u32 spill_count;
	/* For each block, what is in each place as it is entered, and what it leaves there. */
	struct vector_node **ins, **outs;
	u32 place_count;
	u32 block;
	struct type *prototype;
};

static bool is_vector_access(const struct insn *insn)
{
	return insn->mem_count && !insn->mem->is_repeated && !insn->mem->is_prefetch &&
	       (insn->mem->is_gather ||
		(insn->mem->class != CLASS_INTEGER &&
		 (insn->mem->width >= MIN_VECTOR_BYTES || !insn->mem->width)));
}

static bool has_vector_code(const struct code *code)
{
	for (u32 at = 0; at < code->count; at++) {
		if (is_vector_access(&code->insns[at]))
			return true;
	}
	return false;
}

static struct spill *spill_overlapping(struct builder *builder, s64 offset, u32 width)
{
	for (struct spill *spill = builder->spills; spill < builder->spills + builder->spill_count;
	     spill++) {
		if (offset < spill->offset + spill->width && spill->offset < offset + width)
			return spill;
	}
	return NULL;
}

static void check_spill(struct spill *spill, const struct graph *graph, struct value address,
			const struct mem_operand *operand)
{
	const struct node *node = &graph->nodes[address.node];
	s64 start = (u64)node->first + (s64)address.offset, end = start + operand->width;

	if (node->root != NODE_FRAME || start >= spill->offset + spill->width)
		return;
	/* An array that is indexed may reach any way up from its start. */
	bool is_open = address.node != NODE_FRAME || !operand->width || operand->is_repeated;

	if (!is_open && start >= spill->offset && end <= spill->offset + spill->width)
		spill->is_loaded |= operand->direction == MEM_LOAD;
	else if (is_open || end > spill->offset)
		spill->is_object = true;
}

/*
 * A spill is a slot that gets a whole vector, and that only this function's plain loads read. Its
 * bytes are followed like a register's. A local array that is indexed, or whose address is passed
 * on, is an object, and a store to it uses every byte:
 *
 *	int sums[4];
 *	memcpy(sums, &vector, sizeof(sums));
 *	return sums[i];
 */
static void find_spills(struct builder *builder)
{
	const struct ssa *ssa = builder->ssa;
	const struct code *code = builder->code;
	u32 kept = 0;

	for (u32 at = 0; at < code->count && builder->spill_count < MAX_SPILLS; at++) {
		const struct insn *insn = &code->insns[at];
		struct value address = ssa->steps[at].addresses[0];

		if (is_vector_access(insn) && insn->mem->direction == MEM_STORE &&
		    address.node == NODE_FRAME && insn->mem->width &&
		    !spill_overlapping(builder, address.offset, insn->mem->width))
			builder->spills[builder->spill_count++] =
				(struct spill){ address.offset, insn->mem->width };
	}
	if (builder->spill_count)
		ssa_find_strides(builder->lanes->ssa);
	for (u32 i = 0; i < builder->spill_count; i++) {
		struct spill spill = builder->spills[i];

		for (u32 at = 0; at < code->count; at++) {
			for (u8 j = 0; j < code->insns[at].mem_count; j++)
				check_spill(&spill, &ssa->graph, ssa->steps[at].addresses[j],
					    &code->insns[at].mem[j]);
		}
		if (spill.is_loaded && !spill.is_object &&
		    !ssa_is_escaped(ssa, spill.offset + spill.width - 1))
			builder->spills[kept++] = spill;
	}
	builder->spill_count = kept;
}

static struct spill *spill_at(struct builder *builder, u32 at)
{
	const struct insn *insn = &builder->code->insns[at];
	struct value address = builder->ssa->steps[at].addresses[0];

	return insn->mem_count && address.node == NODE_FRAME
		       ? spill_overlapping(builder, address.offset, insn->mem->width)
		       : NULL;
}

static struct vector_node *add_node(struct builder *builder, enum vector_kind kind, u32 at,
				    u32 input_count)
{
	struct vector_node *node = arena_new(builder->code->arena, struct vector_node);

	node->kind = kind;
	node->at = at;
	node->input_count = input_count;
	node->inputs = code_new_array(builder->code, struct vector_node *, input_count);
	g_ptr_array_add(builder->nodes, node);
	return node;
}

static struct vector_node *add_result(struct builder *builder, u32 at, const struct lane_op *op)
{
	struct vector_node *node = add_node(builder, VECTOR_RESULT, at, op->source_count);

	node->op = arena_copy(builder->code->arena, op, sizeof(*op));
	return node;
}

static size_t place_index(const struct builder *builder, u32 block, u32 place)
{
	return (size_t)block * builder->place_count + place - REG_VECTOR;
}

static void write_place(struct builder *builder, u32 place, struct vector_node *node)
{
	builder->outs[place_index(builder, builder->block, place)] = node;
}

/* What is in @place at the end of @block, or so far if that is the present one. */
static struct vector_node *read_place(struct builder *builder, u32 block, u32 place)
{
	const struct basic_block *from = &builder->ssa->cfg->blocks[block];
	size_t index = place_index(builder, block, place);

	if (builder->outs[index])
		return builder->outs[index];
	if (!builder->ins[index]) {
		builder->ins[index] = add_node(builder, VECTOR_JOIN, block,
					       from->predecessor_count + from->is_root);
		builder->ins[index]->place = place;
		g_ptr_array_add(builder->joins, builder->ins[index]);
	}
	return builder->ins[index];
}

static u32 spill_place(const struct builder *builder, const struct spill *spill)
{
	return FIRST_SPILL + (spill - builder->spills);
}

static struct vector_node *reload(struct builder *builder, u32 at, const struct spill *spill)
{
	struct lane_insn move = { 0 };
	u8 width = builder->code->insns[at].mem->width;
	struct vector_node *slot = read_place(builder, builder->block, spill_place(builder, spill));

	lane_resize(lane_emit(&move, LANE_MOVE, REG_NONE, width, width, REG_NONE),
		    builder->ssa->steps[at].addresses[0].offset - spill->offset, 0, width, false);

	struct vector_node *node = add_result(builder, at, move.ops);

	node->inputs[0] = slot;
	return node;
}

/* @node, or something not followed if it is NULL, replaces a part of the slot or all of it. */
static void store_spill(struct builder *builder, u32 at, const struct spill *spill,
			struct vector_node *node)
{
	struct lane_insn move = { 0 };
	u32 start = builder->ssa->steps[at].addresses[0].offset - spill->offset;
	struct lane_op *op =
		lane_emit(&move, LANE_MOVE, REG_NONE, spill->width, 1, REG_NONE, REG_NONE);
	struct vector_node *old = read_place(builder, builder->block, spill_place(builder, spill));

	for (u32 i = 0; i < builder->code->insns[at].mem->width; i++)
		lane_pick(op, start + i, 1, i);
	/* A masked store keeps some of the old bytes. */
	if (node && node->op->kind >= LANE_BLEND && !node->inputs[0] && !start)
		node->inputs[0] = old;

	struct vector_node *merged = add_result(builder, at, op);

	merged->inputs[0] = old;
	merged->inputs[1] = node ?: builder->unknown;
	write_place(builder, spill_place(builder, spill), merged);
}

static struct vector_node *read_source(struct builder *builder, u32 at, u8 source)
{
	struct lane_step *step = &builder->lanes->steps[at];

	if (source == REG_NONE)
		return NULL;
	if (source < REG_VECTOR) {
		struct vector_node *node = add_node(builder, VECTOR_SCALAR, at, 0);

		node->place = source;
		return node;
	}
	if (source != LANE_MEMORY)
		return read_place(builder, builder->block, source);
	if (spill_at(builder, at))
		return reload(builder, at, spill_at(builder, at));
	if (!builder->code->insns[at].mem_count)
		return builder->unknown;
	step->loaded = step->loaded ?: add_node(builder, VECTOR_MEMORY, at, 0);
	return step->loaded;
}

static void note_extract(struct builder *builder, u32 at, struct vector_node *node, u8 reg)
{
	builder->lanes->steps[at].extracted = node;
	builder->lanes->steps[at].extracted_to = reg;
	builder->lanes->feeds_scalars = true;
}

static void add_op(struct builder *builder, u32 at, const struct lane_op *op)
{
	struct lane_step *step = &builder->lanes->steps[at];
	struct vector_node *inputs[LANE_MAX_SOURCES];

	for (u8 i = 0; i < op->source_count; i++)
		inputs[i] = read_source(builder, at, op->sources[i]);

	struct vector_node *node = add_result(builder, at, op);

	memcpy(node->inputs, inputs, op->source_count * sizeof(*inputs));
	if (op->kind == LANE_GATHER) {
		step->gather = node;
		node->used = low_bits(op->size);
		builder->lanes->feeds_scalars = true;
	}
	if (op->dst >= REG_VECTOR && op->dst < LANE_MEMORY) {
		write_place(builder, op->dst, node);
	} else if (op->dst == LANE_MEMORY && spill_at(builder, at)) {
		store_spill(builder, at, spill_at(builder, at), node);
	} else {
		node->used = low_bits(op->size);
		node->is_computed = op->dst != LANE_MEMORY;
		if (op->dst == LANE_MEMORY) {
			step->stored = node;
			step->stored_bytes = low_bits(MIN(op->size, step->memory_bytes));
		} else if (op->dst < REG_VECTOR) {
			note_extract(builder, at, node, op->dst);
		}
	}
}

static void use_registers(struct builder *builder, u64 regs)
{
	for (regs &= ~low_bits(REG_VECTOR); regs; regs &= regs - 1)
		read_place(builder, builder->block, __builtin_ctzll(regs))->used = UINT64_MAX;
}

static bool is_integer_like(struct type *type)
{
	u8 kind = type_strip(type)->kind;

	return kind == TYPE_VOID || kind == TYPE_POINTER || kind == TYPE_INTEGER ||
	       kind == TYPE_ENUM;
}

/* A float or a double takes the low bytes of the next register; for the rest, assume the most. */
static void use_values(struct builder *builder, u64 regs, struct type *type)
{
	type = type_strip(type);
	regs &= ~low_bits(REG_VECTOR);
	if (type->kind == TYPE_FLOAT && type->size <= sizeof(u64) && regs)
		read_place(builder, builder->block, __builtin_ctzll(regs))->used |=
			low_bits(type->size);
	else if (!is_integer_like(type))
		use_registers(builder, regs);
}

/*
 * A call uses only the vector registers that its prototype passes something in. For `report(double
 * total)`, what a shuffle has left in xmm1 must not make its load count as used.
 */
static void use_arguments(struct builder *builder, const struct call *call)
{
	struct type *prototype = call->signature.prototype;
	u64 regs = builder->code->arch->argument_regs & ~low_bits(REG_VECTOR);
	size_t count;

	if (!prototype || prototype->is_variadic || !call->signature.follows_abi) {
		use_registers(builder, regs);
		return;
	}
	const struct member *parameters = type_members(prototype, &count);

	for (size_t i = 0; i < count; i++) {
		use_values(builder, regs, parameters[i].type);
		if (!is_integer_like(parameters[i].type))
			regs &= regs - 1;
	}
}

/* Scalar code may read a spilled vector, which is one way to take it apart. */
static void add_scalar_access(struct builder *builder, u32 at, const struct spill *spill)
{
	const struct insn *insn = &builder->code->insns[at];

	if (insn->mem->direction & MEM_LOAD) {
		struct vector_node *node = reload(builder, at, spill);

		node->used = UINT64_MAX;
		node->is_computed = true;
		if (insn->op_count == 1 && insn->ops->kind == OP_LOAD && !insn->ops->is_signed &&
		    insn->ops->dst < REG_VECTOR)
			note_extract(builder, at, node, insn->ops->dst);
	}
	if (insn->mem->direction & MEM_STORE)
		store_spill(builder, at, spill, NULL);
}

static void add_instruction(struct builder *builder, u32 at)
{
	const struct code *code = builder->code;
	const struct insn *insn = &code->insns[at];
	u64 clobbered = insn->written;
	struct lane_insn lanes;
	size_t size;

	code->arch->lower_lanes(image_bytes(code->image, insn->address, &size), insn, &lanes);
	if (insn->mem_count)
		builder->lanes->steps[at].memory_bytes =
			MIN(insn->mem->width ?: lanes.memory_bytes, LANE_MAX_BYTES);
	for (u8 i = 0; i < lanes.count; i++) {
		add_op(builder, at, &lanes.ops[i]);
		clobbered &= lanes.ops[i].dst < REG_TEMP ? ~BIT(lanes.ops[i].dst) : UINT64_MAX;
	}
	if (!lanes.count && spill_at(builder, at))
		add_scalar_access(builder, at, spill_at(builder, at));
	/*
	 * Unknown code may use anything, and so may the targets of a jump whose table was not
	 * found.
	 */
	if (insn->flags & INSN_UNDECODED ||
	    (is_indirect_jump(insn) && !builder->ssa->cfg->blocks[builder->block].successor_count))
		use_registers(builder, UINT64_MAX);
	if (code->calls[at]) {
		use_arguments(builder, code->calls[at]);
		clobbered |= insn->control == CONTROL_CALL ? code->calls[at]->results : 0;
	} else if (insn->control == CONTROL_RETURN && builder->prototype) {
		use_values(builder, code->arch->result_regs, type_target(builder->prototype));
	} else if (insn->control == CONTROL_RETURN) {
		use_registers(builder, code->arch->result_regs);
	}
	for (clobbered &= ~low_bits(REG_VECTOR); clobbered; clobbered &= clobbered - 1)
		write_place(builder, __builtin_ctzll(clobbered), builder->unknown);
}

static bool drop_if_trivial(struct builder *builder, struct vector_node *join)
{
	struct vector_node *only = NULL;

	for (u32 i = 0; i < join->input_count; i++) {
		struct vector_node *input = vector_input(join, i);

		if (input != join && only && input != only)
			return false;
		only = input == join ? only : input;
	}
	join->same = only ?: builder->unknown;
	join->same->used |= join->used;
	return true;
}

static void link_joins(struct builder *builder)
{
	GPtrArray *joins = builder->joins;
	bool dropped = true;

	for (u32 i = 0; i < joins->len; i++) {
		struct vector_node *join = joins->pdata[i];
		const struct basic_block *block = &builder->ssa->cfg->blocks[join->at];

		for (u32 j = 0; j < join->input_count; j++)
			join->inputs[j] =
				j < block->predecessor_count
					? read_place(builder, block->predecessors[j], join->place)
					: builder->unknown;
	}
	for (int round = 0; dropped && round < MAX_JOIN_ROUNDS; round++) {
		dropped = false;
		for (u32 i = joins->len; i--;) {
			struct vector_node *join = joins->pdata[i];

			dropped |= !join->same && drop_if_trivial(builder, join);
		}
	}
}

static struct type *own_prototype(const struct code *code)
{
	const struct symbol *symbol = image_symbol_at(code->image, code->info->entry);
	struct signature signature = { 0 };

	return code->debug && symbol &&
			       code->debug->ops->signature(code->debug, symbol, 0, &signature)
		       ? signature.prototype
		       : NULL;
}

struct lanes *lanes_find(struct ssa *ssa)
{
	const struct code *code = ssa->code;
	const struct cfg *cfg = ssa->cfg;

	if (!has_vector_code(code))
		return NULL;

	struct lanes *lanes = arena_new(code->arena, struct lanes);
	struct builder builder = { lanes, code, ssa };

	lanes->ssa = ssa;
	find_spills(&builder);
	builder.place_count = FIRST_SPILL - REG_VECTOR + builder.spill_count;

	size_t places = (size_t)cfg->block_count * builder.place_count;

	if (places > MAX_BLOCK_PLACES)
		return NULL;

	g_autoptr(GPtrArray) nodes = builder.nodes = g_ptr_array_new();
	g_autoptr(GPtrArray) joins = builder.joins = g_ptr_array_new();

	lanes->steps = code_new_array(code, struct lane_step, code->count);
	builder.ins = code_new_array(code, struct vector_node *, places);
	builder.outs = code_new_array(code, struct vector_node *, places);
	builder.unknown = add_node(&builder, VECTOR_UNKNOWN, code->entry, 0);
	builder.prototype = own_prototype(code);
	for (u32 i = 0; i < cfg->order_count; i++) {
		builder.block = cfg->order[i];
		for (u32 at = cfg->blocks[builder.block].first; at < cfg->blocks[builder.block].end;
		     at++)
			add_instruction(&builder, at);
	}
	link_joins(&builder);
	lanes->count = nodes->len;
	lanes->nodes = arena_copy(code->arena, nodes->pdata, nodes->len * sizeof(*nodes->pdata));
	lanes_fold_constants(lanes);
	lanes_spread_uses(lanes);
	return lanes;
}
