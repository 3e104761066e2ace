# SPDX-License-Identifier: GPL-2.0-or-later
"""Callgrind's format: files written by the tests, and by valgrind."""
import pathlib
import shutil

import pytest

from harness import build, output_of, rows, run
from perfdata import PIE_BASE, data_source, memory_stores
from touches import Touches, pick, touches_fixture  # noqa: F401

HEAD = "# callgrind format\nversion: 1\ncreator: callgrind-3.19.0\npid: 7\ncmd: ./app 1\n"
PART = """\
positions: instr line
event: Dr : reads
events: Ir Dr Dw
summary: 21 12 2

ob=(1) /app
fl=(1) app.c
fn=(1) main
0x100 10 5 5
+4 * 2 0 2
cob=(2) /lib
cfi=(2) lib.c
cfn=(2) helper
calls=3 0x900 50
* * 1000 1000 1000
jfi=(3) inline.h
jcnd=1/2 +100 -3
* *
jump=4 -2 *
* *
fi=(3)
# A comment.
-2 +1 3 3
fe=(1)
258 11 1

ob=(2)
fl=(2)
fn=(2)
0x900 50 10 4

totals: 21 12 2
"""
COSTS = [("app", "main", "0x100", "5", "5", "0"), ("app", "main", "0x102", "4", "3", "0"),
         ("app", "main", "0x104", "2", "0", "2"), ("lib", "helper", "0x900", "10", "4", "0")]


def write(text, name="callgrind.out"):
    pathlib.Path(name).write_bytes(text.encode(errors="surrogateescape"))
    return name


def report(path, keys="dso,sym,ip", columns=("Ir", "Dr", "Dw")):
    return sorted(pick(rows("report", "-i", path, "-s", keys), *keys.split(","), *columns))


@pytest.mark.parametrize("change", [
    str, str.rstrip, lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text,
    lambda text: text.replace("\n", " \t\n"), lambda text: text.replace(" ", "\t "),
    lambda text: text[text.index("positions"):], lambda text: text.replace("fi=(3)\n", "fi=(9)\n"),
    lambda text: text.replace("\n", "\r"), lambda text: text.replace("\n", "\r") + "\n",
], ids=["plain", "no last newline", "CRLF", "BOM", "blanks after", "tabs", "no header",
        "undefined file", "CR", "CR and a last newline"])
def test_own_costs_however_the_file_was_saved(change):
    path = write(change(HEAD + PART))
    assert report(path) == COSTS
    assert not run("report", "--stats", "-i", path).stderr


def test_parts_add_up_by_the_names_of_their_events():
    second = "part: 2\npositions: instr\nevents: Dw Bc Ir\nob=(1)\nfn=(1)\n256 1 2 3\ntotals: 1 2 3"
    path = write(HEAD + PART + second)
    assert report(path, "ip", ("Ir", "Dr", "Dw", "Bc"))[0] == ("0x100", "8", "5", "1", "2")


@pytest.mark.parametrize("head, address", [("", "0x10a"),
                                           ("desc: Timerange: Basic block 0 - 9\n", "0x108")])
def test_a_calls_site_is_the_next_base_except_for_valgrind(head, address):
    path = write(f"{head}positions: instr\nevents: Dr\nfn=f\n0x100 1\n"
                 "cfn=g\ncalls=1 0x900\n+2 50\n+8 1\n")
    assert report(path, "ip", ["Dr"]) == [("0x100", "1"), (address, "1")]


def test_per_thread_files_are_found_beside_the_empty_one():
    for thread in 1, 2:
        write(f"{HEAD}thread: {thread}\n{PART}", f"callgrind.out-0{thread}")
    assert report(write(""), "comm,pid,tid", ["Dr"]) == [("app", "7", "1", "12"),
                                                         ("app", "7", "2", "12")]


@pytest.mark.parametrize("name", ["(1) a=b: c#", "caf\u00e9 \udcff", "ends in a blank ", "a\rb"])
def test_odd_paths(touches, name):
    binary = pathlib.Path(shutil.copy(touches.binary, name)).absolute()
    path = write(f"positions: instr\nevents: Dr\nob=(1) {binary}\n"
                 f"{touches.at('load_id') - PIE_BASE} 3\n")
    assert report(path, "member", ["Dr"]) == [("id", "3")]


def test_a_command_may_have_blanks_in_its_path():
    pathlib.Path("my app").touch()
    path = write(HEAD.replace("./app 1", "./my app 1 2") + PART)
    assert report(path, "comm", ["Dr"]) == [("my app", "12")]


