datatype-prof-allocs(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

datatype-prof-allocs - list allocation sites, with their types, heat and leaks

# SYNOPSIS

*datatype-prof allocs* [*--leaks*] [_option_...]

# DESCRIPTION

Reads a recording made with *datatype-prof record --allocs*, or one of perf's
with the kmem tracepoints, and lists each place that allocates: how often, how
many bytes, the most that it held at once, what it never freed, the type, and
the samples that fell on its objects.

The type is what the code uses the result as. A function that only returns the
result, such as *xmalloc* or *operator new*, is passed over, so the site is the
line that gave the object its type. For an array it is the element's type.

A sample counts for a site if its data address lay in one of the site's objects
at that moment. Samples without a data address count for none; see *dcacheline*
in *datatype-prof-report*(1). *report -s type,alloc* splits each type by site.

# OPTIONS

*--leaks*
	List what was never freed, by stack, largest first. That includes what
	the program could still reach when it exited.

*--data-type* _name_
	Only sites that allocate this type, or whose objects were accessed as it.

*--order* _column_
	Order by a column of numbers, by its CSV name. The default is *percent*,
	and *live_bytes* with *--leaks*. Ties go by *bytes*.

*--top* _n_
	Show only the first _n_ sites or stacks; 0 shows all. Text on a terminal
	has 40 sites or 10 stacks by default.

*--pid*, *--tid*, *--comms*, *--time*, *--cpu*, *--cgroup*
	Count only the allocations and samples that pass. A free counts whoever
	makes it, and whenever. Only the kernel's allocations have a CPU and a
	cgroup.

*--symbols*, *--dsos*, *--owner*, *--path*
	Count only the samples that pass, but all allocations.

The options for inputs and formats are those of *datatype-prof-report*(1).
*allocs* has no browser; in that of *report*, the key *A* shows the same table.

# COLUMNS

*site*
	The function and its line, or its offset if there are no lines. If the
	call is in an inlined function, that and its line follow:
	*main main.c:15 > handle main.c:6*.

*type*
	As in *report*, or *(unknown)*.

*allocations*, *bytes*
	How many, and the sum of the sizes that were asked for. A *realloc* is a
	free and an allocation.

*live_bytes*, *live_objects*
	Not freed when their process exited, or the recording ended. What an
	*exec* sweeps away does not count. An object that a child inherits stays
	its parent's.

*unsure_bytes*
	No free was recorded, but it may be among those that are missing. These
	are never part of *live_bytes* or *--leaks*, and a note says how many
	there are.

*peak_bytes*
	The most that the site held at once, in all processes together.

*samples*, *percent*
	The samples on its objects, and their share of all weight.

*stack*
	With *--leaks*, in place of *samples*, *percent*, *peak_bytes* and
	*unsure_bytes*: the frames, innermost first, between semicolons.

JSON has these as *rows*, beside the totals *allocations*, *bytes*,
*live_bytes*, *live_objects*, *unsure_bytes* and (without *--data-type*)
*peak_bytes*, and *lost* and *notes*. *missed* lists the programs whose
allocations could not be recorded, each with its *program*, *cause* and number
of *processes*; a note names them too.

# THE KERNEL

The kernel traces no bulk frees, and keeps many objects cached. Where an address
is handed out again with no free between, all that the site left is unsure. So
is everything from before a lost event, and everything in a recording that
followed one command. What remains under *--leaks* are suspects, not proven
leaks. A recording by *perf record -p* cannot be told from one of the whole
system; use *-a*.

# EXIT STATUS

0 if it printed an answer, leaks or not; 1 if it failed, as when the recording
has no allocations; 2 for wrong usage.

# EXAMPLES

```
datatype-prof record --allocs -- ./server --bench
datatype-prof allocs --order peak_bytes
datatype-prof allocs --leaks

datatype-prof record -a --allocs -- sleep 5
datatype-prof allocs --data-type sk_buff

perf record -a -g -e 'kmem:km*alloc*,kmem:k*free' -- sleep 5
datatype-prof allocs
```

# SEE ALSO

*datatype-prof-record*(1), *datatype-prof-report*(1)
