datatype-prof(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

datatype-prof - profile memory accesses by data type and struct member

# SYNOPSIS

*datatype-prof* _command_ [_option_...]

*datatype-prof* *--help* | *--version*

# DESCRIPTION

*datatype-prof* says which struct members a program or the kernel spends its
memory time on. It takes each sample to the instruction that caused it, and
works out from the code and its debug info which type and member that
instruction touches. Where it cannot prove a type, it says why.

It records with *perf_event_open*(2), and also reads the files of *perf record*
and of callgrind. Code for x86-64 and arm64 can be analysed on either. Programs
need DWARF: build them with *-g*, at any level of optimisation, or install their
debug packages. The kernel needs its debug package, or else BTF.

# COMMANDS

*record*
	Sample a command, a process or the system into _perf.data_.

*report*
	Show which of a program's data is hot, grouped by any keys.

*top*
	Show that live, for the system or a process.

*annotate*
	Show a type's layout or a function's code, with heat.

*callers*
	Show who reaches an owner, a type, a member or a function.

*allocs*
	List allocation sites, with their types, heat and leaks.

*sharing*
	Find members that fight over a cache line.

*advise*
	Say what is worth changing, and write a better order of members as a patch.

*diff*
	Compare two builds, member by member, and tell a gain from noise.

*archive*
	Pack a recording with all that it takes to read it on another machine.

*coverage*
	Measure how much of a binary can be typed. It needs no recording.

Each has a page, such as *datatype-prof-report*(1), and answers to *--help*.
Options that perf has too are spelled as in perf. Short ones may be joined, and
may have their value attached: *-agF999*, *-j4*, *-stype,sym*.

Results go to standard output; notes, warnings and progress to standard error.

# THE BROWSER

On a terminal, *report* and *annotate* open a browser, unless they are given
*--stdio* or another *--format*. It ranks the owners of the data. *Enter* leads
from one to its paths, types and code, from a type to its layout, and from a
member to the lines that touch it. *T* lists all types, *Esc* goes back, */*
searches, *?* lists all keys and *q* quits.

# EXAMPLES

Find a program's hottest data, and look at one type:

```
datatype-prof record -- ./program
datatype-prof report
datatype-prof annotate --data-type=session
```

Patch that type, and see whether the new build is faster:

```
datatype-prof advise --data-type=session --patch | git apply
cp program program.old && make program
datatype-prof diff --runs=10 ./program.old ./program
```

Sample the kernel for five seconds, and ask for a better layout:

```
datatype-prof record -a --all-kernel -- sleep 5
datatype-prof advise --data-type=sk_buff
```

# ENVIRONMENT

*DEBUGINFOD_URLS*
	Servers to ask for debug files that are not on this machine.

*PERF_BUILDID_DIR*
	The build-id cache, in place of _~/.debug_.

*DATATYPE_PROF_CACHE_MB*
	How much *record* keeps there: see *datatype-prof-record*(1).

*TMPDIR*
	Where pipes, compressed recordings and bundles are unpacked, and where
	*diff --runs* records.

*NO_COLOR*
	If it is set and not empty, text and the browser have no colour.

*TERM*
	If it names a terminal that cannot move its cursor, there is text in
	place of the browser.

# FILES

_perf.data_
	The recording that is written and read by default.

_~/.debug_
	Copies of the binaries that were sampled, by build id. perf shares it.

_../lib/datatype-prof/_
	From the program's folder, the library that *record --allocs* preloads.

# EXIT STATUS

0 if it is done, 1 if it failed, 2 for wrong usage. *record* with a command
passes on that command's status.

# SEE ALSO

*datatype-prof-record*(1), *datatype-prof-report*(1), *datatype-prof-top*(1),
*datatype-prof-annotate*(1), *datatype-prof-callers*(1),
*datatype-prof-allocs*(1), *datatype-prof-sharing*(1),
*datatype-prof-advise*(1), *datatype-prof-diff*(1),
*datatype-prof-archive*(1), *datatype-prof-coverage*(1),
*perf*(1), *pahole*(1)

The tutorial, and the _.md_ files that these pages name, are in _Documentation/_
in the sources.
