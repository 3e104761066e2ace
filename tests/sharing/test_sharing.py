# SPDX-License-Identifier: GPL-2.0-or-later
"""`sharing`: who fights over a cache line."""
import json
import pathlib
import re

import pytest

import perfdata
from allocdata import Batch, carrier
from harness import rows, run
from layouts import OBJECT, REGISTERS, compiled, layouts_fixture, play, step, timed  # noqa: F401
from perfdata import ADDR, BASIC, PID, REGS_INTR, X86_REGS, data_source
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
                     rf"thread {PID}\n +inferred +queue.tail", text)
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


def play_in_two_processes(program, first, second, at=OBJECT):
    """The parent maps `first` and forks; the child then maps `second`, if given, at `at`."""
    recording = timed(program)
    recording.mmap(start=OBJECT, size=8192, prot=3, **first)
    recording.fork(PID + 1)
    if second:
        recording.mmap(start=at, size=4096, prot=3, pid=PID + 1, **second)
    play(program, step("write_queue_head", at=OBJECT + 4096),
         step("write_queue_tail", 1, at if second else OBJECT + 4096, pid=PID + 1),
         recording=recording)
    return pick(rows("sharing"), "member", "other_member", "kind")


def mapped(path="/dev/shm/q", inode=7, shared=True, **more):
    return dict(path=path, inode=inode, shared=shared, **more)


@pytest.mark.parametrize("first, second, at, fight", [
    (mapped("/dev/zero (deleted)"), None, OBJECT, True),
    (mapped("[io_uring]"), None, OBJECT, True),
    (mapped(), mapped(offset=4096), OBJECT * 2 % 2**47, True),
    (mapped(shared=False), None, OBJECT, False),
    (mapped(), mapped(), OBJECT + 4096, False),
    (mapped(), mapped(offset=4096, inode=8), OBJECT + 4096, False),
    (mapped(), mapped(offset=4096, shared=False), OBJECT + 4096, False),
    (mapped("/dev/kvm"), mapped("/dev/kvm", offset=4096), OBJECT + 4096, False),
    (mapped("/memfd:q (deleted)"), mapped("/SYSV0 (deleted)", offset=4096), OBJECT + 4096, False),
], ids=["inherited", "inherited without a name", "one file at two addresses", "copied on write",
        "another page", "another file", "replaced by a private one", "a device",
        "a segment's id is no inode"])
def test_memory_is_known_by_what_is_mapped(layouts, first, second, at, fight):
    assert play_in_two_processes(layouts, first, second, at) == [("head", "tail", "false")] * fight


@pytest.mark.parametrize("is_reused", [False, True])
def test_an_object_does_not_fight_the_one_whose_memory_it_got(layouts, is_reused):
    recording = layouts.recording(perfdata.timer(BASIC | REGS_INTR, regs=REGISTERS), carrier())
    for turn in range(20):
        if is_reused or not turn:
            batch = Batch(sequence=turn).stack(0, layouts.after("skip_node", "call|jmp"))
            batch = batch.free(OBJECT) if turn else batch
            recording.sample(0, event=1, raw=batch.alloc(OBJECT, 192, 0).bytes)
        play(layouts, (HEAD, TAIL)[turn % 2], rounds=1, recording=recording)
    assert pairs() == [("head", "tail", "false")] * (not is_reused)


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


def test_members_of_two_elements_of_an_array_within_a_struct(layouts):
    play(layouts, step("write_done", 0, index=16), step("write_failed", 1, index=32))
    assert pick(rows("sharing"), "type", "kind", "scope") == [("struct pool", "false", "elements")]
    assert "advise --data-type='struct worker'" in run("sharing").stdout


def test_threads_on_one_cpu_do_not_fight(layouts):
    play(layouts, HEAD, step("write_queue_tail", 1, cpu=0))
    assert pairs() == [] and "used in turns" in run("sharing").stdout
    play(layouts, HEAD, TAIL)
    assert "in turns" not in run("sharing").stdout


