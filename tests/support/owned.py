# SPDX-License-Identifier: GPL-2.0-or-later
"""A recording of tests/programs/owned.cc, in which most samples lie behind members."""
import pytest

import perfdata
from harness import PROGRAMS, build
from touches import Touches

STORE = r"^movss.*,\("


def line_of(statement):
    lines = (PROGRAMS / "owned.cc").read_text().splitlines()
    return f"owned.cc:{lines.index(chr(9) + statement) + 1}"


@pytest.fixture(scope="session", name="owned_program")
def owned_program_fixture(tmp_path_factory):
    return Touches(build("owned.cc", "-fpie", "-pie", compiler="g++",
                         output=tmp_path_factory.mktemp("owned") / "owned"))


@pytest.fixture(name="owned")
def owned_fixture(owned_program):
    """A hundred samples. Two threads take turns at the two columns, which share a cache line."""
    code = owned_program
    erase = next(name for name in code.code if "_M_erase" in name)
    recording = code.recording(
        perfdata.Event(fields=perfdata.BASIC | perfdata.ADDR | perfdata.CALLCHAIN))

    def sample(ip, *returns, **how):
        recording.sample(ip, callchain=[perfdata.CONTEXT_USER, ip, *returns], **how)

    sample(code.at(erase, r"^mov +0x18\(%r(?!sp)"), code.after("forget", "call"), count=35)
    for _ in range(5):
        sample(code.at("set_speed", STORE), addr=0x10000, count=4)
        sample(code.at("set_place", STORE), addr=0x10008, count=3, tid=77, cpu=1)
    sample(code.at("fill_at", index=1), addr=0x20000, count=12)
    sample(code.at("fill_at"), count=3)
    sample(code.at("book_id"), count=9)
    sample(code.at("book_id", "ret"), count=4)
    sample(0x1234, count=2)
    return recording.write()
