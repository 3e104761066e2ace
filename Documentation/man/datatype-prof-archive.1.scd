datatype-prof-archive(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

datatype-prof-archive - pack a recording with all that it takes to read it

# SYNOPSIS

*datatype-prof archive* [*-i* _file_] [_option_...] *-o* _bundle_

# DESCRIPTION

Reads a recording or a callgrind file, and writes it into one file along with
every file that reading it has used. Each command that reads a recording takes
that _bundle_ in its place, on any machine and as any user, and gives the same
answers. Several can be merged with *-i*, or compared with *diff*.

Run it where the recording was made. For a kernel without its debug package,
run it as root while that kernel still runs. It lists what goes in, and warns of
sampled code that it could not find.

Only its owner can read the bundle. It gets its name once it is whole, and
replaces nothing but an empty file or a bundle of the same user.

# WHAT GOES IN

- The recording. It has the host's name, the command line, the names and paths
  of programs, addresses, sampled registers and the fields of tracepoints.
- Each program and library that has samples, is in a call chain, or was searched
  for a function or for the definition of a class; and the vdso. They go in
  whole.
- Their debug files, dwz files and split DWARF, from wherever they were found.
- The maps of JIT compilers.
- The vmlinux and the modules, if they were found. A vmlinux with DWARF goes in
  whole, and makes the bundle several times larger.
- Where there is no such file, the running kernel's or module's BTF, symbols,
  instructions and constants, and its tables of jump labels, fix-ups and
  warnings. Like the recording, they show where the kernel was loaded.

# WHAT STAYS OUT

- Source files, unless *--with-source* is given. *annotate* then shows the file
  that is at the same path on the reading machine, if there is one. Source that
  the compiler has embedded in the debug info stays there.
- The kernel's variables, and the constants that it sets while it boots.
- The stacks that *perf record --call-graph dwarf* copies into each sample,
  unless *--with-stacks* is given. Only return addresses and pointers up the
  same stack are kept, which give the same call chains.

# OPTIONS

*-i*, *--input* _file_
	Read _file_ instead of perf.data; *-* is standard input. If it is a
	bundle, the new one also gets the debug info that this machine has for it.

*-o*, *--output* _bundle_
	Write the bundle here. With *-*, it goes to standard output and the list
	to standard error.

*-n*, *--dry-run*
	List what would go in, and write nothing.

*--with-source*
	Add the files that the sampled functions have lines in. *advise --patch*
	still needs the source tree.

*--with-stacks*
	Keep the recording as it is.

*-k*, *--vmlinux* _file_; *--symfs* _dir_
	As in *datatype-prof-report*(1).

# EXAMPLES

```
web1$ sudo datatype-prof record -a -- sleep 10
web1$ sudo datatype-prof archive -o - >web1.dtp
desk$ datatype-prof report -i web1.dtp -i web2.dtp
desk$ datatype-prof annotate -i web1.dtp -k vmlinux --data-type=sk_buff
```

# SIZE

Debian's 6.12 cloud kernel ran in QEMU without its debug package, under
scheduler, network and file load. A recording of 24,306 samples from *record -a*
(8.2 MB) made a bundle of 17.1 MB. On another machine, as an ordinary user,
*report -s type,member --format csv* gave the same output as in the guest, byte
for byte.

# ENVIRONMENT

*TMPDIR*
	Where a command unpacks a bundle, into a file without a name.

# EXIT STATUS

0 if the bundle was written, even with something missing; 1 if it failed; 2 for
wrong usage.

# SEE ALSO

*datatype-prof-record*(1), *datatype-prof-report*(1), *tar*(1)
