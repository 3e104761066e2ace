// SPDX-License-Identifier: GPL-2.0-or-later
/* A static function with the name of one in vmlinux.c, and another prototype. */
#include "kernel.h"

static KEEP long show(struct rq *rq) { return rq->clock; }
