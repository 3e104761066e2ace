/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One thread's analysis of function after function, with the debug info that it has open. */
#pragma once

#include "util/flow/explanation.h"
#include "util/flow/function.h"
#include "util/types/debug_info.h"

struct analyser;

struct analyser *analyser_create(struct name_indexes *indexes);
/* This frees the types that its functions refer to. */
void analyser_destroy(struct analyser *analyser);

/* NULL if the image has none. */
struct debug_info *analyser_debug_info(struct analyser *analyser, struct image *image);

/* Find the function that @symbol is, or is a part of, and give its entry. */
u64 analyser_select(struct analyser *analyser, struct image *image, const struct symbol *symbol);
/* Analyse the function last selected. NULL if it is too large. */
struct function *analyser_run(struct analyser *analyser, bool wants_paths);
/* The same, but give the reasons instead of the answers. */
struct explanation *analyser_explain(struct analyser *analyser);
