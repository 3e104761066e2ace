/* SPDX-License-Identifier: GPL-2.0-or-later */
/* top() calls middle(), which calls leaf(), other() and a stub. Each frame takes 16 bytes. */
#define FUNCTION(name) .type name, %function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

#ifdef __x86_64__
#define ENTER push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16
#define CALL call
#define LOAD mov (%rdi), %rax
#else
#define ENTER paciasp; .cfi_negate_ra_state; stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16; \
	.cfi_offset 19, -16; .cfi_offset 30, -8
#define CALL bl
#define LOAD ldr x0, [x0]
#endif

	.text
FUNCTION(leaf)
	LOAD
	ret
END(leaf)

FUNCTION(other)
	ret
END(other)

FUNCTION(middle)
	ENTER
call_of_leaf:
	CALL leaf
after_leaf:
	CALL other
after_other:
	CALL imported
after_stub:
	nop
not_after_call:
	ret
END(middle)

FUNCTION(top)
	ENTER
call_of_middle:
	CALL middle
after_middle:
	ret
END(top)
