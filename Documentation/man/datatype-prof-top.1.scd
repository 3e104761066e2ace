datatype-prof-top(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

datatype-prof-top - show which data is hot now

# SYNOPSIS

*datatype-prof top* [*-a* | *-p* _pid_ | *-t* _tid_ | *-G* _cgroup_] [_option_...]

# DESCRIPTION

Samples the system or running processes, as *record* does, and shows what
*report* would, every two seconds. On a terminal it is the browser, from owner
to member to code, and every screen follows the samples. Otherwise it prints a
table at each refresh.

At each refresh, one in eight of the older samples is dropped, so a sample's
weight halves in about five refreshes, and a row without new samples goes away.

It writes no file unless asked to, not even to the build-id cache. The binaries
of a container, and those that have been deleted or replaced, are read through
_/proc_ while their process runs. If a binary that it has read is overwritten in
place, as *cp* does it, the samples start afresh.

It ends on *q*, SIGINT or SIGTERM, when the reader of its output has gone, and
when the processes of *-p* and the children that they have started have ended.

# KEYS

*?* lists them all. Beside the browser's own:

*p*
	Pause, or go on. Every screen then shows the samples as they were, and
	*top* stays open even if its target ends. Samples that come during the
	pause are not shown later.

*W*
	Save a recording of the last 30 seconds, or of the last 16 MB if that is
	less; in a pause, of those before it. Callers, sharing and advice are not
	live: *report* shows them from that file. Its binaries are not copied, so
	use *datatype-prof archive* before they are rebuilt.

*z*
	Turn *--zero* on or off.

*Z*
	Start afresh: drop all samples, and look for files again, as after
	installing a debug package.

# WHAT IS SAMPLED

*-a*, *--all-cpus*
	The whole system. It is the default, and needs CAP_PERFMON or a
	_kernel.perf_event_paranoid_ of at most 0.

*-F*, *--freq* _hz_|*max*
	Samples a second on each CPU. By default the CPUs share about 4000, with
	at most 999 and at least 19 each, which keeps the cost of *top* the same
	on a large machine. Raise it for a process that uses few of many CPUs.

*-K*, *--hide_kernel_symbols*, *--all-user*
	Sample user space only.

*-U*, *--hide_user_symbols*, *--all-kernel*
	Sample the kernel only. These two letters are as in *perf top*, which is
	the other way round from *record*.

*-p*, *--pid*; *-t*, *--tid*; *-C*, *--cpu*; *-G*, *--cgroup*; *-i*, *--no-inherit*
	The target, as in *datatype-prof-record*(1).

*-e*, *--event*; *-c*, *--count*; *--ldlat*; *--op*; *-m*, *--mmap-pages*
	The events, as there. Arm SPE makes a trace, which *top* cannot read, so
	it samples cycles instead. PEBS and IBS have never run live on hardware.

*-g*, *--call-chains*; *--call-graph* _mode_
	As there. Longer chains find more owners, and go into a saved recording.

# WHAT IS SHOWN

*-d*, *--delay* _seconds_
	Refresh this often, from 0.1 to 3600. The default is 2. At most 16 MB of
	samples wait for a refresh; if more came, the head says so.

*-z*, *--zero*
	Show only the samples since the last refresh.

*--stdio*, *--tui*
	Print tables, even on a terminal; or fail if the browser cannot open.

*-E*, *--entries* _n_
	Print _n_ rows of each table, or with 0 all. The default is 20.

*-s*, *--sort*; *-H*, *--hierarchy*; *-n*, *--show-nr-samples*; *--percent-limit*
	The rows, as in *datatype-prof-report*(1), but for the key *alloc*.

*--comms*; *--dsos*; *-S*, *--symbols*; *--owner*; *--path*; *--data-type*
	Filters, as there. A name that matches nothing is no error, since it may
	match later.

*-k*, *--vmlinux*; *--symfs*; *--no-skid*
	As there.

*--debuginfod*
	Download missing files from the servers in *DEBUGINFOD_URLS*, into that
	client's cache. Without this, *top* asks no server.

*-o*, *--output* _file_
	Where *W* saves; an earlier file becomes _file_.old. By default each save
	gets a new name, _perf.data.DATE-TIME_.

# COST

Time and memory go into each function that is sampled for the first time, so
both depend on how much different code runs. Once *top* has grown by half, it
drops all that it knows and starts afresh. On a host that keeps running new
programs it never gets warm; narrow it there with *-p* or *-G*.

These are one run each, with default options and timer samples, on two shared
AMD EPYC cores. CPU time and resident size were read from _/proc_ at least once a
minute, and the first two minutes are left out.

- The browser with *-p*, on one busy *python3-dbg*, for 5 minutes: 1.7% of a
  CPU, and 118 to 120 MB.
- *--stdio* with *-p*, on one *python3-dbg* that works ten times a second, for 50
  minutes: 1.1% of a CPU, at most 103 MB, and 86 MB at the end.
- *--stdio* with *-p*, on a shell that starts *python3-dbg*, *ls*, *sort* and
  *gzip* in a loop, for 32 minutes: 1.5% of a CPU. It had 154 MB at first,
  202 MB after 20 minutes, and 205 MB at the end.
- *--stdio* with *-a*, on a host that was full of compilers and test suites, for
  18 minutes: 16% of a CPU, and between 0.6 and 1.5 GB.

# EXAMPLES

```
datatype-prof top -p $(pidof redis-server)
datatype-prof top -U -s type,member
datatype-prof top -G system.slice/nginx.service --stdio -z -d 10 >hot.log
```

# EXIT STATUS

0 if it ended in one of the ways above, 1 if it failed, 2 for wrong usage.

# SEE ALSO

*datatype-prof-record*(1), *datatype-prof-report*(1), *perf-top*(1)
