# SPDX-License-Identifier: GPL-2.0-or-later
"""`callers`, `report -g` and the exports, from sampled chains and from callgrind's calls."""
import collections
import json
import pathlib
import re
import subprocess

import pytest

import perfdata
from harness import PROGRAMS, build, output_of, rows, run
from terminal import on_terminal
from touches import Touches, pick

CHAINS = perfdata.BASIC | perfdata.CALLCHAIN
STORE = r"^mov.*,.*\(%r(?!sp)"


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return Touches(build("calls.c", "-fpie", "-pie",
                         output=tmp_path_factory.mktemp("calls") / "calls"))


def line_of(statement):
    lines = (PROGRAMS / "calls.c").read_text().splitlines()
    return f"calls.c:{lines.index(chr(9) + statement) + 1}"


def add_stack(recording, calls, *functions, tail=(), **how):
    """A sample on the store of the last function, which the others called in turn."""
    ip = calls.at(functions[-1], STORE)
    returns = [calls.after(caller, f"call.*<{callee}>")
               for caller, callee in zip(functions, functions[1:])]
    recording.sample(ip, callchain=[perfdata.CONTEXT_USER, ip, *reversed(returns), *tail], **how)


@pytest.fixture
def sampled(calls):
    """Twenty samples."""
    recording = calls.recording(perfdata.Event(fields=CHAINS))
    add_stack(recording, calls, "main", "often", "take", count=6)
    add_stack(recording, calls, "main", "seldom", "take", count=2)
    add_stack(recording, calls, "main", *["descend"] * 9, count=4)
    add_stack(recording, calls, "main", *["ping", "pong"] * 5, count=5)
    add_stack(recording, calls, "main", *["ping", "pong"] * 5, "ping", count=3)
    return recording.write()


@pytest.fixture(scope="module")
def counted(calls):
    path = calls.binary.with_name("callgrind.out")
    subprocess.run(["valgrind", "--tool=callgrind", "--dump-instr=yes", "--cache-sim=yes",
                    "--toggle-collect=main", f"--callgrind-out-file={path}", calls.binary],
                   check=True, capture_output=True)
    return path


def section(table, role, column="samples", depth=99):
    return [(int(row["depth"]), row["name"], int(row[column])) for row in table
            if row["role"] == role and int(row["depth"]) <= depth]


@pytest.mark.parametrize("name", ["counter", "struct counter.value", "object.users",
                                  "struct object.users.value"])
def test_inlined_frames_lead_from_a_member_to_the_code_that_meant_it(sampled, name):
    table = rows("callers", name)
    assert section(table, "caller") == [
        (1, "counter_set", 8), (2, "hold", 8), (3, "take", 8), (4, "often", 6), (5, "main", 6),
        (4, "seldom", 2), (5, "main", 2)]
    assert pick(table[:3], "inlined", "srcline") == [
        ("1", line_of("counter->value = 1;")), ("1", line_of("counter_set(&object->users);")),
        ("0", line_of("hold(object);"))]
    assert section(table, "member") == [(0, "struct object.users.value", 8)]


def test_a_function_has_callers_itself_callees_and_members(sampled):
    assert pick(rows("callers", "often"), "role", "name", "percent", "self_samples") == [
        ("caller", "main", "30.0", "0"), ("self", "often", "30.0", "0"),
        ("callee", "take", "30.0", "6"), ("member", "struct object.users.value", "30.0", "0")]
    text = run("callers", "hold").stdout
    assert re.search(r"called by.*40\.0%.* take .*<- often.*itself.* hold\n.*counter_set.*"
                     r"object\.users\.value", text, re.S)


def test_recursion_counts_once(sampled):
    table = rows("callers", "descend")
    assert section(table, "self") == [(0, "descend", 4)]
    assert section(table, "caller") == [(1, "main", 4)] and not section(table, "callee")


