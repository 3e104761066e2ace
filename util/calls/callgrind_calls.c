// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/calls/callgrind_calls.h"

#include "util/base/hash.h"

/*
 * The name tells the outermost run of a recursive function, "f", from the deeper ones, "f'2". The
 * symbol tells static functions of one name apart.
 */
struct function_key {
	const char *object, *name;
	const struct symbol *symbol;
	u32 input, tid;
};

static guint key_hash(const void *data)
{
	const struct function_key *key = data;

	return hash_mix(hash_mix(key->tid, (uintptr_t)key->name), (uintptr_t)key->symbol);
}

static gboolean key_equal(const void *left, const void *right)
{
	return !memcmp(left, right, sizeof(struct function_key));
}

static u32 number_of(struct callgrind_calls *calls, u32 input, u32 tid, struct image *image,
		     const struct code_place *place)
{
	struct function_key key = { place->object, place->function,
				    image ? image_symbol_at(image, place->address) : NULL, input,
				    tid };
	void *number;

	if (!g_hash_table_lookup_extended(calls->numbers, &key, NULL, &number)) {
		number = GUINT_TO_POINTER(g_hash_table_size(calls->numbers));
		g_hash_table_insert(calls->numbers, g_memdup2(&key, sizeof(key)), number);
	}
	return GPOINTER_TO_UINT(number);
}

u32 callgrind_calls_function(struct callgrind_calls *calls, const struct hit *hit)
{
	return number_of(calls, hit->input, hit->tid, hit->site->image, &hit->cost->place);
}

static struct image *image_of(struct session *session, const struct code_place *place)
{
	return place->object ? image_set_get(session->images, place->object, NULL, IMAGE_USER)
			     : NULL;
}

static void on_call(void *context, const struct profile_call *call)
{
	struct callgrind_calls *calls = context;
	struct session *session = calls->session;
	const struct input *input = &session->inputs[calls->input];
	struct image *from = image_of(session, &call->site), *to = image_of(session, &call->callee);
	g_autofree u64 *costs = g_new0(u64, session->metrics.events->len);
	u32 caller = number_of(calls, calls->input, call->tid, from, &call->site);
	u32 callee = number_of(calls, calls->input, call->tid, to, &call->callee);
	const char *name =
		call->site.function ? session_callgrind_name(session, call->site.function) : NULL;

	for (u32 i = 0; i < profile_info(input->profile)->event_count; i++)
		costs[input->events[i]] += call->inclusive[i];
	call_flow_add(calls->flow, caller, callee,
		      code_point_at(calls->points, from, call->site.address, name), costs);
	calls->call_count++;
}

struct callgrind_calls *callgrind_calls_read(struct session *session, struct code_points *points,
					     GError **error)
{
	g_autoptr(callgrind_calls_t) calls = g_new(struct callgrind_calls, 1);

	*calls = (struct callgrind_calls){
		.session = session,
		.points = points,
		.flow = call_flow_create(session->metrics.events->len),
		.numbers = g_hash_table_new_full(key_hash, key_equal, g_free, NULL),
	};
	for (; calls->input < session->input_count; calls->input++) {
		if (!profile_read(session->inputs[calls->input].profile,
				  &(struct profile_visitor){ .call = on_call }, calls, error))
			return NULL;
	}
	return g_steal_pointer(&calls);
}

void callgrind_calls_destroy(struct callgrind_calls *calls)
{
	if (!calls)
		return;
	call_flow_destroy(calls->flow);
	g_hash_table_unref(calls->numbers);
	g_free(calls);
}
