# SPDX-License-Identifier: GPL-2.0-or-later
"""`annotate`: layouts and functions."""
import json
import pathlib
import re

import pytest

import perfdata
import shapes
from harness import build, rows, run
from perfdata import BASIC, REGS_USER, X86_REGS
from touches import Touches, pick, touches_fixture  # noqa: F401


@pytest.fixture
def sampled(touches):
    """20 samples on Conn, and 5 on a struct link of its own."""
    recording = touches.recording()
    for function, count in (("load_id", 8), ("store_state", 2), ("count_hit", 4),
                            ("queued_before", 5), ("far_tail", 1), ("linked_after", 1),
                            ("clear_link", 4)):
        recording.sample(touches.at(function), count=count)
    recording.write()


def test_the_layout_is_pahole_with_heat(sampled):
    text = run("annotate", "--data-type=Conn").stdout
    assert re.search(r"Conn \(struct _conn\) +touches.c:\d+ +104 bytes, 2 cache lines, 14 bytes "
                     r"of holes\n80\.0% of samples \(20\)", text)
    lines = [re.sub(r"touches.c:\d+|-{3,}", "", " ".join(line.split())).strip()
             for line in text.splitlines()]
    assert lines[lines.index("load store offset size member most in") + 1:] == [
        ". . 0 8 struct _conn *next",
        ". 10.0% 8 1 char state store_state",
        "9 7 (hole)",
        "40.0% . 16 8 long int id load_id",
        ". . 24 48 char name[48]",
        "cache line 1 (began 8 bytes ago)",
        ". 20.0% 72 8 long int hits count_hit",
        "80 16 struct link queue (25.0% in all)",
        ". . 80 8 struct link *next",
        "25.0% . 88 8 struct link *prev queued_before",
        ". . 96:0 1 unsigned int ready:1",
        ". . 96:1 1 unsigned int closing:3",
        "97 3 (hole)",
        "5.0% . 100 0 int tail[] far_tail",
        "100 4 (padding)"]


def test_totals_add_up_and_agree_with_report(sampled):
    layout = rows("annotate", "--data-type=struct _conn")
    reported = rows("report", "--data-type=_conn")
    assert sum(int(row["own_samples"]) for row in layout if row["depth"] == "0") == 20
    assert set(pick(reported, "member", "samples", "percent")) <= set(
        pick(layout, "member", "samples", "percent"))


def test_embedded_and_wide_accesses_are_credited(sampled):
    [link] = json.loads(run("annotate", "--data-type=link", "--format", "json").stdout)["types"]
    assert (link["samples"], link["embedded_in"]) == (10, [{"type": "struct _conn", "samples": 5}])
    assert pick(link["rows"], "member", "loads", "stores", "own_samples") == [
        ("next", 1, 4, 5), ("prev", 5, 4, 5)]
    text = run("annotate", "--data-type=link").stdout
    assert re.search(r"10\.0% +20\.0% +0 .*\n +50\.0% +20\.0% +8 ", text)


def test_without_a_name_the_hottest_types_are_shown(sampled):
    def names(*options):
        answer = json.loads(run("annotate", "--data-type", "--format", "json", *options).stdout)
        return [entry["type"] for entry in answer["types"]]

    assert names() == ["struct _conn", "struct link"]
    assert names("--percent-limit", "50") == ["struct _conn"]


def test_a_type_without_samples_still_has_its_layout(sampled):
    assert pick(rows("annotate", "--data-type=untouched"), "member", "samples") == [
        ("first", "0"), ("second", "0")]


def test_instances_are_counted_from_registers(touches):
    recording = touches.recording(perfdata.timer(BASIC | REGS_USER, regs=tuple(X86_REGS.values())))
    for start in (0x7000, 0x7080, 0x7130):
        for function in ("load_id", "queued_before"):
            recording.sample(touches.after(function), regs={X86_REGS["di"]: start})
    recording.write()
    assert "3 instances seen; 2 start on" in run("annotate", "--data-type=Conn").stdout
    assert "3 instances seen; 1 starts on" in run("annotate", "--data-type=link").stdout
    recording.sample(touches.after("load_id"), count=20)
    recording.write()
    assert "3 instances seen in the 6 samples with" in run("annotate", "--data-type=Conn").stdout