def test_a_cycle_counts_once_and_is_shown_once_round(sampled):
    table = rows("callers", "ping")
    assert pick([row for row in table if row["role"] == "self"], "samples", "self_samples") == [
        ("8", "3")]
    assert section(table, "caller") == [(1, "pong", 8), (2, "ping", 8), (3, "main", 8)]
    assert section(table, "callee") == [(1, "pong", 5)]


def test_totals_agree_between_views(sampled):
    members = {f"{row['type']}.{row['member']}": int(row["samples"]) for row in rows("report")}
    below = section(rows("callers", "object"), "member")
    assert {name: count for _, name, count in below} == members
    leaves = collections.Counter()
    for line in run("report", "--format", "folded").stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        leaves[stack.split(";")[-1]] += int(count)
    assert leaves == members and sum(members.values()) == 20
    assert pick(rows("annotate", "--data-type=counter"), "samples") == [("8",)]
    for row in rows("report", "-s", "sym"):
        assert section(rows("callers", row["sym"]), "self", "self_samples") == [
            (0, row["sym"], int(row["samples"]))]


@pytest.mark.parametrize("options, names", [
    ([], "ping often descend seldom"), (["--reverse"], "seldom descend often ping"),
    (["--order", "name"], "descend often ping seldom"), (["--percent-limit", "30"], "ping often")])
def test_order_and_limit(sampled, options, names):
    assert [name for _, name, _ in section(rows("callers", "main", *options), "callee")] == (
        names.split())


def test_max_stack_does_not_count_inlined_frames(sampled):
    table = rows("callers", "counter", "--max-stack", "2")
    assert [name for _, name, _ in section(table, "caller")] == [
        "counter_set", "hold", "take", "often", "seldom"]


def test_a_caller_that_a_frameless_leaf_hides_is_put_back(calls):
    recording = calls.recording(perfdata.Event(fields=CHAINS))
    add_stack(recording, calls, "take", tail=[calls.after("main", "call.*<seldom>")])
    recording.write()
    assert pick(rows("callers", "take")[:2], "name", "srcline") == [
        ("seldom", ""), ("main", line_of("seldom(&object);"))]


def test_a_chain_that_goes_astray_is_cut_and_the_cure_named(calls):
    recording = calls.recording(perfdata.Event(fields=CHAINS))
    add_stack(recording, calls, "often", "take", tail=[0x1234, calls.after("main", "call")])
    recording.write()
    assert section(rows("callers", "take"), "caller") == [(1, "often", 1)]
    assert "want of frame pointers" in run("callers", "take").stdout


def test_a_kernel_sample_goes_on_into_the_code_that_was_interrupted(calls):
    recording = calls.recording(perfdata.Event(fields=CHAINS))
    kernel = 0xffffffff81000000
    # The first address of a context is no return address: a byte earlier is another function.
    recording.sample(kernel, callchain=[
        perfdata.CONTEXT_KERNEL, kernel, perfdata.CONTEXT_USER, calls.at("often", "."),
        calls.after("main", "call.*<often>")])
    recording.write()
    assert run("report", "--format", "folded").stdout == "main;often;[unknown];(unknown) 1\n"


def test_without_chains_the_inlined_callers_remain(calls):
    recording = calls.recording()
    add_stack(recording, calls, "take")
    recording.write()
    result = run("callers", "counter", "--format", "json")
    report = json.loads(result.stdout)
    assert [row["name"] for row in report["rows"][:3]] == ["counter_set", "hold", "take"]
    assert report["calls"] == "none" and "record with -g" in result.stderr


@pytest.mark.parametrize("arguments, status, words", [
    ([], 2, "name a type"), (["oftne"], 1, "did you mean often"),
    (["object.dpeth"], 1, "object.depth"), (["depth"], 1, "did you mean object.depth?"),
    (["counter()"], 1, "no sample reaches"), (["main", "--max-stack", "-1"], 2, "--max-stack")])
def test_mistakes_are_named(sampled, arguments, status, words):
    result = run("callers", *arguments, status=status)
    assert words in result.stderr and not result.stdout


