datatype-prof-callers(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

datatype-prof-callers - show who reaches an owner, a type, a member or a function

# SYNOPSIS

*datatype-prof callers* [*-i* _file_]... [_option_...] _name_

*datatype-prof callers* [*-i* _file_]... [_option_...] *--owner* _owner_,...

# DESCRIPTION

Prints the callers of _name_ above, _name_ itself in the middle, and the
functions that it calls and the members that it touches below. Inlined functions
are frames like any other, so a member that is only touched in wrappers leads to
the code that meant it:

```
$ datatype-prof callers counter.value
  share  total  name
 -------------- touched by -------------------------
 100.0%   1.0%  counter_set    calls.c:20 (inlined)
                <- hold        calls.c:25 (inlined)
                <- take        calls.c:30
  75.0%   0.7%    <- often     calls.c:36
                  <- main      calls.c:72
  25.0%   0.2%    <- seldom    calls.c:42
                  <- main      calls.c:73
 -------------- itself -----------------------------
 100.0%   1.0%  struct counter.value
 -------------- members ----------------------------
 100.0%   1.0%  object.users.value
```

*<-* reads "called by". A row without figures has those of the row above. The
source line is the one where most was spent.

*share* is the row's part of _name_, and *total* its part of the whole
recording, callees included. For a function, *self* is what fell on the row's
own instructions and those inlined into it, as in *report -s sym*.

Calls come from the chains of *datatype-prof record* or *perf record -g*, or from
a callgrind file. Any other recording still gives the inlined callers.

# NAMES

_type_
	As in *datatype-prof-annotate*(1): a tag or a typedef. Accesses count
	where the type is embedded in another too. An outcome such as
	*(unknown)* may be named.

_type_._path_
	A member and all that is in it: *sk_buff.len*, *atomic_t.counter*,
	*task_struct.se*. The *[]* of an array may be left out. An access that
	*report* names _tree.left|right_ counts under that name, and for neither
	member alone.

_function_
	Inlined or not, without parameters, mangled or not. It also stands for a
	template's instances and the compiler's copies, such as *walk.isra.0*.
	If a type with samples has the same name, write *stat()*.

_owner_
	As *report* names it, with all that lies behind it: *book*,
	*particles.dx*. It is tried last, so *Order.fills* means the member's own
	bytes if those have samples. *--owner* without _name_ always means the
	owner.

# OPTIONS

*--order* _column_
	Weigh the rows by this metric or event, or order them by *name*.

*--reverse*
	Turn the order round.

*-n*, *--show-nr-samples*
	Show the number of samples in text.

*--percent-limit* _percent_
	Leave out rows with a smaller share of _name_. The default is 3 on a
	terminal, 0.5 for other text, and 0 for CSV and JSON.

*--max-stack* _n_
	Follow callers through _n_ functions, not counting inlined ones. 0 is
	all the way, which is the default; on a terminal it is 3.

The inputs, filters and formats are those of *datatype-prof-report*(1).

# HOW CALLS ARE FOUND

## Recursion

A sample counts once, at the innermost frame of a function that is on its stack
several times. So the callers add up to the total, unless a chain ends early,
and so do the callees with the function's own lines. A function's calls to
itself are left out, and a longer cycle is shown once round.

## Sampled chains

A default recording has only the nearest callers, and *datatype-prof record -g*
has whole chains. perf's *--call-graph dwarf* and *lbr* are read too. The head
says so if many chains end early, and why.

A tail call hides the function that made it. In chains taken by frame pointers,
as with *perf record -g*, a function that sets up no frame also hides its caller.
A hidden function is put back, without a line, if the next call in the chain is a
direct call to it.

## Callgrind

Callgrind counts what each call cost, but not on which stack. What a function
touches is exact, and so are the costs of the calls into and out of a function
that is in no cycle. The rest is an estimate: a function's costs are shared
between its callers in proportion to their calls, even if one caller passes it
other data than another. A function in a cycle, as most of an interpreter's are,
may get less than its due. Callers are followed through at most 8 functions.

# OUTPUT

CSV and JSON have these columns, and JSON has *name*, *kind* (*data* or
*function*) and *calls* (*none*, *sampled* or *counted*) beside the report's
summary.

*role*
	*caller*, *self*, *callee* or *member*, in that order.

*depth*
	1 for a direct caller or callee. A deeper caller belongs to the nearest
	row above it whose depth is one less. 0 for the rest.

*name*, *srcline*, *inlined*
	A function with its line, and 1 if it is inlined there; or a member,
	such as *struct node.next*.

*samples*, *percent*, then any further metrics
	Inclusive, as shares of the whole recording.

*self_samples*, *self_percent*
	On the row's own instructions; for a member, on those of _name_.

# EXIT STATUS

0 if it printed the callers, 1 if it failed or no sample reaches _name_, 2 for
wrong usage.

# SEE ALSO

*datatype-prof-record*(1), *datatype-prof-report*(1),
*datatype-prof-annotate*(1)
