# SPDX-License-Identifier: GPL-2.0-or-later
"""tests/programs/layouts.c, and made-up timer samples of threads that use its structs."""
import json
import pathlib
import re

import pytest

import perfdata
from harness import PROGRAMS, build, run
from perfdata import BASIC, REGS_INTR, X86_REGS
from touches import Touches

OBJECT = 0x7f0000100000
REGISTERS = (X86_REGS["si"], X86_REGS["di"])


def compiled(source="layouts.c", *flags, **options):
    return Touches(build(source, "-fpie", "-pie", *flags, **options))


@pytest.fixture(scope="session", name="layouts")
def layouts_fixture(tmp_path_factory):
    return compiled(output=tmp_path_factory.mktemp("layouts") / "layouts")


def step(function, thread=0, at=OBJECT, index=0, access=0, **sample):
    """One access of a function whose arguments are `at` and `index`."""
    return function, access, dict({"tid": perfdata.PID + thread, "cpu": thread}, **sample,
                                  regs=dict(zip(REGISTERS, (index, at))))


def timed(program):
    return program.recording(perfdata.timer(BASIC | REGS_INTR, regs=REGISTERS))


def play(program, *steps, rounds=50, gap=1000, recording=None):
    """Write a recording of the steps, in turn and `gap` nanoseconds apart."""
    recording = recording or timed(program)
    for _ in range(rounds):
        for function, access, sample in steps:
            recording.time += gap
            recording.sample(program.after(function, index=access), time=recording.time, **sample)
    recording.write()
    return recording


def advise(name, *options):
    return json.loads(run("advise", f"--data-type={name}", "--format", "json", *options).stdout)


def applied(tag, code):
    """Write layouts.c with a new definition of one struct, and return its path."""
    text, count = re.subn(rf"struct {tag} {{.*?\n}};\n", lambda _: code,
                          (PROGRAMS / "layouts.c").read_text(), count=1, flags=re.S)
    assert count == 1
    path = pathlib.Path("edited.c").absolute()
    path.write_text(text)
    return path
