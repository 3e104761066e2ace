datatype-prof-diff(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

datatype-prof-diff - show what changed between two recordings

# SYNOPSIS

*datatype-prof diff* [_option_...] [_before_ _after_]

# DESCRIPTION

*diff* matches rows by the names of type and member, so offsets may move and
the binary may be rebuilt. Each row has its cost and its share on both sides.
The largest change comes first. Without arguments it compares _perf.data.old_
with _perf.data_, the last two that *datatype-prof record* wrote.

The cost is the sum of the samples' weights, as *datatype-prof-report*(1) defines
them: nanoseconds for a clock, cycles of latency for memory samples. It does not
depend on the sampling rate, but both runs must do the same work. Both
recordings must be of the same events. An event that is not added to the cost,
such as page faults beside a clock, has its totals in the head and its rows with
*--metric*.

Read a type's row before its members'. The member that is used first pays for
the whole line, so it may cost more after a good change.

A change is marked *noise* if it is within three standard errors, taking the
samples as Poisson counts of their own weights. Runs also differ by more than
sampling does; compare two runs of one build to see how much. Callgrind's counts
have no noise.

# THE OLD BINARY

*datatype-prof record* keeps each binary in the build-id cache, so a rebuild in
place loses nothing. For a callgrind file, *datatype-prof advise* does so when it
proposes an order. Otherwise keep a copy at the same path below a folder, and
name that with *--before-symfs*. Without the old binary its samples are
*(unknown)*, and *diff* says so.

# OPTIONS

*-s*, *--sort* _key_,...
	Match rows by these keys of *datatype-prof-report*(1); the default is
	*type,member*. Text is grouped by the first.

*--metric* _name_
	Compare one event, such as *D1mr*, or *latency* or *samples*. The cost
	of *latency* is each measured latency times its period.

*--data-type* _name_,...
	Only accesses to these types. Both builds must have them.

*--percent-limit* _percent_
	Leave out rows that are below this share on both sides. It is 0.5 for
	text, and 0 for CSV and JSON.

*--before-symfs* _dir_, *--before-vmlinux* _file_
	As *--symfs* and *--vmlinux*, for _before_ alone.

The other options of *datatype-prof-report*(1) for formats and filters apply to
both sides. Shares are of the samples that pass the filters.

# CSV AND JSON

A row has the keys; *samples*, *percent* and *cost*, each with *\_before* and
*\_after*; *change*; *noise*, the largest change that is put down to sampling;
and *status*, which is *less*, *more*, *new*, *gone*, *same* or *noise*.

JSON has *metric*, *unit* (*ns*, *events* or *cycles*), the total's *status*,
*rows*, and *before* and *after*: each the summary of *report*, with *file* and
*cost*.

# EXIT STATUS

0 if it printed an answer, changed or not; 1 if it failed or the recordings
cannot be compared; 2 for wrong usage.

# SEE ALSO

*datatype-prof-advise*(1), *datatype-prof-report*(1), *perf-diff*(1)
