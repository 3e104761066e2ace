# SPDX-License-Identifier: GPL-2.0-or-later
"""`report`: keys, order, filters and formats."""
import json
import pathlib
import re
import subprocess

import pytest

import perfdata
from harness import PROGRAM, build, rows, run
from terminal import on_terminal
from touches import Touches, pick, touches_fixture  # noqa: F401


@pytest.fixture
def mixed(touches):
    """Ten samples, with a period of 100 in all."""
    recording = touches.recording()
    recording.comm("worker", tid=77)
    recording.sample(touches.at("load_id"), count=4, period=10, time=2 * 10**9)
    recording.sample(touches.at("store_state"), count=3, period=5, tid=77, cpu=2, time=3 * 10**9)
    recording.sample(touches.at("linked_after"), period=30, time=4 * 10**9)
    recording.sample(touches.at("add", "lea"), period=9, time=5 * 10**9)
    recording.sample(0x1234, period=6, time=6 * 10**9)
    return recording.write()


def test_csv_is_keys_then_samples_and_percent_by_period(mixed):
    assert run("report", "--format", "csv").stdout.splitlines() == [
        "type,member,samples,percent", "struct _conn,id,4,40.0", "struct link,next,1,30.0",
        "struct _conn,state,3,15.0", "(no access),,1,9.0", "(unknown),,1,6.0"]


def test_json_has_the_same_rows_with_hex_addresses(mixed, touches):
    report = json.loads(run("report", "-s", "ip,type,offset", "--format", "json").stdout)
    assert report["rows"][0] == {"ip": hex(touches.at("load_id")), "type": "struct _conn",
                                 "offset": 16, "samples": 4, "percent": 40.0}
    assert report["rows"][-1] == {"ip": "0x1234", "type": "(unknown)", "offset": None,
                                  "samples": 1, "percent": 6.0}
    assert (report["samples"], report["outcomes"]["typed"]) == (10, 85.0)


def test_text_has_a_head_typedefs_and_functions(mixed):
    text = run("report", "-stype,member").stdout
    assert text.startswith("10 samples of cycles:pp\ntyped 85%, stack 0%, no access 9%, unknown 6%")
    assert re.search(r"40\.0% +Conn\.id +load +40\.0% load_id", text)
    assert "\x1b" not in text


def test_every_key_of_one_sample(touches):
    recording = touches.recording(perfdata.memory_loads())
    recording.sample(touches.at("queued_before"), tid=7, cpu=3, addr=0x12345, weight=9,
                     data_src=perfdata.data_source(level="L3", snoop="hitm"))
    recording.write()
    expected = {
        "type": "struct _conn", "member": "queue.prev", "offset": "88",
        "typeoff": "struct _conn +0x58 (queue.prev)", "typecln": "struct _conn: cache-line 1",
        "variable": "conn", "op": "load", "reason": "", "sym": "queued_before", "dso": "touches",
        "pid": "4242", "tid": "7", "cpu": "3", "mem": "L3 hit", "snoop": "HitM",
        "dcacheline": "0x12340", "page": "0x12000"}
    [row] = rows("report", "-s", ",".join([*expected, "symoff,srcline,via,tlb,comm"]))
    assert {key: row[key] for key in expected} == expected
    assert row["symoff"].startswith("queued_before+0x") and row["srcline"].startswith("touches.c:")
    assert row["via"] and "hit" in row["tlb"] and row["comm"]


def test_a_scalar_names_its_variable(touches):
    recording = touches.recording()
    recording.sample(touches.at("load_total"))
    recording.write()
    assert pick(rows("report", "-s", "type,member,variable"), "type", "member", "variable") == [
        ("long int", "", "total")]
    assert "long int (total)" in run("report", "-stype,member").stdout


@pytest.mark.parametrize("options, symbols", [
    (["--order", "samples"], "load_id store_state linked_after add [unknown]"),
    (["--order", "sym"], "[unknown] add linked_after load_id store_state"),
    (["--reverse"], "[unknown] add store_state linked_after load_id"),
    (["--percent-limit", "15"], "load_id linked_after store_state"),
    (["--data-type", "Conn"], "load_id store_state"),
    (["--data-type", "struct link,(unknown)"], "linked_after [unknown]"),
    (["--symbols", "add,load_id"], "load_id add"),
    (["--dsos", "[unknown]"], "[unknown]"),
    (["--comms", "worker"], "store_state"),
    (["--tid", "77"], "store_state"),
    (["--pid", "1"], ""),
    (["--cpu", "1-3"], "store_state"),
    (["--time", "2.5,4"], "linked_after store_state"),
    (["--time", ",2 6,"], "load_id [unknown]"),
    (["--time", "50%/2"], "add [unknown]"),
])
def test_order_and_filters(mixed, options, symbols):
    assert [row["sym"] for row in rows("report", "-s", "sym", *options)] == symbols.split()


