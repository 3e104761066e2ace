# SPDX-License-Identifier: GPL-2.0-or-later
"""Our reading of line tables, against LLVM's."""
import os

import pytest

import shapes
from disassembly import disassemble
from harness import output_of, rows


@pytest.mark.parametrize("how", ["gcc -O2 -gdwarf-2", "gcc -O2 -gdwarf-4", "gcc -O2 -gdwarf64",
                                 "gcc -O2 -gsplit-dwarf", "clang -O2 -ffunction-sections",
                                 "gcc-arm64 -O2"])
def test_each_instruction_has_its_line(how):
    binary = shapes.compile_shapes(["members.c"], how)
    addresses = [insn.address for insn in disassemble(binary)
                 if insn.function.startswith("shape_") and "nop" not in insn.text]
    arguments, bias = shapes.record(binary, addresses)
    ours = {int(row["ip"], 16) - bias: row["srcline"]
            for row in rows("report", *arguments, "-s", "ip,srcline")}
    theirs = output_of("llvm-addr2line", "-e", binary, *map(hex, addresses)).splitlines()
    wanted = {address: os.path.basename(line.split()[0])
              for address, line in zip(addresses, theirs) if ":0" not in line}
    assert len(wanted) > 50
    assert {address: ours.get(address) for address in wanted} == wanted
