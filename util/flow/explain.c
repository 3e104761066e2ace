// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/flow/explain.h"

#include "util/image/demangle.h"

struct explanation *explanation_create(u32 instruction_count)
{
	struct explanation *explanation = g_new(struct explanation, 1);

	*explanation = (struct explanation){ g_new0(struct explained_access, instruction_count),
					     instruction_count };
	return explanation;
}

static void clear_access(struct explained_access *access)
{
	for (u32 i = 0; i < access->claim_count; i++)
		g_free(access->claims[i].name);
	g_free(access->claims);
	*access = (struct explained_access){ 0 };
}

void explanation_destroy(struct explanation *explanation)
{
	if (!explanation)
		return;
	for (u32 i = 0; i < explanation->count; i++)
		clear_access(&explanation->accesses[i]);
	g_free(explanation->accesses);
	g_free(explanation);
}

static char *source_name(const struct code *code, const struct claim_source *source)
{
	const struct call *call = code->calls[source->from];

	if (source->origin == ORIGIN_ARGUMENT || source->origin == ORIGIN_RESULT)
		return call && call->callee ? demangle(call->callee->name, false) : g_strdup("");
	return access_variable_name(&(struct access){ .variable = source->name,
						      .source_record = source->source_record,
						      .source_member = source->source_member });
}

static struct explained_claim
describe_claim(const struct code *code, const struct candidate *candidate, enum standing standing)
{
	return (struct explained_claim){
		.type = candidate->pointer.type,
		.offset = candidate->pointer.offset,
		.stride = candidate->pointer.stride,
		.is_vtable = candidate->pointer.is_vtable,
		.name = source_name(code, &candidate->source),
		.address = code->addresses[candidate->source.from],
		.has_score = !candidate->source.is_copy && !candidate->rejection,
		.score = candidate->score,
		.origin = candidate->source.origin,
		.rank = candidate->rank,
		.fit = candidate->placement == PLACED_INSIDE ? candidate->match.fit : FIT_NONE,
		.standing = standing,
	};
}

static void describe_base(const struct inference *inference, struct value address,
			  struct explained_access *access)
{
	const struct code *code = inference->code;
	u32 root = inference->graph->nodes[address.node].root;
	const struct node *node = &inference->graph->nodes[root];
	u32 at = node->kind == NODE_PHI ? inference->cfg->blocks[node->at].first : node->at;

	if (root < NODE_FIXED_COUNT || node->kind == NODE_LARGE || node->kind == NODE_IMPORT ||
	    node->kind == NODE_THREAD_LOCAL) {
		access->base = root == NODE_FRAME  ? BASE_IS_FRAME
			       : root <= NODE_ZERO ? BASE_IS_COMPUTED
						   : BASE_IS_FIXED;
		return;
	}
	for (u32 place = 0; place < inference->ssa->place_count; place++) {
		if (inference->ssa->entry[place].node == root) {
			access->base = BASE_IS_ARGUMENT;
			return;
		}
	}
	access->base_address = code->addresses[at];
	if (node->kind == NODE_LOAD)
		access->base = BASE_IS_LOADED;
	else if (node->kind == NODE_PHI || node->kind == NODE_SELECT)
		access->base = BASE_IS_JOINED;
	else if (code->insns[at].control == CONTROL_CALL)
		access->base = BASE_IS_RESULT;
}

static int compare_claims(const void *left, const void *right)
{
	const struct explained_claim *a = left, *b = right;

	return a->standing != b->standing ? a->standing - b->standing : b->score - a->score;
}

void explain_access(struct inference *inference, const struct candidates *candidates,
		    const struct candidate *chosen, u32 width)
{
	struct explained_access *access = &inference->explanation->accesses[candidates->at];
	GArray *claims = g_array_new(FALSE, FALSE, sizeof(struct explained_claim));
	const struct candidate *winner = NULL;
	struct explained_claim claim;
	struct candidates scored;
	int top_score = INT_MIN;

	/* A container or a copy takes a candidate's place, so get the claims as they first were. */
	candidates_score(&scored, inference, candidates->value, candidates->at, width);
	if (chosen && chosen->source.is_copy) {
		claim = describe_claim(inference->code, chosen, STANDING_CHOSEN);
		g_array_append_val(claims, claim);
	} else if (chosen) {
		winner = &scored.items[chosen - candidates->items];
	}
	for_each_candidate(candidate, &scored)
		top_score = MAX(top_score, candidate->score);
	for_each_candidate(candidate, &scored) {
		enum standing standing =
			candidate->score == top_score ? STANDING_TOP_SCORE : STANDING_LOWER_SCORE;

		claim = describe_claim(inference->code, candidate,
				       candidate == winner ? STANDING_CHOSEN
							   : candidate->rejection ?: standing);
		g_array_append_val(claims, claim);
	}
	g_array_sort(claims, compare_claims);
	clear_access(access);
	access->claim_count = claims->len;
	access->claims = (struct explained_claim *)g_array_free(claims, FALSE);
	access->decision = candidates->decision;
	describe_base(inference, candidates->value, access);
}
