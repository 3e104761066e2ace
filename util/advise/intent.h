/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the author has kept on different lines, for loads that the recording may not have had. */
#pragma once

#include "util/advise/demand.h"

/* Fill demand->apart, and keep such chunks from being gathered. The groups must be known. */
void demand_respect_intent(struct demand *demand);
