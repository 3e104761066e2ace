# SPDX-License-Identifier: GPL-2.0-or-later
"""Damaged and absurd binaries cause no crash, no hang and no runaway memory.

DAMAGE_ROUNDS=2000 in the environment makes the search a long one.
"""
import os
import pathlib
import random
import resource
import subprocess

import pytest

import shapes
from damage import Damager
from harness import PROGRAM, build, output_of

ROUNDS = int(os.environ.get("DAMAGE_ROUNDS", 8))
CPU_SECONDS, MEMORY_KIB = 30, 1 << 20


def survive(*arguments):
    """Run the program within the limits, and return what it wrote. It may refuse its input."""
    with subprocess.Popen([PROGRAM, *map(str, arguments)], stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.STDOUT) as process:
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in (0, 1), output
    assert not any(word in output for word in ("Sanitizer", "runtime error", "CRITICAL")), output
    assert usage.ru_maxrss < MEMORY_KIB
    return output


def every_reader(binary, options):
    return (survive("coverage", binary, "-j", 1)
            + survive("report", *options, "--format", "csv", "-s", "type,member,variable,srcline")
            + survive("annotate", *options, "--stdio", "--data-type"))


@pytest.mark.parametrize("sources, how", [
    (shapes.C, "gcc -O2"), (shapes.C, "clang-arm64 -O2"), (shapes.C, "gcc -O2 -gdwarf-4 dwz"),
    (shapes.CXX, "gcc -O2 -fPIC -shared"), (shapes.KERNEL, "gcc -O2")],
    ids=["gcc", "clang-arm64", "dwz", "c++", "kernel"])
def test_random_damage(sources, how):
    is_kernel = sources == shapes.KERNEL
    binary = shapes.compile_kernel(how) if is_kernel else shapes.compile_shapes(sources, how)
    options, _ = shapes.record(binary, shapes.memory_instructions(binary), is_kernel)
    damager, outputs = Damager(binary), set()
    for seed in range(ROUNDS):
        print("seed", seed)
        binary.write_bytes(damager.damaged(random.Random(seed)))
        outputs.add(every_reader(binary, options))
    assert len(outputs) > ROUNDS // 4, "most of the damage went unnoticed"


def chain(count, first, step):
    """Types t0 to t`count`, each made from the one before, and a function that reads the last."""
    return "\n".join([first, *(step.format(this=n + 1, last=n) for n in range(count)),
                      f"long shape_read(t{count} *p) {{ return *(long *)p; }}"])


LONG = "typedef long t0;"
ABSURD_SOURCES = {
    "typedefs": chain(3000, LONG, "typedef t{last} t{this};"),
    "pointers": chain(3000, LONG, "typedef t{last} *t{this};"),
    "arrays": chain(300, LONG, "typedef t{last} t{this}[1];"),
    "structs": chain(1000, LONG, "typedef struct {{ t{last} inner; }} t{this};"),
    # The ways through these double at each level.
    "unions": chain(60, LONG, "typedef union {{ t{last} a, b; }} t{this};"),
    "halves": chain(36, LONG, "typedef struct {{ t{last} a, b; }} t{this};"),
    "functions": chain(20, LONG, "typedef t{last} (*t{this})(t{last}, t{last});"),
    "huge": chain(1, LONG, "typedef struct {{ long first; char rest[1L << 60]; }} t1;"),
    "members": chain(1, LONG, "typedef union {{ long "
                     + ", ".join(f"m{n}" for n in range(20000)) + "; }} t1;"),
}


@pytest.mark.parametrize("name", ABSURD_SOURCES)
def test_absurd_types(name):
    source = pathlib.Path("absurd.c").absolute()
    source.write_text(ABSURD_SOURCES[name])
    binary = build(source, "-O0", "-shared", "-nostdlib")
    options, _ = shapes.record(binary, shapes.memory_instructions(binary))
    assert "memory instructions in 1 function" in every_reader(binary, options)


# A unit with one function and one struct, either of which holds entries nested to any depth.
DEEP_DWARF = """
    .text
    .type shape_read, @function
shape_read: mov (%rdi), %rax; ret
    .size shape_read, 4
    .section .debug_abbrev
    .byte 1, 0x11, 1,  0x11, 0x01,  0x12, 0x0b,  0x13, 0x0b,  0, 0  # unit: range, language
    .byte 2, 0x2e, 1,  0x11, 0x01,  0x12, 0x0b,  0, 0               # function: range
    .byte 3, 0x05, 0,  0x49, 0x13,  0x02, 0x18,  0, 0               # parameter: type, location
    .byte 4, 0x0f, 0,  0x49, 0x13,  0, 0                            # pointer: type
    .byte 5, 0x13, 1,  0x03, 0x08,  0x0b, 0x0b,  0, 0               # struct: name, size
    .byte 6, 0x39, 1,  0x03, 0x08,  0, 0                            # namespace: name
    .byte 7, 0x0b, 1,  0x11, 0x01,  0x12, 0x0b,  0, 0               # block: range
    .byte 8, 0x1d, 1,  0x11, 0x01,  0x12, 0x0b,  0, 0, 0            # inlined call: range
    .macro code kind; .byte \\kind; .quad shape_read; .byte 4; .endm
    .section .debug_info
unit: .long end - unit - 4; .short 4; .long 0; .byte 8
    code 1; .byte 4
    code 2
    .byte 3; .long pointer - unit; .byte 1, 0x55
    .rept {depth}; {in_function}; .endr
    .zero {depth} + 1
pointer: .byte 4; .long record - unit
    .rept {depth}; {around_struct}; .endr
record: .byte 5, 's', 0, 8, 0
    .zero {depth} + 1
end:
"""


@pytest.mark.parametrize("in_function, around_struct", [("code 7", ".byte 6, 'n', 0"),
                                                        ("code 8", ".byte 5, 's', 0, 8")])
def test_deeply_nested_entries(in_function, around_struct):
    pathlib.Path("deep.s").write_text(DEEP_DWARF.format(depth=100000, in_function=in_function,
                                                        around_struct=around_struct))
    output_of("gcc", "-shared", "-nostdlib", "deep.s", "-o", "deep")
    binary = pathlib.Path("deep")
    options, _ = shapes.record(binary, shapes.memory_instructions(binary))
    assert "memory instructions in 1 function" in every_reader(binary, options)