def test_events_have_readable_names():
    path = write(HEAD + PART.replace("Ir Dr Dw", "D1mr Dr Dw"))
    text = run("report", "-i", path, "--format", "json").stdout
    assert '"L1 data read misses"' in text and '"reads"' in text


@pytest.mark.parametrize("positions", ["", "positions: line\n"])
def test_without_addresses_the_flag_is_named(positions):
    path = write(f"{HEAD}{positions}events: Ir\nfn=main\n10 5\n")
    assert "--dump-instr=yes" in run("report", "-i", path, status=1).stderr


@pytest.mark.parametrize("line", [
    "0x900 50 10 x", "0x900 50 1 2 3 4", f"0x900 50 {2**64}", "0x900", "fn=(77)", "ob=(77)",
    "calls=x", "what is this", "a\0b", "fn=" + "x" * 2**20, "positions: row", "version: 2",
    "events: " + " ".join(f"e{number}" for number in range(257))], ids=lambda line: line[:20])
def test_damage_names_its_line_and_keeps_what_came_before(line):
    text = HEAD + PART
    number = text.splitlines().index("0x900 50 10 4") + 1
    path = write(text.replace("0x900 50 10 4", line))
    assert report(path) == COSTS[:3]
    assert f"line {number}: " in run("report", "-i", path).stderr


def test_a_line_of_zeroes_is_no_cost_to_keep_from_a_damaged_file():
    pathlib.Path("zeroes").write_text("positions: instr\nevents: Dr\n0x100 0\n?\n0x104 5\n")
    assert "line 4" in run("report", "-i", "zeroes", status=1).stderr


def test_a_summary_after_the_costs_promises_no_totals():
    pathlib.Path("late").write_text("creator: callgrind-3.19.0\npositions: instr\nevents: Dr\n"
                                    "0x100 2\nsummary: 7\n0x104 5")
    [row] = rows("report", "-i", "late", "-s", "dso")
    assert row["samples"] == "7"


def test_totals_are_checked():
    path = write(HEAD + PART.replace("totals: 21 12", "totals: 21 13"))
    assert "the total of Dr is 13, but the costs add up to 12" in run("report", "-i", path).stderr
    assert report(path) == COSTS


def test_a_second_access_is_not_the_members():
    pathlib.Path("ops.c").write_text("""
        struct ops { long last; long (*run)(long, long, long, long, long, long, long); };
        long total;
        long call(struct ops *ops) { return ops->run(0, 0, 0, 0, 0, 0, ops->last) + total; }
        int main(void) {}""")
    program = Touches(build(pathlib.Path("ops.c").absolute(), "-fpie", "-pie"))
    push, call, add = (program.at("call", pattern) for pattern in (r"push.*\(", "call", "rip"))
    path = write(f"positions: instr\nevents: Dr Dw D1mw\nob={program.binary}\n"
                 f"{push - PIE_BASE} 3 3 1\n{call - PIE_BASE} 5 5 2\n{add - PIE_BASE} 7\n")
    assert report(path, "type,member,page", ("Dr", "Dw", "D1mw")) == [
        ("(stack operation)", "", "", "0", "8", "3"), ("long int", "", "", "7", "0", "0"),
        ("struct ops", "last", "", "3", "0", "0"), ("struct ops", "run", "", "5", "0", "0")]
    recording = program.recording(memory_stores())
    recording.sample(call, addr=0x7000, data_src=data_source("store"))
    recording.write()
    assert pick(rows("report"), "type") == [("(stack operation)",)]


@pytest.mark.parametrize("options", [
    [], ["--compress-pos=no", "--compress-strings=no", "--dump-line=no"],
    ["--collect-jumps=yes", "--separate-threads=yes", "--separate-callers=2", "--mangle-names=no"]])
def test_valgrinds_counts_are_exact(options):
    output_of("valgrind", "-q", "--tool=callgrind", "--dump-instr=yes", "--cache-sim=yes",
              "--combine-dumps=yes", "--dump-before=pause_here", "--read-inline-info=no",
              "--callgrind-out-file=out", *options, build("counted.c", "-static"))
    result = run("report", "-i", "out", "--data-type=tally", "-s", "member", "--format", "csv")
    table = [line.split(",") for line in result.stdout.splitlines()]
    assert sorted((row[0], row[4], row[5]) for row in table) == [
        ("after", "0", "5"), ("before", "5", "0"), ("member", "Dr", "Dw")]
    assert "warning" not in result.stderr
    assert "before" in run("annotate", "-i", "out", "--data-type=tally", "--stdio").stdout
