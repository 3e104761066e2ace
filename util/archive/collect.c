// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/archive/collect.h"

#include <errno.h>

#include "util/archive/images.h"
#include "util/base/error.h"
#include "util/base/file.h"
#include "util/calls/call_graph.h"
#include "util/profile/reader.h"
#include "util/profile/stack_scrub.h"
#include "util/session/type_search.h"

#define FIELDS_THAT_OPEN_FILES (HIT_OWNER | HIT_PATH | HIT_OWN_CALL | HIT_GLOBAL | HIT_ORIGIN)

static void note_return_addresses(const struct hit *hit, void *addresses)
{
	for (u32 i = 0; hit->sample && i < hit->sample->callchain_length; i++)
		g_hash_table_add(addresses, GSIZE_TO_POINTER(hit->sample->callchain[i]));
}

/* A layout shows the types of the members too, and those may be defined in other libraries. */
static void complete_type(const struct hit *hit, void *types)
{
	if (hit->target->type)
		sampled_types_add(types, hit->target->type);
}

static void ignore_stack(const struct hit *hit, const struct histogram_row *group,
			 const struct call_stack *stack, void *context)
{
}

static bool read_everything(struct session *session, GHashTable *return_addresses, GError **error)
{
	g_autoptr(call_graph_t) graph = call_graph_subscribe(session, NULL);
	g_autoptr(sampled_types_t) types = sampled_types_create(session);

	if (return_addresses)
		session_subscribe(session, &(struct consumer){ note_return_addresses,
							       .context = return_addresses });
	session_keep(session, FIELDS_THAT_OPEN_FILES);
	if (!session_read(session, error))
		return false;
	session_visit(session, complete_type, types);
	call_graph_visit(graph,
			 &(struct stack_visitor){ .visit = ignore_stack, .wants_only_names = true },
			 NULL);
	return true;
}

static bool add_recording(struct bundle *bundle, struct profile *profile,
			  GHashTable *return_addresses, GError **error)
{
	g_autoptr(GPtrArray) inputs =
		return_addresses ? profile_scrub_stacks(profile, return_addresses, error)
				 : g_ptr_array_ref(profile->inputs);

	for (guint i = 0; inputs && i < inputs->len; i++) {
		const struct input *input = inputs->pdata[i];
		GBytes *content = file_map(input->fd, input->start, input->size);

		if (!content)
			return error_set(error, "cannot map %s: %s", input->name,
					 g_strerror(errno));
		bundle_add_file(bundle, BUNDLE_RECORDING, input->name, content);
	}
	return inputs;
}

static void add_sources_of(struct session *session, const struct function *function,
			   GHashTable *seen, struct bundle *bundle)
{
	for (u32 i = 0; i < function->count; i++) {
		size_t count;
		const struct source_frame *frames =
			source_frames_at(session->sources, function->image,
					 function->instructions[i].address, &count);

		for (size_t j = 0; j < count; j++) {
			const char *path = frames[j].line.path;
			GBytes *text = path && g_hash_table_add(seen, (void *)path)
					       ? source_file_read(function->image, path)
					       : NULL;

			if (text)
				bundle_add_file(bundle, BUNDLE_SOURCE, path, text);
		}
	}
}

static void add_sources(struct session *session, struct bundle *bundle)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL); /* functions and paths */

	for (guint i = 0; i < session->site_list->len; i++) {
		const struct site *site = session->site_list->pdata[i];

		if (site->function && g_hash_table_add(seen, (void *)site->function))
			add_sources_of(session, site->function, seen, bundle);
	}
}

bool archive_collect(struct session *session, const struct collect_options *options,
		     struct bundle *bundle, GError **error)
{
	struct profile *profile = session->inputs[0].profile;
	const struct bundle *earlier = profile_info(profile)->bundle;
	g_autoptr(GHashTable) return_addresses =
		!options->with_stacks && profile_has_stack_copies(profile)
			? g_hash_table_new(NULL, NULL)
			: NULL;

	bundle->is_on_trust = earlier && earlier->is_on_trust;
	image_set_begin_export(session->images, bundle);
	if (!read_everything(session, return_addresses, error) ||
	    !add_recording(bundle, profile, return_addresses, error) ||
	    !image_set_export(session->images, error))
		return false;
	if (options->with_source)
		add_sources(session, bundle);
	return true;
}
