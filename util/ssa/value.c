// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/ssa/value.h"

/* Smaller constants are never taken for addresses. */
#define LOWEST_ADDRESS 0x10000
#define MAX_FACTORING 8

/*
 * A local such as `_Alignas(64) char line[64]` makes a function round its stack pointer down, to no
 * known distance from the CFA. Its slots are then given offsets far from all others.
 */
#define REALIGNED_FRAME (-(s64)BIT(32))

void graph_reset(struct graph *graph, const struct code *code)
{
	graph->code = code;
	graph->count = 0;
	graph->at = code->entry;
	for (int kind = 0; kind < NODE_FIXED_COUNT; kind++)
		graph_add(graph, (struct node){ .kind = kind });
}

struct value graph_add(struct graph *graph, struct node node)
{
	if (graph->count == VALUE_MAX_NODES)
		return value_of(NODE_UNTRACKED);
	if (graph->count == graph->capacity) {
		graph->capacity = MAX(2 * graph->capacity, 1024);
		graph->nodes = g_renew(struct node, graph->nodes, graph->capacity);
	}
	node.at = graph->at;
	node.width = node.width ?: sizeof(u64);
	graph->nodes[graph->count] = node;
	return value_of(graph->count++);
}

struct value graph_opaque(struct graph *graph, u8 width)
{
	return graph_add(graph, (struct node){ .kind = NODE_OPAQUE, .width = width });
}

static bool fits_offset(u64 number)
{
	return number + BIT(VALUE_OFFSET_BITS - 1) < BIT(VALUE_OFFSET_BITS);
}

static struct value with_offset(struct graph *graph, u32 node, u64 offset)
{
	if (fits_offset(offset))
		return (struct value){ .offset = offset, .node = node };
	return node == NODE_ZERO ? graph_constant(graph, offset) : graph_opaque(graph, 0);
}

struct value graph_address(struct graph *graph, u64 address)
{
	return with_offset(graph, NODE_IMAGE, address - graph->code->info->entry);
}

/*
 * In code that is not position-independent, `&table[0]` is an immediate like any number. So a
 * constant that lies in one of the image's sections is taken for an address.
 */
struct value graph_constant(struct graph *graph, u64 constant)
{
	const struct code *code = graph->code;

	if (constant + LOWEST_ADDRESS > 2 * LOWEST_ADDRESS &&
	    image_has_fixed_addresses(code->image)) {
		const struct section *section = image_section_at(code->image, constant);

		/*
		 * A kernel's per-CPU section may start at 0, where only its use tells an address
		 * from a number.
		 */
		if (section && section->address)
			return graph_address(graph, constant);
	}
	if (fits_offset(constant))
		return (struct value){ .offset = constant, .node = NODE_ZERO };
	return graph_add(graph, (struct node){ .kind = NODE_LARGE, .number = constant });
}

bool graph_number(const struct graph *graph, struct value value, u64 *number)
{
	const struct node *node = &graph->nodes[value.node];

	*number = (u64)(s64)value.offset +
		  (node->kind == NODE_IMAGE ? graph->code->info->entry : (u64)node->number);
	return node->kind == NODE_ZERO || node->kind == NODE_IMAGE || node->kind == NODE_LARGE;
}

struct multiple {
	u32 node;
	s64 factor;
};

/* Step to what @multiple is itself a multiple or a narrowing of. */
static bool factor_out(const struct graph *graph, struct multiple *multiple)
{
	const struct node *node = &graph->nodes[multiple->node];

	if (node->kind == NODE_NARROW)
		multiple->node = node->a.node;
	else if (node->kind == NODE_SUM && node->a.node == NODE_ZERO)
		*multiple = (struct multiple){ node->b.node, (u64)multiple->factor * node->number };
	else
		return false;
	return true;
}

/*
 * Compilers multiply by shifts and sums. For all[i] with elements of 88 bytes, the stride shows
 * only once (i * 3) * 4 - i has been made into i * 11.
 */
static bool add_multiples(const struct graph *graph, struct multiple a, struct multiple b,
			  struct multiple *sum)
{
	u32 narrowed = NODE_UNTRACKED;