@pytest.mark.parametrize("options", [[], ["--hierarchy"], ["-s", "comm,member"]])
def test_report_shows_the_chains_under_each_row(sampled, options):
    text = run("report", "-g", "-stype,member", *options).stdout
    assert re.search(r"users\.value.*\n +40\.0% counter_set \(inlined\)  calls\.c.*\n.*<- hold.*\n"
                     r".*<- take.*\n +30\.0% <- often.*\n.*<- main.*\n +10\.0% <- seldom", text)
    assert re.search(r"depth.*\n +20\.0% descend.*\n +<- main", text)


def test_folded_stacks_take_keys_as_roots_and_any_metric(calls):
    recording = calls.recording(perfdata.Event(fields=CHAINS), comm="a;b\nc")
    add_stack(recording, calls, "main", "often", "take", count=2, period=50)
    recording.write()
    stack = "main;often;take;hold;counter_set;struct object.users.value"
    assert run("report", "--format", "folded").stdout == f"{stack} 2\n"
    assert run("report", "--format", "folded", "-s", "comm,type", "--order", "percent",
               "-i", "perf.data", "-i", "perf.data").stdout == f"a:b\\x0ac;{stack} 200\n"


def annotated(path, *options):
    """callgrind_annotate's first column, by function."""
    result = subprocess.run(["callgrind_annotate", "--auto=no", "--threshold=100", *options, path],
                            check=True, capture_output=True, text=True)
    assert not result.stderr
    return {name: int(count.replace(",", "")) for count, name in re.findall(
        r"^ *([1-9][\d,]*) .*  [^ ]*?:(.*?)(?: \[.*\])?$", result.stdout, re.M)}


def test_callgrind_annotate_reads_members_as_leaves(sampled):
    path = pathlib.Path("export.out")
    path.write_text(run("report", "--format", "callgrind").stdout)
    members = {"struct object.users.value": 8, "struct object.pongs": 5, "struct object.depth": 4,
               "struct object.pings": 3}
    assert annotated(path) == members
    inclusive = annotated(path, "--inclusive=yes")
    expected = {**members, "main": 20, "often": 6, "take": 8, "hold": 8, "descend": 4, "ping": 8,
                "ping'2": 8}
    assert {name: inclusive[name] for name in expected} == expected
    assert re.search(r"20 .*PROGRAM TOTALS", output_of("callgrind_annotate", "--auto=no", path))


def test_callgrind_gives_a_member_to_callers_by_their_calls(counted):
    table = rows("callers", "-i", counted, "counter.value")
    assert section(table, "caller", "Dw", depth=4) == [
        (1, "counter_set", 400), (2, "hold", 400), (3, "take", 400), (4, "often", 300),
        (4, "seldom", 100)]


def test_callgrind_inclusive_costs_are_valgrinds_own(counted):
    theirs = annotated(counted, "--inclusive=yes", "--show=Ir")
    ours = {name: count for _, name, count in section(rows("callers", "-i", counted, "main"),
                                                      "callee", "Ir")}
    assert ours == {name: theirs[name] for name in ("often", "seldom", "descend", "ping")}
    assert section(rows("callers", "-i", counted, "ping"), "self", "Ir") == [
        (0, "ping", theirs["ping"])]


def test_callgrind_comes_out_with_the_same_events_and_totals(counted):
    exported = run("report", "-i", counted, "--format", "callgrind").stdout
    for pattern in ("^events: .*", r"^totals: \d+ \d+ \d+"):
        assert re.findall(pattern, exported, re.M) == re.findall(pattern, counted.read_text(), re.M)


def test_a_narrow_terminal_keeps_arrows_and_marks_what_it_cuts(sampled):
    narrow = {"columns": 44, "NO_COLOR": "1"}
    assert on_terminal("callers", "counter", **narrow).count("<- ") == 6
    assert re.search(r"counter_set \(inlined\).*\.\.\.\n", on_terminal("report", "-g", **narrow))
