/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One or more recordings, read and resolved. Opening a session counts the samples by distinct
 * instruction and analyses the functions that have any. After that, session_visit() answers from
 * memory unless it is asked for more than was kept. For one thread at a time.
 */
#pragma once

#include "util/base/cleanup.h"
#include "util/image/source.h"
#include "util/session/filter.h"
#include "util/session/metric.h"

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

struct input {
	struct profile *profile;
	u32 *events;	 /* for each of the profile's events, its index in the session's */
	bool is_foreign; /* we cannot decode its architecture */
};

/* The fields are there to be read. */
struct session {
	struct input *inputs;
	u32 input_count;
	struct image_set *images;
	struct source_map *sources;
	struct resolver resolver; /* the engine and the type table */
	struct metrics metrics;
	struct filter filter;
	GHashTable *sites;	 /* the set of struct site */
	GPtrArray *site_list;	 /* the same, in the order of their first samples */
	struct tallies *tallies; /* the hits that are kept in memory */
	unsigned int kept;	 /* enum hit_field: what they tell apart */
	GHashTable *only_types;	 /* the set that --data-type names, or NULL */
	/* The paths of binaries that came without a build id, to the recording's profile_info. */
	GHashTable *unidentified;
	struct alloc_catalog *allocs;
	/* The set of targets that only a data address gave; NULL if no site could have any. */
	GHashTable *address_targets;
	GStringChunk *strings;
};

/* @keep is the enum hit_field that later visits will ask for. */
struct session *session_open(const struct session_options *options, unsigned int keep,
			     GError **error);
void session_destroy(struct session *session);
DEFINE_AUTOPTR(session)

/*
 * Give @visit every hit that passes the filters, with at least @fields (enum hit_field) filled.
 * This cannot fail if they were all kept and HIT_EACH_SAMPLE is not among them.
 */
bool session_visit(struct session *session, unsigned int fields, hit_visitor *visit, void *context,
		   GError **error);
/* The same for HIT_EACH_SAMPLE, but only of some sites. The fewer they are, the quicker it is. */
bool session_visit_sites(struct session *session, site_chooser *wants_site, hit_visitor *visit,
			 void *context, GError **error);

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
/* Callgrind's name for a function, without its mark of recursion: "walk" for "walk'2". */
const char *session_callgrind_name(struct session *session, const char *name);
/* "walk.c:5", or "". */
const char *session_line_name(struct session *session, const struct source_line *line);
const char *session_source_line(struct session *session, struct site *site);
/* The member's path, or "". */
const char *session_member(struct session *session, struct target *target);
/* The variable that is or points to the object, or "". */
const char *session_variable(struct session *session, struct target *target);

/* "struct node" or an outcome such as "(unknown)". It is not interned. */
const char *target_type_name(const struct target *target);
/* The image's name, or "[unknown]". It is not interned. */
const char *site_dso(const struct site *site);
