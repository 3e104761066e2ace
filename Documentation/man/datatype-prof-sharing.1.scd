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

The cost is the pair's share of all weight, as in *datatype-prof-report*(1). A
contended sample is charged to one of its recent rivals, so the pairs add up.

These are not sharing: a line that is only read; threads that each use their own
object; a thread that moves between CPUs; in the kernel, tasks that take turns
on one CPU; and a hand-over. In a hand-over the two come back fewer than three
times, or keep the line for over 30 ms each time, or one starts after the other
is done.

Threads that take short turns, as they do on a busy machine or on one CPU, count
as if they ran side by side, and the head says so. For that, a gap of up to
100 ms in a run of samples is taken for other programs' time, and left out of the
window. Short bursts of work between short sleeps look the same.

# EVIDENCE

*hitm*
	The hardware said that a load's line came from another core's cache
	(HITM, or a peer snoop on Arm). Where loads carry that answer, only those
	with a HITM are charged. One whose writer was not sampled within ten
	windows is listed below the table. This path has been tested on made-up
	recordings, not on hardware.

*inferred*
	The samples say only where and when. Without memory sampling, addresses
	are worked out from the sampled registers, which *datatype-prof record*
	saves. The cost is then all the time of those accesses, not only what the
	fight adds to it.

The head says how many accesses have an address. A load that overwrites its own
address register has none, nor has an x86 per-CPU or thread-local access.
A busy member that lacks them is named. Callgrind's files have none at all.

Both sides must draw samples, so fights that are spread over very many objects
need a higher rate or a longer window. Addresses are virtual: memory that two
processes share is not seen to be the same.

# OPTIONS

*--cacheline* _bytes_
	32, 64 (the default), 128 or 256. Use 128 for CPUs with such lines, or
	that fetch lines in pairs.

*--window* _ms_
	How long "shortly before" is; 10 by default. Memory that is freed and
	used again within it can pass for shared.

*--data-type* _name_
	Only pairs with a member of this type, also where it is embedded.

*--percent-limit* _percent_
	Leave out cheaper pairs. Without it, a terminal gets the first dozen.

The options for inputs, formats and filters are those of
*datatype-prof-report*(1). A sample that a filter leaves out is nobody's rival.

# CSV AND JSON

*type*, *member*, *other_member*, *kind*
	*kind* is *false* or *true*. The two members are in the order of their
	names.

*samples*, *percent* and further metrics; *hitm*, *evidence*
	The cost, how many of its samples had a HITM, and *hitm* or *inferred*.

*scope*, *line*, *other_type*
	*scope* is *object*, *elements*, *neighbours*, or *unknown* if an access
	has no type. *line* is the address of one line where they met.

*variable*, *op*, *sym*, *srcline*, *threads*, and each again with *other\_*
	*variable* names a scalar. *op* is *load*, *store* or *load+store*. The
	function and line are the busiest. *threads* lists thread ids between
	spaces, or in the kernel CPUs.

*together*
	1 for a pair that is marked so, else 0.

JSON has the summary of *report*, *cacheline*, *window_ms*, *inferred*,
*addressed_samples*, *unpaired* (*type*, *member*, *hitm*) and *rows*.

# EXIT STATUS

0 if it printed an answer, with or without sharing; 1 if it failed or the
recording has no addresses; 2 for wrong usage.

# SEE ALSO

*datatype-prof-advise*(1), *datatype-prof-record*(1), *perf-c2c*(1)
