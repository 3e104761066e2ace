/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The search of a program's sources for code that depends on the order of one struct's members:
 * what the check_*.c files share. It goes by names, and what it cannot rule out counts as found.
 */
#pragma once

#include "util/patch/edits.h"
#include "util/patch/match.h"
#include "util/patch/restraints.h"
#include "util/patch/syntax.h"

/* Macros are followed this deep. */
#define MAX_MACRO_DEPTH 8

/* What the name of a type has to do with the struct. */
enum kinship {
	UNRELATED,
	KIN_SELF,
	KIN_HOLDER,  /* it has one inside, however deep */
	KIN_POINTER, /* a typedef of a pointer to it */
};

/* A part of a list that stands for a field, and must follow it. */
struct listed_field {
	const struct source_field *field;
	struct phrase phrase;
};

/* An initialiser or a constructor that a new order may have to change. */
struct mend {
	struct source *source;
	bool is_constructor;
	GArray *listed; /* struct listed_field, as they are written */
};

/* What initialising a field of a C++ class may do, in any constructor. */
struct construction {
	const char *effects;   /* where it may change something, or NULL */
	const char *variables; /* where it reads something that could change, or NULL */
	bool has_arguments;    /* it is not always made by its default constructor */
	bool is_active;	       /* its type's own constructor or destructor may have effects */
};

struct inspection {
	struct type *type;
	struct source_tree *tree;
	const char *top;
	struct body *body;
	struct restraints *restraints;
	GArray *mends;	     /* struct mend */
	const char *refusal; /* why no order but the present one will do, or NULL */
	const char *abi;     /* why programs outside the tree may be built with it, or NULL */

	/* Keys are interned. */
	GHashTable *tags, *names; /* after "struct", and alone -> enum kinship */
	GHashTable *holding_fields, *pointing_fields; /* of other structs -> enum kinship */
	GHashTable *globals;  /* variables that headers declare -> enum kinship */
	GHashTable *compiled; /* the paths of the files that were compiled with the definition */
	GHashTable *paths;    /* of all files that can see it */
	bool has_namesake;    /* another type has one of its names */
	bool is_seen_by_cxx;
	struct construction *constructions; /* one for each field */
};

/* inspection.c */
/* The kinship of the type that the word at @at names. */
enum kinship kinship_at(const struct inspection *inspection, const struct source *source, int at);
enum kinship kinship_in(GHashTable *table, const struct source *source, int at);
/* "path:line: text", interned. */
const char *reason_at(const struct inspection *inspection, const struct source *source, int at,
		      const char *format, ...) G_GNUC_PRINTF(4, 5);
void refuse(struct inspection *inspection, const char *reason);
/* No padding may be added, and no more holes. */
void keep_size(struct inspection *inspection, const char *reason);
void add_mend(struct inspection *inspection, struct source *source, bool is_constructor,
	      GArray *listed);
/* The definitions of the macro at @at, as an array of struct macro; empty if it is none. */
const GArray *macros_at(const struct inspection *inspection, const struct source *source, int at);
bool is_the_definition(const struct inspection *inspection, const struct source *source, int brace);
bool is_cxx_path(const struct inspection *inspection, const char *path);
bool is_cxx_source(const struct inspection *inspection, const struct source *source);
bool is_system_path(const char *path);

#define for_each_macro(macro, macros)                                                              \
	for (const struct macro *(macro) = (const struct macro *)(macros)->data;                   \
	     (macro) && (macro) < (const struct macro *)(macros)->data + (macros)->len; (macro)++)

/* Fill the tables of names, and @paths. */
bool find_related(struct inspection *inspection, GError **error);

/* Each of these adds restraints and mends, or refuses. */
void check_definition(struct inspection *inspection);
/* The part of that which the definition needs in order to compile. */
void check_pieces(struct inspection *inspection);
void check_interface(struct inspection *inspection);
bool check_lookalikes(struct inspection *inspection, GError **error);
void check_initialisers(struct inspection *inspection, struct source *source);
void check_aggregates(struct inspection *inspection, const struct source *source);
void check_offsets(struct inspection *inspection, const struct source *source);
void check_bytes(struct inspection *inspection, const struct source *source);
void check_constructors(struct inspection *inspection, struct source *source);
/* This one comes after check_constructors() has seen every file. */
void check_construction(struct inspection *inspection);

/* check_initialisers.c: the first @count fields take their values by position. */
void keep_first_fields(struct inspection *inspection, u32 count, const char *reason);

/*
 * path_type.c: whether declarations show that the variable or member at @at, as in a->b[1].c, is
 * neither the struct, nor holds it, nor points to either. Only C is followed.
 */
bool is_declared_unrelated(const struct inspection *inspection, const struct source *source,
			   int at);
/* The word before the . or -> that precedes the member at @at, past any indexes; or 0. */
int word_before_member(const struct source *source, int at);

/* check_bytes.c */
/* What the expression points to, or is if it is no pointer. */
enum kinship kinship_of_value(const struct inspection *inspection, const struct source *source,
			      struct phrase phrase);
/* What the sizeof at @at measures. */
enum kinship kinship_of_sizeof(const struct inspection *inspection, const struct source *source,
			       int at);
/* The field of the struct that the word at @at may name, as in p->name; or NULL. */
const struct source_field *field_used_at(const struct inspection *inspection,
					 const struct source *source, int at);
