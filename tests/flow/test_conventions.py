# SPDX-License-Identifier: GPL-2.0-or-later
"""Registers are read as the code uses them: in other calling conventions, and with APX."""
import os
import pathlib
import re
import shutil

import pytest

import shapes
from disassembly import disassemble
from harness import output_of, rows, run


@pytest.mark.parametrize("how", ["gcc -O2", "clang -O2"])
def test_ms_abi(how):
    sources = ["conventions.c"]
    binary = shapes.compile_shapes(sources, how, "-fPIC", "-shared")
    assert shapes.faults(binary, shapes.expectations(sources, how)) == []


@pytest.mark.parametrize("architecture", ["amd64", "arm64"])
def test_go(architecture):
    binary = pathlib.Path("shapes").absolute()
    output_of("env", f"GOARCH={architecture}", f"GOCACHE={binary.with_name('cache')}",
              shutil.which("go", path=os.defpath), "build", "-buildvcs=false", "-o", binary,
              shapes.SHAPES / "conventions.go")
    functions = {insn.address: insn.function.removeprefix("main.") for insn in disassemble(binary)
                 if insn.function.startswith("main.shape_") and insn.touches_memory}
    options, bias = shapes.record(binary, functions)
    answers = {function: set() for function in functions.values()}
    for row in rows("report", *options, "-s", "ip,type,member,variable,via,reason"):
        if re.search("Apple|Invoice", row["type"]) and row["member"]:
            answers[functions[int(row["ip"], 16) - bias]].add(shapes.answer_in(row))
    for function, patterns in shapes.expectations(["conventions.go"], architecture).items():
        needed = {pattern for pattern in patterns if not pattern.startswith("?")}
        assert needed <= answers[function] <= {each.lstrip("?") for each in patterns}, function
    for name in "main.Invoice", "main.Invoice.amount":
        assert "shape_fourth" in run("callers", *options, name).stdout


def test_apx():
    binary = shapes.compile_shapes(["apx.c"], "gcc -O2", "-fPIC", "-shared")
    labels = {int(address, 16): name for address, name in
              re.findall(r"(\w+) T at_(\w+)", output_of("nm", binary))}
    options, bias = shapes.record(binary, labels)
    table = rows("report", *options, "-s", "ip,type,member,variable,via,reason")
    assert {labels[int(row["ip"], 16) - bias]: shapes.answer_in(row) for row in table} == {
        "point_y": "point.y", "job_queue": "job.queue.prev", "job_priority": "job.priority"}