def test_instances_are_counted_up_to_a_limit(touches):
    recording = touches.recording(perfdata.memory_loads())
    for start, count in (0x7000, 250), (0x7080, 1):
        recording.sample(touches.at("load_id"), addr=start + 16, time=10**10 + start)
        recording.records += recording.records[-1:] * (count * 1000)
    recording.sample(touches.at("queued_before"), addr=0x7000, time=10**11)
    recording.write()
    assert "at least 1 instance seen" in run("annotate", "--data-type=Conn").stdout
    assert "\n1 instance seen" in run("annotate", "--data-type=link").stdout


def test_classes_with_bases_and_two_types_with_one_name():
    pathlib.Path("one.cc").write_text("""
        struct Empty {};
        namespace geo { struct Shape : Empty { virtual ~Shape() {} int id; }; }
        template <class T> struct Box : geo::Shape { int kind; T side; };
        extern "C" int id_of(Box<long> *box) { return box->id; }
        int main() { Box<long> box; return 0; }""")
    for number, members in enumerate(("int a;", "long pad, b;")):
        pathlib.Path(f"node{number}.cc").write_text(f"""
            struct node {{ {members} int key; }};
            extern "C" int key{number}(node *n) {{ return n->key; }}""")
    program = Touches(build(pathlib.Path("one.cc").absolute(), "node0.cc", "node1.cc", "-fpie",
                            "-pie", compiler="g++"))
    recording = program.recording()
    for function, count in (("id_of", 1), ("key0", 2), ("key1", 3)):
        recording.sample(program.at(function), count=count)
    recording.write()
    box = [row for row in rows("annotate", "--data-type=Box") if row["member"]]
    assert pick(box, "member", "offset", "samples") == [
        ("_vptr", "0", "0"), ("id", "8", "1"), ("kind", "12", "0"), ("side", "16", "0")]
    assert "holes" not in run("annotate", "--data-type=Box<long int>").stdout
    assert ("id", "1") in pick(rows("annotate", "--data-type=Shape"), "member", "samples")
    nodes = json.loads(run("annotate", "--data-type=node", "--format", "json").stdout)["types"]
    assert pick(nodes, "size", "samples") == [(24, 3), (8, 2)]
    assert len(rows("report", "--data-type=node")) == 2


def test_a_function_has_source_samples_and_members(touches):
    recording = touches.recording(perfdata.timer())
    recording.sample(touches.after("matches"), count=3)
    recording.sample(touches.after("matches", "call"))
    recording.sample(touches.after("load_id"), count=4)
    recording.write()
    text = run("annotate", "matches").stdout
    assert "50.0% of samples (4)" in text
    assert re.search(r"touches.c:\d+  if \(conn->id == id\)\n +75\.0% .* cmp.* Conn\.id\n", text)
    assert re.search(r"call\w* +add\n +25\.0% +\(on the way here\) +\(stack operation\)", text)
    hot = [row for row in rows("annotate", "matches") if row["samples"] != "0"]
    assert pick(hot, "type", "member", "samples") == [
        ("struct _conn", "id", "3"), ("(stack operation)", "", "1")]
    assert "call" not in run("annotate", "matches", "--percent-limit", "100").stdout
    assert "Conn.state" in run("annotate", "store_state").stdout


def test_a_function_is_shown_once_with_its_cold_part():
    binary = shapes.compile_shapes(["flow.c"], "gcc -O2")
    parts = {name: address for name, address in perfdata.symbols(binary).items()
             if name.split(".")[0] == "shape_cold_part"}
    assert len(parts) == 2
    shapes.record(binary, parts.values())
    assert [row["samples"] for row in rows("annotate", "shape_cold_part")
            if row["samples"] != "0"] == ["1", "1"]


@pytest.mark.parametrize("options, status, words", [
    (["--data-type=conn"], 1, "did you mean Conn"), (["--data-type=zzz"], 1, "report -s type"),
    (["load_di"], 1, "did you mean load_id?"), ([], 2, "--data-type"),
    (["load_id", "--data-type=Conn"], 2, "either"), (["load_id", "--metric", "x"], 2, "percent"),
])
def test_mistakes_are_named(sampled, options, status, words):
    result = run("annotate", *options, status=status)
    assert words in result.stderr and not result.stdout
