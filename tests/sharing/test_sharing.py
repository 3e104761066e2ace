# SPDX-License-Identifier: GPL-2.0-or-later
"""`sharing`: who fights over a cache line."""
import json
import pathlib
import re

import pytest

import perfdata
from harness import rows, run
from layouts import OBJECT, compiled, layouts_fixture, play, step, timed  # noqa: F401
from perfdata import BASIC, PID, REGS_INTR, X86_REGS, data_source
from touches import pick

HEAD, TAIL = step("write_queue_head"), step("write_queue_tail", 1)


def pairs(*options):
    return pick(rows("sharing", *options), "member", "other_member", "kind")


def test_false_and_true_sharing_are_told_apart(layouts):
    play(layouts, HEAD, TAIL, *(step(function, thread) for thread in (0, 1)
                                for function in ("write_queue_done", "read_queue_limit")))
    table = rows("sharing")
    assert list(table[0])[:5] == ["type", "member", "other_member", "kind", "samples"]
    assert pick(table, "type", "member", "other_member", "kind", "samples", "evidence") == [
        ("struct queue", "done", "done", "true", "99", "inferred"),
        ("struct queue", "head", "tail", "false", "99", "inferred")]
    assert pick(table, "sym", "threads", "other_sym", "other_threads", "line")[1] == (
        "write_queue_head", str(PID), "write_queue_tail", str(PID + 1), hex(OBJECT))
    text = run("sharing").stdout
    assert "inferred from times and addresses worked out from registers" in text
    assert re.search(rf"33\.0% +99 +false +queue.head +store +write_queue_head +layouts.c:\d+ +"
                     rf"thread {PID}\n +queue.tail", text)
    assert pairs("--percent-limit", 40) == pairs("--data-type=table") == []


@pytest.mark.parametrize("steps", [
    (HEAD, step("write_queue_tail")),
    (HEAD, step("write_queue_tail", cpu=1)),
    (HEAD, step("write_queue_tail", 1, OBJECT + 192)),
    (step("read_table_mask"), step("read_table_seed", 1)),
    (HEAD, step("write_queue_done", 1)),
], ids=["one thread", "a thread that moves", "own objects", "only read", "other lines"])
def test_what_is_not_sharing(layouts, steps):
    play(layouts, *steps)
    assert "no sharing seen" in run("sharing").stdout


def test_processes_do_not_share_equal_addresses(layouts):
    recording = play(layouts, rounds=0)
    recording.fork(PID + 1)
    play(layouts, HEAD, step("write_queue_tail", 1, pid=PID + 1), recording=recording)
    assert len(rows("report", "--data-type=queue")) == 2 and pairs() == []


def test_a_hand_over_is_not_a_fight(layouts):
    recording = play(layouts, step("write_table_lookups"))
    play(layouts, step("read_table_mask", 1), recording=recording)
    assert pairs() == []


def test_samples_must_be_close_in_time(layouts):
    play(layouts, HEAD, TAIL, gap=30 * 10**6)
    assert pairs() == []
    assert pairs("--window", 40) == [("head", "tail", "false")]


def test_a_load_that_is_stored_back_is_a_write(layouts):
    play(layouts, step("scale_table_lookups"), step("read_table_mask", 1))
    assert [row["op"] for row in rows("report", "-s", "op")] == ["load"]
    assert pairs() == [("lookups", "mask", "false")]


def test_a_copy_through_one_register_only_reads_its_source():
    source = pathlib.Path("copy.c").absolute()
    source.write_text("""struct limit { long most; };
        void copy(struct limit *from, struct limit *to) { to->most = from->most; }
        int main(void) {}""")
    program, rax = compiled(source, "-O0"), X86_REGS["ax"]
    recording = program.recording(perfdata.timer(BASIC | REGS_INTR, regs=[rax]))
    for thread in (0, 1) * 10:
        recording.sample(program.after("copy", r"\(%rax\),"), tid=PID + thread, regs={rax: OBJECT})
    recording.write()
    assert "20 of 20 accesses have an address" in run("sharing").stdout and pairs() == []


def test_a_lock_is_named_by_the_object_that_it_lies_in(layouts):
    play(layouts, step("write_spinlock_word", at=OBJECT + 16), step("write_bank_deposits", 1))
    assert pick(rows("sharing", "--data-type=spinlock"), "type", "member", "other_member", "kind",
                "together") == [("struct bank", "deposits", "out_lock.word", "false", "0")]


