/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the return addresses that came with a sample to the calls that led to it. */
#pragma once

#include "util/analysis/call_frame.h"

struct chain_reader;

struct chain_reader *chain_reader_create(struct code_points *points);
void chain_reader_destroy(struct chain_reader *reader);

/*
 * Append the struct code_point of each call to @calls, innermost first. @hit needs its sample.
 * False if the chain went astray, as it does in code without frame pointers: it is cut there.
 */
bool chain_reader_read(struct chain_reader *reader, const struct hit *hit, GPtrArray *calls);
