/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A patch's commit message: the evidence, the moves, and the lines before and after. */
#pragma once

#include "util/advise/advice.h"
#include "util/advise/moves.h"

struct patch_facts {
	const struct advice *advice;
	const struct demand *demand;
	const struct inspection *inspection;
	const struct moves *moves;
	u32 mends; /* initialisers and constructors that had to change */
};

/* The caller frees it. */
char *patch_message(const struct patch_facts *facts);
