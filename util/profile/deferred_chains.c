// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/deferred_chains.h"

#include "util/profile/input.h"
#include "util/profile/perf_format.h"

#define FLUSH_SIZE (256 << 10)

struct entry {
	u64 cookie;
	u64 offset : 48; /* in the store */
	u64 length : 16; /* in addresses */
};

struct deferred_chains {
	const char *name;
	GArray *entries;     /* by cookie, once finished */
	struct input *store; /* a temporary file; NULL until there is a chain */
	GByteArray *unwritten;
	GArray *joined; /* u64 */
};

struct deferred_chains *deferred_chains_create(const char *name)
{
	struct deferred_chains *chains = g_new(struct deferred_chains, 1);

	*chains = (struct deferred_chains){
		.name = name,
		.entries = g_array_new(false, false, sizeof(struct entry)),
		.unwritten = g_byte_array_new(),
		.joined = g_array_new(false, false, sizeof(u64)),
	};
	return chains;
}

void deferred_chains_destroy(struct deferred_chains *chains)
{
	g_array_unref(chains->joined);
	g_byte_array_unref(chains->unwritten);
	input_destroy(chains->store);
	g_array_unref(chains->entries);
	g_free(chains);
}

static bool flush(struct deferred_chains *chains, GError **error)
{
	bool ok =
		input_append(chains->store, chains->unwritten->data, chains->unwritten->len, error);

	g_byte_array_set_size(chains->unwritten, 0);
	return ok;
}

bool deferred_chains_add(struct deferred_chains *chains, struct cursor body, GError **error)
{
	u64 cookie = cursor_u64(&body), length = cursor_u64(&body);

	if (body.overrun || length > cursor_left(&body) / sizeof(u64))
		return false;
	if (!chains->store)
		chains->store = input_create_temporary(chains->name, error);
	if (!chains->store)
		return true;
	struct entry entry = { cookie, chains->store->size + chains->unwritten->len, length };

	g_array_append_val(chains->entries, entry);
	g_byte_array_append(chains->unwritten, body.at, length * sizeof(u64));
	if (chains->unwritten->len >= FLUSH_SIZE)
		flush(chains, error);
	return true;
}

static int compare_cookies(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return (a->cookie > b->cookie) - (a->cookie < b->cookie);
}

bool deferred_chains_finish(struct deferred_chains *chains, GError **error)
{
	g_array_sort(chains->entries, compare_cookies);
	return !chains->unwritten->len || flush(chains, error);
}

void deferred_chains_join(struct deferred_chains *chains, struct profile_sample *sample)
{
	u32 length = sample->callchain_length;
	guint index;

	if (length < 2 || sample->callchain[length - 2] != PERF_CONTEXT_DEFERRED_CHAIN)
		return;
	struct entry key = { .cookie = sample->callchain[length - 1] };
	u32 own = sample->callchain_length = length - 2;

	if (!g_array_binary_search(chains->entries, &key, compare_cookies, &index))
		return;
	const struct entry *entry = &g_array_index(chains->entries, struct entry, index);
	size_t size = entry->length * sizeof(u64);
	u64 *joined = (void *)g_array_set_size(chains->joined, own + 1 + entry->length)->data;

	if (input_read(chains->store, entry->offset, joined + own + 1, size) != size)
		return;
	memcpy(joined, sample->callchain, own * sizeof(u64));
	joined[own] = PERF_CONTEXT_USER;
	sample->callchain = joined;
	sample->callchain_length = chains->joined->len;
}
