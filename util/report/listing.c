// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/listing.h"

#include "util/base/error.h"
#include "util/report/histogram.h"
#include "util/session/summary.h"

static u64 *counters_of(const struct metrics *metrics, u64 **counters)
{
	if (!*counters)
		*counters = counters_create(metrics);
	return *counters;
}

/* A sample may fall inside an instruction, where the running code was not the file's. */
static struct listing_entry *entry_at(struct listing *listing, u64 address)
{
	const struct function *function = listing->function;
	u32 low = 0, high = function->count;

	while (high - low > 1) {
		u32 middle = low + (high - low) / 2;

		*(function->instructions[middle].address <= address ? &low : &high) = middle;
	}
	return &listing->entries[low];
}

/* A function is analysed once for its own symbol and once for its cold part's. */
static gboolean is_same_function(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a && a->image == b->image && a->entry == b->entry;
}

static void add_hit(const struct hit *hit, void *context)
{
	struct listing *listing = context;
	const struct metrics *metrics = &listing->session->metrics;

	if (!is_same_function(hit->site->function, listing->function) || !listing->function->count)
		return;
	struct listing_entry *entry = entry_at(listing, hit->site->address);

	counters_add_hit(metrics, listing->totals, hit);
	if (hit->site->instruction && hit->target->access->reason != REASON_ADDRESS_MISMATCH) {
		counters_add_hit(metrics, counters_of(metrics, &entry->counters), hit);
		return;
	}
	counters_add_hit(metrics, counters_of(metrics, &entry->stray_counters), hit);
	u64 weight = hit_amount(metrics, hit, COUNTER_WEIGHT);

	if (!entry->stray_target || weight > entry->stray_weight) {
		entry->stray_weight = weight;
		entry->stray_target = hit->target;
	}
}

struct listing *listing_create(struct session *session, const struct function *function)
{
	struct listing *listing = g_new(struct listing, 1);
	struct decoder *decoder = function->arch->decoder_create();

	*listing = (struct listing){
		.session = session,
		.function = function,
		.name = session_symbol_at(session, function->image, function->entry),
		.entries = g_new0(struct listing_entry, function->count),
		.totals = counters_create(&session->metrics),
	};
	for (u32 i = 0; i < function->count; i++) {
		const struct instruction *instruction = &function->instructions[i];
		struct listing_entry *entry = &listing->entries[i];
		size_t size;
		const u8 *code = image_bytes(function->image, instruction->address, &size);

		entry->instruction = instruction;
		entry->text =
			code ? function->arch->format(decoder, code, size, instruction->address)
			     : g_strdup("?");
		entry->target = resolver_target(&session->resolver, instruction->access);
		if (!source_line_at(session->sources, function->image, instruction->address,
				    &entry->line))
			entry->line = (struct source_line){ 0 };
	}
	function->arch->decoder_destroy(decoder);
	session_visit(session, add_hit, listing);
	return listing;
}

void listing_destroy(struct listing *listing)
{
	if (!listing)
		return;
	for (u32 i = 0; i < listing->function->count; i++) {
		g_free(listing->entries[i].text);
		g_free(listing->entries[i].counters);
		g_free(listing->entries[i].stray_counters);
	}
	g_free(listing->entries);
	g_free(listing->totals);
	g_free(listing);
}

static struct key_value key_function(struct session *session, const struct hit *hit)
{
	return (struct key_value){ .number = (uintptr_t)hit->site->function };
}

/* A function without samples can still be read, if its image has any. */
static void find_unsampled(struct session *session, const GPtrArray *rows, const char *name,
			   GPtrArray *found)
{
	g_autoptr(GHashTable) searched = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < rows->len && !found->len; i++) {
		const struct site *site = ((struct histogram_row *)rows->pdata[i])->hottest;

		if (!site->function || !g_hash_table_add(searched, site->image))
			continue;
		const struct symbol *symbol = image_symbol_named(site->image, name);
		const struct function *function =
			symbol && symbol->kind == SYMBOL_FUNCTION
				? session_site_at(session, site->image, symbol->address)->function
				: NULL;

		if (function)
			g_ptr_array_add(found, (void *)function);
	}
}

static void report_missing(struct session *session, const GPtrArray *rows, const char *name,
			   GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (guint i = 0; i < rows->len; i++) {
		const struct histogram_row *row = rows->pdata[i];

		if (g_str_equal(row->values[0].text, name)) {
			error_set(error, "cannot show the code of '%s': %s", name,
				  reason_name(row->hottest->target.access->reason));
			return;
		}
		g_ptr_array_add(names, (char *)row->values[0].text);
	}
	g_autofree char *hint = missing_name_hint(session, name, names);

	error_set(error, "the sampled code has no function named '%s'%s", name,
		  hint ?: "; 'datatype-prof report -s sym' lists those that have samples");
}

GPtrArray *listing_find_functions(struct session *session, const char *name, GError **error)
{
	static const struct sort_key by_function = { "function", KEY_NUMBER, 0, key_function };
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	struct sort_keys keys = { 0 };

	sort_keys_parse(&keys, "sym", NULL);
	keys.at[keys.count++] = &by_function;
	g_autoptr(histogram_t) functions = histogram_of_session(session, &keys);

	histogram_sort(functions, &(struct histogram_order){
					  .metric = metrics_find(&session->metrics, NULL, NULL) });
	for (guint i = 0; i < functions->rows->len; i++) {
		struct site *site = ((struct histogram_row *)functions->rows->pdata[i])->hottest;

		if (site->function && session_symbol_is(session, site, name) &&
		    !g_ptr_array_find_with_equal_func(found, site->function, is_same_function,
						      NULL))
			g_ptr_array_add(found, (void *)site->function);
	}
	find_unsampled(session, functions->rows, name, found);
	if (found->len)
		return g_steal_pointer(&found);
	report_missing(session, functions->rows, name, error);
	return NULL;
}
