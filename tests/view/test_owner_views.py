# SPDX-License-Identifier: GPL-2.0-or-later
"""The views that lead with owners, or take one."""
import json
import re
from unittest.mock import ANY

import pytest

from harness import rows, run
from owned import line_of, owned_fixture, owned_program_fixture  # noqa: F401
from terminal import on_terminal
from touches import pick


def table_of(text):
    lines = text[text.index(" percent"):].split("\n\n")[0].splitlines()
    return [re.split(r" {2,}", line.strip()) for line in lines]


def test_the_first_screen_ranks_owners_and_adds_up(owned):
    assert table_of(run("report").stdout) == [
        ["percent", "owner", "what", "most in"],
        ["35.0%", "Book.levels", "std::map<int, Level>: nodes read",
         "forget " + line_of("book->levels.clear();")],
        ["20.0%", "Book.columns.dx[]", "float *: elements written",
         "set_speed " + line_of("book->columns.dx[index] = speed;")],
        ["15.0%", "Book.columns.x[]", "float *: elements written",
         "set_place " + line_of("book->columns.x[index] = place;")],
        ["12.0%", "Book.fills[]", "std::vector<unsigned long>: elements read",
         "fill_at " + line_of("return book->fills[index];")],
        ["9.0%", "Book.id", "long: read", "book_id " + line_of("return book->id;")],
        ["4.0%", "(stack operation)", "calls and saved registers", ANY],
        ["3.0%", "Book.fills", "std::vector<unsigned long>: read",
         "fill_at " + line_of("return book->fills[index];")],
        ["2.0%", "(unknown)", rows("report", "-sreason", "-d[unknown]")[0]["reason"], "[unknown]"]]


def test_programs_and_explicit_keys_get_what_they_did(owned):
    assert list(rows("report")[0]) == ["type", "member", "samples", "percent"]
    assert table_of(run("report", "-sowner").stdout)[:2] == [
        ["percent", "owner"], ["35.0%", "Book.levels"]]
    assert table_of(run("report", "--order=member").stdout)[0][1] == "type.member"


def test_a_terminal_keeps_the_owner_the_words_and_the_line(owned):
    line = line_of("book->levels.clear();").split(":")[1]
    assert re.search(rf"Book\.levels +std::map<.*>: nodes read +forget .*:{line}\n",
                     on_terminal("report", NO_COLOR="1"))
    assert "Book.columns.dx[]" in on_terminal("report", columns=40, NO_COLOR="1")


def test_chains_hang_under_owners(owned):
    assert re.search(r"Book\.levels.*nodes read.*\n(.*\n)*? +<- forget", run("report", "-g").stdout)


def test_a_layout_has_own_cost_and_cost_behind_apart(owned):
    members = {row["member"]: row for row in rows("annotate", "--data-type=Book")}
    assert list(members["id"])[-2:] == ["behind_samples", "behind_percent"]
    assert pick([members[name] for name in ("id", "levels", "fills", "columns", "columns.dx")],
                "samples", "behind_samples") == [
        ("9", "0"), ("0", "35"), ("3", "12"), ("0", "35"), ("0", "20")]
    text = run("annotate", "--data-type=Book").stdout
    assert "12.0% of samples (12)" in text and "behind: another 82.0%" in text
    assert re.search(r"levels +35\.0%\n", text) and re.search(r"float \*dx +20\.0%\n", text)


def test_the_cost_behind_counts_where_a_type_is_embedded(owned):
    layout = json.loads(run("annotate", "--data-type=Columns", "--format=json").stdout)["types"][0]
    assert (layout["samples"], layout["behind_samples"]) == (0, 35)
    assert pick(layout["rows"], "member", "behind_percent") == [("x", 15), ("dx", 20)]


def test_callers_takes_an_owner(owned):
    def own_row(*arguments):
        return [row["samples"] for row in rows("callers", *arguments) if row["role"] == "self"]

    assert own_row("Book.levels") == ["35"] and own_row("--owner=Book.fills") == ["15"]
    assert "forget" in [row["name"] for row in rows("callers", "Book.levels")]
    # The name of a member that has samples still means its own bytes.
    assert own_row("Book.fills") == ["3"]
    assert "15 samples: datatype-prof callers --owner='Book.fills'" in run(
        "callers", "Book.fills").stdout


def test_sharing_keeps_the_rival_of_an_owner(owned):
    assert pick(rows("sharing", "--owner=Book.columns.dx"), "kind") == [("false",)]
    assert rows("sharing", "--owner=Book.columns.dx") == rows("sharing")
    assert rows("sharing", "--owner=Book.fills") == []


@pytest.mark.parametrize("command", ["callers", "sharing"])
def test_a_misspelt_owner_is_an_error(owned, command):
    assert "no sample has the owner 'Book.fill'" in run(
        command, "--owner=Book.fill", status=1).stderr


@pytest.mark.parametrize("accesses, words", [
    ([("set_speed", 1, 2), ("speed_at", 1, 8)], "elements read and written"),
    ([("set_speed", 1, 1), ("speed_at", 1, 9)], "elements read")])
def test_a_second_deed_needs_a_fifth_of_the_row(owned_program, accesses, words):
    recording = owned_program.recording()
    for function, index, count in accesses:
        recording.sample(owned_program.at(function, index=index), count=count)
    recording.write()
    assert table_of(run("report").stdout)[1][2].endswith(": " + words)
