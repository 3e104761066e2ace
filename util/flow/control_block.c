// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each network layer lays a struct of its own over the bytes of skb->cb, with a macro that leaves
 * no variable:
 *
 *	#define TCP_SKB_CB(skb) ((struct tcp_skb_cb *)&(skb)->cb[0])
 *
 * gcc still describes that struct in each unit that casts to it. One is believed if it alone fits
 * all that the function does with those bytes.
 */
#include "util/flow/candidates.h"
#include "util/flow/resolve.h"
#include "util/ssa/bits.h"

struct use {
	struct access *access;
	u32 at;
	u32 offset; /* in the buffer */
	u64 bits;
	struct type *pointee; /* of the word that is loaded or stored, or NULL */
};

/* A struct, and where it starts in the buffer. */
struct overlay {
	struct type *type;
	u32 start;
};

enum verdict {
	VERDICT_REFUTED,
	VERDICT_OPEN, /* as for a word that is cleared or copied, whatever members are in it */
	VERDICT_MEMBER,
};

/*
 * The kernel names these structs by custom: tcp_skb_cb, napi_gro_cb, netlink_skb_parms and
 * sock_exterr_skb. No other is tried, since some small struct would always fit by chance.
 */
static bool is_overlay_tag(const char *tag)
{
	return g_str_has_suffix(tag, "_cb") || g_str_has_suffix(tag, "_skb") ||
	       strstr(tag, "_skb_");
}

/* The control block, if @access is to a known place in it. */
static const struct member *accessed_buffer(const struct access *access, u32 *offset)
{
	struct span_match match;

	if (access->outcome != OUTCOME_TYPED || g_strcmp0(access->span.type->name, "sk_buff") ||
	    access->span.is_indexed || !access->span.width)
		return NULL;
	span_match(&access->span, &match);
	if (!match.is_in_buffer || g_strcmp0(match.leaves->member->name, "cb"))
		return NULL;
	*offset = match.buffer_offset;
	return match.leaves->member;
}

static struct type_span span_of(const struct use *use, struct overlay overlay)
{
	struct type_span span = use->access->span;

	span.type = overlay.type;
	span.offset = use->offset - overlay.start;
	span.inner = NULL;
	span.pointee = use->pointee;
	return span;
}

static bool may_point_to(const struct span_match *match, struct type *found)
{
	for (u32 i = 0; i < match->leaf_count; i++) {
		struct type *declared = type_pointee(match->leaves[i].type);

		if (declared && (!type_is_record(declared) || declared->is_declaration ||
				 found->is_declaration || type_embeds(found, 0, declared, 0) ||
				 type_embeds(declared, 0, found, 0)))
			return true;
	}
	return false;
}

static enum verdict judge(const struct use *use, struct overlay overlay)
{
	struct type_span span = span_of(use, overlay);
	struct span_match match;

	if (use->offset < overlay.start || span.offset + span.width > overlay.type->size)
		return VERDICT_REFUTED;
	span_match(&span, &match);
	if (use->pointee && type_is_record(use->pointee) && !may_point_to(&match, use->pointee))
		return VERDICT_REFUTED;
	if (match.fit == FIT_EXACT || (match.has_bit_field && use->bits))
		return VERDICT_MEMBER;
	/*
	 * These neither name a member nor speak against the struct: memset() and memcpy() work in
	 * words, `flags |= 1` stores one byte of a member, and `(u8)seq` loads one.
	 */
	if (match.fit == FIT_SEVERAL || span.width >= sizeof(u64) ||
	    (match.fit == FIT_PART &&
	     (use->bits || match.has_bit_field || use->access->operand.direction == MEM_LOAD)))
		return VERDICT_OPEN;
	return VERDICT_REFUTED;
}

/* VERDICT_REFUTED if any use refutes @overlay, and else the best verdict of any use. */
static enum verdict judge_all(const GArray *uses, struct overlay overlay)
{
	enum verdict best = VERDICT_OPEN;

	for (u32 i = 0; i < uses->len; i++) {
		enum verdict verdict = judge(&g_array_index(uses, struct use, i), overlay);

		if (verdict == VERDICT_REFUTED)
			return verdict;
		best = MAX(best, verdict);
	}
	return best;
}

static bool holds(struct overlay outer, struct overlay inner)
{
	return inner.start >= outer.start &&
	       type_embeds(outer.type, inner.start - outer.start, inner.type, 0);
}

/*
 * Whether @answer is true even if the code means @other. udp_skb_cb starts with an inet_skb_parm,
 * so the latter is. tcp_skb_cb has one further on, as an arm of a union, so there the former is.
 */
static bool stands_for(struct overlay answer, struct overlay other)
{
	return answer.start == other.start ? holds(other, answer) : holds(answer, other);
}

