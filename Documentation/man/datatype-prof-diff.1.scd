datatype-prof-diff(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

datatype-prof-diff - show what changed between two builds, and whether it is noise

# SYNOPSIS

*datatype-prof diff* [_option_...] *--runs*=_n_ _command_ _command_++
*datatype-prof diff* [_option_...] *--before*=_file_... *--after*=_file_...++
*datatype-prof diff* [_option_...] [_before_ _after_]

# DESCRIPTION

*diff* compares runs of two builds. It makes the recordings with *--runs*, or
takes any number on each side. Without arguments it compares _perf.data.old_
with _perf.data_, the last two that *datatype-prof record* wrote.

```
datatype-prof diff --runs=10 './old input' './new input'
datatype-prof diff -s owner --before=old{1,2,3}.data --after=new{1,2,3}.data
```

Rows are matched by the names of type and member, or with *-s owner* by the
program's own data that leads to them, so offsets may move and the binary may be
rebuilt. Each row has its cost in the mean run and its share on both sides, the
change, and an interval for that. The largest change comes first.

Two rows are about the whole run. *(total)* is the cost of all samples that pass
the filters; with a clock, that is CPU time. *(elapsed time)* is from the
command's exec to its exit, whatever the filters. It is there if every recording
followed a command to its end, and so not after *record -a* or *-p*.

The cost is the sum of the samples' weights, as *datatype-prof-report*(1) defines
them: nanoseconds for a clock, cycles of latency for memory samples. It does not
depend on the sampling rate, but all runs must do the same work. All
recordings must be of the same events. An event that is not added to the cost,
such as page faults beside a clock, has its totals in the head and its rows with
*--metric*.

Read a type's row before its members'. The member that is used first pays for
the whole line, so it may cost more after a good change.

# WHEN A CHANGE IS ESTABLISHED

Runs of one build differ by far more than sampling does, so only repeats can
establish a change in time.

*Two or more runs a side*
	A change is established if its interval does not hold 0, and is *noise*
	otherwise. That does not mean no change: the interval says how large one
	could hide. To halve it takes about four times the runs, or a quieter
	machine. Ten runs a side can find 3% where runs differ by 1%.

*One run on either side*
	There is no interval. A change within three standard errors of sampling
	is *noise*. A larger one is *unproven*, and has a *?* in the text.

*Exact counts*
	These need no repeats. Callgrind's counts have no noise. Page faults and
	watchpoints that were recorded at a period of 1, with none lost, are
	established beyond three times the square root of the two counts' sum.
	The estimates of *record --watch* are not exact. Give repeats all the same
	if the counts depend on how threads meet, and they are judged as times are.

The intervals of one comparison hold together 19 times in 20, so at most 1 in 20
comparisons of a build with itself claims a change in any row. A third of that
risk goes to the total, a third to the elapsed time, and a third to the rows, in
proportion to their cost. Small rows therefore have wide intervals; a filter
such as *--owner* or *--data-type*, chosen beforehand, narrows those that are
left. Each is a t interval for the logarithm of the ratio of the means, the
wider of Welch's and Student's, and never takes a row to vary less than its
sampling does.

A machine's speed drifts. If the samples' times show that one side was recorded
after the other, *diff* says so and widens the intervals: a change must then be
over twice the standard deviation of a run, however many runs there are. That
cannot cover a machine that was steady within each batch and different between
them, so take turns, as *--runs* does. Choose the number of runs beforehand:
trying again until a change shows will find one by chance.

Six or more pairs of runs are compared pair by pair, with a paired t interval, so
that what the machine did to both runs of a pair cancels out. *--runs* makes such
pairs, and draws lots for the half in which each side goes first. Recordings of
your own count as pairs if their times show them made two by two, with each side
first as often as the other.

One build of a list walk was recorded 400 times with *cpu-clock*, on an
overloaded virtual machine of two cores where its CPU time varied by 38%. Cut
into unpaired comparisons of 3, 5 and 10 runs a side, 3 of 126 claimed a change
somewhere with the runs in turn, and 2 of 126 with them in batches. The allowance
for drift was chosen on those runs; without it, 7 did. In 60 comparisons of a
Box2D program with itself by *--runs=6*, also under load, no type or member had a
claim. There is no such figure for hardware events.

# THE OLD BINARY

*datatype-prof record* keeps each binary in the build-id cache, so a rebuild in
place loses nothing. For a callgrind file, *datatype-prof advise* does so when it
proposes an order. Otherwise keep a copy at the same path below a folder, and
name that with *--before-symfs*. Without the old binary its samples are
*(unknown)*, and *diff* says so.

# OPTIONS

*--runs* _n_
	Record the two commands in _n_ pairs, up to 250, and compare
	them. _/bin/sh_ runs each, with no standard input and with its standard
	output dropped; redirect them inside the quotes. A run that fails ends the
	comparison. The recordings are made in *$TMPDIR* and removed.

*--record* _options_
	With *--runs*, options for *datatype-prof-record*(1), in quotes:
	*--record='--all-user -F 1000'*.

*--keep* _dir_
	With *--runs*, keep the recordings as _dir/before-1.data_,
	_dir/after-1.data_ and so on, to compare them again by other keys.
	A folder that has more runs from an earlier comparison is refused.

*--before* _file_, *--after* _file_
	One run of the old or the new build. Repeat them for each run; the sides
	need not have as many.

*-s*, *--sort* _key_,...
	Match rows by these keys of *datatype-prof-report*(1); the default is
	*type,member*. Text is grouped by the first, so *-s owner,type* shows
	what lies behind each owner.

*--owner* _name_,...
	Only samples in or behind these members or variables.

*--metric* _name_
	Compare one event, such as *D1mr*, or *latency* or *samples*. The cost
	of *latency* is each measured latency times its period.

*--data-type* _name_,...
	Only accesses to these types. Both builds must have them.

*--percent-limit* _percent_
	Leave out rows that are below this share on both sides. It is 0.5 for
	text, and 0 for CSV and JSON.

*--before-symfs* _dir_, *--before-vmlinux* _file_
	As *--symfs* and *--vmlinux*, for the old build alone.

*--format* *html*
	Write one page, with an address for each row, and for each struct the heat
	maps of both sides. It has no source text and makes no request.

The other options of *datatype-prof-report*(1) for formats and filters apply to
both sides, except *-i*. Shares are of the samples that pass the filters.

# CSV AND JSON

A row has the keys; *samples* (in all runs), *percent* and *cost* (in the mean
run), each with *\_before* and *\_after*; *change*; *noise*, the largest change
that is put down to chance; *status*; and the interval, *change_low* and
*change_high*, which are empty if there is none. They are in the cost's unit,
for a run that cost *cost_before*.

*status* is *less*, *more*, *new* or *gone* for a change that is established,
and else *noise*, *unproven*, or *same* for exact counts that are equal.

JSON has *metric*, *unit* (*ns*, *events* or *cycles*), the total's *status*,
*notes*, *rows*, and *before* and *after*: each the summary of *report* for all
its runs, with the first *file*, the *command* of *--runs*, the number of *runs*
and the mean *cost*. *total* and *elapsed* each have a row's *cost_before*,
*cost_after*, *change*, *change_low*, *change_high* and *status*. *elapsed* is in
nanoseconds, or null.

# EXIT STATUS

0 if it printed an answer, changed or not; 1 if it failed, a command failed or
the recordings cannot be compared; 2 for wrong usage.

# SEE ALSO

*datatype-prof-advise*(1), *datatype-prof-report*(1), *perf-diff*(1)
