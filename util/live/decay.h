/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Letting a session's older samples, and what was concluded from them, give way to newer ones. */
#pragma once

#include "util/session/session.h"

struct decay;

struct decay *decay_create(struct session *session);
void decay_destroy(struct decay *decay);

/*
 * Keep @share of the samples, after a flush of the pass. Whole samples are dropped, each as likely
 * as any other, so counts stay counts and a row without new samples goes away.
 */
void decay_run(struct decay *decay, double share);
