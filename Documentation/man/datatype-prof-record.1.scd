datatype-prof-record(1)

# NAME

datatype-prof-record - sample a command, running tasks or the whole system

# SYNOPSIS

*datatype-prof record* [_OPTION_...] [--] [_COMMAND_ [_ARGUMENT_...]]

# DESCRIPTION

Samples memory accesses into a perf.data file, which both *datatype-prof* and
*perf*(1) read. Without *-e* it takes the machine's memory sampling (Intel PEBS,
AMD IBS or Arm SPE), else cycles, else the cpu-clock timer, and says so if it
had to fall back. The PEBS, IBS, SPE, LBR and cycles paths have never run on
hardware.

_COMMAND_ is sampled with its threads and children until it exits. With *-a*,
*-C*, *-G*, *-p* or *-t* it only sets the duration, as in *-- sleep 5*. Without a
command, recording lasts until Ctrl-C or until the tasks have ended; with no
target at all, the whole system is sampled.

The file has mode 0600, as it holds registers and addresses. The one before it
is kept as _FILE_.old, and neither is touched if recording cannot start.

Binaries that have samples, or are on their call chains, are copied to perf's
build-id cache, so a rebuild does not spoil the recording. Those of a process in
a container are read through its own root, along with their debug files under
its _/usr/lib/debug/.build-id_.

# OPTIONS

*-a*, *--all-cpus*
	Sample every task.

*-C*, *--cpu* _LIST_
	Sample every task on these CPUs, such as _0,2-3_. With *-p* or *-t*,
	sample those tasks only while they are on these CPUs.

*-p*, *--pid* _PID_,...
	Sample running processes, and the threads and children that they go on
	to start.

*-t*, *--tid* _TID_,...
	Sample running threads alone.

*-G*, *--cgroup* _NAME_,...
	Sample the tasks of these cgroups, such as a container or a service; see
	*CGROUPS*. Not with *-p*, *-t*, *--allocs* or *--watch*.

*--all-cgroups*
	Keep each sample's cgroup, for *report -s cgroup* and *--cgroup*. With
	*-a*, *-C* and *-G* that is done anyway if the kernel can (Linux 5.7).

*-e*, *--event* _EVENT_,...
	Sample these events; see *EVENTS*. It may be repeated.

*-F*, *--freq* _HZ_|*max*
	Samples a second for each event. The default is 4000, and any rate is
	lowered to kernel.perf_event_max_sample_rate. By default, page faults,
	tracepoints and watchpoints are sampled every time.

*-c*, *--count* _N_
	Sample one event in _N_ instead.

*--ldlat* _CYCLES_
	Sample only loads that take at least this long. The default is 30 for
	PEBS, and for SPE with *--op load*; otherwise there is none, as a
	threshold costs IBS all stores and SPE the fast ones. With 0, the least
	that the hardware has.

*--op* *load*|*store*
	Sample only one kind of access. Not with *-e*.

*-i*, *--no-inherit*
	Leave out the threads and children that start later.

*-U*, *--all-user*, *-K*, *--all-kernel*
	Sample only user space, or only the kernel. An event's own *u* or *k*
	comes first.

*-g*, *--call-chains*
	Take whole call chains, and not only the nearest callers; see *CALLERS*.

*--call-graph* _MODE_
	How to find callers in user space. _SIZE_ is the bytes of stack to copy
	for each sample, up to 65528.

	*cfi*[,_SIZE_] is *-g*. *dwarf*[,_SIZE_] writes the copies themselves
	(8192), as perf does, with any secrets that are on the stack. *fp*
	follows frame pointers, which suits generated code but skips functions
	that have none. *lbr* takes Intel's branch records. *none* takes no
	callers.

*--allocs*
	Also keep each allocation and free; see *ALLOCATIONS*.

*--watch*=_NAME_
	Count the accesses to a type, _type_._member_ or a variable, by moving
	the CPU's debug registers over its members and instances. With *-a*, a
	name that the kernel has is the kernel's. Without *-e*, nothing else is
	sampled. If nothing has the name, the exit status is 1. See
	_watching.md_.

