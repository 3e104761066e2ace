// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/calls/callgrind_calls.h"

#include "util/base/hash.h"

#define NO_NUMBER UINT32_MAX

/*
 * The name tells the outermost run of a recursive function, "f", from the deeper ones, "f'2". The
 * symbol tells static functions of one name apart.
 */
struct counted_function {
	const char *object, *name;
	const struct symbol *symbol;
	u32 input, tid;
	u32 number;
};

static guint key_hash(const void *data)
{
	const struct counted_function *key = data;

	return hash_mix(hash_mix(key->tid, (uintptr_t)key->name), (uintptr_t)key->symbol);
}

static gboolean key_equal(const void *left, const void *right)
{
	return !memcmp(left, right, offsetof(struct counted_function, number));
}

static struct counted_function *function_at(struct callgrind_calls *calls, u32 input, u32 tid,
					    struct image *image, const struct code_place *place)
{
	struct counted_function key = { place->object,
					place->function,
					image ? image_symbol_at(image, place->address) : NULL,
					input,
					tid,
					NO_NUMBER };
	struct counted_function *function = g_hash_table_lookup(calls->functions, &key);

	if (!function) {
		function = g_memdup2(&key, sizeof(key));
		g_hash_table_add(calls->functions, function);
	}
	return function;
}

struct counted_function *callgrind_calls_function(struct callgrind_calls *calls,
						  const struct hit *hit)
{
	return function_at(calls, hit->input, hit->tid, hit->site->image, hit->place);
}

u32 callgrind_calls_number(struct callgrind_calls *calls, struct counted_function *function)
{
	if (function->number == NO_NUMBER)
		function->number = calls->numbered++;
	return function->number;
}

static struct image *image_of(struct session *session, const struct code_place *place)
{
	return place->object ? image_set_get(session->images, place->object, NULL, IMAGE_USER)
			     : NULL;
}

void callgrind_calls_add(struct callgrind_calls *calls, u32 index, const struct profile_call *call)
{
	struct session *session = calls->session;
	const struct session_input *input = &session->inputs[index];
	struct image *from = image_of(session, &call->site), *to = image_of(session, &call->callee);
	g_autofree u64 *costs = g_new0(u64, session->metrics.events->len);
	u32 caller = callgrind_calls_number(
		calls, function_at(calls, index, call->tid, from, &call->site));
	u32 callee = callgrind_calls_number(
		calls, function_at(calls, index, call->tid, to, &call->callee));
	const char *name =
		call->site.function ? session_callgrind_name(session, call->site.function) : NULL;

	for (u32 i = 0; i < profile_info(input->profile)->event_count; i++)
		costs[input->events[i]] += call->inclusive[i];
	call_flow_add(calls->flow, caller, callee,
		      code_point_at(calls->points, from, call->site.address, name), costs);
}

struct callgrind_calls *callgrind_calls_create(struct session *session, struct code_points *points)
{
	struct callgrind_calls *calls = g_new(struct callgrind_calls, 1);

	*calls = (struct callgrind_calls){
		.session = session,
		.points = points,
		.flow = call_flow_create(session->metrics.events->len),
		.functions = g_hash_table_new_full(key_hash, key_equal, g_free, NULL),
	};
	return calls;
}

void callgrind_calls_destroy(struct callgrind_calls *calls)
{
	if (!calls)
		return;
	call_flow_destroy(calls->flow);
	g_hash_table_unref(calls->functions);
	g_free(calls);
}
