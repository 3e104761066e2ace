/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writing perf.data. A file's header always gives the size of the data that has been flushed, and
 * the data starts with what a reader cannot do without, in the records that a pipe has for it. So
 * the file is whole at every moment; writer_finish() puts the features in their place.
 */
#pragma once

#include "util/record/destination.h"
#include "util/record/features.h"

struct writer;

/*
 * Begin the file for @events, which have their ids. A @compression_level of 0 is none. Both
 * @destination and @features must outlive the writer, which adds features of its own.
 */
struct writer *writer_create(const struct destination *destination, const GPtrArray *events,
			     struct features *features, int compression_level, GError **error);
/* Accepts NULL. */
void writer_destroy(struct writer *writer);

/* Queue whole records of the kinds that the kernel makes. */
void writer_add_records(struct writer *writer, const GByteArray *records);
/* Queue whole records of the kinds that perf makes, which are never compressed. */
void writer_add_user_records(struct writer *writer, const GByteArray *records);
/* Queue an AUXTRACE record, of which this fills in the header and the size, and its trace. */
void writer_add_trace(struct writer *writer, struct perf_record_auxtrace record,
		      const GByteArray *trace);
/* Everything that is queued later is no older than what came before the round that ends here. */
void writer_end_round(struct writer *writer);

size_t writer_queued_size(const struct writer *writer);
u64 writer_written_size(const struct writer *writer);

/* Write what is queued. On failure the file keeps the whole records that did fit. */
bool writer_flush(struct writer *writer, GError **error);
/* Write the features, after the last flush. On failure the file stays as it was. */
bool writer_finish(struct writer *writer, GError **error);