*--watch-overhead*=_PERCENT_
	How much of the target's time watching may take: 1 to 100, by default 5.

*-o*, *--output* _FILE_
	Write to _FILE_ and not to _perf.data_. With *-*, or a FIFO, write perf's
	pipe format. With *-*, the command's output goes to standard error.

*-z*, *--compress*, *-z*N, *--compression-level* _N_
	Compress with zstd, at level 1 or _N_.

*-m*, *--mmap-pages* _SIZE_[,_AUX_]
	Each CPU's buffer, and its trace buffer for SPE: a number of pages, or a
	size that ends in B, K, M or G, up to 1G. It is rounded up to a power of
	two. The first defaults to 2M, or as much as holds half a second of
	stack copies, up to 32M; the second to 4M. Both are less with many CPUs
	or little lockable memory.

*-k*, *--clockid* *monotonic*|*monotonic_raw*
	Take timestamps from this clock, to compare them with a program's own.
	Not with SPE.

*-N*, *--no-buildid-cache*
	Copy nothing to the build-id cache. Build ids are still recorded.

*--dry-run*
	Print the events that would be opened, and why. Nothing is run or
	written.

*-q*, *--quiet*
	Print only warnings and errors.

# PERF'S OPTIONS

A command line of *perf record* or *perf mem record* can be pasted.

- *--type*, *-t load*, *-t store*, *-e ldlat-loads* and *-e ldlat-stores* mean
  *--op*. *-B* means *-N*, and *--per-thread* means *-i*.
- Options for what is recorded anyway where it helps, such as *-d*, *-W*, *-T*,
  *-P*, *-I* and *--sample-cpu*, change nothing. Nor do those that tune perf
  itself, such as *--aio* and *--threads*.
- Options for data that no report reads, such as *--phys-data*, *-b* and
  *--kcore*, are ignored with a note.
- Options that would change which samples are taken or where they go, such as
  *-D*, *-u*, *--filter* and *--switch-output*, are errors. Record with
  perf for those; every command reads its files.

# EVENTS

*cycles*, *cache-misses*, *L1-dcache-load-misses*, *cpu-clock*, *page-faults*, ...
	perf's generic hardware, cache and software events.

*r*_HEX_
	A raw event of the core PMU.

_PMU_*/*_TERM_[*=*_VALUE_],...*/*
	An event by the names and terms in _/sys/bus/event_source/devices/PMU_,
	as in *cpu/mem-loads,ldlat=64/P*. *period*, *freq*, *name*, *config*,
	*config1* and *config2* are terms of every event but a watchpoint.

_SYSTEM_*:*_NAME_
	Tracepoints; both parts may be globs.

