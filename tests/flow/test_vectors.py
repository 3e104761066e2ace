# SPDX-License-Identifier: GPL-2.0-or-later
"""Vector code is charged to the members that it uses, in each view."""
import pytest

import shapes
from harness import rows

VECTORS = ("vectors.c",)
LEVELS = ("x86-64-v2", "x86-64-v3", "x86-64-v4", "icelake-server")


def build(how):
    return shapes.compile_shapes(VECTORS, how, "-O3", "-fPIC", "-shared")


@pytest.mark.parametrize("how", [
    *(f"{compiler} -march={level}" for compiler in ("gcc", "clang") for level in LEVELS),
    "gcc-arm64", "clang-arm64", "gcc-arm64 -march=armv8.2-a+sve"])
def test_loops(how):
    assert shapes.faults(build(how), shapes.expectations(VECTORS, how)) == []


def record_function(name):
    """The options that read samples on each access of a function in lanes.c."""
    binary = shapes.compile_shapes(["lanes.c"], "gcc -O2 -fPIC -shared")
    addresses = [address for address, (function, _) in shapes.memory_instructions(binary).items()
                 if function == name]
    return shapes.record(binary, addresses * 200)[0]


def test_instructions():
    binary = shapes.compile_shapes(["lanes.c"], "gcc -O2 -fPIC -shared")
    assert shapes.faults(binary, shapes.expectations(["lanes.c"], "")) == []


@pytest.mark.parametrize("function, members", [
    ("shape_shuffled", {"b", "d"}), ("shape_into_next_element", {"a", "d"}),
    ("shape_copied", {"a", "b", "c", "d"})])
def test_annotate_and_advise_agree(function, members):
    options = [*record_function(function), "--data-type=quad"]
    assert {row["member"] for row in rows("annotate", *options) if int(row["samples"])} == members
    assert {row["name"] for row in rows("advise", *options) if row["class"] != "cold"} == members
