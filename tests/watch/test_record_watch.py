# SPDX-License-Identifier: GPL-2.0-or-later
"""`record --watch` on real debug registers. test_watch_estimates.py checks the arithmetic."""
import re
import subprocess

import pytest

from harness import build, output_of, rows, run


@pytest.fixture
def program():
    if subprocess.run(["perf", "stat", "-e", "mem:0x1000/8:rw:u", "true"],
                      capture_output=True).returncode:
        pytest.skip("no hardware watchpoints")
    return build("watched_rates.c", "-pthread")


def watch(name, *arguments, status=0):
    return run("record", f"--watch={name}", "--watch-overhead=50", *arguments, status=status)


def layout(name="engine"):
    return {row["member"]: row for row in rows("annotate", f"--data-type={name}")}


@pytest.mark.parametrize("name, options, mode", [
    ("engine", [], "global"), ("struct engine", [], "heap"), ("engine", [], "threads"),
    ("engine", ["--allocs"], "heap"), ("engine", [], "reused")])
def test_members_get_their_shares_of_the_accesses(program, name, options, mode):
    assert re.search(r"overhead of [\d.]+%", watch(name, *options, program, mode, 500).stderr)
    members = layout()
    hot, warm, rare = (float(members[member]["percent"]) for member in ("hot", "warm", "rare"))
    assert hot > 2 * warm > 4 * rare > 0
    assert (members["warm"]["stores"], members["hot"]["loads"]) == ("0", "0")
    assert (members["never"]["watched"], members["never"]["samples"]) == ("yes", "0")
    assert members["hot"]["sym"] == "turn"


def test_one_member_of_a_variable(program):
    watch("car.engine.warm", program, "global", 300)
    assert [(row["type"], row["member"], row["variable"])
            for row in rows("report", "-s", "type,member,variable")] == [
                ("struct vehicle", "engine.warm", "car")]
    assert layout("vehicle")["engine.hot"]["watched"] == "no"
    assert "not watched" in run("annotate", "--stdio", "--data-type=vehicle").stdout
    assert "too few samples" in run("advise", "--data-type=vehicle").stdout
    assert "turn" in output_of("perf", "report", "--stdio", "--sort", "sym")


def test_counts_stand_beside_time(program):
    watch("engine", "-e", "cpu-clock:u", program, "global", 400)
    table = rows("report", "-s", "type,member")
    assert sum(float(row["percent"]) for row in table) == pytest.approx(100, abs=0.01)
    assert all(row["percent"] == row["cpu-clock:u_percent"] for row in table)
    assert {row["member"] for row in table if row["watch:engine"] != "0"} == {"hot", "warm", "rare"}
    for command in (["report"], ["annotate", "turn"], ["annotate", "--data-type=engine"]):
        assert "accesses" in run(*command, "--stdio").stdout
    assert not re.search(r"% +0 ", run("report", "--stdio").stdout)


@pytest.mark.parametrize("name, message", [
    ("enigne", "no struct, union or variable named 'enigne'"),
    ("engine.cold", "engine has no member cold")])
def test_a_wrong_name_is_an_error(program, name, message):
    assert message in watch(name, program, "global", 50, status=1).stderr


def test_registers_that_are_taken(program):
    taken = [word for i in range(4) for word in ("-e", f"mem:{0x1000 + 8 * i:#x}/8:w:u")]
    result = subprocess.run(["perf", "stat", *taken, "-e", "mem:0x2000/8:w:u", "true"],
                            capture_output=True, text=True)
    if not result.returncode and "not supported" not in result.stderr:
        pytest.skip("this CPU has more than four watchpoints")
    assert "a debugger" in watch("engine", *taken, program, "global", 1, status=1).stderr
    assert "only 1 debug register" in watch("engine", *taken[2:], program, "global", 100).stderr


def test_options_that_need_an_event():
    assert "add -e" in run("record", "--watch=x", "-F", "99", "true", status=2).stderr
    assert "goes with" in run("record", "--watch-overhead=9", "true", status=2).stderr
