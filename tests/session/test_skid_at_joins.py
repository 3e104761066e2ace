# SPDX-License-Identifier: GPL-2.0-or-later
"""A timer's sample at a join goes back along a way that the other samples show to have run."""
import pytest

import perfdata
from harness import build, rows
from touches import Touches


def charged(function, landings):
    """The row with most samples, given how many land on each instruction of `function`."""
    program = Touches(build("joins.c", "-fpie", "-pie"))
    recording = program.recording(perfdata.timer())
    for pattern, count in landings.items():
        recording.sample(program.at(function, pattern), count=count)
    recording.write()
    first = rows("report", "-s", "type,member,reason")[0]
    return first["member"] or first["reason"] or first["type"]


@pytest.mark.parametrize("landings, expected", [
    ({"test": 1000}, "struct entry *"),
    ({"test": 1000, "shr": 10, "jmp": 300, "cmp": 4}, "struct entry *"),
    ({"test": 1000, "cmp": 500, "jmp": 450}, "(no access)")],
    ids=["never goes round", "sometimes goes round", "keeps going round"])
def test_the_head_of_a_loop(landings, expected):
    assert charged("find", landings) == expected


@pytest.mark.parametrize("landings, expected", [
    ({"inc": 500, "test": 400}, "several accesses lead to the sampled instruction"),
    ({"inc": 500, "test": 300, r"mov +\(": 100}, "key"),
    ({"inc": 5000, "test": 40}, "key"),
    ({"inc": 3}, "key")],
    ids=["never ran", "ran", "only a stall explains it", "too few to tell"])
def test_a_load_that_may_be_skipped(landings, expected):
    assert charged("biased", landings) == expected
