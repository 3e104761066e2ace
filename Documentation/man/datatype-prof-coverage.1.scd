datatype-prof-coverage(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

datatype-prof-coverage - measure how much of a binary can be typed

# SYNOPSIS

*datatype-prof coverage* [_option_...] _binary_

# DESCRIPTION

Analyses every function of a program, a library, a vmlinux or a module, for
x86-64 or arm64, and prints the share of its memory instructions that get a
type: by the evidence for those that do, by the reason for those that do not,
and the functions with most failures. It needs no recording.

A memory instruction is any that reads or writes memory; *lea* and *nop* do not.
Stack operations are pushes, pops, calls, returns, the canary, and saves and
spills that belong to no variable. Typed means that a declared type of the
program was proven for the bytes, a scalar included; an access's width alone is
not a type.

	percent = typed / (memory_instructions - stack_operations)

Each instruction counts once, however often it runs, and the figure says how
many answers there are, not how many are right.

# OPTIONS

*--worst* _n_
	List the _n_ functions with most unknown accesses. The default is 10.

*--symfs* _dir_
	Look for debug files below _dir_.

*-j*, *--jobs* _n_
	Analyse on _n_ threads; the default is one for each core. The answer is
	the same for any _n_.

*--stdio*
	Changes nothing: *coverage* has no browser.

*--format* *text*|*csv*|*json*
	CSV has the columns *group*, *name*, *instructions*, *percent* and
	*reason*. *group* is *total*, *via*, *reason* or *function*; a function
	comes with its commonest reason. JSON has the same as *rows*, beside
	*binary*, *memory_instructions*, *stack_operations*, *typed*, *percent*,
	*unknown*, *typed_in_records* and *functions*.

# EXIT STATUS

0 if it printed an answer, even for a binary without debug info; 1 if it failed;
2 for wrong usage.

# SEE ALSO

*datatype-prof-report*(1)
