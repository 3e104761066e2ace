datatype-prof-report(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

datatype-prof-report - show which of a program's data is hot

# SYNOPSIS

*datatype-prof report* [*-i* _file_]... [*-s* _key_,...] [_option_...]

# DESCRIPTION

Reads a recording, works out which member of which type each sample's
instruction touched and whose data that is, and ranks the owners. With *-s* it
groups the samples by other keys. A recording is a perf.data file, directory or
pipe, from *datatype-prof record* or from perf; the output of
*valgrind --tool=callgrind --dump-instr=yes*; or a bundle of either.

The head gives the share that was typed, and whatever limits the
answer: lost or rejected samples, types taken from BTF, a binary without debug
info. With CSV and JSON those notes go to standard error. *-s reason,sym* says
why the rest was not typed, and what to install or rebuild.

A percentage is a share of the time that the samples stand for: see *WEIGHT*.

# OWNERS

A node of a *std::map* says little; the variable that holds the map says whose
it is. The _owner_ of an access is the nearest member or variable of the
program's own code that holds the bytes or leads to them. Text without *-s* has
a row for each:

```
 percent  owner             what                              most in
   34.4%  book              std::map<int, Level>: nodes read  main book.cc:67
    4.5%  Account.position  long: written                     main book.cc:65
    2.8%  (no access)       computing and branching           main book.cc:67
```

*owner*
	As the sort key of that name. Samples without one have a row for each
	type, marked *(no owner)*, or for each outcome, so the rows add up.

*what*
	The declared type, without scopes and default template arguments; *, ...*
	follows it if variables of other types have the same name. Then where the
	bytes are, unless they are in the owner itself: its *target*, *elements*,
	*characters*, *buckets*, or the *nodes* that further pointers lead to.
	Then what was done to them. The second heaviest such pair is named too
	if it has a fifth of the row.

*most in*
	The function that has most of the row, and the line of its hottest
	instruction. A sample in the C, C++ or Rust library counts for the
	program's own line that called or inlined it, if the recorded callers
	reach that far. In a kernel, lines in headers are passed over. Text
	gives the line for the first 40 rows.

*report --owner=*_name_ *-s path* shows the ways that lead to one owner's data.

# OPTIONS

*-s*, *--sort* _key_,...
	Group by these keys. Without it, text ranks the owners. CSV, JSON,
	*--hierarchy* and an *--order* of *type* or *member* have *type,member*.

*--order* _column_
	Order the rows by a metric or an event, largest first, or by one of the
	sort keys, smallest first; *name* is all the keys in turn. The default is *percent*.

*--reverse*
	Turn the order round.

*-H*, *--hierarchy*
	Nest each key under the one before. CSV and JSON stay flat.

*-n*, *--show-nr-samples*
	Show the number of samples in text.

*--percent-limit* _percent_
	Leave out rows with a smaller share of the ordering metric. Without it,
	a terminal gets the first 40 rows and anything else gets all.

*--percentage* *relative*|*absolute*
	With filters, give shares of what passes them, or of the whole recording.
	The default is *absolute*.

*-g*, *--call-graph*
	Print the call chains under each row, as *datatype-prof-callers*(1)
	finds and draws them. Without *--percent-limit*, a branch needs 5% of
	its row, and a terminal gets 10 rows. CSV and JSON stay flat.

*--max-stack* _n_
	Follow the chains through _n_ functions, not counting inlined ones. 0 is
	all the way, which is the default; on a terminal it is 3.

*--format* *html*|*callgrind*|*folded*|*pprof*
	See *HTML* and *EXPORTS*.

*--no-source*
	With *--format html*, leave out the patches, so that the page has no source
	text.

*--stats*
	Only count the records of each kind, and the samples of each event.

*--data-type* _name_,...
	Only accesses whose *type* is one of these, found as
	*datatype-prof-annotate*(1) finds them. Scalars and outcomes such as
	*(unknown)* may be named too.

# OPTIONS OF EVERY COMMAND THAT READS A RECORDING

*-i*, *--input* _file_
	Read _file_ instead of perf.data; *-* is standard input. Repeat it to
	merge recordings: types with the same name and layout share a row, and
	events with the same name share a column. perf.data and callgrind files
	cannot be merged with each other. _file_ may be a bundle made by
	*datatype-prof-archive*(1).

*-k*, *--vmlinux* _file_
	Take the kernel's code and types from _file_.

*--symfs* _dir_
	Look for binaries, debug files and sources below _dir_.

*--format* *text*|*csv*|*json*
	See *OUTPUT*.

*--stdio*, *--tui*
	Print text, or browse. Only *report* and *annotate* have *--tui*, and on a
	terminal it is their default: see *datatype-prof*(1). Without *--sort*,
	*report* opens on the owners.

*--no-skid*
	Leave imprecise samples on the instruction where they landed.

*-j*, *--jobs* _n_
	Analyse on _n_ threads; the default is one for each core. The answer is
	the same for any _n_.

*-S*, *--symbols* _name_,...; *-d*, *--dsos* _name_,...; *-c*, *--comms* _name_,...
	Only samples in these functions, in these binaries, or of threads with
	these names.

*--owner* _name_,...
	Only samples with one of these owners. A final *[]* may be left out, and
	the name then stands for the member and its elements alike.

*--path* _text_,...
	Only samples whose *path* has one of these in it.

*--pid* _list_; *--tid* _list_; *-C*, *--cpu* _list_
	Only these processes, threads or CPUs, such as *0-3,8*.

*--cgroup* _name_,...
	Only tasks in these cgroups or below them, such as *system.slice*.

*--time* _range_
	Only samples from _start_*,*_stop_, in seconds on the recording's clock;
	either may be left out. Or a share of each file's duration: *10%-30%*,
	or *10%/2* for the second tenth. Put spaces between several ranges.

# SORT KEYS

*owner*
	The nearest member or variable of the program's own code that holds the
	bytes or leads to them: *Order.price*, *Router.routes*, *book*. *[]* marks
	the elements of an array, as in *particles.dx[]*. If the code serves
	several and its callers do not say which, they are joined by *|*. It is
	empty if none is proven.

*path*
	The chain of loads that led to the bytes, across calls:
	*dict.table[] -> entry.key -> char*.

*type*
	The outermost type that is proven: *struct node*, *geo::Point*, *long
	int*. Two types with one name and different layouts are two rows. Where
	there is no type: *(unknown)*, *(no access)*, *(stack operation)*,
	*(stack canary)*, *(interrupts off)* or *(idle)*.

*member*
	The dotted name of the innermost member, such as *cfs.load.weight* or
	*cells[].age*. Arms of a union or bit-fields that cannot be told apart
	are joined by *|*. So are the members whose bytes a vector instruction
	uses; bytes that it loads only to drop them do not count. So too are
	those that a pair of registers, a wide copy or a merged store serves, and
	there a struct that is covered whole is named as one. A step in copying or
	filling a nested struct, and a string instruction, count for the first.

*offset*, *typeoff*, *typecln*
	The bytes into the type, with an open index as element 0; the type with
	the offset and the member; the type with its 64-byte line. Where the code
	picks one of several members, *offset* is empty and the other two list
	each possibility, joined by *|*. A data address in a global, or in an
	object recorded with *--allocs*, settles which it was.

*variable*
	The global that the data address lies in. Otherwise the variable that is
	or points to the object, or the member that the pointer came from.

*op*
	*load*, *store* or *atomic*. A read-modify-write is a store, unless the
	hardware sampled its load.

*via*, *reason*
	How the type was proven, and why there is none. *caller* means that the
	function does not say, and the type is that of what its caller passed.
	*global address* and
	*heap address* mean that the code gave none, as in *memcpy*, but the data
	address lay in a global, or in a typed object recorded with *--allocs*.
	*watched address* means that *record --watch* knew the object.
	An instruction that repeats, such as *rep stos*, is unknown unless one
	array holds all of its bytes, or the data address says where it was.
	With *reason* as the first key, text has only the unknown samples.

*ip*, *sym*, *symoff*, *srcline*, *dso*
	The instruction that is charged: its run-time address, function, offset
	in the function, source line and binary.

*comm*, *pid*, *tid*, *cpu*
	Who ran it, and where.

*cgroup*
	The path of the task's cgroup. It needs a recording of ours made with
	*-a* or *-G*, or any made with *--all-cgroups*. One whose path is not in
	the recording is *[cgroup* _id_*]*.

*mem*, *snoop*, *tlb*
	The cache level, the snoop's result and the TLB's, from hardware memory
	samples.

*region*, *locked*, *blocked*
	Also from those: how far away the data was, or in which of Intel's cache
	and memory regions; whether the access was atomic; and whether a load was
	held up by an earlier store's data or address.

*dcacheline*, *page*
	The 64-byte line and the 4 KiB page of the data address. The address is
	the hardware's, or is worked out from the sampled registers. It is empty
	if the instruction overwrote a register of its own address, as *p =
	p->next* does, if it is relative to a segment, and with callgrind. Add
	*pid* to keep processes apart.

*alloc*
	The site that allocated the object at the data address; see
	*datatype-prof-allocs*(1). Otherwise *(no data address)* or *(no recorded
	allocation)*.

# WEIGHT

Every command and format adds up the same weight for each sample. It does not
depend on the sampling rate, so recordings made at different rates can be merged.

[[ *Event*
:[ *A sample weighs*
|  PEBS loads and stores, IBS, SPE
:  its period times its latency, in cycles
|  *cycles*
:  its period, in cycles
|  *cpu-clock*, *task-clock*
:  its period, in nanoseconds
|  watchpoints
:  its period, in accesses
|  page faults and other counters
:  its period, in events of that kind
|  tracepoints
:  its period, in hits of that tracepoint

Only events that measure one thing are added: loads and stores, the kinds of
core in a hybrid CPU, *:u* and *:k*, all watchpoints. *percent* is of the highest
line of the table that has samples, and within a line of the first event. Of two
events that see the same work, as *cpu-clock* and *task-clock* in one recording
do, it takes one. The head names the events that are left out; each keeps its own
column, and *--order* _event_ ranks by it. Samples of *mem-loads-aux* are ignored.

The hardware does not time most of Intel's stores, nor IBS's stores and L1 hits.
Those get a nominal latency, a round figure that was not measured: 1 cycle for a
store that hits L1, 4 for such a load, 14 for L2, 50 for L3, 100 for another
core's cache, 250 for RAM, and 400 for anything remote or slower. A miss costs as
much as a hit in the next level.

Memory time is not run time: misses overlap, and loads below *--ldlat* are not
sampled. An event that had to take turns on a counter is not scaled up, because
samples do not say for how long it ran.

# METRICS

*samples*
	Of all events together. With callgrind it counts data reads and writes
	(Dr and Dw), or the first event if the cache was not simulated.

*percent*
	The share of the weight. With callgrind, that of *samples*.

*latency*, *mean_latency*
	The measured cycles in all, and for each access. Where periods vary, a
	sample counts by its period over the mean period.

_event_, _event_\_*percent*
	With several events, each one's samples and their share of its weight.
	To order by an event is to order by that share. A callgrind event has
	only its exact count, under the file's name for it, such as *D1mr*.

*accesses*, *accesses_at_least*
	With *record --watch*, the estimated number of accesses. It has the
	second name if they came too fast to time: the shares then hold, but
	the counts may be far too low. *samples* counts the hits themselves.

# WHICH INSTRUCTION IS CHARGED

A timer, or a counter without precision, interrupts after the instruction that
stalled. Its sample is charged to that predecessor. Where several branches join
and more than one ends in an access, the sample is *(unknown)*. A timer cannot
fire while interrupts are off, so the samples that pile up where they come back
on are *(interrupts off)*, even with *--no-skid*.

Precise samples, page faults and callgrind's counts stay where they are, except
that a hardware sample moves from a fused branch to its compare. An x86
watchpoint reports the instruction after the access, and is moved back. A
tracepoint, or a fault on fetching code, is *(no access)*.

A watchpoint's hit goes to the watched bytes, even if a wider store, *memset* or
*memcpy* set it off. They are placed by the sampled registers, or by the global or
the object recorded with *--allocs* that holds them. If neither tells which member
they are, the sample is *(unknown)*.

A call or a push that reads a member also writes the stack. Where loads and
stores are told apart, as by callgrind, that write is a *(stack operation)*.

A precise sample is rejected, counted in the head and shown as *(unknown)* if
its instruction makes no access of the kind reported, or if the registers or a
constant address show that it used other bytes.

The handling of PEBS, IBS and SPE samples has been tested on files only, never
on such hardware.

# OUTPUT

Text fits the terminal by shortening names and leaving out the last columns. It
has colour on a terminal unless *NO_COLOR* is set. It may use a typedef in
place of a tag that starts with an underscore, and names a scalar's variable.

Text, the browser and the page write C++ and Rust names as a programmer would:
*std::map<int, std::string>*, without default arguments or leading namespaces.
Where room is short, *...* stands for arguments, but whatever tells two names of
one listing apart stays: *Cache<..., Sell>*, *std::pair<...double...>*. With no
room even for that, the second gets *~2*. Distinct types with one name get their
origin, as in *node.next [list.c:3]*. CSV and JSON have whole names, as does *i*
in the browser.

A shortened name, without such a mark, can be given to *--data-type*,
*--symbols*, *--owner*, *annotate* and *callers*. It means everything in the
recording that it fits, as a template's bare name does.

CSV has a header row: the sort keys in order, *samples*, *percent*, then any
further metrics. Text that a spreadsheet would take for a formula gets a
leading apostrophe.

JSON is one object. Its *rows* have the same names as the CSV columns, with
addresses as hex strings and null for a missing number. Beside them are
*samples*, *selected_samples*, *imprecise_samples*, *rejected_samples*, *lost*,
*skid_corrected*, *rests_on_btf*, *events*, *outcomes* (percentages of the
selected weight) and *notes*. An event has *name*, *description*, *samples*,
*period*, *weight*, its *unit*, and whether it is *in_percent*.

In every format, control characters in names are spelled as escapes.

# HTML

*--format html* writes one page that needs no other file and makes no request. It
has the summary, with any warnings from reading the recording, and lists of the
owners, types and functions. Beside the chosen one is what the other commands say
of it: for a struct, its heat map, layout, counts, diagnosis, patch, sharing,
owners and paths, allocation sites and callers.

*--order* chooses the metric of the heat, and *--percent-limit* leaves out owners,
types and functions. Each has an address that can be passed on, as does each
member. _page.md_ has the links, the keys and the limits.

The page names the host, the command line and the paths of source files. Its only
source text is in the patches of *datatype-prof-advise*(1), which it has if the
sources are at hand. The top of the page and standard error then say so.

# EXPORTS

These formats have the call stacks of *datatype-prof-callers*(1), inlined frames
included, with what was touched as the leaf of each: *struct node.next*, *long
int* or *(no access)*. Filters apply; *--percent-limit* does not.

*--format folded*
	A line for each stack, for flame graphs, speedscope and Pyroscope:
	*main;walk;struct node.next 12*. The number is the weight, in the
	largest unit that divides every sample's: for a timer at one rate, it
	counts samples. *--order* names another metric or an event, and *percent*
	gives the weight in its own unit. Keys
	given with *-s*, other than *type* and *member*, become the outermost
	frames: *-s comm* gives each thread name a tower. A semicolon in a name
	becomes a colon.

*--format pprof*
	A gzipped profile for *pprof* and the stores that read its format. It is
	not written to a terminal. Below the function come the frames *owner:*
	_name_, *type:* _name_ and *member:* _name_, as far as they are known.
	*owner*, *type*, *member* and the keys of *-s* are labels too. Mappings
	have build ids but no addresses, so equal stacks from many hosts merge.

	The values are *samples* and the weight, which does not depend on the
	rate: *cpu* in nanoseconds or cycles, *memory_latency* in cycles,
	*accesses*, or an event's count. *--order* names another metric or an
	event. Only profiles with the same weight can be merged.

*--format callgrind*
	For callgrind_annotate, KCachegrind and Qt Creator. Each member is a
	function that those who touch it call, so the self costs are the rows
	of the report. The events are *samples*, *period* and any further
	metrics that are counts, or those of a callgrind input. Unless all
	samples weigh the same, *weight* comes first, in the unit of the folded
	format. The number of calls is that of samples. A function's second run on one stack is
	*walk'2*, as in valgrind's own files, so no inclusive cost counts twice.

# EXAMPLES

```
datatype-prof report --owner=Router.routes -s path
datatype-prof report -s type,member,sym --hierarchy
datatype-prof report --data-type=rq -s member,op,cpu
datatype-prof report -s type,member,mem --order latency  # PEBS, IBS or SPE
datatype-prof report -i callgrind.out.1234 --order D1mr
datatype-prof report -i host1.data -i host2.data --format csv
datatype-prof report -g --data-type=sk_buff
datatype-prof report --format html > report.html
datatype-prof report --format folded -s comm | flamegraph.pl > members.svg
datatype-prof report --format pprof -s cgroup > $HOSTNAME.pb.gz
pprof -top -show='^owner: ' *.pb.gz
```

# EXIT STATUS

0 if it printed a report, 1 if it failed, 2 for wrong usage.

# SEE ALSO

*datatype-prof-record*(1), *datatype-prof-annotate*(1),
*datatype-prof-callers*(1), *datatype-prof-advise*(1),
*datatype-prof-archive*(1), *datatype-prof-coverage*(1)
