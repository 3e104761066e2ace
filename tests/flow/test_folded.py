# SPDX-License-Identifier: GPL-2.0-or-later
"""Code that several functions share is typed only where they agree."""
import pytest

import perfdata
from disassembly import disassemble
from harness import PROGRAMS, build, rows

FOLDED = "identical functions of different types were folded into one"


@pytest.mark.parametrize("units", [1, 2])
@pytest.mark.parametrize("compiler, linker", [("gcc", "gold"), ("clang", "lld")])
def test_folded_functions_keep_only_the_answers_that_they_share(compiler, linker, units):
    flags = ["-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all"]
    if units == 2:
        flags += ["-DFIRST_UNIT", build(PROGRAMS / "folded.c", "-ffunction-sections", "-c",
                                        "-DSECOND_UNIT", compiler=compiler, output="second.o")]
    binary = build("folded.c", *flags, compiler=compiler)
    symbols = perfdata.symbols(binary)
    assert symbols["oldest"] == symbols["farthest"] and symbols["age"] == symbols["uptime"]
    recording = perfdata.Recording()
    bias = recording.map_binary(binary)
    for insn in disassemble(binary):
        if insn.touches_memory and insn.function in ("oldest", "farthest", "age", "uptime"):
            recording.sample(bias + insn.address)
    recording.write()
    assert {row["member"] or row["reason"] for row in rows("report", "-s", "member,reason")} == {
        "seconds", "ticks", FOLDED}
