/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How a benchmark says which addresses are which of its data. A kernel fills its data, describes
 * it, and then works for as long as heat_running() is true.
 *
 * `names` lists the members and variables that hold the bytes or point straight to them. After a
 * semicolon come those that lead there from further away, which are true but no answer:
 * "entry.key; table.buckets". Where descriptions overlap, the later one holds.
 */
#ifndef TESTS_ACCURACY_HEAT_WITNESS_H
#define TESTS_ACCURACY_HEAT_WITNESS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `type` is the program's own struct that the bytes are an array of, or "". */
void heat_own(const void *start, size_t count, size_t element_size, const char *type,
	      const char *names);
/* What is allocated from now on belongs to `names`, until the next call or the kernel's start. */
void heat_filling(const char *names);
bool heat_running(const char *kernel);
/* Keeps a result, so that the compiler cannot drop the work. */
void heat_keep(long result);
unsigned int heat_random(void);

#ifdef __cplusplus
}
#endif

#define OWN(start, count, names) heat_own(start, count, sizeof(*(start)), "", names)
#define OWN_AS(type, start, count, names) heat_own(start, count, sizeof(*(start)), #type, names)
#define NOINLINE __attribute__((noinline))

#endif
