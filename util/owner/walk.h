/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A walk along paths from function to function: who called each, and what its calls enter. */
#pragma once

#include "util/base/arena.h"
#include "util/flow/engine.h"

/* The return addresses that came with a sample, which are looked up only as they are needed. */
struct return_chain {
	/* The @index-th from the inside. False past the end, or where nothing is mapped. */
	bool (*frame)(void *context, u32 index, struct code_address *address);
	void *context;
	bool is_exact; /* no frame is missing, apart from those of tail calls */
	u32 used;      /* how many the walk has asked for; its result depends on no others */
};

/* What walks have learnt of the code. */
struct walker {
	struct engine *engine;
	struct call_sites *call_sites;
	struct obstack arena; /* for one walk at a time */
};

void walker_init(struct walker *walker, struct engine *engine);
void walker_deinit(struct walker *walker);

struct caller {
	struct activation *activation;
	const struct path_call *call;
	/* The call is indirect, so it may have entered another function, which jumped on. */
	bool is_unproven;
};

/* One run of a function, on the way to or from the sampled one. */
struct activation {
	const struct function *function;
	u32 frame;	/* the index of its return address in the chain, or NO_FRAME */
	u8 guesses;	/* how many of the calls from the sample to here are not from the chain */
	bool is_callee; /* the walk went down into it, to see what it returns */
	bool knows_callers;
	u8 caller_count;
	struct caller *callers;
};

#define NO_FRAME UINT32_MAX

struct walk {
	struct walker *walker;
	struct return_chain *chain; /* or NULL */
	void *mark;
	int steps_left;
};

/* Gives the activation of the sampled @function. Everything lasts until walk_end(). */
struct activation *walk_begin(struct walk *walk, struct walker *walker, struct return_chain *chain,
			      const struct function *function);
/* Each question has a limit on its steps. This starts the next, and gives @walk. */
struct walk *walk_afresh(struct walk *walk);
void walk_end(struct walk *walk);

/* Every call that may have entered @activation; none if there may be others that are not known. */
u32 walk_callers(struct walk *walk, struct activation *activation, const struct caller **callers);
/* The function that @call enters from @activation, or NULL. */
struct activation *walk_into(struct walk *walk, struct activation *activation,
			     const struct path_call *call);

static inline const struct path_link *link_of(const struct activation *activation, struct path path)
{
	return &activation->function->paths->links[path.link];
}

static inline struct path input_of(const struct activation *activation,
				   const struct path_link *link, u32 index)
{
	return link_input(activation->function->paths, link, index);
}

/* What @caller passes for the argument @link. */
static inline struct path passed_for(const struct caller *caller, const struct path_link *link)
{
	return paths_argument(caller->activation->function->paths, caller->call, link->reg);
}

/* What @callee returns for the result @link. */
struct path returned_for(const struct activation *callee, const struct path_link *link);
