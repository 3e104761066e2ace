datatype-prof-sharing(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

datatype-prof-sharing - show the members that threads fight over

# SYNOPSIS

*datatype-prof sharing* [_option_...]

# DESCRIPTION

A sample is contended if another thread used its cache line shortly before, and
at least one of the two wrote. A load that is stored back at once counts as a
store. *sharing* lists the pairs of members that met so, costliest first, with
their functions, source lines and threads.

*false*
	The two touch different bytes. Another layout cures it: see
	*datatype-prof-advise*(1). *(neighbours)* marks two objects that lie side
	by side, and *(elements)* two elements of an array. *(together)* marks
	two members that several threads both write, such as a lock and its data;
	on two lines, they may cost more.

*true*
	They touch the same bytes, or words of one lock. Only a change to the code cures it.

An access that knows only a part of an object, as a lock's function does, is
named as a member of that object if its rival knows the whole.

*may cost* is the share of all time, weighed as in *datatype-prof-report*(1),
that the pair's accesses took while the line went back and forth. It is an upper
bound: they would take some time without the fight too. A contended sample is
charged to one of its recent rivals, so the pairs add up.

# WHAT MAKES A FIGHT

*The same memory*
	A *MAP_SHARED* range is known by its file and offset, so processes meet
	in it at any address. That takes recorded data mappings, which
	*datatype-prof record* and *perf record -d* save. With *record --allocs*,
	an object does not meet the one whose memory it was given.

*At the same time*
	The two run on different CPUs, and their samples interleave: the line is
	not each one's for four samples or more in turn. In a program, a timer
	must also show that one thread ran without a break across the other's
	access, in at least 2% of their meetings. Other events, a timer of the
	whole system, and threads that spin while they wait do not show that, so
	there turns shorter than four samples can pass for a fight.

*Again and again*
	Both come back at least three times. It is a hand-over if they do not, if
	they keep the line for over 30 ms each time, or if one starts after the
	other is done.

Threads that only took turns are named below the table. On a machine without
free CPUs that includes threads that would fight, so record where they can run
side by side.

# EVIDENCE

*observed*, by the hardware (*hitm* in CSV and JSON)
	The hardware said that a load's line came from another core's cache
	(HITM, or a peer snoop on Arm). Where loads carry that answer, only those
	with a HITM are charged, and never an access that hit the core's own
	cache. One whose writer was not sampled within ten
	windows is listed below the table. This path has been tested on made-up
	recordings, not on hardware.

*observed*, by watchpoints
	At least three times, two CPUs hit the line within 0.1 ms of each other,
	one writing. To confirm a suspect, record with *-e cpu-clock*
	*--watch*=_type_, or with *-e mem:*_address_ for each of the two members.
	That also finds a writer too cheap to draw samples. The cost is the
	timer's time on those instructions, in the ratio of their hits that were
	contended. Without a timer, the column is a *share* of the hits.

*inferred*
	The samples say only where and when. Without memory sampling, addresses
	are worked out from the sampled registers, which *datatype-prof record*
	saves.

The head says how many accesses have an address. A load that overwrites its own
address register has none, nor has an x86 per-CPU or thread-local access.
A busy member that lacks them is named. Callgrind's files have none at all.

Both sides must draw samples, so fights that are spread over very many objects
need a higher rate or a longer window.

# OPTIONS

*--cacheline* _bytes_
	32, 64 (the default), 128 or 256. Use 128 for CPUs with such lines, or
	that fetch lines in pairs.

*--window* _ms_
	How long "shortly before" is; 10 by default.

*--data-type* _name_
	Only pairs with a member of this type, also where it is embedded.

*--owner* _name_,...
	Only pairs in which one side has one of these owners, as *report* names
	them. The other side may have any.

*--percent-limit* _percent_
	Leave out cheaper pairs. Without it, a terminal gets the first dozen.

The options for inputs, formats and filters are those of
*datatype-prof-report*(1). A sample that a filter leaves out is nobody's rival.

# CSV AND JSON

*type*, *member*, *other_member*, *kind*
	*kind* is *false* or *true*. The two members are in the order of their
	names.

*samples*, *percent* and further metrics; *hitm*, *evidence*
	The samples in which the two met, in turns too; how many had a HITM; and
	*hitm*, *observed* or *inferred*.

*scope*, *line*, *other_type*
	*scope* is *object*, *elements*, *neighbours*, or *unknown* if an access
	has no type. *line* is the address of one line where they met.

*variable*, *op*, *sym*, *srcline*, *threads*, and each again with *other\_*
	*variable* names a scalar. *op* is *load*, *store* or *load+store*. The
	function and line are the busiest. *threads* lists thread ids between
	spaces, or in the kernel CPUs.

*together*
	1 for a pair that is marked so, else 0.

*observed*, *cost_percent*
	The contended hits of watchpoints; and *may cost*, which is empty if no
	event measured time.

JSON has the summary of *report*, *cacheline*, *window_ms*, *inferred*,
*addressed_samples*, *in_turns_percent*, *unpaired* (*type*, *member*, *hitm*)
and *rows*.

# EXIT STATUS

0 if it printed an answer, with or without sharing; 1 if it failed or the
recording has no addresses; 2 for wrong usage.

# SEE ALSO

*datatype-prof-advise*(1), *datatype-prof-record*(1), *perf-c2c*(1)
