# SPDX-License-Identifier: GPL-2.0-or-later
"""An access that may have gone to any of several members is never shown as one member's."""
import re

import pytest

import perfdata
from harness import build, rows, run
from touches import Touches, pick

LEFT, RIGHT = 8, 80


@pytest.fixture(scope="module", name="program")
def program_fixture(tmp_path_factory):
    return Touches(build("undecided.c", "-fpie", "-pie", compiler="clang",
                         output=tmp_path_factory.mktemp("undecided") / "undecided"))


def record(program, **counts):
    recording = program.recording(perfdata.memory_loads())
    for function, count in counts.items():
        recording.sample(program.at(function), addr=0x7000 + RIGHT, count=count)
    recording.write()


def sampled_rows(name, *columns):
    layout = rows("annotate", f"--data-type={name}")
    return pick([row for row in layout if row["member"] and int(row["samples"] or 0)], *columns)


def test_the_arms_of_a_union_have_one_row(program):
    record(program, bump=3, other_of=1)
    assert sampled_rows("cell", "member", "offset", "samples", "own_samples", "member_type") == [
        ("a|b|c|d", "0", "3", "3", "(undecided)"), ("other", "8", "1", "1", "long")]
    assert sampled_rows("cell", "member", "percent") == pick(rows("report"), "member", "percent")
    text = run("annotate", "--data-type=cell").stdout
    assert re.search(r"\. +75\.0% +0 +8 +a\|b\|c\|d", text)
    assert "holes" not in text


def test_a_choice_has_one_row_and_no_offset(program):
    record(program, child=3)
    assert sampled_rows("tree", "member", "offset", "samples", "own_samples") == [
        ("left|right", "", "3", "3")]
    assert pick(rows("report", "-s", "offset,typeoff,typecln"), "offset", "typeoff", "typecln") == [
        ("", "struct tree +0x8|0x50 (left|right)", "struct tree: cache-line 0|1")]
    assert "instance" not in run("annotate", "--data-type=tree").stdout


def test_arms_of_one_type_are_settled_in_that_type(program):
    record(program, high_of=2)
    assert sampled_rows("ranges", "member", "samples") == [("old.high|new.high", "2")]
    assert sampled_rows("range", "member", "samples") == [("high", "2")]


def test_an_address_in_a_known_object_settles_a_choice(program):
    recording = perfdata.Recording(perfdata.memory_loads())
    root = (recording.map_binary(program.binary, data=True) +
            perfdata.symbols(program.binary)["root"])
    for offset, count in (RIGHT, 3), (LEFT, 2), (0, 1):
        recording.sample(program.at("child"), addr=root + offset, count=count)
    recording.write()
    assert pick(rows("report"), "member", "samples") == [
        ("right", "3"), ("left", "2"), ("left|right", "1")]


def test_callers_count_a_choice_for_neither_member(program):
    record(program, child=3)
    assert "child" in run("callers", "tree.left|right").stdout
    assert "did you mean tree.left|right?" in run("callers", "tree.left", status=1).stderr


def test_advice_counts_a_choice_for_neither_member_but_keeps_both_hot(program):
    record(program, child=300, key_of=300)
    advised = {row["name"]: row for row in rows("advise", "--data-type=tree")}
    assert [advised[name]["loads"] for name in ("key", "left", "right")] == ["300", "0", "0"]
    assert advised["left"]["class"] == advised["right"]["class"] != advised["gap"]["class"]


def test_advice_does_not_say_that_alternatives_are_used_together(program):
    record(program, child=300, key_of=300)
    text = run("advise", "--data-type=tree").stdout
    assert "moved: hot in child" in text and "used together in child" not in text