	for (int steps = 0; steps < MAX_FACTORING; steps++) {
		if (a.node == b.node) {
			*sum = (struct multiple){ narrowed ?: a.node, (u64)a.factor + b.factor };
			return true;
		}
		/* A node comes after its operands, so the later one may lead to the earlier. */
		struct multiple *later = a.node > b.node ? &a : &b;

		narrowed = graph->nodes[later->node].kind == NODE_NARROW ? later->node
									 : NODE_UNTRACKED;
		if (!factor_out(graph, later))
			break;
	}
	return false;
}

struct value graph_sum(struct graph *graph, struct value a, struct value b, s64 scale)
{
	u64 offset = (u64)(s64)a.offset + (u64)(s64)b.offset * scale;
	struct multiple folded;

	if (b.node == NODE_ZERO || !scale)
		return with_offset(graph, a.node, offset);
	if (add_multiples(graph, (struct multiple){ a.node, 1 }, (struct multiple){ b.node, scale },
			  &folded)) {
		a.node = NODE_ZERO;
		b.node = folded.node;
		scale = folded.factor;
	}
	if (a.node == NODE_ZERO && (!scale || scale == 1))
		return with_offset(graph, scale ? b.node : NODE_ZERO, offset);

	struct node sum = { value_of(a.node), value_of(b.node), scale, .kind = NODE_SUM };

	return with_offset(graph, graph_add(graph, sum).node, offset);
}

/* A number that @value is a multiple of. */
static u64 divisor_of(const struct graph *graph, struct value value)
{
	struct multiple multiple = { value.node, 1 };
	s64 offset = value.offset;

	for (int steps = 0; steps < MAX_FACTORING && factor_out(graph, &multiple); steps++)
		;
	u64 divisor = gcd(multiple.factor < 0 ? -(u64)multiple.factor : (u64)multiple.factor,
			  offset < 0 ? -offset : offset);

	return divisor <= UINT16_MAX ? divisor : 1;
}

/*
 * A product of two unknowns is still a multiple of what each is a multiple of. That keeps the
 * stride of cells[y * width], which may be computed as y * (width * sizeof(*cells)).
 */
struct value graph_product(struct graph *graph, struct value a, struct value b)
{
	if (a.node == NODE_ZERO || b.node == NODE_ZERO)
		return graph_sum(graph, value_of(NODE_ZERO), a.node == NODE_ZERO ? b : a,
				 a.node == NODE_ZERO ? a.offset : b.offset);

	u64 divisor = divisor_of(graph, a) * divisor_of(graph, b);

	return graph_sum(graph, value_of(NODE_ZERO), graph_opaque(graph, 0), divisor);
}

struct value graph_plus(struct graph *graph, struct value a, s64 constant)
{
	return constant ? graph_sum(graph, a, graph_constant(graph, constant), 1) : a;
}

struct value graph_narrow(struct graph *graph, struct value a, u8 width, bool is_signed)
{
	const struct node *node = &graph->nodes[a.node];
	u64 number;

	if (width >= sizeof(u64) || !width)
		return a;
	if (graph_number(graph, a, &number)) {
		number &= low_bits(8 * width);
		if (is_signed && number >> (8 * width - 1))
			number |= ~low_bits(8 * width);
		return graph_constant(graph, number);
	}
	if (node->width <= width && (node->width < width || node->is_signed == is_signed))
		return a;

	/* The offset stays outside, as if a[(int)(i + 1)] could not wrap round. */
	struct node narrow = { value_of(a.node), .kind = NODE_NARROW, .width = width,
			       .is_signed = is_signed };

	return with_offset(graph, graph_add(graph, narrow).node, (s64)a.offset);
}

/*
 * Tags are kept in the low four bits, which alignment frees, or above the 47 bits of an address:
 *
 *	(struct node *)(word & ~7UL)
 *	(struct node *)(word & ((1UL << 48) - 1))
 *
 * A mask that clears any other bit leads to another object, such as the start of a page.
 */
bool mask_keeps_pointer(u64 mask)
{
	return (~mask & low_bits(47)) < 16;
}

struct value graph_mask(struct graph *graph, struct value a, u64 mask)
{
	u64 number;

	if (a.node != NODE_IMAGE && graph_number(graph, a, &number))
		return graph_constant(graph, number & mask);
	if (a.node == NODE_FRAME && (s64)mask < 0)
		return with_offset(graph, NODE_FRAME, (a.offset + REALIGNED_FRAME) & mask);
	return graph_add(graph, (struct node){ .a = a, .number = mask, .kind = NODE_MASK });
}
