datatype-prof-annotate(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

datatype-prof-annotate - show a type's layout or a function's code, with heat

# SYNOPSIS

*datatype-prof annotate* [_option_...] *--data-type*[=_name_]

*datatype-prof annotate* [_option_...] [*--explain*] _symbol_

# DESCRIPTION

On a terminal, the type or the function opens in the browser, where *?* lists
the keys: see *datatype-prof*(1). *--stdio* prints the text that is described
here. *--percent-limit* applies only to that.

# A TYPE

*--data-type*=_name_ prints a struct or union as pahole does, with its holes
and cache lines. Beside each member are its shares of the type's loads and
stores, and the function and line that touch it most. Without _name_, it prints
the five hottest types and folds their runs of members without samples.

_name_ is a tag or a typedef, with or without keyword and scope. A template's
bare name stands for all its sampled instances. Distinct types with one name are
shown one after the other.

- Accesses to the type where it is embedded in another count too, so its total
  can be above its row in *report*. The head says by how much. An access to a
  union counts only if every arm that it may mean is of this type.
- A member that is a struct is opened if it has samples. Offsets are from the
  start of the outer type; a bit-field's is _byte_:_bit_.
- Stores include read-modify-writes and atomic writes.
- An access that covers several members, or that may mean several arms of a
  union, is divided evenly among them, so the two columns add up to 100%.
- An array has the heat of all its elements. Bytes past the end of a type with
  a flexible array belong to that array.
- An access that may have gone to any of several members counts for none of
  them: arms of a union, bit-fields, or a member that the code picks without a
  branch. It has a row of its own after them, such as _left|right_, with an
  offset and a size only if they start together. A map colours the bytes of
  each, and adds the heat to a cache line only if that holds them all.

The column *behind* has the cost of what a member leads to, apart from its own:
a container's nodes, a string's characters, the array behind a pointer. It is a
share of the whole recording, as in *report*, and is in neither *load* nor
*store*. A struct of the program's own that a pointer leads to is not behind it:
its members own their cost.

If the samples have data addresses or registers, the head says how many
distinct instances they fell in, and how many of those start on a cache line.
The marks in the layout are true only for those that do. Counting stops at
65,536 instances or 250,000 samples of the type, and the head says *at least*.

A type that was recorded with *--watch* also has each member's share of the
accesses with a 95% interval, its reads and its writes. A member without hits is
*untouched*, *partly watched* or *not watched*. CSV and JSON gain *watched*,
*reads*, *writes* and *accesses_error*; see _watching.md_.

# A FUNCTION

_symbol_ prints a function's instructions under their source lines, with each
one's share of the function's weight and the member that it touches. The name
may be mangled or not; copies that the compiler made, such as _walk.isra.0_,
answer to the plain name.

A row marked *(on the way here)* holds samples that landed on the next
instruction and cannot be charged to a single one before it: after a call, or
where branches join.

# WHY AN ACCESS HAS ITS TYPE

With *--explain*, each access is followed by the claims on its address, and by a
line after *=* that says why one won or none did:

```
movq 0x10(%rax), %rdx   job.queue.next
  * struct job +16: score 13, fit exact
      DWARF location j at +0x10 (own variable here)
  = it is the only claim
```

A claim says that the address is so many bytes into a type; *+8+24n* means 8
plus some multiple of 24. A star marks the chosen one. Its second line says
what made it, at which instruction, and its rank. A claim whose type does not
hold the bytes has no score, but may still lead to the struct around that type
or to the next element of an array. Without any claim, the last line says where
the pointer comes from, which is the place to look next.

The score starts from the rank:

[[ *rank*
:[ *score*
:[ *the claim is*
|  own variable here
:  9
:  a variable of this function or inlined call, located at this instruction
|  own variable
:  8
:  the same, located at another
|  outer variable here
:  7
:  a located variable of a caller that this is inlined into, an object in the frame, or a global
|  outer variable
:  6
:  a variable that is located here, but out of scope
|  definition
:  5
:  where the pointer comes from: a parameter, a load or a call's result
|  earlier
:  4
:  a use in the same basic block, or on every way here
|  later
:  3
:  a use that can only be reached through here
|  elsewhere
:  2
:  a use in another branch
|  hint
:  1
:  one arm of a union, or the type of a pointer that this one flows into

Any other variable ranks as a use at its location would, or two higher if it is
in scope. A join ranks no higher than *earlier* if one of its inputs has no type.

A struct then gains 4 if it has a member of just those bytes (fit *exact*), and
3 if they run from the start of one member over the next (*several*). A scalar
loses 2, or 6 if its size differs. Trust an answer less the lower its rank.

Only the code is explained. A type that *report* takes from a sample's data
address (*via* is *heap address* or *global address*) does not show here.

# OPTIONS

*--explain*
	With a function, say why each access got its type or none. It prints text
	even on a terminal.

*--metric* _name_
	Take the heat from this column of *report*, such as *latency* or *D1mr*.

*--percent-limit* _percent_
	With *--data-type* and no name, show every type with this share of all
	weight. With a function, show only the code around instructions with
	this share of its weight; on a terminal that is 1 for a function of more
	than 150 instructions.

*-s*, *--symbol* _symbol_
	Another way to give _symbol_.

The options for inputs, formats and filters are those of
*datatype-prof-report*(1).

# CSV AND JSON

A type has a row for each member at any depth, for each hole, and for each set of
members that some access cannot be decided between:

*type*, *member*, *offset*, *size*
	*member* is the dotted name as *report* spells it. It is empty for a hole, a
	base class and an anonymous member.

*samples*, *percent* and further metrics; *loads*, *stores*
	Every access that touches the member, in full. *percent* is a share of
	all weight: see *datatype-prof-report*(1).

*own_samples*
	Only accesses whose first member it is or holds, as *report* counts
	them. Those of depth 0 add up to the type's samples.

*depth*, *member_type*, *bit_offset*, *bit_size*, *sym*, *srcline*
	*member_type* is *(hole)* or *(padding)* for bytes of no member, and
	*(undecided)* for a row such as _left|right_. The last two name the hottest user.

*behind_samples*, *behind_percent*
	The accesses that lie behind the member, or behind any member in it. JSON
	also has them for the whole type.

A function has a row for each instruction: *sym*, *address* (in the binary),
*instruction*, *srcline*, *type*, *offset*, *member*, *variable*, *reason*, then
the metrics. *instruction* is empty for samples on the way there.

With *--explain* it has a row for each claim on each access, and one for an
access without any. These fields take the place of the metrics:

*decision*
	The rule that had the last word. With a type: *best score*, *last
	variable*, *nearest*, *widened*, *neighbour*, *container*, *footprint*,
	*copy*, *alternatives*, *counted* or *control block*. Without: *by address*,
	*no claim*, *all rejected*, *tied*, *contradicted*, *recast*, *loose hint*,
	*scalar or member*, *refuted*, *folded*, *repeated* or *reused slot*.

*base*, *base_address*
	Where the pointer comes from: *argument*, *load*, *result*, *join*, *frame*,
	*fixed* or *computed*; and the instruction, if there is one.

*claim_type*, *claim_offset*, *claim_stride*
	The offset may be negative. The stride is 0 without an index.

*origin*, *origin_name*, *origin_address*
	What made the claim: *location*, *parameter*, *return*, *argument*,
	*result*, *load*, *store*, *join*, *later value*, *global*, *virtual base*,
	*coroutine* or *kernel*; the variable, member or callee; and the instruction.

*rank*, *fit*, *score*, *standing*
	*fit* is *exact*, *several*, *part* or *none*. *standing* is *chosen*, *top
	score* or *lower score*; or why the claim has no score: *outside*, *misfit*,
	*overrun* or *cast buffer*.

JSON has the summary of *report*, and an array *types* or *functions*. Each
element has *samples*, *percent* and *rows*. A type also has *type*, *file*,
*line*, *size*, *cache_lines*, *hole_bytes*, *embedded_in*, *instances* and
*line_aligned_instances*; a function has *sym* and *dso*.

# EXIT STATUS

0 if it printed an answer, 1 if it failed or the name is unknown, 2 for wrong
usage.

# SEE ALSO

*datatype-prof-report*(1), *pahole*(1)