@pytest.mark.parametrize("gap, fight", [(125000, True), (250000, False)], ids=["at once", "turns"])
def test_a_timer_tells_short_turns_from_running_at_once(layouts, gap, fight):
    play(layouts, step("write_queue_head", period=250000),
         step("write_queue_tail", 1, period=250000), gap=gap)
    assert pairs() == [("head", "tail", "false")] * fight


def test_a_rare_writer_fights_a_busy_reader(layouts):
    play(layouts, step("write_table_lookups"), *[step("read_table_mask", 1)] * 12, gap=250000)
    assert pairs() == [("lookups", "mask", "false")]


def take_turns(program, steps, spell_ms, pause_ms, recording=None):
    """Each step has a spell to itself, sampled at 2 kHz, and nothing runs between the spells."""
    recording = recording or timed(program)
    for one in steps:
        recording.time += pause_ms * 10**6
        play(program, one, rounds=2 * spell_ms, gap=500000, recording=recording)


def test_only_the_time_side_by_side_is_a_cost(layouts):
    recording = play(layouts, HEAD, TAIL, rounds=40)
    take_turns(layouts, [HEAD, TAIL] * 5, spell_ms=4, pause_ms=0, recording=recording)
    (row,) = rows("sharing")
    assert float(row["percent"]) > 95 and 48 < float(row["cost_percent"]) < 58


@pytest.mark.parametrize("steps, spell_ms, pause_ms", [
    ([HEAD, TAIL] * 5, 4, 0),
    ([HEAD, TAIL] * 5, 4, 40),
    ([HEAD, TAIL] * 5, 4, 200),
    ([HEAD, TAIL] * 5, 50, 0),
    ([step("write_queue_head", thread) for thread in range(12)], 2, 0),
], ids=["by a semaphore", "time slices", "sleep in between", "long phases",
        "each thread inherits the last one's stack"])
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


def test_a_store_that_hit_its_own_cache_is_a_rival_but_costs_nothing(layouts):
    recording = layouts.recording(perfdata.memory_stores())
    for thread in (0, 1) * 20:
        recording.sample(layouts.at(("write_queue_head", "write_queue_tail")[thread]), cpu=thread,
                         tid=PID + thread, addr=OBJECT + 8 * thread, data_src=data_source("store"))
    recording.write()
    assert pairs() == []


def watch(program, accesses, timer_samples=0):
    """Hits on table.lookups (0) and table.mask (1), each by its own thread, and a timer's."""
    recording = program.recording(
        perfdata.timer(), *(perfdata.Event(f"mem:{at:#x}", perfdata.BREAKPOINT, fields=BASIC | ADDR,
                                           precise=0, breakpoint_type=3, watched=(at, 8))
                            for at in (OBJECT, OBJECT + 8)))
    for thread in accesses:
        recording.time += 10000
        recording.sample(program.after(("write_table_lookups", "read_table_mask")[thread]),
                         1 + thread, tid=PID + thread, cpu=thread, addr=OBJECT + 8 * thread)
    for function in ("read_table_mask", "read_queue_limit"):
        recording.sample(program.after(function), tid=PID + 1, count=timer_samples)
    recording.write()
    return pick(rows("sharing"), "member", "other_member", "evidence", "cost_percent")


def test_watchpoints_confirm_a_fight_and_a_timer_prices_it(layouts):
    assert watch(layouts, [0, 1] * 50) == [("lookups", "mask", "observed", "")]
    assert "-e cpu-clock too" in run("sharing").stdout
    ((*pair, cost),) = watch(layouts, [0, 1] * 50, timer_samples=100)
    assert pair == ["lookups", "mask", "observed"] and 48 <= float(cost) <= 50
    assert watch(layouts, ([0] * 30 + [1] * 30) * 5, timer_samples=100) == []


def test_errors_name_the_cure(layouts):
    recording = layouts.recording(perfdata.timer())
    recording.sample(layouts.after("write_queue_head"))
    recording.write()
    assert "datatype-prof record" in run("sharing", status=1).stderr
    assert "64, 128" in run("sharing", "--cacheline", 100, status=2).stderr
    assert "milliseconds" in run("sharing", "--window", 0, status=2).stderr
