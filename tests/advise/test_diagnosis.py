# SPDX-License-Identifier: GPL-2.0-or-later
"""`advise`: which cure fits, and what it must not assume."""
import json
import random

import pytest

import perfdata
from harness import rows, run
from layouts import OBJECT, advise, compiled, layouts_fixture, play, step  # noqa: F401
from perfdata import ADDR, BASIC
from touches import pick

INDIRECT = r"^(?!lea|nop).*\(%r(?!sp|ip)"


@pytest.fixture(scope="module")
def ailments(tmp_path_factory):
    return compiled("ailments.c", output=tmp_path_factory.mktemp("ailments") / "ailments")


def findings():
    return json.loads(run("advise", "--format=json").stdout)["findings"]


def members(advice, field):
    return {member["name"]: member[field] for member in advice["members"]}


def sample(program, *accesses, objects=200):
    """Precise samples of (function, which access, pitch), on `objects` that are a pitch apart."""
    recording = program.recording(perfdata.Event(fields=BASIC | ADDR))
    for function, index, pitch in accesses:
        for i in range(200):
            number = i % objects * (101 if objects > 10 else 1)
            recording.sample(program.at(function, INDIRECT, index), addr=OBJECT + number * pitch)
    recording.write()
    return pick(findings(), "subject", "problem")


@pytest.mark.parametrize("access, subject, problem, cure", [
    (("walk", 0, 16), "struct node", "dependent loads", "change the container"),
    (("price", 1, 32), "struct detail", "dependent loads", "embed what item.detail points to"),
    (("scan", 0, 128), "struct particle", "sparse scan", "split hot from cold: keep x"),
    (("read_holey_b", 0, 40), "struct holey", "wasted space", "makes it 24 bytes"),
    (("read_big_a", 0, 48), "struct big", "wasted space", "trim it to 24 bytes"),
])
def test_each_problem_gets_its_cure_unless_the_data_is_cached(ailments, access, subject, problem,
                                                              cure):
    assert sample(ailments, access) == [(subject, problem)]
    assert cure in findings()[0]["cure"] and cure in rows("advise")[0]["cure"]
    assert sample(ailments, access, objects=4) == [(subject, "leave it alone")]
    assert "leave it alone: no change" in run("advise").stdout


def test_an_array_has_no_size_classes(ailments):
    assert sample(ailments, ("read_big_a", 0, 32)) == [("struct big", "leave it alone")]


def test_findings_are_ranked_by_what_is_at_stake(ailments):
    sample(ailments, ("read_holey_b", 0, 40), ("scan", 0, 128), ("walk", 0, 16))
    assert [(one["subject"], round(one["at_stake_percent"])) for one in findings()] == [
        ("struct node", 33), ("struct particle", 29), ("struct holey", 13)]
    assert "1. struct node: walk follows node.next" in run("advise").stdout


def test_a_new_order_is_worth_it_only_for_many_objects(layouts):
    for objects, problem in ((200, "hot members spread"), (4, "leave it alone")):
        sample(layouts, ("worth", 0, 512), ("worth", 1, 512), objects=objects)
        assert ("struct refund", problem) in pick(findings(), "subject", "problem")


def test_a_member_without_samples_is_not_known_to_be_cold(ailments):
    sample(ailments, ("walk", 0, 16))
    advice = advise("tally")
    assert members(advice, "class")["steps"] == "hot-written"
    assert members(advice, "basis") == {
        "steps": "code", "errors": "branch", "last": "none", "name": "none", "unused": "none"}


def test_counts_show_what_a_timer_missed(ailments):
    watchpoint = perfdata.Event("mem", perfdata.BREAKPOINT, fields=BASIC | ADDR, precise=0,
                                breakpoint_type=3, watched=(OBJECT + 128, 8))
    for hits, expected in ((0, ("cold", "none")), (500, ("hot-written", "counts"))):
        recording = ailments.recording(perfdata.timer(), watchpoint)
        recording.sample(ailments.after("count", INDIRECT), count=100)
        recording.sample(ailments.after("finish"), 1, addr=OBJECT + 128, count=hits)
        recording.write()
        advice = advise("tally")
        assert (members(advice, "class")["last"], members(advice, "basis")["last"]) == expected
        assert advice["verdict"] == ("reorder" if hits else "already good")


def test_an_atomic_member_is_not_gathered_with_those_that_are_read(ailments):
    play(ailments, step("read_route_mtu"), step("read_route_tunnel"), step("write_route_users"))
    offsets = members(advise("route"), "offset")
    assert offsets["mtu"] // 64 == offsets["tunnel"] // 64 != offsets["users"] // 64


@pytest.mark.parametrize("writers", [(0,), (0, 1)], ids=["one thread", "contended"])
def test_a_member_without_samples_is_not_pushed_beside_an_atomic_one(ailments, writers):
    play(ailments, step("read_entry_mtu"), step("read_entry_tunnel"),
         *(step("write_entry_users", thread) for thread in writers))
    offsets = members(advise("entry"), "offset")
    lines = {(offsets["hooks"] + at) // 64 for at in (0, 40)} | {offsets["output"] // 64}
    assert offsets["users"] // 64 not in lines


@pytest.mark.parametrize("name, other", [("padded", "write"), ("aligned", "read")])
def test_padding_and_alignment_hold_even_for_one_thread(ailments, name, other):
    play(ailments, step(f"read_{name}_limit"), step(f"{other}_{name}_head"))
    assert advise(name)["verdict"] == "already good"


def test_a_fight_among_many_members_is_ended(ailments):
    numbers, pick_one = [f"{i:02o}" for i in range(48)], random.Random(1).choice
    steps = {(way, n): step(f"write_stats_{way}{n}", thread)
             for thread, way in enumerate(("rx", "tx")) for n in numbers}
    play(ailments, *(steps[way, pick_one(numbers)] for _ in range(900) for way in ("rx", "tx")),
         rounds=1, gap=125000)
    offsets = members(advise("stats"), "offset")
    rx, tx = ({offsets[way + n] // 64 for n in numbers} for way in ("rx", "tx"))
    assert len(rx) == len(tx) == 6 and not rx & tx


def test_the_end_of_an_array_fights_the_next_member(ailments):
    play(ailments, step("write_slot", index=62), step("write_ring_tail", 1))
    advice = advise("ring")
    assert advice["verdict"] == "reorder" and members(advice, "offset")["tail"] % 64 == 0


def test_elements_that_fight_are_padded(ailments, layouts):
    play(ailments, step("write_slot", index=1), step("write_slot", 1, index=2))
    assert pick([advise("ring")], "verdict", "problem") == [("pad", "neighbours fight")]
    play(ailments, step("write_long", index=1), step("write_long", 1, index=2))
    assert "pad each element of long int (counters)" in findings()[0]["cure"]
    play(layouts, step("write_done", 0, index=16), step("write_failed", 1, index=32))
    assert advise("pool")["verdict"] == "pad" and advise("worker")["alignment_after"] == 64
    assert pick(findings(), "subject", "problem") == [("struct worker", "neighbours fight")]


def test_true_sharing_is_not_for_a_layout_to_cure(layouts):
    play(layouts, step("write_queue_done"), step("write_queue_done", 1))
    assert "give each thread its own queue.done" in findings()[0]["cure"]
