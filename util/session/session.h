/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One or more recordings, read once. Open a session, say what is to be kept of each sample,
 * subscribe whatever needs more than that, and read it. The samples are then summed in memory, for
 * any number of visits. For one thread at a time.
 */
#pragma once

#include "util/base/cleanup.h"
#include "util/heap/alloc_site.h"
#include "util/session/command_life.h"
#include "util/session/filter.h"
#include "util/session/metric.h"
#include "util/types/source.h"

struct session_options {
	char **inputs; /* merged; NULL for perf.data */
	char *vmlinux, *symfs;
	int jobs; /* 0 for one on each core */
	gboolean no_skid;
	bool is_relative; /* percentages are of what passes the filters, not of all samples */
	struct filter_options filter;
};

/* The inputs, or the default one. The list ends with NULL. */
const char *const *session_input_paths(const struct session_options *options);

struct session_input {
	struct profile *profile;
	u32 *events;	 /* for each of the profile's events, its index in the session's */
	bool is_foreign; /* we cannot decode its architecture */
	struct command_life command; /* set by the pass */
};

/* The fields are there to be read. */
struct session {
	struct session_input *inputs;
	u32 input_count;
	unsigned int gives; /* enum source_ability, of any input */
	struct image_set *images;
	struct source_map *sources;
	struct resolver resolver; /* the engine and the type table */
	struct metrics metrics;
	struct filter filter;
	bool is_relative;
	struct alloc_catalog *allocs;
	GStringChunk *strings;

	GHashTable *sites;		     /* the set of struct site */
	GPtrArray *site_list;		     /* the same, in the order of their first samples */
	guint located_sites, resolved_sites; /* how far down that list each step has come */
	GHashTable *symbols;		     /* the set of those that have a site */
	size_t new_functions;		     /* of those, how many wait to be analysed */
	struct build_check *builds;
	struct attributions *attributions;
	GHashTable *address_targets; /* the set of targets that only a data address gave */
	GHashTable *code_places;     /* see own_code.h */
	struct sampled_types *sampled_types;
	bool has_new_types;
	GHashTable *only_types; /* the set that --data-type names, or NULL */

	struct tallies *tallies; /* the hits that are kept in memory */
	GArray *consumers;	 /* struct consumer */
	unsigned int kept;	 /* enum hit_field: what the tallies tell apart */
	unsigned int needs;	 /* the same, with what the consumers read */
	bool needs_addresses;	 /* so each hit's is worked out, where it can be */
};

/* This reads no samples yet. */
struct session *session_open(const struct session_options *options, GError **error);
void session_destroy(struct session *session);
DEFINE_AUTOPTR(session)

/* Before reading: have visits tell @fields (enum hit_field) apart too. */
void session_keep(struct session *session, unsigned int fields);
/* Before reading: have each hit pushed to @consumer, which is copied. */
void session_subscribe(struct session *session, const struct consumer *consumer);
/* Push every input through a pass (pass.h), and settle. */
bool session_read(struct session *session, GError **error);
/* Bring the metrics and the filter on types up to date. Fails if that names an unknown type. */
bool session_settle(struct session *session, GError **error);

/* Give @visit the sums of the hits that pass the filters, with the fields that were kept. */
void session_visit(struct session *session, hit_visitor *visit, void *context);

/* These are for the pass. */
void session_push(struct session *session, struct hit *hit);
void session_push_call(struct session *session, u32 input, const struct profile_call *call);
/* Choose the events of `percent`, by the samples so far. */
void session_weigh(struct session *session);
/* @type, which may be NULL, is that of a new target. */
void session_note_type(struct session *session, struct type *type);
/* Let the filter on types take those that were noted into account. */
void session_match_types(struct session *session);

/* The site of exact samples at @address, resolved now if it is new. @image may be NULL. */
struct site *session_site_at(struct session *session, struct image *image, u64 address);

/* The names below live as long as the session. Equal ones are equal pointers; none is NULL. */

const char *session_intern(struct session *session, const char *text);
const char *session_printf(struct session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The demangled name of the function at @address, or "[unknown]". @image may be NULL. */
const char *session_symbol_at(struct session *session, struct image *image, u64 address);
const char *session_symbol(struct session *session, struct site *site);
/*
 * Whether @name means the site's function: mangled or not, with parameters or without. A plain name
 * also stands for a template's instances and for the compiler's copies, such as walk.isra.0.
 */
bool session_symbol_is(struct session *session, struct site *site, const char *name);
/* The part of that which needs no symbol. @function is a name as the session gives it. */
bool function_name_is(const char *function, const char *name);
/* Whether a listing may show @function as @name, which stands for instances and copies likewise. */
bool function_shortens_to(const char *function, const char *name);
/* Callgrind's name for a function, without its mark of recursion: "walk" for "walk'2". */
const char *session_callgrind_name(struct session *session, const char *name);
/* "walk.c:5", or "". */
const char *session_line_name(struct session *session, const struct source_line *line);
const char *session_source_line(struct session *session, struct site *site);
/* The function of a return address, and its line or offset: "main walk.c:30". */
const char *session_frame_name(struct session *session, struct code_address frame);
/* The member's path, or "". */
const char *session_member(struct session *session, struct target *target);
/* The variable that is or points to the object, or "". */
const char *session_variable(struct session *session, struct target *target);

/* The name of the owner, or "". Not interned, but equal names that are not empty are one pointer.
 */
const char *target_owner(const struct target *target);
/* "struct node" or an outcome such as "(unknown)". It is not interned. */
const char *target_type_name(const struct target *target);
/* The image's name, or "[unknown]". It is not interned. */
const char *site_dso(const struct site *site);