def test_a_filter_leaves_shares_of_all_samples(mixed):
    assert pick(rows("report", "--comms", "worker"), "percent") == [("15.0",)]
    assert run("report", "--comms", "worker").stdout.startswith("3 of 10 samples")


def test_hierarchy_sums_each_level(mixed):
    lines = run("report", "--hierarchy").stdout.splitlines()
    assert [line.strip() for line in lines[4:]] == [
        "55.0%  Conn", "40.0%    id", "15.0%    state", "30.0%  struct link", "30.0%    next",
        "9.0%  (no access)", "6.0%  (unknown)"]


def test_stats_counts_records_as_perf_does(mixed):
    assert re.search(r"SAMPLE events: 10\n", run("report", "--stats").stdout)
    assert {"kind": "event", "name": "cycles:pp", "count": "10"} in rows("report", "--stats")


def test_a_pipe_can_be_read_twice(touches):
    recording = touches.recording(perfdata.page_faults())
    recording.sample(touches.at("load_id"), addr=0x5010, exact=True)
    result = subprocess.run([PROGRAM, "report", "-i", "-", "-s", "member,page", "--format", "csv"],
                            input=recording.as_pipe(), stdout=subprocess.PIPE, check=True)
    assert result.stdout.splitlines()[1] == b"id,0x5000,1,100.0"


def test_inputs_merge_by_type_across_builds(mixed):
    other = Touches(build("touches.c", "-O1", "-fpie", "-pie", output="rebuilt"))
    recording = other.recording()
    recording.sample(other.at("load_id"), period=100)
    merged = rows("report", "-i", mixed, "-i", recording.write("other.data"))
    assert pick(merged, "type", "member", "samples", "percent")[0] == (
        "struct _conn", "id", "5", "70.0")


def test_the_answer_is_the_same_for_any_number_of_jobs(touches):
    recording = touches.recording(perfdata.timer())
    for code in touches.code.values():
        for address, _ in code:
            recording.sample(address)
    recording.write()
    assert len({run("report", "-s", "ip,typeoff,via,reason", "-j", jobs).stdout
                for jobs in (1, 2, 5)}) == 1


def test_a_foreign_architecture_reports_by_dso_and_symbol(touches):
    recording = touches.recording(arch="riscv64")
    recording.sample(touches.at("load_id"))
    recording.write()
    text = run("report").stdout
    assert "riscv64" in text and re.search(r"100\.0% +touches +load_id", text)
    assert pick(rows("report"), "type") == [("(unknown)",)]


def test_reason_says_what_to_rebuild():
    bare = Touches(build("touches.c", "-g0", "-fpie", "-pie"))
    recording = bare.recording()
    recording.sample(bare.at("load_id"))
    recording.write()
    text = run("report", "-s", "reason,sym").stdout
    assert re.search(r"100\.0% +.*debug info.* load_id", text) and "-g" in text
    assert "debug info" in run("report", "--format", "csv").stderr
    assert "debug info" in run("annotate", "--data-type=Conn", status=1).stderr


def test_people_who_ask_for_reasons_get_only_what_is_unknown(mixed):
    for options in [], ["--hierarchy"]:
        text = run("report", "-s", "reason,sym", *options).stdout
        assert re.search(r"6\.0% +the address is in no", text) and "load_id" not in text
    assert "no sample is unknown" in run("report", "-s", "reason", "-S", "load_id").stdout
    assert "load_id" in run("report", "-s", "sym,reason").stdout
    assert ("", "load_id") in pick(rows("report", "-s", "reason,sym"), "reason", "sym")


def test_a_cure_is_given_once_in_short_lines(touches):
    recording = touches.recording()
    recording.sample(touches.at("load_id"), count=20)
    for number in range(1, 4):
        recording.mmap(f"/{'long/' * 15}lib{number}.so", number << 20, 4096)
        recording.sample(number << 20)
    recording.write()
    text = run("report", "-s", "reason").stdout
    assert text.count("--symfs") == 1 and text.count("/long/lib") == 3
    assert max(map(len, text.splitlines())) <= 100


