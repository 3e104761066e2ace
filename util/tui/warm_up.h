/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "util/analysis/session.h"

/* Load, behind a progress bar, the debug info that a key would otherwise have to wait for. */
void warm_up(struct session *session);
