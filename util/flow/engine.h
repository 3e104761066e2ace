/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The way in to the analysis: from an address in an image to its analysed function. One thread
 * calls these, and the answers do not depend on the number of jobs. What they return lives as long
 * as the engine, which must be destroyed before the images.
 */
#pragma once

#include "util/flow/explanation.h"
#include "util/flow/function.h"

struct engine;

struct code_address {
	struct image *image;
	u64 address;
};

/* @jobs is the number of threads to use; 0 for one on each core. */
struct engine *engine_create(unsigned int jobs);
void engine_destroy(struct engine *engine);

/* Analyse the functions at these addresses in parallel, with a progress bar, and keep them. */
void engine_prepare(struct engine *engine, const struct code_address *addresses, size_t count);

/*
 * The function that holds @address, analysed now if it was not prepared; or NULL and why. Code
 * without debug info is still a function, whose accesses are unknown.
 */
const struct function *engine_function(struct engine *engine, struct image *image, u64 address,
				       enum reason *reason);

/* Analyse again a function that the engine gave, and say why. The caller destroys the result. */
struct explanation *engine_explain(struct engine *engine, const struct function *function);

/* Analyse every function of @image and keep none. @visit is called under a lock, in any order. */
void engine_sweep(struct engine *engine, struct image *image,
		  void (*visit)(const struct function *function, void *context), void *context);

/* The global variable whose bytes hold @address. */
bool engine_global_at(struct engine *engine, struct image *image, u64 address, const char **name,
		      u64 *start, struct type **type);

/* Append to @types the distinct structs and unions of @image that have this tag or typedef. */
void engine_find_types(struct engine *engine, struct image *image, const char *name,
		       GPtrArray *types);
