datatype-prof-advise(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

datatype-prof-advise - say what is worth changing in the data, and how

# SYNOPSIS

*datatype-prof advise* [_option_...] [*--data-type*=_name_]

# DESCRIPTION

Without a name, *advise* ranks what is worth doing in the whole recording: see
*THE DIAGNOSIS*.

With a name, it prints the struct's hot members, which of them are used
together, its hot lines, size and holes before and after, and a definition to
put in place of the old one, with a reason beside each move.

The verdict on the order is *reorder*, *already good*, *pad* (false sharing that
no order ends), *too few samples* (under 30), or
*fixed*: a union, a Rust type, a class with virtual bases, a type from a
_uapi_ or _/usr/include_ header, or one whose layout it cannot reproduce.

It promises lines, not speed. "At stake" is the share of all weight that falls
on the fetches and fights that the order removes. A run often gains less, since
misses overlap. It gains more if the hot lines come to fit a cache. So measure
with *datatype-prof-diff*(1).

# THE DIAGNOSIS

Each finding has its evidence, a cure, and the share of all weight that is at
stake. On one type, a cure counts only what those above it in this list leave.
Findings under 1% are left out, and a struct without any is best left alone.

*false sharing*, *neighbours fight*, *true sharing*
	The fights of *datatype-prof-sharing*(1), also over variables and array
	elements. Separate the members; pad or align the elements; or give each
	thread its own.

*hot members spread*
	Move a few members. This is not advised in a program whose objects are so
	few that their hot lines fit 32 KiB, unless latencies were sampled.

*dependent loads*
	A loop or a recursion gets each object from the last, as in a list or a
	tree; or each of many objects points to another. No order ends the wait:
	change the container, or embed. A library's nodes go by their owner.

*sparse scan*
	A loop indexes an array of structs, and at most half of the bytes that it
	fetches are seen in use. Split hot from cold, or use columns.

*wasted space*
	Holes are a tenth of the memory of many objects; or their addresses suit
	kmalloc or glibc's malloc, and the size is just past one of its classes.

The last three leave out an instruction whose addresses stay within about 256
KiB. Where it has no addresses, the evidence says so.

# HOW MEMBERS ARE CLASSED

*cold*
	No word of it has 3 samples and 2% of what the hottest has; in the
	struct's busiest functions, 0.1% is enough. An access that drew no
	samples still counts if its basic block did, or if a block that did
	cannot run without it. So does a sample in another function, such as a
	lock's, whose address lies in an object that was seen, and an access that a
	function must make when hot code calls it. A timer misses cheap accesses,
	so a member without any of these is "not seen in use", and is not known to
	be cold. Counts settle it: record with *-e cpu-clock --watch*=_type_, or
	give a callgrind file as a second *-i*.

*hot-written*
	It is changed by atomic instructions, or over a fifth of its use is writing.
	It is also *contended* if other
	threads use the same object at the time, wherever in it; that takes
	addresses, as *datatype-prof-sharing*(1) explains.

*read-mostly*
	The other hot ones.

# HOW THE ORDER IS CHOSEN

Hot members go to the front, and those that the same functions use go together.
Contended writers get lines apart from readers and from each other, unless all
threads write them together. Objects that fight with their neighbours are
aligned to a line. Cold members keep their order, and fill gaps where that keeps
the size. Of several such orders, the least disturbing one is taken unless
another is clearly better.

A lock is known by its name or its type's. It keeps the members that several
threads write without atomic instructions, as it may guard them. Which of two
locks guards what is a guess: check it.

The size grows only to end a fight, or by one word if nothing else helps. A
warning says when it crosses a size class of kmalloc or of glibc's malloc. A
hot/cold split is suggested if there are many objects and it would halve them.

These stay as they are:

- Alignment, packing, and runs of bit-fields. A union or an anonymous struct
  moves as a whole.
- Base classes, the vtable pointer and a flexible array.
- A header: first members that another sampled struct also starts with, up to
  any array of 64 bytes or more; or a hot struct in first place. The rest of such
  a common start, any other first member, and a last one that is an array or
  large, move only with a warning.
- Boundaries. Nothing crosses an array of length 0, which code uses to mark a
  range. Nor does anything cross a line-aligned member.
- What is kept apart. A member that is changed atomically, or whose type makes it
  a reference count, gets no new hot neighbour that is read or is atomic too. Nor
  does a written member meet one from beyond a member named as padding. This holds
  even if one thread was recorded. A busy atomic member on a line without readers
  is not joined by members without samples either, except arrays of bytes.

Lines are counted for an object that starts on one. A note says if most do not.

# WHAT IT CANNOT KNOW

Debug info has no macros, comments or members that were configured out, and does
not say that a file format or other code depends on the order. It does not show
packing that changed no offset; if a member's type is packed so, check the size
after the edit. A C++ class is printed from its source instead, and only if that
file shows that its members would be constructed as before.

# PATCHES

*--patch* prints a commit message and a unified diff of the real source, for
*git apply* or *patch -p1*. Paths start at the top of the source's git tree, or
else at the current folder. It takes DWARF, and the source as it was built: each
member's name, line and plainly spelled type are compared. The message has no
Signed-off-by line; that is yours to add.

A declaration moves whole, with its comments, attributes and default
initialiser, and so does an *#if* block or a run of bit-fields. If a block has
most of a C struct's members, they move within their branch instead. Access labels
are added where needed. Of the orders found that give 90% of the gain, the patch
has the easiest to review: few and short moves, which leave members that share a
comment together. So it may differ from the printed definition. It never adds
alignment, which *malloc*(3) would not give: a fight is ended by a line of
padding. If the sampled objects start at several places in a line, the order is
chosen, and its lines are counted, for all places with their alignment.

Every C, C++ and assembly file below the top is searched, built or not, for code
that depends on the order. The search goes by names and, in C, by the definitions
of the structs in an expression such as *a->b.c*. What it cannot rule out counts
as found, so in a tree as large as the kernel's a namesake may stop a patch.

Mended
	C initialisers that give values by position get the members' names.
	Constructors' lists are sorted.

Kept in place or in order
	The first member; a last one that is an array; a start that another struct
	shares; members without a size, aligned to a line, declared by a macro, or
	with a comment about their place. Members that *offsetof*, an assertion,
	arithmetic on addresses or a long *memset* relies on. Those that an
	initialiser reaches which cannot be mended, as in a macro or any C++ list in
	braces. Members that are initialised from others, or whose construction or
	destruction may have effects. A class whose constructors only store values
	has none. Nor has a standard container of numbers, pointers or strings, but
	it stays before a member whose destructor may use it. No padding is added
	to a struct that *memcmp* or a default *operator==* compares.

Refused
	A struct that is packed, in a union, defined twice, in a header that is
	installed or of a shared library (but see *--break-abi*), or whose comments
	speak of an ABI or a format. One whose bytes are written, read, mapped, or
	cast to another type.
	One that a structured binding may take apart, or that has a default
	*operator<=>*. One inside something that is initialised by position.

If that leaves no gain, it names the member, the place and the reason. If it only
rules out a better order, a note does. The browser and the page show the same patch,
for up to 32 MiB of source.

It cannot see code outside the tree or in another language, names that macros
paste together, or what is done with an object after it has become a *void \**.
Build with your other configurations and run your tests. GCC's
*designated_init* attribute makes the compiler look for initialisers too.

# OPTIONS

*--data-type*=_name_
	As in *datatype-prof-annotate*(1). Of several types with that name, the
	hottest is taken.

*--code*
	Print only the definition, with the warnings on standard error.

*--patch*
	Print a patch for the source: see *PATCHES*.

*--moves*=_n_
	Let the patch move at most _n_ declarations. Padding counts as one.

*--pin*=_member_,...
	Let the patch move neither these members nor any other past them.

*--break-abi*
	Let the patch change a struct in an installed header or a shared
	library's, and say so in its message. Use it if the header is private
	after all, or if all its users will be rebuilt. The other checks remain.

*--cacheline* _bytes_, *--window* _ms_
	As in *datatype-prof-sharing*(1).

The options for inputs, formats and filters are those of
*datatype-prof-report*(1). Use *--time* to leave out start-up, whose writes may
make cold members look hot.

# CSV AND JSON

A ranking has a row for each struct: *type*, *verdict*, *samples*, *percent*,
*gain_percent*; *size*, *hot_lines*, *hole_bytes*, *alignment* and
*false_pairs*, each with *\_before* and *\_after*; *split_size*; and of its
first finding *problem*, *at_stake_percent*, *evidence* and *cure*. JSON also has
all *findings*, each with those four and its *subject*.

For one struct, JSON has the summary of *report*, those fields, *cacheline*,
*obstacle*, *functions* (*sym*, *lines_before*, *lines_after*), *warnings*,
*remarks*, *findings*, *code* and *members*. CSV has the members alone, in their new order:

*name*, *offset*, *size*, *offset_before*, *bit_offset*, *bit_size*
	An anonymous member is replaced by its own members, which all get its
	figures. A base class is named by its type.

*class*, *loads*, *stores*, *contended*, *moved*, *sym*, *reason*
	*contended* and *moved* are 0 or 1. *sym* is the busiest user. An access
	that may have gone to any of several members makes each of them hot, but
	is in the *loads* and *stores* of none.

*basis*
	What the class rests on: *counts*, *samples*, *code* that must have run, a
	*branch* of sampled code that may have, or *none*.

# FILES

Advice on a callgrind file leads to a rebuild, after which that file would have
no types. So the binaries are copied to the build-id cache, _~/.debug_, with a
note in _$XDG_CACHE_HOME/datatype-prof/callgrind_.

# EXIT STATUS

0 for any verdict; 1 if it failed, the name is unknown, or *--code* or *--patch*
has nothing to print; 2 for wrong usage.

# SEE ALSO

*datatype-prof-sharing*(1), *datatype-prof-diff*(1), *pahole*(1)