*mem:*_ADDRESS_[*/*_LENGTH_][*:r*|*w*|*rw*|*x*]
	A hardware watchpoint, by default *rw* on 4 bytes.

*{*_EVENT_,...*}*
	A group, which is scheduled as one.

Modifiers follow a colon, or the last slash: *u* user, *k* kernel, *h*
hypervisor, *p* to *ppp* precise, *P* as precise as can be, *G* guest, *H* host,
*I* not when idle, *D* pinned, *e* exclusive.

# CGROUPS

_NAME_ is a cgroup's path, as in _/proc/PID/cgroup_, or its folder. It includes
the cgroups below it. The tree is cgroup v1's _perf_event_ hierarchy if that is
mounted, and otherwise cgroup v2. *-G* needs the privilege of *-a*, and the file
still has the names and mappings of every process, since any may join the cgroup.

As in perf, several names go to the events of *-e* in order, an empty one leaves
its event on all tasks, and a lone one is for all the events before it. Without
*-e*, or with one event, every cgroup that is named is sampled.

Until some controller has been switched on, as systemd and container runtimes do,
the kernel counts all of cgroup v2 as */*, and refuses *-G*.

Arm SPE takes one cgroup, and its samples do not tell theirs. Nor do the hits of
*--watch*, or a command's own allocations.

# CALLERS

By default a sample has up to 12 callers in user space, and all in the kernel.
They are unwound while recording, by call frame information, from a copy of the
top 2048 bytes of the stack. That needs no frame pointers, and the copy is not
written. *-g* copies 16384 bytes and keeps up to 512 callers.

Page faults, tracepoints and watchpoints have callers only if asked, or with
*-F*. *-g* copies 2048 bytes for them, so that none is lost.

A chain ends where the next frame is not certain: at the end of the copy, or in
code without call frame information, such as a JIT compiler's.

# ALLOCATIONS

With *--allocs*, _COMMAND_ and its descendants get a preloaded library that
records the malloc family, operator new and delete, and the own functions of
jemalloc, tcmalloc, mimalloc and TBB, with address, size, thread, time and
stack. It needs no privilege and no frame pointers. It cannot enter a process
that is running already, so *-p* and *-t* are refused. Times are then from the
monotonic clock, and so cycles are sampled in place of Arm SPE.

A program that cannot be recorded runs as it would alone, and a warning names it
and the cause. Such are static, set-user-ID, musl and sanitizer builds, and
programs under a seccomp filter of their own.

When the whole system is sampled, or with *--all-kernel*, the kernel's kmem
tracepoints are recorded, each allocation with its stack. That needs root and
tracefs, and raises the default for *-m* to 16M. *--all-user* leaves them out,
and *--all-kernel* leaves out the library.

*datatype-prof-allocs*(1) reads both.

# PERMISSIONS

Without CAP_PERFMON, kernel.perf_event_paranoid decides. At 2 you can sample
your own programs in user space, and the kernel is left out with a note. 1 adds
the kernel, 0 adds *-a*, *-C* and *-G*, and -1 adds tracepoints. Above 2, which is
Debian's default, nothing is allowed. Kernel samples also need the addresses in
_/proc/kallsyms_, which kernel.kptr_restrict can hide.

# INTERRUPTIONS

SIGINT, SIGTERM and SIGHUP finish the file and are passed on to the command,
which gets SIGTERM if it is still running a second later.

The file is flushed about ten times a second and is whole after every flush, so
a recorder that is killed leaves all but the last moment, and a report warns
that the file is unfinished. perf reads such a file too, unless it has
tracepoints. A full disk or a closed pipe ends the recording and the command;
what fitted is kept.

Samples that did not fit in a buffer are counted, both in the closing message
and in the file.

# LIMITS

- *-p* needs a descriptor for each event, thread and CPU. The soft limit is
  raised to the hard one. A thread that starts while the others are being
  attached to may be missed.
- A task that is shorter than the period gets no sample from its own event.
  While many such end, a timer is moved to whole CPUs if that is allowed, and
  only the target's samples are kept. Otherwise a warning says how much CPU
  time was missed. With hardware events, use *-a*.
- A CPU that is offline at the start is not sampled. With *-a* or *-C*, nor is
  one that has been offline since. A warning names a CPU that comes or goes,
  unless it is back within 50 ms.
- A binary that is deleted, or a container that is gone, within 20 ms of being
  mapped may miss the cache. So may one that is overwritten in place before its
  first sample has been read.
- There are at most 4096 events, in lists of at most 16384 bytes each.

# EXIT STATUS

The command's own, or 128 plus the signal that ended it. Without a command, 0.
If recording fails, or the command cannot be started, 1. For wrong usage, 2.

# ENVIRONMENT

*PERF_BUILDID_DIR*
	The build-id cache, in place of _~/.debug_.

*DATATYPE_PROF_CACHE_MB*
	How many megabytes our copies may take there (256). Beyond that, those
	recorded longest ago are dropped. perf's are never touched, nor those
	that this recording or a running one needs.

# EXAMPLES

```
datatype-prof record -- ./server --bench
datatype-prof record -G system.slice/nginx.service -- sleep 5
datatype-prof record -a -- sleep 5
datatype-prof record --allocs -- ./server --bench
datatype-prof record -p $(pidof server) --op load --ldlat 100
datatype-prof record -e mem:0x404040/8:w -g -- ./server
datatype-prof record -o - -- ./server | datatype-prof report -i -
```

# SEE ALSO

*datatype-prof-report*(1), *datatype-prof-annotate*(1), *perf-record*(1),
*perf_event_open*(2)