def test_a_near_name_comes_before_a_missing_binary(touches):
    recording = touches.recording()
    recording.mmap("/absent.so", 1 << 20, 4096)
    recording.sample(1 << 20)
    recording.sample(touches.at("queued_before"))
    recording.write()
    error = run("annotate", "--data-type=lnik", status=1).stderr
    assert "did you mean link? If not: /absent.so" in error


@pytest.mark.parametrize("name, cell", [
    ("=1+2", "'=1+2"), (" @sum", "' @sum"), ("-x", "'-x"), ('a,"b"', 'a,"b"'),
    ("\x1b[2J\n", "\\x1b[2J\\x0a"), ("\udcff\u202e", "\ufffd\\u202e")])
def test_names_stay_text(touches, name, cell):
    recording = touches.recording(perfdata.Event("\x1b]0;event\x07"), comm=name)
    recording.sample(touches.at("load_id"))
    recording.write()
    assert pick(rows("report", "-s", "comm"), "comm") == [(cell,)]
    for options in (["-s", "comm"], ["-s", "comm", "--format", "json"], ["--stats"]):
        assert run("report", *options).stdout.replace("\n", "").isprintable()


def test_a_terminal_gets_colour_and_its_width(mixed):
    assert "\x1b[" in on_terminal("report")
    narrow = on_terminal("report", "-stype,member", columns=40, NO_COLOR="1")
    assert "\x1b" not in narrow and "Conn.id" in narrow
    assert max(map(len, narrow.splitlines())) <= 40


@pytest.mark.parametrize("options, status, words", [
    (["-s", "colour"], 2, "dcacheline"), (["--format", "xml"], 2, "json"),
    (["--order", "speed"], 2, "percent"), (["--percent-limit", "101"], 2, "0 to 100"),
    (["--cpu", "3-1"], 2, "--cpu"), (["--time", "soon"], 2, "--time"), (["-j", "-1"], 2, "--jobs"),
    (["perf.data"], 2, "-i"), (["--data-type", "lnik"], 1, "did you mean link?"),
    (["-i", "absent.data"], 1, "absent.data"), (["--tui"], 1, "terminal"),
])
def test_mistakes_are_named(mixed, options, status, words):
    result = run("report", *options, status=status)
    assert words in result.stderr and not result.stdout


def test_a_key_that_the_samples_cannot_fill_says_why(touches):
    bare = perfdata.timer(perfdata.IP | perfdata.TID)
    for event, count in (bare, 2), (perfdata.memory_loads(), 0):
        recording = touches.recording(event)
        recording.sample(touches.at("load_id"))
        recording.write()
        assert len(re.findall("PEBS|--sample-cpu", run("report", "-s", "mem,cpu").stderr)) == count


def test_a_recording_without_samples_says_so(touches):
    touches.recording().write()
    result = run("report", "--format", "csv")
    assert result.stdout == "type,member,samples,percent\n" and "no samples" in result.stderr


def test_callgrind_events_are_exact_columns(touches):
    load, store, add = (address - perfdata.PIE_BASE for address in (
        touches.at("load_id"), touches.at("store_state"), touches.at("add", "lea")))
    pathlib.Path("callgrind.out").write_text(
        "# callgrind format\nversion: 1\npositions: instr line\nevents: Ir Dr Dw D1mr\n"
        f"ob={touches.binary}\nfn=load_id\n{load:#x} 1 10 10 0 7\n"
        f"fn=store_state\n{store:#x} 1 30 0 30\nfn=add\n{add:#x} 1 99\n")
    assert run("report", "-i", "callgrind.out", "--format", "csv").stdout.splitlines() == [
        "type,member,samples,percent,Ir,Dr,Dw,D1mr", "struct _conn,state,30,75.0,30,0,30,0",
        "struct _conn,id,10,25.0,10,10,0,7", "(no access),,0,0.0,99,0,0,0"]
    assert rows("report", "-i", "callgrind.out", "--order", "D1mr")[0]["member"] == "id"


def test_callgrind_of_another_build_gets_no_types(touches):
    load = touches.at("load_id") - perfdata.PIE_BASE
    pathlib.Path("callgrind.out").write_text(
        "# callgrind format\npositions: instr\nevents: Dr\n"
        f"ob={touches.binary}\nfn=load_id\n{load:#x} 10\n+1 10\n")
    result = run("report", "-i", "callgrind.out", "--format", "csv")
    assert result.stdout.splitlines()[1:] == ["(unknown),,20,100.0,20"]
    assert "not the build that callgrind ran" in result.stderr
