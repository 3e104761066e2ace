# SPDX-License-Identifier: GPL-2.0-or-later
"""`annotate --explain`: the claims on each access, and why one won or none did."""
import json
import re

import pytest

import shapes
from disassembly import disassemble
from harness import PROGRAMS, output_of, rows, run


def sample_everything(binary):
    """The options that read a recording with a sample on each memory instruction."""
    return shapes.record(binary, [insn.address for insn in disassemble(binary)
                                  if insn.touches_memory])[0]


@pytest.fixture
def options(tmp_path):
    output_of("gcc", "-O2", "-g", "-o", tmp_path / "explained", PROGRAMS / "explained.c")
    return sample_everything(tmp_path / "explained")


def last_access(options, function):
    """The rows of the function's last access, and its instructions by address."""
    found = rows("annotate", *options, "--explain", function)
    code = {row["address"]: row["instruction"] for row in rows("annotate", *options, function)}
    return [row for row in found if row["address"] == found[-1]["address"]], code


def test_a_claim_says_where_it_came_from(options):
    for function, wanted, instruction in (
            ("loaded", ("struct point", "16", "load", "job.home", "definition", "9"), "0x20(%rdi)"),
            ("called", ("struct point", "16", "result", "find_point", "definition", "9"), "call"),
            ("passed", ("struct point", "8", "argument", "take_point", "earlier", "8"), "jmp"),
            ("global", ("struct job", "8", "global", "current_job", "outer variable here", "11"),
             "%rip")):
        [row], code = last_access(options, function)
        assert wanted == tuple(row[field] for field in (
            "claim_type", "claim_offset", "origin", "origin_name", "rank", "score"))
        assert (row["standing"], row["decision"], row["fit"]) == ("chosen", "best score", "exact")
        assert instruction in code[row["origin_address"]]


def test_a_join_is_an_origin(tmp_path):
    """Optimised, gcc would repeat the access in each branch."""
    output_of("gcc", "-O0", "-g", "-o", tmp_path / "explained", PROGRAMS / "explained.c")
    found = rows("annotate", *sample_everything(tmp_path / "explained"), "--explain", "joined")
    [row] = [row for row in found if row["member"] == "z"]
    assert (row["origin"], row["base"], row["base_address"]) == ("join", "join", row["address"])


def test_the_losers_are_listed_after_the_winner(options):
    for function, decision, loser in (("outscored", "best score", "lower score"),
                                      ("widened", "widened", "top score")):
        found, _ = last_access(options, function)
        assert [(row["claim_type"], row["standing"], row["decision"]) for row in found] == [
            ("struct job", "chosen", decision), ("struct link", loser, decision)]


def test_a_container_shows_the_claim_that_led_to_it(options):
    answer = json.loads(run("annotate", *options, "--explain", "--format=json", "contained").stdout)
    [row] = answer["functions"][0]["rows"]
    assert [row[field] for field in ("type", "member", "decision", "claim_type", "claim_offset",
                                     "score")] == [
        "struct job", "priority", "container", "struct link", -8, None]


def test_an_unknown_says_why(options):
    [row], code = last_access(options, "untyped")
    assert (row["decision"], row["base"], row["claim_type"]) == ("no claim", "result", "")
    assert "call" in code[row["base_address"]]
    found, _ = last_access(options, "disputed")
    assert {(row["type"], row["decision"], row["claim_type"], row["standing"])
            for row in found} == {
        ("(unknown)", "tied", "struct point", "top score"),
        ("(unknown)", "tied", "struct link", "top score")}


def test_the_text_has_the_claims_under_each_access(options):
    assert re.search(r"point\.z\n +\* struct point \+16: score 9, fit exact\n"
                     r" +load job\.home at \+0x0 \(definition\)\n += it is the only claim\n",
                     run("annotate", *options, "--explain", "loaded").stdout)
    assert re.search(r"= no claim; the pointer comes from the call at \+0x\w+\n",
                     run("annotate", *options, "--explain", "untyped").stdout)
    assert "claim" not in run("annotate", *options, "loaded").stdout


def test_the_explanation_agrees_with_the_answer():
    binary = shapes.compile_shapes(shapes.C, "gcc -O2")
    options = sample_everything(binary)
    for function in ("shape_list_for_each_entry", "shape_cold_part", "shape_jump_table",
                     "shape_reused_frame", "shape_tag_masked_off", "shape_byte_offset"):
        found = rows("annotate", *options, "--explain", function)
        chosen = [row["address"] for row in found if row["standing"] == "chosen"]
        assert found and chosen == [row["address"] for row in rows("annotate", *options, function)
                                    if not row["type"].startswith("(")]


def test_a_type_cannot_be_explained(options):
    result = run("annotate", *options, "--explain", "--data-type=job", status=2)
    assert "--explain is for a function" in result.stderr
