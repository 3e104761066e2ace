# SPDX-License-Identifier: GPL-2.0-or-later
"""Every shape of code gets its member, whichever compiler, flags and architecture built it."""
import os
import pathlib
import shutil

import pytest

import shapes
from shapes import C, CXX, compile_shapes
from disassembly import disassemble
from harness import output_of, rows

ZERO_BASED = "-Wl,--defsym=PER_CPU_START=0"


@pytest.mark.parametrize("how", [
    *(f"{compiler} {level}" for compiler in shapes.COMPILERS for level in ("-O0", "-O2")),
    "gcc -O3", "gcc -Os", "clang -O3", "clang -Os", "gcc-arm64 -O3", "gcc-arm64 -Os",
    "gcc -O2 -flto", "clang -O2 -flto", "gcc-arm64 -O2 -flto",
    # DWARF 4 has the older encoding of bit-fields, and of most that is optimised.
    "gcc -O2 -gdwarf-4", "clang -O2 -gdwarf-4",
    "gcc -O2 -gsplit-dwarf", "gcc -O2 -gdwarf-4 -gsplit-dwarf", "clang -O2 -gsplit-dwarf",
    "gcc -O2 -fdebug-types-section", "gcc -O2 dwz", "gcc -O2 dwz5",
    "gcc -O2 -gz -fno-pie -no-pie -gvariable-location-views=incompat5",
    "gcc -O2 -fPIC -shared", "gcc-arm64 -O2 -fPIC -shared",
    # The frame is described in .debug_frame, not in .eh_frame.
    "gcc -O2 -fno-asynchronous-unwind-tables -fno-plt -fstack-protector-strong -fcf-protection",
    # The debug info starts each function after the no-ops at its entry.
    "gcc-arm64 -O2 -fpatchable-function-entry=4,2", "gcc -O2 -fpatchable-function-entry=5",
    "gcc-arm64 -O2 -march=armv8.3-a -mbranch-protection=standard -fstack-protector-strong"])
def test_c(how):
    assert shapes.faults(compile_shapes(C, how), shapes.expectations(C, how)) == []


@pytest.mark.parametrize("how", [
    "gcc -O0", "gcc -O2", "clang -O2", "gcc-arm64 -O2", "clang-arm64 -O3", "gcc -Os -flto",
    "gcc -O2 dwz -fPIC -shared", "gcc -O3 -gdwarf-4 -fdebug-types-section",
    "clang -O0 -fdebug-types-section", "clang -Os -gsplit-dwarf"])
def test_cxx(how):
    assert shapes.faults(compile_shapes(CXX, how), shapes.expectations(CXX, how)) == []


@pytest.mark.parametrize("how", ["clang -O2", "clang -Os", "clang-arm64 -O2"])
def test_a_choice_of_member_names_each(how):
    sources = ("choices.c",)
    assert shapes.faults(compile_shapes(sources, how), shapes.expectations(sources, how)) == []


@pytest.mark.parametrize("compiler", shapes.COMPILERS)
def test_an_access_to_several_members_names_each(compiler):
    sources, how = ("several.c",), f"{compiler} -O2"
    assert shapes.faults(compile_shapes(sources, how), shapes.expectations(sources, how)) == []


@pytest.mark.parametrize("how", ["gcc -O2", "clang -O2"])
def test_what_repeats_or_reuses_a_slot_names_no_member_by_chance(how):
    binary = compile_shapes(["repeats.c"], how)
    assert shapes.faults(binary, shapes.expectations(["repeats.c"], how)) == []
    assert {row["owner"] for row in rows("report", "-s", "sym,owner")
            if row["sym"] == "shape_part_of_slot"} == {""}


@pytest.mark.parametrize("level", "03")
def test_rust(level):
    # The distribution's compiler: rustup's needs the home folder, which tests do not have.
    rustc = shutil.which("rustc", path=os.defpath)
    output_of(rustc, "-g", f"-Copt-level={level}", "-Cprefer-dynamic", "--crate-type=dylib",
              "-o", "shapes", shapes.SHAPES / "owners.rs")
    assert shapes.faults(pathlib.Path("shapes"),
                         shapes.expectations(["owners.rs"], f"-O{level}")) == []


@pytest.mark.parametrize("how", [f"gcc -O2 {ZERO_BASED}", f"clang -O2 {ZERO_BASED}", "gcc -O2",
                                 "gcc-arm64 -O2", "clang-arm64 -O2"])
def test_kernel(how):
    expected = shapes.expectations(shapes.KERNEL, how)
    assert shapes.faults(shapes.compile_kernel(how), expected, kernel=True) == []


def test_the_check_finds_wrong_and_missing_answers():
    found = shapes.faults(compile_shapes(["members.c"], "gcc -O2"), {"shape_plain": ["point.z"]})
    assert len(found) == 2 and "is point.y" in found[0] and "nothing is point.z" in found[1]


@pytest.mark.parametrize("compiler", ["gcc", "clang", "clang-arm64"])
def test_what_a_coroutine_keeps_in_its_frame(compiler):
    binary = pathlib.Path("shapes").absolute()
    output_of(*shapes.COMPILERS[compiler].split(), "-std=c++20", "-O2", "-g", "-fPIC", "-shared",
              "-o", binary, shapes.SHAPES / "coroutines.cc")
    options, _ = shapes.record(binary, [
        insn.address for insn in disassemble(binary)
        if insn.touches_memory and insn.function.endswith((".resume", ".actor"))])
    answers = {shapes.answer_in(row)
               for row in rows("report", *options, "-s", "type,member,variable,via,reason")}
    assert {"Desk.best", "job.priority", "point.z"} <= answers and "(unknown)" not in answers
