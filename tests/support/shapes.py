# SPDX-License-Identifier: GPL-2.0-or-later
"""Check the engine's answers against the comments in tests/programs/shapes.

A comment above each function shape_* lists what its memory instructions touch:

    /* expect: owner.home, point.z, ?point.y, scalar counter */

Each of these must be the answer for some instruction, unless it starts with "?", and no instruction
may get any other answer. "*" stands for any text. Stack operations, scalars in the frame and the
compiler's own tables need no mention. "expect unless REGEX:" leaves out the builds that match,
in which the accesses are elsewhere or the binary lacks the facts. A build is described by its
compiler, its flags and the compiler's version, as in "clang-arm64 -O2 clang=14.0.6".
"""
import collections
import pathlib
import re

import perfdata
from disassembly import disassemble
from harness import PROGRAMS, output_of, rows

SHAPES = PROGRAMS / "shapes"
C = ("members.c", "flow.c")
CXX = ("classes.cc",)
KERNEL = ("kernel.c",)
COMPILERS = {
    "gcc": "gcc",
    "clang": "clang",
    # Atomics are otherwise calls into libgcc.
    "gcc-arm64": "aarch64-linux-gnu-gcc -mno-outline-atomics",
    "clang-arm64": "clang --target=aarch64-linux-gnu -mno-outline-atomics",
}
PLUMBING = ("(stack operation)", "(stack canary)")


def compile_shapes(sources, how, *more_flags):
    """`how` is a key of COMPILERS and its flags. "dwz" or "dwz5" runs dwz on the result."""
    compiler, *flags = re.sub(" dwz5?", "", how).split()
    binary = pathlib.Path("shapes").absolute()
    output_of(*COMPILERS[compiler].split(), "-g", *flags, *more_flags, "-o", binary,
              *(SHAPES / source for source in (*sources, "peer.c")),
              *["-lstdc++"] * (sources == CXX))
    if "dwz" in how:
        # What two programs share moves to a third file.
        binary.with_name("twin").write_bytes(binary.read_bytes())
        output_of("dwz", *["--dwarf-5"] * ("dwz5" in how), "-m", binary.with_name("common.debug"),
                  binary, "twin")
    return binary


def compile_kernel(how):
    flags = ["-fno-pie -static -nostdlib -fstack-protector-strong -fno-asynchronous-unwind-tables",
             "-fno-unwind-tables -Wl,--build-id,--no-warn-rwx-segments"]
    if "arm64" in how:
        flags += ["-Wl,--defsym=TEXT_START=0xffff800080000000 -mgeneral-regs-only",
                  "-mstack-protector-guard=sysreg -mstack-protector-guard-reg=sp_el0",
                  "-mstack-protector-guard-offset=16 -mbranch-protection=pac-ret"]
    else:
        flags += ["-Wl,--defsym=TEXT_START=0xffffffff81000000 -mcmodel=kernel -pg -mfentry",
                  "-mretpoline-external-thunk" if "clang" in how else
                  "-mindirect-branch=thunk-extern -mfunction-return=thunk-extern"]
    return compile_shapes(KERNEL, " ".join([how, *flags]), "-T", SHAPES / "kernel.lds")


def expectations(sources, how):
    """The patterns of each shape, for the build that `how` describes."""
    for compiler in ("gcc", "clang"):
        if how.startswith(compiler):
            how += f" {compiler}={output_of(compiler, '-dumpversion').strip()}"
    text = "".join((SHAPES / source).read_text() for source in sources)
    found = re.findall(r"/\* expect(?: unless (\S+))?: (.*?) \*/\n.*?(shape_\w+)", text, re.S)
    assert {name for *_, name in found} == set(re.findall(r"\bshape_\w+", text))
    return {name: patterns.split(", ") for unless, patterns, name in found
            if not (unless and re.search(unless, how))}


def memory_instructions(binary):
    """The function and text of each one in a shape, by address. Cold parts are included."""
    return {insn.address: (insn.function.split(".")[0], insn.text) for insn in disassemble(binary)
            if insn.function.startswith("shape_") and insn.touches_memory}


def record(binary, addresses, kernel=False):
    """Write one exact sample at each address. Return the options that read them, and the bias."""
    recording = perfdata.Recording()
    bias = recording.map_kernel(binary, slide=0x200000) if kernel else recording.map_binary(binary)
    for address in addresses:
        recording.sample(bias + address)
    return ["-i", recording.write()] + ["-k", binary] * kernel, bias


def answer_in(row):
    """The row in the words of a comment, or None if it needs no mention."""
    if row["member"]:
        return re.sub(r"^(struct|union) ", "", row["type"]) + "." + row["member"]
    if row["type"] in PLUMBING or row["via"] == "stack frame" or "jump table" in row["reason"]:
        return None
    return row["type"] if row["type"].startswith("(") else "scalar " + row["variable"]


def matches(pattern, answer):
    return re.fullmatch(re.escape(pattern.lstrip("?")).replace(r"\*", ".*"), answer)


def faults(binary, expected, kernel=False):
    """A line for each answer that is not expected, and for each expected one that is not given."""
    instructions = memory_instructions(binary)
    options, bias = record(binary, instructions, kernel)
    table = rows("report", *options, "-s", "ip,type,member,variable,via,reason")
    assert len(table) == len(instructions)
    answers, found = collections.defaultdict(set), []
    for row in table:
        address = int(row["ip"], 16) - bias
        function, text = instructions[address]
        if function in expected and (answer := answer_in(row)):
            answers[function].add(answer)
            if not any(matches(pattern, answer) for pattern in expected[function]):
                found.append(f"{function}: {address:x} `{text}` is {answer} "
                             f"({row['via'] or row['reason']})")
    return sorted(found + [
        f"{function}: nothing is {pattern}" for function, patterns in expected.items()
        for pattern in patterns if not pattern.startswith("?")
        and not any(matches(pattern, answer) for answer in answers[function])])