def test_a_lock_and_its_data_need_no_cure(layouts):
    play(layouts, *(step(function, thread) for thread in (0, 1)
                    for function in ("write_spinlock_word", "write_bank_deposits")))
    assert [row["together"] for row in rows("sharing") if row["kind"] == "false"] == ["1"]
    assert "for a cure" not in run("sharing").stdout


def test_a_load_that_overwrites_its_address_is_owned_up_to(layouts):
    play(layouts, step("write_node_users"), step("skip_node", 1))
    text = run("sharing").stdout
    assert "next in struct node have no address" in text and "one thread" not in text
    assert "next in struct node have no address" in run("advise", "--data-type=node").stdout


def test_longer_lines(layouts):
    play(layouts, HEAD, step("write_queue_done", 1))
    assert pairs("--cacheline", 128) == [("done", "head", "false")]


def test_neighbours_and_elements(layouts):
    play(layouts, step("write_counter_count"), step("write_counter_count", 1, OBJECT + 8),
         step("write_slot", 0, OBJECT + 256, 1), step("write_slot", 1, OBJECT + 256, 5))
    assert pick(rows("sharing"), "type", "member", "kind", "scope") == [
        ("struct counter", "count", "false", "neighbours"),
        ("struct tallies", "slots", "false", "elements")]


def test_threads_on_one_cpu_get_a_caveat(layouts):
    play(layouts, HEAD, step("write_queue_tail", 1, cpu=0))
    assert "took turns" in run("sharing").stdout
    play(layouts, HEAD, TAIL)
    assert "took turns" not in run("sharing").stdout


def take_turns(program, steps, spell_ms, pause_ms):
    """Each step has a spell to itself, sampled at 2 kHz, and nothing runs between the spells."""
    recording = timed(program)
    for one in steps:
        recording.time += pause_ms * 10**6
        play(program, one, rounds=2 * spell_ms, gap=500000, recording=recording)


def test_other_programs_time_slices_hide_nothing(layouts):
    take_turns(layouts, [HEAD, TAIL] * 5, spell_ms=4, pause_ms=40)
    assert pick(rows("sharing"), "member", "other_member", "samples") == [("head", "tail", "72")]
    assert "took turns" in run("sharing").stdout


@pytest.mark.parametrize("steps, spell_ms, pause_ms", [
    ([HEAD, TAIL] * 5, 4, 200),
    ([HEAD, TAIL] * 5, 50, 0),
    ([step("write_queue_head", thread) for thread in range(12)], 2, 0),
], ids=["sleep in between", "long phases", "each thread inherits the last one's stack"])
def test_turns_that_are_no_fight(layouts, steps, spell_ms, pause_ms):
    take_turns(layouts, steps, spell_ms, pause_ms)
    assert pairs() == []


def test_hitm_decides_where_the_samples_have_it(layouts):
    recording = layouts.recording(perfdata.memory_loads(), perfdata.memory_stores())
    for _ in range(10):
        recording.sample(layouts.at("write_table_lookups"), 1, addr=OBJECT,
                         data_src=data_source("store"))
        for function, address, snoop in (("read_table_mask", 8, "hitm"),
                                         ("read_table_seed", 16, "none"),
                                         ("read_queue_limit", 1024 + 128, "hitm")):
            recording.sample(layouts.at(function), tid=PID + 1, cpu=1, addr=OBJECT + address,
                             weight=200, data_src=data_source(level="L3", snoop=snoop))
    recording.write()
    result = json.loads(run("sharing", "--format", "json").stdout)
    assert not result["inferred"]
    assert pick(result["rows"], "member", "other_member", "hitm", "latency", "evidence") == [
        ("lookups", "mask", 10, 2000, "hitm")]
    assert result["unpaired"] == [{"type": "struct queue", "member": "limit", "hitm": 10}]


def test_errors_name_the_cure(layouts):
    recording = layouts.recording(perfdata.timer())
    recording.sample(layouts.after("write_queue_head"))
    recording.write()
    assert "datatype-prof record" in run("sharing", status=1).stderr
    assert "64, 128" in run("sharing", "--cacheline", 100, status=2).stderr
    assert "milliseconds" in run("sharing", "--window", 0, status=2).stderr
