/* SPDX-License-Identifier: GPL-2.0-or-later */
/* PER_CPU_START is 0 on x86 up to Linux 6.14. Elsewhere those variables lie among the rest. */
ENTRY(main)
SECTIONS {
	. = TEXT_START;
	_text = .;
	.text : { *(.text .text.*) }
	.rodata : { *(.rodata .rodata.*) }
	.note.gnu.build-id : { *(.note.gnu.build-id) }
	__jump_table : { *(__jump_table) }
	__ex_table : { *(__ex_table) }
	__bug_table : { *(__bug_table) }
	. = ALIGN(4096);
	.data : { *(.data .bss .bss.*) }
	. = ALIGN(4096);
	per_cpu_load = .;
	.data..percpu (DEFINED(PER_CPU_START) ? PER_CPU_START : .) : AT(per_cpu_load) {
		. += 64;
		*(.data..percpu)
	}
	_end = per_cpu_load + SIZEOF(.data..percpu);
	/DISCARD/ : { *(.eh_frame .note.gnu.property) }
}