/* The overlay that fits, and stands for all others that do. */
static struct overlay find_overlay(struct debug_info *debug, const GArray *uses, u64 buffer_size)
{
	g_autoptr(GPtrArray) types = g_ptr_array_new();
	g_autoptr(GArray) fitting = g_array_new(FALSE, FALSE, sizeof(struct overlay));

	debug->ops->local_structs(debug, is_overlay_tag, types);
	for (u32 i = 0; i < types->len; i++) {
		struct overlay overlay = { types->pdata[i] };

		if (!overlay.type->size || overlay.type->size > buffer_size)
			continue;
		/*
		 * A struct that must outlast another layer's is put at the buffer's end:
		 *
		 *	#define SKB_GSO_CB(skb) ((struct skb_gso_cb *)((skb)->cb + 32))
		 */
		if (judge_all(uses, overlay) == VERDICT_REFUTED)
			overlay.start = buffer_size - overlay.type->size;
		if (judge_all(uses, overlay) != VERDICT_REFUTED)
			g_array_append_val(fitting, overlay);
	}
	const struct overlay *all = (struct overlay *)fitting->data;

	for (u32 i = 0; i < fitting->len; i++) {
		u32 agreeing = 0;

		for (u32 j = 0; j < fitting->len; j++)
			agreeing += stands_for(all[i], all[j]);
		if (agreeing == fitting->len)
			return all[i];
	}
	return (struct overlay){ 0 };
}

/*
 * A layer may also cast in an inline function, whose result is a struct of any name. If that has a
 * member for the access too, nothing tells which is meant:
 *
 *	static inline struct tx_info *tx_info(struct sk_buff *skb) { return (void *)skb->cb; }
 */
static bool has_rival(struct inference *inference, const struct use *use, struct overlay overlay,
		      u64 buffer_size)
{
	const GArray *mentions = mentioned_types(inference);

	for (u32 i = 0; i < mentions->len; i++) {
		const struct mention *mention = &g_array_index(mentions, struct mention, i);
		struct overlay rival = { mention->type };

		if (!mention->is_located && rival.type->size <= buffer_size &&
		    scope_holds(inference->code, mention->scope, use->at) &&
		    !holds(rival, overlay) && !holds(overlay, rival) &&
		    judge(use, rival) == VERDICT_MEMBER)
			return true;
	}
	return false;
}

/*
 * The bytes may also be copied whole to or from a variable, whose struct may have any name:
 *
 *	memcpy(&mtu_info, IP6CBMTU(skb), sizeof(mtu_info));
 */
static bool may_be_copied(const struct function_info *info, const GArray *uses,
			  struct overlay overlay)
{
	u64 end = 0;

	for (u32 i = 0; i < uses->len; i++) {
		const struct use *use = &g_array_index(uses, struct use, i);

		end = MAX(end, use->offset + use->access->span.width);
	}
	for (u32 i = 0; i < info->variables->len; i++) {
		struct overlay copy = { type_strip(
			g_array_index(info->variables, struct variable, i).type) };

		if (type_is_record(copy.type) && copy.type->size == end && !holds(copy, overlay) &&
		    !holds(overlay, copy) && judge_all(uses, copy) != VERDICT_REFUTED)
			return true;
	}
	return false;
}

static void name_member(const struct use *use, struct overlay overlay)
{
	struct access *access = use->access;
	struct span_match match;

	access->span = span_of(use, overlay);
	span_match(&access->span, &match);
	access->span.bits = match.has_bit_field ? use->bits : 0;
	access->span.pointee = match.is_in_union ? use->pointee : NULL;
	access->via = VIA_LATER_USE;
	access->variable = NULL;
	access->source_record = NULL;
	access->source_member = NULL;
}

void resolve_control_blocks(struct inference *inference, struct function *function)
{
	const struct code *code = inference->code;

	if (!code->is_kernel || !code->debug || !code->debug->ops->local_structs)
		return;
	g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(struct use));
	struct access *access = function->accesses;
	u64 buffer_size = 0;

	for (u32 at = 0; at < code->count; at++) {
		if (!code->insns[at].mem_count)
			continue;
		struct use use = { access++, at };
		const struct member *buffer = accessed_buffer(use.access, &use.offset);

		if (!buffer)
			continue;
		buffer_size = buffer->size;
		use.bits = bits_used(inference->ssa, at);
		use.pointee = transferred_pointee(inference, at);
		g_array_append_val(uses, use);
	}
	if (!uses->len)
		return;
	struct overlay overlay = find_overlay(code->debug, uses, buffer_size);

	if (!overlay.type || may_be_copied(code->info, uses, overlay))
		return;
	for (u32 i = 0; i < uses->len; i++) {
		const struct use *use = &g_array_index(uses, struct use, i);

		if (judge(use, overlay) != VERDICT_MEMBER ||
		    has_rival(inference, use, overlay, buffer_size))
			continue;
		name_member(use, overlay);
		if (inference->explanation)
			inference->explanation->accesses[use->at].decision = DECISION_CONTROL_BLOCK;
	}
}
